//! The names that an application gives to pipelines, buffers and images, which are the objects that messages speak of.

pub(super) use crate::pipeline::description::Pipeline;

use crate::abi::Handle;
use crate::abi::attached::{RESOURCES, Resource};
use crate::error::Result;
use ash::vk::{self, Handle as _, ObjectType};
use gpu_core::memory::Span;

/// Tells where a buffer, or the first plane of an image, has been bound.
pub fn note_memory(handle: impl vk::Handle, memory: Span) {
    RESOURCES.change(handle.as_raw(), |resource| resource.memory = memory);
}

pub unsafe fn set_name(device: crate::abi::Object<vk::Device>, info: &vk::DebugUtilsObjectNameInfoEXT) -> Result {
    // SAFETY: the name is null or a C string.
    let name = unsafe { info.object_name_as_c_str() }.filter(|name| !name.is_empty());
    let (name, handle) = (name.map(|name| name.to_string_lossy().into_owned()), info.object_handle);
    // Only the sanitizer speaks of buffers and images.
    let is_needed = handle != 0 && device.shaders.checks();
    match (info.object_type, name) {
        // SAFETY: the handle is that of a live object of its type.
        (ObjectType::PIPELINE, name) => match unsafe { vk::Pipeline::from_raw(handle).optional() } {
            Some(Pipeline::Graphics(pipeline)) => pipeline.label().rename(name),
            Some(Pipeline::Compute(pipeline)) => pipeline.label.rename(name),
            Some(Pipeline::Rays(pipeline)) => pipeline.label.rename(name),
            Some(Pipeline::Library(library)) => library.label.rename(name),
            None => {}
        },
        (ObjectType::SHADER_EXT, name) if handle != 0 => {
            // SAFETY: the handle is that of a live object of its type.
            unsafe { vk::ShaderEXT::from_raw(handle).get() }.raw.label().rename(name)
        }
        (ObjectType::BUFFER, Some(name)) if is_needed => {
            // SAFETY: the object that is being named is live, and no other thread may use it.
            let memory = unsafe { vk::Buffer::from_raw(handle).get() }.memory();
            RESOURCES.lock().insert(handle, Resource { kind: "buffer", name, memory });
        }
        (ObjectType::IMAGE, Some(name)) if is_needed => {
            // SAFETY: the object that is being named is live, and no other thread may use it.
            let memory = unsafe { vk::Image::from_raw(handle).get() }.memory(vk::ImageAspectFlags::PLANE_0);
            RESOURCES.lock().insert(handle, Resource { kind: "image", name, memory });
        }
        _ => RESOURCES.forget(handle),
    }
    Ok(())
}

/// No tool is here to read a tag.
pub fn set_tag<Info>(_: vk::Device, _: *const Info) -> Result {
    Ok(())
}

/// What the application calls the resource that holds the byte at `address`.
pub fn resource_at(address: usize) -> Option<String> {
    let holds = |resource: &&Resource| address.wrapping_sub(resource.memory.start().addr()) < resource.memory.len();
    RESOURCES.lock().values().find(holds).map(|Resource { kind, name, .. }| format!("{kind} {name:?}"))
}

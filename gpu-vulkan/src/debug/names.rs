//! The names that an application gives to pipelines, buffers and images, which are the objects that messages speak of.

use crate::abi::{Handle, SideTable};
use crate::error::Result;
use crate::pipeline::Pipeline;
use ash::vk::{self, Handle as _, ObjectType};

/// Buffers and images. Each is taken out before it is destroyed.
pub static RESOURCES: SideTable<(ObjectType, String)> = SideTable::new();

pub fn set_name(device: crate::abi::Object<vk::Device>, info: &vk::DebugUtilsObjectNameInfoEXT) -> Result {
    // SAFETY: valid usage.
    let name = unsafe { info.object_name_as_c_str() }.filter(|name| !name.is_empty());
    let (name, handle) = (name.map(|name| name.to_string_lossy().into_owned()), info.object_handle);
    match (info.object_type, name) {
        // SAFETY: valid usage.
        (ObjectType::PIPELINE, name) => match unsafe { vk::Pipeline::from_raw(handle).optional() } {
            Some(Pipeline::Graphics(pipeline)) => pipeline.label().rename(name),
            Some(Pipeline::Compute(pipeline)) => pipeline.label.rename(name),
            Some(Pipeline::Rays(pipeline)) => pipeline.label.rename(name),
            Some(Pipeline::Library(library)) => library.label.rename(name),
            None => {}
        },
        (kind @ (ObjectType::BUFFER | ObjectType::IMAGE), Some(name)) if handle != 0 && device.shaders.checks() => {
            RESOURCES.lock().insert(handle, (kind, name));
        }
        _ => RESOURCES.forget(handle),
    }
    Ok(())
}

/// No tool is here to read a tag.
pub fn set_tag(_: vk::Device, _: *const vk::DebugUtilsObjectTagInfoEXT) -> Result {
    Ok(())
}

/// What the application calls the resource that holds the byte at `address`.
pub fn resource_at(address: usize) -> Option<String> {
    RESOURCES.lock().iter().find_map(|(&handle, (kind, name))| {
        // SAFETY: the lock keeps a listed object from being destroyed.
        let (what, memory) = unsafe {
            match *kind {
                ObjectType::BUFFER => ("buffer", vk::Buffer::from_raw(handle).get().memory()),
                _ => ("image", vk::Image::from_raw(handle).get().memory(vk::ImageAspectFlags::PLANE_0)),
            }
        };
        (address.wrapping_sub(memory.start().addr()) < memory.len()).then(|| format!("{what} {name:?}"))
    })
}

//! Descriptors for the program's own buffers. They have the same bytes as those in a set.

use crate::abi::{Handle, Object, Out};
use crate::error::{Error, Result};
use ash::vk::{self, DescriptorType as Kind};
use gpu_core::descriptor::Descriptor;
use gpu_core::format::Format;
use gpu_runtime::{Directory, Resource};
use std::ffi::c_void;
use std::sync::Arc;

pub fn layout_size(_: vk::Device, layout: Object<vk::DescriptorSetLayout>, out: Out<u64>) {
    out.set(layout.memory_bytes());
}

pub fn binding_offset(_: vk::Device, layout: Object<vk::DescriptorSetLayout>, binding: u32, out: Out<u64>) {
    out.set(layout.memory_offset(binding).unwrap_or(0));
}

/// Writes a descriptor, if it has room.
///
/// # Safety
/// `out` has `size` bytes.
pub(super) unsafe fn put<T>(descriptor: T, out: *mut c_void, size: usize) -> gpu_core::Result<()> {
    if size < size_of::<T>() {
        return Err(gpu_core::Error::Invalid(format!(
            "a descriptor of {} bytes does not fit in {size}",
            size_of::<T>()
        )));
    }
    // SAFETY: there is room for it.
    unsafe { out.cast::<T>().write_unaligned(descriptor) };
    Ok(())
}

pub(super) fn of_texels(
    directory: &Arc<Directory>,
    address: u64,
    range: u64,
    format: vk::Format,
) -> gpu_core::Result<Descriptor> {
    if address == 0 {
        return Ok(Descriptor::default());
    }
    directory.texel_view(address, range, Format::new(format)?).map(Descriptor::of_view)
}

/// # Safety
/// `info` follows valid usage.
unsafe fn descriptor(directory: &Arc<Directory>, info: &vk::DescriptorGetInfoEXT) -> gpu_core::Result<Descriptor> {
    // SAFETY: the type says which member of the union is set. It is null, or has handles that are null or live.
    unsafe {
        Ok(match info.ty {
            Kind::SAMPLER => {
                Resource::Image(None, info.data.p_sampler.as_ref().and_then(|own| own.optional())).descriptor()
            }
            Kind::STORAGE_IMAGE => {
                let view = info.data.p_storage_image.as_ref().and_then(|image| image.image_view.optional());
                view.map_or(Resource::Image(None, None), Resource::StorageImage).descriptor()
            }
            Kind::COMBINED_IMAGE_SAMPLER | Kind::SAMPLED_IMAGE | Kind::INPUT_ATTACHMENT => {
                let image = info.data.p_sampled_image.as_ref();
                let sampler = image
                    .filter(|_| info.ty == Kind::COMBINED_IMAGE_SAMPLER)
                    .and_then(|image| image.sampler.optional());
                Resource::Image(image.and_then(|image| image.image_view.optional()), sampler).descriptor()
            }
            Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => {
                match info.data.p_uniform_texel_buffer.as_ref() {
                    Some(texels) => of_texels(directory, texels.address, texels.range, texels.format)?,
                    None => Descriptor::default(),
                }
            }
            Kind::UNIFORM_BUFFER | Kind::STORAGE_BUFFER => info
                .data
                .p_uniform_buffer
                .as_ref()
                .map(|own| Descriptor::of_buffer(own.address, own.range))
                .unwrap_or_default(),
            Kind::ACCELERATION_STRUCTURE_KHR => Resource::Structure(info.data.acceleration_structure).descriptor(),
            other => return Err(gpu_core::Error::Unsupported(format!("the descriptor type {other:?} in a buffer"))),
        })
    }
}

pub unsafe fn get(device: Object<vk::Device>, info: &vk::DescriptorGetInfoEXT, size: usize, out: *mut c_void) {
    // SAFETY: `info` follows valid usage, and `out` has `size` bytes.
    device.settle(unsafe {
        descriptor(device.raw().directory(), info).and_then(|descriptor| put(descriptor, out, size))
    });
}

/// The commands must exist, although their feature is not offered.
pub fn capture<Info>(_: vk::Device, _: *const Info, _: *mut c_void) -> Result {
    Err(Error::unsupported("descriptorBufferCaptureReplay"))
}

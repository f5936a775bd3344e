//! Descriptors for heaps, which name no view or sampler object.

use super::buffers::{of_texels, put};
use crate::abi::{Handle, Object, array};
use crate::error::{Error, Result};
use crate::registry::addresses::AddressRange;
use crate::registry::heaps::{HostRange, ImageDescriptorInfo, ResourceDescriptorInfo, TexelBufferDescriptorInfo};
use crate::resource::{new_sampler, view_desc};
use ash::vk::{self, DescriptorType as Kind};
use gpu_core::descriptor::Descriptor;
use gpu_core::descriptor::heap::HeapKind;
use gpu_runtime::Directory;
use std::ffi::c_void;
use std::sync::Arc;

pub fn descriptor_size(_: vk::PhysicalDevice, kind: Kind) -> u64 {
    if kind == Kind::SAMPLER { HeapKind::Samplers } else { HeapKind::Resources }.descriptor_bytes().into()
}

pub unsafe fn write_samplers(
    _: vk::Device,
    count: u32,
    infos: *const vk::SamplerCreateInfo,
    out: *const HostRange,
) -> Result {
    // SAFETY: both arrays have `count` elements, and each range has as many bytes as it says.
    unsafe {
        for (info, out) in array(infos, count).iter().zip(array(out, count)) {
            put(new_sampler(info)?, out.address, out.size)?;
        }
    }
    Ok(())
}

/// # Safety
/// `info` follows valid usage.
unsafe fn descriptor(directory: &Arc<Directory>, info: &ResourceDescriptorInfo) -> Result<Descriptor> {
    if info.p_data.is_null() {
        return Ok(Descriptor::default());
    }
    // SAFETY: the type says which structure the data is, and an image that this names is live.
    unsafe {
        Ok(match info.ty {
            Kind::SAMPLED_IMAGE | Kind::STORAGE_IMAGE | Kind::INPUT_ATTACHMENT => {
                let view = &*(*info.p_data.cast::<ImageDescriptorInfo>()).p_view;
                let mut desc = view_desc(view)?;
                desc.slices = desc.slices.filter(|_| info.ty == Kind::STORAGE_IMAGE);
                view.image.get().lasting_view(directory, &desc)?
            }
            Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => {
                let texels = &*info.p_data.cast::<TexelBufferDescriptorInfo>();
                of_texels(directory, texels.range.address, texels.range.size, texels.format)?
            }
            Kind::UNIFORM_BUFFER | Kind::STORAGE_BUFFER | Kind::ACCELERATION_STRUCTURE_KHR => {
                let AddressRange { address, size } = *info.p_data.cast();
                Descriptor::of_buffer(address, size)
            }
            other => return Err(Error::unsupported(format!("the descriptor type {other:?} in a heap"))),
        })
    }
}

pub unsafe fn write_resources(
    device: Object<vk::Device>,
    count: u32,
    infos: *const ResourceDescriptorInfo,
    out: *const HostRange,
) -> Result {
    // SAFETY: both arrays have `count` elements, and each range has as many bytes as it says.
    unsafe {
        for (info, out) in array(infos, count).iter().zip(array(out, count)) {
            put(descriptor(device.raw().directory(), info)?, out.address, out.size)?;
        }
    }
    Ok(())
}

/// The command must exist, although its feature is not offered.
pub fn capture(_: vk::Device, _count: u32, _: *const vk::Image, _: *mut HostRange) -> Result {
    Err(Error::unsupported("descriptorHeapCaptureReplay"))
}

/// A descriptor holds its own border colour, so an index only has to be one that no other has.
pub fn register_border(
    device: Object<vk::Device>,
    _color: *const c_void,
    is_requested: vk::Bool32,
    index: &mut u32,
) -> Result {
    let mut taken = device.border_indices.lock();
    if is_requested == vk::FALSE {
        *index = (0..).zip(taken.iter()).take_while(|&(free, &used)| free == used).count() as u32;
    }
    if taken.insert(*index) { Ok(()) } else { Err(vk::Result::ERROR_INVALID_OPAQUE_CAPTURE_ADDRESS.into()) }
}

pub fn unregister_border(device: Object<vk::Device>, index: u32) {
    device.border_indices.lock().remove(&index);
}

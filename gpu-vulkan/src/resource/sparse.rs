//! What programs ask about partly resident images, and the bindings of all sparse resources.

use super::objects::new_image;
use crate::abi::{Handle, Object, array, enumerate, enumerate_with};
use crate::error::{Error, Result};
use crate::physical::formats::brick_properties;
use ash::vk;
use gpu_core::memory::Backing;
use gpu_runtime::{self as raw, Memory, SparseBind};
use std::sync::Arc;

fn requirements_of(image: &raw::Image) -> Option<vk::SparseImageMemoryRequirements> {
    let layout = image.layout();
    let (first_level, bytes) = layout.mip_tail()?;
    Some(vk::SparseImageMemoryRequirements {
        format_properties: brick_properties(layout.bricks()?, layout.desc().format),
        image_mip_tail_first_lod: first_level,
        image_mip_tail_size: bytes.end - bytes.start,
        image_mip_tail_offset: bytes.start,
        image_mip_tail_stride: 0,
    })
}

pub unsafe fn requirements(
    _: vk::Device,
    image: Object<vk::Image>,
    count: &mut u32,
    out: *mut vk::SparseImageMemoryRequirements,
) {
    // SAFETY: `out` is null or has room for `count` values.
    let _ = unsafe { enumerate(requirements_of(&image).as_slice(), count, out) };
}

/// # Safety
/// `out` is null or has room for `count` values.
unsafe fn list(image: Option<&raw::Image>, count: &mut u32, out: *mut vk::SparseImageMemoryRequirements2) {
    let found = image.and_then(requirements_of);
    // SAFETY: `out` is null or has room for `count` values.
    let _ = unsafe { enumerate_with(found.as_slice(), count, out, |place, own| place.memory_requirements = own) };
}

pub unsafe fn requirements2(
    _: vk::Device,
    info: &vk::ImageSparseMemoryRequirementsInfo2,
    count: &mut u32,
    out: *mut vk::SparseImageMemoryRequirements2,
) {
    // SAFETY: the image is live, and `out` is null or has room for `count` values.
    unsafe { list(Some(info.image.get()), count, out) }
}

pub unsafe fn device_requirements(
    _: vk::Device,
    info: &vk::DeviceImageMemoryRequirements,
    count: &mut u32,
    out: *mut vk::SparseImageMemoryRequirements2,
) {
    // SAFETY: the description of the image is not optional, and `out` is null or has room for `count` values.
    unsafe { list(new_image(&*info.p_create_info).map_err(Error::report).ok().as_ref(), count, out) }
}

fn space_of(sparse: &Option<Arc<Memory>>) -> Result<&Arc<Memory>> {
    sparse.as_ref().ok_or_else(|| Error::invalid("a sparse binding names a resource that is not sparse"))
}

/// The pages of `memory` from `offset` on.
///
/// # Safety
/// The memory is null or live.
unsafe fn pages(memory: vk::DeviceMemory, offset: u64) -> Option<Backing> {
    // SAFETY: the memory is null or live.
    let Backing { span, hold } = unsafe { memory.optional() }?.backing();
    Some(Backing { span: span.clamped(offset, u64::MAX), hold })
}

/// All the changes of one batch, in order.
///
/// # Safety
/// `info` follows valid usage.
pub unsafe fn binds(info: &vk::BindSparseInfo) -> Result<Vec<SparseBind>> {
    let mut all = Vec::new();
    // SAFETY: each array of `info` has its count of elements, and all that they name is live.
    unsafe {
        let buffers = array(info.p_buffer_binds, info.buffer_bind_count).iter();
        let buffers = buffers.map(|own| (&own.buffer.get().sparse, None, array(own.p_binds, own.bind_count)));
        let images = array(info.p_image_opaque_binds, info.image_opaque_bind_count).iter();
        let images =
            images.map(|own| (&own.image.get().sparse, Some(&**own.image.get()), array(own.p_binds, own.bind_count)));
        for (sparse, image, binds) in buffers.chain(images) {
            for bind in binds {
                let source = pages(bind.memory, bind.memory_offset);
                all.push(SparseBind::of_bytes((space_of(sparse)?, image), bind.resource_offset, bind.size, source)?);
            }
        }
        for own in array(info.p_image_binds, info.image_bind_count) {
            let image = own.image.get();
            for bind in array(own.p_binds, own.bind_count) {
                let source = pages(bind.memory, bind.memory_offset);
                all.push(SparseBind::of_bricks((space_of(&image.sparse)?, image), bind, source)?);
            }
        }
    }
    Ok(all)
}

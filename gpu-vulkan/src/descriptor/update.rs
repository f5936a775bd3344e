//! Writes and copies of descriptors, directly or by template.
//!
//! The application synchronizes only the elements that it writes, not always the set, so no set is borrowed mutably.

use crate::abi::{Allocator, Handle, Object, Out, array, extension};
use crate::error::Result;
use ash::vk::{self, DescriptorType as Kind};
use gpu_runtime::{DescriptorSet, Element, Resource, try_collect};
use std::ffi::c_void;

/// Writes the descriptors that `entry` finds in `data`. Plain writes are put in this form too.
///
/// # Safety
/// Each place that `entry` names in `data` holds the structure of its descriptor type, with live handles. Nothing
/// else uses the bytes of an inline block that it writes.
unsafe fn write_entry(
    set: &DescriptorSet,
    entry: &vk::DescriptorUpdateTemplateEntry,
    data: *const c_void,
) -> gpu_core::Result<()> {
    let first = Element { binding: entry.dst_binding, index: entry.dst_array_element };
    if entry.descriptor_type == Kind::INLINE_UNIFORM_BLOCK {
        let start = data.wrapping_byte_add(entry.offset).cast();
        // SAFETY: the entry counts bytes of `data`, and the caller has those of the block to itself.
        return unsafe { set.write_inline(first, array(start, entry.descriptor_count)) };
    }
    for index in 0..entry.descriptor_count {
        let (at, kind) = (first.after(index), entry.descriptor_type);
        // SAFETY: the caller's promise. A field that the type ignores may dangle, and is not followed.
        let resource = unsafe {
            let source = data.byte_add(entry.offset + index as usize * entry.stride);
            match kind {
                Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => {
                    source.cast::<vk::BufferView>().read_unaligned().optional().map(Resource::TexelBuffer)
                }
                Kind::UNIFORM_BUFFER
                | Kind::STORAGE_BUFFER
                | Kind::UNIFORM_BUFFER_DYNAMIC
                | Kind::STORAGE_BUFFER_DYNAMIC => {
                    let vk::DescriptorBufferInfo { buffer, offset, range } = std::ptr::read_unaligned(source.cast());
                    buffer.optional().map(|buffer| Resource::Buffer { buffer, offset, range })
                }
                Kind::STORAGE_IMAGE => source
                    .cast::<vk::DescriptorImageInfo>()
                    .read_unaligned()
                    .image_view
                    .optional()
                    .map(Resource::StorageImage),
                Kind::SAMPLER | Kind::COMBINED_IMAGE_SAMPLER | Kind::SAMPLED_IMAGE | Kind::INPUT_ATTACHMENT => {
                    let info: vk::DescriptorImageInfo = std::ptr::read_unaligned(source.cast());
                    let samples = matches!(kind, Kind::SAMPLER | Kind::COMBINED_IMAGE_SAMPLER);
                    let sampler =
                        if samples && !set.has_immutable_sampler(at) { info.sampler.optional() } else { None };
                    Some(Resource::Image(
                        if kind == Kind::SAMPLER { None } else { info.image_view.optional() },
                        sampler,
                    ))
                }
                Kind::ACCELERATION_STRUCTURE_KHR => {
                    Some(Resource::Structure(crate::structure::address_of(std::ptr::read_unaligned(source.cast()))))
                }
                _ => return Err(gpu_core::Error::Unsupported(format!("the descriptor type {kind:?}"))),
            }
        };
        set.write(at, resource.unwrap_or(Resource::Image(None, None)))?;
    }
    Ok(())
}

/// # Safety
/// `info` follows valid usage.
pub unsafe fn write(set: &DescriptorSet, info: &vk::WriteDescriptorSet) -> gpu_core::Result<()> {
    let (data, stride) = match info.descriptor_type {
        Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => {
            (info.p_texel_buffer_view.cast(), size_of::<vk::BufferView>())
        }
        Kind::UNIFORM_BUFFER | Kind::STORAGE_BUFFER | Kind::UNIFORM_BUFFER_DYNAMIC | Kind::STORAGE_BUFFER_DYNAMIC => {
            (info.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>())
        }
        Kind::INLINE_UNIFORM_BLOCK => {
            // SAFETY: `info.p_next` starts a valid chain.
            let block = unsafe { extension::<vk::WriteDescriptorSetInlineUniformBlock>(info.p_next) };
            (block.map_or(std::ptr::null(), |block| block.p_data), 1)
        }
        Kind::ACCELERATION_STRUCTURE_KHR => {
            // SAFETY: `info.p_next` starts a valid chain.
            let given = unsafe { extension::<vk::WriteDescriptorSetAccelerationStructureKHR>(info.p_next) };
            let missing = || gpu_core::Error::Invalid("a write of acceleration structures lists none".into());
            (given.ok_or_else(missing)?.p_acceleration_structures.cast(), size_of::<vk::AccelerationStructureKHR>())
        }
        _ => (info.p_image_info.cast(), size_of::<vk::DescriptorImageInfo>()),
    };
    let vk::WriteDescriptorSet { dst_binding, dst_array_element, descriptor_count, descriptor_type, .. } = *info;
    let entry = vk::DescriptorUpdateTemplateEntry {
        dst_binding,
        dst_array_element,
        descriptor_count,
        descriptor_type,
        offset: 0,
        stride,
    };
    // SAFETY: `data` is the array that this type of descriptor uses, with its count of elements.
    unsafe { write_entry(set, &entry, data) }
}

/// # Safety
/// `info` follows valid usage.
unsafe fn apply_copy(info: &vk::CopyDescriptorSet) -> gpu_core::Result<()> {
    let from = Element { binding: info.src_binding, index: info.src_array_element };
    let to = Element { binding: info.dst_binding, index: info.dst_array_element };
    // SAFETY: both sets are live, and no other thread may write either range or read the target's.
    unsafe { info.dst_set.get().copy(info.src_set.get(), from, to, info.descriptor_count) }
}

pub unsafe fn update_sets(
    device: Object<vk::Device>,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet,
) {
    // SAFETY: both arrays have their counts of elements, and all that those name is live.
    unsafe {
        device.settle(array(writes, write_count).iter().try_for_each(|info| write(info.dst_set.get(), info)));
        device.settle(array(copies, copy_count).iter().try_for_each(|info| apply_copy(info)));
    }
}

pub struct Template {
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    /// Where it pushes, if it is for pushes.
    pub point: vk::PipelineBindPoint,
}

impl Template {
    /// # Safety
    /// `data` is laid out as the entries say, with live handles, and no other thread uses the elements that they name.
    pub unsafe fn apply(&self, set: &DescriptorSet, data: *const c_void) -> gpu_core::Result<()> {
        // SAFETY: `data` holds what each entry of this template describes.
        self.entries.iter().try_for_each(|entry| unsafe { write_entry(set, entry, data) })
    }
}

pub unsafe fn create_template(
    _: vk::Device,
    info: &vk::DescriptorUpdateTemplateCreateInfo,
    allocator: Allocator,
    out: Out<vk::DescriptorUpdateTemplate>,
) -> Result {
    // SAFETY: `info.p_descriptor_update_entries` has `info.descriptor_update_entry_count` elements.
    let entries = unsafe { array(info.p_descriptor_update_entries, info.descriptor_update_entry_count) };
    out.create(allocator, Template { entries: try_collect(entries.iter().copied())?, point: info.pipeline_bind_point })
}

pub unsafe fn update_with_template(
    device: Object<vk::Device>,
    set: Object<vk::DescriptorSet>,
    template: Object<vk::DescriptorUpdateTemplate>,
    data: *const c_void,
) {
    // SAFETY: the application lays `data` out as the template says.
    device.settle(unsafe { template.apply(&set, data) });
}

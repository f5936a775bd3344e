//! Descriptor set layouts, pools, sets and updates. A pool only tracks its sets, and never runs out.

use crate::abi::{Allocator, Handle, Object, Out, array, out_array};
use crate::error::{Error, Result};
use ash::vk::{self, DescriptorType as Kind};
use gpu_api::raw::{BindingDesc, DescriptorSet, Element, Resource, SetLayout, try_collect};
use std::collections::HashSet;
use std::ffi::c_void;

/// # Safety
/// `binding` follows valid usage.
unsafe fn binding_desc(binding: &vk::DescriptorSetLayoutBinding) -> Result<BindingDesc> {
    let (kind, count) = (binding.descriptor_type, binding.descriptor_count);
    let sampler_count = if matches!(kind, Kind::SAMPLER | Kind::COMBINED_IMAGE_SAMPLER) { count } else { 0 };
    // SAFETY: the caller's promise; the other kinds may leave the pointer dangling, and it is not read for them.
    let samplers = unsafe { array(binding.p_immutable_samplers, sampler_count).iter().map(|sampler| *sampler.get()) };
    Ok(BindingDesc { binding: binding.binding, kind, count, immutable_samplers: try_collect(samplers)? })
}

pub fn create_layout(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    _: Allocator,
    out: Out<vk::DescriptorSetLayout>,
) -> Result {
    if !info.flags.is_empty() {
        return Err(Error::unsupported(format!("a descriptor set layout with the flags {:?}", info.flags)));
    }
    // SAFETY: valid usage.
    let bindings = unsafe { array(info.p_bindings, info.binding_count).iter().map(|binding| binding_desc(binding)) };
    out.create(SetLayout::new(bindings.collect::<Result<_>>()?)?)
}

pub fn layout_support(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    out: &mut vk::DescriptorSetLayoutSupport,
) {
    // SAFETY: valid usage.
    let bindings = unsafe { array(info.p_bindings, info.binding_count) };
    let total: u64 = bindings.iter().map(|binding| u64::from(binding.descriptor_count)).sum();
    out.supported = (info.flags.is_empty() && total <= SetLayout::MAX_DESCRIPTORS.into()).into();
}

/// The owner of some descriptor sets.
#[derive(Default)]
pub struct DescriptorPool(HashSet<vk::DescriptorSet>);

impl DescriptorPool {
    fn free(&mut self, sets: &[vk::DescriptorSet]) {
        // SAFETY: the pool owned each set that it removes.
        sets.iter().filter(|set| self.0.remove(set)).for_each(|set| unsafe { set.destroy() });
    }

    fn clear(&mut self) {
        // SAFETY: the pool owns its sets.
        self.0.drain().for_each(|set| unsafe { set.destroy() });
    }
}

impl Drop for DescriptorPool {
    fn drop(&mut self) {
        self.clear();
    }
}

pub fn create_pool(
    _: vk::Device,
    _: &vk::DescriptorPoolCreateInfo,
    _: Allocator,
    out: Out<vk::DescriptorPool>,
) -> Result {
    out.create(DescriptorPool::default())
}

pub fn reset_pool(_: vk::Device, mut pool: Object<vk::DescriptorPool>, _: vk::DescriptorPoolResetFlags) -> Result {
    pool.clear();
    Ok(())
}

pub fn allocate_sets(_: vk::Device, info: &vk::DescriptorSetAllocateInfo, out: *mut vk::DescriptorSet) -> Result {
    let count = info.descriptor_set_count;
    // SAFETY: valid usage.
    let (pool, layouts, out) =
        unsafe { (info.descriptor_pool.get_mut(), array(info.p_set_layouts, count), out_array(out, count)) };
    pool.0.try_reserve(out.len()).map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
    let result = out.iter_mut().zip(layouts).try_for_each(|(set, layout)| {
        // SAFETY: valid usage.
        *set = Handle::create(DescriptorSet::new(unsafe { layout.get() })?)?;
        pool.0.insert(*set);
        Ok(())
    });
    if result.is_err() {
        pool.free(out);
        out.fill(vk::DescriptorSet::null());
    }
    result
}

pub fn free_sets(
    _: vk::Device,
    mut pool: Object<vk::DescriptorPool>,
    count: u32,
    sets: *const vk::DescriptorSet,
) -> Result {
    // SAFETY: valid usage.
    pool.free(unsafe { array(sets, count) });
    Ok(())
}

/// Writes the descriptors that `entry` finds in `data`. Plain writes are put in this form too.
///
/// # Safety
/// Each place that `entry` names in `data` holds the structure of its descriptor type, with live handles.
unsafe fn write(
    set: &mut DescriptorSet,
    entry: &vk::DescriptorUpdateTemplateEntry,
    data: *const c_void,
) -> gpu_core::Result<()> {
    let first = Element { binding: entry.dst_binding, index: entry.dst_array_element };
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
                Kind::SAMPLER
                | Kind::COMBINED_IMAGE_SAMPLER
                | Kind::SAMPLED_IMAGE
                | Kind::STORAGE_IMAGE
                | Kind::INPUT_ATTACHMENT => {
                    let info: vk::DescriptorImageInfo = std::ptr::read_unaligned(source.cast());
                    let samples = matches!(kind, Kind::SAMPLER | Kind::COMBINED_IMAGE_SAMPLER);
                    let sampler =
                        if samples && !set.has_immutable_sampler(at) { info.sampler.optional() } else { None };
                    Some(Resource::Image(
                        if kind == Kind::SAMPLER { None } else { info.image_view.optional() },
                        sampler,
                    ))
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
unsafe fn apply_write(info: &vk::WriteDescriptorSet) -> gpu_core::Result<()> {
    let (data, stride) = match info.descriptor_type {
        Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => {
            (info.p_texel_buffer_view.cast(), size_of::<vk::BufferView>())
        }
        Kind::UNIFORM_BUFFER | Kind::STORAGE_BUFFER | Kind::UNIFORM_BUFFER_DYNAMIC | Kind::STORAGE_BUFFER_DYNAMIC => {
            (info.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>())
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
    // SAFETY: the caller's promise.
    unsafe { write(info.dst_set.get_mut(), &entry, data) }
}

/// # Safety
/// `info` follows valid usage.
unsafe fn apply_copy(info: &vk::CopyDescriptorSet) -> gpu_core::Result<()> {
    let from = Element { binding: info.src_binding, index: info.src_array_element };
    let to = Element { binding: info.dst_binding, index: info.dst_array_element };
    // SAFETY: the caller's promise, and the two references are to different sets.
    let (source, target) =
        unsafe { ((info.src_set != info.dst_set).then(|| info.src_set.get()), info.dst_set.get_mut()) };
    target.copy(source, from, to, info.descriptor_count)
}

/// An update returns nothing, so losing the device is the only way for its failure to reach the application.
fn settle(device: &crate::device::Device, update: gpu_core::Result<()>) {
    if let Err(error) = update {
        device.raw().lose(error.to_string());
    }
}

pub fn update_sets(
    device: Object<vk::Device>,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet,
) {
    // SAFETY: valid usage.
    unsafe {
        settle(&device, array(writes, write_count).iter().try_for_each(|info| apply_write(info)));
        settle(&device, array(copies, copy_count).iter().try_for_each(|info| apply_copy(info)));
    }
}

pub fn create_template(
    _: vk::Device,
    info: &vk::DescriptorUpdateTemplateCreateInfo,
    _: Allocator,
    out: Out<vk::DescriptorUpdateTemplate>,
) -> Result {
    if info.template_type != vk::DescriptorUpdateTemplateType::DESCRIPTOR_SET {
        return Err(Error::unsupported(format!("an update template of type {:?}", info.template_type)));
    }
    // SAFETY: valid usage.
    let entries = unsafe { array(info.p_descriptor_update_entries, info.descriptor_update_entry_count) };
    out.create(try_collect(entries.iter().copied())?)
}

pub fn update_with_template(
    device: Object<vk::Device>,
    mut set: Object<vk::DescriptorSet>,
    template: Object<vk::DescriptorUpdateTemplate>,
    data: *const c_void,
) {
    // SAFETY: valid usage.
    settle(&device, template.iter().try_for_each(|entry| unsafe { write(&mut set, entry, data) }));
}

//! Descriptor set layouts, pools and sets. A pool only tracks its sets, and never runs out.

pub mod buffers;
pub mod heaps;
pub mod update;

use crate::abi::{Allocator, Exclusive, Handle, Object, Out, array, extension, fill_extension, out_array};
use crate::error::Result;
use ash::vk::{self, DescriptorBindingFlags as Flags, DescriptorType as Kind};
use gpu_runtime::{BindingDesc, DescriptorSet, SetLayout, try_collect};
use std::collections::HashSet;

/// # Safety
/// `binding` follows valid usage.
unsafe fn binding_desc((binding, flags): (&vk::DescriptorSetLayoutBinding, Flags)) -> Result<BindingDesc> {
    let (kind, count) = (binding.descriptor_type, binding.descriptor_count);
    let sampler_count = if matches!(kind, Kind::SAMPLER | Kind::COMBINED_IMAGE_SAMPLER) { count } else { 0 };
    // SAFETY: the caller's promise; the other kinds may leave the pointer dangling, and it is not read for them.
    let samplers = unsafe { array(binding.p_immutable_samplers, sampler_count).iter().map(|sampler| *sampler.get()) };
    Ok(BindingDesc { binding: binding.binding, kind, count, flags, immutable_samplers: try_collect(samplers)? })
}

/// Each binding, and its flags.
///
/// # Safety
/// `info` follows valid usage.
unsafe fn bindings<'a>(
    info: &vk::DescriptorSetLayoutCreateInfo<'a>,
) -> impl Iterator<Item = (&'a vk::DescriptorSetLayoutBinding<'a>, Flags)> + Clone + use<'a> {
    // SAFETY: `info` has a valid chain, and as many bindings and flags as their counts say.
    unsafe {
        let flags = extension::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
        let flags = flags.map_or(&[][..], |flags| array(flags.p_binding_flags, flags.binding_count));
        array(info.p_bindings, info.binding_count)
            .iter()
            .zip(flags.iter().copied().chain(std::iter::repeat(Flags::empty())))
    }
}

pub unsafe fn create_layout(
    device: Object<vk::Device>,
    info: &vk::DescriptorSetLayoutCreateInfo,
    allocator: Allocator,
    out: Out<vk::DescriptorSetLayout>,
) -> Result {
    // SAFETY: `info` has its bindings, and their immutable samplers are live.
    let bindings = unsafe { bindings(info).map(|binding| binding_desc(binding)) };
    out.create(allocator, SetLayout::new(device.raw().directory(), bindings.collect::<Result<_>>()?)?)
}

pub unsafe fn layout_support(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    out: &mut vk::DescriptorSetLayoutSupport,
) {
    // SAFETY: `info` has its bindings and a valid chain.
    let all = unsafe { bindings(info) };
    out.supported =
        SetLayout::fits(all.clone().map(|(one, _)| (one.descriptor_type, one.descriptor_count))).is_ok().into();
    let fixed = all
        .clone()
        .filter(|binding| !binding.1.contains(Flags::VARIABLE_DESCRIPTOR_COUNT))
        .map(|(one, _)| BindingDesc::slots(one.descriptor_type, one.descriptor_count));
    let most = match all.clone().find(|binding| binding.1.contains(Flags::VARIABLE_DESCRIPTOR_COUNT)) {
        None => 0,
        Some((last, _)) if last.descriptor_type == Kind::INLINE_UNIFORM_BLOCK => SetLayout::MAX_INLINE_BYTES,
        Some(_) => fixed.fold(SetLayout::MAX_DESCRIPTORS, u32::saturating_sub),
    };
    let support = vk::DescriptorSetVariableDescriptorCountLayoutSupport::default().max_variable_descriptor_count(most);
    // SAFETY: `out.p_next` starts a valid, writable chain.
    unsafe { fill_extension(out.p_next, support) };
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
    allocator: Allocator,
    out: Out<vk::DescriptorPool>,
) -> Result {
    out.create(allocator, DescriptorPool::default())
}

pub fn reset_pool(_: vk::Device, mut pool: Object<vk::DescriptorPool>, _: vk::DescriptorPoolResetFlags) -> Result {
    pool.clear();
    Ok(())
}

pub unsafe fn allocate_sets(
    _: vk::Device,
    info: &vk::DescriptorSetAllocateInfo,
    out: *mut vk::DescriptorSet,
) -> Result {
    let count = info.descriptor_set_count;
    // SAFETY: `info.p_set_layouts` has `count` elements, `out` has room for as many, `info.descriptor_pool` is live,
    // and the application keeps other threads off the pool.
    let (pool, layouts, out) =
        unsafe { (info.descriptor_pool.get_mut(), array(info.p_set_layouts, count), out_array(out, count)) };
    pool.0.try_reserve(out.len()).map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
    // SAFETY: `given.p_descriptor_counts` has `given.descriptor_set_count` elements, and `info.p_next` starts a valid
    // chain.
    let variable_counts = unsafe {
        let given = extension::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>(info.p_next);
        given.map_or(&[][..], |given| array(given.p_descriptor_counts, given.descriptor_set_count))
    };
    let variable_counts = variable_counts.iter().copied().chain(std::iter::repeat(0));
    let result = out.iter_mut().zip(layouts).zip(variable_counts).try_for_each(|((set, layout), variable_count)| {
        // SAFETY: `layout` is live.
        *set = Handle::create(Allocator::NONE, DescriptorSet::new(unsafe { layout.get() }, variable_count)?)?;
        pool.0.insert(*set);
        Ok(())
    });
    if result.is_err() {
        pool.free(out);
        out.fill(vk::DescriptorSet::null());
    }
    result
}

pub unsafe fn free_sets(
    _: vk::Device,
    mut pool: Object<vk::DescriptorPool>,
    count: u32,
    sets: *const vk::DescriptorSet,
) -> Result {
    // SAFETY: `sets` has `count` elements.
    pool.free(unsafe { array(sets, count) });
    Ok(())
}

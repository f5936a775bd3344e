//! The commands that give shaders their descriptors and their push constants.

use super::{CommandBuffer, Commands};
use crate::abi::{Handle, Object, array};
use crate::descriptor::update;
use crate::pipeline::description::Layout;
use crate::registry::heaps::{BindHeapInfo, PushDataInfo};
use ash::vk::{self, PipelineBindPoint as Point, ShaderStageFlags as Stages};
use gpu_core::descriptor::heap::{Heap, HeapKind};
use gpu_core::{Error, Result};
use gpu_runtime::{BindPoint, DescriptorSet, SetLayout};
use std::ffi::c_void;
use std::sync::Arc;

#[inline]
fn bind_point(point: Point) -> Result<BindPoint> {
    match point {
        Point::GRAPHICS => Ok(BindPoint::Graphics),
        Point::COMPUTE => Ok(BindPoint::Compute),
        Point::RAY_TRACING_KHR => Ok(BindPoint::Rays),
        other => Err(Error::Unsupported(format!("the bind point {other:?}"))),
    }
}

/// The bind points that have any of `stages`.
fn points_of(stages: Stages) -> impl Iterator<Item = Point> {
    let rays = gpu_runtime::rays::STAGES;
    let all = [
        (Point::GRAPHICS, !(Stages::COMPUTE | rays)),
        (Point::COMPUTE, Stages::COMPUTE),
        (Point::RAY_TRACING_KHR, rays),
    ];
    all.into_iter().filter(move |point| stages.intersects(point.1)).map(|point| point.0)
}

fn set_layout(layout: &Layout, index: u32) -> Result<&Arc<SetLayout>> {
    let missing = || Error::Invalid(format!("a command names set {index}, which its pipeline layout lacks"));
    layout.get(index as usize).and_then(Option::as_ref).ok_or_else(missing)
}

impl CommandBuffer {
    /// # Safety
    /// Each set is null or live.
    #[inline]
    unsafe fn bind_sets(&mut self, point: Point, first: u32, sets: &[vk::DescriptorSet], mut offsets: &[u32]) {
        self.record(|raw| {
            for (position, set) in (0..).zip(sets) {
                // SAFETY: `set` is null or live.
                let Some(set) = (unsafe { set.optional() }) else { continue };
                let own = offsets.split_off(..set.dynamic_count()).unwrap_or(offsets);
                raw.bind_set(bind_point(point)?, first.saturating_add(position), set, own)?;
            }
            Ok(())
        });
    }

    fn push_set(
        &mut self,
        point: Point,
        layout: &Layout,
        index: u32,
        write: impl FnOnce(&DescriptorSet) -> Result<()>,
    ) {
        self.record(|raw| raw.push_set(bind_point(point)?, index, set_layout(layout, index)?, write));
    }

    /// # Safety
    /// The writes have live handles.
    unsafe fn push_writes(&mut self, point: Point, layout: &Layout, index: u32, writes: &[vk::WriteDescriptorSet]) {
        self.push_set(point, layout, index, |set| {
            // SAFETY: the handles are live, and no other thread knows a set that is being pushed.
            writes.iter().try_for_each(|info| unsafe { update::write(set, info) })
        });
    }

    fn bind_set_memory(&mut self, point: Point, layout: &Layout, first: u32, buffers: &[u32], offsets: &[u64]) {
        let bound = self.descriptor_buffers;
        self.record(|raw| {
            (0..).zip(buffers.iter().zip(offsets)).try_for_each(|(position, (&buffer, &offset))| {
                let index = first.saturating_add(position);
                let address = bound.get(buffer as usize).map_or(0, |start| start.wrapping_add(offset));
                raw.bind_set_memory(bind_point(point)?, index, set_layout(layout, index)?, address)
            })
        });
    }
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub unsafe fn bind(
    mut commands: Commands,
    point: Point,
    _: vk::PipelineLayout,
    first: u32,
    count: u32,
    sets: *const vk::DescriptorSet,
    offset_count: u32,
    offsets: *const u32,
) {
    // SAFETY: `sets` has `count` elements that are null or live, and `offsets` has `offset_count` elements.
    unsafe { commands.bind_sets(point, first, array(sets, count), array(offsets, offset_count)) }
}

pub unsafe fn bind2(mut commands: Commands, info: &vk::BindDescriptorSetsInfoKHR) {
    // SAFETY: both arrays have their counts of elements, and each set is null or live.
    unsafe {
        let sets = array(info.p_descriptor_sets, info.descriptor_set_count);
        let offsets = array(info.p_dynamic_offsets, info.dynamic_offset_count);
        points_of(info.stage_flags).for_each(|point| commands.bind_sets(point, info.first_set, sets, offsets));
    }
}

pub unsafe fn push_constants(
    mut commands: Commands,
    _: vk::PipelineLayout,
    stages: Stages,
    offset: u32,
    size: u32,
    data: *const c_void,
) {
    // SAFETY: `data` has `size` bytes.
    let bytes = unsafe { array(data.cast(), size) };
    commands.record(|raw| raw.push_constants(stages, offset, bytes));
}

pub unsafe fn push_constants2(commands: Commands, info: &vk::PushConstantsInfoKHR) {
    // SAFETY: `info` points at as many bytes as it says.
    unsafe { push_constants(commands, info.layout, info.stage_flags, info.offset, info.size, info.p_values) }
}

pub unsafe fn push_data(commands: Commands, info: &PushDataInfo) {
    let size = info.data.size.try_into().unwrap_or(u32::MAX);
    // SAFETY: `info` points at as many bytes as it says.
    unsafe { push_constants(commands, vk::PipelineLayout::null(), Stages::ALL, info.offset, size, info.data.address) }
}

pub unsafe fn push(
    mut commands: Commands,
    point: Point,
    layout: Object<vk::PipelineLayout>,
    index: u32,
    count: u32,
    writes: *const vk::WriteDescriptorSet,
) {
    // SAFETY: `writes` has `count` elements with live handles.
    unsafe { commands.push_writes(point, &layout, index, array(writes, count)) }
}

pub unsafe fn push2(mut commands: Commands, info: &vk::PushDescriptorSetInfoKHR) {
    // SAFETY: the layout is live, and `info` has its count of writes, with live handles.
    unsafe {
        let writes = array(info.p_descriptor_writes, info.descriptor_write_count);
        points_of(info.stage_flags).for_each(|point| commands.push_writes(point, info.layout.get(), info.set, writes));
    }
}

pub unsafe fn push_with_template(
    mut commands: Commands,
    template: Object<vk::DescriptorUpdateTemplate>,
    layout: Object<vk::PipelineLayout>,
    index: u32,
    data: *const c_void,
) {
    // SAFETY: `data` is laid out as the template says, and no other thread knows a set that is being pushed.
    commands.push_set(template.point, &layout, index, |set| unsafe { template.apply(set, data) });
}

pub unsafe fn push_with_template2(mut commands: Commands, info: &vk::PushDescriptorSetWithTemplateInfoKHR) {
    // SAFETY: the template and the layout are live, and the data is laid out as the template says.
    unsafe {
        let template = info.descriptor_update_template.get();
        commands.push_set(template.point, info.layout.get(), info.set, |set| template.apply(set, info.p_data));
    }
}

pub unsafe fn bind_buffers(mut commands: Commands, count: u32, infos: *const vk::DescriptorBufferBindingInfoEXT) {
    // SAFETY: `infos` has `count` elements.
    let infos = unsafe { array(infos, count) };
    commands.descriptor_buffers.iter_mut().zip(infos).for_each(|(address, info)| *address = info.address);
}

pub unsafe fn set_offsets(
    mut commands: Commands,
    point: Point,
    layout: Object<vk::PipelineLayout>,
    first: u32,
    count: u32,
    buffers: *const u32,
    offsets: *const u64,
) {
    // SAFETY: both arrays have `count` elements.
    unsafe { commands.bind_set_memory(point, &layout, first, array(buffers, count), array(offsets, count)) }
}

pub unsafe fn set_offsets2(mut commands: Commands, info: &vk::SetDescriptorBufferOffsetsInfoEXT) {
    // SAFETY: the layout is live, and both arrays have an element for each set.
    let (layout, buffers, offsets) = unsafe {
        (info.layout.get(), array(info.p_buffer_indices, info.set_count), array(info.p_offsets, info.set_count))
    };
    points_of(info.stage_flags)
        .for_each(|point| commands.bind_set_memory(point, layout, info.first_set, buffers, offsets));
}

/// A new set holds its layout's immutable samplers.
pub fn bind_samplers(mut commands: Commands, point: Point, layout: Object<vk::PipelineLayout>, index: u32) {
    commands.push_set(point, &layout, index, |_| Ok(()));
}

pub unsafe fn bind_samplers2(mut commands: Commands, info: &vk::BindDescriptorBufferEmbeddedSamplersInfoEXT) {
    // SAFETY: the layout is live.
    let layout = unsafe { info.layout.get() };
    points_of(info.stage_flags).for_each(|point| commands.push_set(point, layout, info.set, |_| Ok(())));
}

fn bind_heap(mut commands: Commands, kind: HeapKind, info: &BindHeapInfo) {
    let heap = Heap { address: info.range.address, size: info.range.size.try_into().unwrap_or(u32::MAX) };
    commands.record(|raw| raw.bind_heap(kind, heap));
}

pub fn bind_resource_heap(commands: Commands, info: &BindHeapInfo) {
    bind_heap(commands, HeapKind::Resources, info);
}

pub fn bind_sampler_heap(commands: Commands, info: &BindHeapInfo) {
    bind_heap(commands, HeapKind::Samplers, info);
}

//! The commands that bind pipelines, descriptors and buffers.

pub(super) use crate::pipeline::description::{Layout, Pipeline};

use super::Commands;
use crate::abi::{Handle, Object, array};
use crate::descriptor::update;
use ash::vk;
use gpu_core::{Error, Result};
use gpu_runtime::{BindPoint, DescriptorSet, DynamicValue};
use std::ffi::c_void;

#[inline]
fn bind_point(point: vk::PipelineBindPoint) -> Result<BindPoint> {
    match point {
        vk::PipelineBindPoint::GRAPHICS => Ok(BindPoint::Graphics),
        vk::PipelineBindPoint::COMPUTE => Ok(BindPoint::Compute),
        vk::PipelineBindPoint::RAY_TRACING_KHR => Ok(BindPoint::Rays),
        other => Err(Error::Unsupported(format!("the bind point {other:?}"))),
    }
}

pub fn pipeline(mut commands: Commands, _: vk::PipelineBindPoint, pipeline: Object<vk::Pipeline>) {
    commands.record(|raw| match &*pipeline {
        Pipeline::Graphics(pipeline) => raw.bind_graphics_pipeline(pipeline),
        Pipeline::Compute(pipeline) => raw.bind_compute_pipeline(pipeline),
        Pipeline::Rays(pipeline) => raw.bind_ray_pipeline(pipeline),
        Pipeline::Library(library) => {
            Err(Error::Invalid(format!("{} is a library, and cannot be bound", library.label)))
        }
    });
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub unsafe fn descriptor_sets(
    mut commands: Commands,
    point: vk::PipelineBindPoint,
    _: vk::PipelineLayout,
    first: u32,
    count: u32,
    sets: *const vk::DescriptorSet,
    offset_count: u32,
    offsets: *const u32,
) {
    // SAFETY: `sets` has `count` elements, and `offsets` has `offset_count` elements.
    let (sets, mut offsets) = unsafe { (array(sets, count), array(offsets, offset_count)) };
    commands.record(|raw| {
        for (position, set) in (0..).zip(sets) {
            // SAFETY: `set` is null or live.
            let Some(set) = (unsafe { set.optional() }) else { continue };
            let own = offsets.split_off(..set.dynamic_count()).unwrap_or(offsets);
            raw.bind_set(bind_point(point)?, first.saturating_add(position), set, own)?;
        }
        Ok(())
    });
}

pub unsafe fn push_constants(
    mut commands: Commands,
    _: vk::PipelineLayout,
    stages: vk::ShaderStageFlags,
    offset: u32,
    size: u32,
    data: *const c_void,
) {
    // SAFETY: `data` has `size` bytes.
    let bytes = unsafe { array(data.cast(), size) };
    commands.record(|raw| raw.push_constants(stages, offset, bytes));
}

fn push_set(
    mut commands: Commands,
    point: vk::PipelineBindPoint,
    layout: &Layout,
    index: u32,
    write: impl FnOnce(&DescriptorSet) -> Result<()>,
) {
    let missing = || Error::Invalid(format!("descriptors are pushed to set {index}, which the layout lacks"));
    let layout = layout.get(index as usize).and_then(Option::as_ref).ok_or_else(missing);
    commands.record(|raw| raw.push_set(bind_point(point)?, index, layout?, write));
}

pub fn push_descriptors(
    commands: Commands,
    point: vk::PipelineBindPoint,
    layout: Object<vk::PipelineLayout>,
    index: u32,
    count: u32,
    writes: *const vk::WriteDescriptorSet,
) {
    // SAFETY: `writes` has `count` elements with live handles, and no other thread knows a set that is being pushed.
    let write = |set: &_| unsafe { array(writes, count).iter().try_for_each(|info| update::write(set, info)) };
    push_set(commands, point, &layout, index, write);
}

pub fn push_with_template(
    commands: Commands,
    template: Object<vk::DescriptorUpdateTemplate>,
    layout: Object<vk::PipelineLayout>,
    index: u32,
    data: *const c_void,
) {
    // SAFETY: `data` is laid out as the template says, and no other thread knows a set that is being pushed.
    push_set(commands, template.point, &layout, index, |set| unsafe { template.apply(set, data) });
}

pub unsafe fn vertex_buffers(
    commands: Commands,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
) {
    // SAFETY: both arrays have `count` elements, and the others are null.
    unsafe { vertex_buffers2(commands, first, count, buffers, offsets, std::ptr::null(), std::ptr::null()) }
}

pub unsafe fn vertex_buffers2(
    mut commands: Commands,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
    sizes: *const u64,
    strides: *const u64,
) {
    // SAFETY: each array is null or has `count` elements, and each buffer is null or live.
    let (buffers, [offsets, sizes, strides]) = unsafe {
        (
            array(buffers, count).iter().map(|buffer| buffer.optional()),
            [offsets, sizes, strides].map(|each| array(each, count)),
        )
    };
    commands.record(|raw| {
        for (i, (buffer, &offset)) in buffers.zip(offsets).enumerate() {
            let binding = first.saturating_add(i as u32);
            raw.bind_vertex_buffer(binding, buffer, offset, sizes.get(i).copied().unwrap_or(vk::WHOLE_SIZE))?;
            if let Some(&stride) = strides.get(i) {
                raw.set(DynamicValue::Stride(binding as u8, stride as u32))?;
            }
        }
        Ok(())
    });
}

pub unsafe fn index_buffer(commands: Commands, buffer: vk::Buffer, offset: u64, index_type: vk::IndexType) {
    // SAFETY: `buffer` is null or live.
    unsafe { index_buffer2(commands, buffer, offset, vk::WHOLE_SIZE, index_type) }
}

pub unsafe fn index_buffer2(
    mut commands: Commands,
    buffer: vk::Buffer,
    offset: u64,
    size: u64,
    index_type: vk::IndexType,
) {
    // SAFETY: `buffer` is null or live.
    let buffer = unsafe { buffer.optional() };
    commands.record(|raw| raw.bind_index_buffer(buffer, offset, size, index_type));
}

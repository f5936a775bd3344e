//! Draws, dispatches, and the state that they use.

use super::Commands;
use crate::abi::{Handle, Object, array};
use crate::error::Error;
use crate::pipeline::Pipeline;
use ash::vk;
use gpu_api::raw::{BindPoint, DynamicValue};
use gpu_core::state::DepthBias;
use std::ffi::c_void;

pub fn bind_pipeline(mut commands: Commands, _: vk::PipelineBindPoint, pipeline: Object<vk::Pipeline>) {
    commands.record(|raw| match &*pipeline {
        Pipeline::Graphics(pipeline) => raw.bind_graphics_pipeline(pipeline),
        Pipeline::Compute(pipeline) => raw.bind_compute_pipeline(pipeline),
    });
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn bind_descriptor_sets(
    mut commands: Commands,
    point: vk::PipelineBindPoint,
    _: vk::PipelineLayout,
    first: u32,
    count: u32,
    sets: *const vk::DescriptorSet,
    offset_count: u32,
    offsets: *const u32,
) {
    let point = match point {
        vk::PipelineBindPoint::GRAPHICS => BindPoint::Graphics,
        vk::PipelineBindPoint::COMPUTE => BindPoint::Compute,
        other => return commands.fail(Error::unsupported(format!("the bind point {other:?}"))),
    };
    // SAFETY: valid usage.
    let (sets, mut offsets) = unsafe { (array(sets, count), array(offsets, offset_count)) };
    commands.record(|raw| {
        for (position, set) in (0..).zip(sets) {
            // SAFETY: valid usage.
            let Some(set) = (unsafe { set.optional() }) else { continue };
            let own = offsets.split_off(..set.dynamic_count()).unwrap_or(offsets);
            raw.bind_set(point, first.saturating_add(position), set, own)?;
        }
        Ok(())
    });
}

pub fn push_constants(
    mut commands: Commands,
    _: vk::PipelineLayout,
    _: vk::ShaderStageFlags,
    offset: u32,
    size: u32,
    data: *const c_void,
) {
    // SAFETY: valid usage.
    let bytes = unsafe { array(data.cast(), size) };
    commands.record(|raw| raw.push_constants(offset, bytes));
}

pub fn bind_vertex_buffers(
    mut commands: Commands,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
) {
    // SAFETY: valid usage.
    let buffers = unsafe { array(buffers, count).iter().map(|buffer| buffer.optional()).zip(array(offsets, count)) };
    commands.record(|raw| {
        (0..).zip(buffers).try_for_each(|(position, (buffer, offset))| match buffer {
            Some(buffer) => raw.bind_vertex_buffer(first.saturating_add(position), buffer, *offset),
            None => Err(gpu_core::Error::Unsupported("a null vertex buffer".into())),
        })
    });
}

pub fn bind_index_buffer(mut commands: Commands, buffer: Object<vk::Buffer>, offset: u64, index_type: vk::IndexType) {
    commands.record(|raw| raw.bind_index_buffer(&buffer, offset, index_type));
}

fn set(mut commands: Commands, value: DynamicValue) {
    commands.record(|raw| raw.set(value));
}

pub fn set_viewport(mut commands: Commands, first: u32, count: u32, viewport: &vk::Viewport) {
    match (first, count) {
        (0, 1) => set(commands, DynamicValue::Viewport(*viewport)),
        _ => commands.fail(Error::unsupported("more than one viewport")),
    }
}

pub fn set_scissor(mut commands: Commands, first: u32, count: u32, scissor: &vk::Rect2D) {
    match (first, count) {
        (0, 1) => set(commands, DynamicValue::Scissor(*scissor)),
        _ => commands.fail(Error::unsupported("more than one scissor")),
    }
}

pub fn set_line_width(commands: Commands, width: f32) {
    set(commands, DynamicValue::LineWidth(width));
}

pub fn set_depth_bias(commands: Commands, constant: f32, clamp: f32, slope: f32) {
    set(commands, DynamicValue::DepthBias(DepthBias { constant, clamp, slope }));
}

pub fn set_blend_constants(commands: Commands, color: &[f32; 4]) {
    set(commands, DynamicValue::BlendConstants(*color));
}

/// No pipeline can turn the depth bounds test on, so nothing would read these.
pub fn set_depth_bounds(_: Commands, _min: f32, _max: f32) {}

pub fn set_stencil_compare_mask(commands: Commands, faces: vk::StencilFaceFlags, mask: u32) {
    set(commands, DynamicValue::StencilCompareMask(faces, mask));
}

pub fn set_stencil_write_mask(commands: Commands, faces: vk::StencilFaceFlags, mask: u32) {
    set(commands, DynamicValue::StencilWriteMask(faces, mask));
}

pub fn set_stencil_reference(commands: Commands, faces: vk::StencilFaceFlags, reference: u32) {
    set(commands, DynamicValue::StencilReference(faces, reference));
}

pub fn draw(mut commands: Commands, count: u32, instances: u32, first: u32, first_instance: u32) {
    commands.record(|raw| raw.draw(count, instances, first, first_instance));
}

pub fn draw_indexed(
    mut commands: Commands,
    count: u32,
    instances: u32,
    first: u32,
    vertex_offset: i32,
    first_instance: u32,
) {
    commands.record(|raw| raw.draw_indexed(count, instances, first, vertex_offset, first_instance));
}

pub fn draw_indirect(mut commands: Commands, buffer: Object<vk::Buffer>, offset: u64, count: u32, stride: u32) {
    commands.record(|raw| raw.draw_indirect(false, &buffer, offset, count, stride));
}

pub fn draw_indexed_indirect(mut commands: Commands, buffer: Object<vk::Buffer>, offset: u64, count: u32, stride: u32) {
    commands.record(|raw| raw.draw_indirect(true, &buffer, offset, count, stride));
}

pub fn dispatch(commands: Commands, x: u32, y: u32, z: u32) {
    dispatch_base(commands, 0, 0, 0, x, y, z);
}

pub fn dispatch_base(mut commands: Commands, base_x: u32, base_y: u32, base_z: u32, x: u32, y: u32, z: u32) {
    commands.record(|raw| raw.dispatch([base_x, base_y, base_z], [x, y, z]));
}

pub fn dispatch_indirect(mut commands: Commands, buffer: Object<vk::Buffer>, offset: u64) {
    commands.record(|raw| raw.dispatch_indirect(&buffer, offset));
}

//! The commands that bind pipelines, shaders and buffers.

use std::ops::Deref;

use super::Commands;
use crate::abi::{Handle, Object, array};
use crate::pipeline::description::Pipeline;
use crate::pipeline::stages::stage_of;
use ash::vk;
use gpu_core::Error;
use gpu_runtime::DynamicValue;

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

pub unsafe fn shaders(
    mut commands: Commands,
    count: u32,
    stages: *const vk::ShaderStageFlags,
    shaders: *const vk::ShaderEXT,
) {
    // SAFETY: `stages` has `count` elements, and so has `shaders` unless it is null. Each shader is null or live.
    commands.record(|raw| unsafe {
        array(stages, count).iter().enumerate().try_for_each(|(index, &stage)| {
            let shader = array(shaders, count).get(index).and_then(|shader| shader.optional());
            raw.bind_shader(stage_of(stage)?, shader.map(|shader| &shader.raw))
        })
    });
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
            array(buffers, count).iter().map(|buffer| buffer.optional().map(Deref::deref)),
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
    let buffer = unsafe { buffer.optional() }.map(Deref::deref);
    commands.record(|raw| raw.bind_index_buffer(buffer, offset, size, index_type));
}

pub fn restart_index(mut commands: Commands, index: u32) {
    commands.record(|raw| raw.set_restart_index(index));
}

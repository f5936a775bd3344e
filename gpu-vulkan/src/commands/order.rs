//! The commands that order others: render passes, secondary buffers, barriers, events and queries.
//!
//! Stages, access masks and image layouts are not read: commands run in order, and an image has one layout.

use super::{Commands, clear_words};
use crate::abi::{Handle, Object, array};
use crate::error::Error;
use ash::vk;

pub fn begin_render_pass(mut commands: Commands, info: &vk::RenderPassBeginInfo, _: vk::SubpassContents) {
    // SAFETY: valid usage.
    let (render_pass, framebuffer, clears) =
        unsafe { (info.render_pass.get(), info.framebuffer.get(), array(info.p_clear_values, info.clear_value_count)) };
    let clears: smallvec::SmallVec<[_; 18]> = clears.iter().map(clear_words).collect();
    commands.record(|raw| raw.begin_render_pass(render_pass, framebuffer, info.render_area, &clears));
}

pub fn next_subpass(mut commands: Commands, _: vk::SubpassContents) {
    commands.record(|raw| raw.next_subpass());
}

pub fn end_render_pass(mut commands: Commands) {
    commands.record(|raw| raw.end_render_pass());
}

pub fn execute_commands(mut commands: Commands, count: u32, secondaries: *const vk::CommandBuffer) {
    // SAFETY: valid usage.
    unsafe { commands.record_each(count, secondaries, |raw, secondary| raw.execute(secondary.get().raw())) }
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn pipeline_barrier(
    mut commands: Commands,
    _: vk::PipelineStageFlags,
    _: vk::PipelineStageFlags,
    _: vk::DependencyFlags,
    _: u32,
    _: *const vk::MemoryBarrier,
    _: u32,
    _: *const vk::BufferMemoryBarrier,
    _: u32,
    _: *const vk::ImageMemoryBarrier,
) {
    commands.record(|raw| raw.barrier());
}

pub fn set_event(mut commands: Commands, event: Object<vk::Event>, _: vk::PipelineStageFlags) {
    commands.record(|raw| raw.set_event(&event, true));
}

pub fn reset_event(mut commands: Commands, event: Object<vk::Event>, _: vk::PipelineStageFlags) {
    commands.record(|raw| raw.set_event(&event, false));
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn wait_events(
    mut commands: Commands,
    count: u32,
    events: *const vk::Event,
    _: vk::PipelineStageFlags,
    _: vk::PipelineStageFlags,
    _: u32,
    _: *const vk::MemoryBarrier,
    _: u32,
    _: *const vk::BufferMemoryBarrier,
    _: u32,
    _: *const vk::ImageMemoryBarrier,
) {
    // SAFETY: valid usage.
    unsafe { commands.record_each(count, events, |raw, event| raw.wait_event(event.get())) }
}

pub fn begin_query(mut commands: Commands, pool: Object<vk::QueryPool>, index: u32, _: vk::QueryControlFlags) {
    commands.record(|raw| raw.begin_query(&pool, index));
}

pub fn end_query(mut commands: Commands, pool: Object<vk::QueryPool>, index: u32) {
    commands.record(|raw| raw.end_query(&pool, index));
}

pub fn write_timestamp(mut commands: Commands, _: vk::PipelineStageFlags, pool: Object<vk::QueryPool>, index: u32) {
    commands.record(|raw| raw.write_timestamp(&pool, index));
}

pub fn reset_query_pool(mut commands: Commands, pool: Object<vk::QueryPool>, first: u32, count: u32) {
    commands.record(|raw| raw.reset_queries(&pool, first, count));
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn copy_query_pool_results(
    mut commands: Commands,
    pool: Object<vk::QueryPool>,
    first: u32,
    count: u32,
    buffer: Object<vk::Buffer>,
    offset: u64,
    stride: u64,
    flags: vk::QueryResultFlags,
) {
    let queries = first..first.saturating_add(count);
    commands.record(|raw| raw.copy_query_results(&pool, queries, &buffer, offset, stride, flags));
}

pub fn set_device_mask(mut commands: Commands, mask: u32) {
    if mask != 1 {
        commands.fail(Error::invalid(format!("the device mask is {mask:#x}; the group has one device")));
    }
}

//! The commands that order others: secondary buffers, barriers, events and queries.
//!
//! Stages, access masks and image layouts are not read: commands run in order, and an image has one layout.

use super::Commands;
use crate::abi::{Handle, Object};
use ash::vk;
use gpu_core::Error;

pub unsafe fn execute_commands(mut commands: Commands, count: u32, secondaries: *const vk::CommandBuffer) {
    // SAFETY: `secondaries` has `count` live command buffers.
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

pub fn pipeline_barrier2(mut commands: Commands, _: *const vk::DependencyInfo) {
    commands.record(|raw| raw.barrier());
}

pub fn set_event<Scope>(mut commands: Commands, event: Object<vk::Event>, _: Scope) {
    commands.record(|raw| raw.set_event(&event, true));
}

pub fn reset_event<Stages>(mut commands: Commands, event: Object<vk::Event>, _: Stages) {
    commands.record(|raw| raw.set_event(&event, false));
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub unsafe fn wait_events(
    commands: Commands,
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
    // SAFETY: `events` has `count` live events.
    unsafe { wait_events2(commands, count, events, std::ptr::null()) }
}

pub unsafe fn wait_events2(mut commands: Commands, count: u32, events: *const vk::Event, _: *const vk::DependencyInfo) {
    // SAFETY: `events` has `count` live events.
    unsafe { commands.record_each(count, events, |raw, event| raw.wait_event(event.get())) }
}

pub fn begin_query(commands: Commands, pool: Object<vk::QueryPool>, index: u32, flags: vk::QueryControlFlags) {
    begin_stream_query(commands, pool, index, flags, 0);
}

pub fn begin_stream_query(
    mut commands: Commands,
    pool: Object<vk::QueryPool>,
    index: u32,
    _: vk::QueryControlFlags,
    stream: u32,
) {
    commands.record(|raw| raw.begin_query(&pool, index, stream));
}

pub fn end_query(mut commands: Commands, pool: Object<vk::QueryPool>, index: u32) {
    commands.record(|raw| raw.end_query(&pool, index));
}

pub fn end_stream_query(commands: Commands, pool: Object<vk::QueryPool>, index: u32, _stream: u32) {
    end_query(commands, pool, index);
}

pub fn write_timestamp<Stages>(mut commands: Commands, _: Stages, pool: Object<vk::QueryPool>, index: u32) {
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
        commands.record(|_| Err(Error::Invalid(format!("the device mask is {mask:#x}; the group has one device"))));
    }
}

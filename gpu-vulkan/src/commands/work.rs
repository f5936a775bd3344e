//! Draws and dispatches.

use super::Commands;
use crate::abi::Object;
use ash::vk;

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

pub fn draw_indirect<const INDEXED: bool>(
    mut commands: Commands,
    buffer: Object<vk::Buffer>,
    offset: u64,
    count: u32,
    stride: u32,
) {
    commands.record(|raw| raw.draw_indirect(INDEXED, &buffer, offset, count, stride));
}

pub fn draw_counted<const INDEXED: bool>(
    mut commands: Commands,
    buffer: Object<vk::Buffer>,
    offset: u64,
    count: Object<vk::Buffer>,
    count_offset: u64,
    max_count: u32,
    stride: u32,
) {
    commands.record(|raw| raw.draw_counted(INDEXED, (&buffer, offset), (&count, count_offset), max_count, stride));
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

//! Draws and dispatches.

use super::Commands;
use crate::abi::{Handle, Object};
use ash::vk;
use gpu_runtime::{DrawArgs, DrawKind, MeshGroups};

/// The kinds of indirect draw, for handlers to pick by a constant.
pub(super) const KINDS: [DrawKind; 4] = [DrawKind::Vertices, DrawKind::Indices, DrawKind::Groups, DrawKind::GroupRange];
pub const VERTICES: usize = 0;
pub const INDICES: usize = 1;
pub const GROUPS: usize = 2;
pub const GROUP_RANGE: usize = 3;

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

/// Each of `count` values, `stride` bytes apart, with its position.
///
/// # Safety
/// They are valid while the result is used.
unsafe fn strided<T>(start: *const T, count: u32, stride: u32) -> impl Iterator<Item = (u32, T)> {
    // SAFETY: the caller has `count` values there, `stride` bytes apart.
    (0..count).map(move |i| (i, unsafe { start.byte_add(i as usize * stride as usize).read_unaligned() }))
}

pub unsafe fn draw_many(
    mut commands: Commands,
    count: u32,
    draws: *const vk::MultiDrawInfoEXT,
    instances: u32,
    first_instance: u32,
    stride: u32,
) {
    // SAFETY: `draws` has `count` elements, `stride` bytes apart.
    let mut draws = unsafe { strided(draws, count, stride) };
    commands.record(|raw| {
        draws.try_for_each(|(index, vk::MultiDrawInfoEXT { first_vertex: first, vertex_count: count })| {
            raw.draw_with(false, DrawArgs { first, count, vertex_offset: 0, first_instance, instances, index })
        })
    });
}

pub unsafe fn draw_many_indexed(
    mut commands: Commands,
    count: u32,
    draws: *const vk::MultiDrawIndexedInfoEXT,
    instances: u32,
    first_instance: u32,
    stride: u32,
    common_offset: *const i32,
) {
    // With a common offset, programs pack their draws without the last field.
    let own_offset =
        |index: u32| draws.wrapping_byte_add(index as usize * stride as usize).cast::<i32>().wrapping_add(2);
    // SAFETY: `draws` has `count` elements, `stride` bytes apart, and the offset is null or points at a word.
    commands.record(|raw| unsafe {
        strided(draws.cast(), count, stride).try_for_each(|(index, [first, count]): (_, [u32; 2])| {
            let vertex_offset = if common_offset.is_null() { own_offset(index) } else { common_offset }.read();
            raw.draw_with(true, DrawArgs { first, count, vertex_offset, first_instance, instances, index })
        })
    });
}

pub fn draw_groups(mut commands: Commands, x: u32, y: u32, z: u32) {
    commands.record(|raw| raw.draw_mesh(MeshGroups { count: [x, y, z], first: 0 }));
}

pub fn draw_group_range(mut commands: Commands, count: u32, first: u32) {
    commands.record(|raw| raw.draw_mesh(MeshGroups { count: [count, 1, 1], first }));
}

pub unsafe fn begin_condition(mut commands: Commands, info: &vk::ConditionalRenderingBeginInfoEXT) {
    let inverted = info.flags.contains(vk::ConditionalRenderingFlagsEXT::INVERTED);
    // SAFETY: `info.buffer` is live.
    commands.record(|raw| raw.begin_condition(unsafe { info.buffer.get() }, info.offset, inverted));
}

pub fn end_condition(mut commands: Commands) {
    commands.record(|raw| raw.end_condition());
}

pub fn draw_indirect<const KIND: usize>(
    mut commands: Commands,
    buffer: Object<vk::Buffer>,
    offset: u64,
    count: u32,
    stride: u32,
) {
    commands.record(|raw| raw.draw_indirect(KINDS[KIND], &buffer, offset, count, stride));
}

pub fn draw_counted<const KIND: usize>(
    mut commands: Commands,
    buffer: Object<vk::Buffer>,
    offset: u64,
    count: Object<vk::Buffer>,
    count_offset: u64,
    max_count: u32,
    stride: u32,
) {
    commands.record(|raw| raw.draw_counted(KINDS[KIND], (&buffer, offset), (&count, count_offset), max_count, stride));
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

//! The commands of transform feedback.

use std::ops::Deref;

use super::Commands;
use crate::abi::{Handle, Object, array};
use ash::vk;
use gpu_core::limits::MAX_CAPTURE_BUFFERS;
use smallvec::SmallVec;

pub unsafe fn bind_buffers(
    mut commands: Commands,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
    sizes: *const u64,
) {
    // SAFETY: each array is null or has `count` elements, and each buffer is live.
    commands.record(|raw| unsafe {
        (0..).zip(array(buffers, count).iter().zip(array(offsets, count))).try_for_each(|(i, (buffer, &offset))| {
            let size = array(sizes, count).get(i as usize).copied().unwrap_or(vk::WHOLE_SIZE);
            raw.bind_capture_buffer(first.saturating_add(i), buffer.optional().map(Deref::deref), offset, size)
        })
    });
}

/// Begins or ends capturing.
pub unsafe fn switch<const ON: bool>(
    mut commands: Commands,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
) {
    // SAFETY: each array is null or has `count` elements, and each buffer is null or live.
    let counters: SmallVec<[_; MAX_CAPTURE_BUFFERS]> = unsafe {
        let offsets = array(offsets, count).iter().copied().chain(std::iter::repeat(0));
        array(buffers, count)
            .iter()
            .zip(offsets)
            .map(|(buffer, offset)| Some((&**buffer.optional()?, offset)))
            .collect()
    };
    commands.record(|raw| if ON { raw.begin_capture(first, &counters) } else { raw.end_capture(first, &counters) });
}

pub fn draw(
    mut commands: Commands,
    instances: u32,
    first_instance: u32,
    counter: Object<vk::Buffer>,
    offset: u64,
    start: u32,
    stride: u32,
) {
    commands.record(|raw| raw.draw_captured((&counter, offset), start, stride, instances, first_instance));
}

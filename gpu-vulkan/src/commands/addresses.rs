//! The commands that name memory by its device address. Each becomes the command that names a buffer.

use super::work::KINDS;
use super::{CommandBuffer, Commands};
use crate::abi::{Handle, Object, array};
use crate::pipeline::values::byte;
use crate::registry::addresses::*;
use ash::vk;
use gpu_runtime::{Buffer, DynamicValue};
use std::ffi::c_void;

impl CommandBuffer {
    #[inline]
    fn at(&self, range: AddressRange) -> Buffer {
        Buffer::at_address(&self.directory, range.address, range.size)
    }
}

fn stride_of(range: StridedRange) -> u32 {
    range.stride.try_into().unwrap_or(u32::MAX)
}

pub fn index_buffer(mut commands: Commands, info: &BindIndexBuffer3Info) {
    let buffer = commands.at(info.range);
    commands.record(|raw| raw.bind_index_buffer(Some(&buffer), 0, vk::WHOLE_SIZE, info.index_type));
}

pub unsafe fn vertex_buffers(mut commands: Commands, first: u32, count: u32, infos: *const BindVertexBuffer3Info) {
    // SAFETY: `infos` has `count` elements.
    for (position, info) in (0..).zip(unsafe { array(infos, count) }) {
        let binding = first.saturating_add(position);
        let buffer = commands.at(info.elements.range);
        commands.record(|raw| raw.bind_vertex_buffer(binding, Some(&buffer), 0, vk::WHOLE_SIZE));
        if info.set_stride != vk::FALSE {
            commands.record(|raw| raw.set(DynamicValue::Stride(byte(binding), stride_of(info.elements))));
        }
    }
}

pub fn draw<const KIND: usize>(mut commands: Commands, info: &DrawIndirect2Info) {
    let draws = commands.at(info.draws.range);
    commands.record(|raw| raw.draw_indirect(KINDS[KIND], &draws, 0, info.draw_count, stride_of(info.draws)));
}

pub fn draw_counted<const KIND: usize>(mut commands: Commands, info: &DrawIndirectCount2Info) {
    let [draws, count] = [info.draws.range, info.count].map(|range| commands.at(range));
    commands.record(|raw| {
        raw.draw_counted(KINDS[KIND], (&draws, 0), (&count, 0), info.max_draw_count, stride_of(info.draws))
    });
}

pub fn dispatch(mut commands: Commands, info: &DispatchIndirect2Info) {
    let counts = commands.at(info.range);
    commands.record(|raw| raw.dispatch_indirect(&counts, 0));
}

pub unsafe fn copy(mut commands: Commands, info: &CopyDeviceMemoryInfo) {
    // SAFETY: `info` has its count of regions.
    for region in unsafe { array(info.p_regions, info.region_count) } {
        let [from, to] = [region.from, region.to].map(|range| commands.at(range));
        commands.record(|raw| raw.copy_buffer(&from, &to, &vk::BufferCopy::default().size(region.from.size)));
    }
}

pub unsafe fn copy_texels<const TO_IMAGE: bool>(mut commands: Commands, info: &CopyDeviceMemoryImageInfo) {
    // SAFETY: the image is live, and `info` has its count of regions.
    let (image, regions) = unsafe { (info.image.get(), array(info.p_regions, info.region_count)) };
    for region in regions {
        // The Khronos suite gives the size of one layer for several, so only the buffer bounds the copy.
        let buffer = commands.at(AddressRange { size: vk::WHOLE_SIZE, ..region.range });
        let copy = vk::BufferImageCopy {
            buffer_offset: 0,
            buffer_row_length: region.row_length,
            buffer_image_height: region.image_height,
            image_subresource: region.image_subresource,
            image_offset: region.image_offset,
            image_extent: region.image_extent,
        };
        commands.record(|raw| match TO_IMAGE {
            true => raw.copy_buffer_to_image(&buffer, image, &copy),
            false => raw.copy_image_to_buffer(image, &buffer, &copy),
        });
    }
}

pub unsafe fn update(mut commands: Commands, to: &AddressRange, _flags: u32, size: u64, data: *const c_void) {
    let buffer = commands.at(*to);
    // SAFETY: `data` has `size` bytes. A size too large for 32 bits fits no buffer, and is refused before a byte is read.
    let bytes = unsafe { array(data.cast(), size.try_into().unwrap_or(u32::MAX)) };
    commands.record(|raw| raw.update_buffer(&buffer, 0, bytes));
}

pub fn fill(mut commands: Commands, to: &AddressRange, _flags: u32, word: u32) {
    let buffer = commands.at(*to);
    commands.record(|raw| raw.fill_buffer(&buffer, 0, to.size, word));
}

pub fn copy_queries(
    mut commands: Commands,
    pool: Object<vk::QueryPool>,
    first: u32,
    count: u32,
    to: &StridedRange,
    _address_flags: u32,
    flags: vk::QueryResultFlags,
) {
    let buffer = commands.at(to.range);
    commands
        .record(|raw| raw.copy_query_results(&pool, first..first.saturating_add(count), &buffer, 0, to.stride, flags));
}

pub fn begin_condition(mut commands: Commands, info: &ConditionalRenderingBeginInfo2) {
    let word = commands.at(info.range);
    commands
        .record(|raw| raw.begin_condition(&word, 0, info.flags.contains(vk::ConditionalRenderingFlagsEXT::INVERTED)));
}

pub unsafe fn capture_buffers(
    mut commands: Commands,
    first: u32,
    count: u32,
    infos: *const BindTransformFeedbackBuffer2Info,
) {
    // SAFETY: `infos` has `count` elements.
    for (position, info) in (0..).zip(unsafe { array(infos, count) }) {
        let buffer = commands.at(info.range);
        commands
            .record(|raw| raw.bind_capture_buffer(first.saturating_add(position), Some(&buffer), 0, vk::WHOLE_SIZE));
    }
}

/// Begins or ends capturing.
pub unsafe fn switch_capture<const ON: bool>(
    mut commands: Commands,
    first: u32,
    count: u32,
    infos: *const BindTransformFeedbackBuffer2Info,
) {
    // SAFETY: `infos` is null or has `count` elements.
    let words: Vec<Buffer> = unsafe { array(infos, count) }.iter().map(|info| commands.at(info.range)).collect();
    let counters: Vec<_> = words.iter().map(|word| (word.size() > 0).then_some((word, 0))).collect();
    commands.record(|raw| if ON { raw.begin_capture(first, &counters) } else { raw.end_capture(first, &counters) });
}

pub fn draw_captured(
    mut commands: Commands,
    instances: u32,
    first_instance: u32,
    counter: &BindTransformFeedbackBuffer2Info,
    start: u32,
    stride: u32,
) {
    let counter = commands.at(counter.range);
    commands.record(|raw| raw.draw_captured((&counter, 0), start, stride, instances, first_instance));
}

pub fn copy_listed(mut commands: Commands, info: &CopyMemoryIndirectInfo) {
    let list = commands.at(info.copies.range);
    commands.record(|raw| raw.copy_listed(&list, info.copy_count, info.copies.stride, None));
}

pub unsafe fn copy_listed_texels(mut commands: Commands, info: &CopyMemoryToImageIndirectInfo) {
    let list = commands.at(info.copies.range);
    // SAFETY: the image is live.
    let image = unsafe { info.image.get() };
    commands.record(|raw| raw.copy_listed(&list, info.copy_count, info.copies.stride, Some(image)));
}

//! Copies, blits, resolves and clears.

use super::{Commands, clear_words};
use crate::abi::{Handle, Object, array, extension};
use crate::registry::images::ResolveImageModeInfo;
use ash::vk::{self, ImageLayout as Layout};
use std::ffi::c_void;

type Buffer = Object<vk::Buffer>;
type Image = Object<vk::Image>;

pub unsafe fn copy_buffer(
    mut commands: Commands,
    from: Buffer,
    to: Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    // SAFETY: `regions` has `count` elements.
    unsafe { commands.record_each(count, regions, |raw, region| raw.copy_buffer(&from, &to, region)) }
}

pub fn fill_buffer(mut commands: Commands, buffer: Buffer, offset: u64, size: u64, word: u32) {
    commands.record(|raw| raw.fill_buffer(&buffer, offset, size, word));
}

pub unsafe fn update_buffer(mut commands: Commands, buffer: Buffer, offset: u64, size: u64, data: *const c_void) {
    // SAFETY: `data` has `size` bytes. A size too large for 32 bits fits no buffer, and is refused before a byte is read.
    let bytes = unsafe { array(data.cast(), size.try_into().unwrap_or(u32::MAX)) };
    commands.record(|raw| raw.update_buffer(&buffer, offset, bytes));
}

pub unsafe fn copy_buffer_to_image(
    mut commands: Commands,
    from: Buffer,
    to: Image,
    _: Layout,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    // SAFETY: `regions` has `count` elements.
    unsafe { commands.record_each(count, regions, |raw, region| raw.copy_buffer_to_image(&from, &to, region)) }
}

pub unsafe fn copy_image_to_buffer(
    mut commands: Commands,
    from: Image,
    _: Layout,
    to: Buffer,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    // SAFETY: `regions` has `count` elements.
    unsafe { commands.record_each(count, regions, |raw, region| raw.copy_image_to_buffer(&from, &to, region)) }
}

pub unsafe fn copy_image(
    mut commands: Commands,
    from: Image,
    _: Layout,
    to: Image,
    _: Layout,
    count: u32,
    regions: *const vk::ImageCopy,
) {
    // SAFETY: `regions` has `count` elements.
    unsafe { commands.record_each(count, regions, |raw, region| raw.copy_image(&from, &to, region)) }
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub unsafe fn blit_image(
    mut commands: Commands,
    from: Image,
    _: Layout,
    to: Image,
    _: Layout,
    count: u32,
    regions: *const vk::ImageBlit,
    filter: vk::Filter,
) {
    // SAFETY: `regions` has `count` elements.
    unsafe { commands.record_each(count, regions, |raw, region| raw.blit_image(&from, &to, region, filter)) }
}

pub unsafe fn resolve_image(
    mut commands: Commands,
    from: Image,
    _: Layout,
    to: Image,
    _: Layout,
    count: u32,
    regions: *const vk::ImageResolve,
) {
    // SAFETY: `regions` has `count` elements.
    unsafe { commands.record_each(count, regions, |raw, region| raw.resolve_image(&from, &to, region)) }
}

pub unsafe fn clear_color_image(
    mut commands: Commands,
    image: Image,
    _: Layout,
    color: &vk::ClearColorValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    let value = clear_words(&vk::ClearValue { color: *color });
    // SAFETY: `ranges` has `count` elements.
    unsafe { commands.record_each(count, ranges, |raw, range| raw.clear_image(&image, value, *range)) }
}

pub unsafe fn clear_depth_stencil_image(
    mut commands: Commands,
    image: Image,
    _: Layout,
    value: &vk::ClearDepthStencilValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    let value = [value.depth.to_bits(), value.stencil, 0, 0];
    // SAFETY: `ranges` has `count` elements.
    unsafe { commands.record_each(count, ranges, |raw, range| raw.clear_image(&image, value, *range)) }
}

pub unsafe fn clear_attachments(
    mut commands: Commands,
    count: u32,
    attachments: *const vk::ClearAttachment,
    rect_count: u32,
    rects: *const vk::ClearRect,
) {
    // SAFETY: `attachments` has `count` elements.
    for vk::ClearAttachment { aspect_mask, color_attachment, clear_value } in unsafe { array(attachments, count) } {
        let value = clear_words(clear_value);
        // SAFETY: `rects` has `rect_count` elements.
        unsafe {
            commands.record_each(rect_count, rects, |raw, rect| {
                raw.clear_attachment(*aspect_mask, *color_attachment, value, *rect)
            });
        }
    }
}

/// Defines the handler of a command of `VK_KHR_copy_commands2`, whose regions have the fields of the first version's.
macro_rules! second_versions {
    ($($name:ident($info:ident): $method:ident($from:ident, $to:ident, $region:ident $fields:tt $(, $more:ident)?);)*) => {$(
        pub unsafe fn $name(mut commands: Commands, info: &vk::$info) {
            // SAFETY: `info.p_regions` has `info.region_count` elements, and each handle is live.
            unsafe {
                commands.record_each(info.region_count, info.p_regions, |raw, region| {
                    let region = second_versions!(@copy region $region $fields);
                    raw.$method(info.$from.get(), info.$to.get(), &region $(, info.$more)?)
                });
            }
        }
    )*};
    (@copy $from:ident $region:ident { $($field:ident),* }) => { vk::$region { $($field: $from.$field),* } };
}

second_versions! {
    copy_buffer2(CopyBufferInfo2): copy_buffer(src_buffer, dst_buffer, BufferCopy { src_offset, dst_offset, size });
    copy_buffer_to_image2(CopyBufferToImageInfo2): copy_buffer_to_image(src_buffer, dst_image, BufferImageCopy {
        buffer_offset, buffer_row_length, buffer_image_height, image_subresource, image_offset, image_extent
    });
    copy_image_to_buffer2(CopyImageToBufferInfo2): copy_image_to_buffer(src_image, dst_buffer, BufferImageCopy {
        buffer_offset, buffer_row_length, buffer_image_height, image_subresource, image_offset, image_extent
    });
    copy_image2(CopyImageInfo2): copy_image(src_image, dst_image, ImageCopy {
        src_subresource, src_offset, dst_subresource, dst_offset, extent
    });
    blit_image2(BlitImageInfo2): blit_image(src_image, dst_image, ImageBlit {
        src_subresource, src_offsets, dst_subresource, dst_offsets
    }, filter);
}

pub unsafe fn resolve_image2(mut commands: Commands, info: &vk::ResolveImageInfo2) {
    // SAFETY: `info` has a valid chain, live images, and its count of regions.
    unsafe {
        let (from, to) = (info.src_image.get(), info.dst_image.get());
        let modes = extension::<ResolveImageModeInfo>(info.p_next).map(|how| [how.mode, how.stencil_mode]);
        commands.record_each(info.region_count, info.p_regions, |raw, region| {
            let region = second_versions!(@copy region ImageResolve { src_subresource, src_offset, dst_subresource, dst_offset, extent });
            match modes {
                Some(modes) => raw.resolve_with_modes(from, to, &region, modes),
                None => raw.resolve_image(from, to, &region),
            }
        });
    }
}

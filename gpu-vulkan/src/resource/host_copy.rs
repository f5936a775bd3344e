//! `VK_EXT_host_image_copy`. The opaque layout of its "memcpy" flag is the tightly packed one, so the flag is ignored.

use crate::abi::{Handle, array, enumerate, extension, fill_extension};
use crate::error::Result;
use crate::registry::properties::Vulkan14Properties;
use ash::vk::{self, ImageLayout as Layout};
use gpu_core::limits::MAX_ALLOCATION_BYTES;
use gpu_core::memory::Span;
use std::ffi::c_void;

/// No layout moves a texel, so these are all those on offer that hold any.
const LAYOUTS: [Layout; 19] = [
    Layout::GENERAL,
    Layout::COLOR_ATTACHMENT_OPTIMAL,
    Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
    Layout::SHADER_READ_ONLY_OPTIMAL,
    Layout::TRANSFER_SRC_OPTIMAL,
    Layout::TRANSFER_DST_OPTIMAL,
    Layout::PREINITIALIZED,
    Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
    Layout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL,
    Layout::DEPTH_ATTACHMENT_OPTIMAL,
    Layout::DEPTH_READ_ONLY_OPTIMAL,
    Layout::STENCIL_ATTACHMENT_OPTIMAL,
    Layout::STENCIL_READ_ONLY_OPTIMAL,
    Layout::READ_ONLY_OPTIMAL,
    Layout::ATTACHMENT_OPTIMAL,
    Layout::RENDERING_LOCAL_READ_KHR,
    Layout::ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT,
    Layout::FRAGMENT_SHADING_RATE_ATTACHMENT_OPTIMAL_KHR,
];

/// Fills the two structures that list the layouts, of which `core` is one.
///
/// # Safety
/// `chain` is null or starts a valid, writable chain.
pub unsafe fn fill_properties(chain: *mut c_void, core: Vulkan14Properties) {
    macro_rules! answer {
        ($type:ty, $rest:expr) => {
            if let Some(asked) = extension::<$type>(chain) {
                let mut answer: $type = $rest;
                answer.optimal_tiling_layout_uuid = *b"tilepipe rows v2";
                answer.identical_memory_type_requirements = vk::TRUE;
                (answer.copy_src_layout_count, answer.p_copy_src_layouts) =
                    (asked.copy_src_layout_count, asked.p_copy_src_layouts);
                (answer.copy_dst_layout_count, answer.p_copy_dst_layouts) =
                    (asked.copy_dst_layout_count, asked.p_copy_dst_layouts);
                let _ = enumerate(&LAYOUTS, &mut answer.copy_src_layout_count, answer.p_copy_src_layouts);
                let _ = enumerate(&LAYOUTS, &mut answer.copy_dst_layout_count, answer.p_copy_dst_layouts);
                fill_extension(chain, answer);
            }
        };
    }
    let empty = vk::PhysicalDeviceHostImageCopyPropertiesEXT::default();
    // SAFETY: the chain is valid, and each array that is not null has the room that its count says.
    unsafe {
        answer!(vk::PhysicalDeviceHostImageCopyPropertiesEXT, empty);
        answer!(Vulkan14Properties, core);
    }
}

/// The application's side of a region, and the region as a copy with a buffer. Valid usage vouches for the bytes that
/// it names, which are all that a copy touches.
macro_rules! as_buffer_copy {
    ($region:ident) => {
        (
            Span::from_raw($region.p_host_pointer as *mut u8, MAX_ALLOCATION_BYTES as usize),
            vk::BufferImageCopy {
                buffer_offset: 0,
                buffer_row_length: $region.memory_row_length,
                buffer_image_height: $region.memory_image_height,
                image_subresource: $region.image_subresource,
                image_offset: $region.image_offset,
                image_extent: $region.image_extent,
            },
        )
    };
}

pub unsafe fn memory_to_image(_: vk::Device, info: &vk::CopyMemoryToImageInfoEXT) -> Result {
    // SAFETY: the image is live and idle, and each region points at as much memory as it describes.
    unsafe {
        for region in array(info.p_regions, info.region_count) {
            let (memory, region) = as_buffer_copy!(region);
            info.dst_image.get().write_from_host(memory, &region)?;
        }
    }
    Ok(())
}

pub unsafe fn image_to_memory(_: vk::Device, info: &vk::CopyImageToMemoryInfoEXT) -> Result {
    // SAFETY: the image is live and idle, and each region points at as much room as it describes.
    unsafe {
        for region in array(info.p_regions, info.region_count) {
            let (memory, region) = as_buffer_copy!(region);
            info.src_image.get().read_to_host(memory, &region)?;
        }
    }
    Ok(())
}

pub unsafe fn image_to_image(_: vk::Device, info: &vk::CopyImageToImageInfoEXT) -> Result {
    // SAFETY: both images are live and idle, and `info` has its count of regions.
    unsafe {
        for &vk::ImageCopy2 { src_subresource, src_offset, dst_subresource, dst_offset, extent, .. } in
            array(info.p_regions, info.region_count)
        {
            let region = vk::ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent };
            info.src_image.get().copy_on_host(info.dst_image.get(), &region)?;
        }
    }
    Ok(())
}

pub fn transition(_: vk::Device, _: u32, _: *const vk::HostImageLayoutTransitionInfoEXT) -> Result {
    Ok(())
}

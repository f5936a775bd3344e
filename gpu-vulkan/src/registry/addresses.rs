//! The structures of `VK_KHR_device_address_commands` and `VK_KHR_copy_memory_indirect`.

use super::tagged::tagged;
use ash::vk;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct AddressRange {
    pub address: u64,
    pub size: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct StridedRange {
    pub range: AddressRange,
    pub stride: u64,
}

tagged! {
    DeviceMemoryCopy = 1_000_318_000 { from: AddressRange, from_flags: u32, to: AddressRange, to_flags: u32 }
    CopyDeviceMemoryInfo = 1_000_318_001 { region_count: u32, p_regions: *const DeviceMemoryCopy }
    DeviceMemoryImageCopy = 1_000_318_002 {
        range: AddressRange, flags: u32, row_length: u32, image_height: u32, image_subresource: vk::ImageSubresourceLayers,
        image_layout: vk::ImageLayout, image_offset: vk::Offset3D, image_extent: vk::Extent3D,
    }
    CopyDeviceMemoryImageInfo = 1_000_318_003 { image: vk::Image, region_count: u32, p_regions: *const DeviceMemoryImageCopy }
    BindIndexBuffer3Info = 1_000_318_007 { range: AddressRange, flags: u32, index_type: vk::IndexType }
    BindVertexBuffer3Info = 1_000_318_008 { set_stride: vk::Bool32, elements: StridedRange, flags: u32 }
    DrawIndirect2Info = 1_000_318_009 { draws: StridedRange, flags: u32, draw_count: u32 }
    DrawIndirectCount2Info = 1_000_318_010 {
        draws: StridedRange, flags: u32, count: AddressRange, count_flags: u32, max_draw_count: u32,
    }
    DispatchIndirect2Info = 1_000_318_011 { range: AddressRange, flags: u32 }
    ConditionalRenderingBeginInfo2 = 1_000_318_012 {
        range: AddressRange, address_flags: u32, flags: vk::ConditionalRenderingFlagsEXT,
    }
    BindTransformFeedbackBuffer2Info = 1_000_318_013 { range: AddressRange, flags: u32 }
    AccelerationStructureCreateInfo2 = 1_000_318_015 {
        create_flags: vk::AccelerationStructureCreateFlagsKHR, range: AddressRange, flags: u32,
        ty: vk::AccelerationStructureTypeKHR,
    }
    CopyMemoryIndirectInfo = 1_000_549_002 { from_flags: u32, to_flags: u32, copy_count: u32, copies: StridedRange }
    CopyMemoryToImageIndirectInfo = 1_000_549_003 {
        from_flags: u32, copy_count: u32, copies: StridedRange, image: vk::Image, image_layout: vk::ImageLayout,
        p_image_subresources: *const vk::ImageSubresourceLayers,
    }
}

pub const COPY_IMAGE_INDIRECT_DST: vk::FormatFeatureFlags2 = vk::FormatFeatureFlags2::from_raw(1 << 59);

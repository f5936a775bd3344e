//! The entry points of formats, images, samplers and transfers.

use crate::abi::destroy;
use crate::commands::transfer;
use crate::physical::formats;
use crate::resource::{self, host_copy};
use ash::vk;

super::row::entry_points! {
    PhysicalDevice {
        PFN_vkGetPhysicalDeviceFormatProperties: formats::get;
        PFN_vkGetPhysicalDeviceFormatProperties2: [unsafe 3] formats::get2, Since(1, khr::get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceImageFormatProperties: formats::image;
        PFN_vkGetPhysicalDeviceImageFormatProperties2: [unsafe 3] formats::image2, Since(1, khr::get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties: [unsafe 8] formats::sparse;
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties2:
            [unsafe 4] formats::sparse2, Since(1, khr::get_physical_device_properties2);
    }
    Device {
        PFN_vkCreateBufferView: [unsafe 4] resource::create_buffer_view;
        PFN_vkDestroyBufferView: destroy::<vk::Device, vk::BufferView>;
        PFN_vkCreateImage: [unsafe 4] resource::create_image;
        PFN_vkDestroyImage: destroy::<vk::Device, vk::Image>;
        PFN_vkCreateImageView: [unsafe 4] resource::create_image_view;
        PFN_vkDestroyImageView: destroy::<vk::Device, vk::ImageView>;
        PFN_vkGetImageMemoryRequirements: resource::image_requirements;
        PFN_vkGetImageMemoryRequirements2: [unsafe 3] resource::image_requirements2, Since(1, khr::get_memory_requirements2);
        PFN_vkGetImageSparseMemoryRequirements: [unsafe 4] resource::sparse::requirements;
        PFN_vkGetImageSparseMemoryRequirements2:
            [unsafe 4] resource::sparse::requirements2, Since(1, khr::get_memory_requirements2);
        PFN_vkGetImageSubresourceLayout: resource::subresource_layout;
        PFN_vkGetImageSubresourceLayout2KHR as vkGetImageSubresourceLayout2:
            [unsafe 4] resource::subresource_layout2, Since(4, khr::maintenance5);
        PFN_vkGetDeviceImageSubresourceLayoutKHR as vkGetDeviceImageSubresourceLayout:
            [unsafe 3] resource::device_subresource_layout, Since(4, khr::maintenance5);
        PFN_vkGetDeviceImageMemoryRequirements: [unsafe 3] resource::device_image_requirements, Since(3, khr::maintenance4);
        PFN_vkGetDeviceImageSparseMemoryRequirements:
            [unsafe 4] resource::sparse::device_requirements, Since(3, khr::maintenance4);
        PFN_vkBindImageMemory: [unsafe 4] resource::bind_image;
        PFN_vkBindImageMemory2: [unsafe 3] resource::bind_images, Since(1, khr::bind_memory2);
        PFN_vkGetImageSubresourceLayout2KHR as vkGetImageSubresourceLayout2EXT:
            [unsafe 4] resource::subresource_layout2, Only(ext::host_image_copy);
        PFN_vkCopyMemoryToImageEXT as vkCopyMemoryToImage: [unsafe 2] host_copy::memory_to_image, Since(4, ext::host_image_copy);
        PFN_vkCopyImageToMemoryEXT as vkCopyImageToMemory: [unsafe 2] host_copy::image_to_memory, Since(4, ext::host_image_copy);
        PFN_vkCopyImageToImageEXT as vkCopyImageToImage: [unsafe 2] host_copy::image_to_image, Since(4, ext::host_image_copy);
        PFN_vkTransitionImageLayoutEXT as vkTransitionImageLayout: host_copy::transition, Since(4, ext::host_image_copy);
        PFN_vkCreateSampler: [unsafe 4] resource::create_sampler;
        PFN_vkDestroySampler: destroy::<vk::Device, vk::Sampler>;
        PFN_vkCreateSamplerYcbcrConversion: resource::create_ycbcr_conversion, Since(1, khr::sampler_ycbcr_conversion);
        PFN_vkDestroySamplerYcbcrConversion:
            destroy::<vk::Device, vk::SamplerYcbcrConversion>, Since(1, khr::sampler_ycbcr_conversion);
        PFN_vkCmdCopyBuffer: [unsafe 5] transfer::copy_buffer;
        PFN_vkCmdCopyBuffer2: [unsafe 2] transfer::copy_buffer2, Since(3, khr::copy_commands2);
        PFN_vkCmdFillBuffer: transfer::fill_buffer;
        PFN_vkCmdUpdateBuffer: [unsafe 5] transfer::update_buffer;
        PFN_vkCmdCopyBufferToImage: [unsafe 6] transfer::copy_buffer_to_image;
        PFN_vkCmdCopyBufferToImage2: [unsafe 2] transfer::copy_buffer_to_image2, Since(3, khr::copy_commands2);
        PFN_vkCmdCopyImageToBuffer: [unsafe 6] transfer::copy_image_to_buffer;
        PFN_vkCmdCopyImageToBuffer2: [unsafe 2] transfer::copy_image_to_buffer2, Since(3, khr::copy_commands2);
        PFN_vkCmdCopyImage: [unsafe 7] transfer::copy_image;
        PFN_vkCmdCopyImage2: [unsafe 2] transfer::copy_image2, Since(3, khr::copy_commands2);
        PFN_vkCmdBlitImage: [unsafe 8] transfer::blit_image;
        PFN_vkCmdBlitImage2: [unsafe 2] transfer::blit_image2, Since(3, khr::copy_commands2);
        PFN_vkCmdResolveImage: [unsafe 7] transfer::resolve_image;
        PFN_vkCmdResolveImage2: [unsafe 2] transfer::resolve_image2, Since(3, khr::copy_commands2);
        PFN_vkCmdClearColorImage: [unsafe 6] transfer::clear_color_image;
        PFN_vkCmdClearDepthStencilImage: [unsafe 6] transfer::clear_depth_stencil_image;
    }
}

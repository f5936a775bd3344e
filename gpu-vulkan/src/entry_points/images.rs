//! The entry points of formats, images, samplers and transfers.

use crate::abi::destroy;
use crate::commands::transfer;
use crate::physical::formats;
use crate::resource::{self, host_copy};
use ash::vk;

super::entry_points! {
    PhysicalDevice {
        PFN_vkGetPhysicalDeviceFormatProperties: formats::get;
        PFN_vkGetPhysicalDeviceFormatProperties2: formats::get2, Since(1, khr::get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceImageFormatProperties: formats::image;
        PFN_vkGetPhysicalDeviceImageFormatProperties2: formats::image2, Since(1, khr::get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties: formats::sparse;
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties2:
            formats::sparse2, Since(1, khr::get_physical_device_properties2);
    }
    Device {
        PFN_vkCreateBufferView: resource::create_buffer_view;
        PFN_vkDestroyBufferView: destroy::<vk::Device, vk::BufferView>;
        PFN_vkCreateImage: resource::create_image;
        PFN_vkDestroyImage: destroy::<vk::Device, vk::Image>;
        PFN_vkCreateImageView: resource::create_image_view;
        PFN_vkDestroyImageView: destroy::<vk::Device, vk::ImageView>;
        PFN_vkGetImageMemoryRequirements: resource::image_requirements;
        PFN_vkGetImageMemoryRequirements2: resource::image_requirements2, Since(1, khr::get_memory_requirements2);
        PFN_vkGetImageSparseMemoryRequirements: resource::sparse_requirements;
        PFN_vkGetImageSparseMemoryRequirements2:
            resource::sparse_requirements2::<vk::ImageSparseMemoryRequirementsInfo2>,
            Since(1, khr::get_memory_requirements2);
        PFN_vkGetImageSubresourceLayout: resource::subresource_layout;
        PFN_vkGetImageSubresourceLayout2KHR: resource::subresource_layout2, Only(khr::maintenance5);
        PFN_vkGetDeviceImageSubresourceLayoutKHR: resource::device_subresource_layout, Only(khr::maintenance5);
        PFN_vkGetDeviceImageMemoryRequirements: resource::device_image_requirements, Since(3, khr::maintenance4);
        PFN_vkGetDeviceImageSparseMemoryRequirements:
            resource::sparse_requirements2::<vk::DeviceImageMemoryRequirements>, Since(3, khr::maintenance4);
        PFN_vkBindImageMemory: resource::bind_image;
        PFN_vkBindImageMemory2: resource::bind_images, Since(1, khr::bind_memory2);
        PFN_vkGetImageSubresourceLayout2KHR as vkGetImageSubresourceLayout2EXT:
            resource::subresource_layout2, Only(ext::host_image_copy);
        PFN_vkCopyMemoryToImageEXT: host_copy::memory_to_image, Only(ext::host_image_copy);
        PFN_vkCopyImageToMemoryEXT: host_copy::image_to_memory, Only(ext::host_image_copy);
        PFN_vkCopyImageToImageEXT: host_copy::image_to_image, Only(ext::host_image_copy);
        PFN_vkTransitionImageLayoutEXT: host_copy::transition, Only(ext::host_image_copy);
        PFN_vkCreateSampler: resource::create_sampler;
        PFN_vkDestroySampler: destroy::<vk::Device, vk::Sampler>;
        PFN_vkCreateSamplerYcbcrConversion: resource::create_ycbcr_conversion, Since(1, khr::sampler_ycbcr_conversion);
        PFN_vkDestroySamplerYcbcrConversion:
            destroy::<vk::Device, vk::SamplerYcbcrConversion>, Since(1, khr::sampler_ycbcr_conversion);
        PFN_vkCmdCopyBuffer: transfer::copy_buffer;
        PFN_vkCmdCopyBuffer2: transfer::copy_buffer2, Since(3, khr::copy_commands2);
        PFN_vkCmdFillBuffer: transfer::fill_buffer;
        PFN_vkCmdUpdateBuffer: transfer::update_buffer;
        PFN_vkCmdCopyBufferToImage: transfer::copy_buffer_to_image;
        PFN_vkCmdCopyBufferToImage2: transfer::copy_buffer_to_image2, Since(3, khr::copy_commands2);
        PFN_vkCmdCopyImageToBuffer: transfer::copy_image_to_buffer;
        PFN_vkCmdCopyImageToBuffer2: transfer::copy_image_to_buffer2, Since(3, khr::copy_commands2);
        PFN_vkCmdCopyImage: transfer::copy_image;
        PFN_vkCmdCopyImage2: transfer::copy_image2, Since(3, khr::copy_commands2);
        PFN_vkCmdBlitImage: transfer::blit_image;
        PFN_vkCmdBlitImage2: transfer::blit_image2, Since(3, khr::copy_commands2);
        PFN_vkCmdResolveImage: transfer::resolve_image;
        PFN_vkCmdResolveImage2: transfer::resolve_image2, Since(3, khr::copy_commands2);
        PFN_vkCmdClearColorImage: transfer::clear_color_image;
        PFN_vkCmdClearDepthStencilImage: transfer::clear_depth_stencil_image;
    }
}

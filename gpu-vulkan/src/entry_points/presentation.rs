//! The entry points of presentation.

use crate::abi::destroy;
use crate::wsi::{present, surface, swapchain};
use ash::vk;

super::row::entry_points! {
    Instance {
        PFN_vkDestroySurfaceKHR: destroy::<vk::Instance, vk::SurfaceKHR>, Only(khr::surface);
        PFN_vkCreateHeadlessSurfaceEXT: surface::create_headless, Only(ext::headless_surface);
    }
    PhysicalDevice {
        PFN_vkGetPhysicalDeviceSurfaceSupportKHR: [unsafe 4] surface::support, Only(khr::surface);
        PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR: [unsafe 3] surface::capabilities, Only(khr::surface);
        PFN_vkGetPhysicalDeviceSurfaceFormatsKHR: [unsafe 4] surface::formats, Only(khr::surface);
        PFN_vkGetPhysicalDeviceSurfacePresentModesKHR: [unsafe 4] surface::present_modes, Only(khr::surface);
        PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR: [unsafe 3] surface::capabilities2, Only(khr::get_surface_capabilities2);
        PFN_vkGetPhysicalDeviceSurfaceFormats2KHR: [unsafe 4] surface::formats2, Only(khr::get_surface_capabilities2);
        PFN_vkGetPhysicalDevicePresentRectanglesKHR: [unsafe 4] surface::present_rectangles, Only(khr::swapchain);
    }
    Device {
        PFN_vkCreateSwapchainKHR: [unsafe 4] swapchain::create, Only(khr::swapchain);
        PFN_vkDestroySwapchainKHR: destroy::<vk::Device, vk::SwapchainKHR>, Only(khr::swapchain);
        PFN_vkGetSwapchainImagesKHR: [unsafe 4] swapchain::images, Only(khr::swapchain);
        PFN_vkAcquireNextImageKHR: [unsafe 6] swapchain::acquire, Only(khr::swapchain);
        PFN_vkAcquireNextImage2KHR: [unsafe 3] swapchain::acquire2, Only(khr::swapchain);
        PFN_vkQueuePresentKHR: [unsafe 2] present::present, Only(khr::swapchain);
        PFN_vkWaitForPresentKHR: swapchain::wait_for_present, Only(khr::present_wait);
        PFN_vkReleaseSwapchainImagesEXT: [unsafe 2] swapchain::release_images, Only(ext::swapchain_maintenance1);
        PFN_vkReleaseSwapchainImagesEXT as vkReleaseSwapchainImagesKHR:
            [unsafe 2] swapchain::release_images, Only(khr::swapchain_maintenance1);
        PFN_vkSetHdrMetadataEXT: swapchain::set_hdr_metadata, Only(ext::hdr_metadata);
        PFN_vkGetDeviceGroupPresentCapabilitiesKHR: surface::group_capabilities, Only(khr::swapchain);
        PFN_vkGetDeviceGroupSurfacePresentModesKHR: surface::group_present_modes, Only(khr::swapchain);
    }
}

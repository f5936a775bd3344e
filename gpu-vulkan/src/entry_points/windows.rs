//! The entry points of presentation.

use crate::abi::destroy;
use crate::wsi::{present, surface, swapchain};
use ash::vk;

super::entry_points! {
    Instance {
        PFN_vkDestroySurfaceKHR: destroy::<vk::Instance, vk::SurfaceKHR>, Only(khr::surface);
        PFN_vkCreateXcbSurfaceKHR: surface::create_xcb, Only(khr::xcb_surface);
        PFN_vkCreateXlibSurfaceKHR: surface::create_xlib, Only(khr::xlib_surface);
        PFN_vkCreateWaylandSurfaceKHR: surface::create_wayland, Only(khr::wayland_surface);
        PFN_vkCreateHeadlessSurfaceEXT: surface::create_headless, Only(ext::headless_surface);
    }
    PhysicalDevice {
        PFN_vkGetPhysicalDeviceSurfaceSupportKHR: surface::support, Only(khr::surface);
        PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR: surface::capabilities, Only(khr::surface);
        PFN_vkGetPhysicalDeviceSurfaceFormatsKHR: surface::formats, Only(khr::surface);
        PFN_vkGetPhysicalDeviceSurfacePresentModesKHR: surface::present_modes, Only(khr::surface);
        PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR: surface::capabilities2, Only(khr::get_surface_capabilities2);
        PFN_vkGetPhysicalDeviceSurfaceFormats2KHR: surface::formats2, Only(khr::get_surface_capabilities2);
        PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR: surface::xcb_support, Only(khr::xcb_surface);
        PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR: surface::xlib_support, Only(khr::xlib_surface);
        PFN_vkGetPhysicalDeviceWaylandPresentationSupportKHR: surface::wayland_support, Only(khr::wayland_surface);
        PFN_vkGetPhysicalDevicePresentRectanglesKHR: surface::present_rectangles, Only(khr::swapchain);
    }
    Device {
        PFN_vkCreateSwapchainKHR: swapchain::create, Only(khr::swapchain);
        PFN_vkDestroySwapchainKHR: destroy::<vk::Device, vk::SwapchainKHR>, Only(khr::swapchain);
        PFN_vkGetSwapchainImagesKHR: swapchain::images, Only(khr::swapchain);
        PFN_vkAcquireNextImageKHR: swapchain::acquire, Only(khr::swapchain);
        PFN_vkAcquireNextImage2KHR: swapchain::acquire2, Only(khr::swapchain);
        PFN_vkQueuePresentKHR: present::present, Only(khr::swapchain);
        PFN_vkWaitForPresentKHR: swapchain::wait_for_present, Only(khr::present_wait);
        PFN_vkReleaseSwapchainImagesEXT: swapchain::release_images, Only(ext::swapchain_maintenance1);
        PFN_vkGetDeviceGroupPresentCapabilitiesKHR: surface::group_capabilities, Only(khr::swapchain);
        PFN_vkGetDeviceGroupSurfacePresentModesKHR: surface::group_present_modes, Only(khr::swapchain);
    }
}

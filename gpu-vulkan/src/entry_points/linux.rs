//! The entry points of Linux' window systems, and those that share by file descriptor.

use crate::external;
use crate::wsi::linux;

super::row::entry_points! {
    Instance {
        PFN_vkCreateXcbSurfaceKHR: [unsafe 4] linux::create_xcb, Only(khr::xcb_surface);
        PFN_vkCreateXlibSurfaceKHR: [unsafe 4] linux::create_xlib, Only(khr::xlib_surface);
        PFN_vkCreateWaylandSurfaceKHR: [unsafe 4] linux::create_wayland, Only(khr::wayland_surface);
    }
    PhysicalDevice {
        PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR: [unsafe 4] linux::xcb_support, Only(khr::xcb_surface);
        PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR: [unsafe 4] linux::xlib_support, Only(khr::xlib_surface);
        PFN_vkGetPhysicalDeviceWaylandPresentationSupportKHR: linux::wayland_support, Only(khr::wayland_surface);
    }
    Device {
        PFN_vkGetMemoryFdKHR: [unsafe 3] external::export_memory, Only(khr::external_memory_fd);
        PFN_vkGetMemoryFdPropertiesKHR: external::memory_properties, Only(khr::external_memory_fd);
        PFN_vkGetFenceFdKHR: [unsafe 3] external::export_fence, Only(khr::external_fence_fd);
        PFN_vkImportFenceFdKHR: [unsafe 2] external::import_fence, Only(khr::external_fence_fd);
        PFN_vkGetSemaphoreFdKHR: [unsafe 3] external::export_semaphore, Only(khr::external_semaphore_fd);
        PFN_vkImportSemaphoreFdKHR: [unsafe 2] external::import_semaphore, Only(khr::external_semaphore_fd);
    }
}

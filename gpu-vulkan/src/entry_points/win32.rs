//! The entry points of Windows' window system.

use crate::wsi::win32;

super::row::entry_points! {
    Instance {
        PFN_vkCreateWin32SurfaceKHR: win32::create_surface, Only(khr::win32_surface);
    }
    PhysicalDevice {
        PFN_vkGetPhysicalDeviceWin32PresentationSupportKHR: win32::support, Only(khr::win32_surface);
    }
}

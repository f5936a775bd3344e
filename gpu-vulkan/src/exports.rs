//! The three functions that the loader looks for.

use crate::abi::EntryPoint;
use crate::entry_points;
use ash::vk;
use std::ffi::c_char;

/// Agrees on a version of the loader's driver interface.
///
/// # Safety
/// `version` points to the highest version that the loader knows.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    // SAFETY: it asks the same of `version`.
    unsafe { entry_points::negotiate(version) }
}

/// Finds any entry point.
///
/// # Safety
/// As `vkGetInstanceProcAddr`.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: `name` is a C string, and the instance is only compared with null.
    unsafe { entry_points::for_instance.shim()(instance, name) }
}

/// Finds an entry point whose first parameter is a physical device.
///
/// # Safety
/// As `vkGetInstanceProcAddr`.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: `name` is a C string, and the instance is not used.
    unsafe { entry_points::for_physical_device.shim()(instance, name) }
}

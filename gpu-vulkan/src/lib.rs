//! The Vulkan driver of tilepipe: a thin rim of entry points over the raw layer of `gpu-api`.
//!
//! The driver trusts the application for what it cannot check, namely that handles are live and that pointers lead to
//! as much as their counts say. Safety comments call this promise *valid usage*. Ranges, limits and features are
//! checked, and a failure is a Vulkan error with one line on stderr.

mod abi;
mod commands;
mod debug;
mod descriptor;
mod device;
mod entry_points;
mod error;
mod extensions;
mod instance;
mod linked;
mod mailbox;
mod offer;
mod physical;
mod pipeline;
mod private_data;
mod query;
mod queue;
mod render_pass;
mod resource;
mod structure;
mod sync;
mod wsi;

pub use linked::entry;
pub use physical::API_VERSION;

use abi::EntryPoint;
use ash::vk;
use std::ffi::c_char;

/// Version 5 is the first in which the loader, rather than the driver, checks the application's API version.
const LOADER_INTERFACE: std::ops::RangeInclusive<u32> = 5..=7;

/// Agrees on a version of the loader's driver interface.
///
/// # Safety
/// `version` points to the highest version that the loader knows.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    // SAFETY: the caller's promise.
    let version = unsafe { &mut *version };
    if *version < *LOADER_INTERFACE.start() {
        return vk::Result::ERROR_INCOMPATIBLE_DRIVER;
    }
    *version = (*version).min(*LOADER_INTERFACE.end());
    vk::Result::SUCCESS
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
    // SAFETY: the caller's promise.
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
    // SAFETY: the caller's promise.
    unsafe { entry_points::for_physical_device.shim()(instance, name) }
}

//! The one table of extensions.

use crate::abi::array;
use crate::error::{Error, Result};
use ash::{khr, vk};
use std::ffi::{CStr, c_char};

/// Names with their revisions.
pub type Table = &'static [(&'static CStr, u32)];

macro_rules! table {
    ($($name:ident),* $(,)?) => { &[$((khr::$name::NAME, khr::$name::SPEC_VERSION)),*] };
}

pub const INSTANCE: Table = table![
    device_group_creation,
    external_fence_capabilities,
    external_memory_capabilities,
    external_semaphore_capabilities,
    get_physical_device_properties2,
    get_surface_capabilities2,
    surface,
    xcb_surface,
];

pub const DEVICE: Table = table![
    bind_memory2,
    dedicated_allocation,
    descriptor_update_template,
    device_group,
    external_fence,
    external_memory,
    external_semaphore,
    get_memory_requirements2,
    image_format_list,
    maintenance1,
    maintenance2,
    maintenance3,
    relaxed_block_layout,
    sampler_mirror_clamp_to_edge,
    shader_draw_parameters,
    storage_buffer_storage_class,
    swapchain,
];

/// The table as the application sees it.
pub fn properties(table: Table) -> Vec<vk::ExtensionProperties> {
    let describe = |&(name, revision)| {
        vk::ExtensionProperties::default().spec_version(revision).extension_name(name).expect("names are short")
    };
    table.iter().map(describe).collect()
}

/// Looks up the extensions that the application enables.
///
/// # Safety
/// `names` leads to `count` strings.
pub unsafe fn enable(table: Table, names: *const *const c_char, count: u32) -> Result<Vec<&'static CStr>> {
    let find = |name: &CStr| {
        let missing = || format!("the extension {} is not supported", name.to_string_lossy());
        let row = table.iter().find(|row| row.0 == name);
        row.map(|row| row.0).ok_or_else(|| Error::new(vk::Result::ERROR_EXTENSION_NOT_PRESENT, missing()))
    };
    // SAFETY: the caller's promise.
    unsafe { array(names, count).iter().map(|&name| find(CStr::from_ptr(name))).collect() }
}

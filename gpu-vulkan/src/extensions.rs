//! Lists extensions, and looks up those that the application enables.

use crate::abi::{Out, array, enumerate};
use crate::error::{Error, Result};
use crate::offer::area::Extension;
use ash::vk;
use std::ffi::{CStr, c_char};

/// Answers a `vkEnumerate*ExtensionProperties` call.
///
/// # Safety
/// `out` is null or has room for `count` values.
pub unsafe fn list(
    offered: impl Iterator<Item = Extension>,
    layer: *const c_char,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> Result<vk::Result> {
    if !layer.is_null() {
        return Err(vk::Result::ERROR_LAYER_NOT_PRESENT.into());
    }
    let describe = |(name, revision)| {
        vk::ExtensionProperties::default().spec_version(revision).extension_name(name).expect("names are short")
    };
    // SAFETY: `out` is null or has room for `count` elements.
    Ok(unsafe { enumerate(&offered.map(describe).collect::<Vec<_>>(), count, out) })
}

/// Looks up the extensions that the application enables.
///
/// # Safety
/// `names` leads to `count` strings.
pub unsafe fn enable(
    offered: impl Iterator<Item = Extension> + Clone,
    names: *const *const c_char,
    count: u32,
) -> Result<Vec<&'static CStr>> {
    let find = |name: &CStr| {
        let missing = || format!("the extension {} is not supported", name.to_string_lossy());
        let row = offered.clone().find(|row| row.0 == name);
        row.map(|row| row.0).ok_or_else(|| Error::new(vk::Result::ERROR_EXTENSION_NOT_PRESENT, missing()))
    };
    // SAFETY: `names` has `count` C strings.
    unsafe { array(names, count).iter().map(|&name| find(CStr::from_ptr(name))).collect() }
}

pub fn layers(count: Out<u32>, _: *mut vk::LayerProperties) -> Result {
    count.set(0);
    Ok(())
}

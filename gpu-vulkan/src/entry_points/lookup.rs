//! Finds an entry point by its name.

use super::row::{Row, Scope, erase};
use super::{addresses, binding, commands, debug, draws, images, launches, memory, presentation, structures};
use crate::abi::{EntryPoint, Object};
use ash::vk;
use ash::vk::Handle;
use std::ffi::CStr;
use std::sync::LazyLock;

super::row::entry_points! {
    Global {
        PFN_vkGetInstanceProcAddr: for_instance;
    }
    Device {
        PFN_vkGetDeviceProcAddr: for_device;
    }
}

/// Version 5 is the first in which the loader, rather than the driver, checks the application's API version.
const LOADER_INTERFACE: std::ops::RangeInclusive<u32> = 5..=7;

/// Agrees on a version of the loader's driver interface.
///
/// # Safety
/// `version` points to the highest version that the loader knows.
pub unsafe extern "system" fn negotiate(version: *mut u32) -> vk::Result {
    // SAFETY: the loader lends us that word for the call.
    let version = unsafe { &mut *version };
    if *version < *LOADER_INTERFACE.start() {
        return vk::Result::ERROR_INCOMPATIBLE_DRIVER;
    }
    *version = (*version).min(*LOADER_INTERFACE.end());
    vk::Result::SUCCESS
}

const TABLES: &[&[Row]] = &[
    TABLE,
    addresses::TABLE,
    binding::TABLE,
    memory::TABLE,
    commands::TABLE,
    debug::TABLE,
    draws::TABLE,
    images::TABLE,
    launches::TABLE,
    structures::TABLE,
    presentation::TABLE,
    #[cfg(target_os = "linux")]
    super::linux::TABLE,
    #[cfg(windows)]
    super::win32::TABLE,
];

const ROW_COUNT: usize = {
    let (mut count, mut table) = (0, 0);
    while table < TABLES.len() {
        count += TABLES[table].len();
        table += 1;
    }
    count
};

/// Every row, by name. A program starts by asking for thousands of names. This is not on the heap, which would leak when
/// the library is unloaded.
static ROWS: LazyLock<[&Row; ROW_COUNT]> = LazyLock::new(|| {
    let mut all = TABLES.iter().copied().flatten();
    let mut rows = std::array::from_fn(|_| all.next().expect("the rows are counted"));
    rows.sort_unstable_by_key(|row| order(row.name));
    rows
});

/// Lengths are quicker to compare than names, most of which start alike.
fn order(name: &str) -> (usize, &str) {
    (name.len(), name)
}

fn rows_named(name: &str) -> impl Iterator<Item = &'static Row> {
    let first = ROWS.partition_point(|row| order(row.name) < order(name));
    ROWS[first..].iter().copied().take_while(move |row| row.name == name)
}

/// Finds a command that is core in minor version `minor`, or belongs to an enabled extension.
fn find(
    name: &CStr,
    in_scope: impl Fn(Scope) -> bool,
    minor: u32,
    is_enabled: impl Fn(&CStr) -> bool,
) -> vk::PFN_vkVoidFunction {
    let name = name.to_str().ok()?;
    let answers = |row: &&Row| match (name.strip_prefix(row.name), row.origin.core) {
        (Some(""), Some(core)) => core <= minor,
        (Some(""), None) => row.origin.extension.is_some_and(&is_enabled),
        (Some(suffix @ ("KHR" | "EXT")), Some(_)) => row
            .origin
            .extension
            .is_some_and(|e| e.to_bytes()["VK_".len()..].starts_with(suffix.as_bytes()) && is_enabled(e)),
        _ => false,
    };
    let core_name = name.strip_suffix("KHR").or(name.strip_suffix("EXT"));
    let mut rows = rows_named(name).chain(core_name.into_iter().flat_map(rows_named));
    rows.find(answers).filter(|row| in_scope(row.scope)).and_then(|row| (row.address)())
}

pub fn for_instance(instance: vk::Instance, name: &CStr) -> vk::PFN_vkVoidFunction {
    // From version 7 on, the loader may ask for its own two functions here.
    match name.to_bytes() {
        b"vk_icdNegotiateLoaderICDInterfaceVersion" => erase::<unsafe extern "system" fn(_) -> _>(negotiate, None),
        b"vk_icdGetPhysicalDeviceProcAddr" => erase(for_physical_device.shim(), None),
        _ => find(name, |scope| scope == Scope::Global || !instance.is_null(), u32::MAX, |_| true),
    }
}

pub fn for_physical_device(_: vk::Instance, name: &CStr) -> vk::PFN_vkVoidFunction {
    find(name, |scope| scope == Scope::PhysicalDevice, u32::MAX, |_| true)
}

fn for_device(device: Object<vk::Device>, name: &CStr) -> vk::PFN_vkVoidFunction {
    find(name, |scope| scope == Scope::Device, device.minor_version, |extension| device.extensions.contains(&extension))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::offer;

    #[test]
    fn every_core_command_is_there() {
        let count = |minor| ROWS.iter().filter(|row| row.origin.core == Some(minor)).count();
        assert_eq!([0, 1, 2, 3, 4].map(count), [137, 28, 13, 37, 19]);
    }

    #[test]
    fn every_extension_with_a_command_is_advertised() {
        let offered: Vec<_> = offer::instance_extensions().chain(offer::device_extensions()).map(|row| row.0).collect();
        assert_eq!(ROWS.iter().filter_map(|row| row.origin.extension).find(|name| !offered.contains(name)), None);
    }
}

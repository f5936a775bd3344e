//! The look-ups in the tables of entry points. The compiler checks each row against the C signature.
//!
//! A row may end in `Since(minor version)`, in `Since(minor version, extension)` where that extension offers it too
//! with its suffix, or in `Only(extension)`.

mod commands;
mod debug;
mod draws;
mod images;
mod launches;
mod structures;
mod windows;

use crate::abi::{EntryPoint, Object};
use ash::vk::{self, Handle};
use std::ffi::CStr;

/// The first parameter of an entry point, or the object that owns it.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Global,
    Instance,
    PhysicalDevice,
    Device,
}

#[derive(Clone, Copy)]
struct Origin {
    /// The minor version from which on it is core.
    core: Option<u32>,
    extension: Option<&'static CStr>,
}

pub struct Row {
    name: &'static str,
    scope: Scope,
    origin: Origin,
    address: fn() -> vk::PFN_vkVoidFunction,
}

/// Forgets the type of `shim`. The second parameter makes the compiler compare it with the declared one.
fn erase<Shim: Copy>(shim: Shim, _declared: Option<Shim>) -> vk::PFN_vkVoidFunction {
    const { assert!(size_of::<Shim>() == size_of::<vk::PFN_vkVoidFunction>()) };
    // SAFETY: both are function pointers, and the application casts back before it calls.
    unsafe { std::mem::transmute_copy(&shim) }
}

macro_rules! entry_points {
    (@name $declared:ident) => { stringify!($declared).split_at("PFN_".len()).1 };
    (@name $declared:ident $alias:ident) => { stringify!($alias) };
    (@origin) => { (Some(0), None) };
    (@origin Since($minor:literal)) => { (Some($minor), None) };
    (@origin Since($minor:literal, $vendor:ident::$name:ident)) => { (Some($minor), Some(ash::$vendor::$name::NAME)) };
    (@origin Only($vendor:ident::$name:ident)) => { (None, Some(ash::$vendor::$name::NAME)) };
    ($($scope:ident { $($declared:ident $(as $alias:ident)?: $handler:expr $(, $origin:ident $details:tt)?;)* })*) => {
        pub static TABLE: &[super::Row] = &[$($(super::Row {
            name: super::entry_points!(@name $declared $($alias)?),
            scope: super::Scope::$scope,
            origin: {
                let (core, extension) = super::entry_points!(@origin $($origin $details)?);
                super::Origin { core, extension }
            },
            address: || super::erase(crate::abi::EntryPoint::shim($handler), None::<ash::vk::$declared>),
        },)*)*];
    };
}
use entry_points;

fn rows() -> impl Iterator<Item = &'static Row> {
    [commands::TABLE, debug::TABLE, draws::TABLE, images::TABLE, launches::TABLE, structures::TABLE, windows::TABLE]
        .into_iter()
        .flatten()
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
    rows().find(answers).filter(|row| in_scope(row.scope)).and_then(|row| (row.address)())
}

pub fn for_instance(instance: vk::Instance, name: &CStr) -> vk::PFN_vkVoidFunction {
    // From version 7 on, the loader may ask for its own two functions here.
    match name.to_bytes() {
        b"vk_icdNegotiateLoaderICDInterfaceVersion" => {
            erase::<unsafe extern "system" fn(_) -> _>(crate::vk_icdNegotiateLoaderICDInterfaceVersion, None)
        }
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
        let count = |minor| rows().filter(|row| row.origin.core == Some(minor)).count();
        assert_eq!([0, 1, 2, 3].map(count), [137, 28, 13, 37]);
    }

    #[test]
    fn every_extension_with_a_command_is_advertised() {
        let offered: Vec<_> = offer::instance_extensions().chain(offer::device_extensions()).map(|row| row.0).collect();
        assert_eq!(rows().filter_map(|row| row.origin.extension).find(|name| !offered.contains(name)), None);
    }
}

//! One row of the tables of entry points.

use ash::vk;
use std::ffi::CStr;

/// The first parameter of an entry point, or the object that owns it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Global,
    Instance,
    PhysicalDevice,
    Device,
}

#[derive(Clone, Copy)]
pub(super) struct Origin {
    /// The minor version from which on it is core.
    pub(super) core: Option<u32>,
    pub(super) extension: Option<&'static CStr>,
}

pub struct Row {
    pub(super) name: &'static str,
    pub(super) scope: Scope,
    pub(super) origin: Origin,
    pub(super) address: fn() -> vk::PFN_vkVoidFunction,
}

/// Forgets the type of `shim`. The second parameter makes the compiler compare it with the declared one.
pub(super) fn erase<Shim: Copy>(shim: Shim, _declared: Option<Shim>) -> vk::PFN_vkVoidFunction {
    const { assert!(size_of::<Shim>() == size_of::<vk::PFN_vkVoidFunction>()) };
    // SAFETY: both are function pointers, and the application casts back before it calls.
    unsafe { std::mem::transmute_copy(&shim) }
}

macro_rules! entry_points {
    (@name $declared:ident) => { stringify!($declared).split_at("PFN_".len()).1 };
    (@name $declared:ident $alias:ident) => { stringify!($alias) };
    (@handler $handler:path) => { $handler };
    (@handler $handler:path, 1) => { super::row::entry_points!(@call $handler, a) };
    (@handler $handler:path, 2) => { super::row::entry_points!(@call $handler, a b) };
    (@handler $handler:path, 3) => { super::row::entry_points!(@call $handler, a b c) };
    (@handler $handler:path, 4) => { super::row::entry_points!(@call $handler, a b c d) };
    (@handler $handler:path, 5) => { super::row::entry_points!(@call $handler, a b c d e) };
    (@handler $handler:path, 6) => { super::row::entry_points!(@call $handler, a b c d e f) };
    (@handler $handler:path, 7) => { super::row::entry_points!(@call $handler, a b c d e f g) };
    (@handler $handler:path, 8) => { super::row::entry_points!(@call $handler, a b c d e f g h) };
    (@handler $handler:path, 9) => { super::row::entry_points!(@call $handler, a b c d e f g h i) };
    (@handler $handler:path, 10) => { super::row::entry_points!(@call $handler, a b c d e f g h i j) };
    (@handler $handler:path, 11) => { super::row::entry_points!(@call $handler, a b c d e f g h i j k) };
    (@call $handler:path, $($arg:ident)+) => {
        // SAFETY: only a shim calls this, with the arguments of an application that follows valid usage.
        |$($arg),+| unsafe { $handler($($arg),+) }
    };
    (@declared Newer) => { None };
    (@declared $declared:ident) => { None::<ash::vk::$declared> };
    (@origin) => { (Some(0), None) };
    (@origin Since($minor:literal)) => { (Some($minor), None) };
    (@origin Since($minor:literal, $vendor:ident::$name:ident)) => { (Some($minor), Some(crate::registry::$vendor::$name::NAME)) };
    (@origin Only($vendor:ident::$name:ident)) => { (None, Some(crate::registry::$vendor::$name::NAME)) };
    ($($scope:ident { $($declared:ident $(as $alias:ident)?: $([unsafe $count:tt])? $handler:path $(, $origin:ident $details:tt)?;)* })*) => {
        pub static TABLE: &[super::row::Row] = &[$($(super::row::Row {
            name: super::row::entry_points!(@name $declared $($alias)?),
            scope: super::row::Scope::$scope,
            origin: {
                let (core, extension) = super::row::entry_points!(@origin $($origin $details)?);
                super::row::Origin { core, extension }
            },
            address: || super::row::erase(crate::abi::EntryPoint::shim(super::row::entry_points!(@handler $handler $(, $count)?)), super::row::entry_points!(@declared $declared)),
        },)*)*];
    };
}

pub(super) use entry_points;

//! The tables of what the driver advertises, one for each area.

mod commands;
mod images;
mod launches;
#[cfg(test)]
mod manual;
mod raster;
mod shaders;
mod stages;
mod structures;
mod windows;

use crate::physical::properties::Properties;
use std::ffi::{CStr, c_void};

/// A name with its revision.
pub type Extension = (&'static CStr, u32);

macro_rules! extensions {
    ($($vendor:ident::$name:ident),* $(,)? $(; $($other:expr),*)?) => {
        &[$((ash::$vendor::$name::NAME, ash::$vendor::$name::SPEC_VERSION),)* $($($other),*)?]
    };
}
use extensions;

/// What one area offers.
pub struct Offer {
    pub instance_extensions: &'static [Extension],
    pub device_extensions: &'static [Extension],
    /// The names of fields of `feature_structs`, with white space between.
    pub features: &'static str,
    /// Sets the area's core limits and properties. Promoted extensions get theirs from these.
    pub properties: fn(&mut Properties),
    /// Fills the structures of the area's other extensions, in a valid and writable chain.
    pub extension_properties: unsafe fn(*mut c_void),
}

impl Offer {
    const NOTHING: Self = Self {
        instance_extensions: &[],
        device_extensions: &[],
        features: "",
        properties: |_| {},
        extension_properties: |_| {},
    };
}

pub const ALL: [&Offer; 8] = [
    &commands::OFFER,
    &shaders::OFFER,
    &images::OFFER,
    &raster::OFFER,
    &stages::OFFER,
    &structures::OFFER,
    &launches::OFFER,
    &windows::OFFER,
];

pub fn instance_extensions() -> impl Iterator<Item = Extension> + Clone {
    ALL.into_iter().flat_map(|offer| offer.instance_extensions).copied()
}

pub fn device_extensions() -> impl Iterator<Item = Extension> + Clone {
    ALL.into_iter().flat_map(|offer| offer.device_extensions).copied()
}

pub fn features() -> impl Iterator<Item = &'static str> {
    ALL.into_iter().flat_map(|offer| offer.features.split_ascii_whitespace())
}

/// The size of the one heap, which is all the machine's memory. One allocation may take all of it.
pub fn heap_bytes() -> u64 {
    static BYTES: std::sync::LazyLock<Option<u64>> = std::sync::LazyLock::new(gpu_core::os::host_bytes);
    BYTES.unwrap_or(1 << 32)
}

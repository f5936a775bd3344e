//! The tables of what the driver advertises, one for each area.

pub(crate) mod area;
mod binding;
mod commands;
mod images;
mod launches;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(all(test, target_os = "linux"))]
mod manual;
mod memory;
mod presentation;
mod raster;
mod shaders;
mod stages;
mod structures;

use area::{Extension, Offer, extensions};

pub const ALL: &[&Offer] = &[
    &binding::OFFER,
    &memory::OFFER,
    &commands::OFFER,
    &shaders::OFFER,
    &images::OFFER,
    &raster::OFFER,
    &stages::OFFER,
    &structures::OFFER,
    &launches::OFFER,
    &presentation::OFFER,
    #[cfg(target_os = "linux")]
    &linux::OFFER,
    #[cfg(windows)]
    &Offer { instance_extensions: extensions![khr::win32_surface], ..Offer::NOTHING },
];

pub fn instance_extensions() -> impl Iterator<Item = Extension> + Clone {
    ALL.iter().flat_map(|offer| offer.instance_extensions).copied()
}

pub fn device_extensions() -> impl Iterator<Item = Extension> + Clone {
    ALL.iter().flat_map(|offer| offer.device_extensions).copied()
}

pub fn features() -> impl Iterator<Item = &'static str> {
    ALL.iter().flat_map(|offer| offer.features.split_ascii_whitespace())
}

//! The tables of what the driver advertises, one for each area.

pub(crate) mod area;
mod binding;
mod commands;
mod images;
mod launches;
#[cfg(test)]
mod manual;
mod memory;
mod raster;
mod shaders;
mod stages;
mod structures;
mod windows;

use area::{Extension, Offer, extensions};

pub const ALL: [&Offer; 10] = [
    &binding::OFFER,
    &memory::OFFER,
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

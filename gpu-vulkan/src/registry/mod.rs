//! Vulkan's registry: ash's, and what is newer than ash's headers.

pub mod addresses;
pub mod generated;
pub mod heaps;
pub mod images;
mod names;
pub mod properties;
mod tagged;

pub use names::{arm, ext, google, khr, nv};

//! Vulkan's registry: ash's, and what is newer than ash's headers.

pub mod addresses;
pub mod generated;
pub mod heaps;
mod names;
pub mod properties;
mod tagged;

pub use names::{ext, google, khr, nv};

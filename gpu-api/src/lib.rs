//! The Vulkan-like Rust API of tilepipe: device, resources, pipelines, command buffers, queue and synchronization.

#[doc(hidden)]
pub mod raw;

pub use gpu_core::{Error, Result, vk};

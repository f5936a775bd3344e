//! Drives the driver as an application does, with `ash` on `vk_icdGetInstanceProcAddr` and no loader between.
#![expect(clippy::undocumented_unsafe_blocks, reason = "each block is Vulkan calls on objects that its test has made")]

mod binding_models;
mod compute;
mod debug;
mod descriptors;
mod draw;
mod dynamic;
mod gpu;
mod harm;
mod images;
mod memory;
mod pipeline;
mod properties;
mod refusals;
#[allow(dead_code, unused_imports, reason = "the tests need only some of the structures that ash lacks")]
#[path = "../../src/registry/mod.rs"]
mod registry;
#[cfg(target_os = "linux")]
mod residency;
mod stages;
mod structures;
mod sync;
mod transfer;
mod window;

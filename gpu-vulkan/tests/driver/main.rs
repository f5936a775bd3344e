//! Drives the driver as an application does, with `ash` on `vk_icdGetInstanceProcAddr` and no loader between.
#![expect(clippy::undocumented_unsafe_blocks, reason = "each block is Vulkan calls on objects that its test has made")]

mod compute;
mod debug;
mod descriptors;
mod draw;
mod dynamic;
mod gpu;
mod harm;
mod images;
mod pipeline;
mod properties;
mod refusals;
mod stages;
mod structures;
mod sync;
mod transfer;
mod window;

//! What the extensions that are newer than ash say of images and their transfers.

use super::tagged::tagged;
use ash::vk;

/// A view of one layer serves shaders whether or not they declare an array.
pub const ALIAS_SINGLE_LAYER_DESCRIPTOR: vk::ImageCreateFlags = vk::ImageCreateFlags::from_raw(1 << 22);
/// Depth can be copied on compute and on transfer queues.
pub const DEPTH_COPY_ON_ANY_QUEUE: vk::FormatFeatureFlags2 = vk::FormatFeatureFlags2::from_raw(0b11 << 52);
/// The same for stencil.
pub const STENCIL_COPY_ON_ANY_QUEUE: vk::FormatFeatureFlags2 = vk::FormatFeatureFlags2::from_raw(0b11 << 54);
/// Passes may draw to a swapchain's images with more samples than those have.
pub const SWAPCHAIN_TAKES_SAMPLES: vk::SwapchainCreateFlagsKHR = vk::SwapchainCreateFlagsKHR::from_raw(1 << 8);

tagged! {
    ResolveImageModeInfo = 1_000_630_004 { flags: u32, mode: vk::ResolveModeFlags, stencil_mode: vk::ResolveModeFlags }
}

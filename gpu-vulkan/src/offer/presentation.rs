//! Presentation.

use super::area::Offer;
use super::extensions;

pub const OFFER: Offer = Offer {
    instance_extensions: extensions![
        khr::get_surface_capabilities2,
        khr::surface,
        khr::surface_maintenance1,
        khr::surface_protected_capabilities,
        ext::headless_surface,
        ext::surface_maintenance1,
        ext::swapchain_colorspace,
    ],
    device_extensions: extensions![
        khr::incremental_present,
        khr::present_id,
        khr::present_wait,
        khr::swapchain,
        khr::swapchain_maintenance1,
        khr::swapchain_mutable_format,
        ext::hdr_metadata,
        ext::multisampled_render_to_swapchain,
        ext::swapchain_maintenance1,
    ],
    features: "present_id present_wait swapchain_maintenance1 multisampled_render_to_swapchain",
    ..Offer::NOTHING
};

//! Presentation.

use super::area::Offer;
use super::extensions;

pub const OFFER: Offer = Offer {
    instance_extensions: extensions![
        ext::headless_surface,
        ext::surface_maintenance1,
        ext::swapchain_colorspace,
        khr::get_surface_capabilities2,
        khr::surface,
        khr::surface_protected_capabilities,
        khr::wayland_surface,
        khr::xcb_surface,
        khr::xlib_surface,
    ],
    device_extensions: extensions![
        ext::swapchain_maintenance1,
        khr::incremental_present,
        khr::present_id,
        khr::present_wait,
        khr::swapchain,
        khr::swapchain_mutable_format,
    ],
    features: "present_id present_wait swapchain_maintenance1",
    ..Offer::NOTHING
};

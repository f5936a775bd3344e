//! Presentation.

use super::{Offer, extensions};

pub const OFFER: Offer = Offer {
    instance_extensions: extensions![khr::get_surface_capabilities2, khr::surface, khr::xcb_surface],
    device_extensions: extensions![khr::swapchain],
    ..Offer::NOTHING
};

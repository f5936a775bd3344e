//! What only Linux has: its window systems, sparse resources, and sharing by file descriptor.

use super::area::Offer;
use super::extensions;

pub const OFFER: Offer = Offer {
    instance_extensions: extensions![khr::wayland_surface, khr::xcb_surface, khr::xlib_surface],
    device_extensions: extensions![khr::external_fence_fd, khr::external_memory_fd, khr::external_semaphore_fd],
    features: "sparse_binding sparse_residency_buffer sparse_residency_aliased",
    properties: |all| all.limits.sparse_address_space_size = 1 << 40,
    ..Offer::NOTHING
};

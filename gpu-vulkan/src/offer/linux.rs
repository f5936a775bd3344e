//! What only Linux has: its window systems, sparse resources, and sharing by file descriptor.

use super::area::Offer;
use super::extensions;
use ash::vk;

pub const OFFER: Offer = Offer {
    instance_extensions: extensions![khr::wayland_surface, khr::xcb_surface, khr::xlib_surface],
    device_extensions: extensions![khr::external_fence_fd, khr::external_memory_fd, khr::external_semaphore_fd],
    features: "
        sparse_binding sparse_residency_buffer sparse_residency_aliased sparse_residency_image2_d
        sparse_residency_image3_d shader_resource_residency sparse_image_int64_atomics sparse_image_float32_atomics
        sparse_image_float32_atomic_add sparse_image_float32_atomic_min_max
    ",
    properties: |all| {
        all.limits.sparse_address_space_size = 1 << 40;
        all.sparse.residency_standard2_d_block_shape = vk::TRUE;
        all.sparse.residency_standard3_d_block_shape = vk::TRUE;
    },
    ..Offer::NOTHING
};

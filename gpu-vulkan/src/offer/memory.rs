//! Memory that is sparse, shared, or named by its address.

use super::area::Offer;
use super::extensions;
use crate::abi::fill_extension;
use crate::physical::limits::Properties;
use crate::registry::properties::CopyMemoryIndirectProperties;
use ash::vk::{self, QueueFlags};
use gpu_core::memory::ALIGNMENT;
use std::ffi::c_void;

pub const OFFER: Offer = Offer {
    device_extensions: extensions![
        khr::copy_memory_indirect,
        khr::device_address_commands,
        khr::external_fence_fd,
        khr::external_memory_fd,
        khr::external_semaphore_fd,
        khr::map_memory2,
        ext::external_memory_host,
        ext::memory_budget,
        ext::memory_priority,
        ext::pageable_device_local_memory,
        ext::queue_family_foreign,
        ext::zero_initialize_device_memory,
    ],
    features: "sparse_binding sparse_residency_buffer sparse_residency_aliased device_address_commands
        indirect_memory_copy indirect_memory_to_image_copy memory_priority pageable_device_local_memory
        zero_initialize_device_memory",
    properties,
    extension_properties,
    ..Offer::NOTHING
};

fn properties(all: &mut Properties) {
    all.limits.sparse_address_space_size = 1 << 40;
}

unsafe fn extension_properties(next: *mut c_void) {
    let supported_queues = QueueFlags::GRAPHICS | QueueFlags::COMPUTE | QueueFlags::TRANSFER;
    let host = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default()
        .min_imported_host_pointer_alignment(ALIGNMENT as u64);
    // SAFETY: the chain is valid and writable.
    unsafe {
        fill_extension(next, CopyMemoryIndirectProperties { supported_queues, ..Default::default() });
        fill_extension(next, host);
    }
}

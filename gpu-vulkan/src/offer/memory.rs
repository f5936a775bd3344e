//! Memory that is mapped, imported from the host, or named by its address.

use super::area::Offer;
use super::extensions;
use crate::abi::fill_extension;
use crate::registry::properties::CopyMemoryIndirectProperties;
use ash::vk::{self, QueueFlags};
use gpu_core::memory::ALIGNMENT;
use std::ffi::c_void;

pub const OFFER: Offer = Offer {
    device_extensions: extensions![
        khr::copy_memory_indirect,
        khr::device_address_commands,
        khr::map_memory2,
        ext::external_memory_host,
        ext::memory_budget,
        ext::memory_priority,
        ext::pageable_device_local_memory,
        ext::queue_family_foreign,
        ext::zero_initialize_device_memory,
    ],
    features: "device_address_commands indirect_memory_copy indirect_memory_to_image_copy memory_priority
        pageable_device_local_memory zero_initialize_device_memory",
    extension_properties,
    ..Offer::NOTHING
};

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

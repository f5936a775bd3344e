//! The entry points that map memory, and that share it, fences and semaphores with others.

use crate::{external, resource};

super::row::entry_points! {
    Device {
        PFN_vkMapMemory2KHR as vkMapMemory2: [unsafe 3] resource::map_memory2, Since(4, khr::map_memory2);
        PFN_vkUnmapMemory2KHR as vkUnmapMemory2: resource::unmap_memory2, Since(4, khr::map_memory2);
        PFN_vkSetDeviceMemoryPriorityEXT: resource::set_priority, Only(ext::pageable_device_local_memory);
        PFN_vkGetMemoryFdKHR: [unsafe 3] external::export_memory, Only(khr::external_memory_fd);
        PFN_vkGetMemoryFdPropertiesKHR: external::memory_properties, Only(khr::external_memory_fd);
        PFN_vkGetMemoryHostPointerPropertiesEXT: resource::host_pointer_properties, Only(ext::external_memory_host);
        PFN_vkGetFenceFdKHR: [unsafe 3] external::export_fence, Only(khr::external_fence_fd);
        PFN_vkImportFenceFdKHR: [unsafe 2] external::import_fence, Only(khr::external_fence_fd);
        PFN_vkGetSemaphoreFdKHR: [unsafe 3] external::export_semaphore, Only(khr::external_semaphore_fd);
        PFN_vkImportSemaphoreFdKHR: [unsafe 2] external::import_semaphore, Only(khr::external_semaphore_fd);
    }
}

//! The entry points that map memory and import it from the host.

use crate::resource;

super::row::entry_points! {
    Device {
        PFN_vkMapMemory2KHR as vkMapMemory2: [unsafe 3] resource::map_memory2, Since(4, khr::map_memory2);
        PFN_vkUnmapMemory2KHR as vkUnmapMemory2: resource::unmap_memory2, Since(4, khr::map_memory2);
        PFN_vkSetDeviceMemoryPriorityEXT: resource::set_priority, Only(ext::pageable_device_local_memory);
        PFN_vkGetMemoryHostPointerPropertiesEXT: resource::host_pointer_properties, Only(ext::external_memory_host);
    }
}

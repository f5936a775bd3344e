//! What can be shared with other devices and processes: all that has an opaque file descriptor, and host memory.

use ash::vk;
use gpu_core::os::CAN_SHARE_PAGES;

/// The properties of memory with a handle of `kind`, which no feature is set in unless it can be shared.
pub fn memory(kind: vk::ExternalMemoryHandleTypeFlags, is_sparse: bool) -> vk::ExternalMemoryProperties {
    let properties = vk::ExternalMemoryProperties::default().compatible_handle_types(kind);
    let importable = vk::ExternalMemoryFeatureFlags::IMPORTABLE;
    match kind {
        _ if is_sparse => properties,
        vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT => properties.external_memory_features(importable),
        vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD if CAN_SHARE_PAGES => properties
            .external_memory_features(importable | vk::ExternalMemoryFeatureFlags::EXPORTABLE)
            .export_from_imported_handle_types(kind),
        _ => properties,
    }
}

pub fn buffer(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceExternalBufferInfo,
    out: &mut vk::ExternalBufferProperties,
) {
    out.external_memory_properties =
        memory(info.handle_type, info.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING));
}

pub fn fence(_: vk::PhysicalDevice, info: &vk::PhysicalDeviceExternalFenceInfo, out: &mut vk::ExternalFenceProperties) {
    *out = vk::ExternalFenceProperties { p_next: out.p_next, ..Default::default() };
    if CAN_SHARE_PAGES && info.handle_type == vk::ExternalFenceHandleTypeFlags::OPAQUE_FD {
        out.external_fence_features =
            vk::ExternalFenceFeatureFlags::EXPORTABLE | vk::ExternalFenceFeatureFlags::IMPORTABLE;
        out.compatible_handle_types = info.handle_type;
        out.export_from_imported_handle_types = info.handle_type;
    }
}

pub fn semaphore(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceExternalSemaphoreInfo,
    out: &mut vk::ExternalSemaphoreProperties,
) {
    use vk::ExternalSemaphoreFeatureFlags as Features;
    *out = vk::ExternalSemaphoreProperties { p_next: out.p_next, ..Default::default() };
    if CAN_SHARE_PAGES && info.handle_type == vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD {
        out.external_semaphore_features = Features::EXPORTABLE | Features::IMPORTABLE;
        out.compatible_handle_types = info.handle_type;
        out.export_from_imported_handle_types = info.handle_type;
    }
}

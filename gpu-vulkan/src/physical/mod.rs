//! What the physical device says of itself: two queues, one kind of memory, and no external handles.

mod feature_structs;
pub mod features;
pub mod formats;
pub(crate) mod limits;
mod promoted;
pub mod properties;
mod version;

pub use version::{API_VERSION, Version};

use crate::abi::{LoaderWord, Object, Out, enumerate, enumerate_with};
use crate::error::Result;
use crate::{extensions, offer};
use ash::vk;
use gpu_runtime::QueueFamily;
use std::ffi::c_char;

#[repr(C)]
pub struct PhysicalDevice {
    pub loader: LoaderWord,
    pub version: Version,
    /// Those that the instance has enabled.
    pub instance_extensions: Vec<&'static std::ffi::CStr>,
}

fn describe(family: QueueFamily) -> vk::QueueFamilyProperties {
    let graphics = if family == QueueFamily::Graphics { vk::QueueFlags::GRAPHICS } else { vk::QueueFlags::empty() };
    vk::QueueFamilyProperties {
        queue_flags: graphics | vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER,
        queue_count: 1,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    }
}

pub unsafe fn extensions(
    physical: Object<vk::PhysicalDevice>,
    layer: *const c_char,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> Result<vk::Result> {
    // SAFETY: `layer` is null or a C string, and `out` is null or has room for `count` elements.
    unsafe {
        extensions::list(offer::device_extensions().filter(|row| physical.version.lists(row.0)), layer, count, out)
    }
}

pub fn layers(_: vk::PhysicalDevice, count: Out<u32>, out: *mut vk::LayerProperties) -> Result {
    crate::extensions::layers(count, out)
}

pub fn tools(_: vk::PhysicalDevice, count: Out<u32>, _: *mut vk::PhysicalDeviceToolProperties) -> Result {
    count.set(0);
    Ok(())
}

pub unsafe fn queue_families(_: vk::PhysicalDevice, count: &mut u32, out: *mut vk::QueueFamilyProperties) {
    // SAFETY: `out` is null or has room for `count` elements.
    let _ = unsafe { enumerate(&QueueFamily::ALL.map(describe), count, out) };
}

pub unsafe fn queue_families2(_: vk::PhysicalDevice, count: &mut u32, out: *mut vk::QueueFamilyProperties2) {
    // SAFETY: `out` is null or has room for `count` elements.
    let _ = unsafe {
        enumerate_with(&QueueFamily::ALL.map(describe), count, out, |out, family| out.queue_family_properties = family)
    };
}

pub fn memory(physical: vk::PhysicalDevice, out: Out<vk::PhysicalDeviceMemoryProperties>) {
    let mut properties = Default::default();
    memory2(physical, &mut properties);
    out.set(properties.memory_properties);
}

pub fn memory2(_: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceMemoryProperties2) {
    use vk::MemoryPropertyFlags as Flags;
    let property_flags = Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    let size = crate::physical::limits::heap_bytes();
    out.memory_properties = vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&[vk::MemoryType { property_flags, heap_index: 0 }])
        .memory_heaps(&[vk::MemoryHeap { size, flags: vk::MemoryHeapFlags::DEVICE_LOCAL }]);
}

pub fn external_buffer(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceExternalBufferInfo,
    out: &mut vk::ExternalBufferProperties,
) {
    out.external_memory_properties = vk::ExternalMemoryProperties::default().compatible_handle_types(info.handle_type);
}

pub fn external_fence(
    _: vk::PhysicalDevice,
    _: &vk::PhysicalDeviceExternalFenceInfo,
    out: &mut vk::ExternalFenceProperties,
) {
    *out = vk::ExternalFenceProperties { p_next: out.p_next, ..Default::default() };
}

pub fn external_semaphore(
    _: vk::PhysicalDevice,
    _: &vk::PhysicalDeviceExternalSemaphoreInfo,
    out: &mut vk::ExternalSemaphoreProperties,
) {
    *out = vk::ExternalSemaphoreProperties { p_next: out.p_next, ..Default::default() };
}

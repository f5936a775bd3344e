//! The properties of the device, as all areas of the offer fill them in.

use crate::registry::properties::Vulkan14Properties;
use ash::vk;
use gpu_core::limits::SAMPLE_COUNTS;

/// The size of the one heap, which is all the machine's memory. One allocation may take all of it.
pub fn heap_bytes() -> u64 {
    static BYTES: std::sync::LazyLock<Option<u64>> = std::sync::LazyLock::new(gpu_core::os::host_bytes);
    BYTES.unwrap_or(1 << 32)
}

pub fn sample_counts() -> vk::SampleCountFlags {
    vk::SampleCountFlags::from_raw(SAMPLE_COUNTS.iter().sum())
}

/// The limits and properties of the core versions.
#[derive(Default)]
pub struct Properties {
    pub limits: vk::PhysicalDeviceLimits,
    pub sparse: vk::PhysicalDeviceSparseProperties,
    pub v11: vk::PhysicalDeviceVulkan11Properties<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Properties<'static>,
    pub v13: vk::PhysicalDeviceVulkan13Properties<'static>,
    pub v14: Vulkan14Properties,
}

//! wgpu on the linked driver.

use crate::linked::entry;
use ash::vk;
use wgpu::hal::{self, Instance as _};

/// The newest version that wgpu is written for.
const WGPU_VERSION: u32 = vk::API_VERSION_1_3;

/// A wgpu adapter on tilepipe with all its features, and the instance that makes surfaces for it.
///
/// It needs no Vulkan loader, manifest or environment variable.
///
/// ```
/// let (_instance, adapter) = vulkan_tilepipe::wgpu_adapter()?;
/// assert_eq!(adapter.get_info().device_type, wgpu::DeviceType::Cpu);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub fn wgpu_adapter() -> gpu_core::Result<(wgpu::Instance, wgpu::Adapter)> {
    let failed =
        |cause: &dyn std::fmt::Display| gpu_core::Error::Invalid(format!("wgpu cannot open tilepipe: {cause}"));
    let entry = entry();
    // The driver is not certified, and wgpu would hide it for that.
    let flags = wgpu::InstanceFlags::from_build_config() | wgpu::InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER;
    let extensions =
        hal::vulkan::Instance::desired_extensions(&entry, WGPU_VERSION, flags).map_err(|error| failed(&error))?;
    let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
    // With wgpu's name as the engine, the driver would show only Vulkan 1.1.
    let application = vk::ApplicationInfo::default().api_version(WGPU_VERSION);
    let info = vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&names);
    // SAFETY: the info is valid, and asks for what the driver has listed.
    let raw = unsafe { entry.create_instance(&info, None) }.map_err(|error| failed(&error))?;
    // SAFETY: the instance is from this entry, with this version and these extensions, and wgpu becomes its only owner.
    let instance = unsafe {
        let (thresholds, swapchains) = Default::default();
        hal::vulkan::Instance::from_raw(
            entry,
            raw,
            WGPU_VERSION,
            0,
            None,
            extensions,
            flags,
            thresholds,
            false,
            swapchains,
            None,
            None,
        )
    };
    let instance = instance.map_err(|error| failed(&error))?;
    // SAFETY: no surface is given.
    let exposed = unsafe { instance.enumerate_adapters(None) }.pop().ok_or_else(|| failed(&"it refuses the device"))?;
    // SAFETY: the instance is usable, and the adapter is from it.
    unsafe {
        let instance = wgpu::Instance::from_hal::<hal::api::Vulkan>(instance);
        let adapter = instance.create_adapter_from_hal(exposed);
        Ok((instance, adapter))
    }
}

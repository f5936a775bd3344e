//! Instances. Each has one physical device.

use crate::abi::{Allocator, Handle, LoaderWord, Object, Out, enumerate, enumerate_with};
use crate::error::Result;
use crate::{extensions, offer, physical};
use ash::vk;
use std::ffi::c_char;

#[repr(C)]
pub struct Instance {
    loader: LoaderWord,
    physical_device: physical::PhysicalDevice,
}

impl Instance {
    fn physical_device(&self) -> vk::PhysicalDevice {
        vk::Handle::from_raw((&raw const self.physical_device).expose_provenance() as u64)
    }
}

pub unsafe fn create(info: &vk::InstanceCreateInfo, allocator: Allocator, out: Out<vk::Instance>) -> Result {
    // SAFETY: `info` has as many C strings as its count says, and its application is null or described.
    let (instance_extensions, version) = unsafe {
        let names = extensions::enable(
            offer::instance_extensions(),
            info.pp_enabled_extension_names,
            info.enabled_extension_count,
        )?;
        (names, physical::Version::from_env(info.p_application_info.as_ref())?)
    };
    let physical_device = physical::PhysicalDevice { loader: Default::default(), version, instance_extensions };
    out.create(allocator, Instance { loader: Default::default(), physical_device })
}

pub unsafe fn destroy(instance: vk::Instance, _: Allocator) {
    // SAFETY: an application never uses an instance after it has destroyed it.
    unsafe { instance.destroy() }
}

pub fn version(out: Out<u32>) -> Result {
    out.set(physical::API_VERSION);
    Ok(())
}

pub unsafe fn extensions(
    layer: *const c_char,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> Result<vk::Result> {
    // SAFETY: `layer` is null or a C string, and `out` is null or has room for `count` elements.
    unsafe { extensions::list(offer::instance_extensions(), layer, count, out) }
}

pub unsafe fn physical_devices(
    instance: Object<vk::Instance>,
    count: &mut u32,
    out: *mut vk::PhysicalDevice,
) -> Result<vk::Result> {
    // SAFETY: `out` is null or has room for `count` elements.
    Ok(unsafe { enumerate(&[instance.physical_device()], count, out) })
}

pub unsafe fn physical_device_groups(
    instance: Object<vk::Instance>,
    count: &mut u32,
    out: *mut vk::PhysicalDeviceGroupProperties,
) -> Result<vk::Result> {
    let fill = |group: &mut vk::PhysicalDeviceGroupProperties, device| {
        group.physical_devices = Default::default();
        (group.physical_device_count, group.physical_devices[0], group.subset_allocation) = (1, device, vk::FALSE);
    };
    // SAFETY: `out` is null or has room for `count` elements.
    Ok(unsafe { enumerate_with(&[instance.physical_device()], count, out, fill) })
}

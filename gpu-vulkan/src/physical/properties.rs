//! The device's identity and limits.

use super::limits::Properties;
use crate::abi::{Object, Out, fill_extension};
use crate::offer;
use ash::vk;
use std::ffi::CStr;

/// tilepipe has no registered vendor id, and borrows nobody's.
pub const VENDOR_ID: u32 = 0;
pub const DEVICE_ID: u32 = 0;

const fn version_part(digits: &str) -> u32 {
    match u32::from_str_radix(digits, 10) {
        Ok(part) => part,
        Err(_) => panic!("Cargo's version parts are numbers"),
    }
}

const DRIVER_VERSION: u32 = vk::make_api_version(
    0,
    version_part(env!("CARGO_PKG_VERSION_MAJOR")),
    version_part(env!("CARGO_PKG_VERSION_MINOR")),
    version_part(env!("CARGO_PKG_VERSION_PATCH")),
);

const DRIVER_INFO: &CStr =
    match CStr::from_bytes_with_nul(concat!("tilepipe ", env!("CARGO_PKG_VERSION"), "\0").as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("a version has no zero byte"),
    };

/// Names this release of the driver, for pipeline caches and for sharing.
pub fn driver_uuid() -> [u8; vk::UUID_SIZE] {
    let mut uuid = *b"tilepipe drv    ";
    uuid[12..].copy_from_slice(&DRIVER_VERSION.to_le_bytes());
    uuid
}

impl Properties {
    pub fn offered() -> Self {
        let mut all = Self::default();
        (all.v11.device_uuid, all.v11.driver_uuid) = (*b"tilepipe device ", driver_uuid());
        // The driver id and the conformance version stay zero: tilepipe is neither registered nor certified.
        all.v12 =
            all.v12.driver_name(c"tilepipe").and_then(|v12| v12.driver_info(DRIVER_INFO)).expect("the names are short");
        offer::ALL.iter().for_each(|offer| (offer.properties)(&mut all));
        all
    }
}

pub fn get(physical: Object<vk::PhysicalDevice>, out: Out<vk::PhysicalDeviceProperties>) {
    let mut all = Default::default();
    // SAFETY: the chain is empty.
    unsafe { get2(physical, &mut all) };
    out.set(all.properties);
}

pub unsafe fn get2(physical: Object<vk::PhysicalDevice>, out: &mut vk::PhysicalDeviceProperties2) {
    let all = Properties::offered();
    let properties = vk::PhysicalDeviceProperties {
        api_version: physical.version.number(),
        driver_version: DRIVER_VERSION,
        vendor_id: VENDOR_ID,
        device_id: DEVICE_ID,
        device_type: vk::PhysicalDeviceType::CPU,
        pipeline_cache_uuid: driver_uuid(),
        limits: all.limits,
        sparse_properties: all.sparse,
        ..Default::default()
    };
    out.properties = properties.device_name(c"tilepipe").expect("the name is short");
    let subgroup = vk::PhysicalDeviceSubgroupProperties {
        subgroup_size: all.v11.subgroup_size,
        supported_stages: all.v11.subgroup_supported_stages,
        supported_operations: all.v11.subgroup_supported_operations,
        quad_operations_in_all_stages: all.v11.subgroup_quad_operations_in_all_stages,
        ..Default::default()
    };
    // SAFETY: `out.p_next` starts a valid, writable chain.
    unsafe {
        fill_extension(out.p_next, subgroup);
        fill_extension(out.p_next, all.v11);
        fill_extension(out.p_next, all.v12);
        fill_extension(out.p_next, all.v13);
        crate::resource::host_copy::fill_properties(out.p_next, all.v14);
        super::promoted::fill(out.p_next, &all);
        offer::ALL.iter().for_each(|offer| (offer.extension_properties)(out.p_next));
    }
}

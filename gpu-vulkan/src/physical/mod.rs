//! What the physical device says of itself.

pub mod external;
mod feature_structs;
pub mod features;
pub mod formats;
pub(crate) mod limits;
pub mod matrices;
pub mod memory;
mod promoted;
pub mod properties;
pub mod rasterizer;
mod version;

pub use version::{API_VERSION, Version};

use crate::abi::{LoaderWord, Object, Out, enumerate, enumerate_with, fill_extension};
use crate::error::Result;
use crate::registry::khr;
use crate::registry::properties::{OwnershipTransferProperties, TransferGranularityProperties};
use crate::{extensions, offer};
use ash::vk;
use gpu_core::os::CAN_SHARE_PAGES;
use gpu_runtime::QueueFamily;
use std::ffi::c_char;

/// The one global priority of the queues.
pub const PRIORITY: vk::QueueGlobalPriorityKHR = vk::QueueGlobalPriorityKHR::MEDIUM;

#[repr(C)]
pub struct PhysicalDevice {
    pub loader: LoaderWord,
    pub version: Version,
    /// Those that the instance has enabled.
    pub instance_extensions: Vec<&'static std::ffi::CStr>,
}

fn describe(family: QueueFamily) -> vk::QueueFamilyProperties {
    let graphics = if family == QueueFamily::Graphics { vk::QueueFlags::GRAPHICS } else { vk::QueueFlags::empty() };
    let sparse = if CAN_SHARE_PAGES { vk::QueueFlags::SPARSE_BINDING } else { vk::QueueFlags::empty() };
    vk::QueueFamilyProperties {
        queue_flags: graphics | vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER | sparse,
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
    // A loader that is older than this instance extension hides it, and nothing could then meet the dependency.
    let can_maintain_swapchains = physical.instance_extensions.contains(&khr::surface_maintenance1::NAME);
    let is_listed =
        |name| physical.version.lists(name) && (name != khr::swapchain_maintenance1::NAME || can_maintain_swapchains);
    // SAFETY: `layer` is null or a C string, and `out` is null or has room for `count` elements.
    unsafe { extensions::list(offer::device_extensions().filter(|row| is_listed(row.0)), layer, count, out) }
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
    let priorities = vk::QueueFamilyGlobalPriorityPropertiesKHR::default().priorities(&[PRIORITY]);
    // An image has one layout, whichever queue uses it.
    let all_families = (1 << QueueFamily::ALL.len()) - 1;
    let transfers =
        OwnershipTransferProperties { optimal_image_transfer_to_queue_families: all_families, ..Default::default() };
    // SAFETY: `out` is null or has room for `count` elements, each with a valid, writable chain.
    let _ = unsafe {
        enumerate_with(&QueueFamily::ALL.map(describe), count, out, |out, family| {
            out.queue_family_properties = family;
            fill_extension(out.p_next, priorities);
            fill_extension(out.p_next, transfers);
            let granularity = family.min_image_transfer_granularity;
            fill_extension(out.p_next, TransferGranularityProperties { granularity, ..Default::default() });
        })
    };
}

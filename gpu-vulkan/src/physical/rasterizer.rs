//! The grids of sample locations and the sizes of fragments.

use super::limits::sample_counts;
use crate::abi::enumerate_with;
use crate::error::Result;
use ash::vk;

/// All pixels have the same sample locations.
pub const SAMPLE_GRID: vk::Extent2D = vk::Extent2D { width: 1, height: 1 };

pub fn sample_grid(_: vk::PhysicalDevice, samples: vk::SampleCountFlags, out: &mut vk::MultisamplePropertiesEXT) {
    out.max_sample_location_grid_size =
        if sample_counts().contains(samples) { SAMPLE_GRID } else { Default::default() };
}

pub unsafe fn shading_rates(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut vk::PhysicalDeviceFragmentShadingRateKHR,
) -> Result<vk::Result> {
    let fill = |rate: &mut vk::PhysicalDeviceFragmentShadingRateKHR, [width, height]: [u32; 2]| {
        rate.fragment_size = vk::Extent2D { width, height };
        // The specification wants every bit for single pixels.
        rate.sample_counts = if width * height == 1 { vk::SampleCountFlags::from_raw(!0) } else { sample_counts() };
    };
    // SAFETY: `out` is null or has room for `count` elements.
    Ok(unsafe { enumerate_with(&[[2, 2], [2, 1], [1, 2], [1, 1]], count, out, fill) })
}

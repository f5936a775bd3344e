//! Reads the values that pipelines and commands both set.

use crate::abi::{array, extension};
use ash::vk;
use gpu_core::limits::MAX_COLOR_ATTACHMENTS;
use gpu_core::state::{BiasUnit, ColorLocations, SampleLocations};
use gpu_runtime::DynamicValue;
use std::ffi::c_void;

/// An index or a count that stays too large if it was.
pub fn byte(number: u32) -> u8 {
    number.try_into().unwrap_or(u8::MAX)
}

/// The values that set `items`, numbered from `first`.
pub fn numbered<T: Copy>(
    first: u32,
    items: &[T],
    value: fn(u8, T) -> DynamicValue,
) -> impl Iterator<Item = DynamicValue> {
    (0..).zip(items).map(move |(i, &item)| value(byte(first.saturating_add(i)), item))
}

/// The value that turns off the colour attachments whose entry is false.
pub fn color_write_enables(writes: &[vk::Bool32]) -> DynamicValue {
    let unwritten: u32 = (0..32).zip(writes).map(|(i, &on)| u32::from(on == vk::FALSE) << i).sum();
    gpu_runtime::Switch::ColorWriteEnable(!unwritten).into()
}

/// The unit of depth bias that a chain asks for.
///
/// # Safety
/// `next` is null or starts a valid chain.
pub unsafe fn bias_unit(next: *const c_void) -> BiasUnit {
    // SAFETY: `next` is null or starts a valid chain.
    let Some(info) = (unsafe { extension::<vk::DepthBiasRepresentationInfoEXT>(next) }) else {
        return BiasUnit::default();
    };
    match info.depth_bias_representation {
        vk::DepthBiasRepresentationEXT::FLOAT => BiasUnit::Depth,
        vk::DepthBiasRepresentationEXT::LEAST_REPRESENTABLE_VALUE_FORCE_UNORM => BiasUnit::FixedStep,
        _ if info.depth_bias_exact != vk::FALSE => BiasUnit::Step,
        _ => BiasUnit::Resolvable,
    }
}

/// Which outputs the colour attachments take.
///
/// # Safety
/// `info` has no array, or its count of locations.
pub unsafe fn color_locations(info: &vk::RenderingAttachmentLocationInfoKHR) -> DynamicValue {
    let mut all = ColorLocations::default();
    // SAFETY: the array is null or has its count of elements.
    let locations = unsafe { array(info.p_color_attachment_locations, info.color_attachment_count) };
    for (own, &location) in all.0.iter_mut().zip(locations) {
        *own = ((location as usize) < MAX_COLOR_ATTACHMENTS).then_some(location as u8);
    }
    DynamicValue::ColorLocations(all)
}

/// The locations of the samples of the first pixel, rounded down to sixteenths.
///
/// # Safety
/// `info` has its count of locations.
pub unsafe fn sample_locations(info: &vk::SampleLocationsInfoEXT) -> SampleLocations {
    let mut all = SampleLocations::default();
    // SAFETY: the array has its count of elements.
    for (own, at) in all.iter_mut().zip(unsafe { array(info.p_sample_locations, info.sample_locations_count) }) {
        *own = [at.x, at.y].map(|pixels| ((pixels * 16.0) as u8).min(15));
    }
    all
}

//! Joins vertex attributes with the buffers that they read.

use crate::abi::{array, extension};
use ash::vk::{self, VertexInputAttributeDescription2EXT as Attribute, VertexInputBindingDescription2EXT as Buffer};
use gpu_core::format::Format;
use gpu_core::state::VertexAttribute;
use gpu_core::{Error, Result};
use gpu_runtime::try_collect_results;

pub fn attributes<'a>(
    buffers: &[Buffer],
    all: impl ExactSizeIterator<Item = Attribute<'a>>,
) -> Result<Vec<VertexAttribute>> {
    let join = |Attribute { location, binding, format, offset, .. }| {
        let missing = || Error::Invalid(format!("attribute {location} has no vertex buffer {binding}"));
        let buffer = buffers.iter().find(|buffer| buffer.binding == binding).ok_or_else(missing)?;
        let (format, per_instance) = (Format::new(format)?, buffer.input_rate == vk::VertexInputRate::INSTANCE);
        let divisor = if per_instance { buffer.divisor } else { 1 };
        Ok(VertexAttribute { location, binding, format, offset, stride: buffer.stride, per_instance, divisor })
    };
    try_collect_results(all.map(join))
}

/// # Safety
/// `info` follows valid usage.
pub unsafe fn read(info: &vk::PipelineVertexInputStateCreateInfo) -> Result<Vec<VertexAttribute>> {
    // SAFETY: `info` has a valid chain, and each array has its count of elements.
    let (buffers, all, divisors) = unsafe {
        let divisors = extension::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>(info.p_next);
        (
            array(info.p_vertex_binding_descriptions, info.vertex_binding_description_count),
            array(info.p_vertex_attribute_descriptions, info.vertex_attribute_description_count),
            divisors.map_or(&[][..], |info| array(info.p_vertex_binding_divisors, info.vertex_binding_divisor_count)),
        )
    };
    let buffer = |&vk::VertexInputBindingDescription { binding, stride, input_rate }| {
        let divisor = divisors.iter().find(|given| given.binding == binding).map_or(1, |given| given.divisor);
        Buffer { binding, stride, input_rate, divisor, ..Default::default() }
    };
    let attribute = |&vk::VertexInputAttributeDescription { location, binding, format, offset }| Attribute {
        location,
        binding,
        format,
        offset,
        ..Default::default()
    };
    attributes(&buffers.iter().map(buffer).collect::<Vec<_>>(), all.iter().map(attribute))
}

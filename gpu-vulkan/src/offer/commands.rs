//! Objects, descriptors, commands and their order.

use super::{Offer, extensions};
use crate::physical::properties::Properties;
use ash::vk;
use gpu_api::raw::SetLayout;
use gpu_core::limits::*;
use gpu_core::memory::ALIGNMENT;

pub const OFFER: Offer = Offer {
    instance_extensions: extensions![
        khr::device_group_creation,
        khr::external_fence_capabilities,
        khr::external_memory_capabilities,
        khr::external_semaphore_capabilities,
        khr::get_physical_device_properties2
    ],
    device_extensions: extensions![
        khr::bind_memory2,
        khr::dedicated_allocation,
        khr::descriptor_update_template,
        khr::device_group,
        khr::external_fence,
        khr::external_memory,
        khr::external_semaphore,
        khr::get_memory_requirements2,
        khr::maintenance1,
        khr::maintenance2,
        khr::maintenance3
    ],
    features: "multi_draw_indirect draw_indirect_first_instance",
    properties,
    ..Offer::NOTHING
};

fn properties(all: &mut Properties) {
    let limits = &mut all.limits;
    // Descriptors are plain memory, with no table to run out of. These are modest because programs size
    // arrays by them.
    const DESCRIPTORS: u32 = 1 << 16;
    const DYNAMIC_BUFFERS: u32 = 256;
    let colors = MAX_COLOR_ATTACHMENTS as u32;
    limits.max_uniform_buffer_range = 1 << 16;
    limits.max_storage_buffer_range = MAX_ALLOCATION_BYTES as u32;
    limits.max_push_constants_size = MAX_PUSH_CONSTANT_BYTES as u32;
    limits.max_memory_allocation_count = u32::MAX;
    limits.max_sampler_allocation_count = 1 << 20;
    limits.buffer_image_granularity = 1;
    limits.max_bound_descriptor_sets = MAX_DESCRIPTOR_SETS as u32;
    limits.max_per_stage_descriptor_samplers = DESCRIPTORS;
    limits.max_per_stage_descriptor_uniform_buffers = DESCRIPTORS;
    limits.max_per_stage_descriptor_storage_buffers = DESCRIPTORS;
    limits.max_per_stage_descriptor_sampled_images = DESCRIPTORS;
    limits.max_per_stage_descriptor_storage_images = DESCRIPTORS;
    limits.max_per_stage_descriptor_input_attachments = DESCRIPTORS;
    limits.max_per_stage_resources = SetLayout::MAX_DESCRIPTORS;
    limits.max_descriptor_set_samplers = DESCRIPTORS;
    limits.max_descriptor_set_uniform_buffers = DESCRIPTORS;
    limits.max_descriptor_set_uniform_buffers_dynamic = DYNAMIC_BUFFERS;
    limits.max_descriptor_set_storage_buffers = DESCRIPTORS;
    limits.max_descriptor_set_storage_buffers_dynamic = DYNAMIC_BUFFERS;
    limits.max_descriptor_set_sampled_images = DESCRIPTORS;
    limits.max_descriptor_set_storage_images = DESCRIPTORS;
    limits.max_descriptor_set_input_attachments = DESCRIPTORS;
    limits.max_fragment_combined_output_resources = colors + 2 * DESCRIPTORS;
    limits.max_draw_indirect_count = u32::MAX;
    limits.min_memory_map_alignment = ALIGNMENT;
    limits.min_uniform_buffer_offset_alignment = 16;
    limits.min_storage_buffer_offset_alignment = 16;
    limits.timestamp_compute_and_graphics = vk::TRUE;
    limits.timestamp_period = 1.0;
    limits.discrete_queue_priorities = 2;
    limits.non_coherent_atom_size = ALIGNMENT as u64;
    all.v11.max_per_set_descriptors = SetLayout::MAX_DESCRIPTORS;
    all.v11.max_memory_allocation_size = MAX_ALLOCATION_BYTES;
}

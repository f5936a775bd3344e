//! Objects, descriptors, commands and their order.

use super::area::Offer;
use super::extensions;
use crate::abi::{extension, fill_extension};
use crate::physical::limits::{Properties, heap_bytes};
use crate::registry::properties::{
    LayeredApiPropertiesList, Maintenance7Properties, Maintenance9Properties, Maintenance10Properties,
};
use ash::vk;
use gpu_core::limits::*;
use gpu_core::memory::ALIGNMENT;
use gpu_runtime::{MAX_NESTING, SetLayout};
use std::ffi::c_void;

pub const OFFER: Offer = Offer {
    instance_extensions: extensions![
        khr::device_group_creation,
        khr::external_fence_capabilities,
        khr::external_memory_capabilities,
        khr::external_semaphore_capabilities,
        khr::get_physical_device_properties2,
        ext::debug_utils
    ],
    device_extensions: extensions![
        khr::bind_memory2,
        khr::calibrated_timestamps,
        khr::create_renderpass2,
        khr::dedicated_allocation,
        khr::descriptor_update_template,
        khr::device_group,
        khr::draw_indirect_count,
        khr::driver_properties,
        khr::dynamic_rendering,
        khr::dynamic_rendering_local_read,
        khr::external_fence,
        khr::external_memory,
        khr::external_semaphore,
        khr::get_memory_requirements2,
        khr::global_priority,
        khr::imageless_framebuffer,
        khr::maintenance1,
        khr::maintenance2,
        khr::maintenance3,
        khr::maintenance4,
        khr::maintenance5,
        khr::maintenance6,
        khr::maintenance7,
        khr::maintenance8,
        khr::maintenance9,
        khr::maintenance10,
        khr::maintenance11,
        khr::pipeline_library,
        khr::push_descriptor,
        khr::robustness2,
        khr::separate_depth_stencil_layouts,
        khr::synchronization2,
        khr::timeline_semaphore,
        ext::attachment_feedback_loop_dynamic_state,
        ext::attachment_feedback_loop_layout,
        ext::calibrated_timestamps,
        ext::color_write_enable,
        ext::conditional_rendering,
        ext::debug_marker,
        ext::descriptor_indexing,
        ext::dynamic_rendering_unused_attachments,
        ext::extended_dynamic_state,
        ext::extended_dynamic_state2,
        ext::extended_dynamic_state3,
        ext::global_priority,
        ext::global_priority_query,
        ext::graphics_pipeline_library,
        ext::host_query_reset,
        ext::inline_uniform_block,
        ext::multi_draw,
        ext::nested_command_buffer,
        ext::pipeline_creation_cache_control,
        ext::pipeline_creation_feedback,
        ext::pipeline_protected_access,
        ext::pipeline_robustness,
        ext::private_data,
        ext::robustness2,
        ext::tooling_info,
        ext::vertex_input_dynamic_state,
    ],
    features: "multi_draw_indirect draw_indirect_first_instance draw_indirect_count inherited_queries host_query_reset
        timeline_semaphore synchronization2 imageless_framebuffer separate_depth_stencil_layouts
        dynamic_rendering maintenance4 maintenance5 private_data pipeline_creation_cache_control
        extended_dynamic_state extended_dynamic_state2 extended_dynamic_state2_logic_op
        vertex_input_dynamic_state color_write_enable null_descriptor inline_uniform_block
        descriptor_indexing runtime_descriptor_array descriptor_binding_partially_bound
        descriptor_binding_variable_descriptor_count descriptor_binding_update_unused_while_pending
        descriptor_binding_uniform_buffer_update_after_bind
        descriptor_binding_sampled_image_update_after_bind
        descriptor_binding_storage_image_update_after_bind
        descriptor_binding_storage_buffer_update_after_bind
        descriptor_binding_uniform_texel_buffer_update_after_bind
        descriptor_binding_storage_texel_buffer_update_after_bind
        descriptor_binding_inline_uniform_block_update_after_bind
        graphics_pipeline_library multi_draw conditional_rendering inherited_conditional_rendering
        attachment_feedback_loop_layout attachment_feedback_loop_dynamic_state
        extended_dynamic_state2_patch_control_points extended_dynamic_state3_tessellation_domain_origin
        extended_dynamic_state3_depth_clamp_enable extended_dynamic_state3_polygon_mode
        extended_dynamic_state3_rasterization_samples extended_dynamic_state3_sample_mask
        extended_dynamic_state3_alpha_to_coverage_enable extended_dynamic_state3_alpha_to_one_enable
        extended_dynamic_state3_logic_op_enable extended_dynamic_state3_color_blend_enable
        extended_dynamic_state3_color_blend_equation extended_dynamic_state3_color_write_mask
        extended_dynamic_state3_rasterization_stream extended_dynamic_state3_depth_clip_enable
        extended_dynamic_state3_provoking_vertex_mode extended_dynamic_state3_line_rasterization_mode
        extended_dynamic_state3_line_stipple_enable extended_dynamic_state3_depth_clip_negative_one_to_one
        extended_dynamic_state3_color_blend_advanced maintenance6 maintenance7 maintenance8 maintenance9
        push_descriptor dynamic_rendering_local_read dynamic_rendering_unused_attachments global_priority_query
        pipeline_protected_access pipeline_robustness nested_command_buffer nested_command_buffer_rendering
        nested_command_buffer_simultaneous_use maintenance10 maintenance11
        extended_dynamic_state3_sample_locations_enable extended_dynamic_state3_conservative_rasterization_mode
        extended_dynamic_state3_extra_primitive_overestimation_size",
    properties,
    extension_properties,
};

fn properties(all: &mut Properties) {
    let limits = &mut all.limits;
    // Descriptors are plain memory, with no table to run out of.
    const DESCRIPTORS: u32 = SetLayout::MAX_DESCRIPTORS;
    const DYNAMIC_BUFFERS: u32 = SetLayout::MAX_DYNAMIC_BUFFERS;

    const INLINE_BLOCKS: u32 = 32;
    let colors = MAX_COLOR_ATTACHMENTS as u32;
    limits.max_uniform_buffer_range = 1 << 16;
    limits.max_storage_buffer_range = MAX_BUFFER_BYTES as u32;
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
    all.v11.max_memory_allocation_size = heap_bytes();
    let Properties { v12, v13, v14, .. } = all;
    v12.max_update_after_bind_descriptors_in_all_pools = u32::MAX;
    v12.robust_buffer_access_update_after_bind = vk::TRUE;
    v12.max_per_stage_update_after_bind_resources = DESCRIPTORS;
    v12.max_per_stage_descriptor_update_after_bind_samplers = DESCRIPTORS;
    v12.max_descriptor_set_update_after_bind_samplers = DESCRIPTORS;
    v12.max_per_stage_descriptor_update_after_bind_uniform_buffers = DESCRIPTORS;
    v12.max_descriptor_set_update_after_bind_uniform_buffers = DESCRIPTORS;
    v12.max_per_stage_descriptor_update_after_bind_storage_buffers = DESCRIPTORS;
    v12.max_descriptor_set_update_after_bind_storage_buffers = DESCRIPTORS;
    v12.max_per_stage_descriptor_update_after_bind_sampled_images = DESCRIPTORS;
    v12.max_descriptor_set_update_after_bind_sampled_images = DESCRIPTORS;
    v12.max_per_stage_descriptor_update_after_bind_storage_images = DESCRIPTORS;
    v12.max_descriptor_set_update_after_bind_storage_images = DESCRIPTORS;
    v12.max_per_stage_descriptor_update_after_bind_input_attachments = DESCRIPTORS;
    v12.max_descriptor_set_update_after_bind_input_attachments = DESCRIPTORS;
    v12.max_descriptor_set_update_after_bind_uniform_buffers_dynamic = DYNAMIC_BUFFERS;
    v12.max_descriptor_set_update_after_bind_storage_buffers_dynamic = DYNAMIC_BUFFERS;
    v12.max_timeline_semaphore_value_difference = u64::MAX;
    v13.max_inline_uniform_block_size = SetLayout::MAX_INLINE_BYTES;
    v13.max_inline_uniform_total_size = INLINE_BLOCKS * SetLayout::MAX_INLINE_BYTES;
    v13.max_per_stage_descriptor_inline_uniform_blocks = INLINE_BLOCKS;
    v13.max_per_stage_descriptor_update_after_bind_inline_uniform_blocks = INLINE_BLOCKS;
    v13.max_descriptor_set_inline_uniform_blocks = INLINE_BLOCKS;
    v13.max_descriptor_set_update_after_bind_inline_uniform_blocks = INLINE_BLOCKS;
    v13.max_buffer_size = MAX_BUFFER_BYTES;
    v14.max_push_descriptors = 32;
    v14.max_combined_image_sampler_descriptor_count = 1;
    v14.dynamic_rendering_local_read_depth_stencil_attachments = vk::TRUE;
    v14.dynamic_rendering_local_read_multisampled_attachments = vk::TRUE;
    v14.default_robustness_storage_buffers = vk::PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS;
    v14.default_robustness_uniform_buffers = vk::PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS;
    v14.default_robustness_vertex_inputs = vk::PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS_2;
    v14.default_robustness_images = vk::PipelineRobustnessImageBehaviorEXT::ROBUST_IMAGE_ACCESS_2;
}

unsafe fn extension_properties(next: *mut c_void) {
    let robustness = vk::PhysicalDeviceRobustness2PropertiesEXT::default()
        .robust_storage_buffer_access_size_alignment(1)
        .robust_uniform_buffer_access_size_alignment(1);
    let libraries = vk::PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT::default()
        .graphics_pipeline_library_fast_linking(true)
        .graphics_pipeline_library_independent_interpolation_decoration(true);
    let dynamic =
        vk::PhysicalDeviceExtendedDynamicState3PropertiesEXT::default().dynamic_primitive_topology_unrestricted(true);
    let nesting =
        vk::PhysicalDeviceNestedCommandBufferPropertiesEXT::default().max_command_buffer_nesting_level(MAX_NESTING);
    let dynamic_buffers = [1, 1, 2].map(|kinds| kinds * SetLayout::MAX_DYNAMIC_BUFFERS);
    let seventh = Maintenance7Properties {
        separate_depth_stencil_attachment_access: vk::TRUE,
        max_dynamic_buffers: dynamic_buffers,
        max_update_after_bind_dynamic_buffers: dynamic_buffers,
        ..Default::default()
    };
    let tenth = Maintenance10Properties {
        rgba4_opaque_black_swizzled: vk::TRUE,
        resolve_srgb_format_applies_transfer_function: vk::TRUE,
        ..Default::default()
    };
    // SAFETY: the caller gives a valid, writable chain.
    unsafe {
        fill_extension(next, libraries);
        fill_extension(next, dynamic);
        fill_extension(next, vk::PhysicalDeviceMultiDrawPropertiesEXT::default().max_multi_draw_count(u32::MAX));
        fill_extension(next, nesting);
        fill_extension(next, seventh);
        fill_extension(next, Maintenance9Properties::default());
        fill_extension(next, tenth);
        if let Some(&asked) = extension::<LayeredApiPropertiesList>(next) {
            fill_extension(next, LayeredApiPropertiesList { layered_api_count: 0, ..asked });
        }
        fill_extension(next, robustness);
    }
}

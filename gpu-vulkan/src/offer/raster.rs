//! What happens between a draw and its pixels.

use super::area::Offer;
use super::extensions;
use crate::abi::fill_extension;
use crate::physical::limits::{Properties, sample_counts};
use crate::physical::rasterizer::SAMPLE_GRID;
use crate::registry::properties::LegacyVertexAttributesProperties;
use ash::vk;
use gpu_core::limits::*;
use gpu_core::state::FragmentSize;
use std::ffi::c_void;

pub const OFFER: Offer = Offer {
    device_extensions: extensions![
        khr::depth_stencil_resolve,
        khr::fragment_shader_barycentric,
        khr::fragment_shading_rate,
        khr::index_type_uint8,
        khr::line_rasterization,
        khr::load_store_op_none,
        khr::multiview,
        khr::shader_draw_parameters,
        khr::vertex_attribute_divisor,
        arm::rasterization_order_attachment_access,
        ext::conservative_rasterization,
        ext::depth_bias_control,
        ext::depth_clip_control,
        ext::depth_clip_enable,
        ext::depth_range_unrestricted,
        ext::index_type_uint8,
        ext::legacy_vertex_attributes,
        ext::line_rasterization,
        ext::load_store_op_none,
        ext::multisampled_render_to_single_sampled,
        ext::post_depth_coverage,
        ext::primitive_restart_index,
        ext::primitive_topology_list_restart,
        ext::provoking_vertex,
        ext::rasterization_order_attachment_access,
        ext::sample_locations,
        ext::shader_stencil_export,
        ext::shader_viewport_index_layer,
        ext::vertex_attribute_divisor,
    ],
    features: "full_draw_index_uint32 index_type_uint8 primitive_topology_list_restart provoking_vertex_last
        vertex_attribute_instance_rate_divisor vertex_attribute_instance_rate_zero_divisor shader_draw_parameters
        multi_viewport multiview shader_output_layer shader_output_viewport_index
        shader_clip_distance shader_cull_distance depth_clamp depth_clip_enable depth_clip_control
        fill_mode_non_solid large_points wide_lines rectangular_lines bresenham_lines smooth_lines
        stippled_rectangular_lines stippled_bresenham_lines stippled_smooth_lines
        sample_rate_shading variable_multisample_rate alpha_to_one depth_bias_clamp depth_bounds
        occlusion_query_precise independent_blend dual_src_blend logic_op
        legacy_vertex_attributes depth_bias_control least_representable_value_force_unorm_representation
        float_representation depth_bias_exact fragment_shader_barycentric pipeline_fragment_shading_rate
        multisampled_render_to_single_sampled primitive_restart_index rasterization_order_color_attachment_access
        rasterization_order_depth_attachment_access rasterization_order_stencil_attachment_access",
    properties,
    extension_properties,
    ..Offer::NOTHING
};

fn properties(all: &mut Properties) {
    let limits = &mut all.limits;
    let (samples, colors, components) = (sample_counts(), MAX_COLOR_ATTACHMENTS as u32, MAX_LOCATIONS * 4);
    let subpixel = 1.0 / (1 << SUBPIXEL_BITS) as f32;
    limits.max_vertex_input_attributes = MAX_VERTEX_BUFFERS as u32;
    limits.max_vertex_input_bindings = MAX_VERTEX_BUFFERS as u32;
    limits.max_vertex_input_attribute_offset = 2047;
    limits.max_vertex_input_binding_stride = 2048;
    limits.max_vertex_output_components = components;
    limits.max_fragment_input_components = components;
    limits.max_fragment_output_attachments = colors;
    limits.max_fragment_dual_src_attachments = 1;
    limits.max_clip_distances = MAX_CLIP_DISTANCES;
    limits.max_cull_distances = MAX_CLIP_DISTANCES;
    limits.max_combined_clip_and_cull_distances = MAX_CLIP_DISTANCES;
    limits.min_interpolation_offset = -2.0;
    limits.max_interpolation_offset = 2.0;
    limits.sub_pixel_interpolation_offset_bits = SUBPIXEL_BITS;
    limits.viewport_sub_pixel_bits = SUBPIXEL_BITS;
    limits.sub_pixel_precision_bits = SUBPIXEL_BITS;
    limits.max_draw_indexed_index_value = u32::MAX;
    limits.max_viewports = MAX_VIEWPORTS as u32;
    limits.max_viewport_dimensions = [MAX_IMAGE_SIZE; 2];
    limits.viewport_bounds_range = [-2.0 * MAX_IMAGE_SIZE as f32, 2.0 * MAX_IMAGE_SIZE as f32 - 1.0];
    limits.max_framebuffer_width = MAX_IMAGE_SIZE;
    limits.max_framebuffer_height = MAX_IMAGE_SIZE;
    limits.max_framebuffer_layers = MAX_LAYERS;
    limits.framebuffer_color_sample_counts = samples;
    limits.framebuffer_depth_sample_counts = samples;
    limits.framebuffer_stencil_sample_counts = samples;
    limits.framebuffer_no_attachments_sample_counts = samples;
    limits.max_color_attachments = colors;
    limits.max_sample_mask_words = 1;
    limits.point_size_range = [1.0, MAX_POINT_SIZE];
    limits.line_width_range = [1.0, MAX_POINT_SIZE];
    limits.point_size_granularity = 2.0 * subpixel;
    limits.line_width_granularity = 2.0 * subpixel;
    limits.strict_lines = vk::FALSE;
    limits.standard_sample_locations = vk::TRUE;
    all.v11.point_clipping_behavior = vk::PointClippingBehavior::USER_CLIP_PLANES_ONLY;
    all.v11.max_multiview_view_count = u32::BITS;
    all.v11.max_multiview_instance_index = u32::MAX;
    let picks = vk::ResolveModeFlags::SAMPLE_ZERO | vk::ResolveModeFlags::MIN | vk::ResolveModeFlags::MAX;
    all.v12.supported_depth_resolve_modes = picks | vk::ResolveModeFlags::AVERAGE;
    all.v12.supported_stencil_resolve_modes = picks;
    all.v12.independent_resolve_none = vk::TRUE;
    all.v12.independent_resolve = vk::TRUE;
    all.v12.framebuffer_integer_color_sample_counts = samples;
    all.v14.max_vertex_attrib_divisor = u32::MAX;
    all.v14.supports_non_zero_first_instance = vk::TRUE;
    all.v14.line_sub_pixel_precision_bits = SUBPIXEL_BITS;
    all.v14.early_fragment_multisample_coverage_after_sample_counting = vk::TRUE;
    all.v14.early_fragment_sample_mask_test_before_sample_counting = vk::TRUE;
    all.v14.polygon_mode_point_size = vk::TRUE;
    all.v14.non_strict_single_pixel_wide_lines_use_parallelogram = vk::TRUE;
    all.v14.non_strict_wide_lines_use_parallelogram = vk::TRUE;
}

unsafe fn extension_properties(next: *mut c_void) {
    let provoking = vk::PhysicalDeviceProvokingVertexPropertiesEXT::default()
        .provoking_vertex_mode_per_pipeline(true)
        .transform_feedback_preserves_triangle_fan_provoking_vertex(true);
    let attributes = LegacyVertexAttributesProperties { native_unaligned_performance: vk::TRUE, ..Default::default() };
    let conservative = vk::PhysicalDeviceConservativeRasterizationPropertiesEXT::default()
        .primitive_overestimation_size(2.0 / (1 << SUBPIXEL_BITS) as f32)
        .conservative_rasterization_post_depth_coverage(true);
    let locations = vk::PhysicalDeviceSampleLocationsPropertiesEXT::default()
        .sample_location_sample_counts(sample_counts())
        .max_sample_location_grid_size(SAMPLE_GRID)
        .sample_location_coordinate_range([0.0, 15.0 / 16.0])
        .sample_location_sub_pixel_bits(4)
        .variable_sample_locations(true);
    let side = FragmentSize::MAX_SIDE;
    let most_samples = 1 << sample_counts().as_raw().ilog2();
    let rates = vk::PhysicalDeviceFragmentShadingRatePropertiesKHR::default()
        .max_fragment_size(vk::Extent2D { width: side, height: side })
        .max_fragment_size_aspect_ratio(side)
        .max_fragment_shading_rate_coverage_samples(side * side * most_samples)
        .max_fragment_shading_rate_rasterization_samples(vk::SampleCountFlags::from_raw(most_samples))
        .fragment_shading_rate_with_shader_depth_stencil_writes(true)
        .fragment_shading_rate_with_conservative_rasterization(true)
        .fragment_shading_rate_with_custom_sample_locations(true);
    // SAFETY: the caller gives a valid, writable chain.
    unsafe {
        fill_extension(next, provoking);
        fill_extension(next, attributes);
        fill_extension(next, conservative);
        fill_extension(next, locations);
        fill_extension(next, rates);
        fill_extension(next, vk::PhysicalDeviceFragmentShaderBarycentricPropertiesKHR::default());
    }
}

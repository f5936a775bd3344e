//! What happens between a draw and its pixels.

use super::{Offer, extensions};
use crate::physical::properties::{Properties, sample_counts};
use ash::vk;
use gpu_core::limits::*;

pub const OFFER: Offer = Offer {
    device_extensions: extensions![khr::shader_draw_parameters],
    features: "full_draw_index_uint32 independent_blend depth_clamp depth_bias_clamp wide_lines large_points
        occlusion_query_precise shader_draw_parameters",
    properties,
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
    limits.sub_pixel_precision_bits = SUBPIXEL_BITS;
    limits.max_draw_indexed_index_value = u32::MAX;
    limits.max_viewports = 1;
    limits.max_viewport_dimensions = [MAX_IMAGE_SIZE; 2];
    limits.viewport_bounds_range = [-2.0 * MAX_IMAGE_SIZE as f32, 2.0 * MAX_IMAGE_SIZE as f32 - 1.0];
    limits.max_framebuffer_width = MAX_IMAGE_SIZE;
    limits.max_framebuffer_height = MAX_IMAGE_SIZE;
    limits.max_framebuffer_layers = MAX_LAYERS;
    limits.framebuffer_color_sample_counts = samples;
    limits.framebuffer_depth_sample_counts = samples;
    limits.framebuffer_stencil_sample_counts = samples;
    limits.framebuffer_no_attachments_sample_counts = vk::SampleCountFlags::TYPE_1;
    limits.max_color_attachments = colors;
    limits.max_sample_mask_words = 1;
    limits.point_size_range = [1.0, MAX_POINT_SIZE];
    limits.line_width_range = [1.0, MAX_POINT_SIZE];
    limits.point_size_granularity = 2.0 * subpixel;
    limits.line_width_granularity = 2.0 * subpixel;
    limits.strict_lines = vk::FALSE;
    limits.standard_sample_locations = vk::TRUE;
    all.v11.point_clipping_behavior = vk::PointClippingBehavior::USER_CLIP_PLANES_ONLY;
}

//! Formats, images, samplers and transfers.

use super::area::Offer;
use super::extensions;
use crate::abi::fill_extension;
use crate::physical::limits::{Properties, sample_counts};
use ash::vk;
use gpu_core::descriptor::Sampler;
use gpu_core::limits::*;
use gpu_core::memory::ALIGNMENT;
use std::ffi::c_void;

pub const OFFER: Offer = Offer {
    device_extensions: extensions![
        khr::copy_commands2,
        khr::format_feature_flags2,
        khr::image_format_list,
        khr::sampler_mirror_clamp_to_edge,
        khr::sampler_ycbcr_conversion,
        khr::unified_image_layouts,
        ext::_4444_formats,
        ext::border_color_swizzle,
        ext::custom_border_color,
        ext::host_image_copy,
        ext::image_2d_view_of_3d,
        ext::image_robustness,
        ext::image_sliced_view_of_3d,
        ext::image_view_min_lod,
        ext::non_seamless_cube_map,
        ext::sampler_filter_minmax,
        ext::separate_stencil_usage,
        ext::shader_image_atomic_int64,
        ext::texel_buffer_alignment,
        ext::ycbcr_2plane_444_formats,
        ext::ycbcr_image_arrays,
    ],
    features: "image_cube_array shader_image_gather_extended shader_storage_image_extended_formats
        shader_storage_image_read_without_format shader_storage_image_write_without_format
        shader_storage_image_multisample shader_resource_min_lod robust_image_access robust_image_access2
        texture_compression_bc texture_compression_etc2 texture_compression_astc_ldr format_a4r4g4b4 format_a4b4g4r4
        sampler_anisotropy sampler_mirror_clamp_to_edge sampler_filter_minmax non_seamless_cube_map min_lod
        custom_border_colors custom_border_color_without_format border_color_swizzle border_color_swizzle_from_image
        sampler_ycbcr_conversion ycbcr2plane444_formats ycbcr_image_arrays
        image2_d_view_of3_d sampler2_d_view_of3_d texel_buffer_alignment shader_image_int64_atomics host_image_copy
        unified_image_layouts image_sliced_view_of3_d",
    properties,
    extension_properties,
    ..Offer::NOTHING
};

fn properties(all: &mut Properties) {
    let limits = &mut all.limits;
    let samples = sample_counts();
    limits.max_image_dimension1_d = MAX_IMAGE_SIZE;
    limits.max_image_dimension2_d = MAX_IMAGE_SIZE;
    limits.max_image_dimension3_d = MAX_IMAGE_SIZE_3D;
    limits.max_image_dimension_cube = MAX_IMAGE_SIZE;
    limits.max_image_array_layers = MAX_LAYERS;
    limits.max_texel_buffer_elements = MAX_TEXEL_BUFFER_ELEMENTS;
    limits.sub_texel_precision_bits = 8;
    limits.mipmap_precision_bits = 8;
    limits.max_sampler_lod_bias = MAX_LOD_BIAS;
    limits.max_sampler_anisotropy = Sampler::MAX_ANISOTROPY;
    limits.min_texel_buffer_offset_alignment = 16;
    limits.min_texel_offset = -32;
    limits.max_texel_offset = 31;
    limits.min_texel_gather_offset = -32;
    limits.max_texel_gather_offset = 31;
    limits.sampled_image_color_sample_counts = samples;
    limits.sampled_image_integer_sample_counts = samples;
    limits.sampled_image_depth_sample_counts = samples;
    limits.sampled_image_stencil_sample_counts = samples;
    limits.storage_image_sample_counts = samples;
    limits.optimal_buffer_copy_offset_alignment = ALIGNMENT as u64;
    limits.optimal_buffer_copy_row_pitch_alignment = 1;
    all.v12.filter_minmax_single_component_formats = vk::TRUE;
    all.v12.filter_minmax_image_component_mapping = vk::TRUE;
    all.v14.block_texel_view_compatible_multiple_layers = vk::TRUE;
    all.v13.storage_texel_buffer_offset_alignment_bytes = 16;
    all.v13.storage_texel_buffer_offset_single_texel_alignment = vk::TRUE;
    all.v13.uniform_texel_buffer_offset_alignment_bytes = 16;
    all.v13.uniform_texel_buffer_offset_single_texel_alignment = vk::TRUE;
}

unsafe fn extension_properties(chain: *mut c_void) {
    // A sampler holds its own border colour, so there is no table to run out of.
    let borders =
        vk::PhysicalDeviceCustomBorderColorPropertiesEXT::default().max_custom_border_color_samplers(u32::MAX);
    // SAFETY: `chain` is valid and writable.
    unsafe { fill_extension(chain, borders) }
}

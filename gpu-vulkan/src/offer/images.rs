//! Formats, images, samplers and transfers.

use super::{Offer, extensions};
use crate::physical::properties::{Properties, sample_counts};
use ash::vk;
use gpu_core::limits::*;
use gpu_core::memory::ALIGNMENT;

pub const OFFER: Offer = Offer {
    device_extensions: extensions![khr::copy_commands2, khr::image_format_list, khr::sampler_mirror_clamp_to_edge],
    features: "image_cube_array shader_image_gather_extended shader_storage_image_extended_formats
        shader_storage_image_read_without_format shader_storage_image_write_without_format",
    properties,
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
    limits.max_sampler_anisotropy = 1.0;
    limits.min_texel_buffer_offset_alignment = 16;
    limits.min_texel_offset = -32;
    limits.max_texel_offset = 31;
    limits.min_texel_gather_offset = -32;
    limits.max_texel_gather_offset = 31;
    limits.sampled_image_color_sample_counts = samples;
    limits.sampled_image_integer_sample_counts = samples;
    limits.sampled_image_depth_sample_counts = samples;
    limits.sampled_image_stencil_sample_counts = samples;
    limits.storage_image_sample_counts = vk::SampleCountFlags::TYPE_1;
    limits.optimal_buffer_copy_offset_alignment = ALIGNMENT as u64;
    limits.optimal_buffer_copy_row_pitch_alignment = 1;
}

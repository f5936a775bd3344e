//! The device's identity and limits.

use crate::abi::{Out, fill_extension};
use ash::vk;
use gpu_api::raw::SetLayout;
use gpu_core::limits::*;
use gpu_core::memory::ALIGNMENT;

/// tilepipe has no registered vendor id, and borrows nobody's.
pub const VENDOR_ID: u32 = 0;
pub const DEVICE_ID: u32 = 0;

const fn version_part(digits: &str) -> u32 {
    match u32::from_str_radix(digits, 10) {
        Ok(part) => part,
        Err(_) => panic!("Cargo's version parts are numbers"),
    }
}

const DRIVER_VERSION: u32 = vk::make_api_version(
    0,
    version_part(env!("CARGO_PKG_VERSION_MAJOR")),
    version_part(env!("CARGO_PKG_VERSION_MINOR")),
    version_part(env!("CARGO_PKG_VERSION_PATCH")),
);

/// Names this release of the driver, for pipeline caches and for sharing.
pub fn driver_uuid() -> [u8; vk::UUID_SIZE] {
    let mut uuid = *b"tilepipe drv    ";
    uuid[12..].copy_from_slice(&DRIVER_VERSION.to_le_bytes());
    uuid
}

pub fn sample_counts() -> vk::SampleCountFlags {
    vk::SampleCountFlags::from_raw(SAMPLE_COUNTS.iter().sum())
}

fn limits() -> vk::PhysicalDeviceLimits {
    // Descriptors are plain memory, with no table to run out of. These are modest because programs size
    // arrays by them.
    const DESCRIPTORS: u32 = 1 << 16;
    const DYNAMIC_BUFFERS: u32 = 256;
    let (samples, colors, components) = (sample_counts(), MAX_COLOR_ATTACHMENTS as u32, MAX_LOCATIONS * 4);
    let subpixel = 1.0 / (1 << SUBPIXEL_BITS) as f32;
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: MAX_IMAGE_SIZE,
        max_image_dimension2_d: MAX_IMAGE_SIZE,
        max_image_dimension3_d: MAX_IMAGE_SIZE_3D,
        max_image_dimension_cube: MAX_IMAGE_SIZE,
        max_image_array_layers: MAX_LAYERS,
        max_texel_buffer_elements: MAX_TEXEL_BUFFER_ELEMENTS,
        max_uniform_buffer_range: 1 << 16,
        max_storage_buffer_range: MAX_ALLOCATION_BYTES as u32,
        max_push_constants_size: MAX_PUSH_CONSTANT_BYTES as u32,
        max_memory_allocation_count: u32::MAX,
        max_sampler_allocation_count: 1 << 20,
        buffer_image_granularity: 1,
        max_bound_descriptor_sets: MAX_DESCRIPTOR_SETS as u32,
        max_per_stage_descriptor_samplers: DESCRIPTORS,
        max_per_stage_descriptor_uniform_buffers: DESCRIPTORS,
        max_per_stage_descriptor_storage_buffers: DESCRIPTORS,
        max_per_stage_descriptor_sampled_images: DESCRIPTORS,
        max_per_stage_descriptor_storage_images: DESCRIPTORS,
        max_per_stage_descriptor_input_attachments: DESCRIPTORS,
        max_per_stage_resources: SetLayout::MAX_DESCRIPTORS,
        max_descriptor_set_samplers: DESCRIPTORS,
        max_descriptor_set_uniform_buffers: DESCRIPTORS,
        max_descriptor_set_uniform_buffers_dynamic: DYNAMIC_BUFFERS,
        max_descriptor_set_storage_buffers: DESCRIPTORS,
        max_descriptor_set_storage_buffers_dynamic: DYNAMIC_BUFFERS,
        max_descriptor_set_sampled_images: DESCRIPTORS,
        max_descriptor_set_storage_images: DESCRIPTORS,
        max_descriptor_set_input_attachments: DESCRIPTORS,
        max_vertex_input_attributes: MAX_VERTEX_BUFFERS as u32,
        max_vertex_input_bindings: MAX_VERTEX_BUFFERS as u32,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_vertex_output_components: components,
        max_fragment_input_components: components,
        max_fragment_output_attachments: colors,
        max_fragment_combined_output_resources: colors + 2 * DESCRIPTORS,
        max_compute_shared_memory_size: MAX_WORKGROUP_BYTES,
        max_compute_work_group_count: [MAX_WORKGROUP_COUNT; 3],
        max_compute_work_group_invocations: MAX_WORKGROUP_INVOCATIONS,
        max_compute_work_group_size: [MAX_WORKGROUP_INVOCATIONS; 3],
        sub_pixel_precision_bits: SUBPIXEL_BITS,
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 8,
        max_draw_indexed_index_value: u32::MAX,
        max_draw_indirect_count: u32::MAX,
        max_sampler_lod_bias: MAX_LOD_BIAS,
        max_sampler_anisotropy: 1.0,
        max_viewports: 1,
        max_viewport_dimensions: [MAX_IMAGE_SIZE; 2],
        viewport_bounds_range: [-2.0 * MAX_IMAGE_SIZE as f32, 2.0 * MAX_IMAGE_SIZE as f32 - 1.0],
        min_memory_map_alignment: ALIGNMENT,
        min_texel_buffer_offset_alignment: 16,
        min_uniform_buffer_offset_alignment: 16,
        min_storage_buffer_offset_alignment: 16,
        min_texel_offset: -32,
        max_texel_offset: 31,
        min_texel_gather_offset: -32,
        max_texel_gather_offset: 31,
        max_framebuffer_width: MAX_IMAGE_SIZE,
        max_framebuffer_height: MAX_IMAGE_SIZE,
        max_framebuffer_layers: MAX_LAYERS,
        framebuffer_color_sample_counts: samples,
        framebuffer_depth_sample_counts: samples,
        framebuffer_stencil_sample_counts: samples,
        // A pass takes its sample count from its attachments.
        framebuffer_no_attachments_sample_counts: vk::SampleCountFlags::TYPE_1,
        max_color_attachments: colors,
        sampled_image_color_sample_counts: samples,
        sampled_image_integer_sample_counts: samples,
        sampled_image_depth_sample_counts: samples,
        sampled_image_stencil_sample_counts: samples,
        storage_image_sample_counts: vk::SampleCountFlags::TYPE_1,
        max_sample_mask_words: 1,
        timestamp_compute_and_graphics: vk::TRUE,
        timestamp_period: 1.0,
        discrete_queue_priorities: 2,
        point_size_range: [1.0, MAX_POINT_SIZE],
        line_width_range: [1.0, MAX_POINT_SIZE],
        point_size_granularity: 2.0 * subpixel,
        line_width_granularity: 2.0 * subpixel,
        strict_lines: vk::FALSE,
        standard_sample_locations: vk::TRUE,
        optimal_buffer_copy_offset_alignment: ALIGNMENT as u64,
        optimal_buffer_copy_row_pitch_alignment: 1,
        non_coherent_atom_size: ALIGNMENT as u64,
        ..Default::default()
    }
}

pub fn get(physical: vk::PhysicalDevice, out: Out<vk::PhysicalDeviceProperties>) {
    let mut all = Default::default();
    get2(physical, &mut all);
    out.set(all.properties);
}

pub fn get2(_: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceProperties2) {
    use vk::{ShaderStageFlags as Stage, SubgroupFeatureFlags as Op};
    let properties = vk::PhysicalDeviceProperties {
        api_version: super::API_VERSION,
        driver_version: DRIVER_VERSION,
        vendor_id: VENDOR_ID,
        device_id: DEVICE_ID,
        device_type: vk::PhysicalDeviceType::CPU,
        pipeline_cache_uuid: driver_uuid(),
        limits: limits(),
        ..Default::default()
    };
    out.properties = properties.device_name(c"tilepipe").expect("the name is short");
    let moves = Op::SHUFFLE | Op::SHUFFLE_RELATIVE | Op::QUAD;
    let subgroup = vk::PhysicalDeviceSubgroupProperties::default()
        .subgroup_size(LANES as u32)
        .supported_stages(Stage::VERTEX | Stage::FRAGMENT | Stage::COMPUTE)
        .supported_operations(Op::BASIC | Op::VOTE | Op::ARITHMETIC | Op::BALLOT | Op::CLUSTERED | moves)
        .quad_operations_in_all_stages(true);
    let ids = vk::PhysicalDeviceIDProperties::default().device_uuid(*b"tilepipe device ").driver_uuid(driver_uuid());
    let sizes = vk::PhysicalDeviceMaintenance3Properties::default()
        .max_per_set_descriptors(SetLayout::MAX_DESCRIPTORS)
        .max_memory_allocation_size(MAX_ALLOCATION_BYTES);
    let points = vk::PhysicalDevicePointClippingProperties::default()
        .point_clipping_behavior(vk::PointClippingBehavior::USER_CLIP_PLANES_ONLY);
    // SAFETY: valid usage.
    unsafe {
        fill_extension(out.p_next, subgroup);
        fill_extension(out.p_next, ids);
        fill_extension(out.p_next, sizes);
        fill_extension(out.p_next, points);
        fill_extension(out.p_next, vk::PhysicalDeviceMultiviewProperties::default());
        fill_extension(out.p_next, vk::PhysicalDeviceProtectedMemoryProperties::default());
    }
}

//! The property structures of promoted extensions, each a copy of some fields of a core version's.

use super::limits::Properties;
use crate::abi::fill_extension;
use ash::vk;
use std::ffi::c_void;

macro_rules! copies {
    ($($name:ident from $version:ident { $($field:ident)* })*) => {
        /// # Safety
        /// `next` starts a valid, writable chain.
        pub unsafe fn fill(next: *mut c_void, all: &Properties) {
            // SAFETY: `next` starts a valid, writable chain.
            unsafe { $(fill_extension(next, vk::$name { $($field: all.$version.$field,)* ..Default::default() });)* }
        }
    };
}

copies! {
    PhysicalDeviceIDProperties from v11 { device_uuid driver_uuid device_luid device_node_mask device_luid_valid }
    PhysicalDevicePointClippingProperties from v11 { point_clipping_behavior }
    PhysicalDeviceMultiviewProperties from v11 { max_multiview_view_count max_multiview_instance_index }
    PhysicalDeviceProtectedMemoryProperties from v11 { protected_no_fault }
    PhysicalDeviceMaintenance3Properties from v11 { max_per_set_descriptors max_memory_allocation_size }
    PhysicalDeviceDriverProperties from v12 { driver_id driver_name driver_info conformance_version }
    PhysicalDeviceFloatControlsProperties from v12 { denorm_behavior_independence rounding_mode_independence
        shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
        shader_signed_zero_inf_nan_preserve_float64 shader_denorm_preserve_float16 shader_denorm_preserve_float32
        shader_denorm_preserve_float64 shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32
        shader_denorm_flush_to_zero_float64 shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32
        shader_rounding_mode_rte_float64 shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32
        shader_rounding_mode_rtz_float64 }
    PhysicalDeviceDescriptorIndexingProperties from v12 { max_update_after_bind_descriptors_in_all_pools
        shader_uniform_buffer_array_non_uniform_indexing_native shader_sampled_image_array_non_uniform_indexing_native
        shader_storage_buffer_array_non_uniform_indexing_native shader_storage_image_array_non_uniform_indexing_native
        shader_input_attachment_array_non_uniform_indexing_native robust_buffer_access_update_after_bind
        quad_divergent_implicit_lod max_per_stage_descriptor_update_after_bind_samplers
        max_per_stage_descriptor_update_after_bind_uniform_buffers
        max_per_stage_descriptor_update_after_bind_storage_buffers
        max_per_stage_descriptor_update_after_bind_sampled_images
        max_per_stage_descriptor_update_after_bind_storage_images
        max_per_stage_descriptor_update_after_bind_input_attachments max_per_stage_update_after_bind_resources
        max_descriptor_set_update_after_bind_samplers max_descriptor_set_update_after_bind_uniform_buffers
        max_descriptor_set_update_after_bind_uniform_buffers_dynamic
        max_descriptor_set_update_after_bind_storage_buffers
        max_descriptor_set_update_after_bind_storage_buffers_dynamic max_descriptor_set_update_after_bind_sampled_images
        max_descriptor_set_update_after_bind_storage_images max_descriptor_set_update_after_bind_input_attachments }
    PhysicalDeviceDepthStencilResolveProperties from v12 { supported_depth_resolve_modes supported_stencil_resolve_modes
        independent_resolve_none independent_resolve }
    PhysicalDeviceSamplerFilterMinmaxProperties from v12 { filter_minmax_single_component_formats
        filter_minmax_image_component_mapping }
    PhysicalDeviceTimelineSemaphoreProperties from v12 { max_timeline_semaphore_value_difference }
    PhysicalDeviceSubgroupSizeControlProperties from v13 { min_subgroup_size max_subgroup_size
        max_compute_workgroup_subgroups required_subgroup_size_stages }
    PhysicalDeviceInlineUniformBlockProperties from v13 { max_inline_uniform_block_size
        max_per_stage_descriptor_inline_uniform_blocks max_per_stage_descriptor_update_after_bind_inline_uniform_blocks
        max_descriptor_set_inline_uniform_blocks max_descriptor_set_update_after_bind_inline_uniform_blocks }
    PhysicalDeviceShaderIntegerDotProductProperties from v13 { integer_dot_product8_bit_unsigned_accelerated
        integer_dot_product8_bit_signed_accelerated integer_dot_product8_bit_mixed_signedness_accelerated
        integer_dot_product4x8_bit_packed_unsigned_accelerated integer_dot_product4x8_bit_packed_signed_accelerated
        integer_dot_product4x8_bit_packed_mixed_signedness_accelerated integer_dot_product16_bit_unsigned_accelerated
        integer_dot_product16_bit_signed_accelerated integer_dot_product16_bit_mixed_signedness_accelerated
        integer_dot_product32_bit_unsigned_accelerated integer_dot_product32_bit_signed_accelerated
        integer_dot_product32_bit_mixed_signedness_accelerated integer_dot_product64_bit_unsigned_accelerated
        integer_dot_product64_bit_signed_accelerated integer_dot_product64_bit_mixed_signedness_accelerated
        integer_dot_product_accumulating_saturating8_bit_unsigned_accelerated
        integer_dot_product_accumulating_saturating8_bit_signed_accelerated
        integer_dot_product_accumulating_saturating8_bit_mixed_signedness_accelerated
        integer_dot_product_accumulating_saturating4x8_bit_packed_unsigned_accelerated
        integer_dot_product_accumulating_saturating4x8_bit_packed_signed_accelerated
        integer_dot_product_accumulating_saturating4x8_bit_packed_mixed_signedness_accelerated
        integer_dot_product_accumulating_saturating16_bit_unsigned_accelerated
        integer_dot_product_accumulating_saturating16_bit_signed_accelerated
        integer_dot_product_accumulating_saturating16_bit_mixed_signedness_accelerated
        integer_dot_product_accumulating_saturating32_bit_unsigned_accelerated
        integer_dot_product_accumulating_saturating32_bit_signed_accelerated
        integer_dot_product_accumulating_saturating32_bit_mixed_signedness_accelerated
        integer_dot_product_accumulating_saturating64_bit_unsigned_accelerated
        integer_dot_product_accumulating_saturating64_bit_signed_accelerated
        integer_dot_product_accumulating_saturating64_bit_mixed_signedness_accelerated }
    PhysicalDeviceTexelBufferAlignmentProperties from v13 { storage_texel_buffer_offset_alignment_bytes
        storage_texel_buffer_offset_single_texel_alignment uniform_texel_buffer_offset_alignment_bytes
        uniform_texel_buffer_offset_single_texel_alignment }
    PhysicalDeviceMaintenance4Properties from v13 { max_buffer_size }
    PhysicalDeviceLineRasterizationPropertiesKHR from v14 { line_sub_pixel_precision_bits }
    PhysicalDeviceVertexAttributeDivisorPropertiesKHR from v14 { max_vertex_attrib_divisor supports_non_zero_first_instance }
    PhysicalDeviceVertexAttributeDivisorPropertiesEXT from v14 { max_vertex_attrib_divisor }
    PhysicalDevicePushDescriptorPropertiesKHR from v14 { max_push_descriptors }
    PhysicalDeviceMaintenance5PropertiesKHR from v14 { early_fragment_multisample_coverage_after_sample_counting
        early_fragment_sample_mask_test_before_sample_counting depth_stencil_swizzle_one_support polygon_mode_point_size
        non_strict_single_pixel_wide_lines_use_parallelogram non_strict_wide_lines_use_parallelogram }
    PhysicalDeviceMaintenance6PropertiesKHR from v14 { block_texel_view_compatible_multiple_layers
        max_combined_image_sampler_descriptor_count fragment_shading_rate_clamp_combiner_inputs }
    PhysicalDevicePipelineRobustnessPropertiesEXT from v14 { default_robustness_storage_buffers
        default_robustness_uniform_buffers default_robustness_vertex_inputs default_robustness_images }
}

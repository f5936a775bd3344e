//! The structures in which features are asked about and asked for, each with all its fields.

use ash::vk;
use std::mem::offset_of;

/// The name of each feature of a structure, with its offset.
pub type Fields = &'static [(&'static str, usize)];

macro_rules! structs {
    (@fields $name:ident { $($field:ident)* }) => { &[$((stringify!($field), offset_of!(vk::$name, $field))),*] };
    ($core:ident $core_fields:tt $($name:ident $fields:tt)*) => {
        pub const CORE: Fields = structs!(@fields $core $core_fields);
        /// The structures that can be in a chain.
        pub const CHAINED: &[(vk::StructureType, Fields)] =
            &[$((<vk::$name as vk::TaggedStructure>::STRUCTURE_TYPE, structs!(@fields $name $fields))),*];
    };
}

structs! {
    PhysicalDeviceFeatures { robust_buffer_access full_draw_index_uint32 image_cube_array independent_blend
        geometry_shader tessellation_shader sample_rate_shading dual_src_blend logic_op multi_draw_indirect
        draw_indirect_first_instance depth_clamp depth_bias_clamp fill_mode_non_solid depth_bounds wide_lines
        large_points alpha_to_one multi_viewport sampler_anisotropy texture_compression_etc2
        texture_compression_astc_ldr texture_compression_bc occlusion_query_precise pipeline_statistics_query
        vertex_pipeline_stores_and_atomics fragment_stores_and_atomics shader_tessellation_and_geometry_point_size
        shader_image_gather_extended shader_storage_image_extended_formats shader_storage_image_multisample
        shader_storage_image_read_without_format shader_storage_image_write_without_format
        shader_uniform_buffer_array_dynamic_indexing shader_sampled_image_array_dynamic_indexing
        shader_storage_buffer_array_dynamic_indexing shader_storage_image_array_dynamic_indexing shader_clip_distance
        shader_cull_distance shader_float64 shader_int64 shader_int16 shader_resource_residency shader_resource_min_lod
        sparse_binding sparse_residency_buffer sparse_residency_image2_d sparse_residency_image3_d
        sparse_residency2_samples sparse_residency4_samples sparse_residency8_samples sparse_residency16_samples
        sparse_residency_aliased variable_multisample_rate inherited_queries }
    PhysicalDeviceVulkan11Features { storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access
        storage_push_constant16 storage_input_output16 multiview multiview_geometry_shader multiview_tessellation_shader
        variable_pointers_storage_buffer variable_pointers protected_memory sampler_ycbcr_conversion
        shader_draw_parameters }
    PhysicalDeviceVulkan12Features { sampler_mirror_clamp_to_edge draw_indirect_count storage_buffer8_bit_access
        uniform_and_storage_buffer8_bit_access storage_push_constant8 shader_buffer_int64_atomics
        shader_shared_int64_atomics shader_float16 shader_int8 descriptor_indexing
        shader_input_attachment_array_dynamic_indexing shader_uniform_texel_buffer_array_dynamic_indexing
        shader_storage_texel_buffer_array_dynamic_indexing shader_uniform_buffer_array_non_uniform_indexing
        shader_sampled_image_array_non_uniform_indexing shader_storage_buffer_array_non_uniform_indexing
        shader_storage_image_array_non_uniform_indexing shader_input_attachment_array_non_uniform_indexing
        shader_uniform_texel_buffer_array_non_uniform_indexing shader_storage_texel_buffer_array_non_uniform_indexing
        descriptor_binding_uniform_buffer_update_after_bind descriptor_binding_sampled_image_update_after_bind
        descriptor_binding_storage_image_update_after_bind descriptor_binding_storage_buffer_update_after_bind
        descriptor_binding_uniform_texel_buffer_update_after_bind
        descriptor_binding_storage_texel_buffer_update_after_bind descriptor_binding_update_unused_while_pending
        descriptor_binding_partially_bound descriptor_binding_variable_descriptor_count runtime_descriptor_array
        sampler_filter_minmax scalar_block_layout imageless_framebuffer uniform_buffer_standard_layout
        shader_subgroup_extended_types separate_depth_stencil_layouts host_query_reset timeline_semaphore
        buffer_device_address buffer_device_address_capture_replay buffer_device_address_multi_device
        vulkan_memory_model vulkan_memory_model_device_scope vulkan_memory_model_availability_visibility_chains
        shader_output_viewport_index shader_output_layer subgroup_broadcast_dynamic_id }
    PhysicalDeviceVulkan13Features { robust_image_access inline_uniform_block
        descriptor_binding_inline_uniform_block_update_after_bind pipeline_creation_cache_control private_data
        shader_demote_to_helper_invocation shader_terminate_invocation subgroup_size_control compute_full_subgroups
        synchronization2 texture_compression_astc_hdr shader_zero_initialize_workgroup_memory dynamic_rendering
        shader_integer_dot_product maintenance4 }
    PhysicalDevice16BitStorageFeatures { storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access
        storage_push_constant16 storage_input_output16 }
    PhysicalDeviceMultiviewFeatures { multiview multiview_geometry_shader multiview_tessellation_shader }
    PhysicalDeviceVariablePointersFeatures { variable_pointers_storage_buffer variable_pointers }
    PhysicalDeviceProtectedMemoryFeatures { protected_memory }
    PhysicalDeviceSamplerYcbcrConversionFeatures { sampler_ycbcr_conversion }
    PhysicalDeviceShaderDrawParametersFeatures { shader_draw_parameters }
    PhysicalDevice8BitStorageFeatures { storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access
        storage_push_constant8 }
    PhysicalDeviceShaderAtomicInt64Features { shader_buffer_int64_atomics shader_shared_int64_atomics }
    PhysicalDeviceShaderFloat16Int8Features { shader_float16 shader_int8 }
    PhysicalDeviceDescriptorIndexingFeatures { shader_input_attachment_array_dynamic_indexing
        shader_uniform_texel_buffer_array_dynamic_indexing shader_storage_texel_buffer_array_dynamic_indexing
        shader_uniform_buffer_array_non_uniform_indexing shader_sampled_image_array_non_uniform_indexing
        shader_storage_buffer_array_non_uniform_indexing shader_storage_image_array_non_uniform_indexing
        shader_input_attachment_array_non_uniform_indexing shader_uniform_texel_buffer_array_non_uniform_indexing
        shader_storage_texel_buffer_array_non_uniform_indexing descriptor_binding_uniform_buffer_update_after_bind
        descriptor_binding_sampled_image_update_after_bind descriptor_binding_storage_image_update_after_bind
        descriptor_binding_storage_buffer_update_after_bind descriptor_binding_uniform_texel_buffer_update_after_bind
        descriptor_binding_storage_texel_buffer_update_after_bind descriptor_binding_update_unused_while_pending
        descriptor_binding_partially_bound descriptor_binding_variable_descriptor_count runtime_descriptor_array }
    PhysicalDeviceScalarBlockLayoutFeatures { scalar_block_layout }
    PhysicalDeviceImagelessFramebufferFeatures { imageless_framebuffer }
    PhysicalDeviceUniformBufferStandardLayoutFeatures { uniform_buffer_standard_layout }
    PhysicalDeviceShaderSubgroupExtendedTypesFeatures { shader_subgroup_extended_types }
    PhysicalDeviceSeparateDepthStencilLayoutsFeatures { separate_depth_stencil_layouts }
    PhysicalDeviceHostQueryResetFeatures { host_query_reset }
    PhysicalDeviceTimelineSemaphoreFeatures { timeline_semaphore }
    PhysicalDeviceBufferDeviceAddressFeatures { buffer_device_address buffer_device_address_capture_replay
        buffer_device_address_multi_device }
    PhysicalDeviceVulkanMemoryModelFeatures { vulkan_memory_model vulkan_memory_model_device_scope
        vulkan_memory_model_availability_visibility_chains }
    PhysicalDeviceImageRobustnessFeatures { robust_image_access }
    PhysicalDeviceInlineUniformBlockFeatures { inline_uniform_block
        descriptor_binding_inline_uniform_block_update_after_bind }
    PhysicalDevicePipelineCreationCacheControlFeatures { pipeline_creation_cache_control }
    PhysicalDevicePrivateDataFeatures { private_data }
    PhysicalDeviceShaderDemoteToHelperInvocationFeatures { shader_demote_to_helper_invocation }
    PhysicalDeviceShaderTerminateInvocationFeatures { shader_terminate_invocation }
    PhysicalDeviceSubgroupSizeControlFeatures { subgroup_size_control compute_full_subgroups }
    PhysicalDeviceSynchronization2Features { synchronization2 }
    PhysicalDeviceTextureCompressionASTCHDRFeatures { texture_compression_astc_hdr }
    PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures { shader_zero_initialize_workgroup_memory }
    PhysicalDeviceDynamicRenderingFeatures { dynamic_rendering }
    PhysicalDeviceShaderIntegerDotProductFeatures { shader_integer_dot_product }
    PhysicalDeviceMaintenance4Features { maintenance4 }
    PhysicalDeviceMaintenance5FeaturesKHR { maintenance5 }
    PhysicalDeviceIndexTypeUint8FeaturesKHR { index_type_uint8 }
    PhysicalDeviceLineRasterizationFeaturesKHR { rectangular_lines bresenham_lines smooth_lines
        stippled_rectangular_lines stippled_bresenham_lines stippled_smooth_lines }
    PhysicalDeviceVertexAttributeDivisorFeaturesKHR { vertex_attribute_instance_rate_divisor
        vertex_attribute_instance_rate_zero_divisor }
    PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR { workgroup_memory_explicit_layout
        workgroup_memory_explicit_layout_scalar_block_layout workgroup_memory_explicit_layout8_bit_access
        workgroup_memory_explicit_layout16_bit_access }
    PhysicalDeviceShaderClockFeaturesKHR { shader_subgroup_clock shader_device_clock }
    PhysicalDevicePresentIdFeaturesKHR { present_id }
    PhysicalDevicePresentWaitFeaturesKHR { present_wait }
    PhysicalDevice4444FormatsFeaturesEXT { format_a4r4g4b4 format_a4b4g4r4 }
    PhysicalDeviceBorderColorSwizzleFeaturesEXT { border_color_swizzle border_color_swizzle_from_image }
    PhysicalDeviceColorWriteEnableFeaturesEXT { color_write_enable }
    PhysicalDeviceCustomBorderColorFeaturesEXT { custom_border_colors custom_border_color_without_format }
    PhysicalDeviceDepthClipControlFeaturesEXT { depth_clip_control }
    PhysicalDeviceDepthClipEnableFeaturesEXT { depth_clip_enable }
    PhysicalDeviceExtendedDynamicStateFeaturesEXT { extended_dynamic_state }
    PhysicalDeviceExtendedDynamicState2FeaturesEXT { extended_dynamic_state2 extended_dynamic_state2_logic_op
        extended_dynamic_state2_patch_control_points }
    PhysicalDeviceHostImageCopyFeaturesEXT { host_image_copy }
    PhysicalDeviceImage2DViewOf3DFeaturesEXT { image2_d_view_of3_d sampler2_d_view_of3_d }
    PhysicalDeviceImageViewMinLodFeaturesEXT { min_lod }
    PhysicalDeviceNonSeamlessCubeMapFeaturesEXT { non_seamless_cube_map }
    PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT { primitive_topology_list_restart
        primitive_topology_patch_list_restart }
    PhysicalDeviceProvokingVertexFeaturesEXT { provoking_vertex_last transform_feedback_preserves_provoking_vertex }
    PhysicalDeviceRobustness2FeaturesEXT { robust_buffer_access2 robust_image_access2 null_descriptor }
    PhysicalDeviceShaderAtomicFloatFeaturesEXT { shader_buffer_float32_atomics shader_buffer_float32_atomic_add
        shader_buffer_float64_atomics shader_buffer_float64_atomic_add shader_shared_float32_atomics
        shader_shared_float32_atomic_add shader_shared_float64_atomics shader_shared_float64_atomic_add
        shader_image_float32_atomics shader_image_float32_atomic_add sparse_image_float32_atomics
        sparse_image_float32_atomic_add }
    PhysicalDeviceShaderAtomicFloat2FeaturesEXT { shader_buffer_float16_atomics shader_buffer_float16_atomic_add
        shader_buffer_float16_atomic_min_max shader_buffer_float32_atomic_min_max shader_buffer_float64_atomic_min_max
        shader_shared_float16_atomics shader_shared_float16_atomic_add shader_shared_float16_atomic_min_max
        shader_shared_float32_atomic_min_max shader_shared_float64_atomic_min_max shader_image_float32_atomic_min_max
        sparse_image_float32_atomic_min_max }
    PhysicalDeviceShaderImageAtomicInt64FeaturesEXT { shader_image_int64_atomics sparse_image_int64_atomics }
    PhysicalDeviceSwapchainMaintenance1FeaturesEXT { swapchain_maintenance1 }
    PhysicalDeviceTexelBufferAlignmentFeaturesEXT { texel_buffer_alignment }
    PhysicalDeviceVertexInputDynamicStateFeaturesEXT { vertex_input_dynamic_state }
    PhysicalDeviceYcbcr2Plane444FormatsFeaturesEXT { ycbcr2plane444_formats }
    PhysicalDeviceYcbcrImageArraysFeaturesEXT { ycbcr_image_arrays }
    PhysicalDeviceShaderFloatControls2FeaturesKHR { shader_float_controls2 }
    PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR { shader_subgroup_uniform_control_flow }
    PhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT { attachment_feedback_loop_layout }
    PhysicalDeviceAttachmentFeedbackLoopDynamicStateFeaturesEXT { attachment_feedback_loop_dynamic_state }
    PhysicalDeviceBlendOperationAdvancedFeaturesEXT { advanced_blend_coherent_operations }
    PhysicalDeviceConditionalRenderingFeaturesEXT { conditional_rendering inherited_conditional_rendering }
    PhysicalDeviceExtendedDynamicState3FeaturesEXT { extended_dynamic_state3_tessellation_domain_origin
        extended_dynamic_state3_depth_clamp_enable extended_dynamic_state3_polygon_mode
        extended_dynamic_state3_rasterization_samples extended_dynamic_state3_sample_mask
        extended_dynamic_state3_alpha_to_coverage_enable extended_dynamic_state3_alpha_to_one_enable
        extended_dynamic_state3_logic_op_enable extended_dynamic_state3_color_blend_enable
        extended_dynamic_state3_color_blend_equation extended_dynamic_state3_color_write_mask
        extended_dynamic_state3_rasterization_stream extended_dynamic_state3_conservative_rasterization_mode
        extended_dynamic_state3_extra_primitive_overestimation_size extended_dynamic_state3_depth_clip_enable
        extended_dynamic_state3_sample_locations_enable extended_dynamic_state3_color_blend_advanced
        extended_dynamic_state3_provoking_vertex_mode extended_dynamic_state3_line_rasterization_mode
        extended_dynamic_state3_line_stipple_enable extended_dynamic_state3_depth_clip_negative_one_to_one
        extended_dynamic_state3_viewport_w_scaling_enable extended_dynamic_state3_viewport_swizzle
        extended_dynamic_state3_coverage_to_color_enable extended_dynamic_state3_coverage_to_color_location
        extended_dynamic_state3_coverage_modulation_mode extended_dynamic_state3_coverage_modulation_table_enable
        extended_dynamic_state3_coverage_modulation_table extended_dynamic_state3_coverage_reduction_mode
        extended_dynamic_state3_representative_fragment_test_enable extended_dynamic_state3_shading_rate_image_enable }
    PhysicalDeviceFragmentShaderInterlockFeaturesEXT { fragment_shader_sample_interlock fragment_shader_pixel_interlock
        fragment_shader_shading_rate_interlock }
    PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT { graphics_pipeline_library }
    PhysicalDeviceMeshShaderFeaturesEXT { task_shader mesh_shader multiview_mesh_shader
        primitive_fragment_shading_rate_mesh_shader mesh_shader_queries }
    PhysicalDeviceMultiDrawFeaturesEXT { multi_draw }
    PhysicalDevicePrimitivesGeneratedQueryFeaturesEXT { primitives_generated_query
        primitives_generated_query_with_rasterizer_discard primitives_generated_query_with_non_zero_streams }
    PhysicalDeviceTransformFeedbackFeaturesEXT { transform_feedback geometry_streams }
    PhysicalDeviceComputeShaderDerivativesFeaturesNV { compute_derivative_group_quads compute_derivative_group_linear }
    PhysicalDeviceAccelerationStructureFeaturesKHR { acceleration_structure acceleration_structure_capture_replay
        acceleration_structure_indirect_build acceleration_structure_host_commands
        descriptor_binding_acceleration_structure_update_after_bind }
    PhysicalDeviceRayQueryFeaturesKHR { ray_query }
    PhysicalDeviceRayTracingPipelineFeaturesKHR { ray_tracing_pipeline
        ray_tracing_pipeline_shader_group_handle_capture_replay
        ray_tracing_pipeline_shader_group_handle_capture_replay_mixed ray_tracing_pipeline_trace_rays_indirect
        ray_traversal_primitive_culling }
    PhysicalDeviceRayTracingMaintenance1FeaturesKHR { ray_tracing_maintenance1
        ray_tracing_pipeline_trace_rays_indirect2 }
    PhysicalDeviceMeshShaderFeaturesNV { task_shader mesh_shader }
    PhysicalDeviceMaintenance6FeaturesKHR { maintenance6 }
    PhysicalDeviceDynamicRenderingLocalReadFeaturesKHR { dynamic_rendering_local_read }
    PhysicalDeviceDynamicRenderingUnusedAttachmentsFeaturesEXT { dynamic_rendering_unused_attachments }
    PhysicalDeviceGlobalPriorityQueryFeaturesKHR { global_priority_query }
    PhysicalDevicePipelineProtectedAccessFeaturesEXT { pipeline_protected_access }
    PhysicalDevicePipelineRobustnessFeaturesEXT { pipeline_robustness }
    PhysicalDeviceShaderExpectAssumeFeaturesKHR { shader_expect_assume }
    PhysicalDeviceShaderSubgroupRotateFeaturesKHR { shader_subgroup_rotate shader_subgroup_rotate_clustered }
    PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR { shader_maximal_reconvergence }
    PhysicalDeviceShaderQuadControlFeaturesKHR { shader_quad_control }
    PhysicalDeviceCooperativeMatrixFeaturesKHR { cooperative_matrix cooperative_matrix_robust_buffer_access }
    PhysicalDeviceRayTracingPositionFetchFeaturesKHR { ray_tracing_position_fetch }
    PhysicalDeviceShaderObjectFeaturesEXT { shader_object }
    PhysicalDeviceDescriptorBufferFeaturesEXT { descriptor_buffer descriptor_buffer_capture_replay
        descriptor_buffer_image_layout_ignored descriptor_buffer_push_descriptors }
    PhysicalDeviceMutableDescriptorTypeFeaturesEXT { mutable_descriptor_type }
    PhysicalDeviceNestedCommandBufferFeaturesEXT { nested_command_buffer nested_command_buffer_rendering
        nested_command_buffer_simultaneous_use }
    PhysicalDeviceMemoryPriorityFeaturesEXT { memory_priority }
    PhysicalDevicePageableDeviceLocalMemoryFeaturesEXT { pageable_device_local_memory }
    PhysicalDeviceDepthBiasControlFeaturesEXT { depth_bias_control least_representable_value_force_unorm_representation
        float_representation depth_bias_exact }
    PhysicalDeviceFragmentShaderBarycentricFeaturesKHR { fragment_shader_barycentric }
    PhysicalDeviceFragmentShadingRateFeaturesKHR { pipeline_fragment_shading_rate primitive_fragment_shading_rate
        attachment_fragment_shading_rate }
    PhysicalDeviceImageSlicedViewOf3DFeaturesEXT { image_sliced_view_of3_d }
    PhysicalDeviceMultisampledRenderToSingleSampledFeaturesEXT { multisampled_render_to_single_sampled }
    PhysicalDevicePipelineLibraryGroupHandlesFeaturesEXT { pipeline_library_group_handles }
    PhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT { rasterization_order_color_attachment_access
        rasterization_order_depth_attachment_access rasterization_order_stencil_attachment_access }
}

/// The structures that are newer than ash, by their type numbers, with the names of their features in order.
pub const NEWER: &[(i32, &str)] = &[
    (
        55,
        "global_priority_query shader_subgroup_rotate shader_subgroup_rotate_clustered shader_float_controls2
        shader_expect_assume rectangular_lines bresenham_lines smooth_lines stippled_rectangular_lines
        stippled_bresenham_lines stippled_smooth_lines vertex_attribute_instance_rate_divisor
        vertex_attribute_instance_rate_zero_divisor index_type_uint8 dynamic_rendering_local_read maintenance5
        maintenance6 pipeline_protected_access pipeline_robustness host_image_copy push_descriptor",
    ),
    (1_000_135_009, "descriptor_heap descriptor_heap_capture_replay"),
    (1_000_318_006, "device_address_commands"),
    (1_000_387_000, "shader_untyped_pointers"),
    (1_000_495_000, "legacy_vertex_attributes"),
    (1_000_527_000, "unified_image_layouts unified_image_layouts_video"),
    (1_000_549_000, "indirect_memory_copy indirect_memory_to_image_copy"),
    (1_000_558_000, "shader_relaxed_extended_instruction"),
    (1_000_562_000, "maintenance7"),
    (1_000_564_000, "shader_replicated_composites"),
    (1_000_572_000, "device_generated_commands dynamic_generated_pipeline_layout"),
    (1_000_574_000, "maintenance8"),
    (1_000_584_000, "maintenance9"),
    (
        1_000_593_000,
        "cooperative_matrix_workgroup_scope cooperative_matrix_flexible_dimensions cooperative_matrix_reductions
        cooperative_matrix_conversions cooperative_matrix_per_element_operations cooperative_matrix_tensor_addressing
        cooperative_matrix_block_loads",
    ),
    (1_000_616_000, "multisampled_render_to_swapchain"),
    (1_000_620_000, "zero_initialize_device_memory"),
    (1_000_630_000, "maintenance10"),
    (1_000_657_000, "maintenance11"),
    (1_000_678_000, "primitive_restart_index"),
];

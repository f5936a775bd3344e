//! What shaders may do.

use super::area::Offer;
use super::extensions;
use crate::abi::fill_extension;
use crate::physical::limits::Properties;
use crate::registry::properties::{CooperativeMatrix2Properties, DerivativeProperties};
use ash::vk;
use gpu_core::limits::*;
use std::ffi::c_void;

pub const OFFER: Offer = Offer {
    device_extensions: extensions![
        khr::_16bit_storage,
        khr::_8bit_storage,
        khr::buffer_device_address,
        khr::compute_shader_derivatives,
        khr::cooperative_matrix,
        khr::relaxed_block_layout,
        khr::shader_atomic_int64,
        khr::shader_clock,
        khr::shader_expect_assume,
        khr::shader_float16_int8,
        khr::shader_float_controls,
        khr::shader_float_controls2,
        khr::shader_integer_dot_product,
        khr::shader_maximal_reconvergence,
        khr::shader_non_semantic_info,
        khr::shader_quad_control,
        khr::shader_relaxed_extended_instruction,
        khr::shader_subgroup_extended_types,
        khr::shader_subgroup_rotate,
        khr::shader_subgroup_uniform_control_flow,
        khr::shader_terminate_invocation,
        khr::shader_untyped_pointers,
        khr::spirv_1_4,
        khr::storage_buffer_storage_class,
        khr::uniform_buffer_standard_layout,
        khr::variable_pointers,
        khr::vulkan_memory_model,
        khr::workgroup_memory_explicit_layout,
        khr::zero_initialize_workgroup_memory,
        ext::blend_operation_advanced,
        ext::fragment_shader_interlock,
        ext::scalar_block_layout,
        ext::shader_atomic_float,
        ext::shader_atomic_float2,
        ext::shader_demote_to_helper_invocation,
        ext::shader_replicated_composites,
        ext::shader_subgroup_ballot,
        ext::shader_subgroup_vote,
        ext::subgroup_size_control,
        google::decorate_string,
        google::hlsl_functionality1,
        google::user_type,
        nv::compute_shader_derivatives,
        nv::cooperative_matrix2,
    ],
    features: "robust_buffer_access vertex_pipeline_stores_and_atomics fragment_stores_and_atomics
        shader_uniform_buffer_array_dynamic_indexing shader_sampled_image_array_dynamic_indexing
        shader_storage_buffer_array_dynamic_indexing shader_storage_image_array_dynamic_indexing
        shader_input_attachment_array_dynamic_indexing shader_input_attachment_array_non_uniform_indexing
        shader_uniform_texel_buffer_array_dynamic_indexing shader_uniform_texel_buffer_array_non_uniform_indexing
        shader_storage_texel_buffer_array_dynamic_indexing shader_storage_texel_buffer_array_non_uniform_indexing
        shader_uniform_buffer_array_non_uniform_indexing shader_sampled_image_array_non_uniform_indexing
        shader_storage_buffer_array_non_uniform_indexing shader_storage_image_array_non_uniform_indexing
        robust_buffer_access2 buffer_device_address
        shader_int8 shader_int16 shader_int64 shader_float16 shader_float64 shader_integer_dot_product
        storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
        storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8 storage_input_output16
        scalar_block_layout uniform_buffer_standard_layout variable_pointers variable_pointers_storage_buffer
        workgroup_memory_explicit_layout workgroup_memory_explicit_layout_scalar_block_layout
        workgroup_memory_explicit_layout8_bit_access workgroup_memory_explicit_layout16_bit_access
        shader_zero_initialize_workgroup_memory shader_demote_to_helper_invocation shader_terminate_invocation
        vulkan_memory_model vulkan_memory_model_device_scope vulkan_memory_model_availability_visibility_chains
        shader_subgroup_extended_types subgroup_broadcast_dynamic_id subgroup_size_control compute_full_subgroups
        shader_buffer_int64_atomics shader_shared_int64_atomics
        shader_buffer_float16_atomics shader_buffer_float16_atomic_add shader_buffer_float16_atomic_min_max
        shader_shared_float16_atomics shader_shared_float16_atomic_add shader_shared_float16_atomic_min_max
        shader_buffer_float32_atomics shader_buffer_float32_atomic_add shader_buffer_float32_atomic_min_max
        shader_buffer_float64_atomics shader_buffer_float64_atomic_add shader_buffer_float64_atomic_min_max
        shader_image_float32_atomics shader_image_float32_atomic_add shader_image_float32_atomic_min_max
        shader_shared_float32_atomics shader_shared_float32_atomic_add shader_shared_float32_atomic_min_max
        shader_shared_float64_atomics shader_shared_float64_atomic_add shader_shared_float64_atomic_min_max
        fragment_shader_pixel_interlock fragment_shader_sample_interlock fragment_shader_shading_rate_interlock
        compute_derivative_group_quads compute_derivative_group_linear shader_subgroup_clock shader_device_clock
        shader_subgroup_uniform_control_flow shader_float_controls2 advanced_blend_coherent_operations
        shader_expect_assume shader_subgroup_rotate shader_subgroup_rotate_clustered shader_maximal_reconvergence
        shader_quad_control shader_relaxed_extended_instruction shader_untyped_pointers shader_replicated_composites
        cooperative_matrix cooperative_matrix_robust_buffer_access cooperative_matrix_reductions
        cooperative_matrix_conversions cooperative_matrix_per_element_operations",
    properties,
    extension_properties,
    ..Offer::NOTHING
};

fn properties(all: &mut Properties) {
    let limits = &mut all.limits;
    limits.max_compute_shared_memory_size = MAX_WORKGROUP_BYTES;
    limits.max_compute_work_group_count = [MAX_WORKGROUP_COUNT; 3];
    limits.max_compute_work_group_invocations = MAX_WORKGROUP_INVOCATIONS;
    limits.max_compute_work_group_size = [MAX_WORKGROUP_INVOCATIONS; 3];
    use vk::{ShaderStageFlags as Stage, SubgroupFeatureFlags as Op};
    let moves = Op::SHUFFLE | Op::SHUFFLE_RELATIVE | Op::QUAD | Op::ROTATE_KHR | Op::ROTATE_CLUSTERED_KHR;
    all.v11.subgroup_size = SUBGROUP_SIZE as u32;
    all.v11.subgroup_supported_stages = Stage::VERTEX | Stage::FRAGMENT | Stage::COMPUTE;
    all.v11.subgroup_supported_operations = Op::BASIC | Op::VOTE | Op::ARITHMETIC | Op::BALLOT | Op::CLUSTERED | moves;
    all.v11.subgroup_quad_operations_in_all_stages = vk::TRUE;
    (all.v13.min_subgroup_size, all.v13.max_subgroup_size) = (SUBGROUP_SIZE as u32, SUBGROUP_SIZE as u32);
    all.v13.max_compute_workgroup_subgroups = MAX_WORKGROUP_INVOCATIONS / SUBGROUP_SIZE as u32;
    all.v13.required_subgroup_size_stages = all.v11.subgroup_supported_stages;
    all.v12 = all
        .v12
        .denorm_behavior_independence(vk::ShaderFloatControlsIndependence::ALL)
        .rounding_mode_independence(vk::ShaderFloatControlsIndependence::ALL)
        .shader_signed_zero_inf_nan_preserve_float16(true)
        .shader_signed_zero_inf_nan_preserve_float32(true)
        .shader_signed_zero_inf_nan_preserve_float64(true)
        .shader_denorm_preserve_float16(true)
        .shader_denorm_preserve_float32(true)
        .shader_denorm_preserve_float64(true)
        .shader_denorm_flush_to_zero_float16(true)
        .shader_denorm_flush_to_zero_float32(true)
        .shader_denorm_flush_to_zero_float64(true)
        .shader_rounding_mode_rtz_float16(true)
        .shader_rounding_mode_rtz_float32(true)
        .shader_rounding_mode_rtz_float64(true)
        .shader_rounding_mode_rte_float16(true)
        .shader_rounding_mode_rte_float32(true)
        .shader_rounding_mode_rte_float64(true);
}

unsafe fn extension_properties(next: *mut c_void) {
    let blend = vk::PhysicalDeviceBlendOperationAdvancedPropertiesEXT::default()
        .advanced_blend_max_color_attachments(MAX_COLOR_ATTACHMENTS as u32)
        .advanced_blend_independent_blend(true)
        .advanced_blend_non_premultiplied_src_color(true)
        .advanced_blend_non_premultiplied_dst_color(true)
        .advanced_blend_correlated_overlap(true)
        .advanced_blend_all_operations(true);
    let derivatives = DerivativeProperties { mesh_and_task_shader_derivatives: vk::TRUE, ..Default::default() };
    let matrices = vk::PhysicalDeviceCooperativeMatrixPropertiesKHR::default()
        .cooperative_matrix_supported_stages(vk::ShaderStageFlags::COMPUTE);
    // SAFETY: the chain is valid and writable.
    unsafe {
        fill_extension(next, blend);
        fill_extension(next, CooperativeMatrix2Properties::default());
        fill_extension(next, derivatives);
        fill_extension(next, matrices);
    }
}

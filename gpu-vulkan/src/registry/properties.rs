//! The properties of Vulkan 1.4, and of the small extensions that are newer than ash.

use super::tagged::tagged;
use ash::vk::{self, Bool32, PipelineRobustnessBufferBehaviorEXT as BufferBehavior};
use std::ffi::c_void;

tagged! {
    Vulkan14Properties = 56 {
        line_sub_pixel_precision_bits: u32, max_vertex_attrib_divisor: u32, supports_non_zero_first_instance: Bool32,
        max_push_descriptors: u32, dynamic_rendering_local_read_depth_stencil_attachments: Bool32,
        dynamic_rendering_local_read_multisampled_attachments: Bool32,
        early_fragment_multisample_coverage_after_sample_counting: Bool32,
        early_fragment_sample_mask_test_before_sample_counting: Bool32, depth_stencil_swizzle_one_support: Bool32,
        polygon_mode_point_size: Bool32, non_strict_single_pixel_wide_lines_use_parallelogram: Bool32,
        non_strict_wide_lines_use_parallelogram: Bool32, block_texel_view_compatible_multiple_layers: Bool32,
        max_combined_image_sampler_descriptor_count: u32, fragment_shading_rate_clamp_combiner_inputs: Bool32,
        default_robustness_storage_buffers: BufferBehavior, default_robustness_uniform_buffers: BufferBehavior,
        default_robustness_vertex_inputs: BufferBehavior, default_robustness_images: vk::PipelineRobustnessImageBehaviorEXT,
        copy_src_layout_count: u32, p_copy_src_layouts: *mut vk::ImageLayout, copy_dst_layout_count: u32,
        p_copy_dst_layouts: *mut vk::ImageLayout, optimal_tiling_layout_uuid: [u8; vk::UUID_SIZE],
        identical_memory_type_requirements: Bool32,
    }
    CopyMemoryIndirectProperties = 1_000_426_001 { supported_queues: vk::QueueFlags }
    LegacyVertexAttributesProperties = 1_000_495_001 { native_unaligned_performance: Bool32 }
    DerivativeProperties = 1_000_511_000 { mesh_and_task_shader_derivatives: Bool32 }
    Maintenance7Properties = 1_000_562_001 {
        robust_fragment_shading_rate_attachment_access: Bool32, separate_depth_stencil_attachment_access: Bool32,
        max_dynamic_buffers: [u32; 3], max_update_after_bind_dynamic_buffers: [u32; 3],
    }
    LayeredApiPropertiesList = 1_000_562_002 { layered_api_count: u32, p_layered_apis: *mut c_void }
    Maintenance9Properties = 1_000_584_001 { image_2d_view_of_3d_sparse: Bool32, default_vertex_attribute_value: u32 }
    OwnershipTransferProperties = 1_000_584_002 { optimal_image_transfer_to_queue_families: u32 }
    CooperativeMatrix2Properties = 1_000_593_002 {
        max_workgroup_size: u32, max_flexible_dimension: u32, reserved_shared_memory: u32,
    }
    SwapchainFlagsCapabilities = 1_000_616_001 { supported_flags: vk::SwapchainCreateFlagsKHR }
    Maintenance10Properties = 1_000_630_001 {
        rgba4_opaque_black_swizzled: Bool32, resolve_srgb_format_applies_transfer_function: Bool32,
        resolve_srgb_format_supports_transfer_function_control: Bool32,
    }
    TransferGranularityProperties = 1_000_657_001 { granularity: vk::Extent3D }
}

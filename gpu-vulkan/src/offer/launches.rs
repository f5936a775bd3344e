//! Ray queries and ray-tracing pipelines.

use super::area::Offer;
use super::extensions;
use crate::abi::fill_extension;
use crate::physical::limits::Properties;
use ash::vk;
use gpu_runtime::rays::{HANDLE_BYTES, MAX_ATTRIBUTE_BYTES, MAX_INVOCATIONS, MAX_RECURSION_DEPTH, STAGES};
use std::ffi::c_void;

pub const OFFER: Offer = Offer {
    device_extensions: extensions![
        khr::ray_query,
        khr::ray_tracing_maintenance1,
        khr::ray_tracing_pipeline,
        khr::ray_tracing_position_fetch,
        ext::pipeline_library_group_handles,
    ],
    features: "ray_query ray_tracing_pipeline ray_traversal_primitive_culling ray_tracing_maintenance1
        ray_tracing_pipeline_trace_rays_indirect ray_tracing_pipeline_trace_rays_indirect2
        ray_tracing_pipeline_shader_group_handle_capture_replay
        ray_tracing_pipeline_shader_group_handle_capture_replay_mixed
        ray_tracing_position_fetch pipeline_library_group_handles",
    properties,
    extension_properties,
    ..Offer::NOTHING
};

fn properties(all: &mut Properties) {
    all.v11.subgroup_supported_stages |= STAGES;
    all.v13.required_subgroup_size_stages |= STAGES;
}

unsafe fn extension_properties(next: *mut c_void) {
    let properties = vk::PhysicalDeviceRayTracingPipelinePropertiesKHR::default()
        .shader_group_handle_size(HANDLE_BYTES as u32)
        .shader_group_handle_capture_replay_size(HANDLE_BYTES as u32)
        .shader_group_handle_alignment(16)
        .shader_group_base_alignment(32)
        .max_shader_group_stride(1 << 14)
        .max_ray_recursion_depth(MAX_RECURSION_DEPTH)
        .max_ray_dispatch_invocation_count(MAX_INVOCATIONS)
        .max_ray_hit_attribute_size(MAX_ATTRIBUTE_BYTES);
    // SAFETY: the chain is valid and writable.
    unsafe { fill_extension(next, properties) }
}

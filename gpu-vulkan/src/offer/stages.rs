//! The stages between the vertex shader and the rasterizer, and what records and counts their primitives.

use super::area::Offer;
use super::extensions;
use crate::abi::fill_extension;
use crate::physical::limits::Properties;
use ash::vk;
use gpu_core::limits::*;
use std::ffi::c_void;

pub const OFFER: Offer = Offer {
    device_extensions: extensions![
        ext::mesh_shader,
        ext::primitives_generated_query,
        ext::transform_feedback,
        nv::mesh_shader
    ],
    features: "tessellation_shader geometry_shader shader_tessellation_and_geometry_point_size
        multiview_geometry_shader multiview_tessellation_shader primitive_topology_patch_list_restart
        transform_feedback geometry_streams transform_feedback_preserves_provoking_vertex
        primitives_generated_query primitives_generated_query_with_rasterizer_discard
        primitives_generated_query_with_non_zero_streams pipeline_statistics_query
        task_shader mesh_shader multiview_mesh_shader mesh_shader_queries",
    properties,
    extension_properties,
    ..Offer::NOTHING
};

/// The components of a vertex between any two stages.
const COMPONENTS: u32 = 4 * MAX_LOCATIONS;
/// The components that one invocation of a geometry shader emits in all.
const EMITTED_COMPONENTS: u32 = 1024;

/// Programs make a mask of all views as `(1 << count) - 1`, which overflows at 32.
const MESH_VIEWS: u32 = 31;

fn properties(all: &mut Properties) {
    use vk::ShaderStageFlags as Stages;
    let limits = &mut all.limits;
    limits.max_tessellation_generation_level = MAX_TESSELLATION_LEVEL;
    limits.max_tessellation_patch_size = MAX_PATCH_VERTICES;
    limits.max_tessellation_control_per_vertex_input_components = COMPONENTS;
    limits.max_tessellation_control_per_vertex_output_components = COMPONENTS;
    limits.max_tessellation_control_per_patch_output_components = COMPONENTS;
    limits.max_tessellation_control_total_output_components = MAX_PATCH_VERTICES * COMPONENTS;
    limits.max_tessellation_evaluation_input_components = COMPONENTS;
    limits.max_tessellation_evaluation_output_components = COMPONENTS;
    limits.max_geometry_shader_invocations = MAX_GEOMETRY_INVOCATIONS;
    limits.max_geometry_input_components = COMPONENTS;
    limits.max_geometry_output_components = COMPONENTS;
    limits.max_geometry_output_vertices = MAX_GEOMETRY_VERTICES;
    limits.max_geometry_total_output_components = EMITTED_COMPONENTS;
    all.v11.subgroup_supported_stages |= Stages::ALL_GRAPHICS | Stages::TASK_EXT | Stages::MESH_EXT;
    all.v13.required_subgroup_size_stages = all.v11.subgroup_supported_stages;
}

fn mesh_properties() -> vk::PhysicalDeviceMeshShaderPropertiesEXT<'static> {
    let (size, count) = ([MAX_WORKGROUP_INVOCATIONS; 3], [MAX_WORKGROUP_COUNT; 3]);
    let (handed_on, output_bytes) = (MAX_TASK_PAYLOAD_BYTES + MAX_WORKGROUP_BYTES, MAX_MESH_OUTPUTS * COMPONENTS);
    vk::PhysicalDeviceMeshShaderPropertiesEXT::default()
        .max_task_work_group_total_count(MAX_MESH_WORKGROUPS)
        .max_task_work_group_count(count)
        .max_task_work_group_invocations(MAX_WORKGROUP_INVOCATIONS)
        .max_task_work_group_size(size)
        .max_task_payload_size(MAX_TASK_PAYLOAD_BYTES)
        .max_task_shared_memory_size(MAX_WORKGROUP_BYTES)
        .max_task_payload_and_shared_memory_size(handed_on)
        .max_mesh_work_group_total_count(MAX_MESH_WORKGROUPS)
        .max_mesh_work_group_count(count)
        .max_mesh_work_group_invocations(MAX_WORKGROUP_INVOCATIONS)
        .max_mesh_work_group_size(size)
        .max_mesh_shared_memory_size(MAX_WORKGROUP_BYTES)
        .max_mesh_payload_and_shared_memory_size(handed_on)
        .max_mesh_output_memory_size(output_bytes)
        .max_mesh_payload_and_output_memory_size(MAX_TASK_PAYLOAD_BYTES + output_bytes)
        .max_mesh_output_components(COMPONENTS)
        .max_mesh_output_vertices(MAX_MESH_OUTPUTS)
        .max_mesh_output_primitives(MAX_MESH_OUTPUTS)
        .max_mesh_output_layers(MAX_LAYERS)
        .max_mesh_multiview_view_count(MESH_VIEWS)
        .mesh_output_per_vertex_granularity(1)
        .mesh_output_per_primitive_granularity(1)
        .max_preferred_task_work_group_invocations(4 * SUBGROUP_SIZE as u32)
        .max_preferred_mesh_work_group_invocations(4 * SUBGROUP_SIZE as u32)
        .prefers_local_invocation_vertex_output(true)
        .prefers_local_invocation_primitive_output(true)
        .prefers_compact_vertex_output(true)
        .prefers_compact_primitive_output(true)
}

fn older_mesh_properties() -> vk::PhysicalDeviceMeshShaderPropertiesNV<'static> {
    let newer = mesh_properties();
    vk::PhysicalDeviceMeshShaderPropertiesNV::default()
        .max_draw_mesh_tasks_count(MAX_WORKGROUP_COUNT)
        .max_task_work_group_invocations(newer.max_task_work_group_invocations)
        .max_task_work_group_size(newer.max_task_work_group_size)
        .max_task_total_memory_size(newer.max_task_payload_size)
        .max_task_output_count(MAX_WORKGROUP_COUNT)
        .max_mesh_work_group_invocations(newer.max_mesh_work_group_invocations)
        .max_mesh_work_group_size(newer.max_mesh_work_group_size)
        .max_mesh_total_memory_size(newer.max_mesh_shared_memory_size)
        .max_mesh_output_vertices(newer.max_mesh_output_vertices)
        .max_mesh_output_primitives(newer.max_mesh_output_primitives)
        .max_mesh_multiview_view_count(newer.max_mesh_multiview_view_count)
        .mesh_output_per_vertex_granularity(newer.mesh_output_per_vertex_granularity)
        .mesh_output_per_primitive_granularity(newer.mesh_output_per_primitive_granularity)
}

unsafe fn extension_properties(next: *mut c_void) {
    let capture = vk::PhysicalDeviceTransformFeedbackPropertiesEXT::default()
        .max_transform_feedback_streams(MAX_STREAMS as u32)
        .max_transform_feedback_buffers(MAX_CAPTURE_BUFFERS as u32)
        .max_transform_feedback_buffer_size(MAX_SIGNED_RANGE)
        .max_transform_feedback_stream_data_size(MAX_CAPTURE_BUFFERS as u32 * MAX_CAPTURE_STRIDE)
        .max_transform_feedback_buffer_data_size(MAX_CAPTURE_STRIDE)
        .max_transform_feedback_buffer_data_stride(MAX_CAPTURE_STRIDE)
        .transform_feedback_queries(true)
        .transform_feedback_streams_lines_triangles(true)
        .transform_feedback_rasterization_stream_select(true)
        .transform_feedback_draw(true);
    // SAFETY: the caller gives a valid, writable chain.
    unsafe {
        fill_extension(next, capture);
        fill_extension(next, mesh_properties());
        fill_extension(next, older_mesh_properties());
    }
}

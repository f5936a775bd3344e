//! The structures of `VK_EXT_device_generated_commands`.

use super::tagged::{handles, tagged};
use ash::vk;
use std::ffi::c_void;

handles! {
    IndirectCommandsLayout = 1_000_572_000;
    IndirectExecutionSet = 1_000_572_001;
}

/// The values of `VkIndirectCommandsTokenTypeEXT`.
pub mod tokens {
    pub const EXECUTION_SET: u32 = 0;
    pub const PUSH_CONSTANT: u32 = 1;
    pub const SEQUENCE_INDEX: u32 = 2;
    pub const INDEX_BUFFER: u32 = 3;
    pub const VERTEX_BUFFER: u32 = 4;
    pub const DRAW_INDEXED: u32 = 5;
    pub const DRAW: u32 = 6;
    pub const DRAW_INDEXED_COUNT: u32 = 7;
    pub const DRAW_COUNT: u32 = 8;
    pub const DISPATCH: u32 = 9;
    pub const PUSH_DATA: u32 = 1_000_135_000;
    pub const PUSH_DATA_SEQUENCE_INDEX: u32 = 1_000_135_001;
    pub const DRAW_MESH_TASKS_NV: u32 = 1_000_202_002;
    pub const DRAW_MESH_TASKS_COUNT_NV: u32 = 1_000_202_003;
    pub const DRAW_MESH_TASKS: u32 = 1_000_328_000;
    pub const DRAW_MESH_TASKS_COUNT: u32 = 1_000_328_001;
    pub const TRACE_RAYS2: u32 = 1_000_386_004;
}

/// The type of an execution set that holds pipelines. The other holds shader objects.
pub const SET_OF_PIPELINES: u32 = 0;
pub const VULKAN_INDEX_BUFFER: u32 = 1;
pub const DXGI_INDEX_BUFFER: u32 = 2;

#[repr(C)]
pub struct ExecutionSetToken {
    pub ty: u32,
    pub shader_stages: vk::ShaderStageFlags,
}

tagged! {
    GeneratedCommandsProperties = 1_000_572_001 {
        max_pipeline_count: u32, max_shader_object_count: u32, max_sequence_count: u32, max_token_count: u32,
        max_token_offset: u32, max_stride: u32, input_modes: u32, stages: vk::ShaderStageFlags,
        pipeline_binding_stages: vk::ShaderStageFlags, shader_binding_stages: vk::ShaderStageFlags,
        transform_feedback: vk::Bool32, multi_draw_indirect_count: vk::Bool32,
    }
    ExecutionSetCreateInfo = 1_000_572_003 { ty: u32, p_info: *const c_void }
    GeneratedCommandsInfo = 1_000_572_004 {
        shader_stages: vk::ShaderStageFlags, execution_set: IndirectExecutionSet, layout: IndirectCommandsLayout,
        address: u64, size: u64, preprocess_address: u64, preprocess_size: u64, max_sequence_count: u32,
        sequence_count_address: u64, max_draw_count: u32,
    }
    CommandsLayoutCreateInfo = 1_000_572_006 {
        flags: u32, shader_stages: vk::ShaderStageFlags, stride: u32, pipeline_layout: vk::PipelineLayout, token_count: u32,
        p_tokens: *const CommandsLayoutToken,
    }
    CommandsLayoutToken = 1_000_572_007 { ty: u32, p_data: *const c_void, offset: u32 }
    WriteExecutionSetPipeline = 1_000_572_008 { index: u32, pipeline: vk::Pipeline }
    WriteExecutionSetShader = 1_000_572_009 { index: u32, shader: vk::ShaderEXT }
    ExecutionSetPipelineInfo = 1_000_572_010 { initial_pipeline: vk::Pipeline, max_pipeline_count: u32 }
    ExecutionSetShaderInfo = 1_000_572_011 {
        shader_count: u32, p_initial_shaders: *const vk::ShaderEXT, p_set_layout_infos: *const c_void, max_shader_count: u32,
        push_constant_range_count: u32, p_push_constant_ranges: *const vk::PushConstantRange,
    }
}

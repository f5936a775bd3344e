//! What shaders may do.

use super::{Offer, extensions};
use crate::physical::properties::Properties;
use ash::vk;
use gpu_core::limits::*;

pub const OFFER: Offer = Offer {
    device_extensions: extensions![khr::relaxed_block_layout, khr::storage_buffer_storage_class],
    features: "robust_buffer_access vertex_pipeline_stores_and_atomics fragment_stores_and_atomics
        shader_uniform_buffer_array_dynamic_indexing shader_sampled_image_array_dynamic_indexing
        shader_storage_buffer_array_dynamic_indexing shader_storage_image_array_dynamic_indexing",
    properties,
    ..Offer::NOTHING
};

fn properties(all: &mut Properties) {
    let limits = &mut all.limits;
    limits.max_compute_shared_memory_size = MAX_WORKGROUP_BYTES;
    limits.max_compute_work_group_count = [MAX_WORKGROUP_COUNT; 3];
    limits.max_compute_work_group_invocations = MAX_WORKGROUP_INVOCATIONS;
    limits.max_compute_work_group_size = [MAX_WORKGROUP_INVOCATIONS; 3];
    use vk::{ShaderStageFlags as Stage, SubgroupFeatureFlags as Op};
    let moves = Op::SHUFFLE | Op::SHUFFLE_RELATIVE | Op::QUAD;
    all.v11.subgroup_size = LANES as u32;
    all.v11.subgroup_supported_stages = Stage::VERTEX | Stage::FRAGMENT | Stage::COMPUTE;
    all.v11.subgroup_supported_operations = Op::BASIC | Op::VOTE | Op::ARITHMETIC | Op::BALLOT | Op::CLUSTERED | moves;
    all.v11.subgroup_quad_operations_in_all_stages = vk::TRUE;
}

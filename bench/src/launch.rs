//! Ray-tracing pipelines and their binding tables.

use crate::device::Device;
use anyhow::Result;
use ash::vk::{self, BufferUsageFlags as Usage, RayTracingShaderGroupTypeKHR as Kind, ShaderStageFlags as Stage};

/// Vulkan fixes this.
const HANDLE_BYTES: usize = 32;
/// The most that a device may ask of the start of a region.
const REGION_ALIGNMENT: usize = 64;
/// The stage of each region of a table.
const REGIONS: [Stage; 4] = [Stage::RAYGEN_KHR, Stage::MISS_KHR, Stage::CLOSEST_HIT_KHR, Stage::CALLABLE_KHR];

/// The regions of a binding table, as in [`REGIONS`].
pub type Table = [vk::StridedDeviceAddressRegionKHR; 4];

/// A pipeline with a group for each shader, and a table that lists those of each stage in their order. An
/// any-hit shader joins the group of the closest-hit shader before it.
///
/// # Safety
/// The device has ray-tracing pipelines. The shaders match each other and `layout`, and rays nest at most two deep.
pub unsafe fn pipeline(
    gpu: &Device,
    stages: &[vk::PipelineShaderStageCreateInfo],
    layout: vk::PipelineLayout,
) -> Result<(vk::Pipeline, Table)> {
    let leaders = || (0u32..).zip(stages).filter(|(_, info)| info.stage != Stage::ANY_HIT_KHR);
    let group = |(index, info): (u32, &vk::PipelineShaderStageCreateInfo)| {
        let none = vk::SHADER_UNUSED_KHR;
        let has_any_hit = stages.get(index as usize + 1).is_some_and(|next| next.stage == Stage::ANY_HIT_KHR);
        let group = vk::RayTracingShaderGroupCreateInfoKHR::default().any_hit_shader(none).intersection_shader(none);
        match info.stage {
            Stage::CLOSEST_HIT_KHR => {
                let group = group.ty(Kind::TRIANGLES_HIT_GROUP).closest_hit_shader(index).general_shader(none);
                if has_any_hit { group.any_hit_shader(index + 1) } else { group }
            }
            _ => group.ty(Kind::GENERAL).general_shader(index).closest_hit_shader(none),
        }
    };
    let groups: Vec<_> = leaders().map(group).collect();
    let info = vk::RayTracingPipelineCreateInfoKHR::default().stages(stages).groups(&groups).layout(layout);
    // SAFETY: the caller vouches for the shaders, and each region has room for all groups.
    unsafe {
        let (infos, count) = ([info.max_pipeline_ray_recursion_depth(2)], groups.len());
        let made = gpu.rays.create_ray_tracing_pipelines(Default::default(), Default::default(), &infos, None);
        let pipeline = made.map_err(|e| e.1)?[0];
        let handles = gpu.rays.get_ray_tracing_shader_group_handles(pipeline, 0, count as u32, count * HANDLE_BYTES)?;
        let mut table = Table::default();
        for (region, stage) in table.iter_mut().zip(REGIONS) {
            let own = handles.chunks(HANDLE_BYTES).zip(leaders()).filter(|(_, (_, info))| info.stage == stage);
            let bytes: Vec<u8> = own.flat_map(|(handle, _)| handle).copied().collect();
            let usage = Usage::SHADER_BINDING_TABLE_KHR | Usage::SHADER_DEVICE_ADDRESS;
            let buffer = gpu.buffer(bytes.len() + REGION_ALIGNMENT, usage)?;
            let start = buffer.address.next_multiple_of(REGION_ALIGNMENT as u64);
            buffer.bytes[(start - buffer.address) as usize..][..bytes.len()].copy_from_slice(&bytes);
            *region = region.device_address(start).stride(HANDLE_BYTES as u64).size(bytes.len() as u64);
        }
        Ok((pipeline, table))
    }
}

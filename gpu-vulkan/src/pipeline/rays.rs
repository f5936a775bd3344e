//! Ray-tracing pipelines, and the handles of their shader groups.

use super::create_each;
use super::description::Pipeline;
use super::mappings;
use super::stages::{Code, Rules};
use crate::abi::{Allocator, Handle, Object, array, out_array};
use crate::error::{Error, Result};
use ash::vk::{self, PipelineCreateFlags};
use gpu_runtime::rays::{Group, HANDLE_BYTES, HitGroup, RayPipeline, ray_flags};
use gpu_runtime::{Label, ShaderReader};
use std::ffi::c_void;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU64;
use std::sync::Arc;

const RAY_FLAGS: [(PipelineCreateFlags, u32); 2] = [
    (PipelineCreateFlags::RAY_TRACING_SKIP_TRIANGLES_KHR, ray_flags::SKIP_TRIANGLES),
    (PipelineCreateFlags::RAY_TRACING_SKIP_AABBS_KHR, ray_flags::SKIP_BOXES),
];

fn of_rays(pipeline: &Pipeline) -> Result<&RayPipeline> {
    let Pipeline::Rays(pipeline) = pipeline else { return Err(Error::invalid("a pipeline is none for ray tracing")) };
    Ok(pipeline)
}

fn group(info: &vk::RayTracingShaderGroupCreateInfoKHR) -> Group {
    if info.ty == vk::RayTracingShaderGroupTypeKHR::GENERAL {
        return Group::General(info.general_shader);
    }
    let [closest, any, intersection] = [info.closest_hit_shader, info.any_hit_shader, info.intersection_shader]
        .map(|index| Some(index).filter(|&index| index != vk::SHADER_UNUSED_KHR));
    Group::Hit(HitGroup { closest, any, intersection })
}

/// It follows from what the library is made of, and so is the same in every run of a program.
///
/// # Safety
/// `stages` follow valid usage.
unsafe fn library_id(stages: &[vk::PipelineShaderStageCreateInfo], groups: &[Group]) -> Result<NonZeroU64> {
    let mut hasher = DefaultHasher::new();
    groups.hash(&mut hasher);
    for stage in stages {
        // SAFETY: the stage has its code, and a valid chain.
        let (code, mappings) = unsafe { (Code::of_stage(stage)?, mappings::read(stage.p_next)?) };
        (code, bytemuck::cast_slice::<_, u8>(&mappings)).hash(&mut hasher);
    }
    Ok(NonZeroU64::MIN | hasher.finish())
}

/// # Safety
/// `info` follows valid usage.
unsafe fn create_one(info: &vk::RayTracingPipelineCreateInfoKHR, reader: &Arc<ShaderReader>) -> Result<Pipeline> {
    let label = Label::default();
    // SAFETY: `info` has its counts of stages, groups and libraries, and all that those name is live.
    unsafe {
        let rules = Rules::of_pipeline(info.p_next, info.flags);
        let read = |info| rules.shader(info, reader, &label);
        let shaders = array(info.p_stages, info.stage_count).iter().map(read).collect::<Result<_>>()?;
        let groups: Vec<Group> = array(info.p_groups, info.group_count).iter().map(group).collect();
        let libraries = info.p_library_info.as_ref().map_or(&[][..], |all| array(all.p_libraries, all.library_count));
        let libraries = libraries.iter().map(|library| of_rays(library.get())).collect::<Result<Vec<_>>>()?;
        let ray_flags = RAY_FLAGS.iter().filter(|row| rules.flags.contains(row.0)).map(|row| row.1).sum();
        let is_library = rules.flags.contains(PipelineCreateFlags::LIBRARY_KHR);
        let id = is_library.then(|| library_id(array(info.p_stages, info.stage_count), &groups)).transpose()?;
        let pipeline = RayPipeline::new(label, shaders, groups, &libraries, ray_flags)?;
        Ok(Pipeline::Rays(match id {
            Some(id) => pipeline.into_library(id),
            None => pipeline,
        }))
    }
}

/// Code is generated when a ray first needs it, so nothing is worth deferring.
pub unsafe fn create(
    device: Object<vk::Device>,
    operation: vk::DeferredOperationKHR,
    _: vk::PipelineCache,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoKHR,
    allocator: Allocator,
    out: *mut vk::Pipeline,
) -> Result<vk::Result> {
    // SAFETY: `infos` and `out` both have `count` elements, and all that those name is live.
    unsafe {
        create_each(
            count,
            infos,
            (allocator, out),
            |info| (info.p_next, info.flags),
            |info| create_one(info, &device.shaders),
        )?
    };
    Ok(crate::structure::deferred::finished(operation))
}

/// A handle depends only on its group's number and its library, so it also serves for capture and replay.
pub unsafe fn handles(
    _: vk::Device,
    pipeline: Object<vk::Pipeline>,
    first: u32,
    count: u32,
    size: usize,
    out: *mut c_void,
) -> Result {
    if size / HANDLE_BYTES < count as usize {
        return Err(Error::invalid(format!("{size} bytes are too few for {count} shader group handles")));
    }
    // SAFETY: `out` has `size` bytes.
    for (index, handle) in (0..).zip(unsafe { out_array(out.cast::<[u8; HANDLE_BYTES]>(), count) }) {
        *handle = of_rays(&pipeline)?.handle(first.saturating_add(index))?;
    }
    Ok(())
}

/// Frames are on the heap and grow as they are needed, so no shader takes any of the stack that a program sizes.
pub fn stack_size(_: vk::Device, _: Object<vk::Pipeline>, _: u32, _: vk::ShaderGroupShaderKHR) -> u64 {
    0
}

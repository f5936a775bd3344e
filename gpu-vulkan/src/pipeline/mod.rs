//! Shader modules, pipelines, and the layouts and caches that the engine has no use for.
//!
//! Shaders find descriptors by set and binding, so only pushes of descriptors read a pipeline layout. Code is
//! generated at the first draw, so a cache holds only its header.

pub(crate) mod description;
mod graphics;
mod mappings;
pub mod objects;
pub mod rays;
pub(crate) mod stages;
mod state;
pub(crate) mod values;
pub mod vertex_input;

use crate::abi::{Allocator, Handle, Object, Out, array, extension, out_array};
use crate::error::{Error, Result};
use crate::physical::properties::{DEVICE_ID, VENDOR_ID, driver_uuid};
use ash::vk;
use description::Pipeline;
use gpu_core::limits::MAX_DESCRIPTOR_SETS;
use gpu_runtime::{ComputePipeline, Label};
use stages::{Rules, words};
use std::ffi::c_void;
use std::time::Instant;

pub unsafe fn create_shader_module(
    _: vk::Device,
    info: &vk::ShaderModuleCreateInfo,
    allocator: Allocator,
    out: Out<vk::ShaderModule>,
) -> Result {
    // SAFETY: `info` points at as many bytes of code as it says.
    out.create(allocator, unsafe { words(info) }?)
}

/// Says how long a pipeline took to make, if its `next` chain asks.
///
/// # Safety
/// `next` starts a valid chain.
unsafe fn give_feedback(next: *const c_void, start: Instant) {
    // SAFETY: `next` starts a valid chain, and a request for feedback has room for all that it asks for.
    unsafe {
        if let Some(info) = extension::<vk::PipelineCreationFeedbackCreateInfo>(next) {
            let (flags, duration) = (vk::PipelineCreationFeedbackFlags::VALID, start.elapsed().as_nanos() as u64);
            info.p_pipeline_creation_feedback.write(vk::PipelineCreationFeedback { flags, duration });
            out_array(info.p_pipeline_stage_creation_feedbacks, info.pipeline_stage_creation_feedback_count);
        }
    }
}

/// Tries every pipeline. Those that fail are null, and the first of them gives the code. `header` gives the chain and
/// the flags of one.
///
/// # Safety
/// `infos` and `out` lead to `count` values each, which follow valid usage.
unsafe fn create_each<Info>(
    count: u32,
    infos: *const Info,
    (allocator, out): (Allocator, *mut vk::Pipeline),
    header: fn(&Info) -> (*const c_void, vk::PipelineCreateFlags),
    create: impl Fn(&Info) -> Result<Pipeline>,
) -> Result {
    let mut result = Ok(());
    // SAFETY: `infos` and `out` both have `count` elements, and each has a valid chain.
    unsafe {
        for (info, out) in array(infos, count).iter().zip(out_array(out, count)) {
            let (start, (next, narrow)) = (Instant::now(), header(info));
            match create(info).and_then(|pipeline| Handle::create(allocator, pipeline)) {
                Ok(pipeline) => {
                    *out = pipeline;
                    give_feedback(next, start);
                }
                Err(error) => {
                    result = result.and(Err(error.report().into()));
                    if Rules::of_pipeline(next, narrow).flags.contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE)
                    {
                        break;
                    }
                }
            }
        }
    }
    result
}

pub unsafe fn create_graphics(
    device: Object<vk::Device>,
    _: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    allocator: Allocator,
    out: *mut vk::Pipeline,
) -> Result {
    // SAFETY: `infos` and `out` both have `count` elements, and all that those name is live.
    unsafe {
        create_each(
            count,
            infos,
            (allocator, out),
            |info| (info.p_next, info.flags),
            |info| graphics::create(info, &device.shaders),
        )
    }
}

pub unsafe fn create_compute(
    device: Object<vk::Device>,
    _: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: Allocator,
    out: *mut vk::Pipeline,
) -> Result {
    // SAFETY: `infos` and `out` both have `count` elements, and all that those name is live.
    unsafe {
        create_each(
            count,
            infos,
            (allocator, out),
            |info| (info.p_next, info.flags),
            |info| {
                let label = Label::default();
                let shader =
                    Rules::of_pipeline(info.p_next, info.flags).shader(&info.stage, &device.shaders, &label)?;
                Ok(Pipeline::Compute(ComputePipeline::labelled(label, shader)?))
            },
        )
    }
}

pub unsafe fn create_layout(
    _: vk::Device,
    info: &vk::PipelineLayoutCreateInfo,
    allocator: Allocator,
    out: Out<vk::PipelineLayout>,
) -> Result {
    let count = info.set_layout_count;
    if count as usize > MAX_DESCRIPTOR_SETS {
        return Err(Error::invalid(format!("a pipeline layout of {count} sets; the limit is {MAX_DESCRIPTOR_SETS}")));
    }
    // SAFETY: `info.p_set_layouts` has `count` elements, and each handle is null or live.
    out.create(allocator, unsafe {
        array(info.p_set_layouts, count).iter().map(|set| set.optional().cloned()).collect()
    })
}

pub fn create_cache(
    _: vk::Device,
    _: &vk::PipelineCacheCreateInfo,
    allocator: Allocator,
    out: Out<vk::PipelineCache>,
) -> Result {
    out.create(allocator, 0)
}

pub unsafe fn cache_data(
    _: vk::Device,
    _: vk::PipelineCache,
    size: &mut usize,
    out: *mut c_void,
) -> Result<vk::Result> {
    let header = vk::PipelineCacheHeaderVersionOne {
        header_size: size_of::<vk::PipelineCacheHeaderVersionOne>() as u32,
        header_version: vk::PipelineCacheHeaderVersion::ONE,
        vendor_id: VENDOR_ID,
        device_id: DEVICE_ID,
        pipeline_cache_uuid: driver_uuid(),
    };
    if !out.is_null() {
        if *size < size_of_val(&header) {
            *size = 0;
            return Ok(vk::Result::INCOMPLETE);
        }
        // SAFETY: `out` has `size` bytes.
        unsafe { std::ptr::write_unaligned(out.cast(), header) };
    }
    *size = size_of_val(&header);
    Ok(vk::Result::SUCCESS)
}

pub fn merge_caches(_: vk::Device, _: vk::PipelineCache, _: u32, _: *const vk::PipelineCache) -> Result {
    Ok(())
}

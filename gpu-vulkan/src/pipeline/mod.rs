//! Shader modules, pipelines, and the layouts and caches that the engine has no use for.
//!
//! Shaders find descriptors by set and binding, so only pushes of descriptors read a pipeline layout. Code is
//! generated at the first draw, so a cache holds only its header.

mod graphics;
pub mod rays;
mod state;
pub mod vertex_input;

use crate::abi::{Allocator, Handle, Object, Out, array, extension, out_array};
use crate::error::{Error, Result};
use crate::physical::properties::{DEVICE_ID, VENDOR_ID, driver_uuid};
use ash::vk;
use gpu_core::limits::MAX_DESCRIPTOR_SETS;
use gpu_runtime::{ComputePipeline, GraphicsPipeline, Label, SetLayout, Shader, ShaderReader, Stage, try_collect};
use std::ffi::{CStr, c_void};
use std::sync::Arc;
use std::time::Instant;

/// The layout of each set of a pipeline.
pub type Layout = Vec<Option<Arc<SetLayout>>>;

#[allow(clippy::large_enum_variant, reason = "each lives alone behind its handle")]
pub enum Pipeline {
    Graphics(GraphicsPipeline),
    Compute(ComputePipeline),
    Rays(gpu_runtime::rays::RayPipeline),
    Library(graphics::Description),
}

/// # Safety
/// `info` follows valid usage.
unsafe fn words(info: &vk::ShaderModuleCreateInfo) -> Result<Vec<u32>> {
    if !info.code_size.is_multiple_of(4) {
        return Err(Error::invalid(format!("a shader module of {} bytes is not whole words", info.code_size)));
    }
    // SAFETY: the caller's promise, but for alignment, which programs that embed their shaders as bytes often miss.
    let words = (0..info.code_size / 4).map(|index| unsafe { info.p_code.add(index).read_unaligned() });
    Ok(try_collect(words)?)
}

pub fn create_shader_module(
    _: vk::Device,
    info: &vk::ShaderModuleCreateInfo,
    _: Allocator,
    out: Out<vk::ShaderModule>,
) -> Result {
    // SAFETY: valid usage.
    out.create(unsafe { words(info) }?)
}

/// # Safety
/// `info` follows valid usage.
unsafe fn specialization(info: &vk::SpecializationInfo) -> Result<Vec<(u32, u64)>> {
    // SAFETY: the caller's promise.
    let (entries, data) = unsafe {
        (array(info.p_map_entries, info.map_entry_count), array(info.p_data.cast::<u8>(), info.data_size as u32))
    };
    let constant = |&vk::SpecializationMapEntry { constant_id, offset, size }| {
        let bytes = data.get(offset as usize..).and_then(|rest| rest.get(..size));
        let outside = || Error::invalid(format!("specialization constant {constant_id} lies outside its data"));
        Ok((constant_id, bytes.ok_or_else(outside)?.iter().rfold(0, |value, byte| value << 8 | u64::from(*byte))))
    };
    entries.iter().map(constant).collect()
}

/// # Safety
/// `info` follows valid usage.
unsafe fn shader(
    info: &vk::PipelineShaderStageCreateInfo,
    stage: Stage,
    reader: &Arc<ShaderReader>,
    pipeline: &Label,
) -> Result<Shader> {
    // SAFETY: the caller's promise.
    unsafe {
        let inline =
            extension(info.p_next).filter(|_| vk::Handle::is_null(info.module)).map(|code| words(code)).transpose()?;
        let words =
            info.module.optional().or(inline.as_ref()).ok_or_else(|| Error::invalid("a shader stage has no code"))?;
        let constants = info.p_specialization_info.as_ref().map(|info| specialization(info)).transpose()?;
        let entry = CStr::from_ptr(info.p_name).to_string_lossy();
        Ok(reader.read(pipeline, words, stage, &entry, &constants.unwrap_or_default())?)
    }
}

/// Says how long a pipeline took to make, if its `next` chain asks.
///
/// # Safety
/// `next` starts a valid chain.
unsafe fn give_feedback(next: *const c_void, start: Instant) {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(info) = extension::<vk::PipelineCreationFeedbackCreateInfo>(next) {
            let (flags, duration) = (vk::PipelineCreationFeedbackFlags::VALID, start.elapsed().as_nanos() as u64);
            info.p_pipeline_creation_feedback.write(vk::PipelineCreationFeedback { flags, duration });
            out_array(info.p_pipeline_stage_creation_feedbacks, info.pipeline_stage_creation_feedback_count);
        }
    }
}

/// The flags of a pipeline, which its `next` chain may replace.
///
/// # Safety
/// `next` starts a valid chain.
unsafe fn flags(next: *const c_void, narrow: vk::PipelineCreateFlags) -> vk::PipelineCreateFlags {
    // SAFETY: the caller's promise.
    let wide = unsafe { extension::<vk::PipelineCreateFlags2CreateInfoKHR>(next) };
    wide.map_or(narrow, |wide| vk::PipelineCreateFlags::from_raw(wide.flags.as_raw() as u32))
}

/// Tries every pipeline. Those that fail are null, and the first of them gives the code. `header` gives the chain and
/// the flags of one.
///
/// # Safety
/// `infos` and `out` lead to `count` values each, which follow valid usage.
unsafe fn create_each<Info>(
    count: u32,
    infos: *const Info,
    out: *mut vk::Pipeline,
    header: fn(&Info) -> (*const c_void, vk::PipelineCreateFlags),
    create: impl Fn(&Info) -> Result<Pipeline>,
) -> Result {
    let mut result = Ok(());
    // SAFETY: the caller's promise.
    unsafe {
        for (info, out) in array(infos, count).iter().zip(out_array(out, count)) {
            let (start, (next, narrow)) = (Instant::now(), header(info));
            match create(info).and_then(Handle::create) {
                Ok(pipeline) => {
                    *out = pipeline;
                    give_feedback(next, start);
                }
                Err(error) => {
                    result = result.and(Err(error.report().into()));
                    if flags(next, narrow).contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE) {
                        break;
                    }
                }
            }
        }
    }
    result
}

pub fn create_graphics(
    device: Object<vk::Device>,
    _: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    _: Allocator,
    out: *mut vk::Pipeline,
) -> Result {
    // SAFETY: valid usage.
    unsafe {
        create_each(count, infos, out, |info| (info.p_next, info.flags), |info| graphics::create(info, &device.shaders))
    }
}

pub fn create_compute(
    device: Object<vk::Device>,
    _: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    _: Allocator,
    out: *mut vk::Pipeline,
) -> Result {
    // SAFETY: valid usage.
    unsafe {
        create_each(
            count,
            infos,
            out,
            |info| (info.p_next, info.flags),
            |info| {
                let label = Label::default();
                let shader = shader(&info.stage, Stage::Compute, &device.shaders, &label)?;
                Ok(Pipeline::Compute(ComputePipeline::labelled(label, shader)?))
            },
        )
    }
}

pub fn create_layout(
    _: vk::Device,
    info: &vk::PipelineLayoutCreateInfo,
    _: Allocator,
    out: Out<vk::PipelineLayout>,
) -> Result {
    let count = info.set_layout_count;
    if count as usize > MAX_DESCRIPTOR_SETS {
        return Err(Error::invalid(format!("a pipeline layout of {count} sets; the limit is {MAX_DESCRIPTOR_SETS}")));
    }
    // SAFETY: valid usage.
    out.create(unsafe { array(info.p_set_layouts, count).iter().map(|set| set.optional().cloned()).collect() })
}

pub fn create_cache(
    _: vk::Device,
    _: &vk::PipelineCacheCreateInfo,
    _: Allocator,
    out: Out<vk::PipelineCache>,
) -> Result {
    out.create(0)
}

pub fn cache_data(_: vk::Device, _: vk::PipelineCache, size: &mut usize, out: *mut c_void) -> Result<vk::Result> {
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
        // SAFETY: by valid usage `out` has `size` bytes.
        unsafe { std::ptr::write_unaligned(out.cast(), header) };
    }
    *size = size_of_val(&header);
    Ok(vk::Result::SUCCESS)
}

pub fn merge_caches(_: vk::Device, _: vk::PipelineCache, _: u32, _: *const vk::PipelineCache) -> Result {
    Ok(())
}

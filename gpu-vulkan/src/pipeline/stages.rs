//! Reads the shaders and the flags of any kind of pipeline.

use super::mappings;
use crate::abi::{Handle, array, extension};
use crate::error::{Error, Result};
use crate::registry::heaps::PIPELINE_USES_HEAPS;
use ash::vk::{self, ShaderStageFlags as Flags};
use gpu_runtime::{Bounds, Label, Shader, ShaderReader, Stage, try_collect};
use std::borrow::Cow;
use std::ffi::{CStr, c_void};
use std::sync::Arc;

const STAGES: [(Flags, Stage); 14] = [
    (Flags::VERTEX, Stage::Vertex),
    (Flags::TESSELLATION_CONTROL, Stage::TessellationControl),
    (Flags::TESSELLATION_EVALUATION, Stage::TessellationEvaluation),
    (Flags::GEOMETRY, Stage::Geometry),
    (Flags::TASK_EXT, Stage::Task),
    (Flags::MESH_EXT, Stage::Mesh),
    (Flags::FRAGMENT, Stage::Fragment),
    (Flags::COMPUTE, Stage::Compute),
    (Flags::RAYGEN_KHR, Stage::RayGeneration),
    (Flags::INTERSECTION_KHR, Stage::Intersection),
    (Flags::ANY_HIT_KHR, Stage::AnyHit),
    (Flags::CLOSEST_HIT_KHR, Stage::ClosestHit),
    (Flags::MISS_KHR, Stage::Miss),
    (Flags::CALLABLE_KHR, Stage::Callable),
];

pub fn stage_of(flag: Flags) -> gpu_core::Result<Stage> {
    let unknown = || gpu_core::Error::Unsupported(format!("the shader stage {flag:?}"));
    STAGES.iter().find(|row| row.0 == flag).map(|row| row.1).ok_or_else(unknown)
}

/// # Safety
/// `info` follows valid usage.
pub(super) unsafe fn words(info: &vk::ShaderModuleCreateInfo) -> Result<Vec<u32>> {
    if !info.code_size.is_multiple_of(4) {
        return Err(Error::invalid(format!("a shader module of {} bytes is not whole words", info.code_size)));
    }
    // SAFETY: the caller's promise, but for alignment, which programs that embed their shaders as bytes often miss.
    let words = (0..info.code_size / 4).map(|index| unsafe { info.p_code.add(index).read_unaligned() });
    Ok(try_collect(words)?)
}

/// # Safety
/// `info` follows valid usage.
pub(super) unsafe fn specialization(info: &vk::SpecializationInfo) -> Result<Vec<(u32, u64)>> {
    // SAFETY: `info` has as many entries and bytes as it says.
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

/// Whether a chain asks for `robustBufferAccess2`. Images and vertex buffers always have its behaviour.
///
/// # Safety
/// `next` is null or starts a valid chain.
unsafe fn asks_exact_bounds(next: *const c_void) -> bool {
    let exact = vk::PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS_2;
    // SAFETY: `next` is null or starts a valid chain.
    let info = unsafe { extension::<vk::PipelineRobustnessCreateInfoEXT>(next) };
    info.is_some_and(|info| info.storage_buffers == exact || info.uniform_buffers == exact)
}

/// What a stage of a pipeline names.
#[derive(Hash)]
pub(super) struct Code<'a> {
    words: Cow<'a, [u32]>,
    entry: Cow<'a, str>,
    constants: Vec<(u32, u64)>,
}

impl<'a> Code<'a> {
    /// # Safety
    /// `info` follows valid usage.
    pub unsafe fn of_stage(info: &'a vk::PipelineShaderStageCreateInfo) -> Result<Self> {
        // SAFETY: the module is live, or its code is in the chain, and the entry point's name is a C string.
        unsafe {
            let words = match (info.module.optional(), extension(info.p_next)) {
                (Some(module), _) => module.into(),
                (None, Some(inline)) => words(inline)?.into(),
                (None, None) => return Err(Error::invalid("a shader stage has no code")),
            };
            let constants = info.p_specialization_info.as_ref().map(|info| specialization(info)).transpose()?;
            Ok(Self {
                words,
                entry: CStr::from_ptr(info.p_name).to_string_lossy(),
                constants: constants.unwrap_or_default(),
            })
        }
    }
}

/// What a pipeline says of all its shaders.
pub(super) struct Rules {
    pub flags: vk::PipelineCreateFlags,
    uses_heaps: bool,
    has_exact_bounds: bool,
}

impl Rules {
    /// The `next` chain may replace the `narrow` flags.
    ///
    /// # Safety
    /// `next` is null or starts a valid chain.
    pub unsafe fn of_pipeline(next: *const c_void, narrow: vk::PipelineCreateFlags) -> Self {
        // SAFETY: `next` is null or starts a valid chain.
        let (wide, has_exact_bounds) =
            unsafe { (extension::<vk::PipelineCreateFlags2CreateInfoKHR>(next), asks_exact_bounds(next)) };
        let flags = wide.map_or(narrow.as_raw().into(), |wide| wide.flags.as_raw());
        let uses_heaps = flags & PIPELINE_USES_HEAPS != 0;
        Self { flags: vk::PipelineCreateFlags::from_raw(flags as u32), uses_heaps, has_exact_bounds }
    }

    /// # Safety
    /// `info` follows valid usage.
    pub unsafe fn shader(
        &self,
        info: &vk::PipelineShaderStageCreateInfo,
        reader: &Arc<ShaderReader>,
        pipeline: &Label,
    ) -> Result<Shader> {
        // SAFETY: the stage has its code, and a valid chain.
        unsafe {
            let Code { words, entry, constants } = Code::of_stage(info)?;
            let bounds =
                if self.has_exact_bounds || asks_exact_bounds(info.p_next) { Bounds::Exact } else { reader.bounds };
            let shader = reader.read_bounded(pipeline, &words, (stage_of(info.stage)?, &entry), &constants, bounds)?;
            if self.uses_heaps { mappings::apply(&shader, &mappings::read(info.p_next)?) } else { Ok(shader) }
        }
    }
}

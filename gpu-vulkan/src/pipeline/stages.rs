//! Reads the shaders and the flags of any kind of pipeline.

use crate::abi::{Handle, array, extension};
use crate::error::{Error, Result};
use ash::vk;
use gpu_runtime::{Label, Shader, ShaderReader, Stage, try_collect};
use std::ffi::{CStr, c_void};
use std::sync::Arc;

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

/// # Safety
/// `info` follows valid usage.
pub(super) unsafe fn shader(
    info: &vk::PipelineShaderStageCreateInfo,
    stage: Stage,
    reader: &Arc<ShaderReader>,
    pipeline: &Label,
) -> Result<Shader> {
    // SAFETY: the module is live, or its code is in the chain, and the entry point's name is a C string.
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

/// The flags of a pipeline, which its `next` chain may replace.
///
/// # Safety
/// `next` starts a valid chain.
pub(super) unsafe fn flags(next: *const c_void, narrow: vk::PipelineCreateFlags) -> vk::PipelineCreateFlags {
    // SAFETY: `next` starts a valid chain.
    let wide = unsafe { extension::<vk::PipelineCreateFlags2CreateInfoKHR>(next) };
    wide.map_or(narrow, |wide| vk::PipelineCreateFlags::from_raw(wide.flags.as_raw() as u32))
}

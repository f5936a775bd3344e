//! Shader objects. Code is generated at the first draw, so the binary of one is all that it was made from.

use super::mappings::{self, Mapping};
use super::stages::{specialization, stage_of, words};
use crate::abi::{Allocator, Handle, Object, array, out_array};
use crate::error::{Error, Result};
use crate::physical::properties::driver_uuid;
use crate::registry::heaps::SHADER_USES_HEAPS;
use ash::vk;
use bytemuck::{Pod, Zeroable};
use gpu_runtime::{self as raw, Label, ShaderReader};
use std::ffi::{CStr, c_void};
use std::sync::Arc;

/// Goes with the driver's UUID. Any change of [`Header`] or of what follows it needs a new one.
pub const BINARY_VERSION: u32 = 1;

pub struct ShaderObject {
    pub raw: raw::ShaderObject,
    source: Source,
}

/// What a shader is made from.
struct Source {
    stage: vk::ShaderStageFlags,
    words: Vec<u32>,
    entry: String,
    /// The id and the value of each.
    constants: Vec<[u64; 2]>,
    /// None unless it uses descriptor heaps.
    mappings: Option<Vec<Mapping>>,
}

/// The start of a binary. The four parts follow, and then the CRC-32 of all that.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    uuid: [u8; vk::UUID_SIZE],
    version: u32,
    stage: u32,
    uses_heaps: u32,
    /// The bytes of the words, the entry point's name, the constants and the mappings.
    lengths: [u32; 4],
}

impl Source {
    /// # Safety
    /// `info` follows valid usage, and has SPIR-V.
    unsafe fn of_spirv(info: &vk::ShaderCreateInfoEXT) -> Result<Self> {
        let code =
            vk::ShaderModuleCreateInfo { code_size: info.code_size, p_code: info.p_code.cast(), ..Default::default() };
        // SAFETY: `info` has a valid chain, its bytes of code, and a C string for a name.
        unsafe {
            let constants = info.p_specialization_info.as_ref().map(|info| specialization(info)).transpose()?;
            Ok(Self {
                stage: info.stage,
                words: words(&code)?,
                entry: CStr::from_ptr(info.p_name).to_string_lossy().into_owned(),
                constants: constants.into_iter().flatten().map(|(id, value)| [id.into(), value]).collect(),
                mappings: info.flags.contains(SHADER_USES_HEAPS).then(|| mappings::read(info.p_next)).transpose()?,
            })
        }
    }

    fn to_binary(&self) -> Vec<u8> {
        let mappings = self.mappings.as_deref().unwrap_or_default();
        let parts: [&[u8]; 4] = [
            bytemuck::cast_slice(&self.words),
            self.entry.as_bytes(),
            bytemuck::cast_slice(&self.constants),
            bytemuck::cast_slice(mappings),
        ];
        let header = Header {
            uuid: driver_uuid(),
            version: BINARY_VERSION,
            stage: self.stage.as_raw(),
            uses_heaps: self.mappings.is_some().into(),
            lengths: parts.map(|part| part.len() as u32),
        };
        let mut binary = [bytemuck::bytes_of(&header), &parts.concat()].concat();
        binary.extend(crc32fast::hash(&binary).to_le_bytes());
        binary
    }

    /// It is none if the bytes are damaged, or come from another driver.
    fn of_binary(binary: &[u8]) -> Option<Self> {
        let mut rest = binary;
        let header: Header = bytemuck::pod_read_unaligned(rest.split_off(..size_of::<Header>())?);
        let [words, entry, constants, mappings] = header.lengths.map(|length| rest.split_off(..length as usize));
        let sum = crc32fast::hash(&binary[..binary.len() - rest.len()]).to_le_bytes();
        if (header.uuid, header.version, rest.first_chunk()) != (driver_uuid(), BINARY_VERSION, Some(&sum)) {
            return None;
        }
        Some(Self {
            stage: vk::ShaderStageFlags::from_raw(header.stage),
            words: bytemuck::pod_collect_to_vec(words?),
            entry: str::from_utf8(entry?).ok()?.into(),
            constants: bytemuck::pod_collect_to_vec(constants?),
            mappings: Some(bytemuck::pod_collect_to_vec(mappings?)).filter(|_| header.uses_heaps != 0),
        })
    }

    fn read(self, reader: &Arc<ShaderReader>) -> Result<ShaderObject> {
        let label = Label::default();
        let constants: Vec<(u32, u64)> = self.constants.iter().map(|&[id, value]| (id as u32, value)).collect();
        let mut shader = reader.read(&label, &self.words, stage_of(self.stage)?, &self.entry, &constants)?;
        if let Some(mappings) = &self.mappings {
            shader = mappings::apply(&shader, mappings)?;
        }
        Ok(ShaderObject { raw: raw::ShaderObject::new(label, shader)?, source: self })
    }
}

/// It stops at the first that fails. That and the later ones are null.
pub unsafe fn create(
    device: Object<vk::Device>,
    count: u32,
    infos: *const vk::ShaderCreateInfoEXT,
    allocator: Allocator,
    out: *mut vk::ShaderEXT,
) -> Result {
    // SAFETY: `infos` and `out` both have `count` elements, and each of the first has its bytes of code.
    unsafe {
        for (info, out) in array(infos, count).iter().zip(out_array(out, count)) {
            let source = if info.code_type == vk::ShaderCodeTypeEXT::BINARY {
                let binary = array(info.p_code.cast(), info.code_size.try_into().unwrap_or(0));
                let source = Source::of_binary(binary).filter(|source| source.stage == info.stage);
                source.ok_or(Error::from(vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT))?
            } else {
                Source::of_spirv(info)?
            };
            *out = Handle::create(allocator, source.read(&device.shaders)?)?;
        }
    }
    Ok(())
}

pub unsafe fn binary(
    _: vk::Device,
    shader: Object<vk::ShaderEXT>,
    size: &mut usize,
    out: *mut c_void,
) -> Result<vk::Result> {
    let binary = shader.source.to_binary();
    if !out.is_null() {
        if *size < binary.len() {
            *size = 0;
            return Ok(vk::Result::INCOMPLETE);
        }
        // SAFETY: `out` has `size` bytes.
        unsafe { out.cast::<u8>().copy_from_nonoverlapping(binary.as_ptr(), binary.len()) };
    }
    *size = binary.len();
    Ok(vk::Result::SUCCESS)
}

//! Samplers and Y'CbCr conversions.

use crate::abi::{Allocator, Handle, Out, extension};
use crate::error::{Result, refuse};
use ash::vk;
use gpu_core::descriptor::Conversion;
use gpu_runtime::Sampler;

impl Handle for vk::SamplerYcbcrConversion {
    type Target = Conversion;
}

pub unsafe fn create_sampler(
    _: vk::Device,
    info: &vk::SamplerCreateInfo,
    allocator: Allocator,
    out: Out<vk::Sampler>,
) -> Result {
    // SAFETY: `info` has a valid chain.
    out.create(allocator, unsafe { new_sampler(info) }?)
}

/// # Safety
/// `info` has a valid chain.
pub unsafe fn new_sampler(info: &vk::SamplerCreateInfo) -> Result<Sampler> {
    // SAFETY: `info` has a valid chain, in which a conversion is live and a colour is plain words.
    let (reduction, border) = unsafe {
        let border = extension::<vk::SamplerCustomBorderColorCreateInfoEXT>(info.p_next);
        let reduction = extension::<vk::SamplerReductionModeCreateInfo>(info.p_next);
        (reduction.map(|info| info.reduction_mode), border.map(|info| info.custom_border_color.uint32))
    };
    Ok(Sampler::extended(info, reduction.unwrap_or_default(), border.unwrap_or_default())?)
}

/// No format offers a chroma filter of its own, so that one is the sampler's.
pub fn create_ycbcr_conversion(
    _: vk::Device,
    info: &vk::SamplerYcbcrConversionCreateInfo,
    allocator: Allocator,
    out: Out<vk::SamplerYcbcrConversion>,
) -> Result {
    refuse(&[(info.force_explicit_reconstruction != 0, "explicit chroma reconstruction")])?;
    let cosited = [info.x_chroma_offset, info.y_chroma_offset].map(|at| at == vk::ChromaLocation::COSITED_EVEN);
    out.create(
        allocator,
        Conversion { model: info.ycbcr_model, range: info.ycbcr_range, components: info.components, cosited },
    )
}

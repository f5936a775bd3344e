//! Samplers.

use crate::{Device, Result, ensure, raw, vk};
use gpu_core::limits::MAX_LOD_BIAS;
use std::ops::RangeInclusive;

/// How a [`Sampler`] filters.
#[derive(Clone, Debug)]
pub struct SamplerDesc(vk::SamplerCreateInfo<'static>);

impl SamplerDesc {
    /// Takes the nearest texel of the nearest level, and repeats.
    pub fn nearest() -> Self {
        Self(vk::SamplerCreateInfo::default().max_lod(vk::LOD_CLAMP_NONE))
    }

    /// Filters trilinearly, and repeats.
    pub fn linear() -> Self {
        Self::nearest().filters(vk::Filter::LINEAR, vk::Filter::LINEAR, vk::SamplerMipmapMode::LINEAR)
    }

    /// The filters of magnification, of minification and between levels.
    #[must_use]
    pub fn filters(self, mag: vk::Filter, min: vk::Filter, mipmap: vk::SamplerMipmapMode) -> Self {
        Self(self.0.mag_filter(mag).min_filter(min).mipmap_mode(mipmap))
    }

    /// What lies outside the image, along each axis.
    #[must_use]
    pub fn address_modes(self, [u, v, w]: [vk::SamplerAddressMode; 3]) -> Self {
        Self(self.0.address_mode_u(u).address_mode_v(v).address_mode_w(w))
    }

    /// The colour of `CLAMP_TO_BORDER`.
    #[must_use]
    pub fn border(self, color: vk::BorderColor) -> Self {
        Self(self.0.border_color(color))
    }

    /// Compares a reference with each depth, as a shadow map needs.
    #[must_use]
    pub fn compare(self, op: vk::CompareOp) -> Self {
        Self(self.0.compare_enable(true).compare_op(op))
    }

    /// Takes up to this many probes, from 1 to 16, along a footprint that is longer one way, so that a surface stays sharp
    /// at a slant.
    #[must_use]
    pub fn anisotropy(self, most_probes: f32) -> Self {
        Self(self.0.anisotropy_enable(true).max_anisotropy(most_probes))
    }

    /// What is added to the level of detail, and the range that it is then clamped to.
    #[must_use]
    pub fn lod(self, bias: f32, range: RangeInclusive<f32>) -> Self {
        Self(self.0.mip_lod_bias(bias).min_lod(*range.start()).max_lod(*range.end()))
    }
}

/// A way to filter images.
#[derive(Clone, Debug)]
pub struct Sampler(pub(crate) raw::Sampler);

impl Device {
    /// A sampler.
    pub fn create_sampler(&self, desc: &SamplerDesc) -> Result<Sampler> {
        let vk::SamplerCreateInfo { mip_lod_bias: bias, min_lod, max_lod, .. } = desc.0;
        ensure!(min_lod <= max_lod, "a sampler's levels of detail {min_lod}..={max_lod} are empty");
        ensure!(bias.abs() <= MAX_LOD_BIAS, "a sampler's bias is {bias}; the limit is {MAX_LOD_BIAS} either way");
        let probes = if desc.0.anisotropy_enable != 0 { desc.0.max_anisotropy } else { 1.0 };
        let most = raw::Sampler::MAX_ANISOTROPY;
        ensure!((1.0..=most).contains(&probes), "a sampler's anisotropy is {probes}; it must be 1 to {most}");
        raw::Sampler::new(&desc.0).map(Sampler)
    }
}

//! Samplers.

use crate::{Error, Result};
use ash::vk;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// Follows the numbers of the fixed border colours.
const CUSTOM_BORDER: i32 = 6;
/// A class counts anisotropy in steps of one over this.
const ANISOTROPY_STEPS: f32 = 16.0;

/// The bits of a class that hold its border colour, and its reduction mode.
const BORDER_BITS: Range<usize> = 7..10;
const REDUCTION_BITS: Range<usize> = 19..21;

/// The part of a sampler that shapes code. The default is nearest filtering that repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct SamplerClass(u32);

impl SamplerClass {
    /// The word that a descriptor holds.
    pub fn bits(self) -> u32 {
        self.0
    }

    fn mask(bits: &Range<usize>) -> u32 {
        (1 << bits.end) - (1 << bits.start)
    }

    fn field(self, bits: Range<usize>) -> i32 {
        ((self.0 & Self::mask(&bits)) >> bits.start) as i32
    }

    /// Whether magnification is linear.
    pub fn linear_mag(self) -> bool {
        self.field(0..1) != 0
    }

    /// Whether minification is linear.
    pub fn linear_min(self) -> bool {
        self.field(1..2) != 0
    }

    /// Whether two levels are blended.
    pub fn linear_mip(self) -> bool {
        self.field(2..3) != 0
    }

    /// Whether coordinates are in texels.
    pub fn is_unnormalized(self) -> bool {
        self.field(3..4) != 0
    }

    /// The depth comparison.
    pub fn compare(self) -> vk::CompareOp {
        vk::CompareOp::from_raw(self.field(4..7))
    }

    /// The colour outside the image, unless it is [`Sampler::border`].
    pub fn border(self) -> Option<vk::BorderColor> {
        Some(self.field(BORDER_BITS)).filter(|&code| code != CUSTOM_BORDER).map(vk::BorderColor::from_raw)
    }

    /// How the texels of a footprint are combined.
    pub fn reduction(self) -> vk::SamplerReductionMode {
        vk::SamplerReductionMode::from_raw(self.field(REDUCTION_BITS))
    }

    /// Whether a footprint may take several probes.
    pub fn is_anisotropic(self) -> bool {
        self.max_anisotropy() > 1.0
    }

    /// The most probes along a footprint.
    pub fn max_anisotropy(self) -> f32 {
        (1.0 + self.field(22..30) as f32 / ANISOTROPY_STEPS).min(Sampler::MAX_ANISOTROPY)
    }

    /// Whether each face of a cube is filtered alone, with the address modes.
    pub fn has_seams(self) -> bool {
        self.field(21..22) != 0
    }

    /// The class of a sampler that reads the same texels and averages them, with zeros for a border.
    #[must_use]
    pub fn averaging_with_no_border(self) -> Self {
        Self(self.0 & !Self::mask(&BORDER_BITS) & !Self::mask(&REDUCTION_BITS))
    }

    /// The address mode of axis 0, 1 or 2.
    pub fn address(self, axis: usize) -> vk::SamplerAddressMode {
        let first = 10 + 3 * axis;
        vk::SamplerAddressMode::from_raw(self.field(first..first + 3))
    }
}

/// A sampler. Vulkan allows one in a heap no more than these 32 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sampler {
    /// What shapes the code.
    pub class: SamplerClass,
    /// Added to the level of detail.
    pub lod_bias: f32,
    /// The lowest level of detail.
    pub min_lod: f32,
    /// The highest level of detail.
    pub max_lod: f32,
    /// The words of a custom border colour.
    pub border: [u32; 4],
}

impl Sampler {
    /// The limit of [`SamplerClass::max_anisotropy`].
    pub const MAX_ANISOTROPY: f32 = 16.0;

    /// Packs the core fields of `info`; its `p_next` is not read.
    pub fn new(info: &vk::SamplerCreateInfo) -> Result<Self> {
        Self::extended(info, vk::SamplerReductionMode::WEIGHTED_AVERAGE, [0; 4])
    }

    /// As [`Self::new`], with what the chain of `info` can add. `border` counts if `info` asks for a custom one.
    pub fn extended(
        info: &vk::SamplerCreateInfo,
        reduction: vk::SamplerReductionMode,
        border: [u32; 4],
    ) -> Result<Self> {
        // Whoever asks for the least or the greatest texel does not want a mean of several.
        let averages = reduction == vk::SamplerReductionMode::WEIGHTED_AVERAGE;
        let is_anisotropic = info.anisotropy_enable != 0 && info.max_anisotropy > 1.0 && averages;
        let probes = if is_anisotropic { info.max_anisotropy.min(Self::MAX_ANISOTROPY) } else { 1.0 };
        let border_code = match info.border_color {
            vk::BorderColor::FLOAT_CUSTOM_EXT | vk::BorderColor::INT_CUSTOM_EXT => CUSTOM_BORDER,
            fixed => fixed.as_raw(),
        };
        let compare = if info.compare_enable != 0 { info.compare_op } else { vk::CompareOp::NEVER };
        let address = [info.address_mode_u, info.address_mode_v, info.address_mode_w];
        let bordered = address.contains(&vk::SamplerAddressMode::CLAMP_TO_BORDER);
        let fields = [
            ("magnification filter", info.mag_filter.as_raw(), 1i32),
            ("minification filter", info.min_filter.as_raw(), 1),
            ("mipmap mode", info.mipmap_mode.as_raw(), 1),
            ("coordinate mode", i32::from(info.unnormalized_coordinates != 0), 1),
            ("comparison", compare.as_raw(), 7),
            ("border colour", if bordered { border_code } else { 0 }, CUSTOM_BORDER),
            ("address mode", address[0].as_raw(), 4),
            ("address mode", address[1].as_raw(), 4),
            ("address mode", address[2].as_raw(), 4),
            ("reduction mode", reduction.as_raw(), 2),
            ("seam mode", info.flags.contains(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT).into(), 1),
            ("anisotropy", ((probes - 1.0) * ANISOTROPY_STEPS) as i32, u8::MAX.into()),
        ];
        let (mut bits, mut shift) = (0, 0);
        for (name, value, max) in fields {
            if !(0..=max).contains(&value) {
                return Err(Error::Unsupported(format!("the sampler {name} {value}")));
            }
            bits |= (value as u32) << shift;
            shift += max.ilog2() + 1;
        }
        Ok(Self {
            class: SamplerClass(bits),
            lod_bias: info.mip_lod_bias,
            min_lod: info.min_lod,
            max_lod: info.max_lod,
            border,
        })
    }
}

//! The one table of formats. Features, codecs and tests all derive from it, so a new format is a new row.

use crate::{Error, Result};
use ash::vk;

/// How the bits of a channel encode a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    /// 0 to 1.
    Unorm,
    /// -1 to 1.
    Snorm,
    /// 0 to 1, with the sRGB curve on red, green and blue.
    Srgb,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// An unsigned integer read as a float.
    Uscaled,
    /// A signed integer read as a float.
    Sscaled,
    /// A float of 32 or 16 bits, or an unsigned one of 11 or 10.
    Float,
    /// Three mantissas under the exponent in the top five bits.
    SharedExponent,
}

/// Where a channel lies in a texel, counted from the lowest bit of its first byte. None crosses a 32-bit word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    /// The lowest bit.
    pub offset: u32,
    /// The width.
    pub bits: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Color,
    Depth,
    Stencil,
    /// Stored as two planes: this depth format and `S8_UINT`.
    DepthStencil(vk::Format),
}

struct Row {
    vk: vk::Format,
    bytes: u32,
    numeric: Numeric,
    channels: [Option<Channel>; 4],
    class: Class,
}

/// `order` names the channels from the lowest bit up; `X` is bits that hold none.
const fn row(vk: vk::Format, order: &str, widths: &[u32], numeric: Numeric, class: Class) -> Row {
    let (mut channels, mut offset, mut i) = ([None; 4], 0, 0);
    while i < order.len() {
        let bits = widths[i % widths.len()];
        let channel = Some(Channel { offset, bits });
        match order.as_bytes()[i] {
            b'R' => channels[0] = channel,
            b'G' => channels[1] = channel,
            b'B' => channels[2] = channel,
            b'A' => channels[3] = channel,
            _ => {}
        }
        (offset, i) = (offset + bits, i + 1);
    }
    Row { vk, bytes: offset / 8, numeric, channels, class }
}

macro_rules! formats {
    ($($order:ident $widths:tt $class:expr => $($name:ident $numeric:ident),+;)+) => {
        static TABLE: &[Row] = {
            use Class::*;
            &[$($(row(vk::Format::$name, stringify!($order), &$widths, Numeric::$numeric, $class),)+)+]
        };
    };
}

formats! {
    R [8] Color => R8_UNORM Unorm, R8_SNORM Snorm, R8_USCALED Uscaled, R8_SSCALED Sscaled, R8_UINT Uint, R8_SINT Sint,
        R8_SRGB Srgb;
    RG [8] Color => R8G8_UNORM Unorm, R8G8_SNORM Snorm, R8G8_USCALED Uscaled, R8G8_SSCALED Sscaled, R8G8_UINT Uint,
        R8G8_SINT Sint, R8G8_SRGB Srgb;
    RGB [8] Color => R8G8B8_UNORM Unorm, R8G8B8_SNORM Snorm, R8G8B8_USCALED Uscaled, R8G8B8_SSCALED Sscaled,
        R8G8B8_UINT Uint, R8G8B8_SINT Sint;
    RGBA [8] Color => R8G8B8A8_UNORM Unorm, R8G8B8A8_SNORM Snorm, R8G8B8A8_USCALED Uscaled, R8G8B8A8_SSCALED Sscaled,
        R8G8B8A8_UINT Uint, R8G8B8A8_SINT Sint, R8G8B8A8_SRGB Srgb;
    RGBA [8] Color => A8B8G8R8_UNORM_PACK32 Unorm, A8B8G8R8_SNORM_PACK32 Snorm, A8B8G8R8_USCALED_PACK32 Uscaled,
        A8B8G8R8_SSCALED_PACK32 Sscaled, A8B8G8R8_UINT_PACK32 Uint, A8B8G8R8_SINT_PACK32 Sint, A8B8G8R8_SRGB_PACK32 Srgb;
    BGRA [8] Color => B8G8R8A8_UNORM Unorm, B8G8R8A8_SNORM Snorm, B8G8R8A8_UINT Uint, B8G8R8A8_SINT Sint,
        B8G8R8A8_SRGB Srgb;
    R [16] Color => R16_UNORM Unorm, R16_SNORM Snorm, R16_USCALED Uscaled, R16_SSCALED Sscaled, R16_UINT Uint,
        R16_SINT Sint, R16_SFLOAT Float;
    RG [16] Color => R16G16_UNORM Unorm, R16G16_SNORM Snorm, R16G16_USCALED Uscaled, R16G16_SSCALED Sscaled,
        R16G16_UINT Uint, R16G16_SINT Sint, R16G16_SFLOAT Float;
    RGB [16] Color => R16G16B16_UNORM Unorm, R16G16B16_SNORM Snorm, R16G16B16_USCALED Uscaled,
        R16G16B16_SSCALED Sscaled, R16G16B16_UINT Uint, R16G16B16_SINT Sint, R16G16B16_SFLOAT Float;
    RGBA [16] Color => R16G16B16A16_UNORM Unorm, R16G16B16A16_SNORM Snorm, R16G16B16A16_USCALED Uscaled,
        R16G16B16A16_SSCALED Sscaled, R16G16B16A16_UINT Uint, R16G16B16A16_SINT Sint, R16G16B16A16_SFLOAT Float;
    R [32] Color => R32_UINT Uint, R32_SINT Sint, R32_SFLOAT Float;
    RG [32] Color => R32G32_UINT Uint, R32G32_SINT Sint, R32G32_SFLOAT Float;
    RGB [32] Color => R32G32B32_UINT Uint, R32G32B32_SINT Sint, R32G32B32_SFLOAT Float;
    RGBA [32] Color => R32G32B32A32_UINT Uint, R32G32B32A32_SINT Sint, R32G32B32A32_SFLOAT Float;
    ABGR [4] Color => R4G4B4A4_UNORM_PACK16 Unorm;
    ARGB [4] Color => B4G4R4A4_UNORM_PACK16 Unorm;
    BGR [5, 6, 5] Color => R5G6B5_UNORM_PACK16 Unorm;
    RGB [5, 6, 5] Color => B5G6R5_UNORM_PACK16 Unorm;
    ABGR [1, 5, 5, 5] Color => R5G5B5A1_UNORM_PACK16 Unorm;
    ARGB [1, 5, 5, 5] Color => B5G5R5A1_UNORM_PACK16 Unorm;
    BGRA [5, 5, 5, 1] Color => A1R5G5B5_UNORM_PACK16 Unorm;
    BGRA [10, 10, 10, 2] Color => A2R10G10B10_UNORM_PACK32 Unorm, A2R10G10B10_UINT_PACK32 Uint;
    RGBA [10, 10, 10, 2] Color => A2B10G10R10_UNORM_PACK32 Unorm, A2B10G10R10_SNORM_PACK32 Snorm,
        A2B10G10R10_USCALED_PACK32 Uscaled, A2B10G10R10_SSCALED_PACK32 Sscaled, A2B10G10R10_UINT_PACK32 Uint;
    RGB [11, 11, 10] Color => B10G11R11_UFLOAT_PACK32 Float;
    RGBX [9, 9, 9, 5] Color => E5B9G9R9_UFLOAT_PACK32 SharedExponent;
    R [16] Depth => D16_UNORM Unorm;
    RX [24, 8] Depth => X8_D24_UNORM_PACK32 Unorm;
    R [32] Depth => D32_SFLOAT Float;
    R [8] Stencil => S8_UINT Uint;
    RX [24, 8] DepthStencil(vk::Format::X8_D24_UNORM_PACK32) => D24_UNORM_S8_UINT Unorm;
    R [32] DepthStencil(vk::Format::D32_SFLOAT) => D32_SFLOAT_S8_UINT Float;
}

/// A format that tilepipe supports.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Format(u8);

impl std::fmt::Debug for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.vk().fmt(f)
    }
}

impl Format {
    /// Looks `format` up in the table.
    pub fn new(format: vk::Format) -> Result<Self> {
        Self::all().find(|f| f.vk() == format).ok_or_else(|| Error::Unsupported(format!("the format {format:?}")))
    }

    /// Every row of the table.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..TABLE.len() as u8).map(Self)
    }

    pub(crate) fn index(self) -> u8 {
        self.0
    }

    pub(crate) fn from_index(index: u8) -> Option<Self> {
        (usize::from(index) < TABLE.len()).then_some(Self(index))
    }

    #[inline]
    fn row(self) -> &'static Row {
        &TABLE[usize::from(self.0)]
    }

    /// The Vulkan name.
    pub fn vk(self) -> vk::Format {
        self.row().vk
    }

    /// Bytes of a texel; of its depth where the format has both depth and stencil.
    #[inline]
    pub fn bytes(self) -> u32 {
        self.row().bytes
    }

    /// The 32-bit words that hold a texel.
    #[inline]
    pub fn words(self) -> usize {
        self.bytes().div_ceil(4) as usize
    }

    /// The encoding of the channels.
    pub fn numeric(self) -> Numeric {
        self.row().numeric
    }

    /// Red, green, blue and alpha. Depth and stencil are red.
    pub fn channels(self) -> [Option<Channel>; 4] {
        self.row().channels
    }

    /// Whether shaders see integers rather than floats.
    pub fn is_integer(self) -> bool {
        matches!(self.numeric(), Numeric::Uint | Numeric::Sint)
    }

    /// Colour, or depth and stencil.
    pub fn aspects(self) -> vk::ImageAspectFlags {
        match self.row().class {
            Class::Color => vk::ImageAspectFlags::COLOR,
            Class::Depth => vk::ImageAspectFlags::DEPTH,
            Class::Stencil => vk::ImageAspectFlags::STENCIL,
            Class::DepthStencil(_) => vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL,
        }
    }

    /// The format of the plane that stores the single aspect `aspect`, if this format has it.
    pub fn plane(self, aspect: vk::ImageAspectFlags) -> Option<Self> {
        match self.row().class {
            Class::DepthStencil(depth) if aspect == vk::ImageAspectFlags::DEPTH => Self::new(depth).ok(),
            Class::DepthStencil(_) if aspect == vk::ImageAspectFlags::STENCIL => Self::new(vk::Format::S8_UINT).ok(),
            Class::DepthStencil(_) => None,
            _ => (self.aspects() == aspect).then_some(self),
        }
    }

    /// What images of this format can do, in either tiling. Empty for the formats that only vertices have.
    pub fn image_features(self) -> vk::FormatFeatureFlags {
        use vk::FormatFeatureFlags as F;
        let numeric = self.numeric();
        if !self.bytes().is_power_of_two() || matches!(numeric, Numeric::Uscaled | Numeric::Sscaled) {
            return F::empty();
        }
        let color = self.row().class == Class::Color;
        let drawable = color && numeric != Numeric::SharedExponent;
        [
            (true, F::SAMPLED_IMAGE | F::BLIT_SRC | F::TRANSFER_SRC | F::TRANSFER_DST),
            (!self.is_integer(), F::SAMPLED_IMAGE_FILTER_LINEAR),
            (!color, F::DEPTH_STENCIL_ATTACHMENT | F::BLIT_DST),
            (drawable, F::COLOR_ATTACHMENT | F::BLIT_DST),
            (drawable && !self.is_integer(), F::COLOR_ATTACHMENT_BLEND),
            (drawable && numeric != Numeric::Srgb, F::STORAGE_IMAGE),
            (matches!(self.vk(), vk::Format::R32_UINT | vk::Format::R32_SINT), F::STORAGE_IMAGE_ATOMIC),
        ]
        .into_iter()
        .fold(F::empty(), |all, (holds, features)| if holds { all | features } else { all })
    }

    /// What buffers of this format can do.
    pub fn buffer_features(self) -> vk::FormatFeatureFlags {
        use vk::FormatFeatureFlags as F;
        if self.row().class != Class::Color || self.numeric() == Numeric::Srgb {
            return F::empty();
        }
        [
            (F::SAMPLED_IMAGE, F::UNIFORM_TEXEL_BUFFER),
            (F::STORAGE_IMAGE, F::STORAGE_TEXEL_BUFFER),
            (F::STORAGE_IMAGE_ATOMIC, F::STORAGE_TEXEL_BUFFER_ATOMIC),
        ]
        .into_iter()
        .filter(|(image, _)| self.image_features().contains(*image))
        .fold(F::VERTEX_BUFFER, |all, (_, buffer)| all | buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn channel_widths_agree_with_each_name() {
        for format in Format::all().filter(|f| f.aspects() == vk::ImageAspectFlags::COLOR) {
            let name = format!("{format:?}");
            for (letter, channel) in "RGBA".chars().zip(format.channels()) {
                let Some(Channel { offset, bits }) = channel else { continue };
                assert!(name.contains(&format!("{letter}{bits}")), "{name} has no {letter}{bits}");
                assert_eq!(offset / 32, (offset + bits - 1) / 32, "{name}: {letter} crosses a word");
            }
        }
    }

    #[test]
    fn packed_names_run_from_the_highest_bit() {
        let format = Format::new(vk::Format::A1R5G5B5_UNORM_PACK16).unwrap();
        assert_eq!(format.channels().map(|c| c.unwrap().offset), [10, 5, 0, 15]);
    }

    #[test]
    fn an_unknown_format_is_named() {
        let error = Format::new(vk::Format::R64_SFLOAT).unwrap_err();
        assert_eq!(error.to_string(), "the format R64_SFLOAT is not supported");
    }
}

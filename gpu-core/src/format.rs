//! The one table of formats. Features, codecs and tests all derive from it, so a new format is a new row.

mod astc;
mod blocks;
mod channel;
mod codec;
mod etc;
mod features;
mod table;

pub use channel::{Channel, Numeric};
pub use codec::Codec;

use crate::{Error, Result};
use ash::vk;
use table::{CORE_ROWS, Class, Row, TABLE};

/// The aspects of the planes of a multi-planar format.
pub const PLANE_ASPECTS: [vk::ImageAspectFlags; 3] =
    [vk::ImageAspectFlags::PLANE_0, vk::ImageAspectFlags::PLANE_1, vk::ImageAspectFlags::PLANE_2];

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
        let found = match CORE_ROWS.get(format.as_raw() as usize) {
            Some(&index) => Self::from_index(index),
            None => Self::all().find(|f| f.vk() == format),
        };
        found.ok_or_else(|| Error::Unsupported(format!("the format {format:?}")))
    }

    fn known(format: vk::Format) -> Self {
        Self::new(format).expect("the table names only its own rows")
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

    /// Bytes of a texel or a block; of its depth where the format has both depth and stencil.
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

    /// Colour, depth and stencil, or planes.
    pub fn aspects(self) -> vk::ImageAspectFlags {
        match self.row().class {
            Class::Ycbcr { planes: planes @ 2.., .. } => {
                PLANE_ASPECTS[..planes].iter().fold(vk::ImageAspectFlags::empty(), |all, &plane| all | plane)
            }
            Class::Color | Class::Compressed(_) | Class::Ycbcr { .. } => vk::ImageAspectFlags::COLOR,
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
            Class::Ycbcr { parts, planes: planes @ 2.., .. } => {
                let plane = PLANE_ASPECTS[..planes].iter().position(|&plane| plane == aspect)?;
                Some(Self::known(parts[usize::from(plane == 1 && planes == 2)]))
            }
            _ => (self.aspects() == aspect).then_some(self),
        }
    }

    /// The width and height of the texels that [`Self::bytes`] hold.
    pub fn block(self) -> [u32; 2] {
        match self.row().class {
            Class::Compressed(Codec::Astc(size)) => size.map(u32::from),
            Class::Compressed(_) => [4, 4],
            Class::Ycbcr { planes: 1, halved: [true, _], .. } => [2, 1],
            _ => [1, 1],
        }
    }

    /// The compression, if there is one.
    pub fn codec(self) -> Option<Codec> {
        if let Class::Compressed(codec) = self.row().class { Some(codec) } else { None }
    }

    /// Whether it is sampled only through a Y'CbCr conversion.
    pub fn is_ycbcr(self) -> bool {
        matches!(self.row().class, Class::Ycbcr { .. })
    }

    /// Whether a texel is whole in one place, as shaders and attachments need.
    pub fn is_plain(self) -> bool {
        self.codec().is_none() && !self.is_ycbcr()
    }

    /// Whether the channels have 64 bits. Shaders see such a texel as its words.
    pub fn is_wide(self) -> bool {
        self.channels()[0].is_some_and(|red| red.bits == 64)
    }

    /// Whether chroma has half the width, and half the height.
    pub fn halved_chroma(self) -> [bool; 2] {
        if let Class::Ycbcr { halved, .. } = self.row().class { halved } else { [false; 2] }
    }

    /// Where red, green and blue are sampled from, if not all from one texel.
    pub fn components(self) -> Option<[Component; 3]> {
        let Class::Ycbcr { parts, planes, halved } = self.row().class else { return None };
        let [one, two] = parts.map(Self::known);
        let places = match planes {
            3 => [(2, one, 0), (0, one, 0), (1, one, 0)],
            2 => [(1, two, 1), (0, one, 0), (1, two, 0)],
            // A block is two texels of luma, each first or second of a pair, and also one texel of chroma.
            _ if halved[0] => {
                [(1, self, 0), (0, two, (self.channels()[1]?.offset / 8 / one.bytes() % 2) as usize), (1, self, 2)]
            }
            _ => return None,
        };
        Some(places.map(|(plane, format, channel)| Component { plane, format, channel }))
    }

    /// The format of unsigned integers whose texels have the same size, if there is one.
    pub fn as_bits(self) -> Option<Self> {
        use vk::Format as F;
        let all = [F::R8_UINT, F::R16_UINT, F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT];
        all.into_iter().map(Self::known).find(|bits| bits.bytes() == self.bytes())
    }
}

/// Where one component of a Y'CbCr format is sampled from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Component {
    /// 0 for luma, and 1 or 2 for chroma.
    pub plane: usize,
    /// What the plane is read as.
    pub format: Format,
    /// The channel of that format.
    pub channel: usize,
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
                assert!(bits == 64 || offset / 32 == (offset + bits - 1) / 32, "{name}: {letter} crosses a word");
            }
        }
    }

    #[test]
    fn packed_names_run_from_the_highest_bit() {
        let format = Format::new(vk::Format::A1R5G5B5_UNORM_PACK16).unwrap();
        assert_eq!(format.channels().map(|c| c.unwrap().offset), [10, 5, 0, 15]);
    }

    #[test]
    fn luma_is_found_in_both_orders_of_a_packed_pair() {
        let luma = |format| Format::known(format).components().unwrap()[1].channel;
        assert_eq!([vk::Format::G8B8G8R8_422_UNORM, vk::Format::B16G16R16G16_422_UNORM].map(luma), [0, 1]);
    }

    #[test]
    fn an_unknown_format_is_named() {
        let error = Format::new(vk::Format::ASTC_4X4_SFLOAT_BLOCK).unwrap_err();
        assert_eq!(error.to_string(), "the format ASTC_4X4_SFLOAT_BLOCK is not supported");
    }
}

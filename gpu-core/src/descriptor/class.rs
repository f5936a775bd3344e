//! The classes of views.

use crate::format::Format;
use crate::image::Bricks;
use ash::vk;
use bytemuck::{Pod, Zeroable};

/// The part of an image view that shapes code. The default is no view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct ViewClass(u32);

/// Where one component of a view comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swizzle {
    /// Red, green, blue or alpha of the texel.
    Channel(usize),
    /// Zero.
    Zero,
    /// One.
    One,
}

impl ViewClass {
    pub(super) const NONE: Self = Self(0);
    const PRESENT: u32 = 1 << 31;
    const MIPMAPPED: u32 = 1 << 8;
    const SWIZZLE_SHIFT: usize = 9;
    pub(super) const MIN_LOD: u32 = 1 << 21;
    pub(super) const WRITES_BLOCKS: u32 = 1 << 22;
    pub(super) const CONVERTED: u32 = 1 << 23;
    pub(super) const COSITED: [u32; 2] = [1 << 24, 1 << 25];
    pub(super) const FAR: u32 = 1 << 26;
    const CACHED: u32 = 1 << 27;
    const FLAT_BRICKS: u32 = 1 << 28;
    const DEEP_BRICKS: u32 = 1 << 29;
    pub(super) const PARTLY_RESIDENT: u32 = 1 << 30;
    /// The flags that say where texels lie.
    pub(super) const STORAGE: u32 = Self::FAR | Self::FLAT_BRICKS | Self::DEEP_BRICKS | Self::PARTLY_RESIDENT;

    /// `format` is the view's own, and so may be compressed.
    pub(super) fn new(format: Format, levels: usize, components: vk::ComponentMapping) -> Self {
        let mut bits = Self::PRESENT | u32::from(format.decoded().index());
        bits |= u32::from(levels > 1) * Self::MIPMAPPED;
        bits |= u32::from(format.codec().is_some()) * Self::CACHED;
        for (i, swizzle) in [components.r, components.g, components.b, components.a].into_iter().enumerate() {
            let code = match swizzle {
                vk::ComponentSwizzle::R => 0,
                vk::ComponentSwizzle::G => 1,
                vk::ComponentSwizzle::B => 2,
                vk::ComponentSwizzle::A => 3,
                vk::ComponentSwizzle::ZERO => 4,
                vk::ComponentSwizzle::ONE => 5,
                _ => i as u32,
            };
            // A decoded texel may have channels that its block lacks. Neither they nor a border colour may show.
            let is_padding = (format.codec().map_or(4, |codec| codec.channels())..4).contains(&code);
            let code = if is_padding { 4 + u32::from(code == 3) } else { code };
            bits |= code << (Self::SWIZZLE_SHIFT + 3 * i);
        }
        Self(bits)
    }

    pub(super) fn with(self, flags: u32) -> Self {
        Self(self.0 | flags)
    }

    pub(super) fn in_bricks(self, bricks: Option<Bricks>) -> Self {
        self.with(match bricks {
            Some(Bricks::Flat) => Self::FLAT_BRICKS,
            Some(Bricks::Deep) => Self::DEEP_BRICKS,
            None => 0,
        })
    }

    /// That of the map in every [`Residency`](super::Residency).
    pub fn of_brick_map() -> Self {
        Self::of_one_channel(vk::Format::R8_UINT).with(Self::MIPMAPPED)
    }

    /// That of a view with the same levels, and one float in each texel.
    #[must_use]
    pub fn with_float_texels(self) -> Self {
        Self::of_one_channel(vk::Format::R32_SFLOAT).with(self.0 & (Self::MIPMAPPED | Self::MIN_LOD))
    }

    fn of_one_channel(format: vk::Format) -> Self {
        Self::new(Format::new(format).expect("the format is in the table"), 1, Default::default())
    }

    /// The kind of bricks in which shaders find its texels, unless they lie row by row.
    pub fn bricks(self) -> Option<Bricks> {
        match self.0 & (Self::FLAT_BRICKS | Self::DEEP_BRICKS) {
            0 => None,
            Self::FLAT_BRICKS => Some(Bricks::Flat),
            _ => Some(Bricks::Deep),
        }
    }

    /// Whether some of its texels may have no memory.
    pub fn is_partly_resident(self) -> bool {
        self.0 & Self::PARTLY_RESIDENT != 0
    }

    /// The word that its slot holds.
    pub fn bits(self) -> u32 {
        self.0
    }

    /// The texel format, unless there is no view.
    pub fn format(self) -> Option<Format> {
        Format::from_index(self.0 as u8).filter(|_| self.0 & Self::PRESENT != 0)
    }

    /// The class of a view that has only its first level.
    #[must_use]
    pub fn of_first_level(self) -> Self {
        Self(self.0 & !Self::MIPMAPPED)
    }

    /// Whether there is more than one level.
    pub fn is_mipmapped(self) -> bool {
        self.0 & Self::MIPMAPPED != 0
    }

    /// Whether its least level of detail counts.
    pub fn has_min_lod(self) -> bool {
        self.0 & Self::MIN_LOD != 0
    }

    /// Whether a write changes a block of a compressed image, and so must mark the page of that.
    pub fn writes_blocks(self) -> bool {
        self.0 & Self::WRITES_BLOCKS != 0
    }

    /// If the texture has a Y'CbCr conversion, whether its chroma lies on the even luma samples, along x and y.
    pub fn cosited_chroma(self) -> Option<[bool; 2]> {
        (self.0 & Self::CONVERTED != 0).then(|| Self::COSITED.map(|bit| self.0 & bit != 0))
    }

    /// Whether the offsets of its texels may pass 31 bits.
    pub fn is_far(self) -> bool {
        self.0 & Self::FAR != 0
    }

    /// Whether its texels are decoded from blocks, and so may be missing.
    pub fn is_cached(self) -> bool {
        self.0 & Self::CACHED != 0
    }

    /// The source of each component.
    pub fn swizzle(self) -> [Swizzle; 4] {
        std::array::from_fn(|i| match self.0 >> (Self::SWIZZLE_SHIFT + 3 * i) & 7 {
            4 => Swizzle::Zero,
            5 => Swizzle::One,
            channel => Swizzle::Channel(channel as usize & 3),
        })
    }
}

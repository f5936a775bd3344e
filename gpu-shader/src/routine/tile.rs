//! The tile buffer, as generated code and the rasterizer both see it.
//!
//! It is a row of *planes*, each with one word for every pixel: one plane for each word and sample of each attachment,
//! at the attachment's own precision. A plane is in quad order, so a quad is 16 bytes in a row.

use gpu_core::format::Format;
use gpu_core::limits::MAX_COLOR_ATTACHMENTS;

/// The side of a tile, in pixels.
pub const TILE_SIZE: u32 = 64;
/// The quads in a row of a tile.
pub const QUADS_ACROSS: usize = TILE_SIZE as usize / 2;
/// The quads of a tile.
pub const TILE_QUADS: usize = QUADS_ACROSS * QUADS_ACROSS;
/// The quads of a plane. The spare ones take the writes of padding, and keep planes apart in the cache's sets.
pub const PLANE_QUADS: usize = TILE_QUADS + 12;

/// Where samples lie in a pixel, in sixteenths: the standard locations.
#[inline]
pub fn sample_positions(samples: u32) -> &'static [[i32; 2]] {
    match samples {
        2 => &[[12, 12], [4, 4]],
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        8 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
        _ => &[[8, 8]],
    }
}

/// The attachments of a pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TileFormat {
    /// Samples in a pixel.
    pub samples: u32,
    /// The depth plane.
    pub depth: Option<Format>,
    /// Whether there is a stencil plane.
    pub stencil: bool,
    /// The colours, by location.
    pub colors: [Option<Format>; MAX_COLOR_ATTACHMENTS],
}

/// The planes of one attachment.
#[derive(Clone, Copy, Debug)]
pub struct Planes {
    first: usize,
    samples: usize,
}

impl Planes {
    /// The plane of one word of one sample.
    #[inline]
    pub fn plane(self, word: usize, sample: usize) -> usize {
        self.first + word * self.samples + sample
    }
}

impl TileFormat {
    #[inline]
    fn planes(&self, words_before: usize) -> Planes {
        Planes { first: words_before * self.samples as usize, samples: self.samples as usize }
    }

    /// The triangle that each sample shows, while shading is put off.
    #[inline]
    pub fn ids(&self) -> Planes {
        self.planes(0)
    }

    /// The depth.
    #[inline]
    pub fn depth_planes(&self) -> Planes {
        self.planes(1)
    }

    /// The stencil.
    #[inline]
    pub fn stencil_planes(&self) -> Planes {
        self.planes(2)
    }

    /// The colour at `location`.
    #[inline]
    pub fn color_planes(&self, location: usize) -> Planes {
        self.planes(3 + self.colors[..location].iter().flatten().map(|format| format.words()).sum::<usize>())
    }

    /// Each attachment's place in [`FragmentCall::attachments`](super::fragment::FragmentCall), its format and its planes.
    pub(super) fn attachments(&self) -> impl Iterator<Item = (usize, Format, Planes)> {
        let colors = (0..MAX_COLOR_ATTACHMENTS).map(|location| (self.colors[location], self.color_planes(location)));
        let stencil = Format::new(gpu_core::vk::Format::S8_UINT).ok().filter(|_| self.stencil);
        let all = colors.chain([(self.depth, self.depth_planes()), (stencil, self.stencil_planes())]);
        all.enumerate().filter_map(|(index, (format, planes))| Some((index, format?, planes)))
    }

    /// How many planes there are.
    #[inline]
    pub fn plane_count(&self) -> usize {
        self.color_planes(MAX_COLOR_ATTACHMENTS).first
    }
}

/// Two by two pixels of one triangle. Lanes 0 and 1 are on top.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
pub struct Quad {
    /// Bytes from the start of a plane.
    pub offset: u16,
    /// The column of lane 0 in the tile.
    pub x: u8,
    /// The row of lane 0 in the tile.
    pub y: u8,
    /// Bit `first_bit(sample) + lane` is set where the triangle covers that sample.
    pub coverage: u32,
}

impl Quad {
    /// Where a sample's four lanes start in `coverage`. The first four samples take a byte each, as vector
    /// comparisons of two quads leave them.
    #[inline(always)]
    pub const fn first_bit(sample: usize) -> u32 {
        (sample % 4 * 8 + sample / 4 * 4) as u32
    }

    /// The coverage of all lanes of the samples in `mask`.
    #[inline]
    pub const fn of_samples(mask: u32) -> u32 {
        let mut coverage = 0;
        let mut sample = 0;
        while sample < 8 {
            coverage |= ((mask >> sample & 1) * 0xf) << Self::first_bit(sample);
            sample += 1;
        }
        coverage
    }

    /// The quad at even coordinates.
    #[inline]
    pub const fn at(x: u32, y: u32, coverage: u32) -> Self {
        Self { offset: ((y * QUADS_ACROSS as u32 + x) * 8) as u16, x: x as u8, y: y as u8, coverage }
    }

    /// What fills a batch beside this quad: it computes the same, and changes nothing.
    #[inline]
    pub fn padding(self) -> Self {
        Self { offset: TILE_QUADS as u16 * 16, coverage: 0, ..self }
    }
}

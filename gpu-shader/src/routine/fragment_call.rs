//! What the rasterizer and a fragment routine agree on.

use super::interpolate::Figure;
use super::tile::{Quad, TileFormat, sample_positions};
use gpu_core::limits::MAX_COLOR_ATTACHMENTS;
use gpu_core::state::{
    AdvancedBlend, ColorLocations, ColorState, DepthStencilState, DynamicValues, FragmentSize, SampleLocations,
};
use gpu_core::vk;

/// What sets points, lines, and a polygon's edges or corners apart from filled triangles. Where they need words of
/// their own, those come first among the carried ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Outline {
    /// What the corners stand for.
    pub figure: Figure,
    /// Whether depth bias takes the slope of the polygon that they outline.
    pub has_slope: bool,
    /// Whether the stipple pattern limits coverage.
    pub stippled: bool,
    /// Whether alpha fades at the sides and the ends.
    pub smooth: bool,
    /// Whether the centre of a pixel decides for all its samples.
    pub by_pixel: bool,
    /// Whether all samples of a pixel are covered if any part of it is.
    pub is_conservative: bool,
}

impl Outline {
    /// The carried word with the polygon's greatest depth slope.
    pub const SLOPE: usize = 0;
    /// The carried word with the position in the stipple pattern, in bits.
    pub const ALONG: usize = 1;
    /// The carried words with the signed distance from the middle of the line, across it and along it, in pixels.
    pub const FROM_MIDDLE: [usize; 2] = [2, 4];
    /// The carried words with the same two distances at which a smooth line has faded out.
    pub const REACH: [usize; 2] = [3, 5];

    /// How many carried words are reserved.
    pub fn words(self) -> usize {
        if self.smooth {
            6
        } else if self.has_slope || self.stippled {
            2
        } else {
            usize::from(self.figure == Figure::Point)
        }
    }
}

/// How often a shader runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rate {
    /// Once for all covered samples of a pixel.
    #[default]
    Pixel,
    /// For each sample, because the shader asks for it. Its other inputs stay at the pixel's centre.
    Sample,
    /// For each sample, and every input is taken there.
    Supersample,
}

/// What shapes a fragment routine, besides its shader and textures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FragmentKey {
    /// The attachments.
    pub tile: TileFormat,
    /// The tests.
    pub depth_stencil: DepthStencilState,
    /// How each colour is written.
    pub colors: [ColorState; MAX_COLOR_ATTACHMENTS],
    /// What combines the bits of colours, in the formats that allow it.
    pub logic_op: Option<vk::LogicOp>,
    /// How advanced blend operations read their colours.
    pub advanced_blend: [AdvancedBlend; MAX_COLOR_ATTACHMENTS],
    /// Which outputs the attachments take.
    pub color_locations: ColorLocations,
    /// What the triangles stand for.
    pub outline: Outline,
    /// How often the shader runs.
    pub rate: Rate,
    /// The pixels that share an invocation.
    pub fragment_size: FragmentSize,
    /// Where samples lie, unless they have the standard locations.
    pub sample_locations: Option<SampleLocations>,
    /// Whether input attachments that the pass draws to are read from the tile.
    pub reads_tile: bool,
    /// Whether depth may lie outside 0 to 1.
    pub unrestricted_depth: bool,
    /// Whether depth is clamped to the viewport's range.
    pub depth_clamp: bool,
    /// Whether depth is biased.
    pub depth_bias: bool,
    /// The samples that are never covered.
    pub masked_samples: u32,
    /// Whether the first alpha limits coverage.
    pub alpha_to_coverage: bool,
    /// Whether alpha is then replaced by one.
    pub alpha_to_one: bool,
    /// Whether samples that pass are added to [`FragmentCall::passed`].
    pub counts_samples: bool,
    /// Whether samples that pass get their triangle's id.
    pub writes_ids: bool,
    /// Whether to run two batches at a time, if the shader allows it. That is quicker on long runs only.
    pub interleaved: bool,
    /// Whether a call is one run of the tile's first rows, a multiple of [`FILLED_ROWS`], with every sample covered. The
    /// routine then counts its way through them, and reads no list. Fragments have one pixel.
    pub fills_rows: bool,
}

impl FragmentKey {
    /// Whether the depth of every invocation is that of a place inside its triangle.
    pub fn depth_stays_between_corners(&self) -> bool {
        let is_at_covered_centre = self.tile.samples == 1
            && self.sample_locations.is_none()
            && self.fragment_size == FragmentSize::PIXEL
            && !self.outline.is_conservative;
        is_at_covered_centre && !self.depth_bias && !self.depth_clamp
    }

    /// Where a sample lies in its pixel, in sixteenths.
    pub fn sample_position(&self, sample: usize) -> [i32; 2] {
        match self.sample_locations {
            Some(locations) => locations[sample].map(i32::from),
            None => sample_positions(self.tile.samples)[sample],
        }
    }
}

/// A triangle in a run, or another [`Figure`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Triangle {
    /// The shaded vertices, in an order that makes the area positive. Interpolation starts from the first.
    pub corners: [*const u32; 3],
    /// [`Self::FRONT`], the place of the provoking vertex, and what else the binner knows of it.
    pub id: u32,
    /// The number of its primitive in its instance.
    pub primitive: u32,
}

impl Triangle {
    /// The bit of `id` that marks a front face.
    pub const FRONT: u32 = 1 << 31;
    /// Where `id` has the two bits that say which of `corners` is the provoking vertex.
    pub const PROVOKING_SHIFT: u32 = 29;
}

/// The most quads that a routine takes at a time: two batches.
pub const MAX_GROUP: usize = 4;

/// The rows of pixels that a routine with [`FragmentKey::fills_rows`] takes at a time.
pub const FILLED_ROWS: u32 = 4;

/// One or more groups that follow each other in the list of quads.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Run {
    /// The triangle of each quad of a group.
    pub triangles: [*const Triangle; MAX_GROUP],
    /// What `writes_ids` writes for each, with [`Triangle::FRONT`] set on a front face.
    pub ids: [u32; MAX_GROUP],
    /// The first quad of the first group.
    pub start: u32,
    /// The quad after the last group.
    pub end: u32,
}

/// The fragments of one draw in one tile. The quads of a group are never the same pixels.
#[repr(C)]
pub struct FragmentCall {
    /// The planes.
    pub tile: *mut [u32; 4],
    /// The runs, in order.
    pub runs: *const Run,
    /// The quads, and one more.
    pub quads: *const Quad,
    /// The shader's table.
    pub table: *const u8,
    /// The draw's numbers.
    pub values: *const DynamicValues,
    /// Where the first texel of each attachment lies: the colours, depth and stencil.
    pub attachments: *const [usize; MAX_COLOR_ATTACHMENTS + 2],
    /// How many runs there are; not zero.
    pub run_count: u32,
    /// The pixel at the tile's corner.
    pub origin: [u32; 2],
    /// The lowest row of the framebuffer.
    pub last_row: u32,
    /// The layer of the attachments that the tile belongs to.
    pub layer: u32,
    /// That layer in a pass with views, and zero in any other.
    pub view: u32,
    /// Takes the number of samples that passed in each lane.
    pub passed: [u32; 4 * MAX_GROUP],
}

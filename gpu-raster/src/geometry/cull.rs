//! Rejects triangles that face away or cover no sample, eight at a time, and finds the tiles of the rest.
//!
//! The vector code handles what fits 32-bit products. It leaves the rest to [`Culler::judge`], its plain twin.

use super::assemble::Assembly;
use super::order::Order;
use super::shaded::{Shaded, grow};
use crate::bins::place::TileBox;
use crate::bounds::pixel_bounds;
use crate::draws::DrawState;
use crate::rect::Rect;
use crate::simd::with_simd;
use fearless_simd::{Simd, i32x8, mask32x8, prelude::*, u64x4};
use gpu_core::limits::SUBPIXEL_BITS;
use gpu_core::vk;
use gpu_shader::ir::LANES;
use gpu_shader::routine::fragment::Triangle;
use gpu_shader::routine::tile::TILE_SIZE;
use gpu_shader::routine::vertex::{SUBPIXELS, ScreenVertex};

/// Products of differences below this many subpixels, and the difference of two such products, fit 32 bits.
const MAX_VECTOR_SPAN: i32 = 1 << 15;

/// A triangle that may be visible.
#[derive(Clone, Copy, Default)]
pub struct Survivor {
    pub primitive: u32,
    pub verdict: Verdict,
}

/// How a triangle is to be binned.
#[derive(Clone, Copy, Default)]
pub struct Verdict {
    /// `Triangle::FRONT` and the bits of an [`Order`], or [`Self::UNJUDGED`].
    flags: u32,
    pub tiles: TileBox,
}

impl Verdict {
    /// The triangle is too large for the vector code, or needs clipping.
    const UNJUDGED: u32 = u32::MAX;

    #[inline]
    pub fn is_judged(self) -> bool {
        self.flags != Self::UNJUDGED
    }

    /// `Triangle::FRONT` or zero.
    #[inline]
    pub fn face(self) -> u32 {
        self.flags & Triangle::FRONT
    }

    #[inline]
    pub fn order(self) -> Order {
        Order(self.flags & Order::BITS)
    }
}

/// Twice the signed area, in square subpixels.
#[inline]
pub fn double_area(corners: [[i32; 2]; 3]) -> i64 {
    let [[x1, y1], [x2, y2]] = [1, 2].map(|i| [0, 1].map(|axis| i64::from(corners[i][axis] - corners[0][axis])));
    x1 * y2 - x2 * y1
}

pub struct Culler {
    scissor: Rect,
    pub reach: [i32; 2],
    /// The face of a triangle whose area is positive, and of one whose area is negative, unless it is culled.
    faces: [Option<u32>; 2],
    /// Which of them is a back face's.
    back: usize,
}

type Points<S> = [[i32x8<S>; 2]; 3];

impl Culler {
    pub fn new(state: &DrawState, samples: u32) -> Self {
        let fixed = &state.pipeline().state;
        let faces = [false, true].map(|is_negative| {
            // y grows downward, so a negative area runs counter-clockwise.
            let is_front = is_negative == (fixed.front_face == vk::FrontFace::COUNTER_CLOCKWISE);
            let face = if is_front { vk::CullModeFlags::FRONT } else { vk::CullModeFlags::BACK };
            (!fixed.cull_mode.contains(face)).then_some(if is_front { Triangle::FRONT } else { 0 })
        });
        let back = usize::from(fixed.front_face != vk::FrontFace::COUNTER_CLOCKWISE);
        Self { scissor: state.scissor, reach: state.pipeline().probe.reach(samples), faces, back }
    }

    /// `Triangle::FRONT` or zero for a polygon of this area, unless it is culled. With no area it faces away.
    pub fn face(&self, area: i64) -> Option<u32> {
        self.faces[if area == 0 { self.back } else { usize::from(area < 0) }]
    }

    /// The tiles of what the scissor leaves of these pixels, if it leaves any.
    #[inline]
    pub fn tiles(&self, bounds: &Rect) -> Option<TileBox> {
        let pixels = bounds.intersect(&self.scissor);
        (!pixels.is_empty()).then(|| TileBox::new(&pixels.tiles()))
    }

    /// Judges a triangle inside the guard band, which is to begin with corner `first`; `None` if it is rejected.
    /// One that is part of a point or a line is given its `face`.
    #[inline]
    pub fn judge(&self, corners: [[i32; 2]; 3], first: usize, face: Option<u32>) -> Option<Verdict> {
        let area = double_area(corners);
        let face = face.or_else(|| self.face(area)).filter(|_| area != 0)?;
        Some(Verdict {
            flags: face | Order::new(first, area).0,
            tiles: self.tiles(&pixel_bounds(corners, self.reach))?,
        })
    }

    /// The triangles of a piece that are left, in order. `room` is only memory.
    pub(super) fn survivors<'a>(
        &self,
        assembly: &Assembly,
        shaded: &Shaded,
        fast: bool,
        room: &'a mut Vec<Survivor>,
    ) -> &'a [Survivor] {
        grow(room, assembly.primitives);
        if fast {
            let count = with_simd!(simd => self.cull(simd, assembly, shaded, room));
            return &room[..count];
        }
        for (primitive, survivor) in (0..).zip(&mut room[..assembly.primitives]) {
            *survivor = Survivor { primitive, verdict: Verdict { flags: Verdict::UNJUDGED, ..Verdict::default() } };
        }
        &room[..assembly.primitives]
    }

    #[inline(always)]
    fn cull<S: Simd>(&self, simd: S, assembly: &Assembly, shaded: &Shaded, out: &mut [Survivor]) -> usize {
        let mut count = 0;
        for (batch, corners) in assembly.corners.as_chunks::<{ 3 * LANES }>().0.iter().enumerate() {
            let points =
                [load(simd, shaded, corners, 0), load(simd, shaded, corners, 1), load(simd, shaded, corners, 2)];
            let (kept, flags, tiles) = self.cull_batch(simd, &points);
            let mut kept = kept.to_bitmask() & ((1 << (assembly.primitives - batch * LANES).min(LANES)) - 1);
            while kept != 0 {
                let lane = kept.trailing_zeros() as usize % LANES;
                let verdict = Verdict { flags: flags[lane] as u32, tiles: TileBox(tiles[lane].to_le_bytes()) };
                out[count] = Survivor { primitive: (batch * LANES + lane) as u32, verdict };
                (count, kept) = (count + 1, kept & (kept - 1));
            }
        }
        count
    }

    /// The lanes that survive, with their flags and their tile boxes.
    #[inline(always)]
    fn cull_batch<S: Simd>(&self, simd: S, points: &Points<S>) -> (mask32x8<S>, [i32; LANES], [i32; LANES]) {
        let ([a, b, c], zero) = (points, i32x8::splat(simd, 0));
        let (low, high) = (
            [a[0].min(b[0]).min(c[0]), a[1].min(b[1]).min(c[1])],
            [a[0].max(b[0]).max(c[0]), a[1].max(b[1]).max(c[1])],
        );
        let (mut first, mut last) = (low, high);
        for axis in 0..2 {
            first[axis] = ((low[axis] + (SUBPIXELS - 1 - self.reach[1])) >> SUBPIXEL_BITS).max(self.scissor.min[axis]);
            last[axis] = ((high[axis] - (self.reach[0] + 1)) >> SUBPIXEL_BITS).min(self.scissor.max[axis]);
        }
        let needs_clipping = low[0].simd_eq(ScreenVertex::NEEDS_CLIPPING);
        let is_outside = high[0].simd_eq(ScreenVertex::NEEDS_CLIPPING) & !(a[1] & b[1] & c[1]).simd_eq(zero);
        let is_large = (high[0] - low[0]).max(high[1] - low[1]).simd_ge(MAX_VECTOR_SPAN);
        let spread = (last[0] - first[0]) | (last[1] - first[1]);
        let area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
        let (is_mirrored, allowed) = (area.simd_lt(zero), self.faces.map(|face| face.is_some()));
        let mut faces = (area.simd_gt(zero) & mask32x8::splat(simd, allowed[0]))
            | (is_mirrored & mask32x8::splat(simd, allowed[1]));
        let is_tiny = faces & (spread & !1).simd_eq(zero);
        if self.reach[0] == self.reach[1] && is_tiny.any_true() {
            faces &= !is_tiny | covers_any_of_four(simd, points, first, is_mirrored);
        }
        let kept = (needs_clipping & !is_outside) | (!needs_clipping & spread.simd_ge(zero) & (is_large | faces));
        let [plain, mirrored] = self.faces.map(|face| face.unwrap_or(0) as i32);
        let flags = is_mirrored.select(i32x8::splat(simd, mirrored | 1), i32x8::splat(simd, plain));
        let flags = flags | top_corner(simd, points) << 1;
        let flags = (needs_clipping | is_large).select(i32x8::splat(simd, Verdict::UNJUDGED as i32), flags);
        let shift = TILE_SIZE.ilog2();
        let tiles =
            (first[0] >> shift) | (first[1] >> shift) << 8 | (last[0] >> shift) << 16 | (last[1] >> shift) << 24;
        (kept, flags.to_array(), tiles.to_array())
    }
}

/// The x and the y of one corner of eight triangles.
#[inline(always)]
fn load<S: Simd>(simd: S, shaded: &Shaded, corners: &[u32; 3 * LANES], corner: usize) -> [i32x8<S>; 2] {
    let pairs: &[[u32; 2]] = shaded.words.as_chunks().0;
    let at = |lane: usize| {
        bytemuck::cast::<[u32; 2], u64>(pairs[corners[3 * lane + corner] as usize * (shaded.words_each / 2)])
    };
    let low: i32x8<S> = u64x4::load_array(simd, [at(0), at(1), at(2), at(3)]).bitcast();
    let high: i32x8<S> = u64x4::load_array(simd, [at(4), at(5), at(6), at(7)]).bitcast();
    [low.unzip_low(high), low.unzip_high(high)]
}

/// [`Order::top_corner`] of triangles that span less than [`MAX_VECTOR_SPAN`].
#[inline(always)]
fn top_corner<S: Simd>(simd: S, [a, b, c]: &Points<S>) -> i32x8<S> {
    let zero = i32x8::splat(simd, 0);
    let to_b = ((b[1] - a[1]) << 16) + (b[0] - a[0]);
    let to_c = ((c[1] - a[1]) << 16) + (c[0] - a[0]);
    let of_first_two = (to_b >> 31) & 1;
    to_c.simd_lt(to_b.min(zero)).select(i32x8::splat(simd, 2), of_first_two)
}

/// Whether a small triangle covers the centre of one of the two by two pixels from `first` on.
#[inline(always)]
fn covers_any_of_four<S: Simd>(
    simd: S,
    points: &Points<S>,
    first: [i32x8<S>; 2],
    is_mirrored: mask32x8<S>,
) -> mask32x8<S> {
    let zero = i32x8::splat(simd, 0);
    let (centre, flip) = (
        [(first[0] << SUBPIXEL_BITS) + SUBPIXELS / 2, (first[1] << SUBPIXEL_BITS) + SUBPIXELS / 2],
        is_mirrored.select(!zero, zero),
    );
    let mut outside = [zero; 4];
    for (from, to) in [(points[0], points[1]), (points[1], points[2]), (points[2], points[0])] {
        let (a, b) = (((from[1] - to[1]) ^ flip) - flip, ((to[0] - from[0]) ^ flip) - flip);
        // All ones unless the edge is a left or a top one, that is, unless (a, b) > (0, 0).
        let bias = ((a << 16) + b - 1) >> 31;
        let here = a * (centre[0] - from[0]) + b * (centre[1] - from[1]) + bias;
        let (right, down) = (a << SUBPIXEL_BITS, b << SUBPIXEL_BITS);
        outside = [
            outside[0] | here,
            outside[1] | (here + right),
            outside[2] | (here + down),
            outside[3] | (here + right + down),
        ];
    }
    (outside[0] & outside[1] & outside[2] & outside[3]).simd_ge(zero)
}

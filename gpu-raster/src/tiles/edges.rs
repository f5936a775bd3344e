//! Edge functions, with the top-left rule.
//!
//! One is `a * x + b * y + c` in the tile's pixels. Samples lie on that grid, so dividing out the subpixels loses no
//! sign, and inside the guard band everything then fits 32 bits.

use crate::probe::OVERESTIMATE;
use crate::rect::Rect;
use gpu_core::limits::SUBPIXEL_BITS;
use gpu_shader::routine::tile::Quad;
use gpu_shader::routine::vertex::SUBPIXELS;

/// Further from zero than this, an edge has one sign in the whole tile.
const FAR: i64 = (1 << 30) - 1;

/// A sample is inside where the function is not negative.
#[derive(Clone, Copy)]
pub struct Edge<const SAMPLES: usize> {
    pub a: i32,
    pub b: i32,
    pub c: [i32; SAMPLES],
}

/// The sides of a convex shape.
#[derive(Clone, Copy)]
pub struct Edges<const SIDES: usize, const SAMPLES: usize>(pub [Edge<SAMPLES>; SIDES]);

impl<const SAMPLES: usize> Edge<SAMPLES> {
    /// The ends are in subpixels from the tile's corner, and the samples in sixteenths of their pixel.
    #[inline(always)]
    fn new([from, to]: [[i32; 2]; 2], samples: &[[i32; 2]]) -> Self {
        let (a, b) = (from[1] - to[1], to[0] - from[0]);
        // -1 unless the edge is a left or a top one, that is, unless (a, b) > (0, 0).
        let bias = ((i64::from(a) << 32) + i64::from(b) - 1) >> 63;
        let mut c = [0; SAMPLES];
        for (c, at) in c.iter_mut().zip(samples) {
            let [x, y] = [0, 1].map(|axis| i64::from(at[axis] * (SUBPIXELS / 16) - from[axis]));
            *c = ((i64::from(a) * x + i64::from(b) * y + bias) >> SUBPIXEL_BITS).clamp(-FAR, FAR) as i32;
        }
        Self { a, b, c }
    }

    /// The lowest and the highest value at any sample of some pixels.
    #[inline(always)]
    pub fn range(&self, pixels: &Rect) -> [i32; 2] {
        let ([left, right], [top, bottom]) =
            ([pixels.min[0], pixels.max[0]].map(|x| self.a * x), [pixels.min[1], pixels.max[1]].map(|y| self.b * y));
        let (low, high) = self.c.iter().fold((i32::MAX, i32::MIN), |(low, high), &c| (low.min(c), high.max(c)));
        [low + left.min(right) + top.min(bottom), high + left.max(right) + top.max(bottom)]
    }
}

impl<const SIDES: usize, const SAMPLES: usize> Edges<SIDES, SAMPLES> {
    /// The coverage of a quad that lies inside.
    pub const WHOLE: u32 = Quad::of_samples((1 << SAMPLES) - 1);

    /// Each side is two points, in subpixels from the tile's corner and in the order that makes the area positive.
    #[inline(always)]
    pub fn new(sides: [[[i32; 2]; 2]; SIDES], samples: &[[i32; 2]]) -> Self {
        let mut edges = [Edge { a: 0, b: 0, c: [0; SAMPLES] }; SIDES];
        for (edge, side) in edges.iter_mut().zip(sides) {
            *edge = Edge::new(side, samples);
        }
        Self(edges)
    }
}

impl<const SIDES: usize> Edges<SIDES, 1> {
    /// Edges that each look at the corner of a pixel that lies furthest inside them. Among the pixels that the box of
    /// the shape touches, they find those that the shape does.
    pub fn touching(sides: [[[i32; 2]; 2]; SIDES]) -> Self {
        Self(sides.map(|[from, to]| {
            let (a, b) = (from[1] - to[1], to[0] - from[0]);
            let corner = [a, b].map(|slope| if slope > 0 { SUBPIXELS + OVERESTIMATE } else { -OVERESTIMATE });
            let [x, y] = [0, 1].map(|axis| i64::from(corner[axis] - from[axis]));
            Edge { a, b, c: [((i64::from(a) * x + i64::from(b) * y) >> SUBPIXEL_BITS).clamp(-FAR, FAR) as i32] }
        }))
    }
}

/// A quad as one number, so that a step to the next is one addition.
#[inline(always)]
pub fn packed(x: i32, y: i32, coverage: u32) -> u64 {
    bytemuck::cast(Quad::at(x as u32, y as u32, coverage))
}

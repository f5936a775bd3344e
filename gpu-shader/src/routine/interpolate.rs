//! Interpolates across the two triangles of a batch, one for each quad.
//!
//! Planes are derived here from the shaded vertices, so a binned triangle needs no set-up of its own. All that does
//! not depend on the pixel is hoisted to the start of the run.

use super::vertex::SUBPIXELS;
use crate::interface::Interpolation;
use crate::ir::{Builder, Memory, TRUE, Value};

/// A position relative to each triangle's first vertex, in pixels.
pub type Position = [Value; 2];

/// The change of a quantity along x and along y.
pub type Gradient = [Value; 2];

/// What the corners of a binned triangle stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Figure {
    /// A triangle, which may be half of a point or of a line.
    #[default]
    Triangle,
    /// A line between the first two, along whose minor axis nothing changes. The third is the provoking vertex.
    Line,
    /// A square around the first.
    Point,
}

impl Figure {
    /// The word of a point's vertex that has half its side, in subpixels. It is the first that is carried.
    pub const HALF_SIDE_WORD: usize = 4;

    /// How many of the corners are interpolated between.
    fn corners(self) -> usize {
        match self {
            Self::Triangle => 3,
            Self::Line => 2,
            Self::Point => 1,
        }
    }
}

pub struct Triangles<'a> {
    b: &'a Builder,
    figure: Figure,
    /// For each corner, pointers to the shaded vertices of both triangles.
    corners: [[Value; 2]; 3],
    /// Pointers to the vertices that give the flat words.
    provoking: [Value; 2],
    /// The gradients of the screen-space weights of corners 1 and 2. For a point, those of the coordinates inside it.
    weights: [Gradient; 2],
}

impl<'a> Triangles<'a> {
    pub fn new(b: &'a Builder, figure: Figure, corners: [[Value; 2]; 3], provoking: [Value; 2]) -> Self {
        let corners = std::array::from_fn(|corner| corners[if corner < figure.corners() { corner } else { 0 }]);
        let mut triangles = Self { b, figure, corners, provoking, weights: [[b.word(0); 2]; 2] };
        triangles.weights = match figure {
            Figure::Triangle => triangles.weights_in_triangle(),
            Figure::Line => [triangles.weight_along_line(), [b.word(0); 2]],
            Figure::Point => {
                let step = b.fdiv((SUBPIXELS / 2) as f32, b.int_to_float(triangles.word(0, Figure::HALF_SIDE_WORD)));
                [[step, b.word(0)], [b.word(0), step]]
            }
        };
        triangles
    }

    /// From the first corner to another, in subpixels.
    fn edge_to(&self, corner: usize) -> [Value; 2] {
        let b = self.b;
        let edge = b.int_to_float(b.isub(self.group(corner, 0), self.group(0, 0)));
        [0, 1].map(|axis| b.quad_lane(edge, axis))
    }

    fn weights_in_triangle(&self) -> [Gradient; 2] {
        let b = self.b;
        let [[x1, y1], [x2, y2]] = [1, 2].map(|corner| self.edge_to(corner));
        // The second product's rounding error is taken back, or a sliver's area would be mostly noise.
        let product = b.fmul(x2, y1);
        let scale = b.fdiv(SUBPIXELS as f32, b.fsub(b.mul_sub(x1, y2, product), b.mul_sub(x2, y1, product)));
        let opposite = b.fneg(scale);
        [[b.fmul(y2, scale), b.fmul(x2, opposite)], [b.fmul(y1, opposite), b.fmul(x1, scale)]]
    }

    fn weight_along_line(&self) -> Gradient {
        let b = self.b;
        let [x, y] = self.edge_to(1);
        let is_steep = b.flt(b.fabs(x), b.fabs(y));
        let step = b.fdiv(SUBPIXELS as f32, b.select(is_steep, y, x));
        [b.and_not(is_steep, step), b.and(is_steep, step)]
    }

    /// The four words around word `word` of a corner, in the lanes of each triangle's quad.
    fn group(&self, corner: usize, word: usize) -> Value {
        self.group_of(self.corners[corner], word)
    }

    fn group_of(&self, vertices: [Value; 2], word: usize) -> Value {
        self.b.load_halves(vertices.map(|vertex| (vertex, self.b.word(word as u32 / 4 * 16))), Memory::Constant)
    }

    fn word(&self, corner: usize, word: usize) -> Value {
        self.b.quad_lane(self.group(corner, word), word as u32 % 4)
    }

    /// How much more corners 1 and 2 have of the float at `word` than corner 0.
    fn rises(&self, word: usize) -> [Value; 2] {
        let b = self.b;
        [1, 2].map(|corner| b.quad_lane(b.fsub(self.group(corner, word), self.group(0, word)), word as u32 % 4))
    }

    /// The centre of the pixel at the floats `pixel` in a tile whose corner is the pixel `origin`. It is exact.
    pub fn position(&self, origin: [Value; 2], pixel: [Value; 2]) -> Position {
        let b = self.b;
        [0, 1].map(|axis| {
            let first = b.isub(b.iadd(b.imul(origin[axis], SUBPIXELS), SUBPIXELS / 2), self.word(0, axis));
            b.fadd(pixel[axis], b.fmul(b.int_to_float(first), 1.0 / SUBPIXELS as f32))
        })
    }

    /// The gradient of the float at `word`.
    fn gradient(&self, word: usize) -> Gradient {
        let b = self.b;
        let [to_1, to_2] = self.rises(word);
        [0, 1].map(|axis| match self.figure {
            Figure::Triangle => b.mul_add(self.weights[0][axis], to_1, b.fmul(self.weights[1][axis], to_2)),
            Figure::Line => b.fmul(self.weights[0][axis], to_1),
            Figure::Point => b.word(0),
        })
    }

    /// The gradient of the depth.
    pub fn depth_gradient(&self) -> Gradient {
        self.gradient(2)
    }

    /// The depth of a corner.
    pub fn corner_depth(&self, corner: usize) -> Value {
        self.word(corner, 2)
    }

    fn along(&self, gradient: Gradient, at: Position) -> Value {
        self.b.mul_add(at[0], gradient[0], self.b.fmul(at[1], gradient[1]))
    }

    /// 1/w.
    pub fn inverse_w(&self, at: Position) -> Value {
        let b = self.b;
        let [x, y] = self.gradient(3);
        b.mul_add(at[0], x, b.mul_add(at[1], y, self.word(0, 3)))
    }

    /// The shares of corners 1 and 2 in a varying that is not flat.
    pub fn shares(&self, interpolation: Interpolation, at: Position) -> [Value; 2] {
        let (b, shares) = (self.b, |interpolation| self.shares_without_branch(interpolation, at));
        if interpolation != Interpolation::Perspective || self.figure == Figure::Point {
            return shares(interpolation);
        }
        // Where w is 1, as in all flat drawing, the correction changes no bit.
        let is_one = (0..3).fold(b.word(TRUE), |all, corner| b.and(all, b.feq(self.group(corner, 3), 1.0)));
        b.branch(b.not(b.all(b.quad_lane(is_one, 3))), || shares(interpolation), || shares(Interpolation::Linear))
    }

    /// The same bits, in a form that merges with its like.
    pub fn shares_without_branch(&self, interpolation: Interpolation, at: Position) -> [Value; 2] {
        let b = self.b;
        let on_screen = self.weights.map(|gradient| self.along(gradient, at));
        if interpolation != Interpolation::Perspective || self.figure == Figure::Point {
            return on_screen;
        }
        let inverse_w = self.inverse_w(at);
        let over_w = |i: usize| self.along(self.weights[i].map(|slope| b.fmul(slope, self.word(1 + i, 3))), at);
        let [first, second] = [0, 1].map(|i| b.fmul(over_w(i), b.fdiv(1.0, inverse_w)));
        match self.figure {
            // Past the end of a line that is nearly a point, w could change its sign.
            Figure::Line => [b.select(b.flt(0.0, inverse_w), first, b.fclamp(on_screen[0], 0.0, 1.0)), second],
            _ => [first, second],
        }
    }

    /// Carried word number `carried`, flat without `shares`. One that is the same at all corners comes out exactly.
    pub fn varying(&self, carried: usize, shares: Option<[Value; 2]>) -> Value {
        let b = self.b;
        let word = 4 + carried;
        let Some(shares) = shares else { return b.quad_lane(self.group_of(self.provoking, word), word as u32 % 4) };
        let [to_1, to_2] = self.rises(word);
        let rises = shares.into_iter().zip([to_1, to_2]).take(self.figure.corners() - 1);
        rises.fold(self.word(0, word), |sum, (share, rise)| b.mul_add(share, rise, sum))
    }
}

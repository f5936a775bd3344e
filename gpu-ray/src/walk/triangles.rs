//! The watertight test of Woop, Benthin and Wald (2013), on the eight triangles of a leaf at once.
//!
//! Vertices are sheared so that the ray runs along the third axis through the origin. A vertex gets the same bits in
//! every triangle, and an edge the same product but for its sign, so no ray slips between two triangles.

use super::nodes::splat;
use crate::tree::{Leaf, WIDTH};
use fearless_simd::{Simd, f32x8, prelude::*};

/// A ray as the triangle test needs it.
pub struct Shear<S: Simd> {
    /// The last is the one along which the ray moves most.
    axes: [usize; 3],
    origin: [f32x8<S>; 3],
    /// The first two parts of the direction, and 1, over its third.
    factors: [f32x8<S>; 3],
    pub is_reversed: bool,
}

/// The triangles of a leaf that a ray meets.
pub struct Crossings {
    /// A bit for each.
    pub lanes: u32,
    /// Those of them where the ray lies exactly on an edge that belongs to the neighbour.
    pub borrowed: u32,
    /// Those whose vertices run counter-clockwise about the third axis.
    pub counter_clockwise: u32,
    pub t: [f32; WIDTH],
    pub barycentrics: [[f32; WIDTH]; 2],
}

impl<S: Simd> Shear<S> {
    #[inline(always)]
    pub fn new(simd: S, origin: [f32; 3], direction: [f32; 3]) -> Self {
        let [x, y, z] = [direction[0].abs(), direction[1].abs(), direction[2].abs()];
        let main = usize::from(y > x) | usize::from((z > x) & (z > y)) << 1;
        let axes @ [i, j, k] = [[1, 2, 0], [2, 0, 1], [0, 1, 2], [0, 1, 2]][main];
        let along = direction[k];
        Self {
            axes,
            origin: splat(simd, origin[i], origin[j], origin[k]),
            factors: splat(simd, direction[i] / along, direction[j] / along, 1.0 / along),
            is_reversed: along < 0.0,
        }
    }

    /// # Safety
    /// The leaf is of triangles, and `vertex` is below 3.
    #[inline(always)]
    unsafe fn vertex(&self, leaf: Leaf, vertex: usize) -> [f32x8<S>; 3] {
        let simd = self.origin[0].simd;
        // SAFETY: the caller's promise, and the axes are below 3.
        unsafe {
            let x = f32x8::simd_from(simd, leaf.coordinates(vertex, self.axes[0])) - self.origin[0];
            let y = f32x8::simd_from(simd, leaf.coordinates(vertex, self.axes[1])) - self.origin[1];
            let z = f32x8::simd_from(simd, leaf.coordinates(vertex, self.axes[2])) - self.origin[2];
            [x - self.factors[0] * z, y - self.factors[1] * z, z]
        }
    }

    /// Those of `lanes` that the ray meets after `t_min` and by `t_max`, if there are any.
    ///
    /// # Safety
    /// The leaf is of triangles.
    #[inline(always)]
    pub unsafe fn test(&self, leaf: Leaf, lanes: u32, t_min: f32, t_max: f32) -> Option<Crossings> {
        // SAFETY: the caller's promise.
        let [a, b, c] = unsafe { [self.vertex(leaf, 0), self.vertex(leaf, 1), self.vertex(leaf, 2)] };
        let (u, v, w) = (b[0] * c[1] - b[1] * c[0], c[0] * a[1] - c[1] * a[0], a[0] * b[1] - a[1] * b[0]);
        let (least, greatest) = (u.min(v).min(w), u.max(v).max(w));
        let mut lanes =
            lanes & ((1 << leaf.count) - 1) & (least.simd_ge(0.0) | greatest.simd_le(0.0)).to_bitmask() as u32;
        if lanes == 0 {
            return None;
        }
        // With no area these are NaN, and so is `t`.
        let area = u + v + w;
        let (second, third) = ((v / area).abs(), (w / area).abs());
        let t = (a[2] + second * (b[2] - a[2]) + third * (c[2] - a[2])) * self.factors[2];
        lanes &= (t.simd_gt(t_min) & t.simd_le(t_max)).to_bitmask() as u32;
        if lanes == 0 {
            return None;
        }
        let (doubtful, mut borrowed) = (lanes & (least.simd_eq(0.0) | greatest.simd_eq(0.0)).to_bitmask() as u32, 0);
        if doubtful != 0 {
            let corners = [[a[0].into(), a[1].into()], [b[0].into(), b[1].into()], [c[0].into(), c[1].into()]];
            let outside;
            (outside, borrowed) = settle(&corners, doubtful);
            lanes &= !outside;
        }
        let counter_clockwise = area.simd_gt(0.0).to_bitmask() as u32;
        Some(Crossings { lanes, borrowed, counter_clockwise, t: t.into(), barycentrics: [second.into(), third.into()] })
    }
}

/// Decides exactly where a product was rounded to zero. Gives the lanes that the ray misses, and the borrowed ones.
///
/// A ray on an edge counts as moved a hair along the first axis, and far less along the second. So of the triangles
/// around an edge or a vertex exactly one owns it.
#[cold]
fn settle(corners: &[[[f32; WIDTH]; 2]; 3], lanes: u32) -> (u32, u32) {
    let (mut outside, mut borrowed) = (0, 0);
    for lane in (0..WIDTH).filter(|lane| lanes >> lane & 1 != 0) {
        let [a, b, c] = corners.map(|corner| corner.map(|row| f64::from(row[lane])));
        let edges = [(b, c), (c, a), (a, b)].map(|(p, q)| [p[0] * q[1] - p[1] * q[0], p[1] - q[1], q[0] - p[0]]);
        let differ = |sides: [f64; 3]| sides.iter().any(|&side| side > 0.0) && sides.iter().any(|&side| side < 0.0);
        let moved = edges.map(|terms| terms.into_iter().find(|&term| term != 0.0).unwrap_or(0.0));
        outside |= u32::from(differ(edges.map(|terms| terms[0]))) << lane;
        borrowed |= u32::from(differ(moved)) << lane;
    }
    (outside, borrowed)
}

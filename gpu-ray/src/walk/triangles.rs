//! The watertight test of Woop, Benthin and Wald (2013), on the eight triangles of a leaf at once.
//!
//! Vertices are sheared so that the ray runs along the third axis through the origin. A vertex gets the same bits in
//! every triangle, and an edge the same product but for its sign, so no ray slips between two triangles.

use super::beam::Beam;
use crate::tree::{Leaf, WIDTH};
use fearless_simd::{Simd, f32x8, prelude::*, u32x8};

/// Rays as the triangle test needs them.
pub struct Shear<S: Simd> {
    simd: S,
    /// The last is the one along which a ray moves most.
    axes: [[u32; 8]; 3],
    origin: [[f32; 8]; 3],
    /// The first two parts of the direction, and 1, over its third.
    factors: [[f32; 8]; 3],
}

/// The triangles of a leaf that a ray meets.
pub struct Crossings {
    /// A bit for each.
    pub lanes: u32,
    /// Those of them where the ray lies exactly on an edge that belongs to the neighbour.
    pub borrowed: u32,
    /// Those whose vertices run counter-clockwise as the ray sees them.
    pub facing: u32,
    pub t: [f32; WIDTH],
    pub barycentrics: [[f32; WIDTH]; 2],
}

impl<S: Simd> Shear<S> {
    #[inline(always)]
    pub fn new(beam: &Beam<S>) -> Self {
        let ([x, y, z], simd) = (beam.direction, beam.origin[0].simd);
        let (is_y, is_z) = (y.abs().simd_gt(x.abs()), z.abs().simd_gt(x.abs().max(y.abs())));
        let numbers = [u32x8::splat(simd, 0), u32x8::splat(simd, 1), u32x8::splat(simd, 2)];
        let mut shear = Self { simd, axes: [[0; 8]; 3], origin: [[0.0; 8]; 3], factors: [[0.0; 8]; 3] };
        let scale = f32x8::splat(simd, 1.0) / is_z.select(z, is_y.select(y, x));
        for place in 0..3 {
            let [i, j, k] = [(place + 1) % 3, (place + 2) % 3, place];
            let along = is_z.select(beam.direction[k], is_y.select(beam.direction[j], beam.direction[i]));
            shear.axes[place] = is_z.select(numbers[k], is_y.select(numbers[j], numbers[i])).into();
            shear.origin[place] = is_z.select(beam.origin[k], is_y.select(beam.origin[j], beam.origin[i])).into();
            shear.factors[place] = if place == 2 { scale } else { along * scale }.into();
        }
        shear
    }

    /// # Safety
    /// The leaf is of triangles, and `vertex` is below 3.
    #[inline(always)]
    unsafe fn vertex(&self, ray: usize, leaf: Leaf, vertex: usize) -> [f32x8<S>; 3] {
        // SAFETY: the caller's promise, and the axes are below 3.
        let row = |place: usize| unsafe { leaf.coordinates(vertex, self.axes[place][ray] as usize) };
        let x = f32x8::simd_from(self.simd, row(0)) - self.origin[0][ray];
        let y = f32x8::simd_from(self.simd, row(1)) - self.origin[1][ray];
        let z = f32x8::simd_from(self.simd, row(2)) - self.origin[2][ray];
        [x - z * self.factors[0][ray], y - z * self.factors[1][ray], z]
    }

    /// Those of `lanes` that `ray` meets after `t_min` and by `t_max`, if there are any.
    ///
    /// # Safety
    /// The leaf is of triangles.
    #[inline(always)]
    pub unsafe fn test(&self, ray: usize, leaf: Leaf, lanes: u32, t_min: f32, t_max: f32) -> Option<Crossings> {
        // SAFETY: the leaf is of triangles.
        let [a, b, c] = unsafe { [self.vertex(ray, leaf, 0), self.vertex(ray, leaf, 1), self.vertex(ray, leaf, 2)] };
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
        let t = (a[2] + second * (b[2] - a[2]) + third * (c[2] - a[2])) * self.factors[2][ray];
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
        let facing = area.simd_gt(0.0).to_bitmask() as u32 ^ if self.factors[2][ray] < 0.0 { 0 } else { u32::MAX };
        Some(Crossings { lanes, borrowed, facing, t: t.into(), barycentrics: [second.into(), third.into()] })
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

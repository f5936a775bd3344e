//! The watertight test of Woop, Benthin and Wald (2013): eight rays on one triangle, or one ray on eight.
//!
//! Vertices are sheared so that the ray runs along the third axis through the origin. A vertex gets the same bits in
//! every triangle, and an edge the same product but for its sign, so no ray slips between two triangles.

use super::beam::Beam;
use crate::tree::{Leaf, WIDTH};
use fearless_simd::{Simd, f32x8, prelude::*};

/// Rays as the triangle test needs them. Their axes are turned, so that the last is the one along which a ray moves most.
pub struct Shear<S: Simd> {
    simd: S,
    /// The rays that move most along x, y and z.
    along: [u32; 3],
    origin: [[f32; 8]; 3],
    /// The first two parts of the direction, and 1, over its third.
    factors: [[f32; 8]; 3],
    t_min: [f32; 8],
}

/// Where rays meet triangles, with a pair of them in each lane.
pub struct Crossings<S: Simd> {
    /// The pairs that meet.
    pub lanes: u32,
    /// Those of them where the ray lies exactly on an edge that belongs to the neighbour.
    pub borrowed: u32,
    /// Those whose vertices run counter-clockwise as the ray sees them.
    pub facing: u32,
    pub t: f32x8<S>,
    pub barycentrics: [f32x8<S>; 2],
}

impl<S: Simd> Crossings<S> {
    /// Moves the crossing of the lane `from` to the lane `to`, and drops the others.
    #[inline(always)]
    pub fn moved(&self, from: usize, to: usize) -> Self {
        let simd = self.t.simd;
        let [second, third] = self.barycentrics;
        Self {
            lanes: 1 << to,
            borrowed: (self.borrowed >> from & 1) << to,
            facing: (self.facing >> from & 1) << to,
            t: f32x8::splat(simd, self.t[from]),
            barycentrics: [f32x8::splat(simd, second[from]), f32x8::splat(simd, third[from])],
        }
    }
}

/// The turned axes of rays, each below 3.
#[derive(Clone, Copy)]
pub struct Axes([usize; 3]);

impl<S: Simd> Shear<S> {
    #[inline(always)]
    pub fn new(beam: &Beam<S>, t_min: f32x8<S>) -> Self {
        let ([x, y, z], simd) = (beam.direction, t_min.simd);
        let (is_y, is_z) = (y.abs().simd_gt(x.abs()), z.abs().simd_gt(x.abs().max(y.abs())));
        let (y_lanes, z_lanes) = (is_y.to_bitmask() as u32, is_z.to_bitmask() as u32);
        let along = [!(y_lanes | z_lanes), y_lanes & !z_lanes, z_lanes];
        let mut shear = Self { simd, along, origin: [[0.0; 8]; 3], factors: [[0.0; 8]; 3], t_min: t_min.into() };
        let scale = f32x8::splat(simd, 1.0) / is_z.select(z, is_y.select(y, x));
        for place in 0..3 {
            let [i, j, k] = [(place + 1) % 3, (place + 2) % 3, place];
            let along = is_z.select(beam.direction[k], is_y.select(beam.direction[j], beam.direction[i]));
            shear.origin[place] = is_z.select(beam.origin[k], is_y.select(beam.origin[j], beam.origin[i])).into();
            shear.factors[place] = if place == 2 { scale } else { along * scale }.into();
        }
        shear
    }

    /// The axes of the first of `rays`, and those of them that have the same.
    #[inline(always)]
    pub fn first_kin(&self, rays: u32) -> (Axes, u32) {
        const TURNS: [[usize; 3]; 3] = [[1, 2, 0], [2, 0, 1], [0, 1, 2]];
        let first = rays & rays.wrapping_neg();
        let most = (usize::from(self.along[1] & first != 0) + 2 * usize::from(self.along[2] & first != 0)).min(2);
        (Axes(TURNS[most]), rays & self.along[most])
    }

    /// The triangles of `leaf` that `ray` meets by `t_max`, if there are any.
    ///
    /// # Safety
    /// The leaf is of triangles.
    #[inline(always)]
    pub unsafe fn one_ray(&self, ray: usize, axes: Axes, leaf: Leaf, t_max: f32) -> Option<Crossings<S>> {
        let simd = self.simd;
        let t_max = f32x8::splat(simd, t_max);
        let mut corners = [[t_max; 3]; 3];
        let mut factors = [t_max; 3];
        for (place, axis) in axes.0.into_iter().enumerate() {
            factors[place] = f32x8::splat(simd, self.factors[place][ray]);
            for (vertex, corner) in corners.iter_mut().enumerate() {
                // SAFETY: the leaf is of triangles, and the axes are below 3.
                corner[place] =
                    f32x8::simd_from(simd, unsafe { leaf.coordinates(vertex, axis) }) - self.origin[place][ray];
            }
        }
        cross(corners, factors, (1 << leaf.count) - 1, [f32x8::splat(simd, self.t_min[ray]), t_max])
    }

    /// Those of `rays` that meet one triangle of `leaf` by `t_max`, if there are any. They all have `axes`.
    ///
    /// # Safety
    /// The leaf is of triangles.
    #[inline(always)]
    pub unsafe fn one_triangle(
        &self,
        rays: u32,
        axes: Axes,
        (leaf, triangle): (Leaf, usize),
        t_max: f32x8<S>,
    ) -> Option<Crossings<S>> {
        let simd = self.simd;
        let mut corners = [[t_max; 3]; 3];
        let mut factors = [t_max; 3];
        for (place, axis) in axes.0.into_iter().enumerate() {
            factors[place] = self.factors[place].simd_into(simd);
            for (vertex, corner) in corners.iter_mut().enumerate() {
                // SAFETY: the leaf is of triangles, and the axes are below 3.
                let coordinate = unsafe { leaf.coordinate(vertex, axis, triangle) };
                corner[place] = f32x8::splat(simd, coordinate) - f32x8::simd_from(simd, self.origin[place]);
            }
        }
        cross(corners, factors, rays, [self.t_min.simd_into(simd), t_max])
    }
}

/// Tests the pairs of `lanes`. The corners are counted from the ray's origin.
#[inline(always)]
fn cross<S: Simd>(
    mut corners: [[f32x8<S>; 3]; 3],
    factors: [f32x8<S>; 3],
    mut lanes: u32,
    [t_min, t_max]: [f32x8<S>; 2],
) -> Option<Crossings<S>> {
    for [x, y, z] in &mut corners {
        *x -= *z * factors[0];
        *y -= *z * factors[1];
    }
    let [a, b, c] = corners;
    let (u, v, w) = (b[0] * c[1] - b[1] * c[0], c[0] * a[1] - c[1] * a[0], a[0] * b[1] - a[1] * b[0]);
    let (least, greatest) = (u.min(v).min(w), u.max(v).max(w));
    lanes &= (least.simd_ge(0.0) | greatest.simd_le(0.0)).to_bitmask() as u32;
    if lanes == 0 {
        return None;
    }
    // With no area these are NaN, and so is `t`.
    let area = u + v + w;
    let (second, third) = ((v / area).abs(), (w / area).abs());
    let t = (a[2] + second * (b[2] - a[2]) + third * (c[2] - a[2])) * factors[2];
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
    let facing = area.simd_gt(0.0).to_bitmask() as u32 ^ !(factors[2].simd_lt(0.0).to_bitmask() as u32);
    Some(Crossings { lanes, borrowed, facing, t, barycentrics: [second, third] })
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

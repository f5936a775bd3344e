//! Eight rays, one to a lane.

use crate::{Matrix, Ray};
use fearless_simd::{Simd, f32x8, prelude::*};

/// The numbers of the bits that are set in `lanes`, of `N` lanes. A single lane counts as set, which saves its loop.
#[inline(always)]
pub fn each<const N: usize>(lanes: u32) -> impl Iterator<Item = usize> {
    let mut rest = if N == 1 { 1 } else { lanes };
    std::iter::from_fn(move || {
        let lane = (rest != 0).then(|| rest.trailing_zeros() as usize % N)?;
        rest &= rest - 1;
        Some(lane)
    })
}

pub struct Beam<S: Simd> {
    pub origin: [f32x8<S>; 3],
    pub direction: [f32x8<S>; 3],
}

/// One number of each ray. Fewer than eight are repeated.
#[inline(always)]
pub fn gather<S: Simd, const N: usize>(simd: S, number: impl Fn(usize) -> f32) -> f32x8<S> {
    let at = |lane: usize| number(lane % N);
    [at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)].simd_into(simd)
}

impl<S: Simd> Beam<S> {
    #[inline(always)]
    pub fn new<const N: usize>(simd: S, rays: &[Ray; N]) -> Self {
        let mut beam = Self { origin: [f32x8::splat(simd, 0.0); 3], direction: [f32x8::splat(simd, 0.0); 3] };
        for axis in 0..3 {
            beam.origin[axis] = gather::<S, N>(simd, |lane| rays[lane].origin[axis]);
            beam.direction[axis] = gather::<S, N>(simd, |lane| rays[lane].direction[axis]);
        }
        beam
    }

    /// The rays under `matrix`, with the bits of [`crate::Instance::object_ray`].
    #[inline(always)]
    pub fn moved(&self, matrix: &Matrix) -> Self {
        let Self { origin: [x, y, z], direction: [dx, dy, dz] } = *self;
        let mut moved = Self { ..*self };
        for (axis, row) in matrix.iter().enumerate() {
            moved.origin[axis] = x * row[0] + y * row[1] + z * row[2] + row[3];
            moved.direction[axis] = dx * row[0] + dy * row[1] + dz * row[2];
        }
        moved
    }

    /// The lanes that can hit anything. With a NaN or no direction every box would seem to be met.
    #[inline(always)]
    pub fn sound_lanes(&self) -> u32 {
        let Self { origin: [x, y, z], direction: [dx, dy, dz] } = *self;
        let length = dx.abs() + dy.abs() + dz.abs();
        (length.simd_gt(0.0) & (x.abs() + y.abs() + z.abs() + length).simd_lt(f32::INFINITY)).to_bitmask() as u32
    }
}

//! Eight rays, one to a lane.

use crate::{Matrix, RayLanes};
use fearless_simd::{Simd, f32x8, prelude::*};

pub struct Beam<S: Simd> {
    pub origin: [f32x8<S>; 3],
    pub direction: [f32x8<S>; 3],
}

impl<S: Simd> Beam<S> {
    #[inline(always)]
    pub fn new(simd: S, rays: &RayLanes) -> Self {
        let [x, y, z] = rays.origin;
        let [dx, dy, dz] = rays.direction;
        Self {
            origin: [x.simd_into(simd), y.simd_into(simd), z.simd_into(simd)],
            direction: [dx.simd_into(simd), dy.simd_into(simd), dz.simd_into(simd)],
        }
    }

    /// The rays under `matrix`. A shader that asks for them adds in the same order, and gets the same bits.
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

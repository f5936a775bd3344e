//! Tells from the corners of a triangle where it cannot pass the depth test.

use fearless_simd::{Simd, f32x8, i32x4, i32x8, prelude::*};
use gpu_core::format::{Format, Numeric};
use gpu_core::vk::CompareOp;
use gpu_shader::routine::tile::{PLANE_QUADS, Quad, TILE_QUADS};

/// The way in which a depth test lets depth move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthOrder {
    /// Flips the bits of a stored depth, if needed, so that a greater number is farther.
    pub flip: i32,
    /// The highest code of a normalized format.
    scale: Option<f32>,
}

impl DepthOrder {
    pub fn new(op: CompareOp, format: Format) -> Option<Self> {
        let flip = match op {
            CompareOp::LESS | CompareOp::LESS_OR_EQUAL => 0,
            CompareOp::GREATER | CompareOp::GREATER_OR_EQUAL => -1,
            _ => return None,
        };
        let depth = format.channels()[0].filter(|_| format.numeric() == Numeric::Unorm);
        Some(Self { flip, scale: depth.map(|depth| ((1u32 << depth.bits) - 1) as f32) })
    }

    /// No fragment of a triangle with these corners is nearer than this.
    #[inline(always)]
    pub fn nearest(self, depths: [f32; 3]) -> i32 {
        // The bits of floats from 0 to 1 are in order, and all others are clamped.
        let [a, b, c] = depths.map(|z| (z.to_bits() as i32).clamp(0, 1f32.to_bits() as i32) ^ self.flip);
        let nearest = a.min(b).min(c);
        match self.scale {
            Some(scale) => (((f32::from_bits((nearest ^ self.flip) as u32) * scale) as i32) ^ self.flip) - 2,
            // A stored -0.0 is the least of all integers, but no nearer than 0.
            None if nearest == 0 => i32::MIN,
            None => nearest,
        }
    }

    /// As [`Self::nearest`], from the bits of the depths of eight triangles.
    #[inline(always)]
    pub fn nearest_of_eight<S: Simd>(self, simd: S, mut depths: [i32x8<S>; 3]) -> i32x8<S> {
        for depth in &mut depths {
            *depth = (*depth).max(0).min(1f32.to_bits() as i32) ^ self.flip;
        }
        let nearest = depths[0].min(depths[1]).min(depths[2]);
        match self.scale {
            Some(scale) => (((nearest ^ self.flip).bitcast::<f32x8<S>>() * scale).to_int::<i32x8<S>>() ^ self.flip) - 2,
            None => nearest.simd_eq(0).select(i32x8::splat(simd, i32::MIN), nearest),
        }
    }

    /// No fragment between two depths is stored as nearer than the first of these, or as farther than the second.
    #[inline(always)]
    pub fn span(self, [one, other]: [f32; 2]) -> [i32; 2] {
        let reverse = Self { flip: !self.flip, ..self };
        [self.nearest([one, other, other]), !reverse.nearest([one, other, other])]
    }

    /// Drops the quads whose covered samples are all nearer than `nearest`, and gives the number of the rest.
    /// This has no branch, where the routine's own test would take one that cannot be predicted.
    #[inline(always)]
    pub fn drop_hidden<S: Simd, const SAMPLES: usize, const ROOM: usize>(
        self,
        simd: S,
        nearest: i32,
        planes: &[[u32; 4]],
        (room, given): (&mut [Quad; ROOM], usize),
    ) -> usize {
        // With these lengths known, masks take the place of all bounds checks.
        let planes = &planes[..SAMPLES * PLANE_QUADS];
        let room: &mut [u64; ROOM] = bytemuck::cast_mut(room);
        let mut count = 0;
        for i in 0..given.min(ROOM) {
            let (bits, mut open) = (room[i], 0);
            let quad: Quad = bytemuck::cast(bits);
            for sample in 0..SAMPLES {
                let stored = planes[sample * PLANE_QUADS + usize::from(quad.offset / 16) % TILE_QUADS];
                let stored = i32x4::load_array(simd, bytemuck::cast(stored));
                open |= ((stored ^ self.flip).simd_ge(nearest).to_bitmask() as u32) << Quad::first_bit(sample);
            }
            room[count % ROOM] = bits;
            count += usize::from(open & quad.coverage != 0);
        }
        count
    }
}

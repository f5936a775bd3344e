//! Hierarchical Z: the farthest depth in each block of a tile, against which whole triangles are rejected,
//! and the same test for single quads.
//!
//! The bounds are read back from the depth planes now and then. In between they stay true, because depth only comes
//! nearer; a draw that could move it the other way throws them away.

use crate::rect::Rect;
use crate::simd::with_simd;
use fearless_simd::{Simd, i32x4, i32x8, prelude::*};
use gpu_core::format::{Format, Numeric};
use gpu_core::vk::CompareOp;
use gpu_shader::routine::tile::{PLANE_QUADS, QUADS_ACROSS, Quad, TILE_QUADS, TILE_SIZE};

const BLOCK: usize = 8;
const BLOCKS_ACROSS: usize = TILE_SIZE as usize / BLOCK;
/// Reading the bounds back costs about as much as testing a twentieth of this many quads.
const QUADS_PER_REFRESH: usize = TILE_QUADS;

/// The way in which a depth test lets depth move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthOrder {
    /// Flips the bits of a stored depth, if needed, so that a greater number is farther.
    flip: i32,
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

    /// Drops the quads whose covered samples are all nearer than `nearest`, and gives the number of the rest.
    /// This has no branch, where the routine's own test would take one that cannot be predicted.
    #[inline(always)]
    pub fn drop_hidden<S: Simd, const SAMPLES: usize>(
        self,
        simd: S,
        nearest: i32,
        planes: &[[u32; 4]],
        quads: &mut [Quad],
    ) -> usize {
        let mut count = 0;
        for i in 0..quads.len() {
            let (quad, mut open) = (quads[i], 0);
            for sample in 0..SAMPLES {
                let stored = i32x4::load_array(
                    simd,
                    bytemuck::cast(planes[sample * PLANE_QUADS + usize::from(quad.offset / 16)]),
                );
                open |= ((stored ^ self.flip).simd_ge(nearest).to_bitmask() as u32) << Quad::first_bit(sample);
            }
            quads[count] = quad;
            count += usize::from(open & quad.coverage != 0);
        }
        count
    }
}

pub struct CoarseDepth {
    /// The order for which `farthest` holds.
    order: Option<DepthOrder>,
    farthest: [i32; BLOCKS_ACROSS * BLOCKS_ACROSS],
    quads_since_refresh: usize,
}

impl CoarseDepth {
    pub fn unknown() -> Self {
        Self { order: None, farthest: [0; _], quads_since_refresh: 0 }
    }

    /// Depth is about to be written in this order, or in any.
    pub fn before_writes(&mut self, order: Option<DepthOrder>) {
        self.order = self.order.filter(|&own| Some(own) == order);
    }

    /// Whether every fragment of a triangle inside these pixels of the tile fails the test.
    #[inline(always)]
    pub fn hides(&self, order: DepthOrder, nearest: i32, pixels: &Rect) -> bool {
        if self.order != Some(order) {
            return false;
        }
        let ([left, top], [right, bottom]) = (pixels.min.map(block_of), pixels.max.map(block_of));
        let at = |x: usize, y: usize| self.farthest[y * BLOCKS_ACROSS + x];
        // The corners are all the blocks of a small triangle, and take no loop.
        let corners = at(left, top).max(at(right, top)).max(at(left, bottom).max(at(right, bottom)));
        let is_small = right <= left + 1 && bottom <= top + 1;
        nearest > corners && (is_small || (top..=bottom).all(|y| (left..=right).all(|x| nearest > at(x, y))))
    }

    /// Notes the quads of a triangle that the bounds did not reject.
    #[inline(always)]
    pub fn missed(&mut self, quads: usize) {
        self.quads_since_refresh += quads;
    }

    /// Reads the bounds from `planes`, one for each sample, if enough has been drawn since the last time.
    #[inline]
    pub fn refresh_if_due(&mut self, order: DepthOrder, planes: &[[u32; 4]]) {
        if self.quads_since_refresh >= QUADS_PER_REFRESH {
            with_simd!(simd => self.refresh(simd, order.flip, planes));
            (self.order, self.quads_since_refresh) = (Some(order), 0);
        }
    }

    #[inline(always)]
    fn refresh<S: Simd>(&mut self, simd: S, flip: i32, planes: &[[u32; 4]]) {
        for (block, farthest) in self.farthest.iter_mut().enumerate() {
            let first = (block / BLOCKS_ACROSS * QUADS_ACROSS + block % BLOCKS_ACROSS) * (BLOCK / 2);
            let mut most = i32x8::splat(simd, i32::MIN);
            for plane in planes.as_chunks::<PLANE_QUADS>().0 {
                for row in 0..BLOCK / 2 {
                    let words: &[[i32; 8]] = bytemuck::cast_slice(&plane[first + row * QUADS_ACROSS..][..BLOCK / 2]);
                    most = most
                        .max((i32x8::load_array(simd, words[0]) ^ flip).max(i32x8::load_array(simd, words[1]) ^ flip));
                }
            }
            *farthest = most.reduce_max();
        }
    }
}

#[inline(always)]
fn block_of(pixel: i32) -> usize {
    pixel as usize / BLOCK % BLOCKS_ACROSS
}

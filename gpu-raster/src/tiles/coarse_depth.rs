//! Hierarchical Z: the farthest depth in each block of a tile, against which whole triangles are rejected.
//!
//! The bounds are read back from the depth planes now and then. In between they stay true, because depth only comes
//! nearer; a draw that could move it the other way throws them away.

use crate::depth_order::DepthOrder;
use crate::rect::Rect;
use crate::simd::with_simd;
use fearless_simd::{Simd, i32x8, prelude::*};
use gpu_shader::routine::tile::{PLANE_QUADS, QUADS_ACROSS, TILE_QUADS, TILE_SIZE};

const BLOCK: usize = 8;
const BLOCKS_ACROSS: usize = TILE_SIZE as usize / BLOCK;
/// Reading the bounds back costs about as much as testing a twentieth of this many quads.
const QUADS_PER_REFRESH: usize = TILE_QUADS;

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

//! Hidden-surface removal. Opaque triangles first write depth and an id for each sample, and their quads are kept
//! here. When something else has to be drawn, or the tile is done, only the samples that still show an id are shaded.

use super::quads::{ROOM, Room};
use crate::bins::id::DRAW_BITS;
use crate::tile_buffer::TileBuffer;
use fearless_simd::{Simd, prelude::*, u32x4};
use gpu_shader::routine::fragment::Triangle;
use gpu_shader::routine::tile::{PLANE_QUADS, Quad, TileFormat};
use std::ops::Range;

/// This many kept quads are shaded before more are added.
const MAX_QUADS: usize = 1 << 15;
/// Ids are not reused below this, so the planes need no clearing from tile to tile.
const MAX_ID: u32 = 1 << 30;

pub struct Waiting {
    pub triangle: *const Triangle,
    pub id: u32,
    pub draw: u32,
    quads: Range<u32>,
}

#[derive(Default)]
pub struct Deferred {
    pub triangles: Vec<Waiting>,
    quads: Vec<Quad>,
    /// Zero while the id planes hold something else.
    next_id: u32,
}

impl Deferred {
    pub fn forget_ids(&mut self) {
        self.next_id = 0;
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.quads.len() >= MAX_QUADS
    }

    /// Keeps a triangle's quads, and gives it its id.
    #[inline(always)]
    pub fn push(&mut self, triangle: &Triangle, quads: &[Quad], format: &TileFormat, buffer: &mut TileBuffer) -> u32 {
        if self.next_id == 0 {
            buffer.quads_from(format.ids().plane(0, 0))[..format.samples as usize * PLANE_QUADS].fill([0; 4]);
        }
        self.next_id += 1;
        let (id, start) = (triangle.id & Triangle::FRONT | self.next_id, self.quads.len() as u32);
        self.triangles.push(Waiting {
            triangle,
            id,
            draw: triangle.id & DRAW_BITS,
            quads: start..start + quads.len() as u32,
        });
        self.quads.extend_from_slice(quads);
        id
    }

    /// Writes the quads of a waiting triangle that are still visible, and gives their number.
    #[inline(always)]
    pub fn visible<S: Simd, const SAMPLES: usize>(
        &self,
        simd: S,
        waiting: &Waiting,
        ids: &[[u32; 4]],
        room: &mut Room,
    ) -> usize {
        let mut count = 0;
        for quad in &self.quads[waiting.quads.start as usize..waiting.quads.end as usize] {
            let mut coverage = 0;
            for sample in 0..SAMPLES {
                let shown = u32x4::load_array_ref(simd, &ids[sample * PLANE_QUADS + usize::from(quad.offset / 16)]);
                coverage |= (shown.simd_eq(waiting.id).to_bitmask() as u32) << Quad::first_bit(sample);
            }
            room[count % ROOM] = Quad { coverage, ..*quad };
            count += usize::from(coverage != 0);
        }
        count
    }

    pub fn clear(&mut self) {
        self.triangles.clear();
        self.quads.clear();
        if self.next_id >= MAX_ID {
            self.forget_ids();
        }
    }
}

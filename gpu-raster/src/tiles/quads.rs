//! The list of quads that one call of a fragment routine takes, cut into runs.
//!
//! A triangle's odd quad waits for the next triangle's first, so small triangles fill batches too.

use gpu_shader::routine::fragment::{Run, Triangle};
use gpu_shader::routine::tile::{Quad, TILE_QUADS};

/// A list this long is run before more is added, while it is still in the nearest cache.
const FULL: usize = 512;
/// A triangle may write this many entries past those that it keeps.
pub const SPARE: usize = 8;

/// Room for the quads of one triangle in one tile.
pub type Room = [Quad; TILE_QUADS + SPARE];

#[derive(Default)]
pub struct QuadList {
    pub quads: Vec<Quad>,
    pub runs: Vec<Run>,
    len: usize,
    /// The triangle of the last quad.
    last: Option<Triangle>,
}

impl QuadList {
    pub fn prepare(&mut self) {
        self.quads.resize(FULL + TILE_QUADS + 2 * SPARE, Quad::default());
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.len >= FULL
    }

    /// Where the next triangle's quads go, unless the list is full.
    #[inline]
    pub fn room(&mut self) -> &mut Room {
        self.quads[self.len..].first_chunk_mut().expect("a full list is run first")
    }

    /// Keeps the first `count` quads of the room, which is not zero.
    #[inline(always)]
    pub fn commit(&mut self, triangle: Triangle, count: usize) {
        let (mut start, mut end) = (self.len, self.len + count);
        if let Some(last) = self.last.filter(|_| start % 2 == 1) {
            // A batch reads its pixels before it writes them, so it cannot hold the same ones twice.
            if self.quads[start].offset == self.quads[start - 1].offset {
                self.quads[end] = self.quads[start];
                self.quads[start] = self.quads[start - 1].padding();
                end += 1;
            }
            self.runs.push(Run { triangles: [last, triangle], start: start as u32 - 1, end: start as u32 + 1 });
            start += 1;
        }
        if end & !1 > start {
            self.runs.push(Run { triangles: [triangle; 2], start: start as u32, end: end as u32 & !1 });
        }
        (self.len, self.last) = (end, Some(triangle));
    }

    /// Completes the last batch, and gives the number of quads. The caller runs them, and then calls `clear`.
    pub fn seal(&mut self) -> usize {
        if let Some(last) = self.last.filter(|_| self.len % 2 == 1) {
            self.quads[self.len] = self.quads[self.len - 1].padding();
            self.len += 1;
            self.runs.push(Run { triangles: [last; 2], start: self.len as u32 - 2, end: self.len as u32 });
        }
        self.len
    }

    pub fn clear(&mut self) {
        self.runs.clear();
        self.len = 0;
    }
}

//! The list of quads that one call of a fragment routine takes, cut into runs.
//!
//! A routine takes quads in groups. A triangle's last few wait for the next triangle's first, so small triangles fill
//! groups too.

use gpu_shader::routine::fragment::{MAX_GROUP, Run, Triangle};
use gpu_shader::routine::tile::{QUADS_ACROSS, Quad, TILE_QUADS};

/// A list this long is run before more is added, while it is still in the nearest cache.
const FULL: usize = 512;
/// More than a triangle has in a tile, since it may write past the quads that it keeps. As a power of two it makes
/// a mask of every bounds check.
pub const ROOM: usize = 2 * TILE_QUADS;

/// Room for the quads of one triangle in one tile.
pub type Room = [Quad; ROOM];

/// Every quad of a tile, with all its samples covered.
const fn whole_tile(samples: usize) -> [Quad; TILE_QUADS] {
    let mut quads = [Quad::at(0, 0, 0); TILE_QUADS];
    let mut i = 0;
    while i < TILE_QUADS {
        let (x, y) = (i % QUADS_ACROSS * 2, i / QUADS_ACROSS * 2);
        quads[i] = Quad::at(x as u32, y as u32, Quad::of_samples((1 << samples) - 1));
        i += 1;
    }
    quads
}

#[derive(Default)]
pub struct QuadList {
    quads: Vec<Quad>,
    /// It stands in for `quads` while the list is one triangle that covers whole rows.
    whole_rows: Option<&'static [Quad]>,
    /// While the last group is not full, the last run is that group alone.
    pub runs: Vec<Run>,
    len: usize,
}

impl QuadList {
    pub fn prepare(&mut self) {
        self.quads.resize(FULL + ROOM, Quad::default());
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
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

    /// Keeps the first `count` quads of the room, which is not zero. `group` is the routine's, a power of two.
    ///
    /// If it `pads`, a triangle that has a run to itself takes its last few quads into that.
    #[inline(always)]
    pub fn commit(&mut self, triangle: *const Triangle, id: u32, count: usize, group: usize, pads: bool) {
        let (first, mut end) = (self.len & !(group - 1), self.len + count);
        let mut start = first;
        if let Some(open) = self.runs.last_mut().filter(|_| first < self.len) {
            start += group;
            for at in self.len..start.min(end) {
                // A group reads its pixels before it writes them, so it cannot hold the same ones twice.
                if self.quads[first..self.len].iter().any(|earlier| earlier.offset == self.quads[at].offset) {
                    let place = end.max(start);
                    (end..place).for_each(|gap| self.quads[gap] = self.quads[at].padding());
                    (self.quads[place], self.quads[at], end) = (self.quads[at], self.quads[at].padding(), place + 1);
                }
            }
            for slot in self.len - first..group {
                (open.triangles[slot], open.ids[slot]) = (triangle, id);
            }
        }
        let run = |start: usize, end: usize| Run {
            triangles: [triangle; MAX_GROUP],
            ids: [id; MAX_GROUP],
            start: start as u32,
            end: end as u32,
        };
        if pads && end > start + group {
            let padding = self.quads[end - 1].padding();
            self.quads[end..][..MAX_GROUP].fill(padding);
            end = (end + group - 1) & !(group - 1);
        }
        let whole = end & !(group - 1);
        if whole > start {
            self.runs.push(run(start, whole));
        }
        if end > whole && whole >= start {
            self.runs.push(run(whole, whole + group));
        }
        self.len = end;
    }

    /// Fills an empty list with a triangle that covers the first `count` quads of the tile, which are whole rows. No quad
    /// has to be written for that.
    #[inline(always)]
    pub fn commit_whole_rows<const SAMPLES: usize>(&mut self, triangle: &Triangle, count: usize) {
        let all: &'static [Quad] = &const { whole_tile(SAMPLES) };
        self.whole_rows = Some(&all[..count]);
        self.commit(triangle, triangle.id, count, MAX_GROUP, false);
    }

    #[inline]
    pub fn quads(&self) -> &[Quad] {
        self.whole_rows.unwrap_or(&self.quads[..self.len])
    }

    /// Completes the last group, and gives the number of quads. The caller runs them, and then calls `clear`.
    pub fn seal(&mut self, group: usize) -> usize {
        while self.len & (group - 1) != 0 {
            self.quads[self.len] = self.quads[self.len - 1].padding();
            self.len += 1;
        }
        self.len
    }

    pub fn clear(&mut self) {
        self.runs.clear();
        self.whole_rows = None;
        self.len = 0;
    }
}

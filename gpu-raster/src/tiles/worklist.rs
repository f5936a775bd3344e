//! Collects the triangles of one tile from the bins of all threads, in order.

use crate::bins::Bins;
use crate::bins::id::chunk_of;
use crate::bins::place::Place;
use gpu_shader::routine::fragment::Triangle;
use std::ops::Range;

#[derive(Default)]
pub struct Worklist {
    /// Those of each thread in turn.
    gathered: Vec<*const Triangle>,
    merged: Vec<*const Triangle>,
    /// Each chunk that has any, and where they are in `gathered`.
    chunks: Vec<(u32, Range<usize>)>,
    large: Vec<u32>,
}

/// # Safety
/// The triangles are alive for as long as the result.
unsafe fn borrow(triangles: &[*const Triangle]) -> &[&Triangle] {
    // SAFETY: a reference and a pointer have the same layout.
    unsafe { std::mem::transmute::<&[*const Triangle], &[&Triangle]>(triangles) }
}

impl Worklist {
    /// Whether no thread has a triangle for a tile.
    pub fn is_empty(&mut self, all: &[Bins], place: Place) -> bool {
        all.iter().all(|bins| bins.has_none(place, &mut self.large))
    }

    /// # Safety
    /// The arena of the bins is as they left it, for as long as the result.
    pub unsafe fn collect(&mut self, all: &[Bins], place: Place) -> &[&Triangle] {
        self.gathered.clear();
        all.iter().for_each(|bins| bins.prefetch(place));
        let mut sources = 0;
        for bins in all {
            let before = self.gathered.len();
            bins.append_triangles(place, &mut self.large, &mut self.gathered);
            sources += usize::from(self.gathered.len() > before);
        }
        // SAFETY: they lie in the arena.
        let gathered = unsafe { borrow(&self.gathered) };
        if sources <= 1 {
            return gathered;
        }
        self.chunks.clear();
        let mut start = 0;
        for own in gathered.chunk_by(|a, b| chunk_of(a) == chunk_of(b)) {
            self.chunks.push((chunk_of(own[0]), start..start + own.len()));
            start += own.len();
        }
        // This sort finds the runs that are in order already, and only merges those.
        self.chunks.sort_by_key(|&(chunk, _)| chunk);
        self.merged.clear();
        self.chunks.drain(..).for_each(|(_, range)| self.merged.extend_from_slice(&self.gathered[range]));
        // SAFETY: these are the same triangles.
        unsafe { borrow(&self.merged) }
    }
}

//! Collects the triangles of one tile from all chunks, in order.
//!
//! The chunks were written long ago and by any thread, so nearly every step misses the cache. Each pass here asks for
//! all that the next will read, and the misses overlap instead of following one another.

use crate::geometry::Chunk;
use gpu_shader::routine::fragment::Triangle;

#[derive(Default)]
pub struct Worklist {
    chunks: Vec<u32>,
    /// They live as long as the chunks' arena is not reset.
    pub triangles: Vec<*const Triangle>,
}

impl Worklist {
    pub fn collect(&mut self, chunks: &[Chunk], tile: [i32; 2]) {
        self.chunks.clear();
        self.triangles.clear();
        for (index, chunk) in (0..).zip(chunks).filter(|(_, chunk)| chunk.tiles.contains(tile)) {
            chunk.prefetch_range(tile);
            self.chunks.push(index);
        }
        self.chunks.retain(|&index| chunks[index as usize].prefetch_list(tile));
        for &index in &self.chunks {
            chunks[index as usize].append_triangles(tile, &mut self.triangles);
        }
    }
}

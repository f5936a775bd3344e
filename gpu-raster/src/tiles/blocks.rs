//! Groups the quads of a primitive into *blocks*, for a shader whose fragments have several pixels. A block has the
//! pixels of two by two fragments.

use super::quads::Room;
use gpu_core::state::FragmentSize;
use gpu_shader::routine::tile::{Quad, TILE_QUADS};

#[derive(Default)]
pub struct Blocks {
    /// That of each quad of the tile. It is zero between calls.
    coverage: Vec<u32>,
}

impl Blocks {
    /// Replaces the first `count` quads of `room` by an even number of whole blocks, each row by row, and gives the
    /// number of their quads.
    #[inline(never)]
    pub fn group(&mut self, size: FragmentSize, room: &mut Room, count: usize) -> usize {
        let [width, height] = size.sides();
        let place = |quad: Quad| usize::from(quad.offset) / size_of::<[u32; 4]>();
        self.coverage.resize(TILE_QUADS, 0);
        let (blocks, spare) = room.split_at_mut(TILE_QUADS);
        let given = &mut spare[..count];
        given.copy_from_slice(&blocks[..count]);
        given.iter().for_each(|&quad| self.coverage[place(quad)] = quad.coverage);
        let mut len = 0;
        for &quad in &*given {
            // Its block has been written if its coverage has been taken.
            if self.coverage[place(quad)] == 0 {
                continue;
            }
            let left = u32::from(quad.x) & !(2 * width - 1);
            let top = u32::from(quad.y) & !(2 * height - 1);
            for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column))) {
                let part = Quad::at(left + 2 * column, top + 2 * row, 0);
                blocks[len] = Quad { coverage: std::mem::take(&mut self.coverage[place(part)]), ..part };
                len += 1;
            }
        }
        let parts = size.pixels() as usize;
        while !len.is_multiple_of(2 * parts) {
            blocks[len] = blocks[len - parts].padding();
            len += 1;
        }
        len
    }
}

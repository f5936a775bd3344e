//! Groups the quads of a primitive into *blocks*, for a shader whose fragments have several pixels. A block has the
//! pixels of two by two fragments.

use super::quads::Room;
use gpu_core::state::FragmentSize;
use gpu_shader::routine::tile::{QUADS_ACROSS, Quad, TILE_QUADS};

#[derive(Default)]
pub struct Blocks {
    /// That of each quad of the tile. It is zero between calls.
    coverage: Vec<u32>,
    /// The blocks of a tile that is covered alike all over, and the size and coverage that they are for.
    whole_tile: Vec<Quad>,
    whole_tile_key: Option<(FragmentSize, u32)>,
}

fn fill_row_by_row(room: &mut Room, coverage: u32) {
    for (index, quad) in room[..TILE_QUADS].iter_mut().enumerate() {
        *quad = Quad::at((index % QUADS_ACROSS * 2) as u32, (index / QUADS_ACROSS * 2) as u32, coverage);
    }
}

impl Blocks {
    /// Replaces the first `count` quads of `room` by an even number of whole blocks, each row by row, and gives the
    /// number of their quads.
    #[inline(never)]
    pub fn group(&mut self, size: FragmentSize, room: &mut Room, count: usize) -> usize {
        let coverage = room[0].coverage;
        let differences = || room[..count].iter().fold(0, |all, quad| all | (quad.coverage ^ coverage));
        if count != TILE_QUADS || differences() != 0 {
            return self.group_any(size, room, count);
        }
        if self.whole_tile_key != Some((size, coverage)) {
            fill_row_by_row(room, coverage);
            let len = self.group_any(size, room, count);
            self.whole_tile = room[..len].to_vec();
            self.whole_tile_key = Some((size, coverage));
        }
        room[..self.whole_tile.len()].copy_from_slice(&self.whole_tile);
        self.whole_tile.len()
    }

    fn group_any(&mut self, size: FragmentSize, room: &mut Room, count: usize) -> usize {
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

#[cfg(test)]
mod tests {
    use super::*;
    use gpu_core::vk;

    #[test]
    fn a_whole_tile_has_the_blocks_that_any_list_of_its_quads_has() {
        let mut blocks = Blocks::default();
        for (width, height, coverage, last) in
            [(2, 2, 15, 15), (2, 2, 15, 15), (2, 2, 15, 3), (2, 2, 255, 255), (1, 2, 255, 255)]
        {
            let size = FragmentSize::within(vk::Extent2D { width, height });
            let mut fast: Room = [Quad::default(); _];
            fill_row_by_row(&mut fast, coverage);
            fast[TILE_QUADS - 1].coverage = last;
            let mut plain = fast;
            let fast_len = blocks.group(size, &mut fast, TILE_QUADS);
            let plain_len = Blocks::default().group_any(size, &mut plain, TILE_QUADS);
            assert_eq!(fast[..fast_len], plain[..plain_len]);
        }
    }
}

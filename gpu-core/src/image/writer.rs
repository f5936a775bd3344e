//! Views whose texels are the blocks of a compressed image, so that a shader or a pass can write them.

use super::blocks::{BlockRegion, Blocks};
use super::decoded::PAGE_BLOCKS;
use super::surface::Surface;
use crate::Result;
use crate::memory::Allocation;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Finds out which pages such a view has changed.
pub struct BlockWriter {
    blocks: Arc<Blocks>,
    region: BlockRegion,
    surface: Surface,
    /// Generated code sets the first word with any write, and then one for the page: by slice, row and column.
    marks: Allocation,
}

impl BlockWriter {
    /// For the slices of one level from `first_slice` on, which `surface` covers whole.
    pub(super) fn new(blocks: Arc<Blocks>, level: u32, first_slice: u32, surface: Surface) -> Result<Self> {
        let region = BlockRegion { level, offset: [0, 0, first_slice], extent: surface.extent() };
        let pages: u64 = pages_of(region).into_iter().map(u64::from).product();
        Ok(Self { blocks, region, surface, marks: Allocation::sparse((1 + pages) * size_of::<u32>() as u64)? })
    }

    pub(crate) fn marks(&self) -> *const u8 {
        self.marks.span().start()
    }

    /// Drops the pages that shaders have marked, or all of them if the surface `was_drawn_to`.
    pub(super) fn settle(&self, was_drawn_to: impl Fn(&Surface) -> bool) {
        if was_drawn_to(&self.surface) {
            self.blocks.written(self.region);
        }
        let bytes = self.marks.span();
        // SAFETY: this is the whole allocation, which is aligned, and is only used as atomic words.
        let marks = unsafe { std::slice::from_raw_parts(bytes.start().cast::<AtomicU32>(), bytes.len() / 4) };
        if marks[0].swap(0, Relaxed) == 0 {
            return;
        }
        let [across, down, _] = pages_of(self.region);
        for (row, marks) in (0..).zip(marks[1..].chunks(across as usize)) {
            // Most rows have no mark, and this is quicker than a branch for each.
            if marks.iter().fold(0, |any, mark| any | mark.load(Relaxed)) == 0 {
                continue;
            }
            for (column, _) in (0..).zip(marks).filter(|(_, mark)| mark.swap(0, Relaxed) != 0) {
                let offset = [column * PAGE_BLOCKS, row % down * PAGE_BLOCKS, self.region.offset[2] + row / down];
                self.blocks.written(BlockRegion { offset, extent: [1; 3], ..self.region });
            }
        }
    }
}

fn pages_of(BlockRegion { extent: [width, height, slices], .. }: BlockRegion) -> [u32; 3] {
    [width.div_ceil(PAGE_BLOCKS), height.div_ceil(PAGE_BLOCKS), slices]
}

//! Binds memory to parts of sparse resources. Such a resource is address space, whose pages are exchanged.

use super::Image;
use crate::invalid;
use gpu_core::image::{BlockRegion, Blocks};
use gpu_core::memory::{Allocation, Backing, SPARSE_BLOCK_BYTES};
use gpu_core::{Result, vk};
use std::ops::Range;
use std::sync::Arc;

/// One change of pages.
pub struct SparseBind {
    /// The address space of the resource.
    space: Arc<Allocation>,
    /// The bytes of it that change, in whole sparse blocks.
    ranges: Vec<Range<u64>>,
    /// The new pages of each range in turn, or none for zeros.
    source: Option<Backing>,
    /// That of an image which has bricks.
    residency: Option<Backing>,
    /// What changes of an image which is compressed.
    blocks: Vec<(Arc<Blocks>, BlockRegion)>,
}

impl SparseBind {
    /// Gives `size` bytes at `offset` of a buffer's or an image's `space` the first pages of `source`.
    pub fn of_bytes(
        (space, image): (&Arc<Allocation>, Option<&Image>),
        offset: u64,
        size: u64,
        source: Option<Backing>,
    ) -> Result<Self> {
        // The last block of a resource may be named by the part of it that is used.
        let size = size.checked_next_multiple_of(SPARSE_BLOCK_BYTES).unwrap_or(size);
        space.span().range(offset, size)?;
        let range = offset..offset + size;
        let blocks = image.map_or(Ok(Vec::new()), |image| image.levels_of_blocks_in(&range))?;
        Self::new((space, image), vec![range], source, blocks)
    }

    /// Gives the bricks that `bind` names the first pages of `source`.
    pub fn of_bricks(
        (space, image): (&Arc<Allocation>, &Image),
        bind: &vk::SparseImageMemoryBind,
        source: Option<Backing>,
    ) -> Result<Self> {
        let Some(bricks) = image.layout.bricks() else {
            return invalid("a sparse binding names texels of an image that cannot be partly resident");
        };
        let vk::ImageSubresource { aspect_mask, mip_level, array_layer } = bind.subresource;
        let at = vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer: array_layer, layer_count: 1 };
        let region = image.region(aspect_mask, at, bind.offset, image.blocks(aspect_mask, bind.extent)?)?;
        let [width, height, depth] = region.surface.extent();
        let [across, down, deep] = bricks.sides(region.surface.format().bytes());
        let row_bytes = u64::from(width.div_ceil(across)) * SPARSE_BLOCK_BYTES;
        let mut ranges = Vec::new();
        for z in (0..depth).step_by(deep as usize) {
            for y in (0..height).step_by(down as usize) {
                let Some((brick, [0, 0, 0])) = region.surface.brick_at([0, y, z]) else {
                    return invalid(format!(
                        "a sparse binding starts at {:?}, which is no brick's corner",
                        bind.offset
                    ));
                };
                let start = (brick.memory().start().addr() - image.memory(aspect_mask).start().addr()) as u64;
                ranges.push(start..start + row_bytes);
            }
        }
        let blocks = image.blocks.clone().zip(region.blocks).map(|(blocks, (_, region))| (blocks, region));
        Self::new((space, Some(image)), ranges, source, blocks.into_iter().collect())
    }

    fn new(
        (space, image): (&Arc<Allocation>, Option<&Image>),
        ranges: Vec<Range<u64>>,
        source: Option<Backing>,
        blocks: Vec<(Arc<Blocks>, BlockRegion)>,
    ) -> Result<Self> {
        let size = ranges.iter().map(|range| range.end - range.start).sum();
        let source = source.map(|source| source.range(0, size)).transpose()?;
        let residency = image.and_then(|image| image.residency.clone());
        Ok(Self { space: space.clone(), ranges, source, residency, blocks })
    }

    /// # Safety
    /// No work uses the bytes that change.
    pub(crate) unsafe fn run(&self) -> Result<()> {
        let mut taken = 0;
        for range in &self.ranges {
            let size = range.end - range.start;
            let pages = self.source.as_ref().map(|source| source.span.clamped(taken, size));
            // SAFETY: the backing keeps the source in place, and no work holds a reference to the bytes.
            unsafe { self.space.replace(range.start, size, pages)? };
            taken += size;
            if let Some(map) = &self.residency {
                let marks = map.span.clamped(range.start / SPARSE_BLOCK_BYTES, size / SPARSE_BLOCK_BYTES);
                // SAFETY: the span lies in the map, which only generated code reads.
                unsafe { marks.start().write_bytes(pages.is_some().into(), marks.len()) };
            }
        }
        self.blocks.iter().for_each(|(blocks, region)| blocks.written(*region));
        Ok(())
    }
}

impl Image {
    /// Each level of a compressed image that has any of these bytes.
    fn levels_of_blocks_in(&self, bytes: &Range<u64>) -> Result<Vec<(Arc<Blocks>, BlockRegion)>> {
        let Some(blocks) = &self.blocks else { return Ok(Vec::new()) };
        let mut found = Vec::new();
        let mut end = self.layout.size();
        for level in (0..self.layout.desc().levels).rev() {
            let layout = self.layout.level(vk::ImageAspectFlags::COLOR, level)?;
            if layout.offset < bytes.end && bytes.start < end {
                let [width, height, depth] = layout.extent;
                let extent = [width, height, depth * self.layout.desc().layers];
                found.push((blocks.clone(), BlockRegion { level, offset: [0; 3], extent }));
            }
            end = layout.offset;
        }
        Ok(found)
    }
}

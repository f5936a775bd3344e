//! Sorts the triangles of one chunk into tiles, keeping their order.
//!
//! A triangle that spans many tiles is listed once, for all tiles to check, so that the lists grow with the number of
//! triangles and not with their size.

use super::chunker::CHUNK_PRIMITIVES;
use super::clip::MAX_CORNERS;
use super::sink::Places;
use crate::arena::{Arena, BLOCK_BYTES, Cursor};
use crate::rect::Rect;
use crate::simd::prefetch;
use gpu_core::Result;
use gpu_shader::routine::fragment::Triangle;

/// The most lists that one triangle is put in.
const MAX_LISTINGS: usize = 16;
const MAX_TRIANGLES: usize = CHUNK_PRIMITIVES as usize * (MAX_CORNERS - 2);
const _: () = assert!(MAX_TRIANGLES < u16::MAX as usize && MAX_TRIANGLES * size_of::<Triangle>() <= BLOCK_BYTES);
const _: () = assert!(MAX_TRIANGLES * MAX_LISTINGS * size_of::<u16>() <= BLOCK_BYTES);

/// The lowest x and y and the highest x and y of some tiles.
#[derive(Clone, Copy, Debug, Default)]
pub struct TileBox(pub [u8; 4]);

impl TileBox {
    pub fn new(tiles: &Rect) -> Self {
        Self([tiles.min[0], tiles.min[1], tiles.max[0], tiles.max[1]].map(|c| c as u8))
    }

    #[inline]
    fn rect(self) -> Rect {
        let [left, top, right, bottom] = self.0.map(i32::from);
        Rect { min: [left, top], max: [right, bottom] }
    }
}

/// The visible triangles of a chunk. It points into an arena, and is not used after that is reset.
pub struct Chunk {
    /// The tiles around all its triangles.
    pub tiles: Rect,
    triangles: *const [Triangle],
    /// Where each tile's list starts in `listed`, and where the last ends.
    starts: *const [u32],
    listed: *const [u16],
    large: *const [(u16, TileBox)],
}

// SAFETY: a chunk does not change once it is finished.
unsafe impl Send for Chunk {}
// SAFETY: as for `Send`.
unsafe impl Sync for Chunk {}

impl Chunk {
    /// The first of two hints that a tile inside `tiles` is about to be drawn.
    #[inline]
    pub fn prefetch_range(&self, tile: [i32; 2]) {
        prefetch(self.starts.cast::<u32>().wrapping_add(self.tiles.index_of(tile)));
    }

    /// The second hint. False if the tile has no triangle here.
    #[inline]
    pub fn prefetch_list(&self, tile: [i32; 2]) -> bool {
        let listed = self.listed(tile);
        prefetch(listed.as_ptr());
        !listed.is_empty() || !self.large.is_empty()
    }

    #[inline]
    fn listed(&self, tile: [i32; 2]) -> &[u16] {
        // SAFETY: the arena still holds them.
        let (starts, listed, index) = unsafe { (&*self.starts, &*self.listed, self.tiles.index_of(tile)) };
        &listed[starts[index] as usize..starts[index + 1] as usize]
    }

    /// Appends the triangles that may touch a tile, in order, and starts fetching them.
    #[inline]
    pub fn append_triangles(&self, tile: [i32; 2], out: &mut Vec<*const Triangle>) {
        let fetch = |&index: &u16| {
            let triangle = self.triangles.cast::<Triangle>().wrapping_add(index.into());
            prefetch(triangle);
            triangle
        };
        let mut listed = self.listed(tile);
        // SAFETY: the arena still holds them.
        for (large, _) in unsafe { &*self.large }.iter().filter(|(_, tiles)| tiles.rect().contains(tile)) {
            let earlier = listed.split_off(..listed.partition_point(|index| index < large)).unwrap_or_default();
            out.extend(earlier.iter().chain([large]).map(fetch));
        }
        out.extend(listed.iter().map(fetch));
    }
}

/// Collects the triangles of a chunk.
#[derive(Default)]
pub struct Binner {
    pub places: Places,
    triangles: Vec<Triangle>,
    boxes: Vec<TileBox>,
    starts: Vec<u32>,
    listed: Vec<u16>,
    large: Vec<(u16, TileBox)>,
}

// SAFETY: its pointers lead into the arena, and are only copied here.
unsafe impl Send for Binner {}

impl Binner {
    pub fn clear(&mut self) {
        self.triangles.clear();
        self.boxes.clear();
    }

    pub fn count(&self) -> usize {
        self.triangles.len()
    }

    #[inline]
    pub fn push(&mut self, triangle: Triangle, tiles: TileBox) {
        self.triangles.push(triangle);
        self.boxes.push(tiles);
    }

    /// Calls `visit` with each list that a triangle is in. A large one is in none.
    #[inline(always)]
    fn for_each_list(all: &Rect, tiles: TileBox, mut visit: impl FnMut(usize)) -> bool {
        let (tiles, across) = (tiles.rect(), all.size()[0]);
        let ([width, height], first) = (tiles.size(), all.index_of(tiles.min));
        match width * height {
            1 => visit(first),
            ..=MAX_LISTINGS => (0..height).for_each(|y| (0..width).for_each(|x| visit(first + y * across + x))),
            _ => return false,
        }
        true
    }

    /// A counting sort by tile.
    pub fn finish(&mut self, arena: &Arena, cursor: &mut Cursor) -> Result<Option<Chunk>> {
        let Some(tiles) = self.boxes.iter().map(|tiles| tiles.rect()).reduce(|all, one| all.union(&one)) else {
            return Ok(None);
        };
        let Self { starts, listed, large, .. } = self;
        starts.clear();
        starts.resize(tiles.area() + 2, 0);
        for &own in &self.boxes {
            Self::for_each_list(&tiles, own, |list| starts[list + 2] += 1);
        }
        (1..starts.len()).for_each(|i| starts[i] += starts[i - 1]);
        listed.resize(starts[starts.len() - 1] as usize, 0);
        large.clear();
        for (triangle, &own) in (0..).zip(&self.boxes) {
            let place = |list: usize| {
                listed[starts[list + 1] as usize] = triangle;
                starts[list + 1] += 1;
            };
            if !Self::for_each_list(&tiles, own, place) {
                large.push((triangle, own));
            }
        }
        let (triangles, starts) = (cursor.copy(arena, &self.triangles)?, cursor.copy(arena, starts)?);
        Ok(Some(Chunk {
            tiles,
            triangles,
            starts,
            listed: cursor.copy(arena, listed)?,
            large: cursor.copy(arena, large)?,
        }))
    }
}

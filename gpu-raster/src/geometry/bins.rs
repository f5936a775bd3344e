//! Sorts the triangles of one chunk into layers and tiles, keeping their order.
//!
//! A triangle that spans many tiles is listed once, for all tiles to check, so that the lists grow with the number of
//! triangles and not with their size.

use super::sink::Places;
use crate::arena::{Arena, BLOCK_BYTES, Cursor};
use crate::rect::Rect;
use crate::simd::prefetch;
use gpu_core::Result;
use gpu_shader::routine::fragment::Triangle;
use smallvec::SmallVec;

/// The most lists that one triangle is put in.
const MAX_LISTINGS: usize = 16;
/// The most triangles that share lists. Clipping and outlines can make more of one chunk.
const MAX_TRIANGLES: usize = BLOCK_BYTES / size_of::<Triangle>();
const _: () = assert!(MAX_TRIANGLES < u16::MAX as usize);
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

/// Visible triangles of a chunk, all in one layer. It points into an arena, and is not used after that is reset.
pub struct Chunk {
    pub layer: u32,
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
    /// The layer of each run of triangles, and where it starts.
    runs: Vec<(u32, usize)>,
    /// Memory for sorting by layer.
    spare: (Vec<Triangle>, Vec<TileBox>),
    lists: Lists,
}

/// Memory for sorting.
#[derive(Default)]
struct Lists {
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
        self.runs.clear();
    }

    /// The layer of the triangles from now on.
    #[inline]
    pub fn set_layer(&mut self, layer: u32) {
        if self.runs.last().is_none_or(|&(current, _)| current != layer) {
            self.runs.push((layer, self.triangles.len()));
        }
    }

    pub fn count(&self) -> usize {
        self.triangles.len()
    }

    #[inline]
    pub fn push(&mut self, triangle: Triangle, tiles: TileBox) {
        self.triangles.push(triangle);
        self.boxes.push(tiles);
    }

    /// Leaves one run for each layer, by a counting sort: an instanced geometry shader changes layer at every triangle.
    fn gather_layers(&mut self) {
        let Self { triangles, boxes, runs, spare: (unsorted, unsorted_boxes), lists: Lists { starts, .. }, .. } = self;
        let ends = runs[1..].iter().map(|run| run.1).chain([triangles.len()]);
        let ranges = runs.iter().zip(ends).map(|(&(layer, start), end)| (layer as usize, start..end));
        starts.clear();
        starts.resize(runs.iter().map(|run| run.0 as usize + 2).max().unwrap_or(0), 0);
        ranges.clone().for_each(|(layer, range)| starts[layer + 1] += range.len() as u32);
        (1..starts.len()).for_each(|i| starts[i] += starts[i - 1]);
        unsorted.clone_from(triangles);
        unsorted_boxes.clone_from(boxes);
        for (layer, range) in ranges {
            for from in range {
                let to = starts[layer] as usize;
                (triangles[to], boxes[to], starts[layer]) = (unsorted[from], unsorted_boxes[from], starts[layer] + 1);
            }
        }
        runs.clear();
        runs.extend(
            (0..).zip([0].iter().chain(&*starts)).map(|(layer, &start)| (layer, start as usize)).take(starts.len() - 1),
        );
    }

    pub fn finish(&mut self, arena: &Arena, cursor: &mut Cursor) -> Result<SmallVec<[Chunk; 1]>> {
        if !self.runs.is_sorted_by_key(|run| run.0) {
            self.gather_layers();
        }
        let mut chunks = SmallVec::new();
        for (i, &(layer, start)) in self.runs.iter().enumerate() {
            let end = self.runs.get(i + 1).map_or(self.triangles.len(), |next| next.1);
            let boxes = self.boxes[start..end].chunks(MAX_TRIANGLES);
            for (triangles, boxes) in self.triangles[start..end].chunks(MAX_TRIANGLES).zip(boxes) {
                chunks.push(self.lists.sort(layer, triangles, boxes, arena, cursor)?);
            }
        }
        Ok(chunks)
    }
}

impl Lists {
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

    /// A counting sort by tile, of at least one triangle.
    fn sort(
        &mut self,
        layer: u32,
        triangles: &[Triangle],
        boxes: &[TileBox],
        arena: &Arena,
        cursor: &mut Cursor,
    ) -> Result<Chunk> {
        let tiles = boxes.iter().fold(boxes[0].rect(), |all, one| all.union(&one.rect()));
        let Self { starts, listed, large } = self;
        starts.clear();
        starts.resize(tiles.area() + 2, 0);
        for &own in boxes {
            Self::for_each_list(&tiles, own, |list| starts[list + 2] += 1);
        }
        (1..starts.len()).for_each(|i| starts[i] += starts[i - 1]);
        listed.resize(starts[starts.len() - 1] as usize, 0);
        large.clear();
        for (triangle, &own) in (0..).zip(boxes) {
            let place = |list: usize| {
                listed[starts[list + 1] as usize] = triangle;
                starts[list + 1] += 1;
            };
            if !Self::for_each_list(&tiles, own, place) {
                large.push((triangle, own));
            }
        }
        let (triangles, starts) = (cursor.copy(arena, triangles)?, cursor.copy(arena, starts)?);
        Ok(Chunk {
            layer,
            tiles,
            triangles,
            starts,
            listed: cursor.copy(arena, listed)?,
            large: cursor.copy(arena, large)?,
        })
    }
}

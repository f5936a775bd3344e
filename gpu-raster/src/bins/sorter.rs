//! All that one thread has binned in one round.

use super::id::{DRAW_BITS, MARK, note};
use super::large::{Large, Slab};
use super::list::List;
use super::place::{Place, TileBox};
use crate::rect::Rect;
use gpu_core::Result;
use gpu_core::arena::{Arena, Cursor};
use gpu_shader::routine::fragment::Triangle;

/// A triangle with more tiles in its box than this is *large*.
const MAX_LISTINGS: usize = 16;
/// One with no more than this is listed in all of them, whatever its shape.
const MAX_UNTESTED: usize = 4;

/// It points into an arena, and is not used after that is reset.
#[derive(Default)]
pub struct Bins {
    /// The lists of each row of tiles, layer after layer. A row is only as long as it has had to be.
    rows: Vec<Vec<List>>,
    rows_in_a_layer: usize,
    /// The tiles whose lists are not empty.
    touched: Vec<Place>,
    large: Large,
    /// The layer of the triangles from now on.
    pub layer: u32,
    /// How many triangles it has been given.
    pub count: u64,
    cursor: Cursor,
}

// SAFETY: the cursor is used only through `&mut self`.
unsafe impl Sync for Bins {}

impl Bins {
    /// Empties it, for a pass with these tiles.
    pub fn reset(&mut self, tiles: &Rect) {
        for place in self.touched.drain(..) {
            self.rows[usize::from(place.layer) * self.rows_in_a_layer + usize::from(place.y)][usize::from(place.x)] =
                List::default();
        }
        self.rows_in_a_layer = (tiles.max[1] + 1).max(0) as usize;
        self.large.clear();
        self.count = 0;
        self.cursor = Cursor::default();
    }

    #[inline(always)]
    fn row_of(&self, place: Place) -> usize {
        usize::from(place.layer) * self.rows_in_a_layer + usize::from(place.y)
    }

    /// Adds a triangle that lies in `tiles`, and also in the slab if that is asked for.
    #[inline(always)]
    pub fn push(
        &mut self,
        arena: &Arena,
        triangle: Triangle,
        tiles: TileBox,
        slab: impl FnOnce() -> Slab,
    ) -> Result<()> {
        self.count += 1;
        let [left, top, right, bottom] = tiles.0;
        if [left, top] == [right, bottom] {
            return self.list(arena, triangle, Place { layer: self.layer as u16, y: top, x: left });
        }
        let slab = if tiles.rect().area() > MAX_UNTESTED { Some(slab()) } else { None };
        self.push_wide(arena, triangle, tiles, slab)
    }

    #[inline(never)]
    fn push_wide(&mut self, arena: &Arena, triangle: Triangle, tiles: TileBox, slab: Option<Slab>) -> Result<()> {
        let rect = tiles.rect();
        if let Some(slab) = slab.filter(|_| rect.area() > MAX_LISTINGS) {
            self.large.push(self.cursor.copy(arena, &[triangle])?.cast(), self.layer, tiles, slab);
            return Ok(());
        }
        for y in rect.min[1]..rect.max[1] + 1 {
            for x in rect.min[0]..rect.max[0] + 1 {
                if slab.is_none_or(|slab| slab.meets([x, y])) {
                    self.list(arena, triangle, Place::new(self.layer, [x, y]))?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn list(&mut self, arena: &Arena, triangle: Triangle, place: Place) -> Result<()> {
        let row = self.row_of(place);
        let large_before = self.large.triangles.len() as u32;
        let list = self.rows.get_mut(row).and_then(|row| row.get_mut(usize::from(place.x)));
        if list.is_some_and(|list| list.large_before == large_before && list.try_push(triangle)) {
            return Ok(());
        }
        self.list_anew(arena, triangle, place)
    }

    /// As [`Self::list`], where the list has to be made, to grow, or to take a mark first.
    #[inline(never)]
    fn list_anew(&mut self, arena: &Arena, triangle: Triangle, place: Place) -> Result<()> {
        let row = self.row_of(place);
        let x = usize::from(place.x);
        self.rows.resize_with(self.rows.len().max(row + 1), Vec::new);
        let row = &mut self.rows[row];
        row.resize(row.len().max(x + 1), List::default());
        let list = &mut row[x];
        if list.is_empty() {
            self.touched.push(place);
        }
        let large_before = self.large.triangles.len() as u32;
        if std::mem::replace(&mut list.large_before, large_before) != large_before {
            list.push(note(MARK, large_before), arena, &mut self.cursor)?;
        }
        list.push(triangle, arena, &mut self.cursor)
    }

    /// At most how many tiles have any of its triangles.
    pub fn reach(&self) -> usize {
        self.touched.len() + self.large.reach.values().map(Rect::area).sum::<usize>()
    }

    /// Those tiles, some of them twice.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let around_large =
            self.large.reach.iter().flat_map(|(&layer, tiles)| {
                (0..tiles.area()).map(move |index| Place::new(layer, tiles.point_at(index)))
            });
        self.touched.iter().copied().chain(around_large)
    }

    #[inline]
    fn list_of(&self, place: Place) -> Option<&List> {
        self.rows.get(self.row_of(place))?.get(usize::from(place.x))
    }

    /// A hint that a tile is about to be drawn.
    #[inline]
    pub fn prefetch(&self, place: Place) {
        self.list_of(place).inspect(|list| list.prefetch());
    }

    /// Whether [`Self::append_triangles`] would find none. `found` is only memory.
    pub fn has_none(&self, place: Place, found: &mut Vec<u32>) -> bool {
        self.list_of(place).is_none_or(List::is_empty) && {
            self.large.find(place, found);
            found.is_empty()
        }
    }

    /// Appends the triangles that may touch a tile, in order. `found` is only memory.
    pub fn append_triangles(&self, place: Place, found: &mut Vec<u32>, out: &mut Vec<*const Triangle>) {
        self.large.find(place, found);
        let large = |&index: &u32| self.large.triangles[index as usize];
        let mut waiting = &found[..];
        for entry in self.list_of(place).into_iter().flat_map(List::blocks).flatten() {
            if entry.id & DRAW_BITS == MARK {
                let earlier = waiting.iter().take_while(|&&index| index < entry.primitive).count();
                out.extend(waiting[..earlier].iter().map(large));
                waiting = &waiting[earlier..];
            } else {
                out.push(entry);
            }
        }
        out.extend(waiting.iter().map(large));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bounds::pixel_bounds;
    use gpu_shader::routine::tile::TILE_SIZE;
    use gpu_shader::routine::vertex::SUBPIXELS;
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    const TILE: i32 = TILE_SIZE as i32 * SUBPIXELS;
    const GRID: Rect = Rect { min: [0; 2], max: [19, 11] };

    /// Whether the tile has a point of the triangle: no side of either has all of the other outside it.
    fn touches(corners: [[i32; 2]; 3], tile: [i32; 2]) -> bool {
        let cross = |from: [i32; 2], to: [i32; 2], at: [i32; 2]| {
            i64::from(to[0] - from[0]) * i64::from(at[1] - from[1])
                - i64::from(to[1] - from[1]) * i64::from(at[0] - from[0])
        };
        let sign = cross(corners[0], corners[1], corners[2]).signum();
        let own = [0, 1, 2, 3].map(|i| [(tile[0] + i % 2) * TILE, (tile[1] + i / 2) * TILE]);
        (0..3).all(|i| own.iter().any(|&at| sign * cross(corners[i], corners[(i + 1) % 3], at) > 0))
    }

    #[test]
    fn a_tile_finds_every_triangle_that_touches_it_in_order() {
        let mut rng = SmallRng::seed_from_u64(1);
        let mut bins = Bins::default();
        for _ in 0..3 {
            let arena = Arena::default();
            bins.reset(&GRID);
            let mut given = Vec::new();
            while given.len() < 400 {
                let centre = [0, 1].map(|axis| rng.random_range(0..GRID.max[axis] * TILE));
                let reaches = [0, rng.random_range(8..20), rng.random_range(8..20)].map(|bits| 1 << bits);
                let corners = reaches.map(|reach: i32| centre.map(|c| c + rng.random_range(-reach..reach)));
                let tiles = pixel_bounds(corners, [0, SUBPIXELS - 1]).tiles().intersect(&GRID);
                bins.layer = rng.random_range(0..2);
                let slab = || Slab::around(corners, 0);
                bins.push(&arena, note(0, given.len() as u32), TileBox::new(&tiles), slab).unwrap();
                given.push((bins.layer, tiles, corners));
            }
            for place in (0..2 * GRID.area()).map(|i| Place::new((i % 2) as u32, GRID.point_at(i / 2))) {
                let mut triangles = Vec::new();
                bins.append_triangles(place, &mut Vec::new(), &mut triangles);
                // SAFETY: the arena still holds them.
                let found: Vec<u32> = triangles.iter().map(|&triangle| unsafe { (*triangle).primitive }).collect();
                assert!(found.is_sorted_by(|a, b| a < b));
                assert!(found.is_empty() || bins.places().any(|listed| listed == place));
                for (number, &(layer, tiles, corners)) in (0..).zip(&given) {
                    let is_in_box = layer == u32::from(place.layer) && tiles.contains(place.tile());
                    let is_found = found.contains(&number);
                    assert!(if is_found { is_in_box } else { !is_in_box || !touches(corners, place.tile()) });
                }
            }
        }
    }
}

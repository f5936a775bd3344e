//! The triangles that span too many tiles to be listed in each. A tile tests eight of them at a time.

use super::place::{Place, TileBox};
use crate::rect::Rect;
use crate::simd::with_simd;
use fearless_simd::{Simd, f32x8, i32x8, prelude::*};
use gpu_shader::routine::fragment::Triangle;
use gpu_shader::routine::tile::TILE_SIZE;
use gpu_shader::routine::vertex::SUBPIXELS;
use rustc_hash::FxHashMap;

const GROUP: usize = 8;
/// This many groups are passed over together where a tile lies outside all of them.
const GROUPS_IN_A_BAND: usize = 8;
const TILE_SUBPIXELS: f32 = (TILE_SIZE as i32 * SUBPIXELS) as f32;
/// A slab is this many tiles wider on each side, which is far more than rounding can take.
const SLACK: f32 = 1.0 / 64.0;

/// The tiles between two parallel lines: those whose corner has a product with `normal` inside `range`.
#[derive(Clone, Copy, Debug)]
pub struct Slab {
    normal: [f32; 2],
    range: [f32; 2],
}

impl Slab {
    /// All tiles.
    pub const EVERYWHERE: Self = Self { normal: [0.0; 2], range: [0.0; 2] };

    /// The slab along the longest side of a triangle that holds all that is within `margin` of it. Both are in subpixels.
    pub fn around(corners: [[i32; 2]; 3], margin: i32) -> Self {
        let corners = corners.map(|corner| corner.map(|c| c as f32 / TILE_SUBPIXELS));
        let side = |from: usize| [0, 1].map(|axis| corners[(from + 1) % 3][axis] - corners[from][axis]);
        let length = |[x, y]: [f32; 2]| x.abs().max(y.abs());
        let [x, y] = [side(1), side(2)].into_iter().fold(side(0), |a, b| if length(b) > length(a) { b } else { a });
        let normal = [-y, x].map(|c| c / length([x, y]).max(f32::MIN_POSITIVE));
        let [a, b, c] = corners.map(|[x, y]| normal[0] * x + normal[1] * y);
        let margin = margin as f32 / TILE_SUBPIXELS + SLACK;
        let low = a.min(b).min(c) - margin - normal[0].max(0.0) - normal[1].max(0.0);
        let high = a.max(b).max(c) + margin - normal[0].min(0.0) - normal[1].min(0.0);
        Self { normal, range: [low, high] }
    }

    #[inline]
    pub fn meets(&self, [x, y]: [i32; 2]) -> bool {
        (self.range[0]..=self.range[1]).contains(&(self.normal[0] * x as f32 + self.normal[1] * y as f32))
    }
}

/// What tells the tiles of eight triangles.
#[derive(Clone, Copy)]
struct Group {
    layers: [i32; GROUP],
    /// Each as [`packed_box`] gives it.
    boxes: [i32; GROUP],
    normals: [[f32; GROUP]; 2],
    ranges: [[f32; GROUP]; 2],
}

/// A box whose highest coordinates are turned over, so that no byte of it is above that of a tile which it holds.
#[inline]
fn packed_box(TileBox([left, top, right, bottom]): TileBox) -> i32 {
    i32::from_le_bytes([left, top, !right, !bottom])
}

impl Group {
    /// No tile is in its layers.
    const EMPTY: Self =
        Self { layers: [-1; GROUP], boxes: [0; GROUP], normals: [[0.0; GROUP]; 2], ranges: [[0.0; GROUP]; 2] };

    /// A bit for each triangle that may touch `place`.
    #[inline(always)]
    fn meeting<S: Simd>(&self, simd: S, place: Place) -> u64 {
        let probe = i32x8::splat(simd, packed_box(TileBox([place.x, place.y, place.x, place.y])));
        let boxes: fearless_simd::u8x32<S> = i32x8::load_array(simd, self.boxes).bitcast();
        let highest: i32x8<S> = boxes.max(probe.bitcast::<fearless_simd::u8x32<S>>()).bitcast();
        let is_in_box = highest.simd_eq(probe) & i32x8::load_array(simd, self.layers).simd_eq(i32::from(place.layer));
        let across = f32x8::load_array(simd, self.normals[0]) * f32::from(place.x)
            + f32x8::load_array(simd, self.normals[1]) * f32::from(place.y);
        let is_in_slab = across.simd_ge(f32x8::load_array(simd, self.ranges[0]))
            & across.simd_le(f32x8::load_array(simd, self.ranges[1]));
        (is_in_box & is_in_slab).to_bitmask()
    }
}

#[derive(Default)]
pub struct Large {
    pub triangles: Vec<*const Triangle>,
    groups: Vec<Group>,
    /// The tiles around the triangles of each band, in any layer.
    bands: Vec<Rect>,
    /// The tiles around those of each layer.
    pub reach: FxHashMap<u32, Rect>,
}

// SAFETY: the pointers lead into an arena, to triangles that no longer change.
unsafe impl Send for Large {}
// SAFETY: as for `Send`.
unsafe impl Sync for Large {}

impl Large {
    pub fn clear(&mut self) {
        self.triangles.clear();
        self.groups.clear();
        self.bands.clear();
        self.reach.clear();
    }

    pub fn push(&mut self, triangle: *const Triangle, layer: u32, tiles: TileBox, slab: Slab) {
        let index = self.triangles.len();
        let rect = tiles.rect();
        self.triangles.push(triangle);
        self.groups.resize(index / GROUP + 1, Group::EMPTY);
        self.bands.resize(index / (GROUP * GROUPS_IN_A_BAND) + 1, rect);
        for around in self.bands.last_mut().into_iter().chain([self.reach.entry(layer).or_insert(rect)]) {
            *around = around.union(&rect);
        }
        let group = &mut self.groups[index / GROUP];
        let lane = index % GROUP;
        group.layers[lane] = layer as i32;
        group.boxes[lane] = packed_box(tiles);
        for i in 0..2 {
            group.normals[i][lane] = slab.normal[i];
            group.ranges[i][lane] = slab.range[i];
        }
    }

    /// Replaces `found` by the positions of the triangles that may touch `place`, in order.
    #[inline]
    pub fn find(&self, place: Place, found: &mut Vec<u32>) {
        found.clear();
        if !self.bands.is_empty() {
            with_simd!(simd => self.search(simd, place, found));
        }
    }

    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, place: Place, found: &mut Vec<u32>) {
        for (band, (around, groups)) in self.bands.iter().zip(self.groups.chunks(GROUPS_IN_A_BAND)).enumerate() {
            if !around.contains(place.tile()) {
                continue;
            }
            let mut meeting = 0;
            for (i, group) in groups.iter().enumerate() {
                meeting |= group.meeting(simd, place) << (i * GROUP);
            }
            while meeting != 0 {
                found.push((band * GROUP * GROUPS_IN_A_BAND) as u32 + meeting.trailing_zeros());
                meeting &= meeting - 1;
            }
        }
    }
}

//! Finds the boxes and the edges of eight triangles at a time.
//!
//! The vector code handles what fits 32-bit products. It leaves the rest to [`Shape`](super::coverage::Shape), its plain twin.

use super::coverage::Area;
use super::edges::{Edge, Edges};
use crate::depth_order::DepthOrder;
use crate::rect::Rect;
use fearless_simd::{Simd, i32x4, i32x8, prelude::*};
use gpu_core::limits::SUBPIXEL_BITS;
use gpu_shader::ir::LANES;
use gpu_shader::routine::fragment::Triangle;
use gpu_shader::routine::tile::{TILE_SIZE, sample_positions};
use gpu_shader::routine::vertex::SUBPIXELS;

/// A triangle that meets a tile and spans fewer subpixels than this has edge functions of 30 bits there.
const MAX_SPAN: i32 = 1 << 18;

/// A number for each triangle.
type Numbers = [i32; LANES];

/// What is the same for all the triangles.
pub struct Setting {
    /// The pixel at the tile's corner.
    pub origin: [i32; 2],
    /// In the tile's pixels.
    pub scissor: Rect,
    /// The lowest and the highest coordinate of a sample in its pixel.
    pub reach: [i32; 2],
    pub order: Option<DepthOrder>,
}

/// Up to eight triangles in one tile.
pub struct SetUp<const SAMPLES: usize> {
    /// A bit for each that has a pixel in the scissor.
    present: u32,
    /// A bit for each whose edges are not known.
    too_large: u32,
    /// A bit for each with [`Area::is_cut`].
    cut: u32,
    first: [Numbers; 2],
    last: [Numbers; 2],
    nearest: Numbers,
    /// Those of [`Edge`], for each side.
    a: [Numbers; 3],
    b: [Numbers; 3],
    c: [[Numbers; SAMPLES]; 3],
}

/// The x, the y and the depth of one corner of each triangle. The last triangle stands in for those that are missing.
///
/// # Safety
/// The vertices are alive.
#[inline(always)]
unsafe fn load<S: Simd>(simd: S, triangles: &[&Triangle], corner: usize) -> [i32x8<S>; 3] {
    let mut vertices = [i32x4::splat(simd, 0); LANES];
    for (lane, vertex) in vertices.iter_mut().enumerate() {
        let start = triangles[lane.min(triangles.len() - 1)].corners[corner];
        // SAFETY: every vertex starts with a `ScreenVertex`, which is four words.
        *vertex = i32x4::load_array(simd, unsafe { start.cast::<[i32; 4]>().read() });
    }
    let [x0, y0, z0] = transpose([vertices[0], vertices[1], vertices[2], vertices[3]]);
    let [x1, y1, z1] = transpose([vertices[4], vertices[5], vertices[6], vertices[7]]);
    [x0.combine(x1), y0.combine(y1), z0.combine(z1)]
}

/// The first three columns.
#[inline(always)]
fn transpose<S: Simd>(rows: [i32x4<S>; 4]) -> [i32x4<S>; 3] {
    let [low_even, low_odd] = [rows[0].zip_low(rows[2]), rows[1].zip_low(rows[3])];
    let [high_even, high_odd] = [rows[0].zip_high(rows[2]), rows[1].zip_high(rows[3])];
    [low_even.zip_low(low_odd), low_even.zip_high(low_odd), high_even.zip_low(high_odd)]
}

impl<const SAMPLES: usize> SetUp<SAMPLES> {
    /// Takes one to eight triangles.
    ///
    /// # Safety
    /// Their vertices are alive.
    #[inline(always)]
    pub unsafe fn new<S: Simd>(simd: S, triangles: &[&Triangle], setting: &Setting) -> Self {
        let &Setting { origin, scissor, reach: [lowest, highest], order } = setting;
        // SAFETY: the vertices are alive.
        let mut corners = unsafe { [load(simd, triangles, 0), load(simd, triangles, 1), load(simd, triangles, 2)] };
        let zeros = [0; LANES];
        let mut own = Self {
            present: u32::MAX,
            too_large: 0,
            cut: 0,
            first: [zeros; 2],
            last: [zeros; 2],
            nearest: zeros,
            a: [zeros; 3],
            b: [zeros; 3],
            c: [[zeros; SAMPLES]; 3],
        };
        for axis in 0..2 {
            corners.iter_mut().for_each(|corner| corner[axis] -= origin[axis] * SUBPIXELS);
            let low = corners[0][axis].min(corners[1][axis]).min(corners[2][axis]);
            let high = corners[0][axis].max(corners[1][axis]).max(corners[2][axis]);
            let first_in_tile = ((low + (SUBPIXELS - 1 - highest)) >> SUBPIXEL_BITS).max(0);
            let last_in_tile = ((high - (lowest + 1)) >> SUBPIXEL_BITS).min(TILE_SIZE as i32 - 1);
            let first = first_in_tile.max(scissor.min[axis]);
            let last = last_in_tile.min(scissor.max[axis]);
            own.present &= !first.simd_gt(last).to_bitmask() as u32;
            own.too_large |= (high - low).simd_ge(MAX_SPAN).to_bitmask() as u32;
            own.cut |= (first.simd_gt(first_in_tile) | last.simd_lt(last_in_tile)).to_bitmask() as u32;
            own.first[axis] = first.to_array();
            own.last[axis] = last.to_array();
        }
        if let Some(order) = order {
            own.nearest = order.nearest_of_eight(simd, [corners[0][2], corners[1][2], corners[2][2]]).to_array();
        }
        for side in 0..3 {
            own.set_side(side, corners[side], corners[(side + 1) % 3]);
        }
        own
    }

    /// As [`Edge`]. The whole pixels of `from` need no division, and its subpixels make products that are short.
    #[inline(always)]
    fn set_side<S: Simd>(&mut self, side: usize, from: [i32x8<S>; 3], to: [i32x8<S>; 3]) {
        let (a, b) = (from[1] - to[1], to[0] - from[0]);
        // All ones unless the edge is a left or a top one, that is, unless (a, b) > (0, 0).
        let bias = (a + ((b - 1) >> 31)) >> 31;
        let of_pixels = a * (from[0] >> SUBPIXEL_BITS) + b * (from[1] >> SUBPIXEL_BITS);
        let of_subpixels = a * (from[0] & (SUBPIXELS - 1)) + b * (from[1] & (SUBPIXELS - 1)) - bias;
        for (c, at) in self.c[side].iter_mut().zip(sample_positions(SAMPLES as u32)) {
            let of_sample = a * (at[0] * (SUBPIXELS / 16)) + b * (at[1] * (SUBPIXELS / 16));
            *c = (((of_sample - of_subpixels) >> SUBPIXEL_BITS) - of_pixels).to_array();
        }
        self.a[side] = a.to_array();
        self.b[side] = b.to_array();
    }

    /// Whether a triangle has a pixel in the scissor. The other answers hold only for one that has.
    #[inline(always)]
    pub fn is_present(&self, lane: usize) -> bool {
        self.present >> lane & 1 == 1
    }

    #[inline(always)]
    pub fn area(&self, lane: usize) -> Area {
        let pixels = Rect {
            min: self.first.each_ref().map(|first| first[lane]),
            max: self.last.each_ref().map(|last| last[lane]),
        };
        Area { pixels, is_cut: self.cut >> lane & 1 == 1 }
    }

    /// As [`DepthOrder::nearest`], if there is an order.
    #[inline(always)]
    pub fn nearest(&self, lane: usize) -> i32 {
        self.nearest[lane]
    }

    /// False for a triangle that is too large for [`Self::edges`].
    #[inline(always)]
    pub fn has_edges(&self, lane: usize) -> bool {
        self.too_large >> lane & 1 == 0
    }

    #[inline(always)]
    pub fn edges(&self, lane: usize) -> Edges<3, SAMPLES> {
        let mut edges = [Edge { a: 0, b: 0, c: [0; SAMPLES] }; 3];
        for (side, edge) in edges.iter_mut().enumerate() {
            edge.a = self.a[side][lane];
            edge.b = self.b[side][lane];
            edge.c.iter_mut().zip(&self.c[side]).for_each(|(c, all)| *c = all[lane]);
        }
        Edges(edges)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bounds::{pixel_bounds, sample_reach};
    use crate::simd::with_simd;
    use crate::tiles::coverage::corners_in;
    use gpu_core::format::Format;
    use gpu_core::vk::{self, CompareOp};
    use gpu_shader::routine::vertex::{GUARD_BAND, ScreenVertex};
    use rand::prelude::*;

    /// Corners around the tile. On a coarse grid, many edges are level or pass through samples.
    fn random_corners(rng: &mut SmallRng, tile: &Rect) -> [ScreenVertex; 3] {
        let grid = [1, 32, 4096][rng.random_range(0..3)];
        let near = tile.min.map(|corner| (corner + rng.random_range(-8..72)) * SUBPIXELS);
        let reach = 1 << rng.random_range(6..21);
        [(); 3].map(|()| {
            let [x, y] =
                near.map(|c| ((c + rng.random_range(-reach..reach)) / grid * grid).clamp(GUARD_BAND[0], GUARD_BAND[1]));
            let z = [0.0, -0.0, -0.1, 1.0, 1.1, rng.random(), rng.random(), rng.random()][rng.random_range(0..8)];
            ScreenVertex { x, y, z, inverse_w: 1.0 }
        })
    }

    fn agrees_with_one_triangle_at_a_time<const SAMPLES: usize>() {
        let rng = &mut SmallRng::seed_from_u64(1);
        let whole = Rect::of_tile([0, 0]);
        let mut compared_edges = 0;
        for _ in 0..2000 {
            let tile = Rect::of_tile([rng.random_range(0..256), rng.random_range(0..256)]);
            let cut = Rect {
                min: [(); 2].map(|()| rng.random_range(0..32)),
                max: [(); 2].map(|()| rng.random_range(20..64)),
            };
            let format = [vk::Format::D16_UNORM, vk::Format::X8_D24_UNORM_PACK32, vk::Format::D32_SFLOAT]
                [rng.random_range(0..3)];
            let op = if rng.random() { CompareOp::LESS } else { CompareOp::GREATER };
            let order = DepthOrder::new(op, Format::new(format).unwrap());
            let scissor = if rng.random() { whole } else { cut };
            let setting = Setting { origin: tile.min, scissor, reach: sample_reach(SAMPLES as u32), order };
            let vertices: Vec<_> = (0..rng.random_range(1..=LANES)).map(|_| random_corners(rng, &tile)).collect();
            let triangle = |own: &[ScreenVertex; 3]| Triangle {
                corners: own.each_ref().map(|vertex| std::ptr::from_ref(vertex).cast()),
                id: 0,
                primitive: 0,
            };
            let triangles: Vec<Triangle> = vertices.iter().map(triangle).collect();
            let triangles: Vec<&Triangle> = triangles.iter().collect();
            // SAFETY: the vertices live to the end of this trip.
            let set_up = with_simd!(simd => unsafe { SetUp::<SAMPLES>::new(simd, &triangles, &setting) });
            for (lane, &own) in vertices.iter().enumerate() {
                let corners @ [a, b, c] = corners_in(&tile, own);
                let bounds = pixel_bounds(corners, setting.reach).intersect(&whole);
                let pixels = bounds.intersect(&scissor);
                assert_eq!(set_up.is_present(lane), !pixels.is_empty());
                if pixels.is_empty() {
                    continue;
                }
                assert_eq!((set_up.area(lane).pixels, set_up.area(lane).is_cut), (pixels, pixels != bounds));
                assert_eq!(set_up.nearest(lane), order.unwrap().nearest(own.map(|vertex| vertex.z)));
                if set_up.has_edges(lane) {
                    let plain = Edges::<3, SAMPLES>::new([[a, b], [b, c], [c, a]], sample_positions(SAMPLES as u32));
                    let [found, plain] =
                        [set_up.edges(lane), plain].map(|edges| edges.0.map(|edge| (edge.a, edge.b, edge.c)));
                    assert_eq!(found, plain, "{corners:?}");
                    compared_edges += 1;
                }
            }
        }
        assert!(compared_edges > 2000, "only {compared_edges} triangles were compared");
    }

    #[test]
    fn eight_triangles_get_what_each_would_alone() {
        agrees_with_one_triangle_at_a_time::<1>();
        agrees_with_one_triangle_at_a_time::<2>();
        agrees_with_one_triangle_at_a_time::<4>();
        agrees_with_one_triangle_at_a_time::<8>();
    }
}

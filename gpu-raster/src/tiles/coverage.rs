//! Finds the quads of a tile that a triangle covers, by the top-left rule.
//!
//! An edge function is `a * x + b * y + c` in the tile's pixels. Samples lie on that grid, so dividing out the
//! subpixels loses no sign, and inside the guard band everything then fits 32 bits. Large triangles go cell by cell,
//! skipping the cells outside and filling those inside.

use super::quads::{ROOM, Room};
use crate::rect::Rect;
use crate::simd::with_simd;
use fearless_simd::{Simd, i32x8, prelude::*};
use gpu_core::limits::SUBPIXEL_BITS;
use gpu_shader::routine::tile::{Quad, TILE_SIZE, sample_positions};
use gpu_shader::routine::vertex::SUBPIXELS;

const CELL: i32 = 16;
/// Further from zero than this, an edge has one sign in the whole tile.
const FAR: i64 = (1 << 30) - 1;
const LANE_X: [i32; 8] = [0, 1, 0, 1, 2, 3, 2, 3];
const LANE_Y: [i32; 8] = [0, 0, 1, 1, 0, 0, 1, 1];

/// A sample is inside where the function is not negative.
#[derive(Clone, Copy)]
struct Edge<const SAMPLES: usize> {
    a: i32,
    b: i32,
    c: [i32; SAMPLES],
}

#[derive(Clone, Copy)]
pub struct Edges<const SAMPLES: usize>([Edge<SAMPLES>; 3]);

impl<const SAMPLES: usize> Edge<SAMPLES> {
    /// The ends are in subpixels from the tile's corner.
    #[inline(always)]
    fn new(from: [i32; 2], to: [i32; 2]) -> Self {
        let (a, b) = (from[1] - to[1], to[0] - from[0]);
        // -1 unless the edge is a left or a top one, that is, unless (a, b) > (0, 0).
        let bias = ((i64::from(a) << 32) + i64::from(b) - 1) >> 63;
        let mut c = [0; SAMPLES];
        for (c, at) in c.iter_mut().zip(sample_positions(SAMPLES as u32)) {
            let [x, y] = [0, 1].map(|axis| i64::from(at[axis] * (SUBPIXELS / 16) - from[axis]));
            *c = ((i64::from(a) * x + i64::from(b) * y + bias) >> SUBPIXEL_BITS).clamp(-FAR, FAR) as i32;
        }
        Self { a, b, c }
    }

    /// The lowest and the highest value at any sample of some pixels.
    #[inline(always)]
    fn range(&self, pixels: &Rect) -> [i32; 2] {
        let ([left, right], [top, bottom]) =
            ([pixels.min[0], pixels.max[0]].map(|x| self.a * x), [pixels.min[1], pixels.max[1]].map(|y| self.b * y));
        let (low, high) = self.c.iter().fold((i32::MAX, i32::MIN), |(low, high), &c| (low.min(c), high.max(c)));
        [low + left.min(right) + top.min(bottom), high + left.max(right) + top.max(bottom)]
    }
}

/// A quad as one number, so that a step to the next is one addition.
#[inline(always)]
fn packed(x: i32, y: i32, coverage: u32) -> u64 {
    bytemuck::cast(Quad::at(x as u32, y as u32, coverage))
}

impl<const SAMPLES: usize> Edges<SAMPLES> {
    const WHOLE: u32 = Quad::of_samples((1 << SAMPLES) - 1);

    /// The corners are in subpixels from the tile's corner, in the order that makes the area positive.
    #[inline(always)]
    pub fn new([a, b, c]: [[i32; 2]; 3]) -> Self {
        Self([Edge::new(a, b), Edge::new(b, c), Edge::new(c, a)])
    }

    /// Writes the covered quads that touch `pixels`, and perhaps covered ones beside them, and gives their number.
    #[inline(always)]
    pub fn quads<S: Simd>(&self, simd: S, pixels: &Rect, room: &mut Room) -> usize {
        let room: &mut [u64; ROOM] = bytemuck::cast_mut(room);
        let pixels = Rect { min: pixels.min.map(|c| c & !1), max: pixels.max.map(|c| c | 1) };
        if pixels.area() <= (CELL * CELL) as usize {
            // Blocks are two quads wide, and the last must not pass the tile's side.
            let width = pixels.size()[0].next_multiple_of(4) as i32;
            let left = pixels.min[0].min(TILE_SIZE as i32 - width);
            return self.test(simd, &Rect { min: [left, pixels.min[1]], ..pixels }, room, 0);
        }
        if self.0.iter().all(|edge| edge.range(&pixels)[0] >= 0) {
            return Self::fill(&pixels, room, 0);
        }
        let (pixels, mut count) =
            (Rect { min: [pixels.min[0] & !3, pixels.min[1]], max: [pixels.max[0] | 3, pixels.max[1]] }, 0);
        for top in (pixels.min[1]..=pixels.max[1]).step_by(CELL as usize) {
            for left in (pixels.min[0]..=pixels.max[0]).step_by(CELL as usize) {
                let cell = Rect { min: [left, top], max: [left + CELL - 1, top + CELL - 1] }.intersect(&pixels);
                let [a, b, c] = [self.0[0].range(&cell), self.0[1].range(&cell), self.0[2].range(&cell)];
                if a[0] | b[0] | c[0] >= 0 {
                    count = Self::fill(&cell, room, count);
                } else if a[1] | b[1] | c[1] >= 0 {
                    count = self.test(simd, &cell, room, count);
                }
            }
        }
        count
    }

    #[inline(always)]
    fn fill(pixels: &Rect, room: &mut [u64; ROOM], mut count: usize) -> usize {
        let across = pixels.size()[0] / 2;
        for y in (pixels.min[1]..=pixels.max[1]).step_by(2) {
            let mut quad = packed(pixels.min[0], y, Self::WHOLE);
            for slot in &mut room[count..][..across] {
                (*slot, quad) = (quad, quad + packed(2, 0, 0));
            }
            count += across;
        }
        count
    }

    /// A quad's coverage from the low four bits of a byte for each sample.
    #[inline(always)]
    fn gather(bytes: u64) -> u64 {
        let later = if SAMPLES > 4 { bytes >> 28 & 0xf0f0_f0f0 } else { 0 };
        (bytes & 0x0f0f_0f0f | later) & u64::from(Self::WHOLE)
    }

    /// Tests blocks of four by two pixels. Every quad is written, and only a covered one is counted: no branch.
    #[inline(always)]
    fn test<S: Simd>(&self, simd: S, pixels: &Rect, room: &mut [u64; ROOM], mut count: usize) -> usize {
        let (x, y) = (i32x8::load_array(simd, LANE_X) + pixels.min[0], i32x8::load_array(simd, LANE_Y) + pixels.min[1]);
        let [e0, e1, e2] = &self.0;
        let mut row = [x * e0.a + y * e0.b + e0.c[0], x * e1.a + y * e1.b + e1.c[0], x * e2.a + y * e2.b + e2.c[0]];
        let (blocks, mut row_quad) = (pixels.size()[0].div_ceil(4), packed(pixels.min[0], pixels.min[1], 0));
        for _ in 0..pixels.size()[1] / 2 {
            let (mut at, mut quad) = (row, row_quad);
            for _ in 0..blocks {
                let mut outside = 0;
                for s in 0..SAMPLES {
                    let signs =
                        (at[0] + (e0.c[s] - e0.c[0])) | (at[1] + (e1.c[s] - e1.c[0])) | (at[2] + (e2.c[s] - e2.c[0]));
                    outside |= signs.simd_lt(0).to_bitmask() << (8 * s);
                }
                let (first, second) = (Self::gather(!outside), Self::gather(!outside >> 4));
                room[count % ROOM] = quad | first << 32;
                count += usize::from(first != 0);
                room[count % ROOM] = (quad + packed(2, 0, 0)) | second << 32;
                count += usize::from(second != 0);
                (at, quad) = ([at[0] + 4 * e0.a, at[1] + 4 * e1.a, at[2] + 4 * e2.a], quad + packed(4, 0, 0));
            }
            (row, row_quad) = ([row[0] + 2 * e0.b, row[1] + 2 * e1.b, row[2] + 2 * e2.b], row_quad + packed(0, 2, 0));
        }
        count
    }
}

/// As [`Edges::quads`], but a pixel whose centre is inside has all its samples covered.
#[inline(never)]
pub fn whole_pixels(corners: [[i32; 2]; 3], pixels: &Rect, samples: usize, room: &mut Room) -> usize {
    let count = with_simd!(simd => Edges::<1>::new(corners).quads(simd, pixels, room));
    let first_lanes = Quad::of_samples((1 << samples) - 1) & 0x1111_1111;
    room[..count].iter_mut().for_each(|quad| quad.coverage *= first_lanes);
    count
}

/// Takes the pixels outside `scissor` out of the quads, and gives the number of those that are left.
pub fn cut(quads: &mut [Quad], scissor: &Rect) -> usize {
    let mut count = 0;
    for i in 0..quads.len() {
        let inside = |lane: i32| {
            u32::from(scissor.contains([i32::from(quads[i].x) + lane % 2, i32::from(quads[i].y) + lane / 2])) << lane
        };
        let coverage = quads[i].coverage & ((0..4).map(inside).sum::<u32>() * 0x1111_1111);
        quads[count] = Quad { coverage, ..quads[i] };
        count += usize::from(coverage != 0);
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{pixel_bounds, sample_reach};
    use gpu_shader::routine::vertex::GUARD_BAND;
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};
    use std::collections::BTreeSet;

    fn cross(from: [i32; 2], to: [i32; 2], at: [i32; 2]) -> i64 {
        i64::from(to[0] - from[0]) * i64::from(at[1] - from[1])
            - i64::from(to[1] - from[1]) * i64::from(at[0] - from[0])
    }

    fn covers([a, b, c]: [[i32; 2]; 3], at: [i32; 2]) -> bool {
        [(a, b), (b, c), (c, a)].into_iter().all(|(from, to)| {
            let is_top_left = to[1] < from[1] || (to[1] == from[1] && to[0] > from[0]);
            cross(from, to, at) > 0 || (cross(from, to, at) == 0 && is_top_left)
        })
    }

    fn agrees_with_the_plain_edge_test<const SAMPLES: usize>() {
        let (mut rng, tile) = (SmallRng::seed_from_u64(1), Rect::of_tile([0, 0]));
        for _ in 0..600 {
            let (reach, grid) = (1 << rng.random_range(8..24), [1, 32, 128][rng.random_range(0..3)]);
            let near = [(); 2].map(|()| rng.random_range(0..64 * SUBPIXELS));
            let mut corners = [(); 3].map(|()| {
                near.map(|c| ((c + rng.random_range(-reach..reach)) / grid * grid).clamp(GUARD_BAND[0], GUARD_BAND[1]))
            });
            if cross(corners[0], corners[1], corners[2]) < 0 {
                corners.swap(1, 2);
            }
            let (pixels, mut room) =
                (pixel_bounds(corners, sample_reach(SAMPLES as u32)).intersect(&tile), [Quad::default(); _]);
            let count = if pixels.is_empty() {
                0
            } else {
                with_simd!(simd => Edges::<SAMPLES>::new(corners).quads(simd, &pixels, &mut room))
            };
            let mut found = BTreeSet::new();
            for quad in &room[..count] {
                assert_eq!(*quad, Quad::at(quad.x.into(), quad.y.into(), quad.coverage));
                for bit in (0..32).filter(|bit| quad.coverage >> bit & 1 == 1) {
                    assert!(found.insert((
                        i32::from(quad.x) + bit % 2,
                        i32::from(quad.y) + bit / 2 % 2,
                        (0..8).position(|s| Quad::first_bit(s) == bit as u32 & !3).unwrap()
                    )));
                }
            }
            let all = (0..64 * 64 * SAMPLES).map(|i| ((i % 64) as i32, (i / 64 % 64) as i32, i / 4096));
            let at = |x: i32, y: i32, s: usize| {
                [0, 1].map(|axis| [x, y][axis] * SUBPIXELS + sample_positions(SAMPLES as u32)[s][axis] * 16)
            };
            assert_eq!(found, all.filter(|&(x, y, s)| covers(corners, at(x, y, s))).collect(), "{corners:?}");
        }
    }

    #[test]
    fn one_sample_agrees_with_the_plain_edge_test() {
        agrees_with_the_plain_edge_test::<1>();
    }

    #[test]
    fn several_samples_agree_with_the_plain_edge_test() {
        agrees_with_the_plain_edge_test::<2>();
        agrees_with_the_plain_edge_test::<4>();
        agrees_with_the_plain_edge_test::<8>();
    }
}

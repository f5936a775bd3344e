//! Finds the quads of a tile that a primitive covers. A small one tests every pixel of its box.

use super::edges::{Edges, packed};
use super::quads::{ROOM, Room};
use crate::bounds::{pixel_bounds, point_bounds};
use crate::probe::Probe;
use crate::rect::Rect;
use crate::simd::with_simd;
use crate::stroke::Stroke;
use fearless_simd::{Simd, i32x8, prelude::*};
use gpu_shader::routine::tile::{Quad, TILE_SIZE, sample_positions};
use gpu_shader::routine::vertex::{SUBPIXELS, ScreenVertex};

/// A box of more pixels than this is quicker to cover by spans.
const MAX_TESTED_PIXELS: usize = 160;
const LANE_X: [i32; 8] = [0, 1, 0, 1, 2, 3, 2, 3];
const LANE_Y: [i32; 8] = [0, 0, 1, 1, 0, 0, 1, 1];

/// A primitive, in subpixels from the tile's corner.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Its corners, in the order that makes the area positive.
    Triangle([[i32; 2]; 3]),
    Line(Stroke),
    /// Its centre, and half its side.
    Point([i32; 2], i32),
}

/// The pixels in which a shape is looked for.
#[derive(Clone, Copy)]
pub struct Area {
    pub pixels: Rect,
    /// Whether the shape may have samples in the pixels of the tile beside those.
    pub is_cut: bool,
}

/// The places of these vertices, in subpixels from the first pixel of `tile`.
#[inline(always)]
pub fn corners_in(tile: &Rect, [a, b, c]: [ScreenVertex; 3]) -> [[i32; 2]; 3] {
    let [x, y] = [tile.min[0] * SUBPIXELS, tile.min[1] * SUBPIXELS];
    [[a.x - x, a.y - y], [b.x - x, b.y - y], [c.x - x, c.y - y]]
}

impl Shape {
    #[inline(always)]
    pub fn bounds(&self, reach: [i32; 2]) -> Rect {
        match *self {
            Self::Triangle(corners) => pixel_bounds(corners, reach),
            Self::Line(ref stroke) => stroke.bounds(reach),
            Self::Point(centre, half) => point_bounds(centre, half, reach),
        }
    }

    /// Writes the quads that it covers in `area`, which is not empty and lies in its bounds, and gives their number.
    #[inline(always)]
    pub fn quads<S: Simd, const SAMPLES: usize>(&self, simd: S, area: &Area, room: &mut Room) -> usize {
        match *self {
            Self::Triangle(corners) => {
                Edges::<3, SAMPLES>::new(triangle(corners), sample_positions(SAMPLES as u32)).quads(simd, area, room)
            }
            Self::Line(ref stroke) => four_sided::<SAMPLES>(stroke.sides(), area, room),
            Self::Point(..) if SAMPLES == 1 => rectangle(&area.pixels, room),
            Self::Point(centre, half) => four_sided::<SAMPLES>(square(centre, half), area, room),
        }
    }

    /// Whether it is a triangle with every sample of these pixels inside.
    #[inline(never)]
    pub fn covers<const SAMPLES: usize>(&self, pixels: &Rect) -> bool {
        let Self::Triangle(corners) = *self else { return false };
        let edges = Edges::<3, SAMPLES>::new(triangle(corners), sample_positions(SAMPLES as u32));
        edges.0.iter().all(|edge| edge.range(pixels)[0] >= 0)
    }

    /// As [`Self::quads`], with any probe.
    #[inline(never)]
    pub fn probed_quads<const SAMPLES: usize>(&self, probe: &Probe, area: &Area, room: &mut Room) -> usize {
        let count = match (probe, *self) {
            (Probe::Standard, _) => return with_simd!(simd => self.quads::<_, SAMPLES>(simd, area, room)),
            (Probe::Custom(locations), _) => {
                return self.quads_at::<SAMPLES>(&locations.map(|at| at.map(i32::from)), &area.pixels, room);
            }
            (Probe::Anywhere, Self::Triangle(corners)) => Edges::touching(triangle(corners)).walk(&area.pixels, room),
            (Probe::Anywhere | Probe::Centre, _) => with_simd!(simd => self.quads::<_, 1>(simd, area, room)),
        };
        let first_lanes = Edges::<3, SAMPLES>::WHOLE & 0x1111_1111;
        room[..count].iter_mut().for_each(|quad| quad.coverage *= first_lanes);
        count
    }

    fn quads_at<const SAMPLES: usize>(&self, samples: &[[i32; 2]], pixels: &Rect, room: &mut Room) -> usize {
        match *self {
            Self::Triangle(corners) => Edges::<3, SAMPLES>::new(triangle(corners), samples).walk(pixels, room),
            Self::Line(ref stroke) => Edges::<4, SAMPLES>::new(stroke.sides(), samples).walk(pixels, room),
            Self::Point(centre, half) => Edges::<4, SAMPLES>::new(square(centre, half), samples).walk(pixels, room),
        }
    }
}

#[inline(always)]
fn triangle([a, b, c]: [[i32; 2]; 3]) -> [[[i32; 2]; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

#[inline(always)]
fn square([x, y]: [i32; 2], half: i32) -> [[[i32; 2]; 2]; 4] {
    let [a, b, c, d] = [[x - half, y - half], [x + half, y - half], [x + half, y + half], [x - half, y + half]];
    [[a, b], [b, c], [c, d], [d, a]]
}

#[inline(never)]
fn four_sided<const SAMPLES: usize>(sides: [[[i32; 2]; 2]; 4], area: &Area, room: &mut Room) -> usize {
    with_simd!(simd => Edges::<4, SAMPLES>::new(sides, sample_positions(SAMPLES as u32)).quads(simd, area, room))
}

/// The lanes of the quad at `x` and `y` that lie in `pixels`, which it meets.
#[inline(always)]
fn lanes_inside(pixels: &Rect, x: i32, y: i32) -> u32 {
    let columns = u32::from(x >= pixels.min[0]) * 0b0101 + u32::from(x < pixels.max[0]) * 0b1010;
    let rows = u32::from(y >= pixels.min[1]) * 0b0011 + u32::from(y < pixels.max[1]) * 0b1100;
    columns & rows
}

/// The quads of some pixels that have one sample each.
#[inline(always)]
fn rectangle(pixels: &Rect, room: &mut Room) -> usize {
    let mut count = 0;
    for y in pixels.min[1] / 2..pixels.max[1] / 2 + 1 {
        for x in pixels.min[0] / 2..pixels.max[0] / 2 + 1 {
            room[count % ROOM] = Quad::at(2 * x as u32, 2 * y as u32, lanes_inside(pixels, 2 * x, 2 * y));
            count += 1;
        }
    }
    count
}

/// Takes all but `pixels` out of the quads, and gives the number of those that are left.
#[inline(never)]
fn cut(quads: &mut [Quad], pixels: &Rect) -> usize {
    let mut count = 0;
    for i in 0..quads.len() {
        let [x, y] = [quads[i].x, quads[i].y].map(i32::from);
        let meets = !pixels.intersect(&Rect { min: [x, y], max: [x + 1, y + 1] }).is_empty();
        let coverage = quads[i].coverage & (u32::from(meets) * lanes_inside(pixels, x, y) * 0x1111_1111);
        quads[count] = Quad { coverage, ..quads[i] };
        count += usize::from(coverage != 0);
    }
    count
}

impl<const SIDES: usize, const SAMPLES: usize> Edges<SIDES, SAMPLES> {
    #[inline(always)]
    pub fn quads<S: Simd>(&self, simd: S, area: &Area, room: &mut Room) -> usize {
        let quads = Rect { min: area.pixels.min.map(|c| c & !1), max: area.pixels.max.map(|c| c | 1) };
        if quads.area() > MAX_TESTED_PIXELS {
            return self.walk(&area.pixels, room);
        }
        // Blocks are two quads wide, and the last must not pass the tile's side.
        let width = quads.size()[0].next_multiple_of(4) as i32;
        let left = quads.min[0].min(TILE_SIZE as i32 - width);
        let count = self.test(simd, &Rect { min: [left, quads.min[1]], ..quads }, bytemuck::cast_mut(room));
        if area.is_cut { cut(&mut room[..count], &area.pixels) } else { count }
    }

    /// A quad's coverage from the low four bits of a byte for each sample.
    #[inline(always)]
    fn gather(bytes: u64) -> u64 {
        let later = if SAMPLES > 4 { bytes >> 28 & 0xf0f0_f0f0 } else { 0 };
        (bytes & 0x0f0f_0f0f | later) & u64::from(Self::WHOLE)
    }

    /// Tests blocks of four by two pixels. Every quad is written, and only a covered one is counted: no branch.
    #[inline(always)]
    fn test<S: Simd>(&self, simd: S, pixels: &Rect, room: &mut [u64; ROOM]) -> usize {
        let x = i32x8::load_array(simd, LANE_X) + pixels.min[0];
        let y = i32x8::load_array(simd, LANE_Y) + pixels.min[1];
        let mut row = [x; SIDES];
        for (row, edge) in row.iter_mut().zip(&self.0) {
            *row = x * edge.a + y * edge.b + edge.c[0];
        }
        let blocks = pixels.size()[0].div_ceil(4);
        let mut row_quad = packed(pixels.min[0], pixels.min[1], 0);
        let mut count = 0;
        for _ in 0..pixels.size()[1] / 2 {
            let mut at = row;
            let mut quad = row_quad;
            for _ in 0..blocks {
                let mut outside = 0;
                for sample in 0..SAMPLES {
                    let mut signs = i32x8::splat(simd, 0);
                    for (&at, edge) in at.iter().zip(&self.0) {
                        signs |= at + (edge.c[sample] - edge.c[0]);
                    }
                    outside |= signs.simd_lt(0).to_bitmask() << (8 * sample);
                }
                for coverage in [Self::gather(!outside), Self::gather(!outside >> 4)] {
                    room[count % ROOM] = quad | coverage << 32;
                    count += usize::from(coverage != 0);
                    quad += packed(2, 0, 0);
                }
                for (at, edge) in at.iter_mut().zip(&self.0) {
                    *at += 4 * edge.a;
                }
            }
            for (row, edge) in row.iter_mut().zip(&self.0) {
                *row += 2 * edge.b;
            }
            row_quad += packed(0, 2, 0);
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bounds::sample_reach;
    use crate::stroke::Pen;
    use gpu_core::vk::LineRasterizationModeKHR as Mode;
    use gpu_shader::routine::vertex::GUARD_BAND;
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};
    use std::collections::BTreeSet;

    fn cross(from: [i32; 2], to: [i32; 2], at: [i32; 2]) -> i64 {
        i64::from(to[0] - from[0]) * i64::from(at[1] - from[1])
            - i64::from(to[1] - from[1]) * i64::from(at[0] - from[0])
    }

    fn covers(corners: [[i32; 2]; 3], at: [i32; 2]) -> bool {
        let [a, b, c] = positive(corners);
        [(a, b), (b, c), (c, a)].into_iter().all(|(from, to)| {
            let is_top_left = to[1] < from[1] || (to[1] == from[1] && to[0] > from[0]);
            cross(from, to, at) > 0 || (cross(from, to, at) == 0 && is_top_left)
        })
    }

    fn positive([a, b, c]: [[i32; 2]; 3]) -> [[i32; 2]; 3] {
        if cross(a, b, c) < 0 { [a, c, b] } else { [a, b, c] }
    }

    /// A shape, and the triangles that cover the same.
    fn random_shape(rng: &mut SmallRng) -> (Shape, Vec<[[i32; 2]; 3]>) {
        let grid = [1, 32, 128][rng.random_range(0..3)];
        let near = [(); 2].map(|()| rng.random_range(0..64 * SUBPIXELS));
        let corners @ [from, to, _] = [(); 3].map(|()| {
            let reach = 1 << rng.random_range(8..24);
            near.map(|c| ((c + rng.random_range(-reach..reach)) / grid * grid).clamp(GUARD_BAND[0], GUARD_BAND[1]))
        });
        let pen = Pen::new([1.0, 1.5, 7.0, 90.0][rng.random_range(0..4)], Mode::DEFAULT);
        let half = pen.half_width;
        let parallelogram = |[from, to]: [[i32; 2]; 2], [x, y]: [i32; 2]| {
            let [a, b, c, d] = [
                [from[0] - x, from[1] - y],
                [from[0] + x, from[1] + y],
                [to[0] - x, to[1] - y],
                [to[0] + x, to[1] + y],
            ];
            vec![[a, b, c], [b, d, c]]
        };
        match rng.random_range(0..4) {
            0 => (Shape::Point(near, half), parallelogram([-half, half].map(|x| [near[0] + x, near[1]]), [0, half])),
            1 => {
                let is_steep = (to[1] - from[1]).abs() > (to[0] - from[0]).abs();
                (
                    Shape::Line(Stroke::new([from, to], pen)),
                    parallelogram([from, to], if is_steep { [half, 0] } else { [0, half] }),
                )
            }
            _ => (Shape::Triangle(positive(corners)), vec![corners]),
        }
    }

    fn agrees_with_the_plain_edge_test<const SAMPLES: usize>() {
        let mut rng = SmallRng::seed_from_u64(1);
        let tile = Rect::of_tile([0, 0]);
        for _ in 0..1200 {
            let (shape, triangles) = random_shape(&mut rng);
            let cut = Rect {
                min: [(); 2].map(|()| rng.random_range(0..32)),
                max: [(); 2].map(|()| rng.random_range(20..64)),
            };
            let scissor = if rng.random() { tile } else { cut };
            let bounds = shape.bounds(sample_reach(SAMPLES as u32)).intersect(&tile);
            let pixels = bounds.intersect(&scissor);
            let area = Area { pixels, is_cut: pixels != bounds };
            let mut room = [Quad::default(); _];
            let count = if pixels.is_empty() {
                0
            } else {
                with_simd!(simd => shape.quads::<_, SAMPLES>(simd, &area, &mut room))
            };
            let mut found = BTreeSet::new();
            for quad in &room[..count] {
                assert_eq!(*quad, Quad::at(quad.x.into(), quad.y.into(), quad.coverage));
                assert_ne!(quad.coverage, 0);
                for bit in (0..32).filter(|bit| quad.coverage >> bit & 1 == 1) {
                    let sample = (0..8).position(|sample| Quad::first_bit(sample) == bit as u32 & !3).unwrap();
                    assert!(found.insert(([i32::from(quad.x) + bit % 2, i32::from(quad.y) + bit / 2 % 2], sample)));
                }
            }
            let is_covered = |&(pixel, sample): &([i32; 2], usize)| {
                let at =
                    [0, 1].map(|axis| pixel[axis] * SUBPIXELS + sample_positions(SAMPLES as u32)[sample][axis] * 16);
                triangles.iter().any(|&corners| covers(corners, at))
            };
            let all = (0..scissor.area() * SAMPLES).map(|i| (scissor.point_at(i / SAMPLES), i % SAMPLES));
            if scissor == tile && matches!(shape, Shape::Triangle(_)) {
                assert_eq!(shape.covers::<SAMPLES>(&tile), found.len() == tile.area() * SAMPLES, "{shape:?}");
            }
            assert_eq!(found, all.filter(is_covered).collect(), "{shape:?} in {scissor:?}");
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

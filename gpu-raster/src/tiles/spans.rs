//! Finds the quads of a shape that is large or long, by following its edges down the tile.
//!
//! Each row of samples meets a convex shape in one *span*. The cost is thus that of the rows and of the quads that are
//! covered, and not that of the box around them.

use super::edges::{Edge, Edges, packed};
use super::quads::{ROOM, Room};
use crate::rect::Rect;
use crate::simd::with_simd;
use fearless_simd::{Simd, f32x8, i32x8, prelude::*};
use gpu_shader::routine::tile::{Quad, TILE_SIZE};

const ROWS: usize = TILE_SIZE as usize;
/// The bits of a row at which quads start.
const EVEN: u64 = 0x5555_5555_5555_5555;

/// For each row, the first pixel whose sample is inside, and the one after the last.
#[derive(Clone, Copy)]
struct Spans {
    starts: [[i32; 8]; ROWS / 8],
    ends: [[i32; 8]; ROWS / 8],
}

impl Spans {
    /// A bit for each pixel of a row.
    #[inline(always)]
    fn pixels(&self, y: usize) -> u64 {
        let from = |x: i32| u64::MAX.unbounded_shl(x as u32);
        from(self.starts.as_flattened()[y % ROWS]) & !from(self.ends.as_flattened()[y % ROWS])
    }
}

/// The first pixel of each of eight rows that is on the other side of an edge than those to its left.
///
/// A float finds it to within one, and the edge function then decides. So the result is exact.
#[inline(always)]
fn crossing<S: Simd>(simd: S, a: i32, at_left_side: i32x8<S>) -> i32x8<S> {
    // A level edge puts a whole row on one side, as one does that crosses it far away.
    let step = if a == 0 { f32::from(i16::MAX) } else { -1.0 / a as f32 };
    let estimate: f32x8<S> = (at_left_side.to_float::<f32x8<S>>() + 0.5) * step;
    let nearest = (estimate.max(-1.0).min(TILE_SIZE as f32) + 1.5).to_int::<i32x8<S>>() - 1;
    let is_outside = (nearest * a + at_left_side) >> 31;
    // The function rises to the right where `a` is positive.
    let is_left_of_it = is_outside ^ i32x8::splat(simd, -i32::from(a <= 0));
    nearest - is_left_of_it
}

impl<const SIDES: usize, const SAMPLES: usize> Edges<SIDES, SAMPLES> {
    /// Writes the covered quads of `pixels`, with no sample outside those, and gives their number.
    #[inline(never)]
    pub fn walk(&self, pixels: &Rect, room: &mut Room) -> usize {
        let ranges = self.0.each_ref().map(|edge| edge.range(pixels));
        let is_whole_quads = (pixels.min[0] | pixels.min[1] | !pixels.max[0] | !pixels.max[1]) & 1 == 0;
        let room = bytemuck::cast_mut(room);
        with_simd!(simd => if ranges.iter().any(|&[_, highest]| highest < 0) {
            0
        } else if is_whole_quads && ranges.iter().all(|&[lowest, _]| lowest >= 0) {
            let mut count = 0;
            for row in pixels.min[1] / 2..pixels.max[1] / 2 + 1 {
                count = Self::fill(room, count, [pixels.min[0], 2 * row], pixels.size()[0] / 2);
            }
            count
        } else {
            self.follow_edges(simd, pixels, room)
        })
    }

    /// Appends some whole quads of one row.
    #[inline(always)]
    fn fill(room: &mut [u64; ROOM], count: usize, [x, y]: [i32; 2], across: usize) -> usize {
        let mut quad = packed(x, y, Self::WHOLE);
        for slot in &mut room[count..][..across] {
            *slot = quad;
            quad += packed(2, 0, 0);
        }
        count + across
    }

    /// Finds the spans of one sample, and gives a bit for each row that has any.
    #[inline(always)]
    fn find_spans<S: Simd>(&self, simd: S, sample: usize, pixels: &Rect, spans: &mut Spans) -> u64 {
        let side = i32x8::splat(simd, TILE_SIZE as i32);
        let zero = i32x8::splat(simd, 0);
        let mut rows = 0;
        for eight in pixels.min[1] as usize / 8..pixels.max[1] as usize / 8 + 1 {
            let y = i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) + 8 * eight as i32;
            let is_cut = y.simd_lt(pixels.min[1]) | y.simd_gt(pixels.max[1]);
            let mut start = i32x8::splat(simd, pixels.min[0]);
            let mut end = is_cut.select(zero, i32x8::splat(simd, pixels.max[0] + 1));
            for &Edge { a, b, c } in &self.0 {
                let x = crossing(simd, a, y * b + c[sample]).max(zero);
                let is_left_side = i32x8::splat(simd, -i32::from(a > 0));
                start = start.max(x & is_left_side);
                end = end.min(x | (side & is_left_side));
            }
            rows |= start.simd_lt(end).to_bitmask() << (8 * eight);
            spans.starts[eight] = start.to_array();
            spans.ends[eight] = end.to_array();
        }
        rows
    }

    #[inline(always)]
    fn follow_edges<S: Simd>(&self, simd: S, pixels: &Rect, room: &mut [u64; ROOM]) -> usize {
        let mut spans = [Spans { starts: [[0; 8]; _], ends: [[0; 8]; _] }; SAMPLES];
        let mut rows = 0;
        for (sample, spans) in spans.iter_mut().enumerate() {
            rows |= self.find_spans(simd, sample, pixels, spans);
        }
        let mut quad_rows = (rows | rows >> 1) & EVEN;
        let mut count = 0;
        while quad_rows != 0 {
            let y = quad_rows.trailing_zeros() as usize;
            quad_rows &= quad_rows - 1;
            let mut inside = [[0; 2]; SAMPLES];
            for (inside, spans) in inside.iter_mut().zip(&spans) {
                *inside = [spans.pixels(y), spans.pixels(y + 1)];
            }
            count = Self::append_row(room, count, y as i32, &inside);
        }
        count
    }

    /// Appends the quads of two rows. `inside` has a bit for each pixel of the upper and of the lower, for each sample.
    #[inline(always)]
    fn append_row(room: &mut [u64; ROOM], mut count: usize, y: i32, inside: &[[u64; 2]; SAMPLES]) -> usize {
        let any = inside.as_flattened().iter().fold(0, |any, pixels| any | pixels);
        let all = inside.as_flattened().iter().fold(u64::MAX, |all, pixels| all & pixels);
        let mut partial = (any | any >> 1) & EVEN;
        // The shape is convex, so its whole quads lie side by side.
        let whole = all & all >> 1 & EVEN;
        if whole.count_ones() > 2 {
            count = Self::fill(room, count, [whole.trailing_zeros() as i32, y], whole.count_ones() as usize);
            partial &= !whole;
        }
        // A steep edge has one or two quads in a row, in no pattern. Writing both, and counting them after, takes no branch.
        loop {
            for _ in 0..2 {
                let x = partial.trailing_zeros() % TILE_SIZE;
                let mut coverage = 0;
                for (sample, [upper, lower]) in inside.iter().enumerate() {
                    coverage |= ((upper >> x & 3 | (lower >> x & 3) << 2) as u32) << Quad::first_bit(sample);
                }
                room[count % ROOM] = packed(0, y, coverage) + u64::from(x / 2) * packed(2, 0, 0);
                count += usize::from(partial != 0);
                partial &= partial.wrapping_sub(1);
            }
            if partial == 0 {
                return count;
            }
        }
    }
}

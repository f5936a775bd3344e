//! Cuts a run of primitives in two by the surface-area heuristic, with bins (Wald, 2007).
//!
//! A long run is judged by a sample, so that it costs little more than the pass that sorts it into its two sides.

use crate::bounds::{greater, lesser};
use crate::tree::{Bounds, Id};
use fearless_simd::{Simd, f32x4, f32x8, i32x4, prelude::*};

/// Coordinates are clamped to this for the heuristic, so that no cost overflows.
const FAR: f32 = 1e14;
/// Runs up to this long get 8 bins rather than 16.
const SHORT_RUN: usize = 96;

/// A primitive: its least corner and the first word of its [`Id`], then its greatest corner negated and the second.
/// So one vector minimum joins two.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Piece([f32; 8]);

impl Piece {
    #[inline(always)]
    pub fn new(bounds: Bounds, Id([primitive, geometry]): Id) -> Self {
        let near = |plane: f32| lesser(greater(plane, -FAR), FAR);
        let [x, y, z] = bounds.map(|[least, greatest]| [near(least), near(-greatest)]);
        Self([x[0], y[0], z[0], f32::from_bits(primitive), x[1], y[1], z[1], f32::from_bits(geometry)])
    }

    #[inline(always)]
    pub fn id(&self) -> Id {
        Id([self.0[3].to_bits(), self.0[7].to_bits()])
    }

    /// Twice the centre.
    #[inline(always)]
    fn centre(&self, axis: usize) -> f32 {
        self.0[axis % 4] - self.0[axis % 4 + 4]
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> (f32x8<S>, f32x4<S>) {
        let both: f32x8<S> = self.0.simd_into(simd);
        let (least, greatest) = both.split();
        (both, least - greatest)
    }
}

/// Half the surface of joined pieces.
#[inline(always)]
fn area<S: Simd>(bounds: f32x8<S>) -> f32 {
    let (least, greatest) = bounds.split();
    let [x, y, z, _] = (least + greatest).min(0.0).into();
    x * y + (x + y) * z
}

/// How a run is cut.
#[derive(Clone, Copy)]
pub struct Cut {
    /// How many pieces the first side has. Neither is empty.
    pub at: usize,
    /// About the surface of each side.
    pub areas: [f32; 2],
}

/// How hard a cut is looked for.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The most pieces that are looked at.
    pub samples: usize,
    /// A leaf costs the same with any number of pieces up to two to the power of this.
    pub leaf_bits: u32,
}

/// Cuts in the middle of the longest axis' order.
#[cold]
pub fn halve(pieces: &mut [Piece]) -> Cut {
    let extent = |axis: usize| {
        let centres = || pieces.iter().map(|piece| piece.centre(axis));
        centres().fold(f32::MIN, greater) - centres().fold(f32::MAX, lesser)
    };
    let extents = [0, 1, 2].map(extent);
    let axis = (0..3).fold(0, |best, axis| if extents[axis] > extents[best] { axis } else { best });
    if extents[axis] > 0.0 {
        pieces.select_nth_unstable_by(pieces.len() / 2, |a, b| a.centre(axis).total_cmp(&b.centre(axis)));
    }
    Cut { at: pieces.len() / 2, areas: [0.0; 2] }
}

/// Reorders at least two `pieces` into two sides.
#[inline(always)]
pub fn cut<S: Simd>(simd: S, pieces: &mut [Piece], effort: Effort, sample: &mut Vec<Piece>) -> Cut {
    let step = pieces.len().div_ceil(effort.samples);
    if step > 1 {
        // A fixed stride could follow one column of a grid.
        let jitter =
            |index: usize| ((u64::from((index as u32).wrapping_mul(0x9e37_79b9)) * step as u64) >> 32) as usize;
        sample.clear();
        sample.extend(pieces.chunks_exact(step).enumerate().map(|(index, run)| run[jitter(index)]));
    }
    let judged = if step > 1 { &sample[..] } else { &*pieces };
    let plane = match judged.len() {
        ..=SHORT_RUN => best_plane::<S, 8>(simd, judged, step as u32, effort.leaf_bits),
        _ => best_plane::<S, 16>(simd, judged, step as u32, effort.leaf_bits),
    };
    let Some(Plane { axis, start, scale, bin, areas }) = plane else { return halve(pieces) };
    let mut at = 0;
    // With no branch, since the side of a piece cannot be predicted.
    for index in 0..pieces.len() {
        let is_first = (pieces[index].centre(axis) - start) * scale < bin;
        let (piece, displaced) = (f32x8::simd_from(simd, pieces[index].0), f32x8::simd_from(simd, pieces[at].0));
        (pieces[index].0, pieces[at].0) = (displaced.into(), piece.into());
        at += usize::from(is_first);
    }
    Cut { at, areas }
}

/// The first side has the pieces for which `(centre - start) * scale` is below `bin`.
struct Plane {
    axis: usize,
    start: f32,
    scale: f32,
    bin: f32,
    areas: [f32; 2],
}

/// The cheapest border between two bins, unless all centres are in one. Each of `pieces` stands for `weight`.
#[inline(always)]
fn best_plane<S: Simd, const BINS: usize>(simd: S, pieces: &[Piece], weight: u32, leaf_bits: u32) -> Option<Plane> {
    let (mut start, mut end) = (f32x4::splat(simd, f32::MAX), f32x4::splat(simd, f32::MIN));
    for piece in pieces {
        let centre = piece.load(simd).1;
        (start, end) = (start.min(centre), end.max(centre));
    }
    let scale = f32x4::splat(simd, BINS as f32 * 0.999) / (end - start).max(1e-30);
    let nothing = f32x8::splat(simd, FAR);
    let (mut bounds, mut counts) = ([[nothing; BINS]; 3], [[0u32; BINS]; 3]);
    for piece in pieces {
        let (both, centre) = piece.load(simd);
        let bins: [i32; 4] = i32x4::truncate_from((centre - start) * scale).into();
        for axis in 0..3 {
            let bin = bins[axis] as usize % BINS;
            bounds[axis][bin] = bounds[axis][bin].min(both);
            counts[axis][bin] += weight;
        }
    }
    let total = pieces.len() as u32 * weight;
    let leaves = |count: u32| ((count + (1 << leaf_bits) - 1) >> leaf_bits) as i32 as f32;
    let (mut areas, mut best) = ([[[0.0; 2]; BINS]; 3], u64::MAX);
    for axis in 0..3 {
        let mut joined = nothing;
        for bin in (1..BINS).rev() {
            joined = joined.min(bounds[axis][bin]);
            areas[axis][bin][1] = area(joined);
        }
        let (mut joined, mut count) = (nothing, 0);
        for bin in 1..BINS {
            (joined, count) = (joined.min(bounds[axis][bin - 1]), count + counts[axis][bin - 1]);
            areas[axis][bin][0] = area(joined);
            let cost = areas[axis][bin][0] * leaves(count) + areas[axis][bin][1] * leaves(total - count);
            // The bits of a cost sort as it does. Of equal ones the most even wins, so lines and points are halved.
            let unevenness = u64::from((2 * count).abs_diff(total) / weight);
            let key = u64::from(cost.abs().to_bits()) << 32 | unevenness << 8 | (axis * BINS + bin) as u64;
            best = best.min(if count == total { u64::MAX } else { key });
        }
    }
    let (axis, bin) = (best as u8 as usize / BINS, best as usize % BINS);
    (best != u64::MAX).then(|| Plane {
        axis,
        start: start[axis],
        scale: scale[axis],
        bin: bin as f32,
        areas: areas[axis][bin],
    })
}

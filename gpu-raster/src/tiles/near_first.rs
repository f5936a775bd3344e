//! Moves the nearer objects of a tile ahead of the farther ones, so that more of those are hidden when their turn comes.
//!
//! The picture keeps every bit. Opaque triangles can be drawn in any order unless they meet a sample at the same depth,
//! so two *clusters* keep their order if their boxes meet.

use crate::bins::id::{CLEAR, DRAW_BITS};
use crate::depth_order::DepthOrder;
use crate::draws::{DrawList, DrawState};
use crate::simd::{prefetch, with_simd};
use fearless_simd::{Simd, i32x4, i32x8, prelude::*};
use gpu_shader::routine::fragment::Triangle;
use gpu_shader::routine::vertex::{SUBPIXELS, ScreenVertex};
use std::mem::offset_of;
use std::ops::Range;

/// This many clusters are sorted at a time, so that a set of them is one number.
const WINDOW: usize = u64::BITS as usize;
/// A triangle is large if its box has more subpixels than this on each side.
const LARGE_SIDE: i32 = 32 * SUBPIXELS;
/// A mesh with this many triangles in a tile has too few large ones to gain from being split.
const DENSE_MESH: usize = 128;
/// How many triangles ahead vertices are fetched.
const LOOKAHEAD: usize = 16;
/// The word of a vertex that has its depth.
const DEPTH: usize = offset_of!(ScreenVertex, z) / size_of::<u32>();

/// Triangles that are drawn one after the other, or else clears.
pub struct Cluster {
    /// Their places in the tile's list.
    pub triangles: Range<usize>,
    /// It is known if they have been sorted.
    pub extent: Option<Extent>,
}

/// The box around some triangles.
#[derive(Clone, Copy)]
pub struct Extent {
    /// In subpixels.
    pub low: [i32; 2],
    pub high: [i32; 2],
    pub order: DepthOrder,
    /// As [`DepthOrder::nearest`].
    pub nearest: i32,
}

/// A cluster that is being sorted. It has triangles of one instance, and a large one at a depth of its own starts
/// another.
struct Candidate {
    triangles: Range<usize>,
    /// The lowest x, y and depth, and the highest with their bits flipped. A box meets another if no word is greater
    /// than that of the other's [`Self::reach`].
    bounds: [i32; 8],
    /// A bit for each earlier candidate of the window that it meets.
    predecessors: u64,
}

impl Candidate {
    #[inline(always)]
    fn reach(&self) -> [i32; 8] {
        let [left, top, near, _, right, bottom, far, _] = self.bounds;
        [!right, !bottom, !far, 0, !left, !top, !near, 0]
    }

    fn to_cluster(&self, order: DepthOrder) -> Cluster {
        let [left, top, nearest, _, right, bottom, ..] = self.bounds;
        let extent = Extent { low: [left, top], high: [!right, !bottom], order, nearest };
        Cluster { triangles: self.triangles.clone(), extent: Some(extent) }
    }
}

#[derive(Default)]
pub struct NearFirst {
    window: Vec<Candidate>,
    clusters: Vec<Cluster>,
}

/// The least and the greatest of each word that the corners start with.
///
/// # Safety
/// The vertices are alive.
#[inline(always)]
unsafe fn corner_range<S: Simd>(simd: S, triangle: &Triangle) -> [i32x4<S>; 2] {
    // SAFETY: every vertex starts with a `ScreenVertex`, which is four words.
    let [a, b, c] = triangle.corners.map(|vertex| unsafe { vertex.cast::<[i32; 4]>().read() });
    let [a, b, c] = [i32x4::load_array(simd, a), i32x4::load_array(simd, b), i32x4::load_array(simd, c)];
    [a.min(b).min(c), a.max(b).max(c)]
}

#[inline(always)]
fn is_same_instance(last: &Triangle, next: &Triangle) -> bool {
    (last.id ^ next.id) & DRAW_BITS == 0 && next.primitive > last.primitive
}

fn is_worth_sorting(triangles: &[&Triangle]) -> bool {
    let is_one_instance = || triangles.is_sorted_by(|last, next| is_same_instance(last, next));
    triangles.len() > 1 && (triangles.len() < DENSE_MESH || !is_one_instance())
}

/// How many of the first triangles have the state of the very first, and that state. A clear has none.
fn first_stretch<'a>(draws: &'a DrawList, triangles: &[&Triangle]) -> (usize, Option<&'a DrawState>) {
    let state_of = |side: u32| (side != CLEAR).then(|| draws.fragment_sides[side as usize].state);
    let first_side = triangles[0].id & DRAW_BITS;
    let state = state_of(first_side);
    let has_state = |side: u32| side == first_side || state_of(side) == state;
    let count = triangles.iter().take_while(|triangle| has_state(triangle.id & DRAW_BITS)).count();
    (count, state.map(|state| &draws.states[state as usize]))
}

impl NearFirst {
    /// The list in clusters, in an order that gives the same picture.
    ///
    /// # Safety
    /// The vertices are alive.
    pub unsafe fn sort(&mut self, draws: &DrawList, list: &[&Triangle]) -> &[Cluster] {
        self.clusters.clear();
        let mut start = 0;
        while start < list.len() {
            let (count, state) = first_stretch(draws, &list[start..]);
            let end = start + count;
            match state.and_then(DrawState::free_order) {
                // SAFETY: the vertices are alive.
                Some(order) if is_worth_sorting(&list[start..end]) => unsafe {
                    with_simd!(simd => self.sort_stretch(simd, order, &list[..end], start))
                },
                _ => self.clusters.push(Cluster { triangles: start..end, extent: None }),
            }
            start = end;
        }
        &self.clusters
    }

    /// Sorts the list from `start` on.
    ///
    /// # Safety
    /// The vertices are alive.
    #[inline(always)]
    unsafe fn sort_stretch<S: Simd>(&mut self, simd: S, order: DepthOrder, list: &[&Triangle], mut start: usize) {
        // SAFETY: the vertices are alive.
        let [mut low, mut high] = unsafe { corner_range(simd, list[start]) };
        for next in start + 1..list.len() {
            if let Some(later) = list.get(next + LOOKAHEAD) {
                later.corners.into_iter().for_each(prefetch);
            }
            // SAFETY: the vertices are alive.
            let [own_low, own_high] = unsafe { corner_range(simd, list[next]) };
            let is_large = (own_high - own_low).simd_gt(LARGE_SIDE).to_bitmask() & 0b11 == 0b11;
            let is_apart = || (own_low.simd_gt(high) | low.simd_gt(own_high)).to_bitmask() >> DEPTH & 1 == 1;
            if is_same_instance(list[next - 1], list[next]) && !(is_large && is_apart()) {
                (low, high) = (low.min(own_low), high.max(own_high));
                continue;
            }
            self.add_candidate(simd, order, start..next, [low, high]);
            if self.window.len() == WINDOW {
                self.empty_window(order);
            }
            (start, low, high) = (next, own_low, own_high);
        }
        self.add_candidate(simd, order, start..list.len(), [low, high]);
        self.empty_window(order);
    }

    #[inline(always)]
    fn add_candidate<S: Simd>(&mut self, simd: S, order: DepthOrder, triangles: Range<usize>, range: [i32x4<S>; 2]) {
        let [left, top, least, _] = range[0].to_array();
        let [right, bottom, greatest, _] = range[1].to_array();
        let [near, far] = order.span([least, greatest].map(|bits| f32::from_bits(bits as u32)));
        let bounds = [left, top, near, 0, !right, !bottom, !far, 0];
        let mut candidate = Candidate { triangles, bounds, predecessors: 0 };
        let reach = i32x8::load_array(simd, candidate.reach());
        for (i, earlier) in self.window.iter().enumerate() {
            let meets = i32x8::load_array(simd, earlier.bounds).simd_gt(reach).to_bitmask() == 0;
            candidate.predecessors |= u64::from(meets) << i;
        }
        self.window.push(candidate);
    }

    fn empty_window(&mut self, order: DepthOrder) {
        let mut by_depth = [0; WINDOW];
        let by_depth = &mut by_depth[..self.window.len()];
        for ((key, candidate), index) in by_depth.iter_mut().zip(&self.window).zip(0..) {
            *key = i64::from(candidate.bounds[DEPTH]) * WINDOW as i64 + index;
        }
        by_depth.sort_unstable();
        let mut waiting = u64::MAX;
        for key in by_depth {
            self.place(key.rem_euclid(WINDOW as i64) as usize, &mut waiting, order);
        }
        self.window.clear();
    }

    /// Appends a candidate if it is still `waiting`, after those that have to come before it.
    fn place(&mut self, index: usize, waiting: &mut u64, order: DepthOrder) {
        if *waiting >> index & 1 == 0 {
            return;
        }
        *waiting &= !(1 << index);
        while let due @ 1.. = self.window[index].predecessors & *waiting {
            self.place(due.trailing_zeros() as usize, waiting, order);
        }
        self.clusters.push(self.window[index].to_cluster(order));
    }
}

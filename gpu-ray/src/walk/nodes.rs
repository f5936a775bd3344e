//! Goes down a tree, nearest child first, and tests the eight boxes of a node at once.

use crate::tree::{Link, MAX_DEPTH, Node, Tree, WIDTH};
use fearless_simd::{Simd, f32x4, f32x8, prelude::*};

/// Each node leaves seven children waiting, on both levels. There is always room for a further node's.
pub const STACK_ENTRIES: usize = 2 * MAX_DEPTH as usize * (WIDTH - 1) + WIDTH;

/// A box begins this share earlier and ends this much later, which outweighs the rounding of both tests (Ize, 2013).
const SLACK: f32 = 1.0 / (1 << 20) as f32;

/// A link, and the bits of the distance to its box. As one number, entries sort by distance.
pub type Entry = [u32; 2];

#[inline(always)]
fn key([link, distance]: Entry) -> u64 {
    u64::from(distance) << 32 | u64::from(link)
}

#[inline(always)]
fn entry(key: u64) -> Entry {
    [key as u32, (key >> 32) as u32]
}

/// The children that wait, the nearest on top.
pub struct Stack<'a> {
    entries: &'a mut [Entry; STACK_ENTRIES],
    len: usize,
}

impl<'a> Stack<'a> {
    #[inline(always)]
    pub fn new(entries: &'a mut [Entry; STACK_ENTRIES], len: u32) -> Self {
        Self { entries, len: (len as usize).min(STACK_ENTRIES) }
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len as u32
    }

    /// Only a damaged tree fills the stack, and then the link is dropped.
    #[inline(always)]
    pub fn push(&mut self, link: Link) {
        if let Some(place) = self.entries.get_mut(self.len) {
            (*place, self.len) = ([link.0, 0], self.len + 1);
        }
    }

    /// The next link above `floor` whose box begins by `t_max`.
    #[inline(always)]
    fn pop(&mut self, floor: u32, t_max: f32) -> Option<Link> {
        while self.len > floor as usize {
            self.len -= 1;
            let [link, distance] = *self.entries.get(self.len)?;
            if f32::from_bits(distance) <= t_max {
                return Some(Link(link));
            }
        }
        None
    }
}

/// A ray as the box test needs it.
pub struct Slabs<S: Simd> {
    origin: [f32x8<S>; 3],
    /// The reciprocal of the direction, a little smaller and a little larger.
    scales: [[f32x8<S>; 3]; 2],
    /// For each axis, which of its two planes the ray meets first.
    first: [usize; 3],
    t_min: f32x8<S>,
}

impl<S: Simd> Slabs<S> {
    #[inline(always)]
    pub fn new(simd: S, origin: [f32; 3], [x, y, z]: [f32; 3], t_min: f32) -> Self {
        // A finite scale makes no NaN where the ray lies in a plane.
        let scale = (f32x4::splat(simd, 1.0) / f32x4::simd_from(simd, [x, y, z, 1.0])).min(1e38).max(-1e38);
        let (near, far) = (scale * (1.0 - SLACK), scale * (1.0 + SLACK));
        Self {
            origin: splat(simd, origin[0], origin[1], origin[2]),
            scales: [splat(simd, near[0], near[1], near[2]), splat(simd, far[0], far[1], far[2])],
            first: [x.to_bits() as usize >> 31, y.to_bits() as usize >> 31, z.to_bits() as usize >> 31],
            t_min: f32x8::splat(simd, if t_min > 0.0 { t_min } else { 0.0 }),
        }
    }

    /// The distance to the planes of an axis that the ray meets first (`side` 0) or last.
    ///
    /// # Safety
    /// `node` can be read.
    #[inline(always)]
    unsafe fn distance(&self, node: *const Node, axis: usize, side: usize) -> f32x8<S> {
        // SAFETY: the caller's promise.
        let planes = unsafe { (&raw const (*node).planes[axis][(self.first[axis] ^ side) & 1]).read() };
        (f32x8::simd_from(self.t_min.simd, planes) - self.origin[axis]) * self.scales[side][axis]
    }

    /// Which children the ray meets by `t_max`, and where it enters each.
    ///
    /// # Safety
    /// `node` can be read.
    #[inline(always)]
    unsafe fn test(&self, node: *const Node, t_max: f32x8<S>) -> (u32, [f32; WIDTH]) {
        // SAFETY: the caller's promise.
        unsafe {
            let near = self.distance(node, 0, 0).max(self.distance(node, 1, 0));
            let near = near.max(self.distance(node, 2, 0).max(self.t_min)).abs();
            let far = self.distance(node, 0, 1).min(self.distance(node, 1, 1));
            let far = far.min(self.distance(node, 2, 1).min(t_max));
            (near.simd_le(far).to_bitmask() as u32, near.into())
        }
    }
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, x: f32, y: f32, z: f32) -> [f32x8<S>; 3] {
    [f32x8::splat(simd, x), f32x8::splat(simd, y), f32x8::splat(simd, z)]
}

/// The walk of one ray through one tree.
pub struct Descent<S: Simd> {
    pub tree: Tree,
    pub slabs: Slabs<S>,
    /// The entries below this belong to the level above.
    pub floor: u32,
    /// How many more nodes may be visited. A sound tree has none twice, so this ends every cycle.
    pub budget: u32,
}

impl<S: Simd> Descent<S> {
    /// The next leaf whose box the ray meets by `t_max`.
    #[inline(always)]
    pub fn next_leaf(&mut self, stack: &mut Stack, t_max: f32) -> Option<Link> {
        let limit = f32x8::splat(self.slabs.t_min.simd, t_max);
        let mut link = stack.pop(self.floor, t_max)?;
        while !link.is_leaf() {
            let (Some(node), Some(room), 1..) =
                (self.tree.node_at(link.0), stack.entries.get_mut(stack.len..stack.len + WIDTH), self.budget)
            else {
                stack.len = stack.len.min(self.floor as usize);
                return None;
            };
            self.budget -= 1;
            // SAFETY: the node is inside the tree.
            let (mut met, distances) = unsafe { self.slabs.test(node, limit) };
            if met == 0 {
                link = stack.pop(self.floor, t_max)?;
                continue;
            }
            let take = |met: &mut u32| {
                let child = met.trailing_zeros() as usize % WIDTH;
                *met &= *met - 1;
                // SAFETY: the node is inside the tree. The read is volatile so that what is checked is what is used.
                key([unsafe { (&raw const (*node).links[child]).read_volatile() }.0, distances[child].to_bits()])
            };
            let mut nearest = take(&mut met);
            let mut waiting = 0;
            while met != 0 {
                let other = take(&mut met);
                let mut rising = nearest.max(other);
                nearest = nearest.min(other);
                // An insertion with no branch on the distances, which cannot be predicted.
                for place in &mut room[..waiting % WIDTH] {
                    (*place, rising) = (entry(key(*place).max(rising)), key(*place).min(rising));
                }
                room[waiting % WIDTH] = entry(rising);
                waiting += 1;
            }
            stack.len += waiting;
            link = Link(nearest as u32);
        }
        Some(link)
    }
}

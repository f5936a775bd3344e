//! The walk through both levels, which stops at candidates and can go on.

use super::beam::Beam;
use super::judge::{Judge, NonOpaque, Pairs, Visit};
use super::nodes::{Descent, Entries, Slabs, Stack};
use super::scenes::Scenes;
use super::triangles::Shear;
use crate::simd::{Kernel, dispatch};
use crate::tree::{Kind, Link};
use crate::{HitLanes, LANES, RayLanes, flags};
use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, f32x8, prelude::*, u32x8};
use std::sync::atomic::Ordering::Relaxed;

const ALL_LANES: u32 = (1 << LANES) - 1;

/// Where a search has stopped. Every value is harmless.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Progress {
    /// The rays that are on their way through one structure.
    walking: u32,
    /// Those that have not set out.
    waiting: u32,
    instance: u32,
    len: u32,
    floor: u32,
    /// Of the top level and of the bottom level.
    budgets: [u32; 2],
    /// The leaf of the candidates, and its pairs that are yet to be tested.
    leaf: Link,
    postponed: [u8; size_of::<Pairs>()],
    stack: Entries,
}

impl Progress {
    /// Begins anew, for the rays of `lanes`.
    #[inline]
    pub fn start(&mut self, lanes: u32) {
        self.walking = 0;
        self.waiting = lanes;
    }

    /// The rays that may still meet something.
    #[inline]
    pub fn unfinished(&self) -> u32 {
        self.walking | self.waiting
    }
}

/// One stretch of the walk of up to eight rays.
pub struct Search<'a> {
    /// What they walk through.
    pub scenes: Scenes<'a>,
    /// The rays.
    pub rays: &'a RayLanes,
    /// Those that go on. The others leave `progress` for good.
    pub lanes: u32,
    /// Flags that all rays get besides their own.
    pub more_flags: u32,
    /// Whether there are candidates.
    pub non_opaque: NonOpaque,
    /// The closest hits so far. A ray begins with none, at its end.
    pub committed: &'a mut HitLanes,
    /// Where candidates go.
    pub candidates: &'a mut HitLanes,
    /// Where the rays are.
    pub progress: &'a mut Progress,
}

impl Search<'_> {
    /// Commits triangles until some rays meet candidates in one leaf, and gives those. With none, all rays have ended.
    #[inline]
    pub fn proceed(mut self) -> u32 {
        dispatch(self.scenes.is_plain, &mut self)
    }
}

impl Kernel for &mut Search<'_> {
    type Output = u32;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> u32 {
        self.progress.walking &= self.lanes & ALL_LANES;
        self.progress.waiting &= self.lanes & ALL_LANES;
        while self.progress.unfinished() != 0 {
            let is_fresh = self.progress.walking == 0;
            if is_fresh {
                let first = self.progress.waiting.trailing_zeros() as usize % LANES;
                let [low, high] = &self.rays.structure;
                let same = u32x8::simd_from(simd, *low).simd_eq(low[first])
                    & u32x8::simd_from(simd, *high).simd_eq(high[first]);
                self.progress.walking = self.progress.waiting & (same.to_bitmask() as u32 | 1 << first);
                self.progress.waiting &= !self.progress.walking;
            }
            match self.walk(simd, is_fresh) {
                Some(stopped) => return stopped,
                None => self.progress.walking = 0,
            }
        }
        0
    }
}

impl Search<'_> {
    /// Takes the walking rays to their next candidates, if they have any.
    #[inline(always)]
    fn walk<S: Simd>(&mut self, simd: S, is_fresh: bool) -> Option<u32> {
        let Self { scenes, rays, non_opaque, .. } = *self;
        let progress = &mut *self.progress;
        let tree = scenes.top(rays, progress.walking.trailing_zeros() as usize % LANES)?;
        let world = Beam::new(simd, rays);
        let t_min = f32x8::simd_from(simd, rays.t_min);
        let ray_flags = u32x8::simd_from(simd, rays.flags) | self.more_flags;
        let lanes = progress.walking & world.sound_lanes();
        let mut judge = Judge::new(ray_flags, non_opaque, lanes, [self.committed, self.candidates]);

        let mut top = Descent { tree, slabs: Slabs::new(&world, t_min, &tree), floor: 0, budget: tree.nodes };
        let mut stack = Stack::new(&mut progress.stack, if is_fresh { 0 } else { progress.len });
        let mut postponed = 0;
        if is_fresh {
            stack.push(tree.entry(), judge.alive);
        } else {
            top.budget = top.budget.min(progress.budgets[0]);
            postponed = Pairs::from_ne_bytes(progress.postponed);
        }
        let mut is_inside = !is_fresh && (postponed != 0 || progress.len > progress.floor);
        while judge.alive != 0 && !scenes.stop.load(Relaxed) {
            let resumes = std::mem::take(&mut is_inside);
            let mut pairs = std::mem::take(&mut postponed);
            let (index, met) = if resumes {
                (progress.instance, judge.alive)
            } else {
                let (link, met) = top.next_leaf(&mut stack, &judge.limits)?;
                (link.first(), met)
            };
            let Some(record) = &top.tree.record(index) else { continue };
            let Some(tree) = scenes.bottom(record) else { continue };
            let skipping = judge.with(if tree.kind == Kind::Boxes { flags::SKIP_BOXES } else { flags::SKIP_TRIANGLES });
            let masked = (u32x8::simd_from(simd, rays.mask) & (record.index_and_mask >> 24)).simd_eq(0);
            let beam = world.moved(&record.transforms.world_to_object);
            let entering = met & beam.sound_lanes() & !(skipping | masked.to_bitmask() as u32);
            let is_passed = entering == 0 || tree.kind == Kind::Boxes && non_opaque == NonOpaque::Accept;
            // The stack may hold links of an instance that was entered before, and only its own descent may take them.
            if is_passed && !resumes {
                continue;
            }
            let mut bottom =
                Descent { tree, slabs: Slabs::new(&beam, t_min, &tree), floor: stack.len(), budget: tree.nodes };
            if resumes {
                bottom.floor = progress.floor;
                bottom.budget = bottom.budget.min(progress.budgets[1]);
            } else {
                stack.push(tree.entry(), entering);
            }
            let shear = Shear::new(&beam, t_min);
            let visit = Visit { index, record };
            loop {
                let (link, met) = if pairs != 0 {
                    (progress.leaf, entering)
                } else {
                    let Some(next) = bottom.next_leaf(&mut stack, &judge.limits) else { break };
                    pairs = Pairs::MAX;
                    next
                };
                let pairs = std::mem::take(&mut pairs);
                let Some(leaf) = tree.leaf(link) else { continue };
                if tree.kind == Kind::Triangles {
                    // SAFETY: the tree is of triangles.
                    unsafe { judge.meet_triangles(visit, &shear, (link, leaf), (met, pairs)) };
                } else {
                    judge.meet_box(visit, leaf, met);
                }
                if judge.stopped != 0 {
                    progress.walking = judge.alive;
                    progress.instance = index;
                    progress.len = stack.len();
                    progress.floor = bottom.floor;
                    progress.budgets = [top.budget, bottom.budget];
                    progress.leaf = link;
                    progress.postponed = judge.postponed.to_ne_bytes();
                    return Some(judge.stopped);
                }
            }
        }
        None
    }
}

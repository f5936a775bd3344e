//! The walk through both levels, and what the flags of rays, instances and geometries mean.

use super::beam::{Beam, each, gather};
use super::nodes::{Descent, Entries, Slabs, Stack};
use super::triangles::{Crossings, Shear};
use super::{NonOpaque, Scenes};
use crate::bounds::{greater, lesser};
use crate::simd::Kernel;
use crate::tree::{Id, Kind, Leaf, Record, Tree, WIDTH};
use crate::{Hit, Ray, flags};
use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, f32x8, prelude::*};
use gpu_core::vk::GeometryInstanceFlagsKHR as InstanceFlags;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::Ordering::Relaxed;

const ALL_TRIANGLES: u32 = u32::MAX;
/// The limit of a ray that has ended: every box lies beyond it.
const ENDED: f32 = f32::NEG_INFINITY;

/// Where a walk has stopped. Every value is harmless.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Progress {
    instance: u32,
    len: u32,
    floor: u32,
    /// Of the top level and of the bottom level.
    budgets: [u32; 2],
    /// The triangles of the leaf on top of the stack that are yet to be tested.
    untested: u32,
    stack: Entries,
}

/// A ray inside one instance.
struct Visit<'a> {
    /// The ray's, with what the instance changes.
    flags: u32,
    index: u32,
    record: &'a Record,
    committed: &'a mut Hit,
}

impl<'a> Visit<'a> {
    #[inline(always)]
    fn new(ray: &Ray, index: u32, record: &'a Record, committed: &'a mut Hit) -> Self {
        let mut visit = Self { flags: ray.flags, index, record, committed };
        if visit.has(InstanceFlags::TRIANGLE_FACING_CULL_DISABLE) {
            visit.flags &= !(flags::CULL_BACK_FACING | flags::CULL_FRONT_FACING);
        }
        if visit.flags & (flags::OPAQUE | flags::NO_OPAQUE) == 0 {
            visit.flags |= if visit.has(InstanceFlags::FORCE_OPAQUE) { flags::OPAQUE } else { 0 };
            visit.flags |= if visit.has(InstanceFlags::FORCE_NO_OPAQUE) { flags::NO_OPAQUE } else { 0 };
        }
        visit
    }

    #[inline(always)]
    fn has(&self, flag: InstanceFlags) -> bool {
        self.record.offset_and_flags >> 24 & flag.as_raw() != 0
    }

    /// A hit on the primitive `id`, unless its opacity culls it.
    #[inline(always)]
    fn hit(&self, kind: u32, t: f32, id: Id) -> Option<Hit> {
        let is_opaque = self.flags & flags::OPAQUE != 0 || self.flags & flags::NO_OPAQUE == 0 && id.is_opaque();
        (self.flags & if is_opaque { flags::CULL_OPAQUE } else { flags::CULL_NO_OPAQUE } == 0).then_some(Hit {
            kind,
            t,
            is_opaque: is_opaque.into(),
            primitive: id.primitive(),
            geometry: id.geometry(),
            instance: self.index,
            custom_index: self.record.index_and_mask & 0xff_ffff,
            record_offset: self.record.offset_and_flags & 0xff_ffff,
            place: self.index,
            ..Hit::default()
        })
    }

    /// Of hits at one distance the first in the input wins, so that the shape of the tree does not show.
    #[inline(always)]
    fn is_closer(&self, hit: &Hit) -> bool {
        let (best, order) = (&*self.committed, |hit: &Hit| (hit.instance, hit.geometry, hit.primitive));
        hit.t < best.t || hit.t == best.t && best.kind != Hit::NONE && order(hit) < order(best)
    }

    /// Commits what counts of `found`. Breaks at a candidate, with the lanes after it in `found`, or if the ray ends.
    #[inline(always)]
    fn judge(&mut self, leaf: Leaf, found: &mut Crossings, non_opaque: NonOpaque) -> ControlFlow<Option<Hit>> {
        while found.lanes != 0 {
            let lane = found.lanes.trailing_zeros() as usize % WIDTH;
            found.lanes &= found.lanes - 1;
            let is_front = (found.facing >> lane & 1 != 0) != self.has(InstanceFlags::TRIANGLE_FLIP_FACING);
            let Some(mut hit) = self.hit(Hit::TRIANGLE, found.t[lane], leaf.id(lane)) else { continue };
            hit.is_front = is_front.into();
            hit.barycentrics = [found.barycentrics[0][lane], found.barycentrics[1][lane]];
            let culling = if is_front { flags::CULL_FRONT_FACING } else { flags::CULL_BACK_FACING };
            if self.flags & culling != 0 || !self.is_closer(&hit) {
                continue;
            }
            // A shader must see a shared edge once. Where none looks, the rim of a mesh is hit too.
            if hit.is_opaque == 0 {
                match non_opaque {
                    _ if found.borrowed >> lane & 1 != 0 => continue,
                    NonOpaque::Accept => {}
                    NonOpaque::Stop => return Break(Some(hit)),
                }
            }
            *self.committed = hit;
            if self.flags & flags::TERMINATE_ON_FIRST_HIT != 0 {
                return Break(None);
            }
        }
        Continue(())
    }
}

/// One call's part of the walk of `N` rays through one structure. A single ray stops at a candidate, and can go on.
/// One of several gives up.
pub struct Search<'a, const N: usize> {
    pub scenes: Scenes<'a>,
    pub rays: &'a [Ray; N],
    /// Which of them walk; at least one.
    pub lanes: u32,
    /// What each has committed.
    pub hits: &'a mut [Hit; N],
    pub progress: &'a mut Progress,
    /// Whether `progress` is only room.
    pub is_fresh: bool,
    pub non_opaque: NonOpaque,
}

impl<const N: usize> Kernel for Search<'_, N> {
    /// The rays that gave up, and the candidate of a single one.
    type Output = (u32, Option<Hit>);

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let mut given_up = 0;
        let candidate = self.walk(simd, &mut given_up);
        (given_up, candidate)
    }
}

impl<const N: usize> Search<'_, N> {
    #[inline(always)]
    fn walk<S: Simd>(self, simd: S, given_up: &mut u32) -> Option<Hit> {
        let Self { scenes, rays, lanes, hits, progress, non_opaque, .. } = self;
        let (tree, world) = (scenes.top(&rays[lanes.trailing_zeros() as usize % N])?, Beam::new(simd, rays));
        let (mut alive, is_fresh) = (lanes & world.sound_lanes(), N > 1 || self.is_fresh);
        let mut limits: [f32; 8] = gather::<S, N>(simd, |lane| hits[lane].t).into();
        let least = each::<N>(lanes).fold(f32::MAX, |least, lane| lesser(rays[lane].t_min, least));
        let t_min = f32x8::splat(simd, greater(least, 0.0));

        let (len, budget) =
            if is_fresh { (0, tree.nodes) } else { (progress.len, progress.budgets[0].min(tree.nodes)) };
        let mut stack = Stack::new(&mut progress.stack, len);
        let mut top = Descent { tree, slabs: Slabs::new(&world, t_min), floor: 0, budget };
        if is_fresh {
            stack.push(tree.entry(), alive);
        }
        let mut stopped_in = (!is_fresh).then_some(progress.instance);
        while alive != 0 && !scenes.stop.load(Relaxed) {
            let resumes = stopped_in.is_some();
            let (index, met) = match stopped_in.take() {
                Some(index) => (index, alive),
                None => top.next_leaf::<N>(&mut stack, &limits).map(|(link, met)| (link.first(), met))?,
            };
            let Some(record) = top.tree.record(index) else { continue };
            // SAFETY: the promise of `Scenes::new`.
            let Some(tree) = (unsafe { Tree::bottom(scenes.directory, record.reference) }) else { continue };
            let skip = if tree.kind == Kind::Boxes { flags::SKIP_BOXES } else { flags::SKIP_TRIANGLES };
            let enters = |ray: &Ray| (record.index_and_mask >> 24 & ray.mask != 0) & (ray.flags & skip == 0);
            let entering = each::<N>(met).fold(0, |all, lane| all | u32::from(enters(&rays[lane])) << lane);
            let beam = world.moved(&record.transforms.world_to_object);
            let entering = entering & beam.sound_lanes();
            if entering == 0 || tree.kind == Kind::Boxes && non_opaque == NonOpaque::Accept {
                continue;
            }
            let (mut floor, mut budget, mut untested) = (stack.len(), tree.nodes, ALL_TRIANGLES);
            if resumes {
                (floor, budget, untested) = (progress.floor, progress.budgets[1].min(budget), progress.untested);
            } else {
                stack.push(tree.entry(), entering);
            }
            let (mut bottom, shear) =
                (Descent { tree, slabs: Slabs::new(&beam, t_min), floor, budget }, Shear::new(&beam));
            while let Some((link, met)) = bottom.next_leaf::<N>(&mut stack, &limits) {
                let triangles = std::mem::replace(&mut untested, ALL_TRIANGLES);
                let Some(leaf) = tree.leaf(link) else { continue };
                for lane in each::<N>(met) {
                    let (ray, limit) = (&rays[lane], limits[lane]);
                    let candidate = if tree.kind == Kind::Triangles {
                        // SAFETY: the tree is of triangles.
                        let found = unsafe { shear.test(lane, leaf, triangles, ray.t_min, limit) };
                        let Some(mut found) = found else { continue };
                        let verdict =
                            Visit::new(ray, index, &record, &mut hits[lane]).judge(leaf, &mut found, non_opaque);
                        limits[lane] = hits[lane].t;
                        let Break(candidate) = verdict else { continue };
                        if N == 1 && found.lanes != 0 {
                            untested = found.lanes;
                            stack.push(link, met);
                        }
                        candidate
                    } else {
                        let visit = Visit::new(ray, index, &record, &mut hits[lane]);
                        let Some(candidate) = visit.hit(Hit::BOX, limit, leaf.id(0)) else { continue };
                        Some(candidate)
                    };
                    if N == 1 {
                        (progress.len, progress.floor, progress.untested) = (stack.len(), floor, untested);
                        (progress.instance, progress.budgets) = (index, [top.budget, bottom.budget]);
                        return candidate;
                    }
                    (limits[lane], alive) = (ENDED, alive & !(1 << lane));
                    *given_up |= u32::from(candidate.is_some()) << lane;
                    if alive == 0 {
                        return None;
                    }
                }
            }
        }
        None
    }
}

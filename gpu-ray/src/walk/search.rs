//! The walk of one ray through both levels, and what the flags of rays, instances and geometries mean.

use super::nodes::{Descent, Entry, STACK_ENTRIES, Slabs, Stack};
use super::triangles::{Crossings, Shear};
use super::{NonOpaque, Scenes};
use crate::tree::{Id, Kind, Leaf, Record, Tree, WIDTH};
use crate::{Hit, Ray, flags};
use bytemuck::{Pod, Zeroable};
use fearless_simd::Simd;
use gpu_core::vk::GeometryInstanceFlagsKHR as InstanceFlags;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::Ordering::Relaxed;

const ALL_LANES: u32 = u32::MAX;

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
    lanes: u32,
    stack: [Entry; STACK_ENTRIES],
}

/// A ray inside one instance.
struct Visit<'a> {
    /// The ray's, with what the instance changes.
    flags: u32,
    is_flipped: bool,
    /// What all hits in the instance share.
    common: Hit,
    committed: &'a mut Hit,
    non_opaque: Option<NonOpaque>,
}

impl<'a> Visit<'a> {
    #[inline(always)]
    fn new(ray: &Ray, index: u32, record: &Record, committed: &'a mut Hit, non_opaque: Option<NonOpaque>) -> Self {
        let has = |flag: InstanceFlags| record.offset_and_flags >> 24 & flag.as_raw() != 0;
        let mut all = ray.flags;
        if has(InstanceFlags::TRIANGLE_FACING_CULL_DISABLE) {
            all &= !(flags::CULL_BACK_FACING | flags::CULL_FRONT_FACING);
        }
        if all & (flags::OPAQUE | flags::NO_OPAQUE) == 0 {
            all |= if has(InstanceFlags::FORCE_OPAQUE) { flags::OPAQUE } else { 0 };
            all |= if has(InstanceFlags::FORCE_NO_OPAQUE) { flags::NO_OPAQUE } else { 0 };
        }
        let (custom_index, record_offset) = (record.index_and_mask & 0xff_ffff, record.offset_and_flags & 0xff_ffff);
        let common = Hit { instance: index, place: index, custom_index, record_offset, ..Hit::default() };
        Self { flags: all, is_flipped: has(InstanceFlags::TRIANGLE_FLIP_FACING), common, committed, non_opaque }
    }

    /// A hit on the primitive `id`, unless its opacity culls it.
    #[inline(always)]
    fn hit(&self, kind: u32, t: f32, id: Id) -> Option<Hit> {
        let is_opaque = self.flags & flags::OPAQUE != 0 || self.flags & flags::NO_OPAQUE == 0 && id.is_opaque();
        let (primitive, geometry) = (id.primitive(), id.geometry());
        (self.flags & if is_opaque { flags::CULL_OPAQUE } else { flags::CULL_NO_OPAQUE } == 0).then_some(Hit {
            kind,
            t,
            is_opaque: is_opaque.into(),
            primitive,
            geometry,
            ..self.common
        })
    }

    /// Of hits at one distance the first in the input wins, so that the shape of the tree does not show.
    #[inline(always)]
    fn is_closer(&self, hit: &Hit) -> bool {
        let (best, order) = (&*self.committed, |hit: &Hit| (hit.instance, hit.geometry, hit.primitive));
        hit.t < best.t || hit.t == best.t && best.kind != Hit::NONE && order(hit) < order(best)
    }

    /// Commits what counts of `found`. Breaks at a candidate, with the lanes after it in `found`, or if the walk ends.
    #[inline(always)]
    fn judge(&mut self, leaf: Leaf, found: &mut Crossings, is_reversed: bool) -> ControlFlow<Option<Hit>> {
        while found.lanes != 0 {
            let lane = found.lanes.trailing_zeros() as usize % WIDTH;
            found.lanes &= found.lanes - 1;
            let is_front = (found.counter_clockwise >> lane & 1 != 0) == (is_reversed != self.is_flipped);
            let Some(mut hit) = self.hit(Hit::TRIANGLE, found.t[lane], leaf.id(lane)) else { continue };
            (hit.is_front, hit.barycentrics) =
                (is_front.into(), [found.barycentrics[0][lane], found.barycentrics[1][lane]]);
            let culling = if is_front { flags::CULL_FRONT_FACING } else { flags::CULL_BACK_FACING };
            if self.flags & culling != 0 || !self.is_closer(&hit) {
                continue;
            }
            // A shader must see a shared edge once. Where none looks, the rim of a mesh is hit too.
            if hit.is_opaque == 0 {
                match self.non_opaque {
                    _ if found.borrowed >> lane & 1 != 0 => continue,
                    Some(NonOpaque::Ignore) => continue,
                    Some(NonOpaque::Accept) => {}
                    None => return Break(Some(hit)),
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

/// Whether a ray can hit anything. With a NaN or no direction every box would seem to be met.
#[inline(always)]
fn is_sound([x, y, z]: [f32; 3], [dx, dy, dz]: [f32; 3]) -> bool {
    let length = dx.abs() + dy.abs() + dz.abs();
    (length > 0.0) & (length + (x.abs() + y.abs() + z.abs()) < f32::INFINITY)
}

/// One call's part of a walk.
pub struct Search<'a> {
    pub scenes: Scenes<'a>,
    pub ray: &'a Ray,
    pub committed: &'a mut Hit,
    pub progress: &'a mut Progress,
    /// Whether `progress` is only room.
    pub is_fresh: bool,
    /// Without this, the walk stops at each candidate.
    pub non_opaque: Option<NonOpaque>,
}

impl Search<'_> {
    /// Walks on to the next candidate, or to the end.
    #[inline(always)]
    pub fn next<S: Simd>(self, simd: S) -> Option<Hit> {
        let Self { scenes, ray, committed, progress, is_fresh, non_opaque } = self;
        let tree = scenes.top(ray).filter(|_| is_sound(ray.origin, ray.direction))?;
        let (len, budget) =
            if is_fresh { (0, tree.nodes) } else { (progress.len, progress.budgets[0].min(tree.nodes)) };
        let mut stack = Stack::new(&mut progress.stack, len);
        let mut top = Descent { tree, slabs: Slabs::new(simd, ray.origin, ray.direction, ray.t_min), floor: 0, budget };
        if is_fresh {
            stack.push(tree.entry());
        }
        let skips_boxes = ray.flags & flags::SKIP_BOXES != 0 || non_opaque.is_some();
        let mut stopped_in = (!is_fresh).then_some(progress.instance);
        while !scenes.stop.load(Relaxed) {
            let resumes = stopped_in.is_some();
            let index = match stopped_in.take() {
                Some(index) => index,
                None => top.next_leaf(&mut stack, committed.t)?.first(),
            };
            let Some(record) = top.tree.record(index).filter(|record| record.index_and_mask >> 24 & ray.mask != 0)
            else {
                continue;
            };
            // SAFETY: the promise of `Scenes::new`.
            let Some(tree) = (unsafe { Tree::bottom(record.reference) }) else { continue };
            let [origin, direction] = record.transforms.object_ray(ray);
            let is_skipped =
                if tree.kind == Kind::Boxes { skips_boxes } else { ray.flags & flags::SKIP_TRIANGLES != 0 };
            if is_skipped || !is_sound(origin, direction) {
                continue;
            }
            let (mut floor, mut budget, mut lanes) = (stack.len(), tree.nodes, ALL_LANES);
            if resumes {
                (floor, budget, lanes) = (progress.floor, progress.budgets[1].min(budget), progress.lanes);
            } else {
                stack.push(tree.entry());
            }
            let mut bottom = Descent { tree, slabs: Slabs::new(simd, origin, direction, ray.t_min), floor, budget };
            let (shear, mut visit) =
                (Shear::new(simd, origin, direction), Visit::new(ray, index, &record, committed, non_opaque));
            while let Some(link) = bottom.next_leaf(&mut stack, visit.committed.t) {
                let (untested, t_max) = (std::mem::replace(&mut lanes, ALL_LANES), visit.committed.t);
                let Some(leaf) = tree.leaf(link) else { continue };
                let candidate = if tree.kind == Kind::Triangles {
                    // SAFETY: the tree is of triangles.
                    let Some(mut found) = (unsafe { shear.test(leaf, untested, ray.t_min, t_max) }) else { continue };
                    let Break(candidate) = visit.judge(leaf, &mut found, shear.is_reversed) else { continue };
                    if found.lanes != 0 {
                        lanes = found.lanes;
                        stack.push(link);
                    }
                    candidate?
                } else {
                    let Some(candidate) = visit.hit(Hit::BOX, t_max, leaf.id(0)) else { continue };
                    candidate
                };
                (progress.len, progress.floor, progress.lanes) = (stack.len(), floor, lanes);
                (progress.instance, progress.budgets) = (index, [top.budget, bottom.budget]);
                return Some(candidate);
            }
        }
        None
    }
}

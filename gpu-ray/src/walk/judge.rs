//! Decides what becomes of the primitives that rays meet, by the flags of rays, instances and geometries.

use super::triangles::{Crossings, Shear};
use crate::tree::{Id, Leaf, Link, Record};
use crate::{HitLanes, LANES, each, flags, kinds};
use fearless_simd::{Simd, f32x8, mask32x8, prelude::*, u32x8};
use gpu_core::vk::GeometryInstanceFlagsKHR as InstanceFlags;

/// The limit of a ray that has ended: every box lies beyond it.
const ENDED: f32 = f32::NEG_INFINITY;

/// What rays do with a box, or with a triangle that is not opaque.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NonOpaque {
    /// The triangle counts and the box does not, as where there is no any-hit or intersection shader.
    Accept,
    /// It is a candidate, at which the search stops.
    Stop,
}

/// Pairs of a triangle and a ray: a byte of rays for each triangle of a leaf.
pub type Pairs = u64;

/// The instance that rays are in.
#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub index: u32,
    pub record: &'a Record,
}

impl Visit<'_> {
    /// All lanes if the instance has `flag`, and else none.
    #[inline(always)]
    fn with(self, flag: InstanceFlags) -> u32 {
        if self.record.offset_and_flags >> 24 & flag.as_raw() != 0 { u32::MAX } else { 0 }
    }
}

/// One primitive, as some rays have met it.
struct Meeting<'a, S: Simd> {
    kind: u32,
    visit: Visit<'a>,
    id: Id,
    place: u32,
    crossings: &'a Crossings<S>,
    front: u32,
    opaque: u32,
}

#[inline(always)]
fn put<S: Simd>(row: &mut [u32; LANES], mask: mask32x8<S>, words: u32x8<S>) {
    *row = mask.select(words, u32x8::simd_from(words.simd, *row)).into();
}

#[inline(always)]
fn put_floats<S: Simd>(row: &mut [f32; LANES], mask: mask32x8<S>, floats: f32x8<S>) {
    *row = mask.select(floats, f32x8::simd_from(floats.simd, *row)).into();
}

#[inline(always)]
fn mask_of<S: Simd>(simd: S, lanes: u32) -> mask32x8<S> {
    simd.from_bitmask_mask32x8(lanes.into())
}

impl<S: Simd> Meeting<'_, S> {
    #[inline(always)]
    fn write(&self, hits: &mut HitLanes, lanes: u32) {
        let simd = self.crossings.t.simd;
        let mask = mask_of(simd, lanes);
        put_floats(&mut hits.t, mask, self.crossings.t);
        put_floats(&mut hits.barycentrics[0], mask, self.crossings.barycentrics[0]);
        put_floats(&mut hits.barycentrics[1], mask, self.crossings.barycentrics[1]);
        put(&mut hits.kind, mask, u32x8::splat(simd, self.kind));
        put(&mut hits.is_front, mask, mask_of(simd, self.front).to_vector().bitcast::<u32x8<S>>() >> 31);
        put(&mut hits.is_opaque, mask, mask_of(simd, self.opaque).to_vector().bitcast::<u32x8<S>>() >> 31);
        put(&mut hits.primitive, mask, u32x8::splat(simd, self.id.primitive()));
        put(&mut hits.geometry, mask, u32x8::splat(simd, self.id.geometry()));
        put(&mut hits.instance, mask, u32x8::splat(simd, self.visit.index));
        put(&mut hits.custom_index, mask, u32x8::splat(simd, self.visit.record.index_and_mask & 0xff_ffff));
        put(&mut hits.record_offset, mask, u32x8::splat(simd, self.visit.record.offset_and_flags & 0xff_ffff));
        put(&mut hits.place, mask, u32x8::splat(simd, self.place));
    }
}

/// Of hits at one distance the first in the input wins, so that the shape of the tree does not show.
#[cold]
fn earlier_than(committed: &HitLanes, lanes: u32, order: [u32; 3]) -> u32 {
    let best = |lane: usize| [committed.instance[lane], committed.geometry[lane], committed.primitive[lane]];
    let wins = |&lane: &usize| committed.kind[lane] != kinds::NONE && order < best(lane);
    each(lanes).filter(wins).fold(0, |lanes, lane| lanes | 1 << lane)
}

/// What the rays of a search have found so far.
pub struct Judge<'a, S: Simd> {
    flags: u32x8<S>,
    non_opaque: NonOpaque,
    committed: &'a mut HitLanes,
    candidates: &'a mut HitLanes,
    /// How far each ray still looks.
    pub limits: [f32; LANES],
    /// The rays that have not ended.
    pub alive: u32,
    /// Those of them that have a candidate.
    pub stopped: u32,
    /// What those meet in the same leaf, after their candidates.
    pub postponed: Pairs,
}

impl<'a, S: Simd> Judge<'a, S> {
    #[inline(always)]
    pub fn new(flags: u32x8<S>, non_opaque: NonOpaque, lanes: u32, hits: [&'a mut HitLanes; 2]) -> Self {
        let [committed, candidates] = hits;
        let has_hit = !(u32x8::simd_from(flags.simd, committed.kind).simd_eq(kinds::NONE).to_bitmask() as u32);
        let limits = committed.t;
        let mut judge =
            Self { flags, non_opaque, committed, candidates, limits, alive: lanes, stopped: 0, postponed: 0 };
        judge.note_hits(has_hit);
        judge
    }

    /// The rays that have `flag`.
    #[inline(always)]
    pub fn with(&self, flag: u32) -> u32 {
        !((self.flags & flag).simd_eq(0).to_bitmask() as u32)
    }

    /// Shortens the rays, after `lanes` have committed a hit.
    #[inline(always)]
    fn note_hits(&mut self, lanes: u32) {
        let simd = self.flags.simd;
        self.alive &= !(lanes & self.with(flags::TERMINATE_ON_FIRST_HIT));
        let t = f32x8::simd_from(simd, self.committed.t);
        self.limits = mask_of(simd, self.alive).select(t, f32x8::splat(simd, ENDED)).into();
    }

    /// The rays for which the primitive `id` is opaque, and those that pass over it for its opacity.
    #[inline(always)]
    fn opacity(&self, visit: Visit, id: Id) -> (u32, u32) {
        let by_geometry = if id.is_opaque() { !visit.with(InstanceFlags::FORCE_NO_OPAQUE) } else { 0 };
        let by_instance = visit.with(InstanceFlags::FORCE_OPAQUE) | by_geometry;
        let opaque = self.with(flags::OPAQUE) | !self.with(flags::NO_OPAQUE) & by_instance;
        (opaque, opaque & self.with(flags::CULL_OPAQUE) | !opaque & self.with(flags::CULL_NO_OPAQUE))
    }

    /// Makes the box of `leaf` the candidate of `rays`.
    #[inline(always)]
    pub fn meet_box(&mut self, visit: Visit, leaf: Leaf, rays: u32) {
        let simd = self.flags.simd;
        let id = leaf.id(0);
        let (opaque, culled) = self.opacity(visit, id);
        let barycentrics = [f32x8::splat(simd, 0.0); 2];
        let crossings =
            &Crossings { lanes: rays, borrowed: 0, facing: 0, t: self.limits.simd_into(simd), barycentrics };
        self.stopped = rays & !culled;
        Meeting { kind: kinds::BOX, visit, id, place: 0, crossings, front: 0, opaque }
            .write(self.candidates, self.stopped);
    }

    /// Tests the `pairs` of a leaf, whose rays are `rays`. Each ray meets its triangles in their order.
    ///
    /// # Safety
    /// The leaf is of triangles.
    #[inline(always)]
    pub unsafe fn meet_triangles(
        &mut self,
        visit: Visit,
        shear: &Shear<S>,
        (link, leaf): (Link, Leaf),
        (mut rays, pairs): (u32, Pairs),
    ) {
        let rays_of = |triangle: usize| u32::from((pairs >> (LANES * triangle)) as u8);
        while rays != 0 {
            let (axes, kin) = shear.first_kin(rays);
            rays &= !kin;
            // A test costs the same either way, but rays that meet one triangle are judged at once.
            if leaf.count <= 2 * kin.count_ones() as usize {
                for triangle in 0..leaf.count {
                    let rays = kin & rays_of(triangle);
                    if rays == 0 {
                        continue;
                    }
                    let limits = self.limits.simd_into(self.flags.simd);
                    // SAFETY: the leaf is of triangles.
                    if let Some(crossings) = unsafe { shear.one_triangle(rays, axes, (leaf, triangle), limits) } {
                        self.judge(visit, (link, leaf), triangle, &crossings);
                    }
                }
                continue;
            }
            for ray in each(kin) {
                // SAFETY: the leaf is of triangles.
                let Some(crossings) = (unsafe { shear.one_ray(ray, axes, leaf, self.limits[ray]) }) else { continue };
                for triangle in each(crossings.lanes) {
                    if rays_of(triangle) >> ray & 1 != 0 {
                        self.judge(visit, (link, leaf), triangle, &crossings.moved(triangle, ray));
                    }
                }
            }
        }
    }

    /// Commits a triangle, or makes it a candidate, for the rays that cross it and for which it counts.
    #[inline(always)]
    fn judge(&mut self, visit: Visit, (link, leaf): (Link, Leaf), triangle: usize, crossings: &Crossings<S>) {
        let id = leaf.id(triangle);
        let front = crossings.facing ^ visit.with(InstanceFlags::TRIANGLE_FLIP_FACING);
        let by_facing = front & self.with(flags::CULL_FRONT_FACING) | !front & self.with(flags::CULL_BACK_FACING);
        let (opaque, by_opacity) = self.opacity(visit, id);
        let culled = by_facing & !visit.with(InstanceFlags::TRIANGLE_FACING_CULL_DISABLE) | by_opacity;
        // A shader must see a shared edge once. Where none looks, the rim of a mesh is hit too.
        let mut lanes = crossings.lanes & !culled & (opaque | !crossings.borrowed);

        let limits = f32x8::simd_from(self.flags.simd, self.limits);
        let tied = lanes & crossings.t.simd_eq(limits).to_bitmask() as u32;
        lanes &= crossings.t.simd_lt(limits).to_bitmask() as u32;
        if tied != 0 {
            lanes |= earlier_than(self.committed, tied, [visit.index, id.geometry(), id.primitive()]);
        }
        self.postponed |= Pairs::from(lanes & self.stopped) << (LANES * triangle);
        lanes &= self.alive & !self.stopped;

        let place = link.place_of(triangle);
        let meeting = Meeting { kind: kinds::TRIANGLE, visit, id, place, crossings, front, opaque };
        let stopping = if self.non_opaque == NonOpaque::Stop { lanes & !opaque } else { 0 };
        if stopping != 0 {
            meeting.write(self.candidates, stopping);
            self.stopped |= stopping;
        }
        if lanes != stopping {
            meeting.write(self.committed, lanes & !stopping);
            self.note_hits(lanes & !stopping);
        }
    }
}

//! The entry points of traversal.

mod beam;
mod nodes;
mod scenes;
mod search;
mod sort;
mod triangles;

pub use scenes::{NonOpaque, Scenes};

use crate::simd::dispatch;
use crate::{Hit, Ray, flags};
use beam::each;
use bytemuck::{Pod, Zeroable};
use search::{Progress, Search};

/// The memory that [`Scenes::trace`] works in.
pub struct Room(Progress);

impl Default for Room {
    fn default() -> Self {
        Self(Progress::zeroed())
    }
}

impl Scenes<'_> {
    /// Finds the closest triangle for each ray whose bit is set in `lanes`. It gives the lanes that have stopped at a
    /// candidate instead, each of which needs a [`Walk`]. Of a miss it writes only the kind and the distance.
    #[inline]
    pub fn trace(self, rays: &[Ray; 8], lanes: u8, non_opaque: NonOpaque, hits: &mut [Hit; 8], room: &mut Room) -> u8 {
        for (hit, ray) in hits.iter_mut().zip(rays) {
            hit.kind = Hit::NONE;
            hit.t = ray.t_max;
        }
        self.together(rays, lanes.into(), non_opaque, hits, &mut room.0) as u8
    }

    /// Walks `lanes` to their end, those through one structure together. Gives those that met a candidate and gave up.
    fn together(
        self,
        rays: &[Ray; 8],
        mut lanes: u32,
        non_opaque: NonOpaque,
        hits: &mut [Hit; 8],
        progress: &mut Progress,
    ) -> u32 {
        let mut unfinished = 0;
        while lanes != 0 {
            let structure = rays[lanes.trailing_zeros() as usize].structure;
            let same = lanes & (0..8).fold(0, |same, lane| same | u32::from(rays[lane].structure == structure) << lane);
            let search = Search { scenes: self, rays, lanes: same, hits, progress, is_fresh: true, non_opaque };
            (unfinished, lanes) = (unfinished | dispatch(self.is_plain, search).0, lanes & !same);
        }
        unfinished
    }

    /// Does [`Walk::proceed`] for each of `walks`, and gives a bit for each that has met a candidate.
    pub fn proceed_all(self, mut walks: [Option<&mut Walk>; 8]) -> u8 {
        // Most walks meet no candidate, so new ones set out together. One that meets any begins again by itself.
        let may_finish = |walk: &Walk| walk.status == Walk::FRESH && walk.ray.flags & flags::NO_OPAQUE == 0;
        let fresh =
            (0..8).fold(0u32, |all, lane| all | u32::from(walks[lane].as_deref().is_some_and(may_finish)) << lane);
        if fresh.count_ones() > 1 {
            let (mut rays, mut hits, mut room) = ([Ray::default(); 8], [Hit::default(); 8], None);
            for (lane, walk) in walks.iter_mut().enumerate() {
                if let Some(walk) = walk.as_deref_mut().filter(|_| fresh >> lane & 1 != 0) {
                    (rays[lane], hits[lane], room) = (walk.ray, walk.committed, Some(&mut walk.progress));
                }
            }
            let unfinished = room.map_or(fresh, |room| self.together(&rays, fresh, NonOpaque::Stop, &mut hits, room));
            for lane in each::<8>(fresh & !unfinished) {
                walks[lane]
                    .take()
                    .into_iter()
                    .for_each(|walk| (walk.committed, walk.status) = (hits[lane], Walk::ENDED));
            }
        }
        (0..)
            .zip(walks)
            .fold(0, |all, (lane, walk)| all | u8::from(walk.is_some_and(|walk| walk.proceed(self))) << lane)
    }
}

/// A walk that stops at each candidate. Every bit pattern is harmless, and zeros are a walk that has ended.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Walk {
    /// The ray.
    pub ray: Ray,
    /// The closest hit so far.
    pub committed: Hit,
    /// Where the walk has stopped. The distance of a box is that of `committed`.
    pub candidate: Hit,
    /// [`Self::ENDED`], [`Self::FRESH`] or another value in between.
    pub status: u32,
    progress: Progress,
}

impl Walk {
    /// The status of a walk that has nothing more to report.
    pub const ENDED: u32 = 0;
    /// The status of a walk that has not begun.
    pub const FRESH: u32 = 1;
    const STOPPED: u32 = 2;

    /// Begins anew.
    #[inline]
    pub fn start(&mut self, ray: Ray) {
        (self.ray, self.committed, self.status) = (ray, Hit { t: ray.t_max, ..Hit::default() }, Self::FRESH);
    }

    /// Commits opaque triangles until it meets a candidate: a box, or another triangle. Says whether it met one.
    pub fn proceed(&mut self, scenes: Scenes) -> bool {
        let is_settled = self.ray.flags & flags::TERMINATE_ON_FIRST_HIT != 0 && self.committed.kind != Hit::NONE;
        let before = std::mem::replace(&mut self.status, Self::ENDED);
        if before == Self::ENDED || is_settled {
            return false;
        }
        let (rays, hits) = (std::array::from_ref(&self.ray), std::array::from_mut(&mut self.committed));
        let (progress, is_fresh) = (&mut self.progress, before == Self::FRESH);
        let search = Search { scenes, rays, lanes: 1, hits, progress, is_fresh, non_opaque: NonOpaque::Stop };
        let Some(candidate) = dispatch(scenes.is_plain, search).1 else { return false };
        (self.candidate, self.status) = (candidate, Self::STOPPED);
        true
    }

    /// Commits the candidate, a triangle.
    #[inline]
    pub fn confirm(&mut self) {
        self.committed = self.candidate;
    }

    /// Commits a hit at `t` inside the candidate, a box. Says whether that lies on what is left of the ray.
    #[inline]
    pub fn generate(&mut self, t: f32) -> bool {
        let is_on_ray = self.ray.t_min <= t && t <= self.committed.t;
        if is_on_ray {
            self.committed = Hit { t, ..self.candidate };
        }
        is_on_ray
    }

    /// Ends the walk, and keeps what is committed.
    #[inline]
    pub fn terminate(&mut self) {
        self.status = Self::ENDED;
    }
}

//! The entry points of traversal.

mod beam;
mod nodes;
mod search;
mod sort;
mod triangles;

use crate::simd::dispatch;
use crate::tree::Tree;
use crate::{Hit, Instance, Kind, Place, Ray, flags};
use bytemuck::{Pod, Zeroable};
use gpu_core::directory::Directory;

use beam::each;
use search::{Progress, Search};
use std::sync::atomic::AtomicBool;

/// What rays that walk together do with a box, or with a triangle that is not opaque.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NonOpaque {
    /// The triangle counts and the box does not, as where there is no any-hit or intersection shader.
    Accept,
    /// It is a candidate, at which the ray stops.
    Stop,
}

/// The memory that [`Scenes::trace`] works in.
pub struct Room(Progress);

impl Default for Room {
    fn default() -> Self {
        Self(Progress::zeroed())
    }
}

/// Every structure of one device.
#[derive(Clone, Copy)]
pub struct Scenes<'a> {
    directory: &'a Directory,
    stop: &'a AtomicBool,
    is_plain: bool,
}

impl<'a> Scenes<'a> {
    /// Walks end early once `stop` is raised.
    ///
    /// # Safety
    /// Work is marked as running in `directory` while this is in use.
    pub unsafe fn new(directory: &'a Directory, stop: &'a AtomicBool) -> Self {
        Self { directory, stop, is_plain: false }
    }

    /// Keeps to the vector instructions that every CPU of the target has. The results are the same.
    pub fn plain(self) -> Self {
        Self { is_plain: true, ..self }
    }

    #[inline(always)]
    fn top(self, ray: &Ray) -> Option<Tree> {
        let address = u64::from(ray.structure[1]) << 32 | u64::from(ray.structure[0]);
        // SAFETY: the promise of `new`.
        let room = unsafe { Place::Device(address).bytes(self.directory) };
        Tree::open(room).filter(|tree| tree.kind == Kind::Instances)
    }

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

    /// The transforms of the instance that `hit` belongs to, or zeros.
    #[inline]
    pub fn instance(self, ray: &Ray, hit: &Hit) -> Instance {
        self.top(ray).and_then(|tree| tree.record(hit.place)).map_or_else(Instance::default, |record| record.transforms)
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

//! The entry points of traversal.

mod nodes;
mod search;
mod triangles;

use crate::simd::{Kernel, dispatch};
use crate::tree::Tree;
use crate::{Hit, Instance, Kind, Place, Ray, flags};
use bytemuck::{Pod, Zeroable};
use fearless_simd::Simd;
use search::{Progress, Search};
use std::sync::atomic::AtomicBool;

/// What a walk that cannot stop does with a triangle that is not opaque.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NonOpaque {
    /// It counts, as where there is no any-hit shader.
    Accept,
    /// It does not, as in a ray query that confirms nothing.
    Ignore,
}

/// Every structure that has a device address.
#[derive(Clone, Copy)]
pub struct Scenes<'a> {
    stop: &'a AtomicBool,
    is_plain: bool,
}

impl<'a> Scenes<'a> {
    /// Walks end early once `stop` is raised.
    ///
    /// # Safety
    /// A [`gpu_core::address::Running`] is held while this is in use.
    pub unsafe fn new(stop: &'a AtomicBool) -> Self {
        Self { stop, is_plain: false }
    }

    /// Keeps to the vector instructions that every CPU of the target has. The results are the same.
    pub fn plain(self) -> Self {
        Self { is_plain: true, ..self }
    }

    #[inline(always)]
    fn top(self, ray: &Ray) -> Option<Tree> {
        // SAFETY: the promise of `new`.
        let room = unsafe { Place::Device(u64::from(ray.structure[1]) << 32 | u64::from(ray.structure[0])).bytes() };
        Tree::open(room).filter(|tree| tree.kind == Kind::Instances)
    }

    /// Finds the closest triangle for each ray whose bit is set in `lanes`, with no stored state. Boxes are passed over.
    pub fn trace(self, rays: &[Ray; 8], lanes: u8, non_opaque: NonOpaque, hits: &mut [Hit; 8]) {
        dispatch(self.is_plain, Batch { scenes: self, rays, lanes, non_opaque, hits });
    }

    /// Does [`Walk::proceed`] for each of `walks`, and gives a bit for each that has met a candidate.
    pub fn proceed_all(self, walks: [Option<&mut Walk>; 8]) -> u8 {
        dispatch(self.is_plain, Steps(self, walks))
    }

    /// The transforms of the instance that `hit` belongs to, or zeros.
    #[inline]
    pub fn instance(self, ray: &Ray, hit: &Hit) -> Instance {
        self.top(ray).and_then(|tree| tree.record(hit.place)).map_or_else(Instance::default, |record| record.transforms)
    }
}

struct Batch<'a> {
    scenes: Scenes<'a>,
    rays: &'a [Ray; 8],
    lanes: u8,
    non_opaque: NonOpaque,
    hits: &'a mut [Hit; 8],
}

impl Kernel for Batch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (scenes, non_opaque, progress) = (self.scenes, Some(self.non_opaque), &mut Progress::zeroed());
        for (lane, (ray, committed)) in self.rays.iter().zip(self.hits).enumerate() {
            if self.lanes >> lane & 1 != 0 {
                *committed = Hit { t: ray.t_max, ..Hit::default() };
                Search { scenes, ray, committed, progress, is_fresh: true, non_opaque }.next(simd);
            }
        }
    }
}

struct Steps<'a>(Scenes<'a>, [Option<&'a mut Walk>; 8]);

impl Kernel for Steps<'_> {
    type Output = u8;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> u8 {
        let (Self(scenes, mut walks), mut stopped) = (self, 0);
        for (lane, walk) in walks.iter_mut().enumerate() {
            let Some(Walk { ray, committed, candidate, status, progress }) = walk else { continue };
            let is_settled = ray.flags & flags::TERMINATE_ON_FIRST_HIT != 0 && committed.kind != Hit::NONE;
            let before = std::mem::replace(status, Walk::ENDED);
            let search = Search { scenes, ray, committed, progress, is_fresh: before == Walk::FRESH, non_opaque: None };
            if before != Walk::ENDED
                && !is_settled
                && let Some(found) = search.next(simd)
            {
                (*candidate, *status, stopped) = (found, Walk::STOPPED, stopped | 1 << lane);
            }
        }
        stopped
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
        scenes.proceed_all([Some(self), None, None, None, None, None, None, None]) != 0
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

//! The entry points of traversal. No structure can be built yet, so every ray misses.

use crate::{Hit, Instance, Ray};
use bytemuck::{Pod, Zeroable};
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
    _stop: &'a AtomicBool,
}

impl<'a> Scenes<'a> {
    /// Walks end early once `stop` is raised.
    ///
    /// # Safety
    /// A [`gpu_core::address::Running`] is held while this is in use.
    pub unsafe fn new(stop: &'a AtomicBool) -> Self {
        Self { _stop: stop }
    }

    /// Finds the closest triangle for each ray whose bit is set in `lanes`, with no stored state. Boxes are passed over.
    pub fn trace(self, rays: &[Ray; 8], lanes: u8, _non_opaque: NonOpaque, hits: &mut [Hit; 8]) {
        for lane in (0..8).filter(|lane| lanes >> lane & 1 != 0) {
            hits[lane] = Hit { t: rays[lane].t_max, ..Hit::default() };
        }
    }

    /// The transforms of the instance that `hit` belongs to, or zeros.
    pub fn instance(self, _ray: &Ray, _hit: &Hit) -> Instance {
        Instance::default()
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
}

impl Walk {
    /// The status of a walk that has nothing more to report.
    pub const ENDED: u32 = 0;
    /// The status of a walk that has not begun.
    pub const FRESH: u32 = 1;

    /// Begins anew.
    #[inline]
    pub fn start(&mut self, ray: Ray) {
        (self.ray, self.committed, self.status) = (ray, Hit { t: ray.t_max, ..Hit::default() }, Self::FRESH);
    }

    /// Commits opaque triangles until it meets a candidate: a box, or another triangle. Says whether it met one.
    pub fn proceed(&mut self, _scenes: Scenes) -> bool {
        self.terminate();
        false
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

//! Eight walks that each stop at every candidate, as ray queries do.
//!
//! Rays that set out together share one [`Progress`]. Where only some of them go on, those take a copy.

use super::judge::NonOpaque;
use super::scenes::Scenes;
use super::search::{Progress, Search};
use crate::{HitLanes, LANES, RayLanes, each, kinds, lanes_where};
use bytemuck::{Pod, Zeroable};

/// A walk in each lane. Every bit pattern is harmless, and zeros are walks that have ended.
///
/// To begin one, set its ray, commit no hit at the ray's end, and make its status [`Self::FRESH`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Walks {
    /// The rays.
    pub rays: RayLanes,
    /// The closest hits so far.
    pub committed: HitLanes,
    /// Where the walks have stopped. The distance of a box is that of `committed`.
    pub candidates: HitLanes,
    /// [`Self::ENDED`], [`Self::FRESH`], or a number that names the walk's progress.
    pub status: [u32; LANES],
    progress: [Progress; LANES],
}

impl Walks {
    /// The status of a walk that has nothing more to report.
    pub const ENDED: u32 = 0;
    /// The status of a walk that has not begun.
    pub const FRESH: u32 = 1;
    /// Added to the index of a progress.
    const STOPPED: u32 = LANES as u32;

    fn with_status(&self, status: u32) -> u32 {
        lanes_where(|lane| self.status[lane] == status)
    }

    fn set_status(&mut self, lanes: u32, status: u32) {
        crate::copy_lanes(std::slice::from_mut(&mut self.status), &[[status; LANES]], lanes);
    }

    /// The index of a progress that only `lanes` use, and that is theirs. They all have `status`.
    fn own_progress(&mut self, lanes: u32, status: u32) -> usize {
        let shared = status as usize % LANES;
        if status != Self::FRESH && self.with_status(status) == lanes {
            return shared;
        }
        let is_free = |index: &usize| self.with_status(Self::STOPPED + *index as u32) & !lanes == 0;
        let own = (0..LANES).find(is_free).expect("the other lanes are fewer than the progresses");
        if status == Self::FRESH {
            self.progress[own].start(lanes);
        } else {
            self.progress[own] = self.progress[shared];
        }
        own
    }

    /// Commits opaque triangles until each of `lanes` ends or meets a candidate. Gives those that have met one.
    pub fn proceed(&mut self, scenes: Scenes, lanes: u32) -> u32 {
        let mut unanswered = lanes & lanes_where(|lane| self.status[lane] != Self::ENDED);
        let mut stopped = 0;
        while let Some(first) = each(unanswered).next() {
            let status = self.status[first];
            let going = unanswered & self.with_status(status);
            let own = self.own_progress(going, status);
            let search = Search {
                scenes,
                rays: &self.rays,
                lanes: going,
                more_flags: 0,
                non_opaque: NonOpaque::Stop,
                committed: &mut self.committed,
                candidates: &mut self.candidates,
                progress: &mut self.progress[own],
            };
            let found = search.proceed();
            let ended = going & !self.progress[own].unfinished();
            self.set_status(going, Self::STOPPED + own as u32);
            self.terminate(ended);
            stopped |= found;
            unanswered &= !(found | ended);
        }
        stopped
    }

    /// Commits the candidates of `lanes` that are triangles.
    pub fn confirm(&mut self, lanes: u32) {
        self.committed.take(&self.candidates, lanes & self.candidates.of_kind(kinds::TRIANGLE));
    }

    /// Commits a hit at `t` inside the candidates of `lanes` that are boxes, if it lies on what is left of the ray.
    /// Gives the lanes where it does.
    pub fn generate(&mut self, lanes: u32, t: &[f32; LANES]) -> u32 {
        let on_ray = lanes_where(|lane| self.rays.t_min[lane] <= t[lane] && t[lane] <= self.committed.t[lane]);
        let lanes = lanes & on_ray & self.candidates.of_kind(kinds::BOX);
        self.committed.take(&HitLanes { t: *t, ..self.candidates }, lanes);
        lanes
    }

    /// Ends the walks of `lanes`, and keeps what is committed.
    pub fn terminate(&mut self, lanes: u32) {
        self.set_status(lanes, Self::ENDED);
    }
}

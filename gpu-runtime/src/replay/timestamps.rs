//! Gives timestamps their times. Each is read from the clock after all earlier draws have run, and each is later than
//! the one before.
//!
//! Draws wait for the end of their pass, so to time one the pass has to be cut, which stores and loads the tiles that were
//! touched. A pass is cut only a few times. The timestamps after that are read when it ends, as Vulkan allows.

use crate::query::Query;
use std::time::Instant;

/// How often timestamps may cut one pass.
const CUTS_IN_A_PASS: u32 = 8;

pub(super) struct Timestamps<'a> {
    epoch: Instant,
    /// The last time that was given, in nanoseconds.
    latest: u64,
    /// Those that have no time yet, in order.
    waiting: Vec<Query<'a>>,
    cuts_left: u32,
}

impl<'a> Timestamps<'a> {
    pub fn new(epoch: Instant) -> Self {
        Self { epoch, latest: 0, waiting: Vec::new(), cuts_left: 0 }
    }

    pub fn begin_pass(&mut self) {
        self.cuts_left = CUTS_IN_A_PASS;
    }

    pub fn add(&mut self, query: Query<'a>) {
        self.waiting.push(query);
    }

    /// Whether the pass is to be cut before another draw joins it. If none does, its end serves for free.
    #[inline]
    pub fn take_cut(&mut self) -> bool {
        let is_due = !self.waiting.is_empty() && self.cuts_left > 0;
        if is_due {
            self.cuts_left -= 1;
        }
        is_due
    }

    /// Gives a time to those that wait. Every draw so far has run.
    pub fn read_clock(&mut self) {
        for query in self.waiting.drain(..) {
            self.latest = (self.epoch.elapsed().as_nanos() as u64).max(self.latest + 1);
            query.set(self.latest);
        }
    }

    /// Drops those of a command buffer that has failed.
    pub fn forget(&mut self) {
        self.waiting.clear();
    }
}

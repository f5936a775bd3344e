//! Fences, semaphores and events. They are bare atomics: all waiting and waking goes through the device.

use crate::payload::Payload;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

/// A flag that the queue raises and the host waits for.
#[derive(Debug, Default)]
pub struct Fence {
    /// One while it is raised.
    pub payload: Payload,
}

/// A flag that either side raises or lowers, and that commands wait for.
pub type Event = Fence;

impl Fence {
    /// A flag that starts raised if `signaled`.
    pub fn new(signaled: bool) -> Self {
        Self { payload: Payload::new(signaled.into()) }
    }

    /// Whether it is raised.
    pub fn is_signaled(&self) -> bool {
        self.payload.with(|word| word.load(Acquire) != 0)
    }

    /// Lowers it.
    pub fn reset(&self) {
        self.payload.restore();
        self.payload.with(|word| word.store(0, Release));
    }

    pub(crate) fn signal(&self) {
        self.payload.with(|word| word.store(1, Release));
    }
}

/// A counter that orders submissions.
#[derive(Debug)]
pub struct Semaphore {
    /// The timeline's value, or the signals that no wait has taken yet.
    pub payload: Payload,
    is_timeline: bool,
}

impl Semaphore {
    /// A semaphore on which each wait takes one signal. It ignores the values of waits and signals.
    pub fn binary() -> Self {
        Self { payload: Payload::new(0), is_timeline: false }
    }

    /// A semaphore whose value only rises.
    pub fn timeline(initial: u64) -> Self {
        Self { payload: Payload::new(initial), is_timeline: true }
    }

    /// The value of a timeline.
    pub fn value(&self) -> u64 {
        self.payload.with(|word| word.load(Acquire))
    }

    /// Whether a wait for `value` would end now.
    pub fn has_reached(&self, value: u64) -> bool {
        self.value() >= if self.is_timeline { value } else { 1 }
    }

    pub(crate) fn signal(&self, value: u64) {
        if self.is_timeline {
            self.payload.with(|word| word.fetch_max(value, AcqRel));
        } else {
            self.payload.with(|word| word.fetch_add(1, AcqRel));
        }
    }

    pub(crate) fn end_wait(&self) {
        if !self.is_timeline {
            _ = self.payload.with(|word| word.fetch_update(AcqRel, Acquire, |signals| signals.checked_sub(1)));
            self.payload.restore();
        }
    }
}

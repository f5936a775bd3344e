//! Fences, semaphores and events. They are bare atomics: all waiting and waking goes through the device.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

/// A flag that the queue raises and the host waits for.
#[derive(Debug, Default)]
pub struct Fence(AtomicBool);

/// A flag that either side raises or lowers, and that commands wait for.
pub type Event = Fence;

impl Fence {
    /// A flag that starts raised if `signaled`.
    pub fn new(signaled: bool) -> Self {
        Self(signaled.into())
    }

    /// Whether it is raised.
    pub fn is_signaled(&self) -> bool {
        self.0.load(Acquire)
    }

    /// Lowers it.
    pub fn reset(&self) {
        self.0.store(false, Release);
    }

    pub(crate) fn signal(&self) {
        self.0.store(true, Release);
    }
}

/// A counter that orders submissions.
#[derive(Debug)]
pub struct Semaphore {
    /// The timeline's value, or the signals that no wait has taken yet.
    value: AtomicU64,
    is_timeline: bool,
}

impl Semaphore {
    /// A semaphore on which each wait takes one signal. It ignores the values of waits and signals.
    pub fn binary() -> Self {
        Self { value: 0.into(), is_timeline: false }
    }

    /// A semaphore whose value only rises.
    pub fn timeline(initial: u64) -> Self {
        Self { value: initial.into(), is_timeline: true }
    }

    /// The value of a timeline.
    pub fn value(&self) -> u64 {
        self.value.load(Acquire)
    }

    /// Whether a wait for `value` would end now.
    pub fn has_reached(&self, value: u64) -> bool {
        self.value() >= if self.is_timeline { value } else { 1 }
    }

    pub(crate) fn signal(&self, value: u64) {
        if self.is_timeline {
            self.value.fetch_max(value, AcqRel);
        } else {
            self.value.fetch_add(1, AcqRel);
        }
    }

    pub(crate) fn end_wait(&self) {
        if !self.is_timeline {
            self.value.store(self.value().saturating_sub(1), Release);
        }
    }
}

//! Tells the devices of the safe API apart, and which of them a thread works for.
//!
//! The driver's devices have no owner: no code of their programs runs on their threads.

use std::cell::Cell;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering};

/// One device of the safe API. No two are ever equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Owner(NonZeroU64);

thread_local!(static SERVED: Cell<Option<Owner>> = const { Cell::new(None) });

impl Owner {
    /// One that has not been seen before.
    pub fn unique() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(NonZeroU64::MIN.saturating_add(COUNT.fetch_add(1, Ordering::Relaxed)))
    }

    /// The device that the calling thread works for.
    #[inline]
    pub fn of_this_thread() -> Option<Self> {
        SERVED.get()
    }

    /// Makes the calling thread work for this device until it ends.
    pub fn adopt_this_thread(self) {
        SERVED.set(Some(self));
    }
}

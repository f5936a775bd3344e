//! The signs of life that a routine gives to a watchdog.

use crate::ir::Signal;
use std::sync::atomic::{AtomicBool, AtomicI32};

/// How a watchdog sees that a thread's calls make progress.
#[derive(Default)]
#[repr(align(128))]
pub struct Pulse {
    /// Raised by a routine whenever it finishes a batch of a shader that has loops.
    pub beat: AtomicBool,
    /// Raised by a routine whenever a shader's loop comes nearer to its end.
    pub has_advanced: AtomicBool,
    /// Whether the interpreter has run on this thread.
    pub is_interpreted: AtomicBool,
    /// Whether a call has stopped the device because it could not have its memory.
    pub lacks_memory: AtomicBool,
    /// The CPU-time clock of the thread while it is in a watched call, and otherwise zero.
    pub clock: AtomicI32,
    /// Whether the watchdog has stopped the device for this thread's sake.
    pub has_expired: AtomicBool,
}

impl Pulse {
    /// Where the flag lies that `signal` raises.
    pub(super) fn offset_of(signal: Signal) -> usize {
        match signal {
            Signal::Finished => std::mem::offset_of!(Self, beat),
            Signal::Advanced => std::mem::offset_of!(Self, has_advanced),
        }
    }
}

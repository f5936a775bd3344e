//! The signs of life that a routine gives to a watchdog.

use crate::ir::{Function, Inst, Op};
use std::sync::atomic::{AtomicBool, AtomicI32};

/// How a watchdog sees that a thread's calls make progress.
#[derive(Default)]
#[repr(align(128))]
pub struct Pulse {
    /// Raised by a routine whenever it finishes a batch of a shader that has loops.
    pub beat: AtomicBool,
    /// The CPU-time clock of the thread while it is in a watched call, and otherwise zero.
    pub clock: AtomicI32,
    /// Whether the watchdog has stopped the device for this thread's sake.
    pub has_expired: AtomicBool,
}

/// For each instruction, whether it ends a loop of ours around a shader's loops, and so a batch.
pub(super) fn batch_ends(function: &Function, has_batches: bool) -> Vec<bool> {
    // For each open construct: whether it is a loop of ours, lies in a shader's loop, and holds one.
    let mut open = vec![(false, false, false)];
    let ends_batch = |inst: &Inst| {
        let is_inside = open[open.len() - 1].1;
        match inst.op {
            Op::Loop { watched } => open.push((!watched, is_inside || watched, watched)),
            op if op.opens() => open.push((false, is_inside, false)),
            Op::End => {
                let (is_ours, is_inside, holds) = open.pop().expect("an End has an opener");
                open.last_mut().expect("the function is open").2 |= holds;
                return has_batches && is_ours && holds && !is_inside;
            }
            _ => {}
        }
        false
    };
    function.insts.iter().map(ends_batch).collect()
}

//! The frames of machine code. Each subgroup of a call has one, and they form a ring: a barrier notes where to resume
//! and moves on to the next, so a value that lives across it costs one store and one load.

use crate::Pulse;
use crate::ir::{Function, Op, ROW_BYTES};
use gpu_core::memory::ALIGNMENT;
use std::sync::atomic::AtomicBool;

/// The room that a routine leaves for the frame of whatever it calls, which may be compiled later.
pub fn callee_bytes(is_wide: bool) -> u32 {
    ROW_BYTES * if is_wide { 1024 } else { 512 }
}

/// The start of a frame.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Header {
    pub resume: *const u8,
    pub next: *mut Header,
    pub stop: *const AtomicBool,
    pub pulse: *const Pulse,
    pub argument: *const u8,
    pub table: *const u8,
    pub zeroed: *mut u8,
    pub subgroup: u32,
}

/// Where each part of a frame starts.
///
/// In the place of a header, a function that is called has a row for each parameter. It leaves its results in the
/// same rows.
#[derive(Clone, Copy)]
pub struct FrameLayout {
    /// The flags of the preambles.
    pub flags: u32,
    pub private: u32,
    /// The frame of whichever function is being called.
    pub callee: u32,
    pub spills: u32,
}

impl FrameLayout {
    pub fn new(function: &Function) -> Self {
        let rows = function.insts.iter().map(|inst| match inst.op {
            Op::Parameter(position) | Op::PointerParameter(position) => u32::from(position) + 1,
            Op::Return => inst.args.len() as u32,
            _ => 0,
        });
        let makes_calls = function.has(|op| matches!(op, Op::Call { .. }));
        let flags = (rows.max().unwrap_or(0) * ROW_BYTES).max(size_of::<Header>() as u32);
        let private = flags + function.storage.flag_rows * ROW_BYTES;
        let callee = (private + function.storage.private_bytes).next_multiple_of(ALIGNMENT as u32);
        Self {
            flags,
            private,
            callee,
            spills: callee + if makes_calls { callee_bytes(function.storage.is_wide) } else { 0 },
        }
    }
}

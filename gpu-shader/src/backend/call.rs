//! What a back end gets for one call, and the memory that calls work in.

use super::Pulse;
use crate::ir::{LANES, Lanes};
use gpu_core::memory::{Allocation, OVERREAD_BYTES};
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct Row(pub Lanes);

impl Row {
    pub const ZEROS: Self = Self([0; LANES]);
}

/// Frames start at a cache line, so that no slot lies across two.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct TwoRows([Row; 2]);

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub argument: *const u8,
    pub table: *const u8,
    /// The zeroed memory of the first subgroup, and how much each has.
    pub zeroed: *mut u8,
    pub zeroed_bytes: usize,
    pub stop: &'a AtomicBool,
    pub pulse: &'a Pulse,
}

impl Call<'_> {
    pub fn zeroed_of(&self, subgroup: u32) -> *mut u8 {
        self.zeroed.wrapping_add(subgroup as usize * self.zeroed_bytes)
    }

    /// Ends all work, since this call cannot have its memory.
    #[cold]
    pub fn give_up(stop: &AtomicBool, pulse: &Pulse) {
        pulse.lacks_memory.store(true, Ordering::Relaxed);
        stop.store(true, Ordering::Release);
    }
}

/// Frames, and memory that holds zeros between calls. The system gives pages to that only where it is touched.
#[derive(Default)]
pub struct Workspace {
    rows: Vec<TwoRows>,
    zeroed: Option<Allocation>,
}

impl Workspace {
    /// At least this many rows and zeroed bytes, both padded as a span is. They move only if they grow.
    #[inline]
    pub fn reserve(&mut self, rows: usize, zeroed_bytes: usize) -> Option<(&mut [Row], *mut u8)> {
        let padded = (rows * size_of::<Row>() + OVERREAD_BYTES).div_ceil(size_of::<TwoRows>());
        if self.rows.len() < padded {
            self.rows.try_reserve(padded - self.rows.len()).ok()?;
            self.rows.resize(padded, TwoRows([Row::ZEROS; 2]));
        }
        if zeroed_bytes == 0 {
            return Some((bytemuck::cast_slice_mut(&mut self.rows), std::ptr::null_mut()));
        }
        if self.zeroed.as_ref().is_none_or(|zeroed| zeroed.span().len() < zeroed_bytes) {
            self.zeroed = None;
            self.zeroed = Allocation::new(zeroed_bytes as u64).ok();
        }
        Some((bytemuck::cast_slice_mut(&mut self.rows), self.zeroed.as_ref()?.span().start()))
    }

    /// A call that did not reach its end has not put the zeros back.
    pub fn distrust_zeros(&mut self) {
        self.zeroed = None;
    }
}

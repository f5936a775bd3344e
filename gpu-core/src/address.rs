//! Device addresses. The high word is a slot of one table of spans, and the low word an offset into that span.
//!
//! - Slot 0 and every slot that is not in use have length zero, so a null or wild address reaches nothing.
//! - A shader may hold any address, so memory and its slot are released only when the work that ran beside them ends.
//! - The table serves the whole process. The safe API refuses shaders that use addresses, and its rays set out only
//!   through structures of their own device.

use crate::hold::Hold;
use crate::memory::{Allocation, Span};
use crate::owner::Owner;
use crate::{Error, Result};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

/// The slots of the table. The first and the last are never in use.
pub const SLOTS: u32 = 1 << 18;

/// Laid out as a [`Span`]. `start` is valid once `len` is not zero, and always in slot 0.
#[repr(C)]
struct Slot {
    start: AtomicPtr<u8>,
    len: AtomicUsize,
}

/// Pages that are never touched cost nothing.
static TABLE: LazyLock<Box<[Slot]>> = LazyLock::new(|| {
    let layout = std::alloc::Layout::array::<Slot>(SLOTS as usize).expect("the table is small");
    // SAFETY: the layout is that of the slice, and zeros are a valid slot.
    let table = unsafe {
        let start = std::alloc::alloc_zeroed(layout).cast::<Slot>();
        if start.is_null() {
            std::alloc::handle_alloc_error(layout);
        }
        Box::from_raw(std::ptr::slice_from_raw_parts_mut(start, SLOTS as usize))
    };
    table[0].start.store(Span::EMPTY.start(), Ordering::Release);
    table
});

/// For each slot that holds an acceleration structure of the safe API, the number of its [`Owner`]; else zero.
static OWNERS: [AtomicU64; SLOTS as usize] = [const { AtomicU64::new(0) }; SLOTS as usize];

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { used: 0, free: Vec::new(), clock: 0, running: Vec::new(), retired: VecDeque::new() });

struct Registry {
    /// The highest slot that was ever in use.
    used: u32,
    free: Vec<u32>,
    clock: u64,
    /// When each [`Running`] began, in order.
    running: Vec<u64>,
    /// What running work may still be reading, in order, each with the time at which it was given up and any slot.
    retired: VecDeque<(u64, Option<u32>, Hold)>,
}

impl Registry {
    fn retire(&mut self, slot: Option<u32>, hold: Hold) {
        self.retired.push_back((self.clock, slot, hold));
        self.release();
    }

    fn release(&mut self) {
        while let Some(&(time, slot, _)) = self.retired.front()
            && self.running.first().is_none_or(|&began| began > time)
        {
            self.retired.pop_front();
            self.free.extend(slot);
        }
    }
}

/// The table, for generated code: [`SLOTS`] spans, of which one with length zero may have a stale start.
pub fn table() -> *const Span {
    TABLE.as_ptr().cast()
}

/// The bytes from `address` to the end of its buffer. They stay in place while a [`Running`] is held.
#[inline]
pub fn resolve(address: u64) -> Span {
    let Some(slot) = TABLE.get((address >> 32) as usize) else { return Span::EMPTY };
    let len @ 1.. = slot.len.load(Ordering::Acquire) else { return Span::EMPTY };
    // SAFETY: the slot was filled from a span.
    let buffer = unsafe { Span::from_raw(slot.start.load(Ordering::Acquire), len) };
    buffer.clamped(address & 0xffff_ffff, u64::MAX)
}

/// Whether a ray of the calling thread may set out through what lies at `address`.
///
/// A malformed shader can make up any address. On a thread that has an owner, it has to be the very start of one of that
/// owner's structures, whose instances in turn name only others of them.
#[inline]
pub fn may_trace(address: u64) -> bool {
    Owner::of_this_thread().is_none_or(|owner| {
        let slot_owner = OWNERS.get((address >> 32) as usize);
        address as u32 == 0 && slot_owner.is_some_and(|found| found.load(Ordering::Acquire) == owner.get())
    })
}

/// Lets shaders reach one buffer by address, until this is dropped.
pub struct DeviceAddress {
    slot: u32,
    memory: Arc<Allocation>,
}

impl DeviceAddress {
    /// Gives a slot to the bytes of `memory` from `offset` on, at most `len` of them.
    pub fn new(memory: Arc<Allocation>, offset: u64, len: u64) -> Result<Self> {
        let (mut registry, span) = (REGISTRY.lock(), memory.span().clamped(offset, len));
        let slot = registry.free.pop().unwrap_or(registry.used + 1);
        if slot == SLOTS - 1 {
            return Err(Error::OutOfMemory(span.len() as u64));
        }
        registry.used = registry.used.max(slot);
        TABLE[slot as usize].start.store(span.start(), Ordering::Release);
        TABLE[slot as usize].len.store(span.len(), Ordering::Release);
        Ok(Self { slot, memory })
    }

    /// Marks it as an acceleration structure that the threads of `owner` may trace.
    pub fn open_to(&self, owner: Owner) {
        OWNERS[self.slot as usize].store(owner.get(), Ordering::Release);
    }

    /// The address of the first byte. The others follow it.
    pub fn get(&self) -> u64 {
        u64::from(self.slot) << 32
    }
}

impl std::fmt::Debug for DeviceAddress {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:#x}", self.get())
    }
}

impl Drop for DeviceAddress {
    fn drop(&mut self) {
        let mut registry = REGISTRY.lock();
        TABLE[self.slot as usize].len.store(0, Ordering::Release);
        OWNERS[self.slot as usize].store(0, Ordering::Release);
        registry.retire(Some(self.slot), self.memory.clone());
    }
}

/// Drops `hold` once the work that is running now has ended.
pub fn retire(hold: Hold) {
    REGISTRY.lock().retire(None, hold);
}

/// Held while shaders run. It keeps alive whatever they may have found in the table.
pub struct Running(u64);

impl Running {
    /// Marks the start of work.
    pub fn begin() -> Self {
        let mut registry = REGISTRY.lock();
        registry.clock += 1;
        let now = registry.clock;
        registry.running.push(now);
        Self(now)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut registry = REGISTRY.lock();
        registry.running.retain(|&began| began != self.0);
        registry.release();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_outlives_the_work_that_could_find_it() {
        let memory = Arc::new(Allocation::new(100).unwrap());
        let address = DeviceAddress::new(memory.clone(), 0, u64::MAX).unwrap();
        let slot = &TABLE[(address.get() >> 32) as usize];
        assert_eq!(slot.len.load(Ordering::Relaxed), 100);
        let earlier = Running::begin();
        drop(address);
        let _later = Running::begin();
        assert_eq!((slot.len.load(Ordering::Relaxed), Arc::strong_count(&memory)), (0, 2));
        drop(earlier);
        assert_eq!(Arc::strong_count(&memory), 1);
    }
}

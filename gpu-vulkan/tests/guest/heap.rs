//! The tests' allocator, which counts the heap and can refuse one thread.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;
static BYTES: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static ALLOWED: Cell<u64> = const { Cell::new(u64::MAX) };
    static REFUSED: Cell<u64> = const { Cell::new(0) };
}

unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(left) = ALLOWED.get().checked_sub(1) else {
            REFUSED.set(REFUSED.get() + 1);
            return std::ptr::null_mut();
        };
        ALLOWED.set(left);
        BYTES.fetch_add(layout.size() as u64, Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BYTES.fetch_sub(layout.size() as u64, Relaxed);
        unsafe { System.dealloc(block, layout) }
    }
}

/// The exact size of the heap. The resident size would hide a small leak.
pub fn bytes() -> u64 {
    BYTES.load(Relaxed)
}

/// Runs `work` with only `allowed` allocations, and gives how many more it has asked for.
pub fn refusals_after(allowed: u64, work: impl FnOnce()) -> u64 {
    ALLOWED.set(allowed);
    work();
    ALLOWED.set(u64::MAX);
    REFUSED.take()
}

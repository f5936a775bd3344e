//! Looks ahead for address space, for work that allocates as it goes.
//!
//! Rust aborts when an allocation fails, and neither the compiler nor a new thread can make every one of theirs
//! fallible. So they ask here first, with a generous estimate, and fail with an error while that is still possible.

use crate::{Error, Result};
use memmap2::MmapOptions;
use std::sync::Arc;

/// Fails unless the process could map `bytes` more. Nothing is touched or kept, so any size takes microseconds.
pub fn require(bytes: usize) -> Result<()> {
    match MmapOptions::new().len(bytes).no_reserve_swap().map_anon() {
        Ok(_) => Ok(()),
        Err(_) => Err(Error::OutOfMemory(bytes as u64)),
    }
}

/// Whether the process, or Linux with strict overcommit, has a limit on what may be mapped.
#[cfg(unix)]
pub fn is_limited() -> bool {
    static IS_STRICT: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        std::fs::read("/proc/sys/vm/overcommit_memory").is_ok_and(|mode| mode.starts_with(b"2"))
    });
    *IS_STRICT
        || [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().any(|resource| {
            let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: the result has a place. A failure leaves it at zero, which counts as a limit.
            unsafe { libc::getrlimit(resource, &mut limit) };
            limit.rlim_cur != libc::RLIM_INFINITY
        })
}

/// Whether the process has been given a limit on what it may map. This system sets none.
#[cfg(not(unix))]
pub fn is_limited() -> bool {
    false
}

/// `Arc::new` for what a program can make any number of. A block of the same size is freed just before, which the
/// allocator then hands out again.
pub fn try_share<T>(value: T) -> Result<Arc<T>> {
    let bytes = size_of::<([usize; 2], T)>();
    let mut block = Vec::<u8>::new();
    block.try_reserve_exact(bytes).map_err(|_| Error::OutOfMemory(bytes as u64))?;
    drop(std::hint::black_box(block));
    Ok(Arc::new(value))
}

//! Memory that a window system can map too.

use gpu_core::memory::{Backing, OVERREAD_BYTES, Span};
use memmap2::MmapOptions;
use rustix::fs::{MemfdFlags, SealFlags};
use std::os::fd::OwnedFd;
use std::sync::Arc;

/// A file to send, which has `len` bytes and the padding of a span, and our own mapping of it.
pub fn shared_pages(len: usize) -> std::io::Result<(OwnedFd, Backing)> {
    let file = rustix::fs::memfd_create(c"tilepipe-frame", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
    rustix::fs::ftruncate(&file, (len + OVERREAD_BYTES) as u64)?;
    // Neither side can then take the pages away from under the other.
    rustix::fs::fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::SEAL)?;
    let pages = MmapOptions::new().len(len + OVERREAD_BYTES).map_raw(&file)?;
    // SAFETY: the mapping is writable and has the padding, and the backing keeps it in place.
    let span = unsafe { Span::from_raw(pages.as_mut_ptr(), len) };
    Ok((file, Backing { span, hold: Arc::new(pages) }))
}

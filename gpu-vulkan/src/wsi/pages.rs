//! Memory that a window system can map too.

use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::{MemfdFlags, SealFlags};
use std::os::fd::OwnedFd;

/// A file of `len` bytes to send, and our own mapping of it.
pub fn shared_pages(len: usize) -> std::io::Result<(OwnedFd, MmapRaw)> {
    let file = rustix::fs::memfd_create(c"tilepipe-frame", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
    rustix::fs::ftruncate(&file, len as u64)?;
    // Neither side can then take the pages away from under the other.
    rustix::fs::fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::SEAL)?;
    let pages = MmapOptions::new().len(len).map_raw(&file)?;
    Ok((file, pages))
}

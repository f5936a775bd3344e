//! Pages that several mappings, or several processes, share.

use memmap2::MmapRaw;
use rustix::fs::{MemfdFlags, SealFlags};
use rustix::mm::{MapFlags, ProtFlags};
use std::io;
use std::ops::Range;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

/// A file in memory, of `len` zeros. Nobody can shrink it, which would make its mappings fault.
pub fn new_file(len: u64) -> io::Result<OwnedFd> {
    let file = rustix::fs::memfd_create(c"tilepipe", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
    rustix::fs::ftruncate(&file, len)?;
    rustix::fs::fcntl_add_seals(&file, SealFlags::SHRINK)?;
    Ok(file)
}

/// Whether `file` has `len` bytes, and cannot lose them.
pub fn always_holds(file: impl AsFd, len: u64) -> bool {
    let is_sealed = rustix::fs::fcntl_get_seals(&file).is_ok_and(|seals| seals.contains(SealFlags::SHRINK));
    is_sealed && rustix::fs::fstat(&file).is_ok_and(|status| status.st_size as u64 >= len)
}

/// Puts the start of `file` in the place of `len` bytes.
///
/// # Safety
/// The caller has mapped those pages, and nothing holds a reference into them.
pub unsafe fn map_file(start: *mut u8, len: usize, file: BorrowedFd) -> io::Result<()> {
    // SAFETY: the pages that are replaced are the caller's.
    unsafe { rustix::mm::mmap(start.cast(), len, READ_WRITE, MapFlags::SHARED | MapFlags::FIXED, file, 0) }?;
    Ok(())
}

/// Puts zeros of their own in the place of `len` bytes.
///
/// # Safety
/// As [`map_file`].
pub unsafe fn map_zeros(start: *mut u8, len: usize) -> io::Result<()> {
    let flags = MapFlags::PRIVATE | MapFlags::FIXED | MapFlags::NORESERVE;
    // SAFETY: the pages that are replaced are the caller's.
    unsafe { rustix::mm::mmap_anonymous(start.cast(), len, READ_WRITE, flags) }?;
    Ok(())
}

/// Shows the pages of a file, which are mapped at `from`, in the place of `len` bytes as well.
///
/// # Safety
/// As [`map_file`], and `from` has as many bytes.
pub unsafe fn map_again(start: *mut u8, len: usize, from: *mut u8) -> io::Result<()> {
    // SAFETY: with an old size of zero the source stays as it is, and the pages that are replaced are the caller's.
    unsafe { rustix::mm::mremap_fixed(from.cast(), 0, len, rustix::mm::MremapFlags::MAYMOVE, start.cast()) }?;
    Ok(())
}

/// Supplies the pages of some bytes ahead of their first write. A kernel that refuses leaves them to that write.
pub fn populate(mapping: &MmapRaw, bytes: Range<usize>) {
    let _ = mapping.advise_range(memmap2::Advice::PopulateWrite, bytes.start, bytes.len());
}

//! Pages that several mappings, or several processes, share.

use memmap2::MmapRaw;
use rustix::fs::{MemfdFlags, SealFlags};
use rustix::mm::{MapFlags, ProtFlags};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{BorrowedFd, FromRawFd, IntoRawFd};

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

/// A file in memory, of `len` zeros. Nobody can shrink it, which would make its mappings fault.
pub fn new_file(len: u64) -> io::Result<File> {
    let file = rustix::fs::memfd_create(c"tilepipe", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
    rustix::fs::ftruncate(&file, len)?;
    rustix::fs::fcntl_add_seals(&file, SealFlags::SHRINK)?;
    Ok(file.into())
}

/// A new descriptor of `file`, which the caller has to close.
pub fn export(file: &File) -> io::Result<i32> {
    Ok(file.try_clone()?.into_raw_fd())
}

/// Gives `accept` the file behind a descriptor, and closes that if it succeeds.
///
/// # Safety
/// `descriptor` is negative or open, and the caller gives it up on success.
pub unsafe fn import<T>(descriptor: i32, accept: impl FnOnce(File) -> io::Result<T>) -> io::Result<T> {
    if descriptor < 0 {
        return Err(io::Error::other(format!("{descriptor} is no file descriptor")));
    }
    // SAFETY: the descriptor is open, and ours once it has been accepted.
    unsafe {
        let accepted = accept(BorrowedFd::borrow_raw(descriptor).try_clone_to_owned()?.into())?;
        drop(File::from_raw_fd(descriptor));
        Ok(accepted)
    }
}

/// Whether `file` has `len` bytes, and cannot lose them.
pub fn always_holds(file: &File, len: u64) -> bool {
    let is_sealed = rustix::fs::fcntl_get_seals(file).is_ok_and(|seals| seals.contains(SealFlags::SHRINK));
    is_sealed && rustix::fs::fstat(file).is_ok_and(|status| status.st_size as u64 >= len)
}

/// Puts the start of `file` in the place of `len` bytes.
///
/// # Safety
/// The caller has mapped those pages, and nothing holds a reference into them.
pub unsafe fn map_file(start: *mut u8, len: usize, file: &File) -> io::Result<()> {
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

/// Gives pages back to the system, and says whether it has. They then read as zeros.
///
/// # Safety
/// Nothing holds a reference to the bytes, other than to atomics.
pub unsafe fn discard(mapping: &MmapRaw) -> bool {
    // SAFETY: no reference can see the bytes change.
    unsafe { mapping.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) }.is_ok()
}

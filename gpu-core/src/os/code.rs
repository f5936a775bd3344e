//! Pages of machine code. No thread can write and run them at once.

use std::io;
use std::ops::Deref;

/// Code that can be run. It is freed with this.
pub struct CodePages {
    /// It comes first, so that the system forgets the pages before they go.
    #[cfg(all(windows, target_arch = "x86_64"))]
    _unwinding: Option<unwinding::Table>,
    pages: pages::Pages,
}

impl CodePages {
    /// A copy of `bytes`. Windows is told of a `RUNTIME_FUNCTION` that lies `unwinding` bytes into them.
    #[cfg_attr(not(all(windows, target_arch = "x86_64")), expect(unused_variables, reason = "no other system asks"))]
    pub fn new(bytes: &[u8], unwinding: Option<usize>) -> io::Result<Self> {
        let pages = pages::holding(bytes)?;
        Ok(Self {
            #[cfg(all(windows, target_arch = "x86_64"))]
            _unwinding: unwinding.map(|offset| unwinding::Table::add(&pages, offset)).transpose()?,
            pages,
        })
    }
}

impl Deref for CodePages {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.pages
    }
}

#[cfg(not(all(target_os = "macos", target_arch = "aarch64")))]
mod pages {
    pub type Pages = memmap2::Mmap;

    /// No CPU can have fetched from pages that were never executable, so other threads need no barrier of their own.
    pub fn holding(bytes: &[u8]) -> std::io::Result<Pages> {
        let mut pages = memmap2::MmapMut::map_anon(bytes.len())?;
        pages.copy_from_slice(bytes);
        #[cfg(all(target_arch = "aarch64", unix))]
        {
            unsafe extern "C" {
                fn __clear_cache(start: *const u8, end: *const u8);
            }
            let range = pages.as_ptr_range();
            // SAFETY: the bytes are mapped. Arm's cache of instructions does not see stores by itself.
            unsafe { __clear_cache(range.start, range.end) };
        }
        pages.make_exec()
    }
}

/// A hardened process may run only pages that were mapped for a JIT. Each thread either writes or runs all of those.
#[cfg(all(target_os = "macos", target_arch = "aarch64"))]
mod pages {
    use libc::{MAP_ANON, MAP_FAILED, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

    pub struct Pages(*mut [u8]);

    // SAFETY: the bytes never change once they are written.
    unsafe impl Send for Pages {}
    // SAFETY: as for `Send`.
    unsafe impl Sync for Pages {}

    unsafe extern "C" {
        fn sys_icache_invalidate(start: *mut libc::c_void, len: usize);
    }

    pub fn holding(bytes: &[u8]) -> std::io::Result<Pages> {
        let (protection, flags) = (PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT);
        // SAFETY: the mapping is new and has room for the bytes, and this thread runs no generated code while it writes.
        unsafe {
            let start = libc::mmap(std::ptr::null_mut(), bytes.len(), protection, flags, -1, 0);
            if start == MAP_FAILED {
                return Err(std::io::Error::last_os_error());
            }
            libc::pthread_jit_write_protect_np(0);
            start.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            libc::pthread_jit_write_protect_np(1);
            sys_icache_invalidate(start, bytes.len());
            Ok(Pages(std::ptr::slice_from_raw_parts_mut(start.cast(), bytes.len())))
        }
    }

    impl std::ops::Deref for Pages {
        type Target = [u8];

        fn deref(&self) -> &[u8] {
            // SAFETY: the bytes are mapped until this is dropped, and do not change.
            unsafe { &*self.0 }
        }
    }

    impl Drop for Pages {
        fn drop(&mut self) {
            // SAFETY: `holding` has mapped these bytes.
            unsafe { libc::munmap(self.0.cast(), self.0.len()) };
        }
    }
}

#[cfg(all(windows, target_arch = "x86_64"))]
mod unwinding {
    use windows_sys::Win32::System::Diagnostics::Debug::{RtlAddFunctionTable, RtlDeleteFunctionTable};

    /// The address of a table that the system knows.
    pub struct Table(usize);

    impl Table {
        pub fn add(pages: &[u8], offset: usize) -> std::io::Result<Self> {
            let table = pages[offset..].as_ptr();
            // SAFETY: the table lies in the pages, which outlive the result.
            let is_added = unsafe { RtlAddFunctionTable(table.cast(), 1, pages.as_ptr().addr() as u64) };
            if is_added { Ok(Self(table.expose_provenance())) } else { Err(std::io::ErrorKind::OutOfMemory.into()) }
        }
    }

    impl Drop for Table {
        fn drop(&mut self) {
            // SAFETY: `add` has given the system this table.
            unsafe { RtlDeleteFunctionTable(std::ptr::with_exposed_provenance(self.0)) };
        }
    }
}

//! Device memory, and unowned ranges of it.
//!
//! Every [`Span`] is followed by [`OVERREAD_BYTES`] readable bytes, so that generated code may load a whole vector
//! where it needs only the start of one.

use crate::footprint::Addresses;
use crate::limits::MAX_ALLOCATION_BYTES;
use crate::os::pages;
use crate::{Error, Result};
use memmap2::{MmapOptions, MmapRaw};
use std::alloc::Layout;
use std::fs::File;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Bytes past the end of a span that may be read and ignored.
pub const OVERREAD_BYTES: usize = 64;
/// The alignment of every allocation: one cache line.
pub const ALIGNMENT: usize = 64;
/// The unit in which sparse resources are bound. No system has larger pages.
pub const SPARSE_BLOCK_BYTES: u64 = 64 << 10;
/// From this size on memory comes straight from the system: untouched pages cost nothing, and freeing returns them.
/// Huge pages are not asked for. They make no frame faster, and a virtual machine that hands its free memory back to the
/// host takes twice as long to fill them.
const MAPPING_THRESHOLD: usize = 64 << 10;
/// The address space that an application's resources leave for the device's stacks, bins, code and bookkeeping.
const HEADROOM_BYTES: usize = 64 << 20;
/// The headroom is looked for once in so many bytes of resources, so that small ones stay free of system calls.
const HEADROOM_INTERVAL_BYTES: u64 = 1 << 20;

/// Zeros that stand in for whatever is absent or out of range.
pub static ZEROS: [u128; 16] = [0; 16];

enum Storage {
    Heap(Layout),
    Mapping(MmapRaw),
    /// The program owns it.
    Foreign,
}

/// Zeroed memory that the host and the device share.
pub struct Allocation {
    span: Span,
    storage: Storage,
}

impl Allocation {
    /// Allocates `size` bytes.
    pub fn new(size: u64) -> Result<Self> {
        let refused = || Error::OutOfMemory(size);
        if size > MAX_ALLOCATION_BYTES {
            return Err(refused());
        }
        let (len, padded) = (size as usize, size as usize + OVERREAD_BYTES);
        if padded >= MAPPING_THRESHOLD {
            return Self::map(len, &mut MmapOptions::new());
        }
        let layout = Layout::from_size_align(padded, ALIGNMENT).map_err(|_| refused())?;
        // SAFETY: the padding makes the size non-zero.
        let start = unsafe { std::alloc::alloc_zeroed(layout) };
        if start.is_null() {
            return Err(refused());
        }
        Ok(Self { span: Span { start, len }, storage: Storage::Heap(layout) })
    }

    /// Memory with a copy of `bytes`.
    pub fn holding(bytes: &[u8]) -> Result<Self> {
        let memory = Self::new(bytes.len() as u64)?;
        // SAFETY: nothing else knows the memory yet.
        unsafe { memory.span.bytes_mut() }.copy_from_slice(bytes);
        Ok(memory)
    }

    fn map(len: usize, options: &mut MmapOptions) -> Result<Self> {
        let pages = options.len(len + OVERREAD_BYTES).map_anon().map_err(|_| Error::OutOfMemory(len as u64))?;
        let pages = MmapRaw::from(pages);
        Ok(Self { span: Span { start: pages.as_mut_ptr(), len }, storage: Storage::Mapping(pages) })
    }

    /// As [`Self::with_headroom`], for bytes of which most may never be touched, and which may so exceed all memory.
    pub fn sparse(size: u64) -> Result<Self> {
        if size < MAPPING_THRESHOLD as u64 || size > MAX_ALLOCATION_BYTES {
            return Self::with_headroom(size);
        }
        let allocation = Self::map(size as usize, MmapOptions::new().no_reserve_swap())?;
        #[cfg(target_os = "linux")]
        if let Storage::Mapping(pages) = &allocation.storage {
            // One touch must not bring in two megabytes. A kernel that refuses has no huge pages.
            let _ = pages.advise(memmap2::Advice::NoHugePage);
        }
        allocation.leaving_headroom()
    }

    /// `size` bytes of address space, whose pages [`Self::replace`] can exchange.
    pub fn reserved(size: u64) -> Result<Self> {
        Self::sparse(size.max(MAPPING_THRESHOLD as u64)).map(|mut allocation| {
            allocation.span.len = size as usize;
            allocation
        })
    }

    /// The first `size` bytes of a file that [`pages::new_file`] has made.
    pub fn of_file(file: &File, size: u64) -> Result<Self> {
        if !pages::always_holds(file, size) {
            return Err(Error::Invalid(format!(
                "the file descriptor is not one of {size} bytes that tilepipe has exported"
            )));
        }
        let allocation = Self::reserved(size)?;
        // SAFETY: the pages are those of the new mapping, which also keeps the padding behind them.
        unsafe { pages::map_file(allocation.span.start, size as usize, file) }.map_err(|_| Error::OutOfMemory(size))?;
        Ok(allocation)
    }

    /// `len` bytes of the program's own. They have no padding behind them.
    ///
    /// # Safety
    /// They stay writable while the device uses them, and generated code gets no span that ends in the last
    /// [`OVERREAD_BYTES`].
    pub unsafe fn foreign(start: *mut u8, len: usize) -> Self {
        Self { span: Span { start, len }, storage: Storage::Foreign }
    }

    /// Whether the program owns the bytes.
    pub fn is_foreign(&self) -> bool {
        matches!(self.storage, Storage::Foreign)
    }

    /// Makes `len` bytes at `offset` show the pages of `source`, which is part of an allocation of a file, or else zeros.
    /// All are multiples of [`SPARSE_BLOCK_BYTES`].
    ///
    /// # Safety
    /// The source is live, and nothing holds a reference to the bytes that are replaced.
    pub unsafe fn replace(&self, offset: u64, len: u64, source: Option<Span>) -> Result<()> {
        let target = self.span.range(offset, len)?;
        let source = source.map(|source| source.range(0, len)).transpose()?;
        if !matches!(self.storage, Storage::Mapping(_)) || !(offset | len).is_multiple_of(SPARSE_BLOCK_BYTES) {
            return Err(Error::Invalid(format!("{len} bytes at {offset} are not whole blocks of a sparse resource")));
        }
        // SAFETY: the pages lie inside this mapping, and the source has as many.
        let result = unsafe {
            match source {
                Some(source) => pages::map_again(target.start, target.len, source.start),
                None => pages::map_zeros(target.start, target.len),
            }
        };
        result.map_err(|error| Error::Invalid(format!("the system refuses a sparse binding of {len} bytes: {error}")))
    }

    /// Allocates `size` bytes for the application, unless that leaves the process nearly out of address space.
    ///
    /// Rust aborts when a small allocation fails. Under a limit it is therefore this one that has to fail first.
    pub fn with_headroom(size: u64) -> Result<Self> {
        Self::new(size)?.leaving_headroom()
    }

    fn leaving_headroom(self) -> Result<Self> {
        static UNCHECKED_BYTES: AtomicU64 = AtomicU64::new(0);
        let size = self.span.len as u64;
        let cost = size + OVERREAD_BYTES as u64;
        if UNCHECKED_BYTES.fetch_add(cost, Relaxed) + cost >= HEADROOM_INTERVAL_BYTES {
            MmapOptions::new().len(HEADROOM_BYTES).map_anon().map_err(|_| Error::OutOfMemory(size))?;
            UNCHECKED_BYTES.store(0, Relaxed);
        }
        Ok(self)
    }

    /// Gives the pages of a large allocation back to the system, and says whether it did. They stay addressable, and
    /// read as zeros.
    ///
    /// # Safety
    /// Nothing holds a reference to the bytes, other than to atomics.
    pub unsafe fn discard(&self) -> bool {
        let Storage::Mapping(mapping) = &self.storage else { return false };
        // SAFETY: no reference can see the bytes change. A refusal only leaves the pages in use.
        unsafe { pages::discard(mapping) }
    }

    /// Has the system supply the pages of some bytes now, which costs half of what a fault for each does.
    pub fn populate(&self, bytes: Range<usize>) {
        if let Storage::Mapping(mapping) = &self.storage {
            pages::populate(mapping, bytes);
        }
    }

    /// The whole allocation. The span does not keep it alive.
    #[inline]
    pub fn span(&self) -> Span {
        self.span
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Storage::Heap(layout) = self.storage {
            // SAFETY: `new` allocated this address with this layout.
            unsafe { std::alloc::dealloc(self.span.start, layout) };
        }
    }
}

/// Keeps one object in place.
pub type Hold = Arc<dyn Send + Sync>;

/// A range of memory, with what keeps it in place.
#[derive(Clone)]
pub struct Backing {
    /// The range.
    pub span: Span,
    /// Its owner.
    pub hold: Hold,
}

impl Backing {
    /// Exactly `len` bytes at `offset`.
    pub fn range(&self, offset: u64, len: u64) -> Result<Self> {
        Ok(Self { span: self.span.range(offset, len)?, hold: self.hold.clone() })
    }
}

impl From<Arc<Allocation>> for Backing {
    fn from(memory: Arc<Allocation>) -> Self {
        Self { span: memory.span(), hold: memory }
    }
}

impl From<Allocation> for Backing {
    fn from(memory: Allocation) -> Self {
        Arc::new(memory).into()
    }
}

impl std::fmt::Debug for Backing {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.span.fmt(f)
    }
}

/// A range of device memory. Like a Vulkan handle it owns nothing: whoever reads through it vouches that it is live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Span {
    start: *mut u8,
    len: usize,
}

// SAFETY: a span is only an address; every access through it is `unsafe`.
unsafe impl Send for Span {}
// SAFETY: as for `Send`.
unsafe impl Sync for Span {}

impl Default for Span {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Span {
    /// No bytes.
    pub const EMPTY: Self = Self { start: (&raw const ZEROS).cast_mut().cast(), len: 0 };
    /// Where generated code finds the address.
    pub const START_OFFSET: usize = std::mem::offset_of!(Self, start);
    /// Where generated code finds the length, which for a buffer fits its low 32 bits.
    pub const LEN_OFFSET: usize = std::mem::offset_of!(Self, len);

    /// A span over memory that the caller manages.
    ///
    /// # Safety
    /// While the span is in use, `len` bytes at `start` are writable and [`OVERREAD_BYTES`] more are readable.
    /// `len` is at most [`MAX_ALLOCATION_BYTES`].
    pub unsafe fn from_raw(start: *mut u8, len: usize) -> Self {
        Self { start, len }
    }

    /// The first byte.
    #[inline]
    pub const fn start(self) -> *mut u8 {
        self.start
    }

    /// The size in bytes.
    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    /// Where its bytes are.
    pub fn addresses(self) -> Addresses {
        self.start.addr()..self.start.addr() + self.len
    }

    /// Whether there are no bytes.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The part of `len` bytes at `offset` that lies inside this span. `vk::WHOLE_SIZE` thus means the rest.
    #[inline]
    pub fn clamped(self, offset: u64, len: u64) -> Self {
        let offset = offset.min(self.len as u64) as usize;
        Self { start: self.start.wrapping_add(offset), len: len.min((self.len - offset) as u64) as usize }
    }

    /// Exactly `len` bytes at `offset`.
    pub fn range(self, offset: u64, len: u64) -> Result<Self> {
        match offset.checked_add(len) {
            Some(end) if end <= self.len as u64 => Ok(self.clamped(offset, len)),
            _ => Err(Error::Invalid(format!("{len} bytes at offset {offset} run past the end of {} bytes", self.len))),
        }
    }

    /// The bytes, to read.
    ///
    /// # Safety
    /// The memory is live and nothing writes it during `'a`.
    pub unsafe fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: the memory is live and nothing writes it during `'a`.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }

    /// The bytes, to write.
    ///
    /// # Safety
    /// The memory is live and nothing else touches it during `'a`.
    pub unsafe fn bytes_mut<'a>(self) -> &'a mut [u8] {
        // SAFETY: the memory is live and nothing else touches it during `'a`.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

/// Starts fetching the line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes nothing.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// As [`prefetch`], for a line that will be written. Taking it from other cores' caches is then done too.
#[inline(always)]
pub fn prefetch_to_write<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and a CPU that lacks this one takes it as no operation.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes nothing.
    unsafe {
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_stay_inside() {
        let memory = Allocation::new(100).unwrap();
        let span = memory.span();
        assert_eq!(span.clamped(40, u64::MAX).len(), 60);
        assert_eq!(span.clamped(u64::MAX, 8).len(), 0);
        assert_eq!(span.range(96, 4).unwrap().len(), 4);
        assert!(span.range(97, 4).is_err());
        assert!(span.range(u64::MAX, 2).is_err());
    }

    #[test]
    fn a_huge_allocation_is_an_error() {
        assert_eq!(Allocation::new(u64::MAX).err(), Some(Error::OutOfMemory(u64::MAX)));
    }
}

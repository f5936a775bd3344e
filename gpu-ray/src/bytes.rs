//! Checked access to the application's memory. No reference into it is made, since it may change at any time.

use bytemuck::Pod;
use gpu_core::directory::Directory;
use gpu_core::memory::Span;

/// Where the data of a command lies. Structures themselves are always named by device address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// At a device address. What lies outside its buffer is absent.
    Device(u64),
    /// At a pointer of the host, which leads to all that the command names.
    Host(u64),
    /// In this range. What lies outside it is absent.
    Span(Span),
}

impl Place {
    /// The place `offset` bytes further on. Only that one need lie in a buffer: an address may start before its own.
    pub(crate) fn after(self, offset: u64) -> Self {
        match self {
            Self::Device(address) => Self::Device(address.wrapping_add(offset)),
            Self::Host(0) => self,
            Self::Host(address) => Self::Host(address.wrapping_add(offset)),
            Self::Span(span) => Self::Span(span.clamped(offset, u64::MAX)),
        }
    }

    /// The bytes from here on.
    ///
    /// # Safety
    /// While the result is in use, work is marked as running in `directory`, or else the memory is live.
    #[inline(always)]
    pub(crate) unsafe fn bytes(self, directory: &Directory) -> Bytes {
        let span = match self {
            Self::Host(0) => Span::EMPTY,
            Self::Host(start) => {
                return Bytes { start: std::ptr::with_exposed_provenance_mut(start as usize), len: isize::MAX as u64 };
            }
            Self::Device(address) => directory.resolve(address),
            Self::Span(span) => span,
        };
        Bytes { start: span.start(), len: span.len() as u64 }
    }
}

/// A range of live memory, with any alignment.
#[derive(Clone, Copy)]
pub(crate) struct Bytes {
    start: *mut u8,
    len: u64,
}

// SAFETY: only plain data is copied in and out, and nothing relies on it staying the same.
unsafe impl Send for Bytes {}
// SAFETY: as for `Send`.
unsafe impl Sync for Bytes {}

impl Bytes {
    #[inline]
    pub fn start(self) -> *mut u8 {
        self.start
    }

    #[inline]
    pub fn len(self) -> u64 {
        self.len
    }

    /// What is left after `offset`.
    #[inline]
    pub fn skip(self, offset: u64) -> Self {
        let offset = offset.min(self.len);
        Self { start: self.start.wrapping_add(offset as usize), len: self.len - offset }
    }

    /// At most the first `len`.
    #[inline]
    pub fn take(self, len: u64) -> Self {
        Self { len: len.min(self.len), ..self }
    }

    #[inline(always)]
    fn place<T>(self, offset: u64) -> Option<*mut T> {
        (offset <= self.len.checked_sub(size_of::<T>() as u64)?)
            .then(|| self.start.wrapping_add(offset as usize).cast())
    }

    #[inline(always)]
    pub fn read<T: Pod>(self, offset: u64) -> Option<T> {
        // SAFETY: the place is inside the range.
        self.place::<T>(offset).map(|place| unsafe { place.read_unaligned() })
    }

    /// Does nothing outside the range.
    #[inline(always)]
    pub fn write<T: Pod>(self, offset: u64, value: T) {
        if let Some(place) = self.place::<T>(offset) {
            // SAFETY: the place is inside the range.
            unsafe { place.write_unaligned(value) }
        }
    }

    /// Copies as much of `from` as fits. The two may overlap.
    pub fn copy_from(self, from: Self) {
        // SAFETY: both ranges have that many bytes.
        unsafe { self.start.copy_from(from.start, self.len.min(from.len) as usize) }
    }
}

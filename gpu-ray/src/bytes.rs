//! Checked access to the application's memory. No reference into it is made, since it may change at any time.

use bytemuck::Pod;
use gpu_core::address;

/// What the addresses in a command mean. Structures themselves are always named by device address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Device addresses. What lies outside a buffer is absent.
    Device,
    /// The host's pointers, which the caller vouches for.
    Host,
}

impl Space {
    /// The bytes from `address` on.
    ///
    /// # Safety
    /// While the result is in use, an [`address::Running`] is held, or the host's pointer leads to all that is asked for.
    #[inline]
    pub(crate) unsafe fn at(self, address: u64) -> Bytes {
        match self {
            Self::Host if address != 0 => {
                Bytes { start: std::ptr::with_exposed_provenance_mut(address as usize), len: isize::MAX as u64 }
            }
            _ => {
                let span = address::resolve(address);
                Bytes { start: span.start(), len: span.len() as u64 }
            }
        }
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

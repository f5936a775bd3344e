//! Buffers: ranges of memory, each with an entry in the directory.

use crate::{Memory, invalid};
use gpu_core::descriptor::Descriptor;
use gpu_core::directory::{BufferEntry, Directory};
use gpu_core::limits::MAX_BUFFER_BYTES;
use gpu_core::memory::{Backing, Span};
use gpu_core::{Error, Result, room, vk};
use std::sync::{Arc, OnceLock};

/// A range of bytes. It is empty until it is bound.
#[derive(Clone, Debug)]
pub struct Buffer {
    size: u64,
    is_addressable: bool,
    memory: Span,
    /// Clones and slices share it. A slice starts `start` bytes into it. A range that an address names has none.
    entry: Option<Arc<OnceLock<BufferEntry>>>,
    start: u64,
}

impl Buffer {
    /// An unbound buffer of `size` bytes. One that `is_addressable` gets a device address when it is bound.
    pub fn new(size: u64, is_addressable: bool) -> Result<Self> {
        if size > MAX_BUFFER_BYTES {
            return Err(Error::OutOfMemory(size));
        }
        Ok(Self { size, is_addressable, memory: Span::EMPTY, entry: Some(room::try_share(OnceLock::new())?), start: 0 })
    }

    /// The part of `size` bytes at a device address that lies inside its buffer, for commands to name.
    #[inline]
    pub fn at_address(directory: &Directory, address: u64, size: u64) -> Self {
        let memory = directory.resolve(address).clamped(0, size);
        Self { size: memory.len() as u64, is_addressable: false, memory, entry: None, start: 0 }
    }

    fn bound_entry(&self) -> Option<&BufferEntry> {
        self.entry.as_ref()?.get()
    }

    /// A buffer over all of `memory`.
    pub fn over(directory: &Arc<Directory>, memory: &Backing, is_addressable: bool) -> Result<Self> {
        let mut buffer = Self::new(memory.span.len() as u64, is_addressable)?;
        buffer.bind(directory, memory, 0)?;
        Ok(buffer)
    }

    /// A buffer of zeros, with memory of its own.
    pub fn zeroed(directory: &Arc<Directory>, size: u64) -> Result<Self> {
        Self::over(directory, &Memory::new(size)?.into(), false)
    }

    /// A buffer with a copy of `bytes`, in memory of its own.
    pub fn holding(directory: &Arc<Directory>, bytes: &[u8]) -> Result<Self> {
        Self::over(directory, &Memory::holding(bytes)?.into(), false)
    }

    /// The bytes that it needs.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Places it at `offset` in `memory`, which it keeps in place.
    pub fn bind(&mut self, directory: &Arc<Directory>, memory: &Backing, offset: u64) -> Result<()> {
        let memory = memory.range(offset, self.size)?;
        let span = memory.span;
        let enter = if self.is_addressable { BufferEntry::addressable } else { BufferEntry::new };
        let entered = enter(directory, memory)?;
        if self.entry.as_ref().is_none_or(|entry| entry.set(entered).is_err()) {
            return invalid("a buffer is bound to memory twice");
        }
        self.memory = span;
        Ok(())
    }

    /// `size` of its bytes from `offset` on, as a buffer.
    pub fn slice(&self, offset: u64, size: u64) -> Result<Self> {
        Ok(Self { size, memory: self.memory.range(offset, size)?, start: self.start + offset, ..self.clone() })
    }

    /// Its bytes.
    #[inline]
    pub fn memory(&self) -> Span {
        self.memory
    }

    /// Its bytes, with what keeps them in place.
    pub(crate) fn backing(&self) -> Backing {
        Backing { span: self.memory, hold: self.bound_entry().map_or_else(|| Arc::new(()), BufferEntry::hold) }
    }

    /// Its bytes from `offset` on.
    #[inline]
    pub(crate) fn tail(&self, offset: u64) -> Span {
        self.memory.clamped(offset, vk::WHOLE_SIZE)
    }

    /// Where its entry will be, if it is addressable.
    pub fn addressable_entry(&self) -> Option<&Arc<OnceLock<BufferEntry>>> {
        self.entry.as_ref().filter(|_| self.is_addressable)
    }

    /// Its device address, or zero if it has none.
    pub fn address(&self) -> u64 {
        self.bound_entry().filter(|_| self.is_addressable).map_or(0, |entry| entry.address() + self.start)
    }

    /// The descriptor of `range` bytes, which may be `vk::WHOLE_SIZE`, at `offset`.
    pub fn descriptor(&self, offset: u64, range: u64) -> Descriptor {
        let start = self.bound_entry().map_or(0, |entry| entry.address() + self.start);
        Descriptor::of_buffer(start, range.min(self.size.saturating_sub(offset))).moved(offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_must_fit_its_memory() {
        let directory = Directory::new().unwrap();
        let memory = Memory::new(64).unwrap().into();
        let mut buffer = Buffer::new(32, false).unwrap();
        assert!(buffer.bind(&directory, &memory, 33).is_err());
        assert_eq!(buffer.bind(&directory, &memory, 32), Ok(()));
        assert!(buffer.bind(&directory, &memory, 0).is_err());
    }
}

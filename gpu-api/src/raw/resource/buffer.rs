//! Buffers: ranges of memory that they do not own.

use gpu_core::address::DeviceAddress;
use gpu_core::limits::MAX_ALLOCATION_BYTES;
use gpu_core::memory::Span;
use gpu_core::{Error, Result, vk};
use std::sync::{Arc, OnceLock};

/// A range of bytes. It is empty until it is bound.
#[derive(Clone, Debug)]
pub struct Buffer {
    size: u64,
    memory: Span,
    /// Where shaders find it, if it is to have an address. It gets that when it is bound.
    pub address: Option<Arc<OnceLock<DeviceAddress>>>,
}

impl Buffer {
    /// An unbound buffer of `size` bytes.
    pub fn new(size: u64) -> Result<Self> {
        if size > MAX_ALLOCATION_BYTES {
            return Err(Error::OutOfMemory(size));
        }
        Ok(Self { size, memory: Span::EMPTY, address: None })
    }

    /// The bytes that it needs.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Places it at `offset` in `memory`.
    pub fn bind(&mut self, memory: Span, offset: u64) -> Result<()> {
        self.memory = memory.range(offset, self.size)?;
        Ok(())
    }

    /// Its bytes.
    #[inline]
    pub fn memory(&self) -> Span {
        self.memory
    }

    /// Its bytes from `offset` on.
    #[inline]
    pub(crate) fn tail(&self, offset: u64) -> Span {
        self.memory.clamped(offset, vk::WHOLE_SIZE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raw::Memory;

    #[test]
    fn a_buffer_must_fit_its_memory() {
        let (memory, mut buffer) = (Memory::new(64).unwrap(), Buffer::new(32).unwrap());
        assert!(buffer.bind(memory.span(), 33).is_err());
        assert_eq!(buffer.bind(memory.span(), 32), Ok(()));
    }
}

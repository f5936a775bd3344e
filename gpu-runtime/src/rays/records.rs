//! The memory of the rays and calls that one wave of batches makes.

use gpu_core::Result;
use gpu_core::memory::Allocation;
use gpu_shader::routine::rays::Record;

/// Records with their payloads, and a spare one for lanes that are no invocation.
pub(super) struct Records {
    memory: Option<Allocation>,
    first: *mut u8,
    stride: u32,
    /// With the spare one.
    count: u32,
}

// SAFETY: the pointer leads into its own allocation.
unsafe impl Send for Records {}

impl Default for Records {
    fn default() -> Self {
        Self { memory: None, first: std::ptr::null_mut(), stride: 0, count: 0 }
    }
}

impl Records {
    /// Makes room for `count` records, `stride` bytes apart. Earlier contents mean nothing.
    pub fn prepare(&mut self, count: usize, stride: u32) -> Result<()> {
        assert!(stride as usize >= size_of::<Record>() && (stride as usize).is_multiple_of(align_of::<Record>()));
        let bytes = (count + 1) * stride as usize;
        if self.memory.as_ref().is_none_or(|memory| memory.span().len() < bytes) {
            self.first = self.memory.insert(Allocation::new(bytes as u64)?).span().start();
        }
        self.stride = stride;
        self.count = count as u32 + 1;
        Ok(())
    }

    /// Where a record is, from the first.
    #[inline]
    pub fn offset(&self, record: u32) -> u32 {
        assert!(record < self.count);
        record * self.stride
    }

    #[inline]
    pub fn spare(&self) -> u32 {
        self.count - 1
    }

    #[inline]
    pub fn address(&self, record: u32) -> *mut u8 {
        self.first.wrapping_add(self.offset(record) as usize)
    }

    #[inline]
    pub fn get(&mut self, record: u32) -> &mut Record {
        // SAFETY: it is in range and aligned, any bits are a record, and no shader runs while this is borrowed.
        unsafe { &mut *self.address(record).cast() }
    }
}

//! Buffers. The host copies bytes in and out, and is never lent the memory.

use crate::device::Guarded;
use crate::hazard::Region;
use crate::name::{Name, about};
use crate::{Device, Result, ensure, raw};
use bytemuck::{NoUninit, Pod};
use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

/// Bytes that serve as vertices, indices, uniforms, storage or the arguments of indirect commands.
///
/// Clones and [slices](Self::slice) share the bytes.
///
/// ```
/// let device = gpu_api::Device::new()?;
/// let buffer = device.create_buffer_from(&[1.0f32, 2.0, 3.0])?;
/// buffer.slice(4..)?.write(&[9.0f32])?;
/// assert_eq!(buffer.read::<f32>()?, [1.0, 9.0, 3.0]);
/// # Ok::<(), gpu_api::Error>(())
/// ```
#[derive(Clone)]
pub struct Buffer {
    pub(crate) device: Device,
    pub(crate) memory: Arc<Guarded<raw::Memory>>,
    pub(crate) name: Name,
    pub(crate) offset: u64,
    pub(crate) raw: raw::Buffer,
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Buffer").field("offset", &self.offset).field("size", &self.size()).finish()
    }
}

impl Device {
    /// A buffer of `size` zero bytes.
    pub fn create_buffer(&self, size: u64) -> Result<Buffer> {
        let mut raw = raw::Buffer::new(size, false)?;
        let memory = Guarded::new(raw::Memory::with_headroom(size)?);
        raw.bind(self.directory(), &memory.backing(), 0)?;
        Ok(Buffer { device: self.clone(), memory, name: Name::new("buffer"), offset: 0, raw })
    }

    /// A buffer that holds a copy of `items`.
    pub fn create_buffer_from<T: NoUninit>(&self, items: &[T]) -> Result<Buffer> {
        let buffer = self.create_buffer(size_of_val(items) as u64)?;
        buffer.write(items)?;
        Ok(buffer)
    }
}

impl Buffer {
    /// Gives it, its clones and its slices a label, which errors and the sanitizer show.
    #[must_use]
    pub fn labelled(self, label: &str) -> Self {
        self.device.label_memory(&self.memory, &self.name, label);
        self
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.raw.size()
    }

    /// A range of its bytes, as a buffer. The range starts at a multiple of 4; of 16 for a descriptor set.
    pub fn slice(&self, bytes: impl RangeBounds<u64>) -> Result<Self> {
        let start = match bytes.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match bytes.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.size(),
        };
        ensure!(
            start <= end && end <= self.size(),
            "the bytes {start}..{end} are not in a buffer of {}{}",
            self.size(),
            self.name
        );
        ensure!(start.is_multiple_of(4), "a slice starts at byte {start}, which is not a multiple of 4{}", self.name);
        Ok(Self { offset: self.offset + start, raw: self.raw.slice(start, end - start)?, ..self.clone() })
    }

    /// Copies `items` to its start, once submitted work is done with it.
    ///
    /// [`Recorder::update_buffer`](crate::Recorder::update_buffer) does the same in order with other commands.
    pub fn write<T: NoUninit>(&self, items: &[T]) -> Result<()> {
        let span = about(&[&self.name], || self.raw.memory().range(0, size_of_val(items) as u64))?;
        // SAFETY: `self` keeps the memory alive, and `access` keeps all others off it.
        self.device.access(&self.memory, |_| unsafe { span.bytes_mut() }.copy_from_slice(bytemuck::cast_slice(items)))
    }

    /// Fills `items` from its start, once submitted work is done with it.
    pub fn read_into<T: Pod>(&self, items: &mut [T]) -> Result<()> {
        let span = about(&[&self.name], || self.raw.memory().range(0, size_of_val(items) as u64))?;
        // SAFETY: `self` keeps the memory alive, and `access` keeps all others off it.
        self.device.access(&self.memory, |_| bytemuck::cast_slice_mut(items).copy_from_slice(unsafe { span.bytes() }))
    }

    /// All its contents, once submitted work is done with it.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        let (size, item) = (self.size() as usize, size_of::<T>());
        ensure!(
            item > 0 && size.is_multiple_of(item),
            "{size} bytes are not a whole number of items of {item} bytes{}",
            self.name
        );
        let mut items = raw::try_collect(std::iter::repeat_n(T::zeroed(), size / item))?;
        self.read_into(&mut items)?;
        Ok(items)
    }

    pub(crate) fn region(&self) -> Region {
        Region { allocation: self.name.clone(), axes: [self.offset..self.offset + self.size(), 0..1] }
    }
}

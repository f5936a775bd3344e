//! Descriptors as generated code reads them.
//!
//! A descriptor holds slots of the device's [`Directory`](crate::directory::Directory), and never a pointer. Any bits
//! are thus harmless, even those of a descriptor that is half written.
//!
//! What shapes the sampling code is packed into a [`ViewClass`] and a [`SamplerClass`]. What only feeds it (addresses,
//! sizes, level-of-detail bounds) is read at run time.

mod class;
pub mod heap;
mod sampler;
mod texture;
mod ycbcr;

pub use class::{Swizzle, ViewClass};
pub use sampler::{Sampler, SamplerClass};
pub use texture::{Residency, Texture, TextureLevel, ViewDesc, Ycbcr};
pub use ycbcr::Conversion;

use crate::memory::Span;
use bytemuck::{Pod, Zeroable};
use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const WORDS: usize = size_of::<Descriptor>() / size_of::<u32>();

/// One element of a binding. Every kind has its own fields, so reading it as the wrong kind finds an empty resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Descriptor {
    /// A sampler. It comes first, so that a heap of samplers can leave the rest out.
    pub sampler: Sampler,
    /// The slot of a buffer in the high word and an offset in the low one, as in a device address. For an acceleration
    /// structure, its device address.
    pub address: u64,
    /// The bytes of the buffer from that offset on. They end with the buffer in any case.
    pub range: u32,
    /// The slot of a view.
    pub view: u32,
    /// Descriptors in a program's memory need a size that is a power of two.
    padding: [u32; 4],
}

const _: () = assert!(size_of::<Descriptor>().is_power_of_two());

impl Descriptor {
    /// `range` bytes of a buffer, from `address` on.
    pub fn of_buffer(address: u64, range: u64) -> Self {
        Self { address, range: range.try_into().unwrap_or(u32::MAX), ..Self::default() }
    }

    /// The view in a slot.
    pub fn of_view(view: u32) -> Self {
        Self { view, ..Self::default() }
    }

    /// The same with a sampler.
    #[must_use]
    pub fn with_sampler(self, sampler: Sampler) -> Self {
        Self { sampler, ..self }
    }

    /// The same buffer from `bytes` further on. An offset past all buffers stays there.
    #[must_use]
    pub fn moved(self, bytes: u64) -> Self {
        let offset = self.address as u32;
        let step = bytes.min((u32::MAX - offset).into());
        Self { address: self.address + step, ..self }
    }
}

/// A descriptor that one thread may write while others read it. Zeros are an empty one.
#[derive(Debug, Default)]
#[repr(C, align(8))]
pub struct DescriptorCell([AtomicU32; WORDS]);

// SAFETY: an atomic word is laid out as a word.
unsafe impl Zeroable for DescriptorCell {}

impl DescriptorCell {
    /// The whole descriptors in `memory`, if it is aligned for them.
    ///
    /// # Safety
    /// The memory stays in place during `'a`.
    #[inline]
    pub unsafe fn all_in<'a>(memory: Span) -> &'a [Self] {
        let first = memory.start().cast::<Self>();
        if first.is_aligned() {
            // SAFETY: they lie inside the memory, any bits are a descriptor, and cells allow others to write.
            unsafe { std::slice::from_raw_parts(first, memory.len() / size_of::<Self>()) }
        } else {
            &[]
        }
    }

    /// What it holds.
    #[inline]
    pub fn get(&self) -> Descriptor {
        bytemuck::cast(self.0.each_ref().map(|word| word.load(Relaxed)))
    }

    /// Replaces what it holds.
    #[inline]
    pub fn set(&self, descriptor: Descriptor) {
        for (cell, word) in self.0.iter().zip(bytemuck::cast::<_, [u32; WORDS]>(descriptor)) {
            cell.store(word, Relaxed);
        }
    }

    /// The slot of its view.
    #[inline]
    pub fn view(&self) -> u32 {
        self.0[offset_of!(Descriptor, view) / size_of::<u32>()].load(Relaxed)
    }

    /// The class of its sampler.
    #[inline]
    pub fn sampler_class(&self) -> SamplerClass {
        bytemuck::cast(self.0[offset_of!(Descriptor, sampler.class) / size_of::<u32>()].load(Relaxed))
    }
}

impl From<Descriptor> for DescriptorCell {
    #[inline]
    fn from(descriptor: Descriptor) -> Self {
        Self(bytemuck::cast::<_, [u32; WORDS]>(descriptor).map(AtomicU32::new))
    }
}

impl Clone for DescriptorCell {
    fn clone(&self) -> Self {
        self.get().into()
    }
}

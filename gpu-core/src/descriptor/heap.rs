//! How the bindings of a shader are found in descriptor heaps, after `VK_EXT_descriptor_heap`.

use super::{Descriptor, Sampler};

/// A range of a buffer that holds descriptors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heap {
    /// Its device address.
    pub address: u64,
    /// Its bytes.
    pub size: u32,
}

/// Which of the two heaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeapKind {
    /// That of buffers and images.
    Resources,
    /// That of samplers.
    Samplers,
}

impl HeapKind {
    /// The size of one of its descriptors.
    pub const fn descriptor_bytes(self) -> u32 {
        match self {
            Self::Resources => size_of::<Descriptor>() as u32,
            Self::Samplers => size_of::<Sampler>() as u32,
        }
    }
}

/// Where a number is read. All offsets are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// It is zero.
    Zero,
    /// In the push constants.
    Pushed(u32),
    /// In memory.
    Indirect {
        /// Where the push constants hold its device address.
        pointer: u32,
        /// Added to that address.
        offset: u64,
    },
    /// In the data of the shader's entry in a binding table.
    InRecord(u32),
}

/// Which bits of a word are an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexBits {
    /// All of them.
    All,
    /// The low 20, where the word also names a sampler.
    Image,
    /// The high 12, where the word also names an image.
    Sampler,
}

impl IndexBits {
    /// The index in `word`.
    pub fn of(self, word: u32) -> u32 {
        match self {
            Self::All => word,
            Self::Image => word & 0xf_ffff,
            Self::Sampler => word >> 20,
        }
    }
}

/// Where the elements of a binding lie in a heap: at `offset + index * index_stride + element * array_stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapPlace {
    /// The part that is constant.
    pub offset: u64,
    /// Where the index is read.
    pub index: Number,
    /// Which bits of it count.
    pub bits: IndexBits,
    /// The bytes for each step of the index.
    pub index_stride: u32,
    /// The bytes for each element. With none, each element has an index of its own, in the word after the last one's.
    pub array_stride: Option<u32>,
}

impl HeapPlace {
    /// All the descriptors of a heap.
    pub fn whole(heap: HeapKind) -> Self {
        let array_stride = Some(heap.descriptor_bytes());
        Self { offset: 0, index: Number::Zero, bits: IndexBits::All, index_stride: 0, array_stride }
    }
}

/// Where the samplers of a binding come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SamplerSource {
    /// The heap of samplers.
    Heap(HeapPlace),
    /// The words of one [`Sampler`].
    Embedded([u32; size_of::<Sampler>() / 4]),
}

/// Where a binding comes from. All offsets are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeapSource {
    /// Descriptors in the heap of resources, samplers, or both.
    Descriptors(Option<HeapPlace>, Option<SamplerSource>),
    /// A buffer that is the bytes of a heap, from the sum of an offset and a number on.
    HeapData(HeapKind, u32, Number),
    /// A buffer that is the push constants, from an offset on.
    PushData(u32),
    /// A buffer that is the data of the shader's entry in a binding table, from an offset on.
    RecordData(u32),
    /// A buffer or an acceleration structure, by its device address.
    Address(Number),
}

impl HeapSource {
    /// The numbers that it reads.
    pub fn numbers(self) -> [Number; 2] {
        let index = |place: Option<HeapPlace>| place.map_or(Number::Zero, |place| place.index);
        match self {
            Self::Descriptors(resources, Some(SamplerSource::Heap(samplers))) => [index(resources), samplers.index],
            Self::Descriptors(resources, _) => [index(resources), Number::Zero],
            Self::HeapData(_, _, number) | Self::Address(number) => [number, Number::Zero],
            Self::PushData(_) => [Number::Zero; 2],
            Self::RecordData(offset) => [Number::InRecord(offset), Number::Zero],
        }
    }
}

//! Finds the descriptors of a binding in the heaps, while a table is made. Whatever lies outside its buffer reads as zero.

use super::bindings::Bindings;
use crate::interface::Resource;
use crate::routine::resources::{Elements, LongArray};
use bytemuck::Pod;
use gpu_core::arena::{Arena, BLOCK_BYTES, Cursor};
use gpu_core::descriptor::heap::{Heap, HeapKind, HeapPlace, HeapSource, Number, SamplerSource};
use gpu_core::descriptor::{Descriptor, DescriptorCell};
use gpu_core::directory::Directory;
use gpu_core::memory::Span;
use gpu_core::{Error, Result};

/// The most elements of an array in which each has its own index. All of them are copied.
const MAX_LISTED: u32 = (BLOCK_BYTES / size_of::<Descriptor>()) as u32;

/// Work is marked as running in the directory while a table is made, so what it resolves stays in place.
pub(super) struct Heaps<'a> {
    directory: &'a Directory,
    heaps: [Heap; 2],
    push_constants: &'a [u8],
    shader_record: u64,
}

impl<'a> Heaps<'a> {
    pub fn new(directory: &'a Directory, bindings: &'a impl Bindings) -> Self {
        let push_constants = bindings.push_constants();
        Self { directory, heaps: bindings.heaps(), push_constants, shader_record: bindings.shader_record() }
    }

    fn pushed<T: Pod>(&self, offset: u32) -> T {
        let bytes = self.push_constants.get(offset as usize..offset as usize + size_of::<T>());
        bytes.map_or(T::zeroed(), bytemuck::pod_read_unaligned)
    }

    /// The memory from a number on, unless it is pushed.
    fn memory_of(&self, number: Number) -> Span {
        match number {
            Number::Indirect { pointer, offset } => {
                self.directory.resolve(self.pushed(pointer)).clamped(offset, u64::MAX)
            }
            Number::InRecord(offset) => self.directory.resolve(self.shader_record).clamped(offset.into(), u64::MAX),
            Number::Zero | Number::Pushed(_) => Span::EMPTY,
        }
    }

    /// A number, or in memory the one that lies `skipped` numbers further on.
    fn read<T: Pod>(&self, number: Number, skipped: u32) -> T {
        if let Number::Pushed(offset) = number {
            return self.pushed(offset);
        }
        let size = size_of::<T>() as u64;
        let memory = self.memory_of(number).clamped(size * u64::from(skipped), size);
        if memory.len() == size_of::<T>() {
            // SAFETY: the bytes are in range and stay in place, and any bits are a number.
            unsafe { memory.start().cast::<T>().read_unaligned() }
        } else {
            T::zeroed()
        }
    }

    /// The descriptors of a heap, from an element on.
    ///
    /// A sampler there is only the start of a descriptor. The rest of that is a neighbour or padding, and is harmless.
    fn elements(&self, kind: HeapKind, place: HeapPlace, element: u32) -> Elements {
        let Heap { address, size } = self.heaps[kind as usize];
        let index = place.bits.of(self.read(place.index, if place.array_stride.is_some() { 0 } else { element }));
        let offset = (u64::from(index) * u64::from(place.index_stride))
            .saturating_add(u64::from(element) * u64::from(place.array_stride.unwrap_or(0)))
            .saturating_add(place.offset);
        let memory = self.directory.resolve(address).clamped(0, size.into()).clamped(offset, u64::MAX);
        let first = memory.start().cast::<DescriptorCell>().cast_const();
        let Some(rest) = (memory.len() as u32).checked_sub(kind.descriptor_bytes()).filter(|_| first.is_aligned())
        else {
            return Elements::of(&[]);
        };
        let stride = place.array_stride.unwrap_or(0) / kind.descriptor_bytes() * kind.descriptor_bytes();
        Elements { first, last: rest.checked_div(stride).unwrap_or(0), stride }
    }

    fn stored(&self, kind: HeapKind, place: HeapPlace, element: u32) -> Descriptor {
        // SAFETY: there is always a first, in memory that stays in place or in its padding, and any bits are a descriptor.
        unsafe { &*self.elements(kind, place, element).first }.get()
    }

    fn descriptor(&self, source: HeapSource, element: u32) -> Descriptor {
        match source {
            HeapSource::Descriptors(resources, samplers) => {
                let resource =
                    resources.map(|place| self.stored(HeapKind::Resources, place, element)).unwrap_or_default();
                match samplers {
                    Some(SamplerSource::Heap(place)) => {
                        resource.with_sampler(self.stored(HeapKind::Samplers, place, element).sampler)
                    }
                    Some(SamplerSource::Embedded(words)) => resource.with_sampler(bytemuck::cast(words)),
                    None => resource,
                }
            }
            HeapSource::HeapData(kind, offset, number) => {
                let Heap { address, size } = self.heaps[kind as usize];
                let offset = u64::from(offset) + u64::from(self.read::<u32>(number, 0));
                Descriptor::of_buffer(address, u64::from(size).saturating_sub(offset)).moved(offset)
            }
            HeapSource::RecordData(offset) => Descriptor::of_buffer(self.shader_record, u64::MAX).moved(offset.into()),
            HeapSource::Address(number) => Descriptor::of_buffer(self.read(number, 0), u64::MAX),
            HeapSource::PushData(_) => Descriptor::default(),
        }
    }

    fn copies(&self, source: HeapSource, count: u32, arena: &Arena, cursor: &mut Cursor) -> Result<Elements> {
        let first = cursor.reserve::<DescriptorCell>(arena, count as usize)?;
        for element in 0..count {
            // SAFETY: there is room for `count`.
            unsafe { first.add(element as usize).write(self.descriptor(source, element).into()) };
        }
        Ok(Elements { first, last: count - 1, stride: size_of::<Descriptor>() as u32 })
    }

    /// The elements of a long array at `place`. They stay in the heap, unless each has its own index.
    fn long(
        &self,
        (kind, place): (HeapKind, HeapPlace),
        declared: u32,
        arena: &Arena,
        cursor: &mut Cursor,
    ) -> Result<Elements> {
        if place.array_stride.is_none() {
            if declared > MAX_LISTED {
                return Err(Error::Invalid(format!(
                    "an array of {declared} indices into a heap; the limit is {MAX_LISTED}"
                )));
            }
            let listed = (self.memory_of(place.index).len() / size_of::<u32>()) as u32;
            let count = if declared == 0 { listed.clamp(1, MAX_LISTED) } else { declared };
            let source = match kind {
                HeapKind::Resources => HeapSource::Descriptors(Some(place), None),
                HeapKind::Samplers => HeapSource::Descriptors(None, Some(SamplerSource::Heap(place))),
            };
            return self.copies(source, count, arena, cursor);
        }
        Ok(self.elements(kind, place, 0))
    }

    /// What the table holds for a binding.
    #[inline(never)]
    pub fn entry(
        &self,
        source: HeapSource,
        resource: &Resource,
        arena: &Arena,
        cursor: &mut Cursor,
    ) -> Result<*const DescriptorCell> {
        if !LongArray::serves(resource) {
            return Ok(self.copies(source, resource.count, arena, cursor)?.first);
        }
        let only = self.copies(source, 1, arena, cursor)?;
        let mut array = LongArray { resources: only, samplers: only };
        if let HeapSource::Descriptors(Some(place), _) = source {
            array.resources = self.long((HeapKind::Resources, place), resource.count, arena, cursor)?;
        }
        if let HeapSource::Descriptors(_, Some(SamplerSource::Heap(place))) = source {
            array.samplers = self.long((HeapKind::Samplers, place), resource.count, arena, cursor)?;
            if let HeapSource::Descriptors(None, _) = source {
                array.resources = array.samplers;
            }
        }
        Ok(cursor.copy(arena, &[array])?.cast())
    }
}

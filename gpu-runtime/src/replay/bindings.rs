//! The descriptor sets and push constants that are bound while commands run.

use super::state::State;
use crate::execute::Executor;
use crate::{BindPoint, DescriptorSet, SetLayout};
use gpu_core::descriptor::heap::Heap;
use gpu_core::descriptor::{Descriptor, DescriptorCell};
use gpu_core::directory::Directory;
use gpu_core::footprint::EVERYWHERE;
use gpu_core::limits::{MAX_DESCRIPTOR_SETS, MAX_PUSH_CONSTANT_BYTES};
use gpu_core::memory::Span;
use gpu_core::vk::DescriptorType;
use gpu_shader::context::{Binding, Bindings};

#[derive(Clone, Copy, Default)]
enum Source<'a> {
    #[default]
    Nothing,
    Set(&'a DescriptorSet),
    /// It stays in place while the command buffer runs.
    Memory(&'a SetLayout, Span),
}

#[derive(Default)]
pub(super) struct BoundSet<'a> {
    source: Source<'a>,
    /// The dynamic buffers of a set with their offsets applied, or the inline blocks of one in memory.
    made: Vec<DescriptorCell>,
}

impl<'a> BoundSet<'a> {
    #[inline]
    pub fn bind(&mut self, set: &'a DescriptorSet, offsets: &[u32]) {
        self.source = Source::Set(set);
        self.made.clear();
        set.add_dynamic(offsets, &mut self.made);
    }

    /// `memory` is what the directory has at `address`.
    pub fn bind_memory(&mut self, layout: &'a SetLayout, address: u64, memory: Span) {
        self.source = Source::Memory(layout, memory.clamped(0, layout.memory_bytes()));
        self.made.clear();
        self.made.extend(layout.inline_blocks.iter().map(|block| {
            DescriptorCell::from(Descriptor::of_buffer(address, block.count.into()).moved(block.memory_offset))
        }));
    }

    pub fn unbind(&mut self) {
        self.source = Source::Nothing;
    }

    #[inline]
    fn binding(&self, number: u32) -> Option<Binding<'_>> {
        match self.source {
            Source::Set(set) => set.binding(number, &self.made),
            Source::Memory(layout, memory) => self.binding_in(layout, memory, number),
            Source::Nothing => None,
        }
    }

    fn binding_in(&self, layout: &SetLayout, memory: Span, number: u32) -> Option<Binding<'_>> {
        let binding = layout.binding(number)?;
        if binding.kind == DescriptorType::INLINE_UNIFORM_BLOCK {
            let position = layout.inline_blocks.iter().position(|block| block.number == number)?;
            return Some(Binding { descriptors: &self.made[position..=position], transient: true });
        }
        let own = memory.clamped(binding.memory_offset, u64::from(binding.count) * size_of::<Descriptor>() as u64);
        // SAFETY: the memory stays in place while the command buffer runs.
        Some(Binding { descriptors: unsafe { DescriptorCell::all_in(own) }, transient: false })
    }
}

/// What one bind point offers its shaders.
pub(super) struct Bound<'a> {
    sets: &'a [BoundSet<'a>; MAX_DESCRIPTOR_SETS],
    push_constants: &'a [u8; MAX_PUSH_CONSTANT_BYTES],
    heaps: &'a [Heap; 2],
    has_set_memory: bool,
}

impl<'a> Bound<'a> {
    #[inline]
    pub fn at(
        point: BindPoint,
        sets: &'a [[BoundSet<'a>; MAX_DESCRIPTOR_SETS]; BindPoint::COUNT],
        state: &'a State,
    ) -> Self {
        let State { push_constants, heaps, has_set_memory, .. } = state;
        let point = point as usize;
        Self { sets: &sets[point], push_constants: &push_constants[point], heaps, has_set_memory: *has_set_memory }
    }

    /// Waits for the work that writes what a table is made from. A shader that `maps_indirectly` may read anything.
    #[inline]
    pub fn wait_for_descriptors(&self, executor: &mut Executor, directory: &Directory, maps_indirectly: bool) {
        if maps_indirectly {
            return executor.wait_for_writers(|| [EVERYWHERE]);
        }
        if !self.has_set_memory && *self.heaps == [Heap::default(); 2] {
            return;
        }
        executor.wait_for_writers(|| {
            let heaps = self.heaps.iter().map(|heap| directory.buffer(heap.address, heap.size));
            let sets = self.sets.iter().filter_map(|set| match set.source {
                Source::Memory(_, memory) => Some(memory),
                Source::Set(_) | Source::Nothing => None,
            });
            heaps.chain(sets).map(Span::addresses)
        });
    }
}

impl Bindings for Bound<'_> {
    #[inline]
    fn binding(&self, set: u32, binding: u32) -> Binding<'_> {
        let bound = self.sets.get(set as usize).and_then(|set| set.binding(binding));
        bound.unwrap_or(Binding { descriptors: &[], transient: false })
    }

    #[inline]
    fn push_constants(&self) -> &[u8; MAX_PUSH_CONSTANT_BYTES] {
        self.push_constants
    }

    #[inline]
    fn lie_in_buffers(&self) -> bool {
        self.has_set_memory
    }

    fn heaps(&self) -> [Heap; 2] {
        *self.heaps
    }
}

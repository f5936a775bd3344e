//! Descriptor sets.

use super::set_layout::BindingLayout;
use super::{BindingDesc, Buffer, BufferView, ImageView, Memory, Sampler, SetLayout, invalid, try_collect};
use gpu_core::descriptor::Descriptor;
use gpu_core::hold::Hold;
use gpu_core::memory::Span;
use gpu_core::{Result, vk};
use gpu_shader::routine::resources::LongArray;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use vk::DescriptorType as Kind;

/// For each long array, by binding number: one descriptor of each pair of view and sampler classes in it.
pub(crate) type Classes = FxHashMap<u32, Vec<Descriptor>>;

/// A place in a set. An index past the end of the binding counts on through the following ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    /// The binding's number.
    pub binding: u32,
    /// The array index.
    pub index: u32,
}

impl Element {
    /// The element `steps` further on.
    pub fn after(self, steps: u32) -> Self {
        Self { index: self.index.saturating_add(steps), ..self }
    }
}

/// What a descriptor is set to.
#[derive(Clone, Copy, Debug)]
pub enum Resource<'a> {
    /// A uniform or storage buffer.
    Buffer {
        /// The bound buffer.
        buffer: &'a Buffer,
        /// The first byte.
        offset: u64,
        /// How many bytes, or `vk::WHOLE_SIZE`.
        range: u64,
    },
    /// An image, a sampler or both. The sampler is ignored where the layout has an immutable one.
    Image(Option<&'a ImageView>, Option<&'a Sampler>),
    /// A texel buffer.
    TexelBuffer(&'a BufferView),
    /// The device address of an acceleration structure.
    Structure(u64),
}

/// A descriptor with all that a copy of it needs.
#[derive(Clone, Copy, Debug)]
struct Contents {
    descriptor: Descriptor,
    /// From the descriptor's first byte to the end of its buffer: the room in which a dynamic offset moves.
    room: Span,
}

/// The resources behind the bindings of a layout. What was never written reads as zero.
pub struct DescriptorSet {
    pub(crate) layout: Arc<SetLayout>,
    descriptors: Vec<Descriptor>,
    dynamic: Vec<Contents>,
    inline_bytes: Option<Memory>,
    /// What each partially bound descriptor names. Empty until one is written.
    holds: Vec<Option<Hold>>,
    /// Found at the first use after a change, since a bindless set is too long to search for each draw.
    classes: Mutex<Option<Arc<Classes>>>,
}

impl DescriptorSet {
    /// A set that holds only the layout's immutable samplers. `variable_count` is that of a variable binding.
    pub fn new(layout: &Arc<SetLayout>, variable_count: u32) -> Result<Self> {
        let unwritten = Contents { descriptor: Descriptor::EMPTY, room: Span::EMPTY };
        let mut descriptors =
            try_collect(std::iter::repeat_n(Descriptor::EMPTY, layout.slots(variable_count) as usize))?;
        let present = descriptors.len() as u32;
        for &(place, sampler) in layout.immutable_samplers.iter().filter(|(place, _)| *place < present) {
            descriptors[place as usize].sampler = sampler;
        }
        let inline_bytes = (layout.inline_bytes > 0).then(|| Memory::new(layout.inline_bytes.into())).transpose()?;
        if let Some(memory) = &inline_bytes {
            for block in layout
                .bindings
                .iter()
                .filter(|b| b.kind == Kind::INLINE_UNIFORM_BLOCK && b.count > 0 && b.first < present)
            {
                descriptors[block.first as usize].buffer =
                    memory.span().clamped(block.first_byte.into(), block.count.into());
            }
        }
        let dynamic = try_collect(std::iter::repeat_n(unwritten, layout.dynamic_count as usize))?;
        Ok(Self {
            layout: layout.clone(),
            descriptors,
            dynamic,
            inline_bytes,
            holds: Vec::new(),
            classes: Mutex::default(),
        })
    }

    /// Takes the descriptors of an `earlier` push, if that had the same bindings.
    pub(crate) fn inherit(&mut self, earlier: &Self) {
        if self.layout.bindings == earlier.layout.bindings && self.inline_bytes.is_none() {
            self.descriptors.clone_from(&earlier.descriptors);
            self.holds.clone_from(&earlier.holds);
        }
    }

    /// The descriptors of a binding. A variable one may have fewer than its layout.
    #[inline]
    pub(crate) fn elements(&self, binding: &BindingLayout) -> &[Descriptor] {
        let rest = &self.descriptors[binding.first as usize..];
        &rest[..rest.len().min(BindingDesc::slots(binding.kind, binding.count) as usize)]
    }

    /// The classes of its long arrays, unless it is too short to have any.
    #[inline]
    pub(crate) fn classes(&self) -> Option<Arc<Classes>> {
        (self.descriptors.len() > LongArray::SHORT as usize)
            .then(|| self.classes.lock().get_or_insert_with(|| self.find_classes().into()).clone())
    }

    #[cold]
    fn find_classes(&self) -> Classes {
        let distinct = |binding: &BindingLayout| {
            let mut seen = FxHashSet::default();
            let firsts = self.elements(binding).iter().filter(|one| seen.insert((one.view(), one.sampler.class)));
            (binding.number, firsts.copied().collect())
        };
        self.layout
            .bindings
            .iter()
            .filter(|binding| self.elements(binding).len() > LongArray::SHORT as usize)
            .map(distinct)
            .collect()
    }

    /// How many dynamic offsets binding it takes.
    #[inline]
    pub fn dynamic_count(&self) -> usize {
        self.dynamic.len()
    }

    /// Whether the layout fixes the sampler at `at`.
    pub fn has_immutable_sampler(&self, at: Element) -> bool {
        self.layout.locate(at).is_ok_and(|(binding, _)| binding.has_immutable_samplers)
    }

    /// Sets one descriptor. A view must stay in place while work uses the set.
    pub fn write(&mut self, at: Element, resource: Resource) -> Result<()> {
        let (mut descriptor, mut room) = (Descriptor::EMPTY, Span::EMPTY);
        match resource {
            Resource::Buffer { buffer, offset, range } => {
                room = buffer.tail(offset);
                descriptor.buffer = room.clamped(0, range);
            }
            Resource::Image(view, sampler) => {
                descriptor.sampler = sampler.copied().unwrap_or(descriptor.sampler);
                if let Some(view) = view {
                    descriptor.set_texture(&view.texture);
                }
            }
            Resource::Structure(address) => descriptor.structure = address,
            Resource::TexelBuffer(view) => descriptor.set_texture(&view.0),
        }
        self.store(at, Contents { descriptor, room })
    }

    /// Sets bytes of inline blocks. The index of `at` counts bytes.
    pub fn write_inline(&mut self, mut at: Element, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let room = self.inline_rest(at)?.clamped(0, bytes.len() as u64);
            // SAFETY: the set owns these bytes, and `&mut self` says that no work reads them.
            unsafe { room.bytes_mut() }.copy_from_slice(&bytes[..room.len()]);
            (at, bytes) = (at.after(room.len() as u32), &bytes[room.len()..]);
        }
        Ok(())
    }

    /// The bytes from `at` to the end of its inline block; at least one.
    fn inline_rest(&self, at: Element) -> Result<Span> {
        let (binding, index) = self.layout.locate(at)?;
        match self.elements(&binding) {
            [block] if binding.kind == Kind::INLINE_UNIFORM_BLOCK => {
                Ok(block.buffer.clamped(index.into(), vk::WHOLE_SIZE))
            }
            _ => invalid(format!("binding {} of the descriptor set is no inline block", binding.number)),
        }
    }

    /// Copies `count` descriptors, or bytes of inline blocks, from `source`, or within this set if there is none.
    pub fn copy(&mut self, source: Option<&Self>, from: Element, to: Element, count: u32) -> Result<()> {
        if count > 0 && self.layout.locate(to)?.0.kind == Kind::INLINE_UNIFORM_BLOCK {
            return (0..count).try_for_each(|i| {
                // SAFETY: the set owns these bytes, and the device only reads them.
                let byte = unsafe { source.unwrap_or(self).inline_rest(from.after(i))?.bytes()[0] };
                self.write_inline(to.after(i), &[byte])
            });
        }
        (0..count).try_for_each(|i| self.store(to.after(i), source.unwrap_or(self).load(from.after(i))?))
    }

    /// The binding that holds the descriptor `at`, and the index in it.
    fn locate(&self, at: Element) -> Result<(BindingLayout, u32)> {
        let (binding, index) = self.layout.locate(at)?;
        if binding.kind == Kind::INLINE_UNIFORM_BLOCK || index as usize >= self.elements(&binding).len() {
            return invalid(format!("binding {} of the descriptor set has no descriptor {index}", binding.number));
        }
        Ok((binding, index))
    }

    fn load(&self, at: Element) -> Result<Contents> {
        let (binding, index) = self.locate(at)?;
        let descriptor = self.descriptors[(binding.first + index) as usize];
        let fixed = Contents { descriptor, room: descriptor.buffer };
        Ok(binding.first_dynamic.map_or(fixed, |first| self.dynamic[(first + index) as usize]))
    }

    fn store(&mut self, at: Element, mut contents: Contents) -> Result<()> {
        let (binding, index) = self.locate(at)?;
        let place = (binding.first + index) as usize;
        let mut replaced = None;
        if binding.is_partially_bound {
            if self.holds.is_empty() {
                self.holds = try_collect(std::iter::repeat_n(None, self.descriptors.len()))?;
            }
            replaced = std::mem::replace(&mut self.holds[place], contents.descriptor.hold());
            if self.holds[place].is_none() {
                contents.room = Span::EMPTY;
            }
        }
        let descriptor = &mut self.descriptors[place];
        if binding.has_immutable_samplers {
            contents.descriptor.sampler = descriptor.sampler;
        }
        *descriptor = contents.descriptor;
        if let Some(first) = binding.first_dynamic {
            self.dynamic[(first + index) as usize] = contents;
        }
        if self.descriptors.len() > LongArray::SHORT as usize {
            // Work that uses other elements may be running.
            *self.classes.lock() = None;
        }
        replaced.into_iter().for_each(gpu_core::address::retire);
        Ok(())
    }

    /// The dynamic buffers, moved by `offsets` and cut at the end of their buffers.
    #[inline]
    pub(crate) fn moved_by(&self, offsets: &[u32]) -> impl Iterator<Item = Descriptor> {
        self.dynamic.iter().zip(offsets).map(|(&Contents { mut descriptor, room }, &offset)| {
            descriptor.buffer = room.clamped(offset.into(), descriptor.buffer.len() as u64);
            descriptor
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn desc(binding: u32, kind: Kind, count: u32) -> BindingDesc {
        BindingDesc { binding, kind, count, flags: Default::default(), immutable_samplers: Vec::new() }
    }

    fn at(binding: u32, index: u32) -> Element {
        Element { binding, index }
    }

    fn sampler(max_lod: f32) -> Sampler {
        Sampler::new(&vk::SamplerCreateInfo::default().max_lod(max_lod)).unwrap()
    }

    #[test]
    fn an_update_runs_on_into_the_next_binding() {
        let descs = vec![desc(900, Kind::SAMPLER, 2), desc(3, Kind::SAMPLER, 1), desc(4, Kind::SAMPLER, 0)];
        let mut set = DescriptorSet::new(&SetLayout::new(descs).unwrap(), 0).unwrap();
        set.write(at(3, 2), Resource::Image(None, Some(&sampler(5.0)))).unwrap();
        assert_eq!(set.load(at(900, 1)).unwrap().descriptor.sampler.max_lod, 5.0);
        assert!(set.write(at(3, 3), Resource::Image(None, None)).is_err());
        assert!(set.write(at(0, 0), Resource::Image(None, None)).is_err());
    }

    #[test]
    fn immutable_samplers_survive_writes_and_copies() {
        let fixed = BindingDesc { immutable_samplers: vec![sampler(1.0)], ..desc(0, Kind::COMBINED_IMAGE_SAMPLER, 1) };
        let layout = SetLayout::new(vec![fixed, desc(1, Kind::COMBINED_IMAGE_SAMPLER, 1)]).unwrap();
        let mut set = DescriptorSet::new(&layout, 0).unwrap();
        (0..2).for_each(|binding| set.write(at(binding, 0), Resource::Image(None, Some(&sampler(2.0)))).unwrap());
        set.copy(None, at(1, 0), at(0, 0), 1).unwrap();
        assert_eq!([0, 1].map(|i| set.descriptors[i].sampler.max_lod), [1.0, 2.0]);
    }

    #[test]
    fn inline_bytes_run_on_into_the_next_block() {
        let layout = SetLayout::new([0, 1, 2].map(|i| desc(i, Kind::INLINE_UNIFORM_BLOCK, 4)).into()).unwrap();
        let mut set = DescriptorSet::new(&layout, 0).unwrap();
        set.write_inline(at(0, 2), &[1, 2, 3, 4]).unwrap();
        set.copy(None, at(0, 3), at(2, 1), 3).unwrap();
        // SAFETY: the set is alive and idle.
        let blocks = [0, 1, 2].map(|i| unsafe { set.descriptors[i].buffer.bytes() });
        assert_eq!(blocks, [[0, 0, 1, 2], [3, 4, 0, 0], [0, 2, 3, 4]]);
        assert!(
            set.write_inline(at(2, 2), &[0; 3]).is_err() && set.write(at(0, 0), Resource::Image(None, None)).is_err()
        );
    }

    #[test]
    fn a_variable_binding_ends_at_its_count_and_knows_its_classes() {
        let layout = SetLayout::new(vec![BindingDesc {
            flags: vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT,
            ..desc(7, Kind::SAMPLER, 500_000)
        }])
        .unwrap();
        let mut set = DescriptorSet::new(&layout, 100).unwrap();
        assert_eq!(set.classes().unwrap()[&7].len(), 1);
        let linear = Sampler::new(&vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR)).unwrap();
        set.write(at(7, 99), Resource::Image(None, Some(&linear))).unwrap();
        assert_eq!(set.classes().unwrap()[&7].len(), 2);
        assert!(set.write(at(7, 100), Resource::Image(None, None)).is_err());
    }

    #[test]
    fn dynamic_offsets_stop_at_the_end_of_the_buffer() {
        let (memory, mut buffer) = (Memory::new(256).unwrap(), Buffer::new(100).unwrap());
        buffer.bind(memory.span(), 0).unwrap();
        let layout = SetLayout::new(vec![desc(0, Kind::STORAGE_BUFFER_DYNAMIC, 3)]).unwrap();
        let mut set = DescriptorSet::new(&layout, 0).unwrap();
        set.write(at(0, 0), Resource::Buffer { buffer: &buffer, offset: 16, range: 32 }).unwrap();
        set.copy(None, at(0, 0), at(0, 1), 2).unwrap();
        let moved: Vec<_> = set.moved_by(&[16, 64, u32::MAX]).map(|descriptor| descriptor.buffer).collect();
        assert_eq!(moved, [(32, 32), (80, 20), (100, 0)].map(|(offset, len)| memory.span().clamped(offset, len)));
    }
}

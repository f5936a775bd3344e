//! Descriptor sets and their layouts.
//!
//! A set is one array, ordered by binding number. An update that runs past the end of a binding thus goes on in the
//! next, as the specification's "consecutive binding updates" ask.

use super::{Buffer, BufferView, ImageView, Sampler, invalid, try_collect};
use gpu_core::descriptor::Descriptor;
use gpu_core::memory::Span;
use gpu_core::{Error, Result, vk};
use std::sync::Arc;

/// One binding of a [`SetLayout`].
#[derive(Clone, Debug)]
pub struct BindingDesc {
    /// The number that shaders use.
    pub binding: u32,
    /// What it holds.
    pub kind: vk::DescriptorType,
    /// How many elements.
    pub count: u32,
    /// One for each element, or none.
    pub immutable_samplers: Vec<Sampler>,
}

/// Where a binding lies in a set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BindingLayout {
    number: u32,
    pub first: u32,
    pub count: u32,
    /// Its first element's place among the set's dynamic buffers.
    pub first_dynamic: Option<u32>,
    has_immutable_samplers: bool,
}

/// The shape of a descriptor set.
#[derive(Debug)]
pub struct SetLayout {
    bindings: Vec<BindingLayout>,
    blank: Vec<Descriptor>,
    dynamic_count: u32,
}

impl SetLayout {
    /// The most descriptors in one set.
    pub const MAX_DESCRIPTORS: u32 = 1 << 20;

    /// Lays out `descs`, which may come in any order.
    pub fn new(mut descs: Vec<BindingDesc>) -> Result<Arc<Self>> {
        use vk::DescriptorType as Kind;
        descs.sort_by_key(|desc| desc.binding);
        if let Some(pair) = descs.windows(2).find(|pair| pair[0].binding == pair[1].binding) {
            return invalid(format!("a descriptor set layout has binding {} twice", pair[0].binding));
        }
        let total: u64 = descs.iter().map(|desc| u64::from(desc.count)).sum();
        if total > Self::MAX_DESCRIPTORS.into() {
            return invalid(format!("a set of {total} descriptors; the limit is {}", Self::MAX_DESCRIPTORS));
        }
        let blank = try_collect(std::iter::repeat_n(Descriptor::EMPTY, total as usize))?;
        let (mut layout, mut first) = (Self { bindings: Vec::new(), blank, dynamic_count: 0 }, 0);
        for BindingDesc { binding: number, kind, count, immutable_samplers } in descs {
            if count > 0 && !(Kind::SAMPLER..=Kind::INPUT_ATTACHMENT).contains(&kind) {
                return Err(Error::Unsupported(format!("the descriptor type {kind:?}")));
            }
            let is_dynamic = matches!(kind, Kind::UNIFORM_BUFFER_DYNAMIC | Kind::STORAGE_BUFFER_DYNAMIC);
            let first_dynamic = is_dynamic.then_some(layout.dynamic_count);
            let has_immutable_samplers = !immutable_samplers.is_empty();
            layout.bindings.push(BindingLayout { number, first, count, first_dynamic, has_immutable_samplers });
            let elements = &mut layout.blank[first as usize..][..count as usize];
            elements.iter_mut().zip(immutable_samplers).for_each(|(element, sampler)| element.sampler = sampler);
            layout.dynamic_count += if is_dynamic { count } else { 0 };
            first += count;
        }
        Ok(Arc::new(layout))
    }

    #[inline]
    fn position(&self, number: u32) -> Option<usize> {
        // Nearly every layout numbers its bindings from 0 with no gap.
        match self.bindings.get(number as usize) {
            Some(binding) if binding.number == number => Some(number as usize),
            _ => self.bindings.binary_search_by_key(&number, |binding| binding.number).ok(),
        }
    }

    #[inline]
    pub(crate) fn binding(&self, number: u32) -> Option<&BindingLayout> {
        self.position(number).map(|position| &self.bindings[position])
    }

    /// The binding that holds `at`, and the index in it.
    fn locate(&self, at: Element) -> Result<(BindingLayout, u32)> {
        let mut index = at.index;
        for binding in self.position(at.binding).map_or(&[][..], |position| &self.bindings[position..]) {
            if index < binding.count {
                return Ok((*binding, index));
            }
            index -= binding.count;
        }
        invalid(format!("the descriptor set has no element {} of binding {}", at.index, at.binding))
    }
}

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
}

/// A descriptor with all that a copy of it needs.
#[derive(Clone, Copy, Debug)]
struct Contents {
    descriptor: Descriptor,
    /// From the descriptor's first byte to the end of its buffer: the room in which a dynamic offset moves.
    room: Span,
}

/// The resources behind the bindings of a layout. What was never written reads as zero.
#[derive(Debug)]
pub struct DescriptorSet {
    pub(crate) layout: Arc<SetLayout>,
    pub(crate) descriptors: Vec<Descriptor>,
    dynamic: Vec<Contents>,
}

impl DescriptorSet {
    /// A set that holds only the layout's immutable samplers.
    pub fn new(layout: &Arc<SetLayout>) -> Result<Self> {
        let unwritten = Contents { descriptor: Descriptor::EMPTY, room: Span::EMPTY };
        Ok(Self {
            layout: layout.clone(),
            descriptors: try_collect(layout.blank.iter().copied())?,
            dynamic: try_collect(std::iter::repeat_n(unwritten, layout.dynamic_count as usize))?,
        })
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
            Resource::TexelBuffer(view) => descriptor.set_texture(&view.0),
        }
        self.store(at, Contents { descriptor, room })
    }

    /// Copies `count` descriptors from `source`, or within this set if there is none.
    pub fn copy(&mut self, source: Option<&Self>, from: Element, to: Element, count: u32) -> Result<()> {
        (0..count).try_for_each(|i| self.store(to.after(i), source.unwrap_or(self).load(from.after(i))?))
    }

    fn load(&self, at: Element) -> Result<Contents> {
        let (binding, index) = self.layout.locate(at)?;
        let descriptor = self.descriptors[(binding.first + index) as usize];
        let fixed = Contents { descriptor, room: descriptor.buffer };
        Ok(binding.first_dynamic.map_or(fixed, |first| self.dynamic[(first + index) as usize]))
    }

    fn store(&mut self, at: Element, mut contents: Contents) -> Result<()> {
        let (binding, index) = self.layout.locate(at)?;
        let descriptor = &mut self.descriptors[(binding.first + index) as usize];
        if binding.has_immutable_samplers {
            contents.descriptor.sampler = descriptor.sampler;
        }
        *descriptor = contents.descriptor;
        if let Some(first) = binding.first_dynamic {
            self.dynamic[(first + index) as usize] = contents;
        }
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
    use crate::raw::Memory;
    use vk::DescriptorType as Kind;

    fn desc(binding: u32, kind: Kind, count: u32) -> BindingDesc {
        BindingDesc { binding, kind, count, immutable_samplers: Vec::new() }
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
        let mut set = DescriptorSet::new(&SetLayout::new(descs).unwrap()).unwrap();
        set.write(at(3, 2), Resource::Image(None, Some(&sampler(5.0)))).unwrap();
        assert_eq!(set.load(at(900, 1)).unwrap().descriptor.sampler.max_lod, 5.0);
        assert!(set.write(at(3, 3), Resource::Image(None, None)).is_err());
        assert!(set.write(at(0, 0), Resource::Image(None, None)).is_err());
    }

    #[test]
    fn immutable_samplers_survive_writes_and_copies() {
        let fixed = BindingDesc { immutable_samplers: vec![sampler(1.0)], ..desc(0, Kind::COMBINED_IMAGE_SAMPLER, 1) };
        let layout = SetLayout::new(vec![fixed, desc(1, Kind::COMBINED_IMAGE_SAMPLER, 1)]).unwrap();
        let mut set = DescriptorSet::new(&layout).unwrap();
        (0..2).for_each(|binding| set.write(at(binding, 0), Resource::Image(None, Some(&sampler(2.0)))).unwrap());
        set.copy(None, at(1, 0), at(0, 0), 1).unwrap();
        assert_eq!([0, 1].map(|i| set.descriptors[i].sampler.max_lod), [1.0, 2.0]);
    }

    #[test]
    fn dynamic_offsets_stop_at_the_end_of_the_buffer() {
        let (memory, mut buffer) = (Memory::new(256).unwrap(), Buffer::new(100).unwrap());
        buffer.bind(memory.span(), 0).unwrap();
        let layout = SetLayout::new(vec![desc(0, Kind::STORAGE_BUFFER_DYNAMIC, 3)]).unwrap();
        let mut set = DescriptorSet::new(&layout).unwrap();
        set.write(at(0, 0), Resource::Buffer { buffer: &buffer, offset: 16, range: 32 }).unwrap();
        set.copy(None, at(0, 0), at(0, 1), 2).unwrap();
        let moved: Vec<_> = set.moved_by(&[16, 64, u32::MAX]).map(|descriptor| descriptor.buffer).collect();
        assert_eq!(moved, [(32, 32), (80, 20), (100, 0)].map(|(offset, len)| memory.span().clamped(offset, len)));
    }
}

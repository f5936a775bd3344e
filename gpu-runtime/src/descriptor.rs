//! Descriptor sets.
//!
//! Threads may write different elements of one set at once, and may write elements that running work does not use. Each
//! element is a cell that holds only slots of the directory, so that needs no lock, and shaders read a set in place.

use super::set_layout::BindingLayout;
use super::{BindingDesc, Buffer, BufferView, ImageView, Sampler, SetLayout, invalid};
use crate::set_layout::Element;
use gpu_core::descriptor::{Descriptor, DescriptorCell};
use gpu_core::memory::Span;
use gpu_core::{Error, Result, vk};
use gpu_shader::context::Binding;
use std::sync::Arc;
use vk::DescriptorType as Kind;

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
    /// An image that shaders may write.
    StorageImage(&'a ImageView),
    /// A texel buffer.
    TexelBuffer(&'a BufferView),
    /// The device address of an acceleration structure.
    Structure(u64),
}

impl Resource<'_> {
    /// What shaders read.
    pub fn descriptor(self) -> Descriptor {
        match self {
            Self::Buffer { buffer, offset, range } => buffer.descriptor(offset, range),
            Self::Image(view, sampler) => {
                Descriptor::of_view(view.map_or(0, ImageView::slot)).with_sampler(sampler.copied().unwrap_or_default())
            }
            Self::StorageImage(view) => Descriptor::of_view(view.storage_slot()),
            Self::TexelBuffer(view) => Descriptor::of_view(view.0.slot()),
            Self::Structure(address) => Descriptor::of_buffer(address, 0),
        }
    }
}

/// The resources behind the bindings of a layout. What was never written reads as zero.
pub struct DescriptorSet {
    layout: Arc<SetLayout>,
    descriptors: Vec<DescriptorCell>,
    /// The bytes of all inline blocks.
    inline_bytes: Option<Buffer>,
}

impl DescriptorSet {
    /// A set that holds only the layout's immutable samplers. `variable_count` is that of a variable binding.
    pub fn new(layout: &Arc<SetLayout>, variable_count: u32) -> Result<Self> {
        let count = layout.slots(variable_count) as usize;
        // The pages of a long set cost nothing until they are written.
        let descriptors = bytemuck::allocation::try_zeroed_vec::<DescriptorCell>(count)
            .map_err(|()| Error::OutOfMemory((count * size_of::<Descriptor>()) as u64))?;
        let has_inline_bytes = layout.inline_bytes > 0;
        let inline_bytes = has_inline_bytes.then(|| Buffer::zeroed(&layout.directory, layout.inline_bytes.into()));
        let set = Self { layout: layout.clone(), descriptors, inline_bytes: inline_bytes.transpose()? };
        for &(place, sampler) in &layout.immutable_samplers {
            set.descriptors.get(place as usize).inspect(|cell| cell.set(Descriptor::default().with_sampler(sampler)));
        }
        if let Some(bytes) = &set.inline_bytes {
            for block in &layout.inline_blocks {
                let descriptor = bytes.descriptor(block.first_byte.into(), block.count.into());
                set.elements(block).iter().for_each(|cell| cell.set(descriptor));
            }
        }
        Ok(set)
    }

    /// Takes the descriptors of an `earlier` push, if that had the same bindings.
    pub(crate) fn inherit(&mut self, earlier: &Self) {
        let [own, other] = [&self.layout, &earlier.layout];
        if own.bindings == other.bindings
            && own.immutable_samplers == other.immutable_samplers
            && self.inline_bytes.is_none()
        {
            self.descriptors.clone_from_slice(&earlier.descriptors);
        }
    }

    /// The descriptors of a binding. A variable one may have fewer than its layout.
    #[inline]
    fn elements(&self, binding: &BindingLayout) -> &[DescriptorCell] {
        let rest = &self.descriptors[binding.first as usize..];
        &rest[..rest.len().min(BindingDesc::slots(binding.kind, binding.count) as usize)]
    }

    /// What shaders find at binding `number`, given the result of [`Self::add_dynamic`].
    #[inline]
    pub(crate) fn binding<'a>(&'a self, number: u32, dynamic: &'a [DescriptorCell]) -> Option<Binding<'a>> {
        let binding = self.layout.binding(number)?;
        let own = self.elements(binding);
        let descriptors = binding.first_dynamic.map_or(own, |first| &dynamic[first as usize..][..own.len()]);
        Some(Binding { descriptors, transient: binding.first_dynamic.is_some() })
    }

    /// How many dynamic offsets binding it takes.
    #[inline]
    pub fn dynamic_count(&self) -> usize {
        self.layout.dynamic_places.len()
    }

    /// Whether the layout fixes the sampler at `at`.
    pub fn has_immutable_sampler(&self, at: Element) -> bool {
        self.layout.locate(at).is_ok_and(|(binding, _)| binding.has_immutable_samplers)
    }

    /// Sets one descriptor.
    pub fn write(&self, at: Element, resource: Resource) -> Result<()> {
        self.store(at, resource.descriptor())
    }

    /// Sets bytes of inline blocks. The index of `at` counts bytes.
    ///
    /// # Safety
    /// Nothing else reads or writes those bytes.
    pub unsafe fn write_inline(&self, mut at: Element, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let room = self.inline_rest(at)?.clamped(0, bytes.len() as u64);
            // SAFETY: the set owns these bytes, and the caller keeps all others off them.
            unsafe { room.bytes_mut() }.copy_from_slice(&bytes[..room.len()]);
            at = at.after(room.len() as u32);
            bytes = &bytes[room.len()..];
        }
        Ok(())
    }

    /// The bytes from `at` to the end of its inline block; at least one.
    fn inline_rest(&self, at: Element) -> Result<Span> {
        let (binding, index) = self.layout.locate(at)?;
        match &self.inline_bytes {
            Some(bytes) if binding.kind == Kind::INLINE_UNIFORM_BLOCK && !self.elements(&binding).is_empty() => {
                Ok(bytes.memory().clamped((binding.first_byte + index).into(), (binding.count - index).into()))
            }
            _ => invalid(format!("binding {} of the descriptor set is no inline block", binding.number)),
        }
    }

    /// Copies `count` descriptors, or bytes of inline blocks, from `source`, which may be this set.
    ///
    /// # Safety
    /// Of inline blocks, nothing else uses the bytes that are written, or writes those that are read.
    pub unsafe fn copy(&self, source: &Self, from: Element, to: Element, count: u32) -> Result<()> {
        let is_inline = count > 0 && self.layout.locate(to)?.0.kind == Kind::INLINE_UNIFORM_BLOCK;
        for step in 0..count {
            if is_inline {
                let bytes = source.inline_rest(from.after(step))?;
                // SAFETY: `bytes` has at least one, which nobody writes, and the caller has the target to itself.
                unsafe { self.write_inline(to.after(step), &[bytes.start().read()])? };
            } else {
                self.store(to.after(step), source.locate(from.after(step))?.1.get())?;
            }
        }
        Ok(())
    }

    /// The descriptor `at`, and the binding that holds it.
    fn locate(&self, at: Element) -> Result<(BindingLayout, &DescriptorCell)> {
        let (binding, index) = self.layout.locate(at)?;
        match self.elements(&binding).get(index as usize) {
            Some(cell) if binding.kind != Kind::INLINE_UNIFORM_BLOCK => Ok((binding, cell)),
            _ => invalid(format!("binding {} of the descriptor set has no descriptor {index}", binding.number)),
        }
    }

    fn store(&self, at: Element, descriptor: Descriptor) -> Result<()> {
        let (binding, cell) = self.locate(at)?;
        cell.set(if binding.has_immutable_samplers { descriptor.with_sampler(cell.get().sampler) } else { descriptor });
        Ok(())
    }

    /// Adds the dynamic buffers to `moved`, each moved by its offset.
    #[inline]
    pub(crate) fn add_dynamic(&self, offsets: &[u32], moved: &mut Vec<DescriptorCell>) {
        let descriptors = self.layout.dynamic_places.iter().map(|&place| self.descriptors[place as usize].get());
        moved.extend(
            descriptors.zip(offsets).map(|(descriptor, &offset)| DescriptorCell::from(descriptor.moved(offset.into()))),
        );
    }
}

#[cfg(test)]
mod tests;

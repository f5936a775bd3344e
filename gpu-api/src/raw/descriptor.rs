//! Descriptor sets.
//!
//! Threads may write different elements of one set at once, and may write elements that running work does not use.
//! So each element is a cell of its own. Where that can meet a reader, the writer holds the set's lock and the queue
//! reads a [`Snapshot`] that was taken under it. Only shaders read a long array in place.

use super::set_layout::BindingLayout;
use super::{BindingDesc, Buffer, BufferView, ImageView, Memory, Sampler, SetLayout, invalid, try_collect};
use gpu_core::descriptor::Descriptor;
use gpu_core::hold::Hold;
use gpu_core::memory::Span;
use gpu_core::{Result, vk};
use gpu_raster::Binding;
use gpu_shader::routine::resources::LongArray;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;
use std::sync::Arc;
use vk::DescriptorType as Kind;

const SHORT: usize = LongArray::SHORT as usize;

/// What the queue needs of a set between two writes.
#[derive(Default)]
pub(crate) struct Snapshot {
    /// For each long array, by binding number: one descriptor of each pair of view and sampler classes in it.
    classes: FxHashMap<u32, Vec<Descriptor>>,
    /// The first elements of the bindings that may change in use, each from [`BindingLayout::first_copy`] on.
    copies: Vec<Descriptor>,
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

/// What the elements of a set have in common.
#[derive(Default)]
struct Common {
    /// What each partially bound descriptor names. Empty until one is written.
    holds: Vec<Option<Hold>>,
    /// Taken at the first use after a change, since a bindless set is too long to search for each draw.
    snapshot: Option<Arc<Snapshot>>,
}

/// The resources behind the bindings of a layout. What was never written reads as zero.
pub struct DescriptorSet {
    layout: Arc<SetLayout>,
    descriptors: Vec<Cell<Descriptor>>,
    dynamic: Vec<Cell<Contents>>,
    inline_bytes: Option<Memory>,
    /// Whether the set has a long array, or a binding that may change in use.
    needs_snapshot: bool,
    common: Mutex<Common>,
}

// SAFETY: a cell is written through `&self` only by the `unsafe` methods, whose callers keep others off that element.
unsafe impl Sync for DescriptorSet {}

impl DescriptorSet {
    /// A set that holds only the layout's immutable samplers. `variable_count` is that of a variable binding.
    pub fn new(layout: &Arc<SetLayout>, variable_count: u32) -> Result<Self> {
        let unwritten = Contents { descriptor: Descriptor::EMPTY, room: Span::EMPTY };
        let mut descriptors =
            try_collect(std::iter::repeat_n(Cell::new(Descriptor::EMPTY), layout.slots(variable_count) as usize))?;
        let present = descriptors.len() as u32;
        for &(place, sampler) in layout.immutable_samplers.iter().filter(|(place, _)| *place < present) {
            descriptors[place as usize].get_mut().sampler = sampler;
        }
        let inline_bytes = (layout.inline_bytes > 0).then(|| Memory::new(layout.inline_bytes.into())).transpose()?;
        if let Some(memory) = &inline_bytes {
            for block in layout
                .bindings
                .iter()
                .filter(|b| b.kind == Kind::INLINE_UNIFORM_BLOCK && b.count > 0 && b.first < present)
            {
                descriptors[block.first as usize].get_mut().buffer =
                    memory.span().clamped(block.first_byte.into(), block.count.into());
            }
        }
        let dynamic = try_collect(std::iter::repeat_n(Cell::new(unwritten), layout.dynamic_count as usize))?;
        let needs_snapshot = descriptors.len() > SHORT || layout.changes_in_use;
        Ok(Self {
            layout: layout.clone(),
            descriptors,
            dynamic,
            inline_bytes,
            needs_snapshot,
            common: Mutex::default(),
        })
    }

    /// Takes the descriptors of an `earlier` push, if that had the same bindings.
    pub(crate) fn inherit(&mut self, earlier: &mut Self) -> Result<()> {
        if self.layout.bindings == earlier.layout.bindings && self.inline_bytes.is_none() {
            self.descriptors.clone_from(&earlier.descriptors);
            self.common.get_mut().holds = try_collect(earlier.common.get_mut().holds.iter().cloned())?;
        }
        Ok(())
    }

    /// The descriptors of a binding. A variable one may have fewer than its layout.
    #[inline]
    fn elements(&self, binding: &BindingLayout) -> &[Cell<Descriptor>] {
        let rest = &self.descriptors[binding.first as usize..];
        &rest[..rest.len().min(BindingDesc::slots(binding.kind, binding.count) as usize)]
    }

    /// The snapshot that [`Self::binding`] needs, if it needs one.
    #[inline]
    pub(crate) fn snapshot(&self) -> Option<Arc<Snapshot>> {
        let take = || Arc::new(self.take_snapshot());
        self.needs_snapshot.then(|| self.common.lock().snapshot.get_or_insert_with(take).clone())
    }

    /// The set's lock is held.
    #[cold]
    fn take_snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot::default();
        for binding in &self.layout.bindings {
            let elements = self.elements(binding).iter().map(Cell::get);
            if binding.first_copy.is_some() {
                snapshot.copies.extend(elements.clone().take(SHORT));
            }
            if elements.len() > SHORT {
                let mut seen = FxHashSet::default();
                let firsts = elements.filter(|one| seen.insert((one.view(), one.sampler.class)));
                snapshot.classes.insert(binding.number, firsts.collect());
            }
        }
        snapshot
    }

    /// What shaders find at binding `number`, given the set's `snapshot` and the result of [`Self::add_dynamic`].
    ///
    /// # Safety
    /// During `'a`, only bindings that may change in use are written.
    #[inline]
    pub(crate) unsafe fn binding<'a>(
        &'a self,
        number: u32,
        snapshot: Option<&'a Snapshot>,
        dynamic: &'a [Descriptor],
    ) -> Option<Binding<'a>> {
        let binding = self.layout.binding(number)?;
        let cells = self.elements(binding);
        let in_place = std::ptr::from_ref(cells) as *const [Descriptor];
        let descriptors = match (binding.first_dynamic, binding.first_copy) {
            (Some(first), _) => &dynamic[first as usize..][..cells.len()],
            (None, Some(first)) => &snapshot?.copies[first as usize..][..cells.len().min(SHORT)],
            // SAFETY: a cell is laid out as its contents, and the caller keeps writers off this binding.
            (None, None) => unsafe { &*in_place },
        };
        let classes = snapshot.and_then(|snapshot| snapshot.classes.get(&number));
        Some(Binding {
            descriptors,
            changing: (descriptors.len() < cells.len()).then_some(in_place),
            transient: binding.first_dynamic.is_some() || binding.first_copy.is_some(),
            classes: classes.map_or(descriptors, Vec::as_slice),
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
        // SAFETY: `&mut self` keeps all others off the set.
        unsafe { self.write_shared(at, resource) }
    }

    /// As [`Self::write`], while other threads may use other elements.
    ///
    /// # Safety
    /// No other thread writes the element or copies from it. Work that has bound the set is running only if the
    /// binding may change in use.
    pub unsafe fn write_shared(&self, at: Element, resource: Resource) -> Result<()> {
        let mut descriptor = Descriptor::EMPTY;
        let mut room = Span::EMPTY;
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
        // SAFETY: the caller has this element to itself.
        unsafe { self.store(at, Contents { descriptor, room }) }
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
            (at, bytes) = (at.after(room.len() as u32), &bytes[room.len()..]);
        }
        Ok(())
    }

    /// The bytes from `at` to the end of its inline block; at least one.
    fn inline_rest(&self, at: Element) -> Result<Span> {
        let (binding, index) = self.layout.locate(at)?;
        match self.elements(&binding) {
            [block] if binding.kind == Kind::INLINE_UNIFORM_BLOCK => {
                Ok(block.get().buffer.clamped(index.into(), vk::WHOLE_SIZE))
            }
            _ => invalid(format!("binding {} of the descriptor set is no inline block", binding.number)),
        }
    }

    /// Copies `count` descriptors, or bytes of inline blocks, from `source`, which may be this set.
    ///
    /// # Safety
    /// As [`Self::write_shared`] for each target, and no other thread writes what is copied.
    pub unsafe fn copy(&self, source: &Self, from: Element, to: Element, count: u32) -> Result<()> {
        let is_inline = count > 0 && self.layout.locate(to)?.0.kind == Kind::INLINE_UNIFORM_BLOCK;
        for step in 0..count {
            if is_inline {
                let bytes = source.inline_rest(from.after(step))?;
                // SAFETY: `bytes` has at least one, which nobody writes, and the caller has the target to itself.
                unsafe { self.write_inline(to.after(step), &[bytes.start().read()])? };
            } else {
                let contents = source.load(from.after(step))?;
                // SAFETY: the caller has the target to itself.
                unsafe { self.store(to.after(step), contents)? };
            }
        }
        Ok(())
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
        let descriptor = self.descriptors[(binding.first + index) as usize].get();
        let fixed = Contents { descriptor, room: descriptor.buffer };
        Ok(binding.first_dynamic.map_or(fixed, |first| self.dynamic[(first + index) as usize].get()))
    }

    /// # Safety
    /// As [`Self::write_shared`].
    unsafe fn store(&self, at: Element, mut contents: Contents) -> Result<()> {
        let (binding, index) = self.locate(at)?;
        let place = (binding.first + index) as usize;
        if binding.has_immutable_samplers {
            contents.descriptor.sampler = self.descriptors[place].get().sampler;
        }
        let mut hold = None;
        if binding.is_partially_bound {
            hold = contents.descriptor.hold();
            if hold.is_none() {
                contents.room = Span::EMPTY;
            }
        }
        let mut common = (self.needs_snapshot || binding.is_partially_bound).then(|| self.common.lock());
        let mut replaced = None;
        if let Some(Common { holds, snapshot }) = common.as_deref_mut() {
            *snapshot = None;
            if binding.is_partially_bound {
                if holds.is_empty() {
                    *holds = try_collect(std::iter::repeat_n(None, self.descriptors.len()))?;
                }
                replaced = std::mem::replace(&mut holds[place], hold);
            }
        }
        self.descriptors[place].set(contents.descriptor);
        if let Some(first) = binding.first_dynamic {
            self.dynamic[(first + index) as usize].set(contents);
        }
        drop(common);
        if let Some(replaced) = replaced {
            gpu_core::address::retire(replaced);
        }
        Ok(())
    }

    /// Adds the dynamic buffers to `moved`, each moved by its offset and cut at the end of its buffer.
    #[inline]
    pub(crate) fn add_dynamic(&self, offsets: &[u32], moved: &mut Vec<Descriptor>) {
        let _writers_wait = (self.layout.changes_in_use && !offsets.is_empty()).then(|| self.common.lock());
        moved.extend(self.dynamic.iter().zip(offsets).map(|(cell, &offset)| {
            let Contents { mut descriptor, room } = cell.get();
            descriptor.buffer = room.clamped(offset.into(), descriptor.buffer.len() as u64);
            descriptor
        }));
    }
}

#[cfg(test)]
mod tests;

//! The layouts of descriptor sets.
//!
//! A set is one array, ordered by binding number. An update that runs past the end of a binding thus goes on in the
//! next, as the specification's "consecutive binding updates" ask.

use super::{Sampler, invalid};
use gpu_core::descriptor::Descriptor;
use gpu_core::directory::Directory;
use gpu_core::{Error, Result, vk};
use std::sync::Arc;
use vk::DescriptorType as Kind;

/// One binding of a [`SetLayout`].
#[derive(Clone, Debug)]
pub struct BindingDesc {
    /// The number that shaders use.
    pub binding: u32,
    /// What it holds.
    pub kind: Kind,
    /// How many elements; of an inline block, how many bytes.
    pub count: u32,
    /// Of these it only matters whether each set picks its own count, up to `count`, as the last one may. Any
    /// binding may be partially bound, or change in use.
    pub flags: vk::DescriptorBindingFlags,
    /// One for each element, or none.
    pub immutable_samplers: Vec<Sampler>,
}

impl BindingDesc {
    /// The descriptors that `count` elements of `kind` take. An inline block has one, which points at its bytes.
    pub fn slots(kind: Kind, count: u32) -> u32 {
        if kind == Kind::INLINE_UNIFORM_BLOCK { count.min(1) } else { count }
    }
}

/// Where a binding lies in a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BindingLayout {
    pub number: u32,
    pub kind: Kind,
    pub first: u32,
    pub count: u32,
    /// Its first element's place among the set's dynamic buffers.
    pub first_dynamic: Option<u32>,
    /// Where its bytes start among the set's inline bytes.
    pub first_byte: u32,
    /// Where it starts in a set that lies in a buffer.
    pub memory_offset: u64,
    pub has_immutable_samplers: bool,
}

/// The shape of a descriptor set.
pub struct SetLayout {
    pub(super) directory: Arc<Directory>,
    pub(super) bindings: Vec<BindingLayout>,
    /// Each with its place in the set.
    pub(super) immutable_samplers: Vec<(u32, Sampler)>,
    /// The place of each dynamic buffer in the set.
    pub(super) dynamic_places: Vec<u32>,
    pub(super) inline_blocks: Vec<BindingLayout>,
    pub(super) inline_bytes: u32,
    memory_bytes: u64,
    is_variable: bool,
}

impl SetLayout {
    /// The most descriptors in one set.
    pub const MAX_DESCRIPTORS: u32 = 1 << 20;
    /// The most dynamic buffers of each of the two kinds.
    pub const MAX_DYNAMIC_BUFFERS: u32 = 256;
    /// The most bytes of an inline block.
    pub const MAX_INLINE_BYTES: u32 = 4096;

    /// Whether a set can have these bindings, each a kind and a count.
    pub fn fits(bindings: impl Iterator<Item = (Kind, u32)>) -> Result<()> {
        let (mut total, mut dynamic) = (0, 0);
        for (kind, count) in bindings.filter(|binding| binding.1 > 0) {
            match kind {
                Kind::INLINE_UNIFORM_BLOCK if count > Self::MAX_INLINE_BYTES => {
                    return invalid(format!(
                        "an inline block of {count} bytes; the limit is {}",
                        Self::MAX_INLINE_BYTES
                    ));
                }
                Kind::UNIFORM_BUFFER_DYNAMIC | Kind::STORAGE_BUFFER_DYNAMIC => dynamic += u64::from(count),
                Kind::INLINE_UNIFORM_BLOCK | Kind::ACCELERATION_STRUCTURE_KHR | Kind::MUTABLE_EXT => {}
                _ if (Kind::SAMPLER..=Kind::INPUT_ATTACHMENT).contains(&kind) => {}
                _ => return Err(Error::Unsupported(format!("the descriptor type {kind:?}"))),
            }
            total += u64::from(BindingDesc::slots(kind, count));
        }
        let limits = [
            (total, "descriptors", Self::MAX_DESCRIPTORS),
            (dynamic, "dynamic buffers", 2 * Self::MAX_DYNAMIC_BUFFERS),
        ];
        match limits.into_iter().find(|&(count, _, limit)| count > limit.into()) {
            Some((count, what, limit)) => invalid(format!("a set of {count} {what}; the limit is {limit}")),
            None => Ok(()),
        }
    }

    /// Lays out `descs`, which may come in any order.
    pub fn new(directory: &Arc<Directory>, mut descs: Vec<BindingDesc>) -> Result<Arc<Self>> {
        descs.sort_by_key(|desc| desc.binding);
        if let Some(pair) = descs.windows(2).find(|pair| pair[0].binding == pair[1].binding) {
            return invalid(format!("a descriptor set layout has binding {} twice", pair[0].binding));
        }
        Self::fits(descs.iter().map(|desc| (desc.kind, desc.count)))?;
        let mut layout = Self {
            directory: directory.clone(),
            bindings: Vec::new(),
            immutable_samplers: Vec::new(),
            dynamic_places: Vec::new(),
            inline_blocks: Vec::new(),
            inline_bytes: 0,
            memory_bytes: 0,
            is_variable: false,
        };
        let mut first = 0;
        for BindingDesc { binding: number, kind, count, flags, immutable_samplers } in descs {
            let is_dynamic = matches!(kind, Kind::UNIFORM_BUFFER_DYNAMIC | Kind::STORAGE_BUFFER_DYNAMIC);
            layout.bindings.push(BindingLayout {
                number,
                kind,
                first,
                count,
                first_dynamic: is_dynamic.then_some(layout.dynamic_places.len() as u32),
                first_byte: layout.inline_bytes,
                memory_offset: layout.memory_bytes,
                has_immutable_samplers: !immutable_samplers.is_empty(),
            });
            layout.immutable_samplers.extend((first..first + count).zip(immutable_samplers));
            if is_dynamic {
                layout.dynamic_places.extend(first..first + count);
            }
            if kind == Kind::INLINE_UNIFORM_BLOCK {
                layout.inline_bytes = layout.inline_bytes.saturating_add(count.next_multiple_of(16));
                layout.inline_blocks.extend(layout.bindings.last());
                layout.memory_bytes += u64::from(count).next_multiple_of(size_of::<Descriptor>() as u64);
            } else {
                layout.memory_bytes += u64::from(count) * size_of::<Descriptor>() as u64;
            }
            layout.is_variable = flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT) && !is_dynamic;
            first += BindingDesc::slots(kind, count);
        }
        Ok(Arc::new(layout))
    }

    /// The bytes of a set that lies in a buffer, with all elements of a variable binding.
    pub fn memory_bytes(&self) -> u64 {
        self.memory_bytes
    }

    /// Where a binding starts in such a set.
    pub fn memory_offset(&self, binding: u32) -> Option<u64> {
        self.binding(binding).map(|binding| binding.memory_offset)
    }

    /// The descriptors of a set whose variable binding, if it has one, has `variable_count` elements.
    pub(super) fn slots(&self, variable_count: u32) -> u32 {
        self.bindings.last().map_or(0, |last| {
            last.first
                + BindingDesc::slots(
                    last.kind,
                    if self.is_variable { variable_count.min(last.count) } else { last.count },
                )
        })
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
    pub(super) fn locate(&self, at: Element) -> Result<(BindingLayout, u32)> {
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

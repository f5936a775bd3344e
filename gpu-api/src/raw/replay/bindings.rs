//! The descriptor sets and push constants that are bound while commands run.

use crate::raw::DescriptorSet;
use gpu_core::descriptor::Descriptor;
use gpu_core::limits::{MAX_DESCRIPTOR_SETS, MAX_PUSH_CONSTANT_BYTES};
use gpu_raster::{Binding, Bindings};

#[derive(Default)]
pub(super) struct BoundSet<'a> {
    set: Option<&'a DescriptorSet>,
    /// The set's dynamic buffers with their offsets applied.
    dynamic: Vec<Descriptor>,
}

impl<'a> BoundSet<'a> {
    #[inline]
    pub fn bind(&mut self, set: &'a DescriptorSet, offsets: &[u32]) {
        self.set = Some(set);
        self.dynamic.clear();
        self.dynamic.extend(set.moved_by(offsets));
    }

    pub fn unbind(&mut self) {
        self.set = None;
    }

    #[inline]
    fn binding(&self, number: u32) -> Option<Binding<'_>> {
        let set = self.set?;
        let binding = set.layout.binding(number)?;
        let (all, first) = match binding.first_dynamic {
            Some(first) => (&self.dynamic, first),
            None => (&set.descriptors, binding.first),
        };
        let descriptors = &all[first as usize..][..binding.count as usize];
        Some(Binding { descriptors, transient: binding.first_dynamic.is_some(), classes: descriptors })
    }
}

/// What one bind point offers its shaders.
pub(super) struct Bound<'a> {
    pub sets: &'a [BoundSet<'a>; MAX_DESCRIPTOR_SETS],
    pub push_constants: &'a [u8; MAX_PUSH_CONSTANT_BYTES],
}

impl Bindings for Bound<'_> {
    #[inline]
    fn binding(&self, set: u32, binding: u32) -> Binding<'_> {
        let bound = self.sets.get(set as usize).and_then(|set| set.binding(binding));
        bound.unwrap_or(Binding { descriptors: &[], transient: false, classes: &[] })
    }

    #[inline]
    fn push_constants(&self) -> &[u8; MAX_PUSH_CONSTANT_BYTES] {
        self.push_constants
    }
}

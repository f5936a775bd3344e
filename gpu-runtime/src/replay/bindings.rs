//! The descriptor sets and push constants that are bound while commands run.

use crate::{BindPoint, DescriptorSet};
use gpu_core::descriptor::DescriptorCell;
use gpu_core::limits::{MAX_DESCRIPTOR_SETS, MAX_PUSH_CONSTANT_BYTES};
use gpu_shader::context::{Binding, Bindings};

#[derive(Default)]
pub(super) struct BoundSet<'a> {
    set: Option<&'a DescriptorSet>,
    /// The set's dynamic buffers with their offsets applied.
    dynamic: Vec<DescriptorCell>,
}

impl<'a> BoundSet<'a> {
    #[inline]
    pub fn bind(&mut self, set: &'a DescriptorSet, offsets: &[u32]) {
        self.set = Some(set);
        self.dynamic.clear();
        set.add_dynamic(offsets, &mut self.dynamic);
    }

    pub fn unbind(&mut self) {
        self.set = None;
    }

    #[inline]
    fn binding(&self, number: u32) -> Option<Binding<'_>> {
        self.set?.binding(number, &self.dynamic)
    }
}

/// What one bind point offers its shaders.
pub(super) struct Bound<'a> {
    sets: &'a [BoundSet<'a>; MAX_DESCRIPTOR_SETS],
    push_constants: &'a [u8; MAX_PUSH_CONSTANT_BYTES],
}

impl<'a> Bound<'a> {
    #[inline]
    pub fn at(
        point: BindPoint,
        sets: &'a [[BoundSet<'a>; MAX_DESCRIPTOR_SETS]; BindPoint::COUNT],
        push_constants: &'a [[u8; MAX_PUSH_CONSTANT_BYTES]; BindPoint::COUNT],
    ) -> Self {
        Self { sets: &sets[point as usize], push_constants: &push_constants[point as usize] }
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
}

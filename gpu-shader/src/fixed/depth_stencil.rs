//! The depth and stencil tests of one sample, after "Fragment Operations" in the Vulkan specification.

use super::compare;
use crate::ir::{Builder, Value};
use gpu_core::state::{DynamicValues, StencilFace, StencilValues};
use gpu_core::vk::StencilOp;
use std::mem::offset_of;

/// The stencil state of the face that each lane sees.
pub struct Stencil<'a> {
    b: &'a Builder,
    faces: [StencilFace; 2],
    is_front: Value,
    reference: Value,
    compare_mask: Value,
    write_mask: Value,
}

impl<'a> Stencil<'a> {
    /// `values` points at the draw's `DynamicValues`, whose reference yields to one that a shader `exported`.
    pub fn new(
        b: &'a Builder,
        faces: [StencilFace; 2],
        values: Value,
        is_front: Value,
        exported: Option<Value>,
    ) -> Self {
        let field = |offset: usize| {
            let of_face = |face: usize| {
                b.field(values, offset_of!(DynamicValues, stencil) + face * size_of::<StencilValues>() + offset)
            };
            b.and(b.select(is_front, of_face(0), of_face(1)), 0xff)
        };
        let reference = exported.map_or_else(|| field(offset_of!(StencilValues, reference)), |own| b.and(own, 0xff));
        let compare_mask = field(offset_of!(StencilValues, compare_mask));
        Self { b, faces, is_front, reference, compare_mask, write_mask: field(offset_of!(StencilValues, write_mask)) }
    }

    fn by_face(&self, of: impl Fn(&StencilFace) -> Value) -> Value {
        self.b.select(self.is_front, of(&self.faces[0]), of(&self.faces[1]))
    }

    /// Whether the test passes over the stored value `old`.
    pub fn test(&self, old: Value) -> Value {
        let b = self.b;
        self.by_face(|face| {
            compare(b, face.compare, b.and(self.reference, self.compare_mask), b.and(old, self.compare_mask), false)
        })
    }

    fn apply(&self, op: StencilOp, old: Value) -> Value {
        let b = self.b;
        match op {
            StencilOp::ZERO => b.word(0),
            StencilOp::REPLACE => self.reference,
            StencilOp::INCREMENT_AND_CLAMP => b.smin(b.iadd(old, 1), 0xff),
            StencilOp::DECREMENT_AND_CLAMP => b.smax(b.isub(old, 1), 0),
            StencilOp::INVERT => b.not(old),
            StencilOp::INCREMENT_AND_WRAP => b.iadd(old, 1),
            StencilOp::DECREMENT_AND_WRAP => b.isub(old, 1),
            _ => old,
        }
    }

    /// What a covered sample stores, given the outcomes of both tests.
    pub fn update(&self, old: Value, stencil_passed: Value, depth_passed: Value) -> Value {
        let b = self.b;
        let new = self.by_face(|face| {
            let passed = b.select(depth_passed, self.apply(face.pass, old), self.apply(face.depth_fail, old));
            b.select(stencil_passed, passed, self.apply(face.fail, old))
        });
        b.xor(old, b.and(b.xor(new, old), self.write_mask))
    }
}

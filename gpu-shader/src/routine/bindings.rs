//! Reads a shader's table from generated code.

use super::resources::{BINDINGS_OFFSET, LongArray};
use crate::Shader;
use crate::environment::Lookup;
use crate::ir::{Address, Builder, Memory, Value};
use gpu_core::descriptor::Descriptor;
use std::mem::offset_of;

/// The table of one shader.
#[derive(Clone, Copy)]
pub struct Bindings<'a> {
    pub b: &'a Builder,
    pub shader: &'a Shader,
    /// A pointer to the table.
    pub table: Value,
}

impl<'a> Bindings<'a> {
    /// A pointer to the `Environment`.
    pub fn environment(&self) -> Value {
        self.b.pointer_field(self.table, 0)
    }

    pub fn lookup(&self) -> Lookup<'a> {
        Lookup::new(self.b, self.environment())
    }

    /// A pointer to the first descriptor of a binding, and the index of its last.
    pub fn elements(&self, binding: u16) -> (Value, Value) {
        let b = self.b;
        let resource = &self.shader.interface().bindings[usize::from(binding)];
        let entry =
            b.pointer_field(self.table, BINDINGS_OFFSET + usize::from(binding) * size_of::<*const Descriptor>());
        match LongArray::serves(resource) {
            true => (b.pointer_field(entry, offset_of!(LongArray, first)), b.field(entry, offset_of!(LongArray, last))),
            false => (entry, b.word(resource.count - 1)),
        }
    }

    /// Where a field of each lane's descriptor lies. An element that the binding lacks stands for its last.
    pub fn field(&self, binding: u16, element: Value, field: usize) -> Address {
        let b = self.b;
        let (first, last) = self.elements(binding);
        let offset = b.imul(b.umin(element, last), size_of::<Descriptor>() as u32);
        b.trusted(first, b.iadd(offset, field as u32), Memory::Constant)
    }

    /// A pointer to the descriptor of a uniform element.
    pub fn descriptor(&self, binding: u16, element: Value) -> Value {
        // Lane 0 speaks for all, so that even an element that is not uniform gives one valid descriptor.
        let at = self.field(binding, self.b.permute(element, 0), 0);
        self.b.offset(at.base, at.offset)
    }

    /// The slot of the view of a uniform element.
    pub fn view(&self, binding: u16, element: Value) -> Value {
        self.b.field(self.descriptor(binding, element), offset_of!(Descriptor, view))
    }
}

//! Reads a shader's table from generated code.

use super::resources::{BINDINGS_OFFSET, Elements, LongArray};
use crate::Shader;
use crate::environment::Lookup;
use crate::ir::{Address, Builder, Memory, Value};
use gpu_core::descriptor::Descriptor;
use gpu_core::descriptor::heap::HeapSource;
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

    /// The descriptors that hold a field of a binding: a pointer to the first, the index of the last, and their stride.
    pub fn elements(&self, binding: u16, field: usize) -> [Value; 3] {
        let b = self.b;
        let interface = self.shader.interface();
        let resource = &interface.bindings[usize::from(binding)];
        let entry =
            b.pointer_field(self.table, BINDINGS_OFFSET + usize::from(binding) * size_of::<*const Descriptor>());
        let adjacent = b.word(size_of::<Descriptor>() as u32);
        if !LongArray::serves(resource) {
            return [entry, b.word(resource.count - 1), adjacent];
        }
        let has_heaps = !interface.heap_sources.is_empty();
        let is_apart = has_heaps && field == offset_of!(Descriptor, sampler);
        let start = if is_apart { offset_of!(LongArray, samplers) } else { offset_of!(LongArray, resources) };
        let stride = if has_heaps { b.field(entry, start + offset_of!(Elements, stride)) } else { adjacent };
        [
            b.pointer_field(entry, start + offset_of!(Elements, first)),
            b.field(entry, start + offset_of!(Elements, last)),
            stride,
        ]
    }

    /// Where a field of each lane's descriptor lies. An element that the binding lacks stands for its last.
    pub fn field(&self, binding: u16, element: Value, field: usize) -> Address {
        let b = self.b;
        let [first, last, stride] = self.elements(binding, field);
        b.trusted(first, b.iadd(b.imul(b.umin(element, last), stride), field as u32), Memory::Constant)
    }

    /// A pointer to a field of the descriptor of a uniform element.
    pub fn uniform_field(&self, binding: u16, element: Value, field: usize) -> Value {
        // Lane 0 speaks for all, so that even an element that is not uniform gives one valid descriptor.
        let at = self.field(binding, self.b.permute(element, 0), field);
        self.b.offset(at.base, at.offset)
    }

    /// A pointer to the descriptor of a uniform element, to read anything but its sampler.
    pub fn descriptor(&self, binding: u16, element: Value) -> Value {
        let [first, last, stride] = self.elements(binding, offset_of!(Descriptor, view));
        self.b.offset(first, self.b.imul(self.b.umin(self.b.permute(element, 0), last), stride))
    }

    /// A pointer to the push constants.
    pub fn push_constants(&self) -> Value {
        self.b.offset(self.table, self.shader.push_constant_offset() as u32)
    }

    /// The start and the length of the buffer of a uniform element.
    pub fn buffer(&self, binding: u16, element: Value) -> (Value, Value) {
        let interface = self.shader.interface();
        match interface.heap_sources.get(usize::from(binding)) {
            Some(&HeapSource::PushData(offset)) => {
                let offset = offset.min(interface.push_constant_bytes);
                (self.b.offset(self.push_constants(), offset), self.b.word(interface.push_constant_bytes - offset))
            }
            _ => self.lookup().buffer(self.descriptor(binding, element)),
        }
    }

    /// The slot of the view of a uniform element.
    pub fn view(&self, binding: u16, element: Value) -> Value {
        self.b.field(self.descriptor(binding, element), offset_of!(Descriptor, view))
    }
}

//! Descriptor heaps that a shader indexes itself.
//!
//! Each is two bindings: a uniform buffer with its bytes, and then an array of its descriptors.

use super::handles::Handle;
use super::limits::MAX_BINDINGS;
use super::parse::Instruction;
use super::pointer::{Location, Place, Pointer, Region};
use super::state::Reader;
use super::types::{Kind, TypeId};
use crate::interface::{Resource, ResourceKind};
use crate::ir::Memory;
use gpu_core::Result;
use gpu_core::descriptor::heap::HeapKind;
use spirv::BuiltIn;

impl Reader<'_> {
    pub(super) fn declare_heap(&mut self, ty: TypeId, builtin: BuiltIn) -> Result<Pointer> {
        let (set, kind) = match builtin {
            BuiltIn::ResourceHeapEXT => (Resource::HEAP_SETS[0], ResourceKind::StorageBuffer),
            BuiltIn::SamplerHeapEXT => (Resource::HEAP_SETS[1], ResourceKind::Sampler),
            other => invalid!("the builtin {other:?} is no heap"),
        };
        let bindings = &mut self.interface.bindings;
        ensure!(bindings.len() + 2 <= MAX_BINDINGS, "the bindings pass the limit of {MAX_BINDINGS}");
        let handle = Handle { binding: bindings.len() as u16, element: self.b.word(0) };
        let name = Some(format!("{builtin:?}"));
        let bytes =
            Resource { name, set, binding: 0, count: 1, kind: ResourceKind::UniformBuffer, min_bytes: 0, image: None };
        bindings.extend([bytes.clone(), Resource { binding: 1, count: 0, kind, ..bytes }]);
        Ok(self.start_of_buffer(ty, Region::Buffer(handle), Memory::Constant))
    }

    /// The descriptor at `pointer`, if that points into a heap.
    pub(super) fn heap_element(&self, pointer: &Pointer) -> Option<Handle> {
        let Place::Memory(Location { region: Region::Buffer(bytes), offset, .. }) = pointer.place else { return None };
        let resource = &self.interface.bindings[usize::from(bytes.binding)];
        let position = Resource::HEAP_SETS.iter().position(|&set| set == resource.set && resource.binding == 0)?;
        let size = [HeapKind::Resources, HeapKind::Samplers][position].descriptor_bytes();
        Some(Handle { binding: bytes.binding + 1, element: self.b.shr(offset, size.ilog2()) })
    }

    /// The descriptor that `pointer` names, in a binding or in a heap, if its type is that of one.
    pub(super) fn descriptor_at(&self, pointer: &Pointer) -> Option<Handle> {
        match (&pointer.place, &self.types[pointer.ty].kind) {
            (&Place::Handle(handle), _) => Some(handle),
            (_, Kind::Image(_) | Kind::Sampler | Kind::Scene) => self.heap_element(pointer),
            _ => None,
        }
    }

    /// `OpBufferPointerEXT`.
    pub(super) fn buffer_in_heap(&mut self, inst: Instruction) -> Result<()> {
        let Some(handle) = self.heap_element(&self.pointer(inst.word(2)?)?) else {
            invalid!("%{} does not point into a heap", inst.word(2)?)
        };
        let is_storage = matches!(self.types[self.result_type(inst)?].kind, Kind::Address(_));
        let memory = if is_storage { Memory::Shared } else { Memory::Constant };
        self.bind_pointer(inst, self.start_of_buffer(self.pointee(inst)?, Region::Buffer(handle), memory))
    }
}

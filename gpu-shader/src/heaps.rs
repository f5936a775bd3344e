//! Shaders that find their bindings in descriptor heaps.

use crate::Shader;
use crate::interface::{Resource, ResourceKind};
use crate::shader::Data;
use gpu_core::descriptor::heap::{HeapKind, HeapPlace, HeapSource, Number, SamplerSource};
use gpu_core::limits::MAX_PUSH_CONSTANT_BYTES;
use gpu_core::{Error, Result};
use std::sync::Arc;

/// The source of a binding that stands for a whole heap.
fn whole_heap(resource: &Resource) -> Option<HeapSource> {
    let position = Resource::HEAP_SETS.iter().position(|&set| set == resource.set)?;
    Some(match ([HeapKind::Resources, HeapKind::Samplers][position], resource.kind) {
        (heap, ResourceKind::UniformBuffer) => HeapSource::HeapData(heap, 0, Number::Zero),
        (HeapKind::Resources, _) => HeapSource::Descriptors(Some(HeapPlace::whole(HeapKind::Resources)), None),
        (HeapKind::Samplers, _) => {
            HeapSource::Descriptors(None, Some(SamplerSource::Heap(HeapPlace::whole(HeapKind::Samplers))))
        }
    })
}

impl Shader {
    /// This shader, with the source that `find` gives for each binding. That is told whether it is declared read-only.
    pub fn with_heap_sources(&self, find: impl Fn(&Resource, bool) -> Option<HeapSource>) -> Result<Self> {
        let mut data = Data::clone(&self.0);
        let interface = &mut data.interface;
        for (index, resource) in (0..).zip(&interface.bindings) {
            let Resource { set, binding, .. } = *resource;
            let missing =
                || Error::Invalid(format!("binding {binding} of set {set} of the {self} has no mapping to a heap"));
            let is_read_only = interface.read_only_bindings.contains(&index);
            let source = whole_heap(resource).or_else(|| find(resource, is_read_only)).ok_or_else(missing)?;
            if let HeapSource::PushData(_) = source {
                if resource.kind != ResourceKind::UniformBuffer {
                    return Err(Error::Invalid(format!(
                        "push data is mapped to binding {binding} of set {set}, which is no uniform buffer"
                    )));
                }
                interface.push_constant_bytes = MAX_PUSH_CONSTANT_BYTES as u32;
            }
            interface.heap_sources.push(source);
        }
        Ok(Self(Arc::new(data)))
    }

    /// Whether its table depends on its entry in a binding table.
    pub fn maps_shader_record(&self) -> bool {
        self.heap_numbers().any(|number| matches!(number, Number::InRecord(_)))
    }

    /// Whether its table depends on memory besides the heaps.
    pub fn maps_indirectly(&self) -> bool {
        self.heap_numbers().any(|number| matches!(number, Number::Indirect { .. }))
    }

    fn heap_numbers(&self) -> impl Iterator<Item = Number> {
        self.interface().heap_sources.iter().flat_map(|source| source.numbers())
    }
}

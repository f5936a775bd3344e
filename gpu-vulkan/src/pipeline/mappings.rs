//! Reads how a shader's sets and bindings are mapped to descriptor heaps.

use crate::abi::{array, extension};
use crate::error::{Error, Result};
use crate::registry::heaps::{self, MappingInfo, resource_types, sources};
use crate::resource::new_sampler;
use bytemuck::{Pod, Zeroable};
use gpu_core::descriptor::Sampler;
use gpu_core::descriptor::heap::{HeapKind, HeapPlace, HeapSource, IndexBits, Number, SamplerSource};
use gpu_runtime::{Shader, ShaderResource as Resource, ShaderResourceKind as Kind};
use std::ffi::c_void;

/// The numbers of a mapping for one of the two heaps. What its source lacks is zero.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Side {
    heap_offset: u32,
    /// In the push data or the shader record.
    direct_offset: u32,
    address_offset: u32,
    index_stride: u32,
    array_stride: u32,
}

/// A mapping with no pointer in it, which a shader's binary can hold.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Mapping {
    set: u32,
    first_binding: u32,
    binding_count: u32,
    resource_mask: u32,
    source: u32,
    /// That of the binding, and that of the samplers of a combined one.
    sides: [Side; 2],
    is_combined: u32,
    has_embedded_sampler: u32,
    embedded_sampler: Sampler,
}

fn side(heap_offset: u32, [direct_offset, address_offset]: [u32; 2], [index_stride, array_stride]: [u32; 2]) -> Side {
    Side { heap_offset, direct_offset, address_offset, index_stride, array_stride }
}

impl Mapping {
    /// # Safety
    /// `info` follows valid usage.
    unsafe fn new(info: &heaps::Mapping) -> Result<Self> {
        let heaps::Mapping { set, first_binding, binding_count, resource_mask, source, .. } = *info;
        let only = |side: Side| ([side, Side::default()], 0, std::ptr::null());
        // SAFETY: the source says which member of the union is set.
        let (sides, is_combined, embedded) = unsafe {
            match (source, &info.data) {
                (sources::CONSTANT_OFFSET, heaps::SourceData { constant: own }) => {
                    let first = side(own.heap_offset, [0; 2], [0, own.array_stride]);
                    (
                        [first, side(own.sampler_heap_offset, [0; 2], [0, own.sampler_array_stride])],
                        0,
                        own.p_embedded_sampler,
                    )
                }
                (sources::PUSH_INDEX | sources::RECORD_INDEX, heaps::SourceData { direct: own }) => {
                    let first = side(own.heap_offset, [own.index_offset, 0], [own.index_stride, own.array_stride]);
                    let strides = [own.sampler_index_stride, own.sampler_array_stride];
                    let second = side(own.sampler_heap_offset, [own.sampler_index_offset, 0], strides);
                    ([first, second], own.is_combined, own.p_embedded_sampler)
                }
                (sources::INDIRECT_INDEX, heaps::SourceData { indirect: own }) => {
                    let first = side(
                        own.heap_offset,
                        [own.push_offset, own.address_offset],
                        [own.index_stride, own.array_stride],
                    );
                    let offsets = [own.sampler_push_offset, own.sampler_address_offset];
                    let second =
                        side(own.sampler_heap_offset, offsets, [own.sampler_index_stride, own.sampler_array_stride]);
                    ([first, second], own.is_combined, own.p_embedded_sampler)
                }
                (sources::INDIRECT_INDEX_ARRAY, heaps::SourceData { listed: own }) => {
                    let first = side(own.heap_offset, [own.push_offset, own.address_offset], [own.index_stride, 0]);
                    let offsets = [own.sampler_push_offset, own.sampler_address_offset];
                    let second = side(own.sampler_heap_offset, offsets, [own.sampler_index_stride, 0]);
                    ([first, second], own.is_combined, own.p_embedded_sampler)
                }
                (sources::HEAP_DATA, data) => only(side(data.two_offsets[0], [data.two_offsets[1], 0], [0; 2])),
                (sources::INDIRECT_ADDRESS, data) => only(side(0, data.two_offsets, [0; 2])),
                (..=sources::RECORD_ADDRESS, data) => only(side(0, [data.offset, 0], [0; 2])),
                _ => return Err(Error::unsupported(format!("the source {source} of a mapping to descriptor heaps"))),
            }
        };
        // SAFETY: the description of an embedded sampler is null or valid.
        let embedded = unsafe { embedded.as_ref().map(|info| new_sampler(info)) }.transpose()?;
        let has_embedded_sampler = embedded.is_some().into();
        let embedded_sampler = embedded.unwrap_or_default();
        Ok(Self {
            set,
            first_binding,
            binding_count,
            resource_mask,
            source,
            sides,
            is_combined,
            has_embedded_sampler,
            embedded_sampler,
        })
    }

    /// Where the binding that comes `steps` after the first lies. `indexed` is the side that has the index.
    fn place(&self, own: Side, indexed: Side, bits: IndexBits, steps: u32) -> HeapPlace {
        let is_listed = self.source == sources::INDIRECT_INDEX_ARRAY;
        let skipped = if is_listed { 4 * u64::from(steps) } else { 0 };
        let index = match self.source {
            sources::CONSTANT_OFFSET => Number::Zero,
            sources::PUSH_INDEX => Number::Pushed(indexed.direct_offset),
            sources::RECORD_INDEX => Number::InRecord(indexed.direct_offset),
            _ => {
                Number::Indirect { pointer: indexed.direct_offset, offset: u64::from(indexed.address_offset) + skipped }
            }
        };
        let offset = u64::from(own.heap_offset) + u64::from(steps) * u64::from(own.array_stride);
        HeapPlace {
            offset,
            index,
            bits,
            index_stride: own.index_stride,
            array_stride: (!is_listed).then_some(own.array_stride),
        }
    }

    fn descriptors(&self, kind: Kind, steps: u32) -> HeapSource {
        let [first, second] = self.sides;
        let whole = |side| self.place(side, side, IndexBits::All, steps);
        let sampler = |place| match self.has_embedded_sampler {
            0 => Some(SamplerSource::Heap(place)),
            _ => Some(SamplerSource::Embedded(bytemuck::cast(self.embedded_sampler))),
        };
        match kind {
            Kind::Sampler => HeapSource::Descriptors(None, sampler(whole(first))),
            Kind::CombinedImageSampler if self.is_combined != 0 => {
                let image = self.place(first, first, IndexBits::Image, steps);
                HeapSource::Descriptors(Some(image), sampler(self.place(second, first, IndexBits::Sampler, steps)))
            }
            Kind::CombinedImageSampler => HeapSource::Descriptors(Some(whole(first)), sampler(whole(second))),
            _ => HeapSource::Descriptors(Some(whole(first)), None),
        }
    }

    /// Where it puts `resource`, if it applies to it.
    fn source(&self, resource: &Resource, is_read_only: bool) -> Option<HeapSource> {
        let steps = resource.binding.checked_sub(self.first_binding).filter(|&steps| steps < self.binding_count)?;
        if resource.set != self.set || self.resource_mask & resource_type(resource.kind, is_read_only) == 0 {
            return None;
        }
        let Side { heap_offset, direct_offset, address_offset, .. } = self.sides[0];
        Some(match self.source {
            sources::HEAP_DATA => HeapSource::HeapData(HeapKind::Resources, heap_offset, Number::Pushed(direct_offset)),
            sources::PUSH_DATA => HeapSource::PushData(direct_offset),
            sources::PUSH_ADDRESS => HeapSource::Address(Number::Pushed(direct_offset)),
            sources::INDIRECT_ADDRESS => {
                HeapSource::Address(Number::Indirect { pointer: direct_offset, offset: address_offset.into() })
            }
            sources::RECORD_DATA => HeapSource::RecordData(direct_offset),
            sources::RECORD_ADDRESS => HeapSource::Address(Number::InRecord(direct_offset)),
            _ => self.descriptors(resource.kind, steps),
        })
    }
}

fn resource_type(kind: Kind, is_read_only: bool) -> u32 {
    use resource_types::*;
    match kind {
        Kind::Sampler => SAMPLER,
        Kind::SampledImage | Kind::UniformTexelBuffer => SAMPLED_IMAGE,
        Kind::CombinedImageSampler => COMBINED_SAMPLED_IMAGE,
        Kind::StorageImage | Kind::StorageTexelBuffer if is_read_only => READ_ONLY_IMAGE,
        Kind::StorageImage | Kind::StorageTexelBuffer => READ_WRITE_IMAGE,
        // It has the type of a storage image, and can only be read.
        Kind::InputAttachment => READ_ONLY_IMAGE | READ_WRITE_IMAGE,
        Kind::UniformBuffer => UNIFORM_BUFFER,
        Kind::StorageBuffer if is_read_only => READ_ONLY_STORAGE_BUFFER,
        Kind::StorageBuffer => READ_WRITE_STORAGE_BUFFER,
        Kind::AccelerationStructure => ACCELERATION_STRUCTURE,
    }
}

/// The mappings in a chain.
///
/// # Safety
/// `next` is null or starts a valid chain.
pub unsafe fn read(next: *const c_void) -> Result<Vec<Mapping>> {
    // SAFETY: the chain is valid, and the structure has its count of mappings.
    unsafe {
        let all = extension::<MappingInfo>(next).map_or(&[][..], |info| array(info.p_mappings, info.mapping_count));
        all.iter().map(|info| Mapping::new(info)).collect()
    }
}

/// `shader`, with its bindings in the heaps.
pub fn apply(shader: &Shader, mappings: &[Mapping]) -> Result<Shader> {
    Ok(shader.with_heap_sources(|resource, is_read_only| {
        mappings.iter().find_map(|one| one.source(resource, is_read_only))
    })?)
}

//! The structures of `VK_EXT_descriptor_heap`.

use super::addresses::AddressRange;
use super::tagged::tagged;
use ash::vk;
use std::ffi::c_void;

pub const PIPELINE_USES_HEAPS: u64 = 1 << 36;
pub const SHADER_USES_HEAPS: vk::ShaderCreateFlagsEXT = vk::ShaderCreateFlagsEXT::from_raw(1 << 10);

/// The values of `VkDescriptorMappingSourceEXT`.
pub mod sources {
    pub const CONSTANT_OFFSET: u32 = 0;
    pub const PUSH_INDEX: u32 = 1;
    pub const INDIRECT_INDEX: u32 = 2;
    pub const INDIRECT_INDEX_ARRAY: u32 = 3;
    pub const HEAP_DATA: u32 = 4;
    pub const PUSH_DATA: u32 = 5;
    pub const PUSH_ADDRESS: u32 = 6;
    pub const INDIRECT_ADDRESS: u32 = 7;
    pub const RECORD_INDEX: u32 = 8;
    pub const RECORD_DATA: u32 = 9;
    pub const RECORD_ADDRESS: u32 = 10;
}

/// The bits of `VkSpirvResourceTypeFlagsEXT`.
pub mod resource_types {
    pub const SAMPLER: u32 = 1;
    pub const SAMPLED_IMAGE: u32 = 2;
    pub const READ_ONLY_IMAGE: u32 = 4;
    pub const READ_WRITE_IMAGE: u32 = 8;
    pub const COMBINED_SAMPLED_IMAGE: u32 = 0x10;
    pub const UNIFORM_BUFFER: u32 = 0x20;
    pub const READ_ONLY_STORAGE_BUFFER: u32 = 0x40;
    pub const READ_WRITE_STORAGE_BUFFER: u32 = 0x80;
    pub const ACCELERATION_STRUCTURE: u32 = 0x100;
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct HostRange {
    pub address: *mut c_void,
    pub size: usize,
}

type EmbeddedSampler = *const vk::SamplerCreateInfo<'static>;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ConstantOffset {
    pub heap_offset: u32,
    pub array_stride: u32,
    pub p_embedded_sampler: EmbeddedSampler,
    pub sampler_heap_offset: u32,
    pub sampler_array_stride: u32,
}

/// An index in the push data or in the shader record, whose two structures are laid out alike.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DirectIndex {
    pub heap_offset: u32,
    pub index_offset: u32,
    pub index_stride: u32,
    pub array_stride: u32,
    pub p_embedded_sampler: EmbeddedSampler,
    pub is_combined: vk::Bool32,
    pub sampler_heap_offset: u32,
    pub sampler_index_offset: u32,
    pub sampler_index_stride: u32,
    pub sampler_array_stride: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct IndirectIndex {
    pub heap_offset: u32,
    pub push_offset: u32,
    pub address_offset: u32,
    pub index_stride: u32,
    pub array_stride: u32,
    pub p_embedded_sampler: EmbeddedSampler,
    pub is_combined: vk::Bool32,
    pub sampler_heap_offset: u32,
    pub sampler_push_offset: u32,
    pub sampler_address_offset: u32,
    pub sampler_index_stride: u32,
    pub sampler_array_stride: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct IndirectIndexArray {
    pub heap_offset: u32,
    pub push_offset: u32,
    pub address_offset: u32,
    pub index_stride: u32,
    pub p_embedded_sampler: EmbeddedSampler,
    pub is_combined: vk::Bool32,
    pub sampler_heap_offset: u32,
    pub sampler_push_offset: u32,
    pub sampler_address_offset: u32,
    pub sampler_index_stride: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub union SourceData {
    pub constant: ConstantOffset,
    pub direct: DirectIndex,
    pub indirect: IndirectIndex,
    pub listed: IndirectIndexArray,
    /// A heap offset and a push offset, or a push offset and an address offset.
    pub two_offsets: [u32; 2],
    pub offset: u32,
}

tagged! {
    TexelBufferDescriptorInfo = 1_000_135_000 { format: vk::Format, range: AddressRange }
    ImageDescriptorInfo = 1_000_135_001 { p_view: *const vk::ImageViewCreateInfo<'static>, layout: vk::ImageLayout }
    ResourceDescriptorInfo = 1_000_135_002 { ty: vk::DescriptorType, p_data: *const c_void }
    BindHeapInfo = 1_000_135_003 { range: AddressRange, reserved_offset: u64, reserved_size: u64 }
    PushDataInfo = 1_000_135_004 { offset: u32, data: HostRange }
    Mapping = 1_000_135_005 {
        set: u32, first_binding: u32, binding_count: u32, resource_mask: u32, source: u32, data: SourceData,
    }
    MappingInfo = 1_000_135_006 { mapping_count: u32, p_mappings: *const Mapping }
    DescriptorHeapProperties = 1_000_135_008 {
        heap_alignments: [u64; 2], max_heap_sizes: [u64; 2], min_reserved_ranges: [u64; 3], descriptor_sizes: [u64; 3],
        descriptor_alignments: [u64; 3], max_push_data_size: u64, image_capture_replay_opaque_data_size: usize,
        max_embedded_samplers: u32, sampler_ycbcr_conversion_count: u32, sparse_descriptor_heaps: vk::Bool32,
        protected_descriptor_heaps: vk::Bool32,
    }
}

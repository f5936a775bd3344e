//! The ways to bind besides pipelines and sets.

use super::area::Offer;
use super::extensions;
use crate::abi::fill_extension;
use crate::physical::properties::driver_uuid;
use crate::pipeline::objects::BINARY_VERSION;
use crate::registry::generated::{DXGI_INDEX_BUFFER, GeneratedCommandsProperties, VULKAN_INDEX_BUFFER};
use crate::registry::heaps::DescriptorHeapProperties;
use ash::vk::{self, ShaderStageFlags as Stages};
use gpu_core::descriptor::Descriptor;
use gpu_core::descriptor::heap::HeapKind;
use gpu_core::limits::{MAX_DESCRIPTOR_SETS, MAX_PUSH_CONSTANT_BYTES};
use gpu_runtime::SetLayout;
use std::ffi::c_void;

const DESCRIPTOR: usize = size_of::<Descriptor>();
/// The bytes of a heap, or of a buffer of descriptors.
const MAX_RANGE: u64 = 1 << 31;

pub const OFFER: Offer = Offer {
    device_extensions: extensions![
        ext::descriptor_buffer,
        ext::descriptor_heap,
        ext::device_generated_commands,
        ext::mutable_descriptor_type,
        ext::shader_object,
    ],
    features:
        "descriptor_buffer descriptor_buffer_image_layout_ignored descriptor_buffer_push_descriptors descriptor_heap
        mutable_descriptor_type shader_object device_generated_commands",
    extension_properties,
    ..Offer::NOTHING
};

fn buffers() -> vk::PhysicalDeviceDescriptorBufferPropertiesEXT<'static> {
    let sets = MAX_DESCRIPTOR_SETS as u32;
    vk::PhysicalDeviceDescriptorBufferPropertiesEXT::default()
        .combined_image_sampler_descriptor_single_array(true)
        .bufferless_push_descriptors(true)
        .descriptor_buffer_offset_alignment(DESCRIPTOR as u64)
        .max_descriptor_buffer_bindings(sets)
        .max_resource_descriptor_buffer_bindings(sets)
        .max_sampler_descriptor_buffer_bindings(sets)
        .max_embedded_immutable_sampler_bindings(sets)
        .max_embedded_immutable_samplers(SetLayout::MAX_DESCRIPTORS)
        .sampler_descriptor_size(DESCRIPTOR)
        .combined_image_sampler_descriptor_size(DESCRIPTOR)
        .sampled_image_descriptor_size(DESCRIPTOR)
        .storage_image_descriptor_size(DESCRIPTOR)
        .uniform_texel_buffer_descriptor_size(DESCRIPTOR)
        .robust_uniform_texel_buffer_descriptor_size(DESCRIPTOR)
        .storage_texel_buffer_descriptor_size(DESCRIPTOR)
        .robust_storage_texel_buffer_descriptor_size(DESCRIPTOR)
        .uniform_buffer_descriptor_size(DESCRIPTOR)
        .robust_uniform_buffer_descriptor_size(DESCRIPTOR)
        .storage_buffer_descriptor_size(DESCRIPTOR)
        .robust_storage_buffer_descriptor_size(DESCRIPTOR)
        .input_attachment_descriptor_size(DESCRIPTOR)
        .acceleration_structure_descriptor_size(DESCRIPTOR)
        .max_sampler_descriptor_buffer_range(MAX_RANGE)
        .max_resource_descriptor_buffer_range(MAX_RANGE)
        .sampler_descriptor_buffer_address_space_size(1 << 40)
        .resource_descriptor_buffer_address_space_size(1 << 40)
        .descriptor_buffer_address_space_size(1 << 40)
}

fn heaps() -> DescriptorHeapProperties {
    let [sampler, resource] = [HeapKind::Samplers, HeapKind::Resources].map(|heap| heap.descriptor_bytes().into());
    DescriptorHeapProperties {
        heap_alignments: [sampler, resource],
        max_heap_sizes: [MAX_RANGE; 2],
        descriptor_sizes: [sampler, resource, resource],
        descriptor_alignments: [sampler, resource, resource],
        max_push_data_size: MAX_PUSH_CONSTANT_BYTES as u64,
        max_embedded_samplers: SetLayout::MAX_DESCRIPTORS,
        sampler_ycbcr_conversion_count: 1,
        sparse_descriptor_heaps: gpu_core::os::CAN_SHARE_PAGES.into(),
        ..Default::default()
    }
}

fn generated_commands() -> GeneratedCommandsProperties {
    let of_objects = Stages::ALL_GRAPHICS | Stages::TASK_EXT | Stages::MESH_EXT | Stages::COMPUTE;
    GeneratedCommandsProperties {
        max_pipeline_count: 1 << 20,
        max_shader_object_count: 1 << 20,
        max_sequence_count: 1 << 24,
        max_token_count: 128,
        max_token_offset: 1 << 16,
        max_stride: 1 << 16,
        input_modes: VULKAN_INDEX_BUFFER | DXGI_INDEX_BUFFER,
        stages: of_objects | gpu_runtime::rays::STAGES,
        pipeline_binding_stages: of_objects | gpu_runtime::rays::STAGES,
        shader_binding_stages: of_objects,
        transform_feedback: vk::TRUE,
        multi_draw_indirect_count: vk::TRUE,
        ..Default::default()
    }
}

unsafe fn extension_properties(next: *mut c_void) {
    let objects = vk::PhysicalDeviceShaderObjectPropertiesEXT::default()
        .shader_binary_uuid(driver_uuid())
        .shader_binary_version(BINARY_VERSION);
    // SAFETY: the chain is valid and writable.
    unsafe {
        fill_extension(next, buffers());
        fill_extension(next, heaps());
        fill_extension(next, generated_commands());
        fill_extension(next, objects);
    }
}

//! The entry points of the ways to bind besides pipelines and sets: pushes, descriptor buffers and heaps, shader
//! objects and generated commands.

use crate::abi::destroy;
use crate::commands::sets;
use crate::descriptor::{buffers, heaps};
use crate::generated;
use crate::pipeline::objects;
use crate::registry::generated::{IndirectCommandsLayout, IndirectExecutionSet};
use ash::vk;

super::row::entry_points! {
    PhysicalDevice {
        Newer as vkGetPhysicalDeviceDescriptorSizeEXT: heaps::descriptor_size, Only(ext::descriptor_heap);
    }
    Device {
        PFN_vkCmdPushDescriptorSetKHR as vkCmdPushDescriptorSet: [unsafe 6] sets::push, Since(4, khr::push_descriptor);
        PFN_vkCmdPushDescriptorSetWithTemplateKHR as vkCmdPushDescriptorSetWithTemplate:
            [unsafe 5] sets::push_with_template, Since(4, khr::push_descriptor);
        PFN_vkCmdBindDescriptorSets2KHR as vkCmdBindDescriptorSets2: [unsafe 2] sets::bind2, Since(4, khr::maintenance6);
        PFN_vkCmdPushConstants2KHR as vkCmdPushConstants2: [unsafe 2] sets::push_constants2, Since(4, khr::maintenance6);
        PFN_vkCmdPushDescriptorSet2KHR as vkCmdPushDescriptorSet2: [unsafe 2] sets::push2, Since(4, khr::maintenance6);
        PFN_vkCmdPushDescriptorSetWithTemplate2KHR as vkCmdPushDescriptorSetWithTemplate2:
            [unsafe 2] sets::push_with_template2, Since(4, khr::maintenance6);
        PFN_vkCmdSetDescriptorBufferOffsets2EXT: [unsafe 2] sets::set_offsets2, Only(khr::maintenance6);
        PFN_vkCmdBindDescriptorBufferEmbeddedSamplers2EXT: [unsafe 2] sets::bind_samplers2, Only(khr::maintenance6);

        PFN_vkGetDescriptorSetLayoutSizeEXT: buffers::layout_size, Only(ext::descriptor_buffer);
        PFN_vkGetDescriptorSetLayoutBindingOffsetEXT: buffers::binding_offset, Only(ext::descriptor_buffer);
        PFN_vkGetDescriptorEXT: [unsafe 4] buffers::get, Only(ext::descriptor_buffer);
        PFN_vkCmdBindDescriptorBuffersEXT: [unsafe 3] sets::bind_buffers, Only(ext::descriptor_buffer);
        PFN_vkCmdSetDescriptorBufferOffsetsEXT: [unsafe 7] sets::set_offsets, Only(ext::descriptor_buffer);
        PFN_vkCmdBindDescriptorBufferEmbeddedSamplersEXT: sets::bind_samplers, Only(ext::descriptor_buffer);
        PFN_vkGetBufferOpaqueCaptureDescriptorDataEXT:
            buffers::capture::<vk::BufferCaptureDescriptorDataInfoEXT>, Only(ext::descriptor_buffer);
        PFN_vkGetImageOpaqueCaptureDescriptorDataEXT:
            buffers::capture::<vk::ImageCaptureDescriptorDataInfoEXT>, Only(ext::descriptor_buffer);
        PFN_vkGetImageViewOpaqueCaptureDescriptorDataEXT:
            buffers::capture::<vk::ImageViewCaptureDescriptorDataInfoEXT>, Only(ext::descriptor_buffer);
        PFN_vkGetSamplerOpaqueCaptureDescriptorDataEXT:
            buffers::capture::<vk::SamplerCaptureDescriptorDataInfoEXT>, Only(ext::descriptor_buffer);
        PFN_vkGetAccelerationStructureOpaqueCaptureDescriptorDataEXT:
            buffers::capture::<vk::AccelerationStructureCaptureDescriptorDataInfoEXT>, Only(ext::descriptor_buffer);

        Newer as vkWriteSamplerDescriptorsEXT: [unsafe 4] heaps::write_samplers, Only(ext::descriptor_heap);
        Newer as vkWriteResourceDescriptorsEXT: [unsafe 4] heaps::write_resources, Only(ext::descriptor_heap);
        Newer as vkGetImageOpaqueCaptureDataEXT: heaps::capture, Only(ext::descriptor_heap);
        Newer as vkRegisterCustomBorderColorEXT: heaps::register_border, Only(ext::descriptor_heap);
        Newer as vkUnregisterCustomBorderColorEXT: heaps::unregister_border, Only(ext::descriptor_heap);
        Newer as vkCmdBindResourceHeapEXT: sets::bind_resource_heap, Only(ext::descriptor_heap);
        Newer as vkCmdBindSamplerHeapEXT: sets::bind_sampler_heap, Only(ext::descriptor_heap);
        Newer as vkCmdPushDataEXT: [unsafe 2] sets::push_data, Only(ext::descriptor_heap);

        PFN_vkCreateShadersEXT: [unsafe 5] objects::create, Only(ext::shader_object);
        PFN_vkDestroyShaderEXT: destroy::<vk::Device, vk::ShaderEXT>, Only(ext::shader_object);
        PFN_vkGetShaderBinaryDataEXT: [unsafe 4] objects::binary, Only(ext::shader_object);
        PFN_vkCmdBindShadersEXT: [unsafe 4] crate::commands::bind::shaders, Only(ext::shader_object);

        Newer as vkCreateIndirectCommandsLayoutEXT: [unsafe 4] generated::create_layout, Only(ext::device_generated_commands);
        Newer as vkDestroyIndirectCommandsLayoutEXT:
            destroy::<vk::Device, IndirectCommandsLayout>, Only(ext::device_generated_commands);
        Newer as vkCreateIndirectExecutionSetEXT: [unsafe 4] generated::create_set, Only(ext::device_generated_commands);
        Newer as vkDestroyIndirectExecutionSetEXT:
            destroy::<vk::Device, IndirectExecutionSet>, Only(ext::device_generated_commands);
        Newer as vkUpdateIndirectExecutionSetPipelineEXT:
            [unsafe 4] generated::write_pipelines, Only(ext::device_generated_commands);
        Newer as vkUpdateIndirectExecutionSetShaderEXT: [unsafe 4] generated::write_shaders, Only(ext::device_generated_commands);
        Newer as vkGetGeneratedCommandsMemoryRequirementsEXT: generated::requirements, Only(ext::device_generated_commands);
        Newer as vkCmdPreprocessGeneratedCommandsEXT: generated::preprocess, Only(ext::device_generated_commands);
        Newer as vkCmdExecuteGeneratedCommandsEXT: [unsafe 3] generated::execute, Only(ext::device_generated_commands);
    }
}

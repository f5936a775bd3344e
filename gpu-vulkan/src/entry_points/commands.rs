//! The entry points of objects, descriptors and commands.

use crate::abi::destroy;
use crate::commands::{self, bind, order, pass, pool, sets, transfer};
use crate::descriptor::{self, update};
use crate::physical::{self, features, properties};
use crate::{device, instance, pipeline, private_data, query, queue, render_pass, resource, sync};
use ash::vk;

super::row::entry_points! {
    Global {
        PFN_vkCreateInstance: [unsafe 3] instance::create;
        PFN_vkEnumerateInstanceVersion: instance::version, Since(1);
        PFN_vkEnumerateInstanceExtensionProperties: [unsafe 3] instance::extensions;
        PFN_vkEnumerateInstanceLayerProperties: crate::extensions::layers;
    }
    Instance {
        PFN_vkDestroyInstance: [unsafe 2] instance::destroy;
        PFN_vkEnumeratePhysicalDevices: [unsafe 3] instance::physical_devices;
        PFN_vkEnumeratePhysicalDeviceGroups: [unsafe 3] instance::physical_device_groups, Since(1, khr::device_group_creation);
    }
    PhysicalDevice {
        PFN_vkCreateDevice: [unsafe 4] device::create;
        PFN_vkEnumerateDeviceExtensionProperties: [unsafe 4] physical::extensions;
        PFN_vkEnumerateDeviceLayerProperties: physical::layers;
        PFN_vkGetPhysicalDeviceFeatures: features::get;
        PFN_vkGetPhysicalDeviceFeatures2: [unsafe 2] features::get2, Since(1, khr::get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceProperties: properties::get;
        PFN_vkGetPhysicalDeviceProperties2: [unsafe 2] properties::get2, Since(1, khr::get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceMemoryProperties: physical::memory::get;
        PFN_vkGetPhysicalDeviceMemoryProperties2: [unsafe 2] physical::memory::get2, Since(1, khr::get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceQueueFamilyProperties: [unsafe 3] physical::queue_families;
        PFN_vkGetPhysicalDeviceQueueFamilyProperties2:
            [unsafe 3] physical::queue_families2, Since(1, khr::get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceExternalBufferProperties:
            physical::external::buffer, Since(1, khr::external_memory_capabilities);
        PFN_vkGetPhysicalDeviceExternalFenceProperties:
            physical::external::fence, Since(1, khr::external_fence_capabilities);
        PFN_vkGetPhysicalDeviceExternalSemaphoreProperties:
            physical::external::semaphore, Since(1, khr::external_semaphore_capabilities);
        PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR: [unsafe 3] query::time_domains, Only(khr::calibrated_timestamps);
        PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR as vkGetPhysicalDeviceCalibrateableTimeDomainsEXT:
            [unsafe 3] query::time_domains, Only(ext::calibrated_timestamps);
        PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR: [unsafe 3] physical::matrices::list, Only(khr::cooperative_matrix);
        Newer as vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV:
            physical::matrices::list_flexible, Only(nv::cooperative_matrix2);
        PFN_vkGetPhysicalDeviceToolProperties: physical::tools, Since(3, ext::tooling_info);
    }
    Device {
        PFN_vkDestroyDevice: [unsafe 2] device::destroy;
        PFN_vkGetDeviceQueue: device::queue;
        PFN_vkGetDeviceQueue2: device::queue2, Since(1);
        PFN_vkGetDeviceGroupPeerMemoryFeatures: device::peer_memory_features, Since(1, khr::device_group);
        PFN_vkDeviceWaitIdle: device::wait_idle;
        PFN_vkQueueWaitIdle: queue::wait_idle;
        PFN_vkQueueSubmit: [unsafe 4] queue::submit;
        PFN_vkQueueBindSparse: [unsafe 4] queue::bind_sparse;
        PFN_vkAllocateMemory: [unsafe 4] resource::allocate_memory;
        PFN_vkFreeMemory: destroy::<vk::Device, vk::DeviceMemory>;
        PFN_vkMapMemory: resource::map_memory;
        PFN_vkUnmapMemory: resource::unmap_memory;
        PFN_vkFlushMappedMemoryRanges: resource::synchronize_mapped_ranges;
        PFN_vkInvalidateMappedMemoryRanges: resource::synchronize_mapped_ranges;
        PFN_vkGetDeviceMemoryCommitment: resource::memory_commitment;
        PFN_vkCreateBuffer: [unsafe 4] resource::create_buffer;
        PFN_vkDestroyBuffer: destroy::<vk::Device, vk::Buffer>;
        PFN_vkGetBufferMemoryRequirements: resource::buffer_requirements;
        PFN_vkGetBufferMemoryRequirements2: [unsafe 3] resource::buffer_requirements2, Since(1, khr::get_memory_requirements2);
        PFN_vkBindBufferMemory: resource::bind_buffer;
        PFN_vkBindBufferMemory2: resource::bind_buffers, Since(1, khr::bind_memory2);
        PFN_vkCreateFence: [unsafe 4] sync::create_fence;
        PFN_vkDestroyFence: destroy::<vk::Device, vk::Fence>;
        PFN_vkResetFences: [unsafe 3] sync::reset_fences;
        PFN_vkGetFenceStatus: sync::fence_status;
        PFN_vkWaitForFences: [unsafe 5] sync::wait_for_fences;
        PFN_vkCreateSemaphore: [unsafe 4] sync::create_semaphore;
        PFN_vkDestroySemaphore: destroy::<vk::Device, vk::Semaphore>;
        PFN_vkCreateEvent: sync::create_event;
        PFN_vkDestroyEvent: destroy::<vk::Device, vk::Event>;
        PFN_vkGetEventStatus: sync::event_status;
        PFN_vkSetEvent: sync::set_event;
        PFN_vkResetEvent: sync::reset_event;
        PFN_vkCreateQueryPool: query::create_pool;
        PFN_vkDestroyQueryPool: destroy::<vk::Device, vk::QueryPool>;
        PFN_vkGetQueryPoolResults: [unsafe 8] query::results;
        PFN_vkCreateShaderModule: [unsafe 4] pipeline::create_shader_module;
        PFN_vkDestroyShaderModule: destroy::<vk::Device, vk::ShaderModule>;
        PFN_vkCreatePipelineCache: pipeline::create_cache;
        PFN_vkDestroyPipelineCache: destroy::<vk::Device, vk::PipelineCache>;
        PFN_vkGetPipelineCacheData: [unsafe 4] pipeline::cache_data;
        PFN_vkMergePipelineCaches: pipeline::merge_caches;
        PFN_vkCreatePipelineLayout: [unsafe 4] pipeline::create_layout;
        PFN_vkDestroyPipelineLayout: destroy::<vk::Device, vk::PipelineLayout>;
        PFN_vkCreateGraphicsPipelines: [unsafe 6] pipeline::create_graphics;
        PFN_vkCreateComputePipelines: [unsafe 6] pipeline::create_compute;
        PFN_vkDestroyPipeline: destroy::<vk::Device, vk::Pipeline>;
        PFN_vkCreateDescriptorSetLayout: [unsafe 4] descriptor::create_layout;
        PFN_vkDestroyDescriptorSetLayout: destroy::<vk::Device, vk::DescriptorSetLayout>;
        PFN_vkGetDescriptorSetLayoutSupport: [unsafe 3] descriptor::layout_support, Since(1, khr::maintenance3);
        PFN_vkCreateDescriptorPool: descriptor::create_pool;
        PFN_vkDestroyDescriptorPool: destroy::<vk::Device, vk::DescriptorPool>;
        PFN_vkResetDescriptorPool: descriptor::reset_pool;
        PFN_vkAllocateDescriptorSets: [unsafe 3] descriptor::allocate_sets;
        PFN_vkFreeDescriptorSets: [unsafe 4] descriptor::free_sets;
        PFN_vkUpdateDescriptorSets: [unsafe 5] update::update_sets;
        PFN_vkCreateDescriptorUpdateTemplate: [unsafe 4] update::create_template, Since(1, khr::descriptor_update_template);
        PFN_vkDestroyDescriptorUpdateTemplate:
            destroy::<vk::Device, vk::DescriptorUpdateTemplate>, Since(1, khr::descriptor_update_template);
        PFN_vkUpdateDescriptorSetWithTemplate:
            [unsafe 4] update::update_with_template, Since(1, khr::descriptor_update_template);
        PFN_vkCreateRenderPass: [unsafe 4] render_pass::create;
        PFN_vkDestroyRenderPass: destroy::<vk::Device, vk::RenderPass>;
        PFN_vkCreateFramebuffer: [unsafe 4] render_pass::create_framebuffer;
        PFN_vkDestroyFramebuffer: destroy::<vk::Device, vk::Framebuffer>;
        PFN_vkGetRenderAreaGranularity: render_pass::granularity;
        PFN_vkCreateCommandPool: pool::create;
        PFN_vkDestroyCommandPool: destroy::<vk::Device, vk::CommandPool>;
        PFN_vkResetCommandPool: [unsafe 3] pool::reset;
        PFN_vkTrimCommandPool: pool::trim, Since(1, khr::maintenance1);
        PFN_vkAllocateCommandBuffers: [unsafe 3] pool::allocate;
        PFN_vkFreeCommandBuffers: [unsafe 4] pool::free;
        PFN_vkBeginCommandBuffer: commands::begin;
        PFN_vkEndCommandBuffer: commands::end;
        PFN_vkResetCommandBuffer: commands::reset;
        PFN_vkCmdBeginRenderPass: pass::begin_render_pass;
        PFN_vkCmdNextSubpass: pass::next_subpass;
        PFN_vkCmdEndRenderPass: pass::end;
        PFN_vkCmdExecuteCommands: [unsafe 3] order::execute_commands;
        PFN_vkCmdPipelineBarrier: order::pipeline_barrier;
        PFN_vkCmdSetEvent: order::set_event::<vk::PipelineStageFlags>;
        PFN_vkCmdResetEvent: order::reset_event::<vk::PipelineStageFlags>;
        PFN_vkCmdWaitEvents: [unsafe 11] order::wait_events;
        PFN_vkCmdBeginQuery: order::begin_query;
        PFN_vkCmdEndQuery: order::end_query;
        PFN_vkCmdWriteTimestamp: order::write_timestamp::<vk::PipelineStageFlags>;
        PFN_vkCmdResetQueryPool: order::reset_query_pool;
        PFN_vkCmdCopyQueryPoolResults: order::copy_query_pool_results;
        PFN_vkCmdSetDeviceMask: order::set_device_mask, Since(1, khr::device_group);
        PFN_vkCmdBindPipeline: bind::pipeline;
        PFN_vkCmdBindDescriptorSets: [unsafe 8] sets::bind;
        PFN_vkCmdPushConstants: [unsafe 6] sets::push_constants;
        PFN_vkCmdBindVertexBuffers: [unsafe 5] bind::vertex_buffers;
        PFN_vkCmdBindIndexBuffer: [unsafe 4] bind::index_buffer;
        PFN_vkCmdClearAttachments: [unsafe 5] transfer::clear_attachments;
        PFN_vkCreateRenderPass2: [unsafe 4] render_pass::create2, Since(2, khr::create_renderpass2);
        PFN_vkCmdBeginRenderPass2: pass::begin_render_pass2, Since(2, khr::create_renderpass2);
        PFN_vkCmdNextSubpass2: pass::next_subpass2, Since(2, khr::create_renderpass2);
        PFN_vkCmdEndRenderPass2: pass::end2, Since(2, khr::create_renderpass2);
        PFN_vkResetQueryPool: query::reset, Since(2, ext::host_query_reset);
        PFN_vkGetSemaphoreCounterValue: sync::semaphore_value, Since(2, khr::timeline_semaphore);
        PFN_vkWaitSemaphores: [unsafe 3] sync::wait_for_semaphores, Since(2, khr::timeline_semaphore);
        PFN_vkSignalSemaphore: [unsafe 2] sync::signal_semaphore, Since(2, khr::timeline_semaphore);
        PFN_vkGetBufferDeviceAddress: [unsafe 2] resource::buffer_address, Since(2, khr::buffer_device_address);
        PFN_vkGetBufferOpaqueCaptureAddress:
            resource::capture_address::<vk::BufferDeviceAddressInfo>, Since(2, khr::buffer_device_address);
        PFN_vkGetDeviceMemoryOpaqueCaptureAddress:
            resource::capture_address::<vk::DeviceMemoryOpaqueCaptureAddressInfo>, Since(2, khr::buffer_device_address);
        PFN_vkCreatePrivateDataSlot: private_data::create_slot, Since(3, ext::private_data);
        PFN_vkDestroyPrivateDataSlot: [unsafe 3] private_data::destroy_slot, Since(3, ext::private_data);
        PFN_vkSetPrivateData: private_data::set, Since(3, ext::private_data);
        PFN_vkGetPrivateData: private_data::get, Since(3, ext::private_data);
        PFN_vkCmdSetEvent2: order::set_event::<*const vk::DependencyInfo>, Since(3, khr::synchronization2);
        PFN_vkCmdResetEvent2: order::reset_event::<vk::PipelineStageFlags2>, Since(3, khr::synchronization2);
        PFN_vkCmdWaitEvents2: [unsafe 4] order::wait_events2, Since(3, khr::synchronization2);
        PFN_vkCmdPipelineBarrier2: order::pipeline_barrier2, Since(3, khr::synchronization2);
        PFN_vkCmdWriteTimestamp2: order::write_timestamp::<vk::PipelineStageFlags2>, Since(3, khr::synchronization2);
        PFN_vkQueueSubmit2: [unsafe 4] queue::submit2, Since(3, khr::synchronization2);
        PFN_vkCmdBeginRendering: [unsafe 2] pass::begin_rendering, Since(3, khr::dynamic_rendering);
        PFN_vkCmdEndRendering: pass::end, Since(3, khr::dynamic_rendering);
        Newer as vkCmdEndRendering2KHR: pass::end_rendering2, Only(khr::maintenance10);
        PFN_vkGetDeviceBufferMemoryRequirements: [unsafe 3] resource::device_buffer_requirements, Since(3, khr::maintenance4);
        PFN_vkCmdBindVertexBuffers2: [unsafe 7] bind::vertex_buffers2, Since(3, ext::extended_dynamic_state);
        PFN_vkCmdBindIndexBuffer2KHR as vkCmdBindIndexBuffer2: [unsafe 5] bind::index_buffer2, Since(4, khr::maintenance5);
        PFN_vkGetRenderingAreaGranularityKHR as vkGetRenderingAreaGranularity:
            render_pass::rendering_granularity, Since(4, khr::maintenance5);
        PFN_vkCmdSetRenderingAttachmentLocationsKHR as vkCmdSetRenderingAttachmentLocations:
            [unsafe 2] pass::set_locations, Since(4, khr::dynamic_rendering_local_read);
        PFN_vkCmdSetRenderingInputAttachmentIndicesKHR as vkCmdSetRenderingInputAttachmentIndices:
            pass::set_input_indices, Since(4, khr::dynamic_rendering_local_read);
        PFN_vkGetCalibratedTimestampsKHR: [unsafe 5] query::calibrated_timestamps, Only(khr::calibrated_timestamps);
        PFN_vkGetCalibratedTimestampsKHR as vkGetCalibratedTimestampsEXT:
            [unsafe 5] query::calibrated_timestamps, Only(ext::calibrated_timestamps);
    }
}

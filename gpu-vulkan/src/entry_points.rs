//! The one table of entry points, and the look-ups in it. The compiler checks each row against the C signature.

use crate::abi::{EntryPoint, Object, destroy};
use crate::commands::{self, order, pool, transfer, work};
use crate::physical::{self, features, formats, properties};
use crate::wsi::{surface, swapchain};
use crate::{descriptor, device, instance, pipeline, query, render_pass, resource, sync};
use ash::vk::{self, Handle};
use std::ffi::CStr;

/// The first parameter of an entry point, or the object that owns it.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Global,
    Instance,
    PhysicalDevice,
    Device,
}

#[derive(Clone, Copy)]
enum Origin {
    Core,
    /// Core, and also offered by this extension with the suffix `KHR`.
    Promoted(&'static CStr),
    Extension(&'static CStr),
}

struct Row {
    name: &'static str,
    scope: Scope,
    origin: Origin,
    address: fn() -> vk::PFN_vkVoidFunction,
}

/// Forgets the type of `shim`. The second parameter makes the compiler compare it with the declared one.
fn erase<Shim: Copy>(shim: Shim, _declared: Option<Shim>) -> vk::PFN_vkVoidFunction {
    const { assert!(size_of::<Shim>() == size_of::<vk::PFN_vkVoidFunction>()) };
    // SAFETY: both are function pointers, and the application casts back before it calls.
    unsafe { std::mem::transmute_copy(&shim) }
}

macro_rules! entry_points {
    (@origin) => { Origin::Core };
    (@origin $origin:ident $extension:ident) => { Origin::$origin(ash::khr::$extension::NAME) };
    ($($scope:ident { $($declared:ident: $handler:expr $(, $origin:ident($extension:ident))?;)* })*) => {
        static TABLE: &[Row] = &[$($(Row {
            name: stringify!($declared).split_at("PFN_".len()).1,
            scope: Scope::$scope,
            origin: entry_points!(@origin $($origin $extension)?),
            address: || erase($handler.shim(), None::<vk::$declared>),
        },)*)*];
    };
}

entry_points! {
    Global {
        PFN_vkCreateInstance: instance::create;
        PFN_vkEnumerateInstanceVersion: instance::version;
        PFN_vkEnumerateInstanceExtensionProperties: instance::extensions;
        PFN_vkEnumerateInstanceLayerProperties: instance::layers;
        PFN_vkGetInstanceProcAddr: for_instance;
    }
    Instance {
        PFN_vkDestroyInstance: instance::destroy;
        PFN_vkEnumeratePhysicalDevices: instance::physical_devices;
        PFN_vkEnumeratePhysicalDeviceGroups: instance::physical_device_groups, Promoted(device_group_creation);
        PFN_vkDestroySurfaceKHR: destroy::<vk::Instance, vk::SurfaceKHR>, Extension(surface);
        PFN_vkCreateXcbSurfaceKHR: surface::create_xcb, Extension(xcb_surface);
    }
    PhysicalDevice {
        PFN_vkCreateDevice: device::create;
        PFN_vkEnumerateDeviceExtensionProperties: physical::extensions;
        PFN_vkEnumerateDeviceLayerProperties: physical::layers;
        PFN_vkGetPhysicalDeviceFeatures: features::get;
        PFN_vkGetPhysicalDeviceFeatures2: features::get2, Promoted(get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceProperties: properties::get;
        PFN_vkGetPhysicalDeviceProperties2: properties::get2, Promoted(get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceMemoryProperties: physical::memory;
        PFN_vkGetPhysicalDeviceMemoryProperties2: physical::memory2, Promoted(get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceQueueFamilyProperties: physical::queue_families;
        PFN_vkGetPhysicalDeviceQueueFamilyProperties2:
            physical::queue_families2, Promoted(get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceFormatProperties: formats::get;
        PFN_vkGetPhysicalDeviceFormatProperties2: formats::get2, Promoted(get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceImageFormatProperties: formats::image;
        PFN_vkGetPhysicalDeviceImageFormatProperties2: formats::image2, Promoted(get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties: formats::sparse;
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties2:
            formats::sparse2, Promoted(get_physical_device_properties2);
        PFN_vkGetPhysicalDeviceExternalBufferProperties:
            physical::external_buffer, Promoted(external_memory_capabilities);
        PFN_vkGetPhysicalDeviceExternalFenceProperties: physical::external_fence, Promoted(external_fence_capabilities);
        PFN_vkGetPhysicalDeviceExternalSemaphoreProperties:
            physical::external_semaphore, Promoted(external_semaphore_capabilities);
        PFN_vkGetPhysicalDeviceSurfaceSupportKHR: surface::support, Extension(surface);
        PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR: surface::capabilities, Extension(surface);
        PFN_vkGetPhysicalDeviceSurfaceFormatsKHR: surface::formats, Extension(surface);
        PFN_vkGetPhysicalDeviceSurfacePresentModesKHR: surface::present_modes, Extension(surface);
        PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR: surface::capabilities2, Extension(get_surface_capabilities2);
        PFN_vkGetPhysicalDeviceSurfaceFormats2KHR: surface::formats2, Extension(get_surface_capabilities2);
        PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR: surface::xcb_support, Extension(xcb_surface);
        PFN_vkGetPhysicalDevicePresentRectanglesKHR: surface::present_rectangles, Extension(swapchain);
    }
    Device {
        PFN_vkGetDeviceProcAddr: for_device;
        PFN_vkDestroyDevice: device::destroy;
        PFN_vkGetDeviceQueue: device::queue;
        PFN_vkGetDeviceQueue2: device::queue2;
        PFN_vkGetDeviceGroupPeerMemoryFeatures: device::peer_memory_features, Promoted(device_group);
        PFN_vkDeviceWaitIdle: device::wait_idle;
        PFN_vkQueueWaitIdle: device::queue_wait_idle;
        PFN_vkQueueSubmit: device::submit;
        PFN_vkQueueBindSparse: device::bind_sparse;
        PFN_vkAllocateMemory: resource::allocate_memory;
        PFN_vkFreeMemory: destroy::<vk::Device, vk::DeviceMemory>;
        PFN_vkMapMemory: resource::map_memory;
        PFN_vkUnmapMemory: resource::unmap_memory;
        PFN_vkFlushMappedMemoryRanges: resource::synchronize_mapped_ranges;
        PFN_vkInvalidateMappedMemoryRanges: resource::synchronize_mapped_ranges;
        PFN_vkGetDeviceMemoryCommitment: resource::memory_commitment;
        PFN_vkCreateBuffer: resource::create_buffer;
        PFN_vkDestroyBuffer: destroy::<vk::Device, vk::Buffer>;
        PFN_vkCreateBufferView: resource::create_buffer_view;
        PFN_vkDestroyBufferView: destroy::<vk::Device, vk::BufferView>;
        PFN_vkGetBufferMemoryRequirements: resource::buffer_requirements;
        PFN_vkGetBufferMemoryRequirements2: resource::buffer_requirements2, Promoted(get_memory_requirements2);
        PFN_vkBindBufferMemory: resource::bind_buffer;
        PFN_vkBindBufferMemory2: resource::bind_buffers, Promoted(bind_memory2);
        PFN_vkCreateImage: resource::create_image;
        PFN_vkDestroyImage: destroy::<vk::Device, vk::Image>;
        PFN_vkCreateImageView: resource::create_image_view;
        PFN_vkDestroyImageView: destroy::<vk::Device, vk::ImageView>;
        PFN_vkGetImageMemoryRequirements: resource::image_requirements;
        PFN_vkGetImageMemoryRequirements2: resource::image_requirements2, Promoted(get_memory_requirements2);
        PFN_vkGetImageSparseMemoryRequirements: resource::sparse_requirements;
        PFN_vkGetImageSparseMemoryRequirements2: resource::sparse_requirements2, Promoted(get_memory_requirements2);
        PFN_vkGetImageSubresourceLayout: resource::subresource_layout;
        PFN_vkBindImageMemory: resource::bind_image;
        PFN_vkBindImageMemory2: resource::bind_images, Promoted(bind_memory2);
        PFN_vkCreateSampler: resource::create_sampler;
        PFN_vkDestroySampler: destroy::<vk::Device, vk::Sampler>;
        PFN_vkCreateSamplerYcbcrConversion: resource::create_ycbcr_conversion;
        PFN_vkDestroySamplerYcbcrConversion: resource::destroy_ycbcr_conversion;
        PFN_vkCreateFence: sync::create_fence;
        PFN_vkDestroyFence: destroy::<vk::Device, vk::Fence>;
        PFN_vkResetFences: sync::reset_fences;
        PFN_vkGetFenceStatus: sync::fence_status;
        PFN_vkWaitForFences: sync::wait_for_fences;
        PFN_vkCreateSemaphore: sync::create_semaphore;
        PFN_vkDestroySemaphore: destroy::<vk::Device, vk::Semaphore>;
        PFN_vkCreateEvent: sync::create_event;
        PFN_vkDestroyEvent: destroy::<vk::Device, vk::Event>;
        PFN_vkGetEventStatus: sync::event_status;
        PFN_vkSetEvent: sync::set_event;
        PFN_vkResetEvent: sync::reset_event;
        PFN_vkCreateQueryPool: query::create_pool;
        PFN_vkDestroyQueryPool: destroy::<vk::Device, vk::QueryPool>;
        PFN_vkGetQueryPoolResults: query::results;
        PFN_vkCreateShaderModule: pipeline::create_shader_module;
        PFN_vkDestroyShaderModule: destroy::<vk::Device, vk::ShaderModule>;
        PFN_vkCreatePipelineCache: pipeline::create_cache;
        PFN_vkDestroyPipelineCache: destroy::<vk::Device, vk::PipelineCache>;
        PFN_vkGetPipelineCacheData: pipeline::cache_data;
        PFN_vkMergePipelineCaches: pipeline::merge_caches;
        PFN_vkCreatePipelineLayout: pipeline::create_layout;
        PFN_vkDestroyPipelineLayout: destroy::<vk::Device, vk::PipelineLayout>;
        PFN_vkCreateGraphicsPipelines: pipeline::create_graphics;
        PFN_vkCreateComputePipelines: pipeline::create_compute;
        PFN_vkDestroyPipeline: destroy::<vk::Device, vk::Pipeline>;
        PFN_vkCreateDescriptorSetLayout: descriptor::create_layout;
        PFN_vkDestroyDescriptorSetLayout: destroy::<vk::Device, vk::DescriptorSetLayout>;
        PFN_vkGetDescriptorSetLayoutSupport: descriptor::layout_support, Promoted(maintenance3);
        PFN_vkCreateDescriptorPool: descriptor::create_pool;
        PFN_vkDestroyDescriptorPool: destroy::<vk::Device, vk::DescriptorPool>;
        PFN_vkResetDescriptorPool: descriptor::reset_pool;
        PFN_vkAllocateDescriptorSets: descriptor::allocate_sets;
        PFN_vkFreeDescriptorSets: descriptor::free_sets;
        PFN_vkUpdateDescriptorSets: descriptor::update_sets;
        PFN_vkCreateDescriptorUpdateTemplate: descriptor::create_template, Promoted(descriptor_update_template);
        PFN_vkDestroyDescriptorUpdateTemplate:
            destroy::<vk::Device, vk::DescriptorUpdateTemplate>, Promoted(descriptor_update_template);
        PFN_vkUpdateDescriptorSetWithTemplate: descriptor::update_with_template, Promoted(descriptor_update_template);
        PFN_vkCreateRenderPass: render_pass::create;
        PFN_vkDestroyRenderPass: destroy::<vk::Device, vk::RenderPass>;
        PFN_vkCreateFramebuffer: render_pass::create_framebuffer;
        PFN_vkDestroyFramebuffer: destroy::<vk::Device, vk::Framebuffer>;
        PFN_vkGetRenderAreaGranularity: render_pass::granularity;
        PFN_vkCreateCommandPool: pool::create;
        PFN_vkDestroyCommandPool: destroy::<vk::Device, vk::CommandPool>;
        PFN_vkResetCommandPool: pool::reset;
        PFN_vkTrimCommandPool: pool::trim, Promoted(maintenance1);
        PFN_vkAllocateCommandBuffers: pool::allocate;
        PFN_vkFreeCommandBuffers: pool::free;
        PFN_vkBeginCommandBuffer: commands::begin;
        PFN_vkEndCommandBuffer: commands::end;
        PFN_vkResetCommandBuffer: commands::reset;
        PFN_vkCmdBeginRenderPass: order::begin_render_pass;
        PFN_vkCmdNextSubpass: order::next_subpass;
        PFN_vkCmdEndRenderPass: order::end_render_pass;
        PFN_vkCmdExecuteCommands: order::execute_commands;
        PFN_vkCmdPipelineBarrier: order::pipeline_barrier;
        PFN_vkCmdSetEvent: order::set_event;
        PFN_vkCmdResetEvent: order::reset_event;
        PFN_vkCmdWaitEvents: order::wait_events;
        PFN_vkCmdBeginQuery: order::begin_query;
        PFN_vkCmdEndQuery: order::end_query;
        PFN_vkCmdWriteTimestamp: order::write_timestamp;
        PFN_vkCmdResetQueryPool: order::reset_query_pool;
        PFN_vkCmdCopyQueryPoolResults: order::copy_query_pool_results;
        PFN_vkCmdSetDeviceMask: order::set_device_mask, Promoted(device_group);
        PFN_vkCmdBindPipeline: work::bind_pipeline;
        PFN_vkCmdBindDescriptorSets: work::bind_descriptor_sets;
        PFN_vkCmdPushConstants: work::push_constants;
        PFN_vkCmdBindVertexBuffers: work::bind_vertex_buffers;
        PFN_vkCmdBindIndexBuffer: work::bind_index_buffer;
        PFN_vkCmdSetViewport: work::set_viewport;
        PFN_vkCmdSetScissor: work::set_scissor;
        PFN_vkCmdSetLineWidth: work::set_line_width;
        PFN_vkCmdSetDepthBias: work::set_depth_bias;
        PFN_vkCmdSetBlendConstants: work::set_blend_constants;
        PFN_vkCmdSetDepthBounds: work::set_depth_bounds;
        PFN_vkCmdSetStencilCompareMask: work::set_stencil_compare_mask;
        PFN_vkCmdSetStencilWriteMask: work::set_stencil_write_mask;
        PFN_vkCmdSetStencilReference: work::set_stencil_reference;
        PFN_vkCmdDraw: work::draw;
        PFN_vkCmdDrawIndexed: work::draw_indexed;
        PFN_vkCmdDrawIndirect: work::draw_indirect;
        PFN_vkCmdDrawIndexedIndirect: work::draw_indexed_indirect;
        PFN_vkCmdDispatch: work::dispatch;
        PFN_vkCmdDispatchBase: work::dispatch_base, Promoted(device_group);
        PFN_vkCmdDispatchIndirect: work::dispatch_indirect;
        PFN_vkCmdCopyBuffer: transfer::copy_buffer;
        PFN_vkCmdFillBuffer: transfer::fill_buffer;
        PFN_vkCmdUpdateBuffer: transfer::update_buffer;
        PFN_vkCmdCopyBufferToImage: transfer::copy_buffer_to_image;
        PFN_vkCmdCopyImageToBuffer: transfer::copy_image_to_buffer;
        PFN_vkCmdCopyImage: transfer::copy_image;
        PFN_vkCmdBlitImage: transfer::blit_image;
        PFN_vkCmdResolveImage: transfer::resolve_image;
        PFN_vkCmdClearColorImage: transfer::clear_color_image;
        PFN_vkCmdClearDepthStencilImage: transfer::clear_depth_stencil_image;
        PFN_vkCmdClearAttachments: transfer::clear_attachments;
        PFN_vkCreateSwapchainKHR: swapchain::create, Extension(swapchain);
        PFN_vkDestroySwapchainKHR: destroy::<vk::Device, vk::SwapchainKHR>, Extension(swapchain);
        PFN_vkGetSwapchainImagesKHR: swapchain::images, Extension(swapchain);
        PFN_vkAcquireNextImageKHR: swapchain::acquire, Extension(swapchain);
        PFN_vkAcquireNextImage2KHR: swapchain::acquire2, Extension(swapchain);
        PFN_vkQueuePresentKHR: swapchain::present, Extension(swapchain);
        PFN_vkGetDeviceGroupPresentCapabilitiesKHR: surface::group_capabilities, Extension(swapchain);
        PFN_vkGetDeviceGroupSurfacePresentModesKHR: surface::group_present_modes, Extension(swapchain);
    }
}

fn find(name: &CStr, in_scope: impl Fn(Scope) -> bool, is_enabled: impl Fn(&CStr) -> bool) -> vk::PFN_vkVoidFunction {
    let name = name.to_str().ok()?;
    let answers = |row: &&Row| match (row.origin, name.strip_prefix(row.name)) {
        (Origin::Core | Origin::Promoted(_), Some("")) => true,
        (Origin::Promoted(extension), Some("KHR")) | (Origin::Extension(extension), Some("")) => is_enabled(extension),
        _ => false,
    };
    TABLE.iter().find(answers).filter(|row| in_scope(row.scope)).and_then(|row| (row.address)())
}

pub fn for_instance(instance: vk::Instance, name: &CStr) -> vk::PFN_vkVoidFunction {
    // From version 7 on, the loader may ask for its own two functions here.
    match name.to_bytes() {
        b"vk_icdNegotiateLoaderICDInterfaceVersion" => {
            erase::<unsafe extern "system" fn(_) -> _>(crate::vk_icdNegotiateLoaderICDInterfaceVersion, None)
        }
        b"vk_icdGetPhysicalDeviceProcAddr" => erase(for_physical_device.shim(), None),
        _ => find(name, |scope| scope == Scope::Global || !instance.is_null(), |_| true),
    }
}

pub fn for_physical_device(_: vk::Instance, name: &CStr) -> vk::PFN_vkVoidFunction {
    find(name, |scope| scope == Scope::PhysicalDevice, |_| true)
}

fn for_device(device: Object<vk::Device>, name: &CStr) -> vk::PFN_vkVoidFunction {
    find(name, |scope| scope == Scope::Device, |extension| device.extensions.contains(&extension))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extensions::{DEVICE, INSTANCE};

    #[test]
    fn every_core_command_is_there() {
        // Vulkan 1.0 has 137 commands, and 1.1 adds 28.
        let core = TABLE.iter().filter(|row| !matches!(row.origin, Origin::Extension(_)));
        assert_eq!(core.map(|row| row.name).collect::<std::collections::HashSet<_>>().len(), 137 + 28);
    }

    #[test]
    fn every_extension_with_a_command_is_advertised() {
        for row in TABLE {
            if let Origin::Promoted(name) | Origin::Extension(name) = row.origin {
                assert!(INSTANCE.iter().chain(DEVICE).any(|known| known.0 == name), "{name:?} of {}", row.name);
            }
        }
    }
}

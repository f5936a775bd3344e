//! The type of object that each handle points to.

use crate::abi::{Bindable, Exclusive, Handle};
use crate::pipeline::description::Layout;
use crate::registry::generated::{IndirectCommandsLayout, IndirectExecutionSet};
use crate::{commands, descriptor, device, instance, physical, pipeline, render_pass, wsi};
use ash::vk;
use gpu_runtime as raw;
use std::sync::Arc;

impl Exclusive for vk::CommandBuffer {}
impl Exclusive for vk::CommandPool {}
impl Exclusive for vk::DescriptorPool {}
impl Bindable for vk::Buffer {}
impl Bindable for vk::Image {}

macro_rules! handles {
    ($($handle:ident: $target:ty,)*) => {$(impl Handle for vk::$handle { type Target = $target; })*};
}

handles! {
    Instance: instance::Instance,
    PhysicalDevice: physical::PhysicalDevice,
    Device: device::Device,
    Queue: device::Queue,
    CommandPool: commands::pool::CommandPool,
    CommandBuffer: commands::CommandBuffer,
    DeviceMemory: crate::resource::DeviceMemory,
    Buffer: crate::resource::Buffer,
    BufferView: raw::BufferView,
    Image: crate::resource::Image,
    ImageView: raw::ImageView,
    Sampler: raw::Sampler,
    DescriptorSetLayout: Arc<raw::SetLayout>,
    DescriptorPool: descriptor::DescriptorPool,
    DescriptorSet: raw::DescriptorSet,
    DescriptorUpdateTemplate: descriptor::update::Template,
    ShaderModule: Vec<u32>,
    // These hold nothing, and the byte gives each an address of its own.
    PipelineCache: u8,
    PrivateDataSlot: u8,
    DeferredOperationKHR: u8,
    PipelineLayout: Layout,
    Pipeline: pipeline::description::Pipeline,
    ShaderEXT: pipeline::objects::ShaderObject,
    RenderPass: raw::RenderPass,
    Framebuffer: render_pass::MaybeImageless,
    Fence: raw::Fence,
    Semaphore: raw::Semaphore,
    Event: raw::Event,
    QueryPool: raw::QueryPool,
    DebugUtilsMessengerEXT: crate::mailbox::Subscription,
    SurfaceKHR: wsi::surface::Surface,
    SwapchainKHR: wsi::swapchain::Swapchain,
}

impl Handle for IndirectCommandsLayout {
    type Target = raw::CommandsLayout;
}

impl Handle for IndirectExecutionSet {
    type Target = raw::ExecutionSet;
}

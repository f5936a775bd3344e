//! A device with short ways to make resources, all of which it destroys at the end.

use ash::prelude::VkResult;
use ash::vk;
use std::cell::RefCell;

pub const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
pub const RGBA8: vk::Format = vk::Format::R8G8B8A8_UNORM;
/// The side of every image.
pub const SIDE: u32 = 8;
pub const PIXELS: usize = (SIDE * SIDE) as usize;
pub const EXTENT: vk::Extent2D = vk::Extent2D { width: SIDE, height: SIDE };
pub const COLOR_LEVEL: vk::ImageSubresourceLayers = vk::ImageSubresourceLayers {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    mip_level: 0,
    base_array_layer: 0,
    layer_count: 1,
};

pub fn whole(aspect: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1)
}

pub fn spirv(wgsl: &str) -> Vec<u32> {
    let module = naga::front::wgsl::parse_str(wgsl).unwrap_or_else(|error| panic!("{}", error.emit_to_string(wgsl)));
    let mut validator = naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::all());
    let lang_version = if wgsl.contains("wgpu_mesh_shader") { (1, 4) } else { (1, 0) };
    let options =
        naga::back::spv::Options { lang_version, flags: naga::back::spv::WriterFlags::empty(), ..Default::default() };
    naga::back::spv::write_vec(&module, &validator.validate(&module).unwrap(), &options, None).unwrap()
}

type Destructor = Box<dyn FnOnce(&ash::Device)>;

pub struct Gpu {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub vk: ash::Device,
    pub queue: vk::Queue,
    pool: vk::CommandPool,
    destructors: RefCell<Vec<Destructor>>,
}

pub struct Buffer {
    pub vk: vk::Buffer,
    words: *const [u32],
}

impl Buffer {
    pub fn read(&self) -> Vec<u32> {
        unsafe { (*self.words).to_vec() }
    }
}

#[derive(Clone, Copy)]
pub struct Image {
    pub vk: vk::Image,
    pub view: vk::ImageView,
    pub format: vk::Format,
    pub samples: vk::SampleCountFlags,
}

/// Makes an object that the device destroys at the end.
macro_rules! make {
    ($gpu:expr, $create:ident, $destroy:ident, $info:expr) => {{
        let object = $gpu.vk.$create(&$info, None).unwrap();
        $gpu.at_end(move |vk| vk.$destroy(object, None));
        object
    }};
}
pub(crate) use make;

fn names(extensions: &[vk::ExtensionProperties]) -> Vec<*const std::ffi::c_char> {
    extensions.iter().map(|extension| extension.extension_name.as_ptr()).collect()
}

impl Gpu {
    /// A device with every extension.
    pub fn new() -> Self {
        Self::of(vulkan_tilepipe::entry())
    }

    pub fn of(entry: ash::Entry) -> Self {
        unsafe {
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let offered = entry.enumerate_instance_extension_properties(None).unwrap();
            let extensions = names(&offered);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info.enabled_extension_names(&extensions), None).unwrap();
            let physical = instance.enumerate_physical_devices().unwrap()[0];
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let features = instance.get_physical_device_features(physical);
            let offered = instance.enumerate_device_extension_properties(physical).unwrap();
            let extensions = names(&offered);
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
            let vk = instance.create_device(physical, &info.enabled_extension_names(&extensions), None).unwrap();
            let (queue, pool) = (vk.get_device_queue(0, 0), vk.create_command_pool(&Default::default(), None).unwrap());
            Self { entry, instance, physical, vk, queue, pool, destructors: Default::default() }
        }
    }

    pub fn at_end(&self, destructor: impl FnOnce(&ash::Device) + 'static) {
        self.destructors.borrow_mut().push(Box::new(destructor));
    }

    pub fn memory(&self, needs: vk::MemoryRequirements) -> vk::DeviceMemory {
        unsafe {
            let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            make!(
                self,
                allocate_memory,
                free_memory,
                vk::MemoryAllocateInfo::default().allocation_size(needs.size).push_next(&mut flags)
            )
        }
    }

    pub fn buffer(&self, words: &[u32]) -> Buffer {
        let info = vk::BufferCreateInfo::default().size(size_of_val(words) as u64);
        unsafe {
            let vk = make!(
                self,
                create_buffer,
                destroy_buffer,
                info.usage(vk::BufferUsageFlags::from_raw(0x1ff) | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS)
            );
            let memory = self.memory(self.vk.get_buffer_memory_requirements(vk));
            self.vk.bind_buffer_memory(vk, memory, 0).unwrap();
            let start = self.vk.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap().cast::<u32>();
            start.copy_from(words.as_ptr(), words.len());
            Buffer { vk, words: std::ptr::slice_from_raw_parts(start, words.len()) }
        }
    }

    pub fn image(&self, format: vk::Format, samples: u32) -> Image {
        use vk::{ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
        let (aspect, usage) = match format {
            vk::Format::D32_SFLOAT_S8_UINT => (Aspect::DEPTH | Aspect::STENCIL, Usage::DEPTH_STENCIL_ATTACHMENT),
            _ => (Aspect::COLOR, Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT),
        };
        let samples = vk::SampleCountFlags::from_raw(samples);
        let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format).samples(samples);
        let info = info.extent(EXTENT.into()).mip_levels(1).array_layers(1);
        let usage = usage | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        unsafe {
            let vk = make!(self, create_image, destroy_image, info.usage(usage));
            self.vk.bind_image_memory(vk, self.memory(self.vk.get_image_memory_requirements(vk)), 0).unwrap();
            let info =
                vk::ImageViewCreateInfo::default().image(vk).view_type(vk::ImageViewType::TYPE_2D).format(format);
            let view = make!(self, create_image_view, destroy_image_view, info.subresource_range(whole(aspect)));
            Image { vk, view, format, samples }
        }
    }

    /// The bytes of one aspect, as `words` words.
    pub fn read_aspect(&self, image: Image, aspect: vk::ImageAspectFlags, words: usize) -> Vec<u32> {
        let buffer = self.buffer(&vec![0xdead; words]);
        let region = vk::BufferImageCopy::default().image_subresource(COLOR_LEVEL.aspect_mask(aspect));
        let regions = [region.image_extent(EXTENT.into())];
        self.run(|vk, commands| unsafe {
            vk.cmd_copy_image_to_buffer(commands, image.vk, GENERAL, buffer.vk, &regions)
        });
        buffer.read()
    }

    pub fn read(&self, image: Image) -> Vec<u32> {
        self.read_aspect(image, vk::ImageAspectFlags::COLOR, PIXELS)
    }

    pub fn shader(&self, wgsl: &str) -> vk::ShaderModule {
        self.module(&spirv(wgsl))
    }

    /// For what WGSL cannot say. `stage` is the ending of such a file, as `frag` is.
    pub fn glsl(&self, stage: &str, source: &str) -> vk::ShaderModule {
        self.module(&test_modules::glsl(stage, "-g --target-env vulkan1.2", &format!("#version 450\n{source}")))
    }

    fn module(&self, words: &[u32]) -> vk::ShaderModule {
        unsafe {
            make!(self, create_shader_module, destroy_shader_module, vk::ShaderModuleCreateInfo::default().code(words))
        }
    }

    /// A set with one descriptor for each of `kinds`, and a layout of that set and 16 bytes of push constants.
    pub fn set(&self, kinds: &[vk::DescriptorType]) -> (vk::PipelineLayout, vk::DescriptorSet) {
        let stage_flags = vk::ShaderStageFlags::ALL;
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(stage_flags);
        let bindings: Vec<_> = (0..).zip(kinds).map(|(i, kind)| binding.binding(i).descriptor_type(*kind)).collect();
        let sizes: Vec<_> = kinds.iter().map(|&ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 }).collect();
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let layouts = [make!(self, create_descriptor_set_layout, destroy_descriptor_set_layout, info)];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = make!(self, create_descriptor_pool, destroy_descriptor_pool, info);
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            let set = self.vk.allocate_descriptor_sets(&info).unwrap()[0];
            let push = [vk::PushConstantRange { stage_flags, offset: 0, size: 16 }];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&push);
            (make!(self, create_pipeline_layout, destroy_pipeline_layout, info), set)
        }
    }

    pub fn queries(&self, kind: vk::QueryType, count: u32) -> vk::QueryPool {
        let info = vk::QueryPoolCreateInfo::default().query_type(kind).query_count(count);
        unsafe { make!(self, create_query_pool, destroy_query_pool, info) }
    }

    /// Records a primary buffer, or a secondary one that inherits `inherited`.
    pub fn record(
        &self,
        inherited: Option<vk::CommandBufferInheritanceInfo>,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> VkResult<vk::CommandBuffer> {
        let mut allocate = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        let mut begin = vk::CommandBufferBeginInfo::default();
        if let Some(inherited) = &inherited {
            (allocate.level, begin.p_inheritance_info) = (vk::CommandBufferLevel::SECONDARY, inherited);
            if inherited.render_pass != vk::RenderPass::null() {
                begin.flags = vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE;
            }
        }
        unsafe {
            let commands = self.vk.allocate_command_buffers(&allocate)?[0];
            self.vk.begin_command_buffer(commands, &begin)?;
            record(&self.vk, commands);
            self.vk.end_command_buffer(commands).map(|()| commands)
        }
    }

    pub fn submit(&self, record: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> vk::Fence {
        let commands = [self.record(None, record).unwrap()];
        unsafe {
            let fence = make!(self, create_fence, destroy_fence, vk::FenceCreateInfo::default());
            self.vk.queue_submit(self.queue, &[vk::SubmitInfo::default().command_buffers(&commands)], fence).unwrap();
            fence
        }
    }

    pub fn wait(&self, fence: vk::Fence) -> VkResult<()> {
        unsafe { self.vk.wait_for_fences(&[fence], true, 60_000_000_000) }
    }

    pub fn run(&self, record: impl FnOnce(&ash::Device, vk::CommandBuffer)) {
        self.wait(self.submit(record)).unwrap();
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // A failed test may have left work that waits for ever.
        if std::thread::panicking() {
            return;
        }
        unsafe {
            let _ = self.vk.device_wait_idle();
            self.vk.destroy_command_pool(self.pool, None);
            self.destructors.take().into_iter().rev().for_each(|destroy| destroy(&self.vk));
            self.vk.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

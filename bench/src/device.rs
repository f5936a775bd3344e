//! A Vulkan device and its resources. Nothing is destroyed: a run is one short process.

use crate::feature::{self, Feature, Lacks};
use crate::scene::{self, Format, Scene};
use anyhow::{Context, Result, bail};
use ash::vk;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// A device with one queue, one command buffer and one fence.
pub struct Device {
    pub vk: ash::Device,
    /// The calls of this and of the next two panic unless the scene needs their extension.
    pub mesh: ash::ext::mesh_shader::Device,
    pub structures: ash::khr::acceleration_structure::Device,
    pub rays: ash::khr::ray_tracing_pipeline::Device,
    pub commands: vk::CommandBuffer,
    /// How long the last submission took to record.
    pub recording_time: Cell<Duration>,
    queue: vk::Queue,
    fence: vk::Fence,
    memory: vk::PhysicalDeviceMemoryProperties,
}

/// A buffer and its mapping.
pub struct Buffer {
    pub vk: vk::Buffer,
    pub bytes: &'static mut [u8],
    /// Zero unless its usage asks for one.
    pub address: u64,
}

/// A 2D image and a view of all its levels.
#[derive(Clone, Copy)]
pub struct Image {
    pub vk: vk::Image,
    pub view: vk::ImageView,
    pub format: vk::Format,
    pub samples: vk::SampleCountFlags,
    pub extent: vk::Extent2D,
    pub range: vk::ImageSubresourceRange,
}

impl Image {
    /// One mip level, for a copy or a blit.
    pub fn level(&self, level: u32) -> vk::ImageSubresourceLayers {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(self.range.aspect_mask);
        layers.mip_level(level).layer_count(1)
    }

    /// All of level 0, tightly packed in a buffer.
    pub fn whole(&self) -> vk::BufferImageCopy {
        let copy = vk::BufferImageCopy::default().image_subresource(self.level(0));
        copy.image_extent(self.extent.into())
    }
}

impl Device {
    /// Opens the first device that the loader lists, with what `scene` needs.
    pub fn open(scene: &Scene) -> Result<Self> {
        let needs = scene.features();
        // SAFETY: the loader is leaked, so it outlives every call, and each handle comes from the call before.
        unsafe {
            let entry = Box::leak(Box::new(ash::Entry::load()?));
            let version = vk::make_api_version(0, 1, feature::minor_version(&needs), 0);
            let app = vk::ApplicationInfo::default().api_version(version);
            let info = vk::InstanceCreateInfo::default().application_info(&app);
            let instance = entry.create_instance(&info, None).context("vkCreateInstance")?;
            let physical = *instance.enumerate_physical_devices()?.first().context("no device")?;
            let features = instance.get_physical_device_features(physical).robust_buffer_access(scene.robust);
            for &need in &needs {
                if !need.is_offered(&features, &instance.enumerate_device_extension_properties(physical)?) {
                    bail!(Lacks(need));
                }
            }
            let extensions = BTreeSet::from_iter(needs.iter().flat_map(|need| need.extensions()));
            let extensions: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let mut info =
                vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
            let mut mesh = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().task_shader(true).mesh_shader(true);
            if needs.contains(&Feature::Mesh) {
                info = info.push_next(&mut mesh);
            }
            let mut addresses = vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true);
            let mut structures =
                vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default().acceleration_structure(true);
            if !scene.object.is_empty() {
                info = info.push_next(&mut addresses).push_next(&mut structures);
            }
            let mut queries = vk::PhysicalDeviceRayQueryFeaturesKHR::default().ray_query(true);
            if needs.contains(&Feature::RayQueries) {
                info = info.push_next(&mut queries);
            }
            let mut launches = vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default().ray_tracing_pipeline(true);
            if needs.contains(&Feature::RayPipelines) {
                info = info.push_next(&mut launches);
            }
            let vk = instance.create_device(physical, &info.enabled_features(&features), None)?;
            let flags = vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER;
            let pool = vk.create_command_pool(&vk::CommandPoolCreateInfo::default().flags(flags), None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            Ok(Self {
                commands: vk.allocate_command_buffers(&info.command_buffer_count(1))?[0],
                mesh: ash::ext::mesh_shader::Device::new(&instance, &vk),
                structures: ash::khr::acceleration_structure::Device::new(&instance, &vk),
                rays: ash::khr::ray_tracing_pipeline::Device::new(&instance, &vk),
                recording_time: Cell::default(),
                queue: vk.get_device_queue(0, 0),
                fence: vk.create_fence(&Default::default(), None)?,
                memory: instance.get_physical_device_memory_properties(physical),
                vk,
            })
        }
    }

    /// Memory of the first type that fits and has `flags`.
    fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
        has_address: bool,
    ) -> Result<vk::DeviceMemory> {
        // SAFETY: the type index is one of this device's.
        unsafe {
            let fits = |i: &u32| {
                needs.memory_type_bits >> i & 1 == 1
                    && self.memory.memory_types[*i as usize].property_flags.contains(flags)
            };
            let index = (0..self.memory.memory_type_count).find(fits).context("no memory type")?;
            let mut info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
            let mut address = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            if has_address {
                info = info.push_next(&mut address);
            }
            Ok(self.vk.allocate_memory(&info.memory_type_index(index), None)?)
        }
    }

    /// A mapped buffer.
    ///
    /// # Safety
    /// `size` is not zero and `usage` is not empty.
    pub unsafe fn buffer(&self, size: usize, usage: vk::BufferUsageFlags) -> Result<Buffer> {
        // SAFETY: the memory is host-visible, at least `size` long, mapped once and never freed.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
            let vk = self.vk.create_buffer(&info, None)?;
            let host = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let has_address = usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
            let memory = self.allocate(self.vk.get_buffer_memory_requirements(vk), host, has_address)?;
            self.vk.bind_buffer_memory(vk, memory, 0)?;
            let start = self.vk.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?;
            let info = vk::BufferDeviceAddressInfo::default().buffer(vk);
            let address = if has_address { self.vk.get_buffer_device_address(&info) } else { 0 };
            Ok(Buffer { vk, address, bytes: std::slice::from_raw_parts_mut(start.cast(), size) })
        }
    }

    /// A mapped buffer that holds `data`.
    ///
    /// # Safety
    /// As for [`Self::buffer`].
    pub unsafe fn buffer_of(&self, data: &[u8], usage: vk::BufferUsageFlags) -> Result<Buffer> {
        // SAFETY: the caller keeps the same contract.
        unsafe {
            let buffer = self.buffer(data.len(), usage)?;
            buffer.bytes.copy_from_slice(data);
            Ok(buffer)
        }
    }

    /// An image with its memory and a view of all of it.
    ///
    /// # Safety
    /// The device supports the size and the sample count.
    pub unsafe fn image(&self, image: &scene::Image) -> Result<Image> {
        // SAFETY: the caller vouches for the parameters, and the memory meets the requirements of the image.
        unsafe {
            use vk::{ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
            let format = match image.format {
                Format::Rgba8 => vk::Format::R8G8B8A8_UNORM,
                Format::Srgb8 => vk::Format::R8G8B8A8_SRGB,
                Format::Rgba16 => vk::Format::R16G16B16A16_UNORM,
                Format::Rgba16f => vk::Format::R16G16B16A16_SFLOAT,
                Format::Depth32 => vk::Format::D32_SFLOAT,
            };
            let [width, height] = image.size;
            let (aspect, usage, levels) = match (image.format, image.pattern) {
                (_, Some(_)) => (Aspect::COLOR, Usage::TRANSFER_DST, width.min(height).ilog2() + 1),
                (Format::Depth32, _) => (Aspect::DEPTH, Usage::DEPTH_STENCIL_ATTACHMENT, 1),
                _ if image.storage => (Aspect::COLOR, Usage::STORAGE, 1),
                _ => (Aspect::COLOR, Usage::COLOR_ATTACHMENT, 1),
            };
            let extent = vk::Extent2D { width, height };
            let samples = vk::SampleCountFlags::from_raw(image.samples);
            let info = vk::ImageCreateInfo::default()
                .image_type(vk::ImageType::TYPE_2D)
                .format(format)
                .extent(extent.into())
                .mip_levels(levels)
                .array_layers(image.layers)
                .samples(samples)
                .usage(usage | Usage::SAMPLED | Usage::TRANSFER_SRC);
            let vk = self.vk.create_image(&info, None)?;
            let needs = self.vk.get_image_memory_requirements(vk);
            self.vk.bind_image_memory(vk, self.allocate(needs, Default::default(), false)?, 0)?;
            let range = vk::ImageSubresourceRange::default().aspect_mask(aspect);
            let range = range.level_count(levels).layer_count(image.layers);
            let view_type =
                if image.layers > 1 { vk::ImageViewType::TYPE_2D_ARRAY } else { vk::ImageViewType::TYPE_2D };
            let info = vk::ImageViewCreateInfo::default().image(vk).view_type(view_type);
            let view = self.vk.create_image_view(&info.format(format).subresource_range(range), None)?;
            Ok(Image { vk, view, format, samples, extent, range })
        }
    }

    /// Uploads level 0 and blits the rest of the mip chain from it.
    ///
    /// # Safety
    /// `image` is a texture of this device, and `texels` fills its level 0.
    pub unsafe fn upload(&self, image: &Image, texels: &[u8]) -> Result<()> {
        // SAFETY: the commands are recorded inside `submit`, and every region lies within its level.
        unsafe {
            let staging = self.buffer_of(texels, vk::BufferUsageFlags::TRANSFER_SRC)?;
            let (cmd, general) = (self.commands, vk::ImageLayout::GENERAL);
            let corners = |level: u32| {
                let (x, y) = (image.extent.width >> level, image.extent.height >> level);
                [Default::default(), vk::Offset3D { x: x as i32, y: y as i32, z: 1 }]
            };
            self.submit(|| {
                self.barrier(Some((image, vk::ImageLayout::UNDEFINED, general)));
                self.vk.cmd_copy_buffer_to_image(cmd, staging.vk, image.vk, general, &[image.whole()]);
                for level in 1..image.range.level_count {
                    let blit = [vk::ImageBlit {
                        src_subresource: image.level(level - 1),
                        src_offsets: corners(level - 1),
                        dst_subresource: image.level(level),
                        dst_offsets: corners(level),
                    }];
                    self.barrier(None);
                    self.vk.cmd_blit_image(cmd, image.vk, general, image.vk, general, &blit, vk::Filter::LINEAR);
                }
                self.barrier(Some((image, general, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL)));
            })
        }
    }

    /// The sampler that a scene names after the colon of a binding.
    pub fn sampler(&self, kind: &str) -> Result<vk::Sampler> {
        // SAFETY: none of these samplers needs an optional feature.
        unsafe {
            let linear = vk::SamplerCreateInfo::default().min_filter(vk::Filter::LINEAR).mag_filter(vk::Filter::LINEAR);
            let edge = vk::SamplerAddressMode::CLAMP_TO_EDGE;
            let clamped = linear.address_mode_u(edge).address_mode_v(edge);
            let info = match kind {
                "nearest" => clamped.min_filter(vk::Filter::NEAREST).mag_filter(vk::Filter::NEAREST),
                "bilinear" => clamped,
                "trilinear" => linear.mipmap_mode(vk::SamplerMipmapMode::LINEAR).max_lod(vk::LOD_CLAMP_NONE),
                "shadow" => clamped.compare_enable(true).compare_op(vk::CompareOp::LESS_OR_EQUAL),
                _ => bail!("unknown sampler {kind}"),
            };
            Ok(self.vk.create_sampler(&info, None)?)
        }
    }

    /// Orders everything before against everything after, with at most one layout change.
    ///
    /// # Safety
    /// Called inside [`Self::submit`], outside a render pass, with the layout that the image is in.
    pub unsafe fn barrier(&self, change: Option<(&Image, vk::ImageLayout, vk::ImageLayout)>) {
        // SAFETY: the caller vouches for the state of the command buffer and the image.
        unsafe {
            let write = vk::AccessFlags::MEMORY_WRITE;
            let any = write | vk::AccessFlags::MEMORY_READ;
            let memory = [vk::MemoryBarrier::default().src_access_mask(write).dst_access_mask(any)];
            let image = change.map(|(image, old, new)| {
                let barrier = vk::ImageMemoryBarrier::default().src_access_mask(write).dst_access_mask(any);
                barrier.image(image.vk).subresource_range(image.range).old_layout(old).new_layout(new)
            });
            let all = vk::PipelineStageFlags::ALL_COMMANDS;
            self.vk.cmd_pipeline_barrier(self.commands, all, all, Default::default(), &memory, &[], image.as_slice());
        }
    }

    /// Records, submits and waits.
    ///
    /// # Safety
    /// `record` records valid commands and does not submit.
    pub unsafe fn submit(&self, record: impl FnOnce()) -> Result<()> {
        // SAFETY: the last submission was waited for, so the command buffer and the fence are free.
        unsafe {
            let start = Instant::now();
            let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
            self.vk.begin_command_buffer(self.commands, &vk::CommandBufferBeginInfo::default().flags(once))?;
            record();
            self.vk.end_command_buffer(self.commands)?;
            self.recording_time.set(start.elapsed());
            let commands = [self.commands];
            self.vk.queue_submit(self.queue, &[vk::SubmitInfo::default().command_buffers(&commands)], self.fence)?;
            self.vk.wait_for_fences(&[self.fence], true, u64::MAX).context("vkWaitForFences")?;
            Ok(self.vk.reset_fences(&[self.fence])?)
        }
    }
}

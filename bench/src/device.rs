//! A Vulkan device and its buffers. Nothing is destroyed: a run is one short process.

use crate::feature::{self, Feature, Lacks};
use crate::scene::Scene;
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
            let mut of_1_2 = vk::PhysicalDeviceVulkan12Features::default()
                .buffer_device_address(!scene.object.is_empty())
                .shader_float16(needs.contains(&Feature::Halves))
                .descriptor_indexing(needs.contains(&Feature::Indexing))
                .shader_sampled_image_array_non_uniform_indexing(needs.contains(&Feature::Indexing));
            if feature::minor_version(&needs) >= 2 {
                info = info.push_next(&mut of_1_2);
            }
            let mut structures =
                vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default().acceleration_structure(true);
            if !scene.object.is_empty() {
                info = info.push_next(&mut structures);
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
    pub fn allocate(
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

//! A draw and a dispatch whose result is known, with shaders that no other job shares.

use crate::gpu::*;
use ash::prelude::VkResult;
use ash::vk;
use std::sync::Mutex;

/// Enough that the dispatch is shared with the workers.
const WORDS: u32 = 1 << 16;
const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

/// The handles of a job, which any thread may use.
#[derive(Clone, Copy)]
pub struct Job {
    module: vk::ShaderModule,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
    image: Image,
    buffer: vk::Buffer,
}

/// Where a job leaves its result.
pub struct Answer {
    seed: u8,
    buffer: Buffer,
}

impl Answer {
    #[track_caller]
    pub fn check(&self) {
        let color = |index| if index < PIXELS as u32 { u32::from_le_bytes([self.seed, 0, 0, 255]) } else { 0 };
        let expected = |index: u32| color(index) + index % 4 * (u32::from(self.seed) + 1);
        let wrong = (0..).zip(self.buffer.read()).find(|&(index, word)| word != expected(index));
        assert_eq!(wrong, None, "job {}", self.seed);
    }
}

/// A job's commands on the queue, with the objects that were made for them.
pub struct Submitted {
    pipelines: [vk::Pipeline; 2],
    pool: vk::CommandPool,
    fence: vk::Fence,
}

impl Submitted {
    pub fn finish(self, vk: &ash::Device) -> VkResult<()> {
        unsafe {
            let result = vk.wait_for_fences(&[self.fence], true, u64::MAX);
            self.pipelines.into_iter().for_each(|pipeline| vk.destroy_pipeline(pipeline, None));
            vk.destroy_command_pool(self.pool, None);
            vk.destroy_fence(self.fence, None);
            result
        }
    }
}

impl Job {
    pub fn new(gpu: &Gpu, seed: u8) -> (Self, Answer) {
        Self::looping(gpu, seed, "turn < id.x % 4")
    }

    /// A job whose dispatch goes on for as long as the process.
    pub fn endless(gpu: &Gpu) -> Self {
        Self::looping(gpu, 0, "words[id.x] != 0xfffffffeu || turn != 7").0
    }

    fn looping(gpu: &Gpu, seed: u8, condition: &str) -> (Self, Answer) {
        let module = gpu.shader(&format!(
            "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
            @vertex fn vertex(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {{
                return vec4f(vec2f(vec2u(i & 1, i >> 1)) * 4 - 1, 0, 1);
            }}
            @fragment fn fragment() -> @location(0) vec4f {{ return vec4f({seed} / 255.0, 0, 0, 1); }}
            @compute @workgroup_size(64) fn compute(@builtin(global_invocation_id) id: vec3u) {{
                for (var turn = 0u; {condition}; turn++) {{ words[id.x] += {seed}u + 1; }}
            }}"
        ));
        let ((layout, set), buffer) = (gpu.set(&[STORAGE]), gpu.buffer(&vec![0; WORDS as usize]));
        let range = [vk::DescriptorBufferInfo::default().buffer(buffer.vk).range(vk::WHOLE_SIZE)];
        let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(STORAGE).buffer_info(&range);
        unsafe { gpu.vk.update_descriptor_sets(&[write], &[]) };
        (Self { module, layout, set, image: gpu.image(RGBA8, 1), buffer: buffer.vk }, Answer { seed, buffer })
    }

    fn pipelines(&self, vk: &ash::Device) -> VkResult<[vk::Pipeline; 2]> {
        use vk::ShaderStageFlags as Stage;
        let stage =
            |stage, name| vk::PipelineShaderStageCreateInfo::default().module(self.module).stage(stage).name(name);
        let stages = [stage(Stage::VERTEX, c"vertex"), stage(Stage::FRAGMENT, c"fragment")];
        let input = Default::default();
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let (viewports, scissors) = ([vk::Viewport::default().width(SIDE as f32).height(SIDE as f32)], [EXTENT.into()]);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(self.image.samples);
        let colors = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&colors);
        let mut formats = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[RGBA8]);
        let graphics = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .layout(self.layout)
            .push_next(&mut formats);
        let compute = vk::ComputePipelineCreateInfo::default().stage(stage(Stage::COMPUTE, c"compute"));
        let cache = vk::PipelineCache::null();
        unsafe {
            Ok([
                vk.create_graphics_pipelines(cache, &[graphics], None).map_err(|error| error.1)?[0],
                vk.create_compute_pipelines(cache, &[compute.layout(self.layout)], None).map_err(|error| error.1)?[0],
            ])
        }
    }

    fn record(&self, vk: &ash::Device, commands: vk::CommandBuffer, [graphics, compute]: [vk::Pipeline; 2]) {
        let target = [vk::RenderingAttachmentInfo::default().image_view(self.image.view).image_layout(GENERAL)];
        let pass = vk::RenderingInfo::default().render_area(EXTENT.into()).layer_count(1).color_attachments(&target);
        let region = vk::BufferImageCopy::default().image_subresource(COLOR_LEVEL).image_extent(EXTENT.into());
        let (all, any) =
            (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let memory = [vk::MemoryBarrier::default().src_access_mask(any).dst_access_mask(any)];
        unsafe {
            let barrier = || vk.cmd_pipeline_barrier(commands, all, all, Default::default(), &memory, &[], &[]);
            vk.cmd_begin_rendering(commands, &pass);
            vk.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, graphics);
            vk.cmd_draw(commands, 3, 1, 0, 0);
            vk.cmd_end_rendering(commands);
            vk.cmd_fill_buffer(commands, self.buffer, 0, vk::WHOLE_SIZE, 0);
            barrier();
            vk.cmd_copy_image_to_buffer(commands, self.image.vk, GENERAL, self.buffer, &[region]);
            barrier();
            vk.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, compute);
            vk.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::COMPUTE, self.layout, 0, &[self.set], &[]);
            vk.cmd_dispatch(commands, WORDS / 64, 1, 1);
        }
    }

    /// Makes the pipelines, records and submits.
    pub fn submit(&self, vk: &ash::Device, queue: &Mutex<vk::Queue>) -> VkResult<Submitted> {
        let pipelines = self.pipelines(vk)?;
        unsafe {
            let pool = vk.create_command_pool(&Default::default(), None)?;
            let fence = vk.create_fence(&Default::default(), None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = vk.allocate_command_buffers(&info)?;
            vk.begin_command_buffer(commands[0], &Default::default())?;
            self.record(vk, commands[0], pipelines);
            vk.end_command_buffer(commands[0])?;
            vk.queue_submit(*queue.lock().unwrap(), &[vk::SubmitInfo::default().command_buffers(&commands)], fence)?;
            Ok(Submitted { pipelines, pool, fence })
        }
    }

    pub fn run(&self, gpu: &Gpu) -> VkResult<()> {
        self.submit(&gpu.vk, &gpu.queue.into())?.finish(&gpu.vk)
    }
}

/// Runs one job and checks its result.
#[track_caller]
pub fn work(gpu: &Gpu, seed: u8) {
    let (job, answer) = Job::new(gpu, seed);
    job.run(gpu).unwrap();
    answer.check();
}

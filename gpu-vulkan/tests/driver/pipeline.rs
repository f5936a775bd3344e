//! Graphics pipelines for the tests to vary.

use crate::gpu::*;
use ash::prelude::VkResult;
use ash::vk::{self, ShaderStageFlags as Stage};

pub const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;
pub const BLUE: u32 = 0xffff_0000;
pub const RED: u32 = 0xff00_00ff;
pub const GREEN: u32 = 0xff00_ff00;
const SHADERS: &str = "
    var<immediate> color: vec4f;
    @vertex fn vertex(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0.0, 1.0); }
    @fragment fn fragment() -> @location(0) vec4f { return color; }";

/// `left` in the columns before `split`, and `right` in the rest.
pub fn columns(split: u32, left: u32, right: u32) -> Vec<u32> {
    (0..SIDE * SIDE).map(|pixel| if pixel % SIDE < split { left } else { right }).collect()
}

/// Triangles of two-float vertices, over the whole of one attachment, in the colour of the push constants.
#[derive(Clone, Default)]
pub struct Plan<'a> {
    pub stages: Vec<vk::PipelineShaderStageCreateInfo<'a>>,
    pub layout: vk::PipelineLayout,
    pub dynamic: &'a [vk::DynamicState],
    pub discards: bool,
    pub samples: vk::SampleCountFlags,
    /// Null for dynamic rendering.
    pub pass: vk::RenderPass,
    pub subpass: u32,
    /// Those of a library; none for a whole pipeline.
    pub parts: vk::GraphicsPipelineLibraryFlagsEXT,
    pub libraries: &'a [vk::Pipeline],
}

impl Plan<'_> {
    pub fn new(gpu: &Gpu, layout: vk::PipelineLayout) -> Self {
        let stage = vk::PipelineShaderStageCreateInfo::default().module(gpu.shader(SHADERS));
        let stages = vec![stage.stage(Stage::VERTEX).name(c"vertex"), stage.stage(Stage::FRAGMENT).name(c"fragment")];
        Self { stages, layout, samples: vk::SampleCountFlags::TYPE_1, ..Default::default() }
    }

    /// Replaces or adds a stage, in GLSL.
    pub fn with(mut self, gpu: &Gpu, stage: Stage, ending: &str, source: &str) -> Self {
        let info = vk::PipelineShaderStageCreateInfo::default().stage(stage).name(c"main");
        self.stages.retain(|info| info.stage != stage);
        self.stages.push(info.module(gpu.glsl(ending, source)));
        self
    }

    pub fn create(&self, gpu: &Gpu) -> VkResult<vk::Pipeline> {
        let buffers = [vk::VertexInputBindingDescription::default().stride(8)];
        let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32_SFLOAT)];
        let input = vk::PipelineVertexInputStateCreateInfo::default().vertex_binding_descriptions(&buffers);
        let input = input.vertex_attribute_descriptions(&attributes);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports = [vk::Viewport::default().width(SIDE as f32).height(SIDE as f32).max_depth(1.0)];
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissor_count(1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(self.dynamic);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().rasterizer_discard_enable(self.discards);
        let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(self.samples);
        let colors = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&colors);
        let mut formats = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[RGBA8]);
        let mut parts = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(self.parts);
        let mut libraries = vk::PipelineLibraryCreateInfoKHR::default().libraries(self.libraries);
        let mut info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&self.stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .dynamic_state(&dynamic)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .layout(self.layout)
            .render_pass(self.pass)
            .subpass(self.subpass)
            .push_next(&mut formats)
            .push_next(&mut libraries);
        if !self.parts.is_empty() {
            info = info.flags(vk::PipelineCreateFlags::LIBRARY_KHR).push_next(&mut parts);
        }
        let made = unsafe { gpu.vk.create_graphics_pipelines(Default::default(), &[info], None) };
        let pipeline = made.map_err(|error| error.1)?[0];
        gpu.at_end(move |vk| unsafe { vk.destroy_pipeline(pipeline, None) });
        Ok(pipeline)
    }
}

pub fn push_color(gpu: &Gpu, commands: vk::CommandBuffer, layout: vk::PipelineLayout, color: u32) {
    let color = color.to_le_bytes().map(|byte| f32::from(byte) / 255.0);
    unsafe { gpu.vk.cmd_push_constants(commands, layout, Stage::ALL, 0, bytemuck::cast_slice(&color)) };
}

//! Dynamic rendering, and the dynamic state that shapes code.

use crate::gpu::*;
use crate::pipeline::*;
use ash::vk::{self, DynamicState as State, RenderingFlags};

/// A pipeline that leaves much open, and a triangle whose vertices are 12 bytes apart.
struct Scene {
    gpu: Gpu,
    image: Image,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    vertices: Buffer,
}

impl Scene {
    fn new() -> Self {
        let gpu = Gpu::new();
        let layout = gpu.set(&[]).0;
        let states = [
            State::VIEWPORT_WITH_COUNT,
            State::SCISSOR_WITH_COUNT,
            State::VERTEX_INPUT_EXT,
            State::VERTEX_INPUT_BINDING_STRIDE,
            State::PRIMITIVE_TOPOLOGY,
            State::CULL_MODE,
            State::RASTERIZER_DISCARD_ENABLE,
            State::COLOR_BLEND_ENABLE_EXT,
            State::COLOR_BLEND_EQUATION_EXT,
            State::COLOR_WRITE_MASK_EXT,
        ];
        let pipeline = Plan { dynamic: &states, discards: true, ..Plan::new(&gpu, layout) }.create(&gpu).unwrap();
        let vertices = gpu.buffer(&[-1.0, -1.0, 9.0, 3.0, -1.0, 9.0, -1.0, 3.0].map(f32::to_bits));
        Self { image: gpu.image(RGBA8, 1), gpu, layout, pipeline, vertices }
    }

    /// Begins a pass that clears to blue, with state that draws the triangle.
    fn begin(&self, commands: vk::CommandBuffer, flags: RenderingFlags) {
        let (vk, input) =
            (&self.gpu.vk, ash::ext::vertex_input_dynamic_state::Device::new(&self.gpu.instance, &self.gpu.vk));
        let blue = vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.0, 1.0, 1.0] } };
        let color = vk::RenderingAttachmentInfo::default().image_view(self.image.view).image_layout(GENERAL);
        let colors = [color.load_op(vk::AttachmentLoadOp::CLEAR).clear_value(blue)];
        let info = vk::RenderingInfo::default().flags(flags).render_area(EXTENT.into()).layer_count(1);
        let attribute = vk::VertexInputAttributeDescription2EXT::default().format(vk::Format::R32G32_SFLOAT);
        unsafe {
            vk.cmd_begin_rendering(commands, &info.color_attachments(&colors));
            vk.cmd_bind_pipeline(commands, GRAPHICS, self.pipeline);
            vk.cmd_set_viewport_with_count(commands, &[vk::Viewport::default().width(SIDE as f32).height(SIDE as f32)]);
            input.cmd_set_vertex_input(commands, &[Default::default()], &[attribute]);
            vk.cmd_bind_vertex_buffers2(commands, 0, &[self.vertices.vk], &[0], None, Some(&[12]));
            vk.cmd_set_primitive_topology(commands, vk::PrimitiveTopology::TRIANGLE_STRIP);
            vk.cmd_set_cull_mode(commands, vk::CullModeFlags::NONE);
            vk.cmd_set_rasterizer_discard_enable(commands, false);
            self.colors().cmd_set_color_blend_enable(commands, 0, &[vk::FALSE]);
            self.colors().cmd_set_color_write_mask(commands, 0, &[vk::ColorComponentFlags::RGBA]);
        }
    }

    fn colors(&self) -> ash::ext::extended_dynamic_state3::Device {
        ash::ext::extended_dynamic_state3::Device::new(&self.gpu.instance, &self.gpu.vk)
    }

    fn paint(&self, commands: vk::CommandBuffer, width: u32, color: u32) {
        let vk = &self.gpu.vk;
        push_color(&self.gpu, commands, self.layout, color);
        unsafe {
            vk.cmd_set_scissor_with_count(commands, &[EXTENT.width(width).into()]);

            vk.cmd_draw(commands, 3, 1, 0, 0);
        }
    }
}

#[test]
fn each_draw_of_one_pipeline_keeps_its_own_switches() {
    let scene = Scene::new();
    scene.gpu.run(|vk, commands| unsafe {
        scene.begin(commands, RenderingFlags::empty());
        vk.cmd_set_cull_mode(commands, vk::CullModeFlags::FRONT);
        scene.paint(commands, 5, RED);
        vk.cmd_set_cull_mode(commands, vk::CullModeFlags::BACK);
        scene.paint(commands, SIDE, GREEN);
        vk.cmd_set_cull_mode(commands, vk::CullModeFlags::FRONT);
        vk.cmd_set_rasterizer_discard_enable(commands, true);
        scene.paint(commands, SIDE, GREEN);
        vk.cmd_end_rendering(commands);
    });
    assert_eq!(scene.gpu.read(scene.image), columns(5, RED, BLUE));
}

#[test]
fn a_resumed_pass_is_not_cleared_again() {
    let scene = Scene::new();
    scene.gpu.run(|vk, commands| {
        for (flags, width, color) in [(RenderingFlags::SUSPENDING, SIDE, RED), (RenderingFlags::RESUMING, 2, GREEN)] {
            scene.begin(commands, flags);
            scene.paint(commands, width, color);
            unsafe { vk.cmd_end_rendering(commands) };
        }
    });
    assert_eq!(scene.gpu.read(scene.image), columns(2, GREEN, RED));
}

#[test]
fn commands_set_blending_and_the_write_mask() {
    let (scene, one) = (Scene::new(), vk::BlendFactor::ONE);
    let sum = vk::ColorBlendEquationEXT::default().src_color_blend_factor(one).dst_color_blend_factor(one);
    scene.gpu.run(|vk, commands| unsafe {
        scene.begin(commands, RenderingFlags::empty());
        scene.colors().cmd_set_color_blend_enable(commands, 0, &[vk::TRUE]);
        scene.colors().cmd_set_color_blend_equation(commands, 0, &[sum.dst_alpha_blend_factor(one)]);
        scene.paint(commands, SIDE, RED);
        scene.colors().cmd_set_color_blend_enable(commands, 0, &[vk::FALSE]);
        scene.colors().cmd_set_color_write_mask(commands, 0, &[vk::ColorComponentFlags::B]);
        scene.paint(commands, 3, GREEN);
        vk.cmd_end_rendering(commands);
    });
    assert_eq!(scene.gpu.read(scene.image), columns(3, RED, RED | BLUE));
}

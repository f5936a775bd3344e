//! Tessellation: a planet of 384 patches, each cut as finely as its size on the screen asks.

use crate::camera::Camera;
use crate::scene::{Frame, Scene, backdrop, shaders};
use glam::Vec3;
use gpu_api::{Device, GraphicsPipeline, GraphicsPipelineDesc, Recorder, Result, ShaderModule, vk};

/// The patches along a side of the cube that is blown up into the planet.
const SIDE: u32 = 8;

struct Planet {
    ground: GraphicsPipeline,
    space: GraphicsPipeline,
}

pub fn create(device: &Device) -> Result<Box<dyn Scene>> {
    let module = shaders(&[include_str!("../shaders/planet.wgsl")])?.specialize(0, SIDE);
    let control = ShaderModule::from_spirv(include_bytes!("../shaders/planet.tesc.spv"))?;
    let evaluation = ShaderModule::from_spirv(include_bytes!("../shaders/planet.tese.spv"))?;
    let desc = GraphicsPipelineDesc::new(&module.vertex("corner")?)
        .tessellation(4, &control.tessellation_control("main")?, &evaluation.tessellation_evaluation("main")?)
        .fragment(&module.fragment("paint")?)
        .cull(vk::CullModeFlags::BACK, vk::FrontFace::COUNTER_CLOCKWISE)
        .depth_test(vk::CompareOp::LESS, true);
    Ok(Box::new(Planet { ground: device.create_graphics_pipeline(&desc)?, space: backdrop(device, &module, "space")? }))
}

impl Scene for Planet {
    fn camera(&self) -> Camera {
        Camera::new(Vec3::ZERO, 3.3, 0.0, 0.3).no_nearer_than(1.25)
    }

    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> anyhow::Result<()> {
        recorder.render_pass(frame.targets, |pass| {
            pass.bind_pipeline(&self.ground)?;
            pass.draw(0..6 * SIDE * SIDE * 4, 0..1)?;
            pass.bind_pipeline(&self.space)?;
            pass.draw(0..3, 0..1)
        })?;
        Ok(())
    }
}

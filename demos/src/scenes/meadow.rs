//! Mesh shaders: grass and flowers that are in no buffer. A task shader decides how much grows on each plot.

use crate::camera::Camera;
use crate::scene::{Frame, Scene, backdrop, shaders};
use glam::Vec3;
use gpu_api::{Device, GraphicsPipeline, GraphicsPipelineDesc, Recorder, Result, vk};

/// The plots along a side.
const SIDE: u32 = 64;
/// The workgroup size of the task shader, which has an invocation for each plot.
const PLOTS_PER_TASK: u32 = 8;

struct Meadow {
    plants: GraphicsPipeline,
    soil: GraphicsPipeline,
    sky: GraphicsPipeline,
}

pub fn create(device: &Device) -> Result<Box<dyn Scene>> {
    let module = shaders(&[include_str!("../shaders/meadow.wgsl")])?.specialize(0, SIDE);
    let create = |desc: GraphicsPipelineDesc, fragment| {
        device
            .create_graphics_pipeline(&desc.fragment(&module.fragment(fragment)?).depth_test(vk::CompareOp::LESS, true))
    };
    Ok(Box::new(Meadow {
        plants: create(GraphicsPipelineDesc::new(&module.mesh("grow")?).task(&module.task("sow")?), "paint")?,
        soil: create(GraphicsPipelineDesc::new(&module.vertex("soil")?), "paint")?,
        sky: backdrop(device, &module, "sky")?,
    }))
}

impl Scene for Meadow {
    fn camera(&self) -> Camera {
        Camera::new(Vec3::Y * 1.5, 6.0, 0.0, 0.12).above(1.5)
    }

    fn samples(&self) -> u32 {
        4
    }

    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> anyhow::Result<()> {
        recorder.render_pass(frame.targets, |pass| {
            pass.bind_pipeline(&self.plants)?;
            pass.draw_mesh_tasks([SIDE / PLOTS_PER_TASK, SIDE, 1])?;
            pass.bind_pipeline(&self.soil)?;
            pass.draw(0..6 * SIDE * SIDE, 0..1)?;
            pass.bind_pipeline(&self.sky)?;
            pass.draw(0..3, 0..1)
        })?;
        Ok(())
    }
}

//! A load on the geometry stages: 625 knots of 1600 triangles each.

use crate::camera::Camera;
use crate::mesh::Mesh;
use crate::scene::{Frame, Scene, shaders};
use glam::Vec3;
use gpu_api::{Device, GraphicsPipeline, GraphicsPipelineDesc, Recorder, Result, vk};

const SIDE: u32 = 25;

struct Triangles {
    knot: Mesh,
    pipeline: GraphicsPipeline,
}

pub fn create(device: &Device) -> Result<Box<dyn Scene>> {
    let module = shaders(&[include_str!("../shaders/triangles.wgsl")])?.specialize(0, SIDE);
    let desc = GraphicsPipelineDesc::new(&module.vertex("place")?)
        .fragment(&module.fragment("paint")?)
        .vertex_buffer(Mesh::layout())
        .cull(vk::CullModeFlags::BACK, vk::FrontFace::COUNTER_CLOCKWISE)
        .depth_test(vk::CompareOp::LESS, true);
    let pipeline = device.create_graphics_pipeline(&desc)?;
    Ok(Box::new(Triangles { knot: Mesh::knot(device, 0.2, [10, 80])?, pipeline }))
}

impl Scene for Triangles {
    fn camera(&self) -> Camera {
        Camera::new(Vec3::Y * -5.0, 52.0, 0.6, 0.6).no_nearer_than(16.0)
    }

    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> anyhow::Result<()> {
        recorder.render_pass(frame.targets, |pass| {
            pass.bind_pipeline(&self.pipeline)?;
            self.knot.draw(pass, SIDE * SIDE)
        })?;
        Ok(())
    }
}

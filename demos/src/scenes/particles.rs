//! Points that a compute shader moves, drawn from the same buffer and added up.

use crate::camera::Camera;
use crate::scene::{Frame, Scene, shaders};
use glam::{Vec3, Vec4};
use gpu_api::{Blend, Buffer, ComputePipeline, DescriptorSet, Device, GraphicsPipeline, GraphicsPipelineDesc};
use gpu_api::{Recorder, Result, VertexLayout, vk};

const COUNT: u32 = 1 << 17;
/// How many sparks one invocation of `scatter` leaves along its line.
const TRAIL: u32 = 32;
/// A longer step would throw the sparks off their lines.
const MAX_STEP_SECONDS: f32 = 0.1;
const WORKGROUPS: [u32; 3] = [COUNT / 64, 1, 1];

struct Particles {
    sparks: Buffer,
    set: DescriptorSet,
    advance: ComputePipeline,
    glow: GraphicsPipeline,
}

pub fn create(device: &Device) -> Result<Box<dyn Scene>> {
    let module = shaders(&[include_str!("../shaders/particles.wgsl")])?.specialize(0, TRAIL);
    let sparks = device.create_buffer(u64::from(COUNT) * size_of::<Vec4>() as u64)?;
    let set = device.descriptor_set().buffer(0, &sparks).build()?;
    let mut recorder = device.record();
    recorder.bind_set(1, &set)?;
    recorder.dispatch(
        &device.create_compute_pipeline(&module.compute("scatter")?)?,
        WORKGROUPS.map(|count| count.div_ceil(TRAIL)),
    )?;
    device.submit(&recorder.finish()?)?;

    let glow = GraphicsPipelineDesc::new(&module.vertex("place")?)
        .fragment(&module.fragment("glow")?)
        .vertex_buffer(VertexLayout::per_vertex(size_of::<Vec4>()).attribute(0, vk::Format::R32G32B32A32_SFLOAT, 0))
        .topology(vk::PrimitiveTopology::POINT_LIST)
        .blend(0, Blend::ADD);
    let advance = device.create_compute_pipeline(&module.compute("advance")?)?;
    Ok(Box::new(Particles { sparks, set, advance, glow: device.create_graphics_pipeline(&glow)? }))
}

impl Scene for Particles {
    fn camera(&self) -> Camera {
        Camera::new(Vec3::Y * 0.7, 4.6, 0.0, 0.35).no_nearer_than(2.0)
    }

    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> anyhow::Result<()> {
        recorder.bind_set(1, &self.set)?;
        let steps = (frame.step / MAX_STEP_SECONDS).ceil();
        for _ in 0..steps as u32 {
            recorder.push_constants(0, &(frame.step / steps))?;
            recorder.dispatch(&self.advance, WORKGROUPS)?;
        }
        recorder.render_pass(frame.targets, |pass| {
            pass.bind_pipeline(&self.glow)?;
            pass.bind_vertex_buffer(0, &self.sparks)?;
            pass.draw(0..COUNT, 0..1)
        })?;
        Ok(())
    }
}

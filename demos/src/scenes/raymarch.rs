//! A scene that is all one fragment shader.

use crate::camera::Camera;
use crate::scene::{Frame, Scene, backdrop, shaders};
use glam::{Vec3, Vec4};
use gpu_api::{Buffer, DescriptorSet, Device, GraphicsPipeline, Recorder, Result};
use libm::{cosf, sinf};

const CENTRE: Vec3 = Vec3::new(0.0, 1.5, 0.0);

/// The centre and the radius of each.
type Drops = [Vec4; 5];

struct Raymarch {
    pipeline: GraphicsPipeline,
    drops: Buffer,
    set: DescriptorSet,
}

pub fn create(device: &Device) -> Result<Box<dyn Scene>> {
    let pipeline = backdrop(device, &shaders(&[include_str!("../shaders/raymarch.wgsl")])?, "trace")?;
    let drops = device.create_buffer(size_of::<Drops>() as u64)?;
    Ok(Box::new(Raymarch { pipeline, set: device.descriptor_set().buffer(0, &drops).build()?, drops }))
}

impl Scene for Raymarch {
    fn camera(&self) -> Camera {
        Camera::new(CENTRE * 0.85, 6.0, 0.4, 0.14).above(1.0).no_nearer_than(2.4)
    }

    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> anyhow::Result<()> {
        let drops: Drops = std::array::from_fn(|i| {
            let (i, seconds) = (i as f32, frame.seconds * (0.6 + 0.11 * i as f32));
            let sway = Vec3::new(sinf(seconds + i * 1.3), sinf(seconds * 1.3 + i * 2.4), cosf(seconds * 0.7 + i * 3.7));
            (CENTRE + (sway * Vec3::new(1.4, 0.75, 0.8)).clamp_length_max(1.35)).extend(0.62 - 0.06 * i)
        });
        recorder.update_buffer(&self.drops, &drops)?;
        recorder.bind_set(1, &self.set)?;
        recorder.render_pass(frame.targets, |pass| {
            pass.bind_pipeline(&self.pipeline)?;
            pass.draw(0..3, 0..1)
        })?;
        Ok(())
    }
}

//! A gold knot in a ring of bouncing balls, lit by a sun that casts shadows.

use crate::camera::Camera;
use crate::mesh::Mesh;
use crate::scene::{Frame, Scene, backdrop, shaders};
use crate::sun::{LIGHTING, Sun};
use glam::{Mat4, Quat, Vec3, Vec4};
use gpu_api::{
    DescriptorSet, Device, GraphicsPipeline, GraphicsPipelineDesc, Recorder, RenderPass, Result, SamplerDesc, vk,
};
use std::f32::consts::TAU;

/// Albedo and how metallic it is, then roughness.
type Material = ([f32; 4], f32);

const GOLD: Material = ([1.0, 0.66, 0.22, 1.0], 0.3);
const BALLS: [Material; 9] = [
    ([0.62, 0.02, 0.02, 0.0], 0.2),
    ([0.95, 0.95, 0.97, 1.0], 0.14),
    ([0.02, 0.12, 0.55, 0.0], 0.25),
    ([0.85, 0.82, 0.76, 0.0], 0.6),
    ([0.95, 0.5, 0.34, 1.0], 0.38),
    ([0.01, 0.32, 0.14, 0.0], 0.18),
    ([0.85, 0.3, 0.01, 0.0], 0.4),
    ([0.01, 0.01, 0.015, 0.0], 0.16),
    ([0.55, 0.35, 0.9, 1.0], 0.3),
];
const BALL_RADIUS: f32 = 0.42;
const RING_RADIUS: f32 = 2.5;
/// The floor has faded into the horizon well before this.
const FLOOR_RADIUS: f32 = 32.0;

struct Showcase {
    sun: Sun,
    marble: DescriptorSet,
    knot: Mesh,
    ball: Mesh,
    floor: Mesh,
    caster: GraphicsPipeline,
    solid: GraphicsPipeline,
    ground: GraphicsPipeline,
    sky: GraphicsPipeline,
}

pub fn create(device: &Device) -> Result<Box<dyn Scene>> {
    let module = shaders(&[LIGHTING, include_str!("../shaders/showcase.wgsl")])?;
    let opaque = |vertex| -> Result<_> {
        let desc = GraphicsPipelineDesc::new(&module.vertex(vertex)?).vertex_buffer(Mesh::layout());
        Ok(desc.cull(vk::CullModeFlags::BACK, vk::FrontFace::COUNTER_CLOCKWISE).depth_test(vk::CompareOp::LESS, true))
    };
    let shaded = |fragment| device.create_graphics_pipeline(&opaque("place")?.fragment(&module.fragment(fragment)?));
    let sampler = device.create_sampler(&SamplerDesc::linear().lod(-0.7, 0.0..=vk::LOD_CLAMP_NONE))?;
    Ok(Box::new(Showcase {
        sun: Sun::new(device, Vec3::Y * 1.1, 3.3)?,
        marble: device.descriptor_set().image(0, &super::marble::create(device)?).sampler(1, &sampler).build()?,
        knot: Mesh::knot(device, 0.19, [20, 160])?,
        ball: Mesh::sphere(device, 18)?,
        floor: Mesh::floor(device)?,
        caster: device.create_graphics_pipeline(&opaque("caster")?)?,
        solid: shaded("solid")?,
        ground: shaded("ground")?,
        sky: backdrop(device, &module, "sky")?,
    }))
}

fn draw(pass: &mut RenderPass, mesh: &Mesh, to_world: Mat4, (albedo, roughness): Material) -> Result<()> {
    pass.push_constants(0, &to_world)?;
    pass.push_constants(size_of::<Mat4>() as u32, &[Vec4::from(albedo), Vec4::splat(roughness)])?;
    mesh.draw(pass, 1)
}

impl Showcase {
    fn draw_things(&self, pass: &mut RenderPass, pipeline: &GraphicsPipeline, seconds: f32) -> Result<()> {
        pass.bind_pipeline(pipeline)?;
        let turn = Quat::from_rotation_y(0.3 + seconds * 0.5) * Quat::from_rotation_z(0.5 + seconds * 0.23);
        draw(pass, &self.knot, Mat4::from_scale_rotation_translation(Vec3::splat(1.15), turn, Vec3::Y * 1.55), GOLD)?;
        BALLS.into_iter().enumerate().try_for_each(|(i, material)| {
            let place = i as f32 / BALLS.len() as f32 * TAU;
            let (x, z) = libm::sincosf(place - seconds * 0.2);
            let height = BALL_RADIUS + 0.55 * libm::sinf(place + seconds * 1.8).abs();
            let centre = Vec3::new(x * RING_RADIUS, height, z * RING_RADIUS);
            draw(
                pass,
                &self.ball,
                Mat4::from_translation(centre) * Mat4::from_scale(Vec3::splat(BALL_RADIUS)),
                material,
            )
        })
    }
}

impl Scene for Showcase {
    fn camera(&self) -> Camera {
        Camera::new(Vec3::Y * 1.05, 7.2, 0.45, 0.25).above(1.0).no_nearer_than(1.6)
    }

    fn samples(&self) -> u32 {
        4
    }

    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> anyhow::Result<()> {
        self.sun.cast(recorder, |pass| self.draw_things(pass, &self.caster, frame.seconds))?;
        recorder.render_pass(frame.targets, |pass| {
            self.draw_things(pass, &self.solid, frame.seconds)?;
            pass.bind_pipeline(&self.ground)?;
            pass.bind_set(2, &self.marble)?;
            draw(pass, &self.floor, Mat4::from_scale(Vec3::splat(FLOOR_RADIUS)), Material::default())?;
            pass.bind_pipeline(&self.sky)?;
            pass.draw(0..3, 0..1)
        })?;
        Ok(())
    }
}

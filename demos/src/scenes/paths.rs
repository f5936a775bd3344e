//! A ray-tracing pipeline: a still life whose picture gains paths for as long as the camera rests.

use crate::camera::Camera;
use crate::mesh::Mesh;
use crate::scene::{Frame, Scene, backdrop, shaders};
use glam::{Mat4, Vec2, Vec3, Vec4};
use gpu_api::{BottomLevel, DescriptorSet, DescriptorSetBuilder, Device, Geometry, GraphicsPipeline, ImageDesc};
use gpu_api::{Instance, RayPipeline, RayPipelineDesc, Recorder, Result, ShaderGroup, ShaderModule, TopLevel, vk};

const GOLDEN_ANGLE: f32 = 2.399_963;
/// A frame adds a path to a quarter of the pixels, so this is 128 for each.
const SETTLED_FRAMES: u32 = 512;
const MARBLES: u32 = 110;
/// As `0xRRGGBB`, with a gamma of 2.
const PAINTS: [u32; 7] = [0xe03c30, 0xf4f0e8, 0x1888a8, 0xf8b030, 0x283860, 0x58a860, 0xf07850];

/// In the order of the hit groups.
#[derive(Clone, Copy)]
enum Material {
    Floor,
    Knot,
    Paint,
    Metal,
    Glass,
}

/// The mean of the paths so far, and what it was seen with.
struct Exposure {
    size: [u32; 2],
    to_clip: Mat4,
    set: DescriptorSet,
    frames: u32,
}

struct Paths {
    device: Device,
    /// All of set 1 but the image.
    world: DescriptorSetBuilder,
    trace: RayPipeline,
    show: GraphicsPipeline,
    exposure: Option<Exposure>,
}

/// The custom index of an instance is its colour.
fn instance(shape: &BottomLevel, material: Material, color: u32, matrix: Mat4) -> Instance {
    let rows = [0, 1, 2].map(|row| matrix.row(row).to_array());
    Instance::new(shape).transform(rows).record_offset(material as u32).custom_index(color)
}

/// The centre and the radius of each ball, with its material and its colour.
fn balls() -> Vec<(Vec4, Material, u32)> {
    let resting = |at: Vec2, radius: f32| Vec4::new(at.x, radius, at.y, radius);
    let mut balls = vec![
        (resting(Vec2::new(1.9, 0.9), 0.75), Material::Glass, 0xffffff),
        (resting(Vec2::new(-2.1, -0.1), 0.8), Material::Metal, 0xf0f0f4),
        (resting(Vec2::new(4.4, -2.6), 0.7), Material::Paint, PAINTS[0]),
    ];
    for i in 0..MARBLES {
        let at = Vec2::from_angle(i as f32 * GOLDEN_ANGLE) * (1.6 + 0.42 * i as f32).sqrt();
        let ball = resting(at, 0.12 + 0.03 * (i * i % 7) as f32);
        let material = [Material::Paint, Material::Glass, Material::Paint, Material::Metal, Material::Paint];
        if balls.iter().all(|(other, ..)| other.truncate().distance(ball.truncate()) > other.w + ball.w) {
            balls.push((ball, material[i as usize % material.len()], PAINTS[i as usize % PAINTS.len()]));
        }
    }
    balls
}

fn arrange(device: &Device, knot: &Mesh) -> Result<TopLevel> {
    let build = |geometry| device.create_bottom_level(&[geometry]);
    let (floor, knot) = (build(Mesh::floor(device)?.geometry())?, build(knot.geometry())?);
    let cube = build(Geometry::boxes(&device.create_buffer_from(&[Vec3::NEG_ONE, Vec3::ONE])?))?;
    let standing = Mat4::from_translation(Vec3::Y * 1.4) * Mat4::from_rotation_z(std::f32::consts::FRAC_PI_6);
    let mut instances = vec![
        instance(&floor, Material::Floor, 0xd8d2c8, Mat4::from_scale(Vec3::splat(200.0))),
        instance(&knot, Material::Knot, 0xfcdc98, standing * Mat4::from_scale(Vec3::splat(1.2))),
    ];
    instances.extend(balls().into_iter().map(|(ball, material, color)| {
        instance(
            &cube,
            material,
            color,
            Mat4::from_translation(ball.truncate()) * Mat4::from_scale(Vec3::splat(ball.w)),
        )
    }));
    device.create_top_level(&instances)
}

pub fn create(device: &Device) -> Result<Box<dyn Scene>> {
    let module = shaders(&[include_str!("../shaders/paths.wgsl")])?;
    let sphere = ShaderModule::from_spirv(include_bytes!("../shaders/sphere.rint.spv"))?.intersection("main")?;
    let ball = |material| module.closest_hit(material).map(|shader| ShaderGroup::new(&shader).with(&sphere));
    let desc = RayPipelineDesc::new(&module.ray_generation("follow")?)
        .miss(&module.miss("escape")?)
        .hit(&module.closest_hit("tiles")?)
        .hit(&module.closest_hit("knot")?)
        .hit(ball("paint")?)
        .hit(ball("metal")?)
        .hit(ball("glass")?)
        .max_recursion_depth(1);
    let knot = Mesh::knot(device, 0.17, [32, 320])?;
    let world = device.descriptor_set().top_level(0, &arrange(device, &knot)?);
    Ok(Box::new(Paths {
        device: device.clone(),
        world: world.buffer(1, &knot.vertices).buffer(2, &knot.indices),
        trace: device.create_ray_pipeline(&desc)?,
        show: backdrop(device, &module, "develop")?,
        exposure: None,
    }))
}

impl Paths {
    fn expose(&self, &Frame { size, to_clip, .. }: &Frame) -> Result<Exposure> {
        let image = self.device.create_image(&ImageDesc::new_2d(vk::Format::R32G32B32A32_SFLOAT, size[0], size[1]))?;
        Ok(Exposure { size, to_clip, set: self.world.clone().image(3, &image).build()?, frames: 0 })
    }
}

impl Scene for Paths {
    fn camera(&self) -> Camera {
        Camera::new(Vec3::Y * 0.95, 6.2, 0.15, 0.27).above(1.8).no_nearer_than(2.2)
    }

    fn is_changing(&self) -> bool {
        self.exposure.as_ref().is_none_or(|exposure| exposure.frames + 1 < SETTLED_FRAMES)
    }

    fn frames_to_settle(&self) -> u32 {
        SETTLED_FRAMES
    }

    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> anyhow::Result<()> {
        let exposure = match self.exposure.take().filter(|old| old.size == frame.size) {
            Some(old) if old.to_clip == frame.to_clip => Exposure { frames: old.frames + 1, ..old },
            Some(old) => Exposure { to_clip: frame.to_clip, frames: 0, ..old },
            None => self.expose(frame)?,
        };
        let exposure = self.exposure.insert(exposure);
        recorder.bind_set(1, &exposure.set)?;
        recorder.push_constants(0, &exposure.frames)?;
        recorder.trace_rays(&self.trace, [frame.size[0].div_ceil(2), frame.size[1].div_ceil(2), 1])?;
        recorder.render_pass(frame.targets, |pass| {
            pass.bind_pipeline(&self.show)?;
            pass.draw(0..3, 0..1)
        })?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Player;

    const SIZE: [u32; 2] = [33, 19];

    fn after(player: &mut Player, frames: u32) -> anyhow::Result<Vec<u32>> {
        let mut pixels = vec![0; (SIZE[0] * SIZE[1]) as usize];
        (0..frames).try_for_each(|_| player.draw(0.1))?;
        player.read_pixels(&mut pixels)?;
        Ok(pixels)
    }

    #[test]
    fn the_picture_settles_and_starts_again_when_the_camera_moves() -> anyhow::Result<()> {
        let device = Device::new()?;
        let mut player = Player::new(&device, create(&device)?, SIZE)?;
        let [first, rough, fine, finest] = [1, 3, 60, 64].map(|frames| after(&mut player, frames).unwrap());
        let error = |pixels: &[u32]| -> u32 {
            pixels.iter().zip(&finest).map(|(a, b)| u32::from((*a as u8).abs_diff(*b as u8))).sum()
        };
        assert!(3 * error(&fine) < error(&rough), "{} after {}", error(&fine), error(&rough));
        after(&mut player, SETTLED_FRAMES)?;
        assert!(!player.is_changing());
        player.camera().orbit(Vec2::X);
        after(&mut player, 5)?;
        assert!(player.is_changing());
        player.reset_camera();
        assert!(after(&mut player, 1)? == first && after(&mut player, 3)? == rough);
        Ok(())
    }
}

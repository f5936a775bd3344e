//! The data of a scene, made from formulas so that every run sees the same bytes.

use crate::mesh::{self, Meshlet, Vertex};
use crate::scene::{Format, Object, Pattern, Scene};
use anyhow::{Context, Result, ensure};
use glam::{Mat4, Quat, Vec3, Vec4, vec3};
use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::process::Command;

/// Shaders, texels, floats and meshes, by their names in the scene.
#[derive(Default)]
pub struct Assets {
    pub spirv: BTreeMap<String, Vec<u32>>,
    pub texels: BTreeMap<String, Vec<u8>>,
    pub floats: BTreeMap<String, Vec<f32>>,
    pub meshes: BTreeMap<String, (Vec<Vertex>, Vec<u32>)>,
    pub meshlets: BTreeMap<String, Vec<Meshlet>>,
    pub placed: Vec<Placed>,
}

/// An instance of one of the scene's objects.
pub struct Placed {
    pub object: usize,
    pub transform: Mat4,
    pub tint: Vec4,
}

impl Assets {
    /// Compiles and generates everything, so that none of it is timed.
    pub fn new(scene: &Scene) -> Result<Self> {
        let mut assets = Self::default();
        for name in scene.work().flat_map(|w| &w.shaders) {
            assets.spirv.insert(name.clone(), compile(scene, name)?);
        }
        for (name, image) in &scene.image {
            let Some(pattern) = image.pattern else { continue };
            assets.texels.insert(name.clone(), layer(pattern, image.format, image.size).repeat(image.layers as usize));
        }
        for (seed, (name, buffer)) in (1u32..).zip(&scene.buffer).filter(|(_, b)| b.1.random) {
            let floats = (0..buffer.words).map(|i| random(i ^ (seed << 27)));
            assets.floats.insert(name.clone(), floats.collect());
        }
        for (name, shape) in &scene.mesh {
            assets.meshes.insert(name.clone(), (mesh::vertices(shape), mesh::indices(shape.grid, shape.primitive)));
            assets.meshlets.extend(shape.meshlets.then(|| (name.clone(), mesh::meshlets(shape))));
        }
        for (index, object) in scene.object.iter().enumerate() {
            assets.placed.extend((0..object.strewn.unwrap_or(1)).map(|copy| place(index, object, copy)));
        }
        Ok(assets)
    }
}

/// Fills the same space as `place.glsl`.
fn place(index: usize, object: &Object, copy: u32) -> Placed {
    let four =
        |part: u32| Vec4::from_array([0, 1, 2, 3].map(|i| random((index as u32) << 24 | copy << 4 | part << 2 | i)));
    if object.strewn.is_none() {
        return Placed {
            object: index,
            transform: Mat4::from_scale(Vec3::splat(object.scale)),
            tint: Vec4::splat(0.7),
        };
    }
    let (size, turn) = (Vec3::splat(object.scale * (0.6 + four(0).w)), Quat::from_vec4((four(1) - 0.5).normalize()));
    let centre = (four(0).truncate() - vec3(0.5, 0.0, 0.5)) * vec3(18.0, 5.0, 18.0);
    Placed {
        object: index,
        transform: Mat4::from_scale_rotation_translation(size, turn, centre),
        tint: 0.25 + 0.7 * four(2),
    }
}

/// The `Frame` block of `common.glsl`.
pub fn uniforms(frame: u32) -> Vec<Vec4> {
    let angle = 0.6 + frame as f32 * 0.01;
    let eye = vec3(16.0 * angle.cos(), 7.0, 16.0 * angle.sin());
    let flip = Mat4::from_scale(vec3(1.0, -1.0, 1.0));
    let camera =
        flip * Mat4::perspective_rh(0.9, 16.0 / 9.0, 0.5, 100.0) * Mat4::look_at_rh(eye, vec3(0.0, 0.5, 0.0), Vec3::Y);
    let light = flip
        * Mat4::orthographic_rh(-16.0, 16.0, -16.0, 16.0, 1.0, 60.0)
        * Mat4::look_at_rh(vec3(12.0, 24.0, -6.0), Vec3::ZERO, Vec3::Y);
    let columns = [camera, light].into_iter().flat_map(|m| (0..4).map(move |i| m.col(i)));
    columns.chain([eye.extend(frame as f32 * 0.01)]).collect()
}

fn compile(scene: &Scene, name: &str) -> Result<Vec<u32>> {
    let out = std::env::temp_dir().join(format!("tilepipe-bench-{}.spv", std::process::id()));
    let run = Command::new("glslangValidator")
        .args(["--target-env", &format!("vulkan1.{}", crate::feature::minor_version(&scene.features())), "-o"])
        .args([&out, &scene.folder.join(name)])
        .output()
        .context("glslangValidator, from glslang-tools, is needed")?;
    ensure!(run.status.success(), "{}", String::from_utf8_lossy(&run.stdout));
    let words = ash::util::read_spv(&mut std::fs::File::open(&out)?)?;
    std::fs::remove_file(out)?;
    Ok(words)
}

fn random(seed: u32) -> f32 {
    let mix = |x: u32| (x ^ (x >> 16)).wrapping_mul(0x045d_9f3b);
    (mix(mix(mix(seed))) >> 8) as f32 / (1 << 24) as f32
}

/// The bytes of a texture's first level.
fn layer(pattern: Pattern, format: Format, [width, height]: [u32; 2]) -> Vec<u8> {
    let at = |x: u32, y: u32| texel(pattern, x as f32 / width as f32, y as f32 / height as f32);
    let channels = (0..width * height).flat_map(|i| at(i % width, i / width));
    match format {
        Format::Bc1 => {
            let corners = (0..height / 4).flat_map(|row| (0..width / 4).map(move |column| (4 * column, 4 * row)));
            corners.flat_map(|(x, y)| fading_block(at(x, y), at(x + 3, y))).collect()
        }
        Format::Rgba16 => channels.flat_map(|c| ((c * 65535.0).round() as u16).to_ne_bytes()).collect(),
        Format::Rgba16f => channels.flat_map(|c| half::f16::from_f32(c).to_ne_bytes()).collect(),
        Format::R8 => channels.step_by(4).map(|c| (c * 255.0).round() as u8).collect(),
        _ => channels.map(|c| (c * 255.0).round() as u8).collect(),
    }
}

/// A block of BC1 whose rows all go from one colour to another.
fn fading_block(left: [f32; 4], right: [f32; 4]) -> [u8; 8] {
    /// The choices of a row: the first colour, the two between, and the second.
    const ROW: u8 = 0b01_11_10_00;
    let pack = |[r, g, b, _]: [f32; 4]| ((r * 31.0) as u16) << 11 | ((g * 63.0) as u16) << 5 | (b * 31.0) as u16;
    let (left, right) = (pack(left), pack(right));
    // The greater colour has to come first, or the block would have only three.
    let row = if left > right {
        ROW
    } else if left < right {
        ROW ^ 0b01_01_01_01
    } else {
        0
    };
    let [[first_low, first_high], [second_low, second_high]] = [left.max(right), left.min(right)].map(u16::to_le_bytes);
    [first_low, first_high, second_low, second_high, row, row, row, row]
}

fn texel(pattern: Pattern, u: f32, v: f32) -> [f32; 4] {
    let wave = |x: f32| (x * TAU).sin();
    let color = match pattern {
        Pattern::Bricks => {
            let (x, y) = (u * 8.0 + (v * 16.0).floor() * 0.5, v * 16.0);
            let tone = 0.6 + 0.3 * random(x as u32 % 8 + 8 * y as u32) + 0.05 * wave(u * 90.0);
            let mortar = x.fract() < 0.05 || y.fract() < 0.1;
            if mortar { Vec3::splat(0.6) } else { vec3(1.0, 0.75, 0.6) * tone }.extend(1.0)
        }
        Pattern::Bumps => {
            let normal = vec3(0.3 * wave(u * 12.0), 0.3 * wave(v * 12.0), 1.0).normalize();
            (normal * 0.5 + 0.5).extend(0.6 + 0.3 * wave(u * 3.0) * wave(v * 2.0))
        }
        Pattern::Blobs => {
            vec3(0.5 + 0.4 * wave(u), 0.8, 0.5 + 0.4 * wave(v)).extend(0.5 + 1.5 * wave(u * 4.0) * wave(v * 4.0))
        }
    };
    color.to_array().map(|c| c.clamp(0.0, 1.0))
}

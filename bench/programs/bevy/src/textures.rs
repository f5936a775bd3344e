//! Mipmapped textures, made from formulas.

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

const SIDE: usize = 256;

type Texel = [u8; 4];

/// The next level of one that has `side` texels along each.
fn halved(level: &[Texel], side: usize) -> Vec<Texel> {
    let mean = |i: usize| -> Texel {
        let corner = i / (side / 2) * 2 * side + i % (side / 2) * 2;
        let four = [0, 1, side, side + 1].map(|step| level[corner + step]);
        std::array::from_fn(|channel| ((four.iter().map(|texel| u32::from(texel[channel])).sum::<u32>() + 2) / 4) as u8)
    };
    (0..level.len() / 4).map(mean).collect()
}

fn texture(format: TextureFormat, color_at: fn(f32, f32) -> [f32; 4]) -> Image {
    let texel = |i: usize| color_at((i % SIDE) as f32 / SIDE as f32, (i / SIDE) as f32 / SIDE as f32);
    let mut levels: Vec<Vec<Texel>> = vec![(0..SIDE * SIDE).map(|i| texel(i).map(|c| (c * 255.0) as u8)).collect()];
    for last in 0..SIDE.ilog2() as usize {
        levels.push(halved(&levels[last], SIDE >> last));
    }
    let size = Extent3d { width: SIDE as u32, height: SIDE as u32, depth_or_array_layers: 1 };
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::default());
    image.data = Some(levels.concat().into_flattened());
    image.texture_descriptor.mip_level_count = levels.len() as u32;
    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u: ImageAddressMode::Repeat,
        address_mode_v: ImageAddressMode::Repeat,
        ..ImageSamplerDescriptor::linear()
    });
    image
}

fn checks(u: f32, v: f32) -> [f32; 4] {
    let grey = if ((u * 8.0) as i32 + (v * 8.0) as i32) % 2 == 0 { 0.9 } else { 0.45 };
    [grey, grey, grey, 1.0]
}

fn wood(u: f32, v: f32) -> [f32; 4] {
    let red = 0.6 + 0.35 * (u * 50.3 + (v * 12.57).sin() * 3.0).sin();
    [red, red * 0.8, red * 0.6, 1.0]
}

/// Only the mortar is opaque.
fn bricks(u: f32, v: f32) -> [f32; 4] {
    let is_mortar = (v * 8.0).fract() < 0.12 || (u * 4.0 + (v * 8.0).floor() * 0.5).fract() < 0.06;
    if is_mortar { [0.3, 0.3, 0.3, 1.0] } else { [0.85, 0.85, 0.85, 0.0] }
}

fn ripples(u: f32, v: f32) -> [f32; 4] {
    [0.5 + 0.15 * (u * 50.27).sin(), 0.5 + 0.15 * (v * 50.27).sin(), 0.95, 1.0]
}

fn smudges(u: f32, v: f32) -> [f32; 4] {
    [1.0, 0.6 + 0.35 * (u * 18.85).sin() * (v * 18.85).sin(), 1.0, 1.0]
}

/// What the materials pick from.
pub struct Textures {
    pub colors: [Handle<Image>; 3],
    pub normals: Handle<Image>,
    pub roughness: Handle<Image>,
}

impl Textures {
    pub fn new(images: &mut Assets<Image>) -> Self {
        Self {
            colors: [checks, wood, bricks].map(|formula| images.add(texture(TextureFormat::Rgba8UnormSrgb, formula))),
            normals: images.add(texture(TextureFormat::Rgba8Unorm, ripples)),
            roughness: images.add(texture(TextureFormat::Rgba8Unorm, smudges)),
        }
    }
}

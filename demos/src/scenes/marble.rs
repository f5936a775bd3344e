//! The texture of the floor: two by two marble tiles that repeat.

use glam::{UVec2, Vec2, Vec3};
use gpu_api::{Device, Image, ImageDesc, Result, vk};

const SIZE: u32 = 512;
const TILE: u32 = SIZE / 2;
const JOINT: u32 = 2;

fn noise(at: Vec2) -> f32 {
    let corner = |x, y| {
        let cell = at.as_uvec2() + UVec2::new(x, y);
        let mixed = cell.x.wrapping_mul(0x9e37_79b1) ^ cell.y.wrapping_mul(0x85eb_ca77);
        (mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d) as f32 / u32::MAX as f32
    };
    let ease = at.fract() * at.fract() * (3.0 - 2.0 * at.fract());
    let row = |y| corner(0, y) + (corner(1, y) - corner(0, y)) * ease.x;
    row(0) + (row(1) - row(0)) * ease.y
}

fn texel(x: u32, y: u32) -> [u8; 4] {
    let at = UVec2::new(x, y).as_vec2() / TILE as f32;
    let cloud: f32 = [2.0, 4.0, 8.0, 16.0, 32.0].into_iter().map(|scale| noise(at * scale * 1.5) / scale).sum();
    let vein = libm::powf(1.0 - libm::sinf(at.x * 4.0 + at.y * 2.5 + cloud * 9.0).abs(), 6.0) * 0.55 + cloud * 0.2;
    let color = match (x % TILE < JOINT || y % TILE < JOINT, (x < TILE) == (y < TILE)) {
        (true, _) => Vec3::new(70.0, 62.0, 52.0),
        (false, true) => Vec3::new(216.0, 208.0, 196.0).lerp(Vec3::new(120.0, 112.0, 110.0), vein),
        (false, false) => Vec3::new(52.0, 84.0, 92.0).lerp(Vec3::new(140.0, 170.0, 168.0), vein),
    };
    color.extend(255.0).to_array().map(|channel| channel as u8)
}

pub fn create(device: &Device) -> Result<Image> {
    let image = device.create_image(&ImageDesc::new_2d(vk::Format::R8G8B8A8_SRGB, SIZE, SIZE).all_levels())?;
    image.write(&Vec::from_iter((0..SIZE * SIZE).map(|i| texel(i % SIZE, i / SIZE))))?;
    let mut recorder = device.record();
    recorder.generate_mipmaps(&image)?;
    device.submit(&recorder.finish()?)?;
    Ok(image)
}

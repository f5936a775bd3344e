//! Writes a frame to a file, in the format that the file's name asks for.

use anyhow::{Context, Result, bail};
use image::codecs::{jpeg::JpegEncoder, png::PngEncoder, webp::WebPEncoder};
use image::{ExtendedColorType, ImageEncoder};
use std::path::{Path, PathBuf};

const JPEG_QUALITY: u8 = 92;

/// A code of sRGB as light.
pub fn srgb_to_linear(code: u8) -> f32 {
    let value = f32::from(code) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { libm::powf((value + 0.055) / 1.055, 2.4) }
}

fn linear_to_srgb(light: f32) -> u8 {
    let value = if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * libm::powf(light, 1.0 / 2.4) - 0.055 };
    (value * 255.0).round() as u8
}

/// A frame's light is multiplied by its alpha, and a file's is not.
fn to_straight_rgba([blue, green, red, alpha]: [u8; 4]) -> [u8; 4] {
    let straight = |code| match alpha {
        0 | u8::MAX => code,
        _ => linear_to_srgb(srgb_to_linear(code) * 255.0 / f32::from(alpha)),
    };
    [straight(red), straight(green), straight(blue), alpha]
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Png,
    Jpeg,
    WebP,
}

/// The name of a file whose format can be written.
#[derive(Clone)]
pub struct PictureFile {
    path: PathBuf,
    format: Format,
}

impl PictureFile {
    /// Fails unless the ending names a format.
    pub fn new(path: PathBuf) -> Result<Self> {
        let format = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Format::Png,
            Some("jpg" | "jpeg") => Format::Jpeg,
            Some("webp") => Format::WebP,
            _ => bail!("the name must end in .png, .jpg or .webp"),
        };
        Ok(Self { path, format })
    }

    /// Where it goes.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether its format keeps transparency.
    pub fn has_alpha(&self) -> bool {
        self.format != Format::Jpeg
    }

    /// `pixels` are blue, green, red and alpha. An earlier file is kept unless the new one could be encoded.
    pub(crate) fn write(&self, [width, height]: [u32; 2], pixels: Vec<[u8; 4]>) -> Result<()> {
        let (rgba, mut bytes) = (Vec::from_iter(pixels.into_iter().map(to_straight_rgba)), Vec::new());
        let (flat, layout) = (rgba.as_flattened(), ExtendedColorType::Rgba8);
        match self.format {
            Format::Png => PngEncoder::new(&mut bytes).write_image(flat, width, height, layout)?,
            Format::WebP => WebPEncoder::new_lossless(&mut bytes).write_image(flat, width, height, layout)?,
            Format::Jpeg => {
                let rgb = Vec::from_iter(rgba.iter().flat_map(|&[rgb @ .., _]| rgb));
                let encoder = JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY);
                encoder.write_image(&rgb, width, height, ExtendedColorType::Rgb8)?;
            }
        }
        std::fs::write(&self.path, bytes).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

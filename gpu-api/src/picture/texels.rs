//! Turns the texels of any format into a picture. The device's blits decode them.

use super::file::{BYTE_TO_WORD, Picture};
use crate::{Attachment, Image, ImageDesc, RenderPassDesc, Result, ensure, vk};
use bytemuck::Pod;
use gpu_core::float_mode;
use gpu_core::format::{Format, Numeric};
use vk::ImageAspectFlags as Aspect;

pub fn blit(from: &Image, to: &Image) -> Result<()> {
    let mut recorder = from.device.record();
    recorder.blit_image(from, to, vk::Filter::NEAREST)?;
    from.device.submit(&recorder.finish()?).map(drop)
}

/// A new image of one level and one sample, with the size and the layers of `image`.
fn like(image: &Image, format: vk::Format) -> Result<Image> {
    let [width, height, depth] = image.extent();
    let desc = match image.raw.is_3d() {
        true => ImageDesc::new_3d(format, width, height, depth),
        false => ImageDesc::new_2d(format, width, height).layers(image.layer_count()),
    };
    image.device.create_image(&desc)
}

fn resolved(image: &Image) -> Result<Image> {
    let target = like(image, image.format())?;
    let mut recorder = image.device.record();
    recorder.render_pass(&RenderPassDesc::new().color(Attachment::new(image).resolve_to(&target)), |_| Ok(()))?;
    image.device.submit(&recorder.finish()?)?;
    Ok(target)
}

fn read_as<T: Pod>(image: &Image, format: vk::Format) -> Result<Vec<[T; 4]>> {
    let converted = like(image, format)?;
    blit(image, &converted)?;
    converted.read()
}

/// The channels of `texels` as words, where `code` gives a number of 16 bits if `is_deep`, and else of 8.
fn words<T: Copy>(texels: Vec<[T; 4]>, is_deep: bool, code: impl Fn(T, u16) -> u16) -> Vec<[u16; 4]> {
    let (largest, scale) = if is_deep { (u16::MAX, 1) } else { (u8::MAX.into(), BYTE_TO_WORD) };
    float_mode::with_default(|| texels.into_iter().map(|texel| texel.map(|x| code(x, largest) * scale)).collect())
}

fn of_fraction(x: f32, largest: u16) -> u16 {
    (x.clamp(0.0, 1.0) * f32::from(largest)).round() as u16
}

fn of_unsigned(x: u32, largest: u16) -> u16 {
    x.min(largest.into()) as u16
}

fn of_signed(x: i32, largest: u16) -> u16 {
    x.saturating_add(i32::from(largest / 2) + 1).clamp(0, largest.into()) as u16
}

/// No blit leads from depth, stencil or 64-bit channels to a colour, and each of those is one number.
fn single_numbers(image: &Image, format: Format) -> Result<Vec<u16>> {
    fn each<T: Pod>(image: &Image, code: fn(T) -> u16) -> Result<Vec<u16>> {
        let texels = image.read()?;
        Ok(float_mode::with_default(|| texels.into_iter().map(code).collect()))
    }
    match (format.numeric(), format.bytes()) {
        (_, 1) => each(image, |stencil: u8| u16::from(stencil) * BYTE_TO_WORD),
        (_, 2) => image.read(),
        (Numeric::Float, _) => each(image, |depth| of_fraction(depth, u16::MAX)),
        (Numeric::Uint, _) => each(image, |x: u64| x.try_into().unwrap_or(u16::MAX)),
        (Numeric::Sint, _) => {
            each(image, |x: i64| of_signed(x.clamp(i32::MIN.into(), i32::MAX.into()) as i32, u16::MAX))
        }
        _ => each(image, |depth_in_24_bits: u32| (depth_in_24_bits >> 8) as u16),
    }
}

fn colors(image: &Image, format: Format, is_deep: bool) -> Result<Vec<[u16; 4]>> {
    let codes = |format| Ok(words(read_as::<u8>(image, format)?, false, |code, _| code.into()));
    let floats = || read_as::<f32>(image, vk::Format::R32G32B32A32_SFLOAT);
    match format.numeric() {
        Numeric::Srgb => codes(vk::Format::R8G8B8A8_SRGB),
        Numeric::Unorm if !is_deep => codes(vk::Format::R8G8B8A8_UNORM),
        Numeric::Uint => Ok(words(read_as(image, vk::Format::R32G32B32A32_UINT)?, is_deep, of_unsigned)),
        Numeric::Sint => Ok(words(read_as(image, vk::Format::R32G32B32A32_SINT)?, is_deep, of_signed)),
        Numeric::Snorm => Ok(words(floats()?, is_deep, |x, largest| of_fraction(0.5 * x + 0.5, largest))),
        _ => Ok(words(floats()?, is_deep, of_fraction)),
    }
}

pub fn picture_of(image: &Image) -> Result<Picture> {
    let is_color = image.range.aspect_mask == Aspect::COLOR;
    ensure!(is_color || image.samples() == 1, "multisampled depth or stencil cannot be read{}", image.name);
    let image = match image.range.aspect_mask {
        _ if image.samples() > 1 => resolved(image)?,
        aspects if aspects.contains(Aspect::DEPTH) => image.aspect(Aspect::DEPTH)?,
        _ => image.clone(),
    };
    let format = image.plane_format()?;
    let channels = format.decoded().channels();
    let is_deep = channels.iter().flatten().any(|channel| channel.bits > u8::BITS);
    let grey = |x| [x, x, x, u16::MAX];
    let pixels = match channels {
        _ if !is_color || format.is_wide() => single_numbers(&image, format)?.into_iter().map(grey).collect(),
        [Some(_), None, None, None] => colors(&image, format, is_deep)?.into_iter().map(|[x, ..]| grey(x)).collect(),
        [.., None] => colors(&image, format, is_deep)?.into_iter().map(|[r, g, b, _]| [r, g, b, u16::MAX]).collect(),
        _ => colors(&image, format, is_deep)?,
    };
    let [width, height, depth] = image.extent();
    Ok(Picture { size: [width, height * depth * image.layer_count()], pixels, is_deep })
}

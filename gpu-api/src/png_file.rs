//! Saves an image as a PNG file.

use crate::{Image, vk};
use std::io;
use std::path::Path;

impl Image {
    /// Saves the first level of an 8-bit RGBA or BGRA image of one layer, after all submitted work.
    pub fn save_png(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        let saved = self.encode_png().and_then(|bytes| std::fs::write(path, bytes));
        saved.map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())))
    }

    fn encode_png(&self) -> io::Result<Vec<u8>> {
        let refused = |cause: String| io::Error::new(io::ErrorKind::InvalidInput, cause);
        let is_bgra = match self.format() {
            vk::Format::R8G8B8A8_UNORM | vk::Format::R8G8B8A8_SRGB => false,
            vk::Format::B8G8R8A8_UNORM | vk::Format::B8G8R8A8_SRGB => true,
            other => return Err(refused(format!("the format {other:?} is not 8-bit RGBA or BGRA"))),
        };
        let ([width, height, 1], 1) = (self.extent(), self.layer_count()) else {
            return Err(refused("the image has more than one layer or slice".into()));
        };
        let mut pixels: Vec<[u8; 4]> = self.read().map_err(io::Error::other)?;
        if is_bgra {
            pixels.iter_mut().for_each(|pixel| pixel.swap(0, 2));
        }
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}

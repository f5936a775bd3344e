//! Images as PNG files: saving, loading, and comparing with a golden one.

mod file;
mod golden;
mod texels;

use crate::{Device, Error, Image, ImageDesc, Result, vk};
use file::PngFile;
use gpu_core::format::{Format, Numeric};
use std::io;
use std::path::Path;

impl Device {
    /// Loads a PNG file of any kind into an image of `format`, which is a colour format of floats or normalized numbers.
    ///
    /// No curve is applied: an sRGB format holds the file's codes, and any other holds them as numbers from 0 to 1.
    pub fn load_png(&self, path: impl AsRef<Path>, format: vk::Format) -> Result<Image> {
        let path = path.as_ref();
        let load = || -> io::Result<Image> {
            let file = PngFile::open(path)?;
            let [width, height] = file.size();
            let create =
                |format| self.create_image(&ImageDesc::new_2d(format, width, height)).map_err(io::Error::other);
            let image = create(format)?;
            let picture = file.decode()?;
            let (stored, bytes) = match Format::new(format).map_err(io::Error::other)?.numeric() {
                Numeric::Srgb => (vk::Format::R8G8B8A8_SRGB, picture.high_bytes()),
                _ => (vk::Format::R16G16B16A16_UNORM, bytemuck::cast_slice(&picture.pixels).into()),
            };
            let source = create(stored)?;
            source.write(&bytes).and_then(|()| texels::blit(&source, &image)).map_err(io::Error::other)?;
            Ok(image)
        };
        load().map_err(|error| Error::Invalid(format!("cannot load {}: {error}", path.display())))
    }
}

impl Image {
    /// Saves its first level, after all submitted work. Layers and slices stand one below the other.
    ///
    /// The file has 16 bits a channel if the format has more than 8. Floats are clamped to the range from 0 to 1 and
    /// integers to 16 bits, and other signed numbers have their zero at half brightness. One channel is grey, depth comes
    /// before stencil, and the samples of a colour are resolved.
    pub fn save_png(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        let refused = |error| io::Error::new(io::ErrorKind::InvalidInput, error);
        let saved = texels::picture_of(self).map_err(refused).and_then(|picture| picture.save(path));
        // Unlike a string, this error is shown as plain text when `main` returns it.
        let named = |error: &io::Error| Error::Invalid(format!("cannot write {}: {error}", path.display()));
        saved.map_err(|error| io::Error::new(error.kind(), named(&error)))
    }

    /// Fails unless the PNG file `golden` has exactly the pixels that [`Self::save_png`] would write.
    ///
    /// A failure leaves `NAME.actual.png` beside `NAME.png`, and `NAME.diff.png` with the differing pixels in red. Those
    /// go again once it passes. With `TILEPIPE_ACCEPT=1` in the environment, it replaces the golden file instead of failing.
    pub fn check_golden(&self, golden: impl AsRef<Path>) -> Result<()> {
        golden::check(&texels::picture_of(self)?, golden.as_ref()).map_err(|error| self.name.blame(error))
    }
}

//! Records copies, fills and blits.

use super::Recorder;
use crate::{Buffer, Image, Result, ensure, vk};
use bytemuck::NoUninit;

fn extent_3d(image: &Image) -> vk::Extent3D {
    let [width, height, depth] = image.extent();
    vk::Extent3D { width, height, depth }
}

impl Recorder {
    /// Copies all of `from` to the start of `to`.
    pub fn copy_buffer(&mut self, from: &Buffer, to: &Buffer) -> Result<()> {
        self.use_buffer(from)?;
        self.use_buffer(to)?;
        ensure!(!from.region().overlaps(&to.slice(..from.size())?.region()), "the two sides of a copy overlap");
        self.recording.commands.copy_buffer(&from.raw, &to.raw, &vk::BufferCopy::default().size(from.size()))
    }

    /// Repeats `word` through a buffer whose size is a multiple of 4.
    pub fn fill_buffer(&mut self, buffer: &Buffer, word: u32) -> Result<()> {
        self.use_buffer(buffer)?;
        ensure!(buffer.size().is_multiple_of(4), "a buffer of {} bytes cannot be filled with words", buffer.size());
        self.recording.commands.fill_buffer(&buffer.raw, 0, buffer.size(), word)
    }

    /// Writes `items`, a multiple of 4 bytes that the command carries, to the start of `buffer`.
    pub fn update_buffer<T: NoUninit>(&mut self, buffer: &Buffer, items: &[T]) -> Result<()> {
        self.use_buffer(buffer)?;
        self.recording.commands.update_buffer(&buffer.raw, 0, bytemuck::cast_slice(items))
    }

    /// Fills the first level of `to` with tightly packed texels.
    pub fn copy_buffer_to_image(&mut self, from: &Buffer, to: &Image) -> Result<()> {
        let region = self.packed_copy(from, to)?;
        self.recording.commands.copy_buffer_to_image(&from.raw, &to.raw, &region)
    }

    /// Packs the first level of `from` tightly into the start of `to`.
    pub fn copy_image_to_buffer(&mut self, from: &Image, to: &Buffer) -> Result<()> {
        let region = self.packed_copy(to, from)?;
        self.recording.commands.copy_image_to_buffer(&from.raw, &to.raw, &region)
    }

    /// Copies the first level between images of one size, whose texels have one size too.
    pub fn copy_image(&mut self, from: &Image, to: &Image) -> Result<()> {
        self.use_pair(from, to)?;
        ensure!(from.extent() == to.extent(), "a copy from {:?} to {:?} texels", from.extent(), to.extent());
        let region = vk::ImageCopy::default().src_subresource(from.subresource()).dst_subresource(to.subresource());
        self.recording.commands.copy_image(&from.raw, &to.raw, &region.extent(extent_3d(from)))
    }

    /// Scales and converts the first level of `from` to fill that of `to`.
    pub fn blit_image(&mut self, from: &Image, to: &Image, filter: vk::Filter) -> Result<()> {
        self.use_pair(from, to)?;
        let (source, target) = (from.table_format(), to.table_format());
        ensure!(from.samples() == 1 && to.samples() == 1, "a multisampled image cannot be blitted; resolve it");
        ensure!(
            target.image_features().contains(vk::FormatFeatureFlags::BLIT_DST)
                && crate::pipeline::scalar_of(source) == crate::pipeline::scalar_of(target),
            "{source:?} cannot be blitted to {target:?}"
        );
        let has_integers = source.is_integer() || from.range.aspect_mask.contains(vk::ImageAspectFlags::STENCIL);
        ensure!(filter == vk::Filter::NEAREST || !has_integers, "{source:?} cannot be filtered");
        let corners = |image: &Image| {
            let [x, y, z] = image.extent().map(u32::cast_signed);
            [vk::Offset3D::default(), vk::Offset3D { x, y, z }]
        };
        let region = vk::ImageBlit::default().src_subresource(from.subresource()).dst_subresource(to.subresource());
        let region = region.src_offsets(corners(from)).dst_offsets(corners(to));
        self.recording.commands.blit_image(&from.raw, &to.raw, &region, filter)
    }

    /// Fills each level of `image` from the one before it.
    pub fn generate_mipmaps(&mut self, image: &Image) -> Result<()> {
        let level = |level| image.levels(level..level + 1);
        (1..image.level_count()).try_for_each(|to| self.blit_image(&level(to - 1)?, &level(to)?, vk::Filter::LINEAR))
    }

    fn packed_copy(&mut self, buffer: &Buffer, image: &Image) -> Result<vk::BufferImageCopy> {
        self.use_buffer(buffer)?;
        self.use_image(image)?;
        image.plane_format()?;
        ensure!(image.samples() == 1, "a multisampled image cannot be read, written or packed; resolve it");
        Ok(vk::BufferImageCopy::default().image_subresource(image.subresource()).image_extent(extent_3d(image)))
    }

    fn use_pair(&mut self, from: &Image, to: &Image) -> Result<()> {
        self.use_image(from)?;
        self.use_image(to)?;
        let shape = |image: &Image| (image.range.aspect_mask, image.layer_count());
        ensure!(shape(from) == shape(to), "the aspects and layers differ: {:?} and {:?}", shape(from), shape(to));
        ensure!(!from.first_level().region().overlaps(&to.first_level().region()), "the two sides of a copy overlap");
        Ok(())
    }
}

//! Records copies, fills and blits.

use super::Recorder;
use crate::name::about;
use crate::{Buffer, Image, Result, TexelBox, ensure, vk};
use bytemuck::NoUninit;

fn extent_3d([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

fn offset_3d(offset: [u32; 3]) -> vk::Offset3D {
    let [x, y, z] = offset.map(u32::cast_signed);
    vk::Offset3D { x, y, z }
}

impl Recorder {
    /// Copies all of `from` to the start of `to`.
    pub fn copy_buffer(&mut self, from: &Buffer, to: &Buffer) -> Result<()> {
        about(&[&from.name, &to.name], || {
            self.use_buffer(from)?;
            self.use_buffer(to)?;
            ensure!(!from.region().overlaps(&to.slice(..from.size())?.region()), "the two sides of a copy overlap");
            self.recording.commands.copy_buffer(&from.raw, &to.raw, &vk::BufferCopy::default().size(from.size()))
        })
    }

    /// Repeats `word` through a buffer whose size is a multiple of 4.
    pub fn fill_buffer(&mut self, buffer: &Buffer, word: u32) -> Result<()> {
        about(&[&buffer.name], || {
            self.use_buffer(buffer)?;
            ensure!(buffer.size().is_multiple_of(4), "a buffer of {} bytes cannot be filled with words", buffer.size());
            self.recording.commands.fill_buffer(&buffer.raw, 0, buffer.size(), word)
        })
    }

    /// Writes `items`, a multiple of 4 bytes that the command carries, to the start of `buffer`.
    pub fn update_buffer<T: NoUninit>(&mut self, buffer: &Buffer, items: &[T]) -> Result<()> {
        about(&[&buffer.name], || {
            self.use_buffer(buffer)?;
            self.recording.commands.update_buffer(&buffer.raw, 0, bytemuck::cast_slice(items))
        })
    }

    /// Fills the first level of `to` with tightly packed texels.
    pub fn copy_buffer_to_image(&mut self, from: &Buffer, to: &Image) -> Result<()> {
        self.copy_buffer_to_box(from, to, to.whole())
    }

    /// Fills a part of the first level of `to` with tightly packed texels.
    pub fn copy_buffer_to_box(&mut self, from: &Buffer, to: &Image, part: TexelBox) -> Result<()> {
        about(&[&from.name, &to.name], || {
            let region = self.packed_copy(from, to, part)?;
            self.recording.commands.copy_buffer_to_image(&from.raw, &to.raw, &region)
        })
    }

    /// Packs the first level of `from` tightly into the start of `to`.
    pub fn copy_image_to_buffer(&mut self, from: &Image, to: &Buffer) -> Result<()> {
        self.copy_box_to_buffer(from, from.whole(), to)
    }

    /// Packs a part of the first level of `from` tightly into the start of `to`.
    pub fn copy_box_to_buffer(&mut self, from: &Image, part: TexelBox, to: &Buffer) -> Result<()> {
        about(&[&from.name, &to.name], || {
            let region = self.packed_copy(to, from, part)?;
            self.recording.commands.copy_image_to_buffer(&from.raw, &to.raw, &region)
        })
    }

    /// Copies the first level between images of one size, whose texels have one size too.
    pub fn copy_image(&mut self, from: &Image, to: &Image) -> Result<()> {
        ensure!(
            from.extent() == to.extent(),
            "a copy from {:?} to {:?} texels{}{}",
            from.extent(),
            to.extent(),
            from.name,
            to.name
        );
        self.copy_box(from, from.whole(), to, [0; 3])
    }

    /// Copies a part of the first level of `from` to `offset` in that of `to`. Their texels, or blocks, have one size.
    pub fn copy_box(&mut self, from: &Image, part: TexelBox, to: &Image, offset: [u32; 3]) -> Result<()> {
        about(&[&from.name, &to.name], || {
            let [source, target] = [from, to].map(Image::table_format);
            ensure!(source.block() == target.block(), "the blocks of {source:?} and {target:?} differ in shape");
            from.check_box(part)?;
            to.check_box(TexelBox { offset, ..part })?;
            let are_apart = (0..3).any(|axis| offset[axis].abs_diff(part.offset[axis]) >= part.extent[axis]);
            self.use_pair(from, to, are_apart)?;
            let region = vk::ImageCopy {
                src_subresource: from.subresource(),
                src_offset: offset_3d(part.offset),
                dst_subresource: to.subresource(),
                dst_offset: offset_3d(offset),
                extent: extent_3d(part.extent),
            };
            self.recording.commands.copy_image(&from.raw, &to.raw, &region)
        })
    }

    /// Scales and converts the first level of `from` to fill that of `to`.
    pub fn blit_image(&mut self, from: &Image, to: &Image, filter: vk::Filter) -> Result<()> {
        about(&[&from.name, &to.name], || {
            self.use_pair(from, to, false)?;
            let (source, target) = (from.table_format(), to.table_format());
            ensure!(from.samples() == 1 && to.samples() == 1, "a multisampled image cannot be blitted; resolve it");
            ensure!(
                target.image_features().contains(vk::FormatFeatureFlags::BLIT_DST)
                    && crate::pipeline::scalar_of(source) == crate::pipeline::scalar_of(target),
                "{source:?} cannot be blitted to {target:?}"
            );
            let has_integers = source.is_integer() || from.range.aspect_mask.contains(vk::ImageAspectFlags::STENCIL);
            ensure!(filter == vk::Filter::NEAREST || !has_integers, "{source:?} cannot be filtered");
            let corners = |image: &Image| [[0; 3], image.extent()].map(offset_3d);
            let region = vk::ImageBlit::default().src_subresource(from.subresource()).dst_subresource(to.subresource());
            let region = region.src_offsets(corners(from)).dst_offsets(corners(to));
            self.recording.commands.blit_image(&from.raw, &to.raw, &region, filter)
        })
    }

    /// Fills each level of `image` from the one before it.
    pub fn generate_mipmaps(&mut self, image: &Image) -> Result<()> {
        let level = |level| image.levels(level..level + 1);
        (1..image.level_count()).try_for_each(|to| self.blit_image(&level(to - 1)?, &level(to)?, vk::Filter::LINEAR))
    }

    fn packed_copy(&mut self, buffer: &Buffer, image: &Image, part: TexelBox) -> Result<vk::BufferImageCopy> {
        self.use_buffer(buffer)?;
        self.use_image(image)?;
        image.plane_format()?;
        ensure!(image.samples() == 1, "a multisampled image cannot be read, written or packed; resolve it");
        image.check_box(part)?;
        let region = vk::BufferImageCopy::default().image_subresource(image.subresource());
        Ok(region.image_offset(offset_3d(part.offset)).image_extent(extent_3d(part.extent)))
    }

    /// Sides whose texels `are_apart` may be in the same level and layers.
    fn use_pair(&mut self, from: &Image, to: &Image, are_apart: bool) -> Result<()> {
        self.use_image(from)?;
        self.use_image(to)?;
        let shape = |image: &Image| (image.range.aspect_mask, image.layer_count());
        ensure!(shape(from) == shape(to), "the aspects and layers differ: {:?} and {:?}", shape(from), shape(to));
        ensure!(
            are_apart || !from.first_level().region().overlaps(&to.first_level().region()),
            "the two sides of a copy overlap"
        );
        Ok(())
    }
}

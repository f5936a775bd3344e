//! Records copies, clears, blits and resolves. Regions become checked spans and surfaces here, one for each plane.

use super::plane_value;
use crate::command::{Command, LargeCommand};
use crate::execute::Blit;
use crate::resource::Region;
use crate::{Buffer, ClearValue, CommandBuffer, Image, invalid, try_push};
use gpu_core::image::{Surface, each_aspect};
use gpu_core::{Error, Result, vk};
use gpu_raster::{Attachment, Load, Pass};

impl CommandBuffer {
    fn transfer(&mut self, command: LargeCommand) -> Result<()> {
        self.outside_pass("a transfer")?;
        self.stream.push_large(command)
    }

    fn copy_texels(&mut self, from: Surface, to: Surface) -> Result<()> {
        from.check_copy(&to)?;
        self.transfer(LargeCommand::CopyTexels { from, to })
    }

    fn write_region(&mut self, from: Surface, to: Region) -> Result<()> {
        self.copy_texels(from, to.surface)?;
        to.blocks.map_or(Ok(()), |(blocks, region)| self.transfer(LargeCommand::BlocksWritten(blocks.into(), region)))
    }

    /// Copies bytes.
    pub fn copy_buffer(&mut self, from: &Buffer, to: &Buffer, region: &vk::BufferCopy) -> Result<()> {
        let from = from.memory().range(region.src_offset, region.size)?;
        self.transfer(LargeCommand::CopyBuffer { from, to: to.memory().range(region.dst_offset, region.size)? })
    }

    /// Repeats `word` over the whole words of `size` bytes, which may be `vk::WHOLE_SIZE`.
    pub fn fill_buffer(&mut self, buffer: &Buffer, offset: u64, size: u64, word: u32) -> Result<()> {
        let size = if size == vk::WHOLE_SIZE { buffer.size().saturating_sub(offset) } else { size };
        self.transfer(LargeCommand::FillBuffer(buffer.memory().range(offset, size & !3)?, word))
    }

    /// Writes whole words that the command buffer carries.
    pub fn update_buffer(&mut self, buffer: &Buffer, offset: u64, bytes: &[u8]) -> Result<()> {
        let to = buffer.memory().range(offset, bytes.len() as u64)?;
        let words = self.stream.store(bytes)?;
        self.transfer(LargeCommand::UpdateBuffer(to, words))
    }

    /// Copies texels from a buffer to an image.
    pub fn copy_buffer_to_image(&mut self, from: &Buffer, to: &Image, region: &vk::BufferImageCopy) -> Result<()> {
        let (image, buffer) = to.beside(from.tail(region.buffer_offset), region)?;
        self.write_region(buffer, image)
    }

    /// Copies texels from an image to a buffer.
    pub fn copy_image_to_buffer(&mut self, from: &Image, to: &Buffer, region: &vk::BufferImageCopy) -> Result<()> {
        let (image, buffer) = from.beside(to.tail(region.buffer_offset), region)?;
        self.copy_texels(image.surface, buffer)
    }

    /// Copies texels between images whose texels or blocks have the same size.
    pub fn copy_image(&mut self, from: &Image, to: &Image, region: &vk::ImageCopy) -> Result<()> {
        from.sides(to, region).try_for_each(|sides| sides.and_then(|(from, to)| self.write_region(from, to)))
    }

    /// Clears whole levels. Depth and stencil are the first two words of `value`.
    pub fn clear_image(&mut self, image: &Image, value: ClearValue, range: vk::ImageSubresourceRange) -> Result<()> {
        for level in image.levels(range) {
            for aspect in each_aspect(range.aspect_mask) {
                self.transfer(LargeCommand::ClearTexels(image.level(aspect, level)?, plane_value(aspect, value)))?;
            }
        }
        Ok(())
    }

    /// Copies texels with scaling and conversion.
    pub fn blit_image(&mut self, from: &Image, to: &Image, region: &vk::ImageBlit, filter: vk::Filter) -> Result<()> {
        if !matches!(filter, vk::Filter::NEAREST | vk::Filter::LINEAR) {
            return Err(Error::Unsupported(format!("a blit with the filter {filter:?}")));
        }
        for aspect in each_aspect(region.src_subresource.aspect_mask) {
            let side = |image: &Image, at: vk::ImageSubresourceLayers, offsets: [vk::Offset3D; 2]| {
                let level = image.level(aspect, at)?;
                let [width, height, _] = image.layout().desc().level_extent(at.mip_level);
                let mut corners = offsets.map(|corner| [corner.x, corner.y, corner.z]);
                let extent = [width, height, level.extent()[2]].map(|side| side as i32);
                if !image.is_3d() {
                    (corners[0][2], corners[1][2]) = (0, extent[2]);
                }
                if !corners.iter().all(|corner| (0..3).all(|axis| (0..=extent[axis]).contains(&corner[axis]))) {
                    return invalid(format!("the blit corners {corners:?} are not inside an image of {extent:?}"));
                }
                Ok((level, corners))
            };
            let (source, from_corners) = side(from, region.src_subresource, region.src_offsets)?;
            let (to, to_corners) = side(to, region.dst_subresource, region.dst_offsets)?;
            let blit = Blit { from: source, from_corners, to, to_corners, linear: filter == vk::Filter::LINEAR };
            let whole = from.region(aspect, region.src_subresource, vk::Offset3D::default(), source.extent())?;
            self.transfer(match whole.blocks {
                Some((blocks, region)) => LargeCommand::BlitBlocks(blit, blocks.into(), region),
                None => LargeCommand::Blit(blit),
            })?;
        }
        Ok(())
    }

    /// Averages the samples of a colour image.
    pub fn resolve_image(&mut self, from: &Image, to: &Image, region: &vk::ImageResolve) -> Result<()> {
        let [from, to] = sides_of_resolve(from, to, region, vk::ImageAspectFlags::COLOR)?;
        self.transfer(LargeCommand::Resolve { from, to })
    }

    /// Combines the samples of each aspect of `region`, as a pass with no draws does. The modes are that of colour or
    /// depth, and that of stencil.
    pub fn resolve_with_modes(
        &mut self,
        from: &Image,
        to: &Image,
        region: &vk::ImageResolve,
        [mode, stencil_mode]: [vk::ResolveModeFlags; 2],
    ) -> Result<()> {
        self.outside_pass("a transfer")?;
        for aspect in each_aspect(region.src_subresource.aspect_mask) {
            let [surface, to] = sides_of_resolve(from, to, region, aspect)?;
            let [width, height, layers] = surface.extent();
            let mut pass = Pass { area: vk::Extent2D { width, height }.into(), layers, ..Pass::default() };
            let attachment =
                Attachment { surface, load: Load::Keep, store: false, resolve: Some(to), resolve_mode: mode };
            match aspect {
                vk::ImageAspectFlags::DEPTH => pass.depth = Some(attachment),
                vk::ImageAspectFlags::STENCIL => {
                    pass.stencil = Some(Attachment { resolve_mode: stencil_mode, ..attachment })
                }
                _ => try_push(&mut pass.colors, Some(attachment)).map(drop)?,
            }
            let index = try_push(&mut self.stream.passes, pass)?;
            self.stream.push(Command::BeginPass(index))?;
            self.stream.push(Command::EndPass)?;
        }
        Ok(())
    }
}

fn sides_of_resolve(
    from: &Image,
    to: &Image,
    region: &vk::ImageResolve,
    aspect: vk::ImageAspectFlags,
) -> Result<[Surface; 2]> {
    let from =
        from.region(aspect, region.src_subresource, region.src_offset, from.blocks(aspect, region.extent)?)?.surface;
    let to = to.region(aspect, region.dst_subresource, region.dst_offset, from.extent())?.surface;
    if (from.extent(), from.format(), 1) != (to.extent(), to.format(), to.samples()) {
        return invalid("a resolve needs a target of one sample, with the format and layers of its source");
    }
    Ok([from, to])
}

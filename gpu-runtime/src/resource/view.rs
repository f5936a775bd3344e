//! Views of images.

use super::Image;
use super::buffer::Buffer;
use crate::invalid;
use gpu_core::descriptor::{Texture, ViewDesc};
use gpu_core::directory::{Directory, ViewEntry};
use gpu_core::format::Format;
use gpu_core::image::{BlockRegion, Blocks, Surface, each_aspect};
use gpu_core::memory::Backing;
use gpu_core::{Result, vk};
use std::sync::Arc;

/// The planes of a view's first level, to draw to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Planes {
    pub color: Option<Surface>,
    pub depth: Option<Surface>,
    pub stencil: Option<Surface>,
}

/// A view of an image. Descriptors hold its slot; framebuffers copy what they need.
#[derive(Debug)]
pub struct ImageView {
    entry: ViewEntry,
    /// What storage descriptors show instead, if they show only some slices.
    sliced: Option<ViewEntry>,
    pub(crate) planes: Planes,
}

/// The texels of some whole slices of one level of a compressed image, as depth or as layers.
pub(crate) fn view_of_blocks(blocks: &Blocks, format: Format, region: BlockRegion, as_depth: bool) -> Result<Texture> {
    let range = vk::ImageSubresourceRange {
        aspect_mask: vk::ImageAspectFlags::COLOR,
        base_mip_level: region.level,
        level_count: 1,
        base_array_layer: region.offset[2],
        layer_count: if as_depth { 1 } else { region.extent[2] },
    };
    Texture::of_cache(blocks.decoded(format)?, format, range, Default::default(), as_depth)
}

impl Image {
    /// What shaders see of a view, whose `range` has one aspect and no "remaining".
    fn texture(&self, directory: &Directory, desc: &ViewDesc, as_depth: bool) -> Result<Texture> {
        let ViewDesc { format, range, components, conversion, min_lod, .. } = *desc;
        let level = range.base_mip_level;
        let stored =
            |aspect, count| self.layout.surface(self.memory(aspect), aspect, level, range.base_array_layer, count);
        if format.components().is_some() {
            let planes = each_aspect(format.aspects()).map(|aspect| stored(aspect, range.layer_count));
            return Texture::converted(&planes.collect::<Result<Vec<_>>>()?, format, &conversion.unwrap_or_default());
        }
        let mut texture = match &self.blocks {
            Some(blocks) if format.codec().is_some() => {
                Texture::of_cache(blocks.decoded(format)?, format, range, components, as_depth)?
            }
            _ => Texture::of_image(&self.layout, self.memory(range.aspect_mask), format, range, components, as_depth)?,
        };
        if let Some(map) = &self.residency {
            texture.set_residency((&self.layout, self.memory(range.aspect_mask)), range, as_depth, map.clone())?;
        }
        conversion.inspect(|conversion| texture.convert_whole(conversion));
        texture.set_min_lod(min_lod - level as f32);
        if let Some(blocks) = self.blocks.as_ref().filter(|_| format.is_plain()) {
            let surface = stored(range.aspect_mask, texture.extent[2] * texture.layers)?;
            texture.set_block_writer(directory.caches.writer(
                blocks.clone(),
                level,
                range.base_array_layer,
                surface,
            )?);
        }
        Ok(texture)
    }
}

impl ImageView {
    /// A view of the bound `image`.
    pub fn new(directory: &Arc<Directory>, image: &Image, desc: &ViewDesc) -> Result<Self> {
        let layout = &image.layout;
        let ViewDesc { view_type, format, range, .. } = *desc;
        let Some(aspect) = each_aspect(range.aspect_mask).next() else {
            return invalid(format!("an image view of the aspects {:?}", range.aspect_mask));
        };
        let as_depth = image.is_3d && view_type == vk::ImageViewType::TYPE_3D;
        let depth = if as_depth { 1 } else { layout.desc().level_extent(range.base_mip_level)[2] };
        let range = image.counted(range, depth * layout.desc().layers).aspect_mask(aspect);
        let texture = image.texture(directory, &ViewDesc { range, ..*desc }, as_depth)?;
        let holds = image.memory.iter().flatten().map(|memory| memory.hold.clone());
        let entry = ViewEntry::new(directory, texture.holding(holds))?;
        let sliced =
            desc.slices.map(|slices| ViewEntry::new(directory, entry.texture().sliced(slices)?)).transpose()?;
        if format.components().is_some() {
            return Ok(Self { entry, sliced, planes: Planes { color: None, depth: None, stencil: None } });
        }
        let vk::ImageSubresourceRange { base_mip_level, base_array_layer, layer_count, .. } = range;
        let stored =
            |aspect| layout.surface(image.memory(aspect), aspect, base_mip_level, base_array_layer, layer_count);
        // An attachment has every plane of its format, whichever aspects the view names.
        let plane = |own, stored_as| format.plane(own).map(|format| stored(stored_as)?.reinterpret(format)).transpose();
        let [depth, stencil] = [vk::ImageAspectFlags::DEPTH, vk::ImageAspectFlags::STENCIL].map(|own| plane(own, own));
        let planes = Planes { color: plane(vk::ImageAspectFlags::COLOR, aspect)?, depth: depth?, stencil: stencil? };
        Ok(Self { entry, sliced, planes })
    }

    pub(crate) fn slot(&self) -> u32 {
        self.entry.slot()
    }

    pub(crate) fn storage_slot(&self) -> u32 {
        self.sliced.as_ref().unwrap_or(&self.entry).slot()
    }

    /// What shaders see of it.
    pub fn texture(&self) -> &Texture {
        self.entry.texture()
    }
}

/// A buffer read as texels.
#[derive(Debug)]
pub struct BufferView(pub(crate) ViewEntry);

impl BufferView {
    /// A view of `range` bytes, which may be `vk::WHOLE_SIZE`, at `offset`.
    pub fn new(directory: &Arc<Directory>, buffer: &Buffer, format: Format, offset: u64, range: u64) -> Result<Self> {
        let Backing { span, hold } = buffer.backing();
        ViewEntry::new(directory, Texture::of_buffer(span.clamped(offset, range), format)?.holding([hold])).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Memory;
    use gpu_core::image::ImageDesc;

    #[test]
    fn a_video_format_of_whole_texels_keeps_its_levels_and_its_conversion() {
        let format = Format::new(vk::Format::R10X6G10X6B10X6A10X6_UNORM_4PACK16).unwrap();
        let desc = ImageDesc { format, extent: [4, 4, 1], levels: 3, layers: 1, samples: 1, linear: false };
        let mut image = Image::new(vk::ImageType::TYPE_2D, desc).unwrap();
        let directory = Directory::new().unwrap();
        let memory = Memory::new(image.layout().size()).unwrap().into();
        image.bind(&directory, &memory, 0).unwrap();
        let range =
            vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR).level_count(3).layer_count(1);
        for conversion in [None, Some(Default::default())] {
            let desc = ViewDesc { conversion, ..ViewDesc::new(vk::ImageViewType::TYPE_2D, format, range) };
            let view = ImageView::new(&directory, &image, &desc).unwrap();
            assert_eq!(view.texture().levels, 3);
            assert_eq!(view.texture().class.cosited_chroma().is_some(), conversion.is_some());
        }
    }

    #[test]
    fn slices_of_a_volume_serve_as_layers() {
        let format = Format::new(vk::Format::R8_UNORM).unwrap();
        let desc = ImageDesc { format, extent: [4, 4, 6], levels: 1, layers: 1, samples: 1, linear: false };
        let mut image = Image::new(vk::ImageType::TYPE_3D, desc).unwrap();
        let directory = Directory::new().unwrap();
        let memory = Memory::new(image.layout().size()).unwrap().into();
        image.bind(&directory, &memory, 0).unwrap();
        let range = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR).level_count(1);
        let range = range.base_array_layer(2).layer_count(vk::REMAINING_ARRAY_LAYERS);
        let view = ImageView::new(&directory, &image, &ViewDesc::new(vk::ImageViewType::TYPE_2D_ARRAY, format, range))
            .unwrap();
        let color = view.planes.color.unwrap();
        assert_eq!(color.extent(), [4, 4, 4]);
        assert_eq!(color.memory().start(), memory.span.start().wrapping_add(32));
    }
}

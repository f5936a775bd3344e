//! Views of images.

use super::Image;
use crate::raw::invalid;
use gpu_core::descriptor::{Texture, ViewDesc};
use gpu_core::format::Format;
use gpu_core::hold::Listed;
use gpu_core::image::{BlockWriter, Surface, each_aspect};
use gpu_core::{Result, vk};

/// The planes of a view's first level, to draw to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Planes {
    pub color: Option<Surface>,
    pub depth: Option<Surface>,
    pub stencil: Option<Surface>,
}

/// A view of an image. Descriptors hold its address; framebuffers copy what they need.
#[derive(Debug)]
pub struct ImageView {
    pub(crate) texture: Listed<Texture>,
    pub(crate) planes: Planes,
}

impl ImageView {
    /// A view of the bound `image`.
    pub fn new(
        image: &Image,
        view_type: vk::ImageViewType,
        format: Format,
        range: vk::ImageSubresourceRange,
        components: vk::ComponentMapping,
    ) -> Result<Self> {
        Self::from_desc(image, &ViewDesc { view_type, format, range, components, conversion: None, min_lod: 0.0 })
    }

    /// A view of the bound `image`. One that writes a compressed image's blocks must be given to `Device::watch`.
    pub fn from_desc(image: &Image, desc: &ViewDesc) -> Result<Self> {
        let (layout, ViewDesc { view_type, format, range, components, conversion, min_lod }) = (&image.layout, *desc);
        let Some(aspect) = each_aspect(range.aspect_mask).next() else {
            return invalid(format!("an image view of the aspects {:?}", range.aspect_mask));
        };
        let as_depth = image.is_3d && view_type == vk::ImageViewType::TYPE_3D;
        let depth = if as_depth { 1 } else { layout.desc().level_extent(range.base_mip_level)[2] };
        let range = image.counted(range, depth * layout.desc().layers).aspect_mask(aspect);
        let (level, first, count) = (range.base_mip_level, range.base_array_layer, range.layer_count);
        let stored = |aspect| layout.surface(image.memory(aspect), aspect, level, first, count);
        if format.components().is_some() {
            let planes = each_aspect(format.aspects()).map(stored).collect::<Result<Vec<_>>>()?;
            let texture = Texture::converted(&planes, format, &conversion.unwrap_or_default())?.listed(&image.memory);
            return Ok(Self { texture, planes: Planes { color: None, depth: None, stencil: None } });
        }
        let mut texture = Texture::of_range(layout, image.memory(aspect), format, range, components, as_depth)?;
        conversion.inspect(|conversion| texture.convert_whole(conversion));
        texture.set_min_lod(min_lod - level as f32);
        if layout.desc().format.codec().is_some() && format.is_plain() {
            let count = if as_depth { texture.extent[2] } else { count };
            texture.set_block_writer(BlockWriter::new(
                layout.decodes(image.memory(aspect), level, first, count)?.into_vec(),
            ));
        }
        // An attachment has every plane of its format, whichever aspects the view names.
        let plane = |own, stored_as| format.plane(own).map(|format| stored(stored_as)?.reinterpret(format)).transpose();
        let [depth, stencil] = [vk::ImageAspectFlags::DEPTH, vk::ImageAspectFlags::STENCIL].map(|own| plane(own, own));
        let planes = Planes { color: plane(vk::ImageAspectFlags::COLOR, aspect)?, depth: depth?, stencil: stencil? };
        Ok(Self { texture: texture.listed(&image.memory), planes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raw::Memory;
    use gpu_core::image::ImageDesc;

    #[test]
    fn a_video_format_of_whole_texels_keeps_its_levels() {
        let format = Format::new(vk::Format::R10X6G10X6B10X6A10X6_UNORM_4PACK16).unwrap();
        let desc = ImageDesc { format, extent: [4, 4, 1], levels: 3, layers: 1, samples: 1, linear: false };
        let mut image = Image::new(vk::ImageType::TYPE_2D, desc).unwrap();
        let memory = Memory::new(image.layout().size()).unwrap();
        image.bind(memory.span(), 0).unwrap();
        let range =
            vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR).level_count(3).layer_count(1);
        let view = ImageView::new(&image, vk::ImageViewType::TYPE_2D, format, range, Default::default()).unwrap();
        assert_eq!(view.texture.levels, 3);
    }

    #[test]
    fn slices_of_a_volume_serve_as_layers() {
        let format = Format::new(vk::Format::R8_UNORM).unwrap();
        let desc = ImageDesc { format, extent: [4, 4, 6], levels: 1, layers: 1, samples: 1, linear: false };
        let mut image = Image::new(vk::ImageType::TYPE_3D, desc).unwrap();
        let memory = Memory::new(image.layout().size()).unwrap();
        image.bind(memory.span(), 0).unwrap();
        let range = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR).level_count(1);
        let range = range.base_array_layer(2).layer_count(vk::REMAINING_ARRAY_LAYERS);
        let view = ImageView::new(&image, vk::ImageViewType::TYPE_2D_ARRAY, format, range, Default::default()).unwrap();
        let color = view.planes.color.unwrap();
        assert_eq!(color.extent(), [4, 4, 4]);
        assert_eq!(color.memory().start(), memory.span().start().wrapping_add(32));
    }
}

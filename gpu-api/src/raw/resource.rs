//! Buffers, images and their views: shapes laid over memory that they do not own.

mod buffer;

pub use buffer::Buffer;

use super::invalid;
use gpu_core::descriptor::Texture;
use gpu_core::format::Format;
use gpu_core::image::{ImageDesc, ImageLayout, Surface, each_aspect};
use gpu_core::memory::Span;
use gpu_core::{Result, vk};

/// A buffer read as texels. Descriptors hold its address.
#[derive(Debug)]
pub struct BufferView(pub(crate) Texture);

impl BufferView {
    /// A view of `range` bytes, which may be `vk::WHOLE_SIZE`, at `offset`.
    pub fn new(buffer: &Buffer, format: Format, offset: u64, range: u64) -> Result<Self> {
        Texture::of_buffer(buffer.memory().clamped(offset, range), format).map(Self)
    }
}

/// An image. It has no texels until it is bound.
#[derive(Clone, Debug)]
pub struct Image {
    layout: ImageLayout,
    memory: Span,
    is_3d: bool,
}

impl Image {
    /// An unbound image.
    pub fn new(image_type: vk::ImageType, desc: ImageDesc) -> Result<Self> {
        let is_3d = image_type == vk::ImageType::TYPE_3D;
        if if is_3d { desc.layers > 1 } else { desc.extent[2] > 1 } {
            return invalid(format!("a {image_type:?} image of depth {} with {} layers", desc.extent[2], desc.layers));
        }
        Ok(Self { layout: ImageLayout::new(desc)?, memory: Span::EMPTY, is_3d })
    }

    /// Where its texels lie.
    pub fn layout(&self) -> &ImageLayout {
        &self.layout
    }

    /// Places it at `offset` in `memory`.
    pub fn bind(&mut self, memory: Span, offset: u64) -> Result<()> {
        self.memory = memory.range(offset, self.layout.size())?;
        Ok(())
    }

    /// Where one layer of one level lies, for the host.
    pub fn subresource_layout(&self, at: vk::ImageSubresource) -> Result<vk::SubresourceLayout> {
        let level = self.layout.level(at.aspect_mask, at.mip_level)?;
        let depth_pitch = u64::from(level.slice_pitch);
        let size = depth_pitch * u64::from(level.extent[2] * self.layout.desc().samples);
        let offset = u64::from(level.offset) + size * u64::from(at.array_layer);
        Ok(vk::SubresourceLayout { offset, size, row_pitch: level.row_pitch.into(), array_pitch: size, depth_pitch })
    }

    pub(crate) fn is_3d(&self) -> bool {
        self.is_3d
    }

    /// `range` with numbers in place of "remaining". `layers` is how many there are.
    fn counted(&self, mut range: vk::ImageSubresourceRange, layers: u32) -> vk::ImageSubresourceRange {
        if range.level_count == vk::REMAINING_MIP_LEVELS {
            range.level_count = self.layout.desc().levels.saturating_sub(range.base_mip_level);
        }
        if range.layer_count == vk::REMAINING_ARRAY_LAYERS {
            range.layer_count = layers.saturating_sub(range.base_array_layer);
        }
        range
    }

    /// The levels that `range` names.
    pub(crate) fn levels(&self, range: vk::ImageSubresourceRange) -> impl Iterator<Item = vk::ImageSubresourceLayers> {
        let vk::ImageSubresourceRange { aspect_mask, base_mip_level, level_count, base_array_layer, layer_count } =
            self.counted(range, self.layout.desc().layers);
        (base_mip_level..base_mip_level.saturating_add(level_count)).map(move |mip_level| vk::ImageSubresourceLayers {
            aspect_mask,
            mip_level,
            base_array_layer,
            layer_count,
        })
    }

    /// One aspect of a level: the layers named, or the whole depth.
    pub(crate) fn level(&self, aspect: vk::ImageAspectFlags, at: vk::ImageSubresourceLayers) -> Result<Surface> {
        let (first, count) = match at.layer_count {
            _ if self.is_3d => (0, self.layout.level(aspect, at.mip_level)?.extent[2]),
            vk::REMAINING_ARRAY_LAYERS => {
                (at.base_array_layer, self.layout.desc().layers.saturating_sub(at.base_array_layer))
            }
            count => (at.base_array_layer, count),
        };
        self.layout.surface(self.memory, aspect, at.mip_level, first, count)
    }

    /// The box that a copy names. Its third axis is depth in a 3D image, and layers in any other.
    pub(crate) fn region(
        &self,
        aspect: vk::ImageAspectFlags,
        at: vk::ImageSubresourceLayers,
        offset: vk::Offset3D,
        extent: vk::Extent3D,
    ) -> Result<Surface> {
        let level = self.level(aspect, at)?;
        let (z, depth) = if self.is_3d { (offset.z as u32, extent.depth) } else { (0, level.extent()[2]) };
        level.region([offset.x as u32, offset.y as u32, z], [extent.width, extent.height, depth])
    }
}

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
    pub(crate) texture: Texture,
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
        let Image { layout, memory, .. } = image;
        let Some(aspect) = each_aspect(range.aspect_mask).next() else {
            return invalid(format!("an image view of the aspects {:?}", range.aspect_mask));
        };
        let depth_as_layers = image.is_3d && view_type != vk::ImageViewType::TYPE_3D;
        let depth = layout.level(aspect, range.base_mip_level)?.extent[2];
        let range = image.counted(range, if depth_as_layers { depth } else { layout.desc().layers });
        // An attachment has every plane of its format, whichever aspects the view names.
        let plane = |aspect| {
            let surface = |format| {
                let level = range.base_mip_level;
                layout.surface(*memory, aspect, level, range.base_array_layer, range.layer_count)?.reinterpret(format)
            };
            format.plane(aspect).map(surface).transpose()
        };
        let planes = Planes {
            color: plane(vk::ImageAspectFlags::COLOR)?,
            depth: plane(vk::ImageAspectFlags::DEPTH)?,
            stencil: plane(vk::ImageAspectFlags::STENCIL)?,
        };
        let texture = match plane(aspect)? {
            Some(slices) if depth_as_layers => Texture::of_surface(&slices, false),
            _ => Texture::of_image(layout, *memory, format, range.aspect_mask(aspect), components)?,
        };
        Ok(Self { texture, planes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raw::Memory;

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

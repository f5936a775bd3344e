//! Images.

use crate::invalid;
use gpu_core::directory::Directory;
use gpu_core::image::{BlockRegion, Blocks, ImageDesc, ImageLayout, Surface, each_aspect};
use gpu_core::memory::{Allocation, Backing, SPARSE_BLOCK_BYTES, Span};
use gpu_core::{Result, vk};
use std::sync::Arc;

/// An image. It has no texels until it is bound.
#[derive(Clone, Debug)]
pub struct Image {
    pub(super) layout: ImageLayout,
    /// One binding, or one for each plane of a disjoint image.
    pub(super) memory: [Option<Backing>; 3],
    /// It is none unless the image is compressed and bound.
    pub(super) blocks: Option<Arc<Blocks>>,
    /// A byte for each brick, which is zero while that has no memory. It is none unless the image has bricks and is bound.
    pub(super) residency: Option<Backing>,
    pub(super) is_3d: bool,
}

impl Image {
    /// An unbound image.
    pub fn new(image_type: vk::ImageType, desc: ImageDesc) -> Result<Self> {
        Self::with_flags(image_type, desc, vk::ImageCreateFlags::empty())
    }

    /// An unbound image that may be disjoint or partly resident.
    pub fn with_flags(image_type: vk::ImageType, desc: ImageDesc, flags: vk::ImageCreateFlags) -> Result<Self> {
        let is_3d = image_type == vk::ImageType::TYPE_3D;
        if if is_3d { desc.layers > 1 } else { desc.extent[2] > 1 } {
            return invalid(format!("a {image_type:?} image of depth {} with {} layers", desc.extent[2], desc.layers));
        }
        let layout = match flags.contains(vk::ImageCreateFlags::SPARSE_RESIDENCY) {
            true => ImageLayout::in_bricks(image_type, desc)?,
            false => ImageLayout::with_flags(desc, flags)?,
        };
        Ok(Self { layout, memory: Default::default(), blocks: None, residency: None, is_3d })
    }

    /// Where its texels lie.
    pub fn layout(&self) -> &ImageLayout {
        &self.layout
    }

    /// Places it at `offset` in `memory`.
    pub fn bind(&mut self, directory: &Directory, memory: &Backing, offset: u64) -> Result<()> {
        self.bind_plane(directory, vk::ImageAspectFlags::PLANE_0, memory, offset)
    }

    /// Places one plane of a disjoint image at `offset` in `memory`.
    pub fn bind_plane(
        &mut self,
        directory: &Directory,
        aspect: vk::ImageAspectFlags,
        memory: &Backing,
        offset: u64,
    ) -> Result<()> {
        let (index, size) = self.layout.binding(aspect);
        let memory = memory.range(offset, size)?;
        self.blocks = self.layout.desc().format.codec().map(|_| directory.caches.blocks(&self.layout, &memory));
        self.residency =
            self.layout.bricks().map(|_| Allocation::new(size / SPARSE_BLOCK_BYTES).map(Backing::from)).transpose()?;
        self.memory[index] = Some(memory);
        Ok(())
    }

    /// The memory behind one aspect.
    pub fn memory(&self, aspect: vk::ImageAspectFlags) -> Span {
        self.memory[self.layout.binding(aspect).0].as_ref().map_or(Span::EMPTY, |memory| memory.span)
    }

    /// Where one layer of one level lies, for the host.
    pub fn subresource_layout(&self, at: vk::ImageSubresource) -> Result<vk::SubresourceLayout> {
        let level = self.layout.level(at.aspect_mask, at.mip_level)?;
        let depth_pitch = level.slice_pitch;
        let size = depth_pitch * u64::from(level.extent[2] * self.layout.desc().samples);
        let offset = level.offset + size * u64::from(at.array_layer);
        Ok(vk::SubresourceLayout { offset, size, row_pitch: level.row_pitch.into(), array_pitch: size, depth_pitch })
    }

    /// Whether it is a volume.
    pub fn is_3d(&self) -> bool {
        self.is_3d
    }

    /// `range` with numbers in place of "remaining". `layers` is how many there are.
    pub(super) fn counted(&self, mut range: vk::ImageSubresourceRange, layers: u32) -> vk::ImageSubresourceRange {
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

    /// `at` with one aspect, and with the layers that it names as numbers, or the whole depth.
    pub(super) fn slices(
        &self,
        aspect: vk::ImageAspectFlags,
        at: vk::ImageSubresourceLayers,
    ) -> vk::ImageSubresourceLayers {
        let (desc, at) = (self.layout.desc(), at.aspect_mask(aspect));
        match at.layer_count {
            _ if self.is_3d => at.base_array_layer(0).layer_count(desc.level_extent(at.mip_level)[2]),
            vk::REMAINING_ARRAY_LAYERS => at.layer_count(desc.layers.saturating_sub(at.base_array_layer)),
            _ => at,
        }
    }

    /// One aspect of a level as it is stored: the layers named, or the whole depth.
    pub(crate) fn level(&self, aspect: vk::ImageAspectFlags, at: vk::ImageSubresourceLayers) -> Result<Surface> {
        let at = self.slices(aspect, at);
        self.layout.surface(self.memory(aspect), aspect, at.mip_level, at.base_array_layer, at.layer_count)
    }

    /// How many blocks, or texels where the plane has no blocks, hold `extent` texels.
    pub(crate) fn blocks(&self, aspect: vk::ImageAspectFlags, extent: vk::Extent3D) -> Result<[u32; 3]> {
        let [across, down] = self.layout.level(aspect, 0)?.format.block();
        Ok([extent.width.div_ceil(across), extent.height.div_ceil(down), extent.depth])
    }

    /// The box that a copy names, of `extent` [`Self::blocks`]. Its third axis is depth in a 3D image, and layers in
    /// any other.
    pub(crate) fn region(
        &self,
        aspect: vk::ImageAspectFlags,
        at: vk::ImageSubresourceLayers,
        offset: vk::Offset3D,
        [width, height, depth]: [u32; 3],
    ) -> Result<Region<'_>> {
        let (level, at) = (self.level(aspect, at)?, self.slices(aspect, at));
        let (z, depth) = if self.is_3d { (offset.z as u32, depth) } else { (0, at.layer_count) };
        let [across, down] = level.format().block();
        let (offset, extent) = ([offset.x as u32 / across, offset.y as u32 / down, z], [width, height, depth]);
        let surface = level.region(offset, extent)?;
        let region =
            BlockRegion { level: at.mip_level, offset: [offset[0], offset[1], at.base_array_layer + z], extent };
        Ok(Region { surface, blocks: self.blocks.as_deref().map(|blocks| (blocks, region)) })
    }

    /// The image's side of a copy to or from `memory`, and that side.
    pub(crate) fn beside(&self, memory: Span, copy: &vk::BufferImageCopy) -> Result<(Region<'_>, Surface)> {
        let (at, aspect) = (copy.image_subresource, copy.image_subresource.aspect_mask);
        let region = self.region(aspect, at, copy.image_offset, self.blocks(aspect, copy.image_extent)?)?;
        let pitches = vk::Extent3D { width: copy.buffer_row_length, height: copy.buffer_image_height, depth: 0 };
        let ([length, height, _], texels) = (self.blocks(aspect, pitches)?, region.surface);
        Ok((region, Surface::in_buffer(memory, texels.format(), texels.extent(), length, height)?))
    }

    /// The two sides of a copy to `to`, for each aspect.
    pub(crate) fn sides<'a>(
        &self,
        to: &'a Self,
        copy: &vk::ImageCopy,
    ) -> impl Iterator<Item = Result<(Surface, Region<'a>)>> {
        let aspects = each_aspect(copy.src_subresource.aspect_mask).zip(each_aspect(copy.dst_subresource.aspect_mask));
        aspects.map(|(from_aspect, to_aspect)| {
            let extent = self.blocks(from_aspect, copy.extent)?;
            let from = self.region(from_aspect, copy.src_subresource, copy.src_offset, extent)?.surface;
            // The source decides the third axis, which may be layers on one side and depth on the other.
            Ok((from, to.region(to_aspect, copy.dst_subresource, copy.dst_offset, from.extent())?))
        })
    }
}

/// One side of a copy.
pub(crate) struct Region<'a> {
    pub surface: Surface,
    /// In a compressed image, what has to be told after the surface is written.
    pub blocks: Option<(&'a Blocks, BlockRegion)>,
}

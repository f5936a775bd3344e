//! Views of images and of texel buffers.

use super::{Conversion, Ycbcr};
use crate::format::{Component, Format, PLANE_ASPECTS};
use crate::hold::{self, Hold, Listed};
use crate::image::{BlockWriter, ImageLayout, Surface};
use crate::limits::{MAX_LEVELS, MAX_TEXEL_BUFFER_ELEMENTS};
use crate::memory::Span;
use crate::{Error, Result};
use ash::vk;
use std::mem::offset_of;
use std::sync::Arc;

/// What an image view shows.
#[derive(Clone, Copy, Debug)]
pub struct ViewDesc {
    /// The shape.
    pub view_type: vk::ImageViewType,
    /// What the texels are read as.
    pub format: Format,
    /// The aspects, levels and layers.
    pub range: vk::ImageSubresourceRange,
    /// The swizzle.
    pub components: vk::ComponentMapping,
    /// The Y'CbCr conversion, which brings a swizzle of its own.
    pub conversion: Option<Conversion>,
    /// The lowest level of the image that is read, with a fraction.
    pub min_lod: f32,
}

/// The part of an image view that shapes code. The default is no view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ViewClass(u32);

/// Where one component of a view comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swizzle {
    /// Red, green, blue or alpha of the texel.
    Channel(usize),
    /// Zero.
    Zero,
    /// One.
    One,
}

impl ViewClass {
    pub(super) const NONE: Self = Self(0);
    const PRESENT: u32 = 1 << 31;
    const MIPMAPPED: u32 = 1 << 8;
    const SWIZZLE_SHIFT: usize = 9;
    const MIN_LOD: u32 = 1 << 21;
    const WRITES_BLOCKS: u32 = 1 << 22;
    const CONVERTED: u32 = 1 << 23;
    const COSITED: [u32; 2] = [1 << 24, 1 << 25];

    /// `format` is the view's own, and so may be compressed.
    fn new(format: Format, levels: usize, components: vk::ComponentMapping) -> Self {
        let mut bits = Self::PRESENT | u32::from(format.decoded().index()) | (u32::from(levels > 1) * Self::MIPMAPPED);
        for (i, swizzle) in [components.r, components.g, components.b, components.a].into_iter().enumerate() {
            let code = match swizzle {
                vk::ComponentSwizzle::R => 0,
                vk::ComponentSwizzle::G => 1,
                vk::ComponentSwizzle::B => 2,
                vk::ComponentSwizzle::A => 3,
                vk::ComponentSwizzle::ZERO => 4,
                vk::ComponentSwizzle::ONE => 5,
                _ => i as u32,
            };
            // A border colour would otherwise replace the padding.
            bits |= if code == 3 && format.decodes_with_padding() { 5 } else { code } << (Self::SWIZZLE_SHIFT + 3 * i);
        }
        Self(bits)
    }

    /// The word that a descriptor holds.
    pub fn bits(self) -> u32 {
        self.0
    }

    /// The texel format, unless there is no view.
    pub fn format(self) -> Option<Format> {
        Format::from_index(self.0 as u8).filter(|_| self.0 & Self::PRESENT != 0)
    }

    /// Whether there is more than one level.
    pub fn is_mipmapped(self) -> bool {
        self.0 & Self::MIPMAPPED != 0
    }

    /// Whether [`Texture::min_lod`] counts.
    pub fn has_min_lod(self) -> bool {
        self.0 & Self::MIN_LOD != 0
    }

    /// Whether a write must also set the word at [`Texture::WRITTEN_OFFSET`].
    pub fn writes_blocks(self) -> bool {
        self.0 & Self::WRITES_BLOCKS != 0
    }

    /// If the texture has a [`Ycbcr`], whether its chroma lies on the even luma samples, along x and y.
    pub fn cosited_chroma(self) -> Option<[bool; 2]> {
        (self.0 & Self::CONVERTED != 0).then(|| Self::COSITED.map(|bit| self.0 & bit != 0))
    }

    /// The source of each component.
    pub fn swizzle(self) -> [Swizzle; 4] {
        std::array::from_fn(|i| match self.0 >> (Self::SWIZZLE_SHIFT + 3 * i) & 7 {
            4 => Swizzle::Zero,
            5 => Swizzle::One,
            channel => Swizzle::Channel(channel as usize & 3),
        })
    }
}

/// A view of an image or of a texel buffer. Sizes are never zero, and every texel lies inside the bound memory.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Texture {
    /// What the level offsets count from.
    pub memory: Span,
    /// Width, height and depth of the first level.
    pub extent: [u32; 3],
    /// Array layers; a cube has six.
    pub layers: u32,
    /// Mip levels.
    pub levels: u32,
    /// Samples in a texel.
    pub samples: u32,
    /// What shapes the code.
    pub class: ViewClass,
    /// The first byte of each level.
    pub level_offsets: [u32; MAX_LEVELS + 1],
    /// The row pitch of each level.
    pub row_pitches: [u32; MAX_LEVELS + 1],
    /// The slice pitch of each level.
    pub slice_pitches: [u32; MAX_LEVELS + 1],
    /// The lowest level that is read, with a fraction, counted from the view's first.
    pub min_lod: f32,
    ycbcr: Address,
    /// The flag of `block_writer`.
    written: Address,
    block_writer: Option<Arc<BlockWriter>>,
    /// What `ycbcr` points at, and the memory where that can be held.
    holds: Vec<Hold>,
}

/// Points at something that its [`Texture`] keeps alive. It is never null: code that is compiled for several classes
/// hoists the loads of them all.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
struct Address(*const u8);

// SAFETY: only generated code follows it, and the `unsafe` call that runs such code vouches for it.
unsafe impl Send for Address {}
// SAFETY: as for `Send`.
unsafe impl Sync for Address {}

impl Address {
    const NONE: Self = {
        static ZEROS: [u64; size_of::<Ycbcr>() / 8] = [0; _];
        Self((&raw const ZEROS).cast())
    };
}

impl Texture {
    /// No view: it reads as zero and ignores writes.
    pub const NONE: Self = Self {
        memory: Span::EMPTY,
        extent: [1; 3],
        layers: 1,
        levels: 1,
        samples: 1,
        class: ViewClass::NONE,
        level_offsets: [0; MAX_LEVELS + 1],
        row_pitches: [0; MAX_LEVELS + 1],
        slice_pitches: [0; MAX_LEVELS + 1],
        min_lod: 0.0,
        ycbcr: Address::NONE,
        written: Address::NONE,
        block_writer: None,
        holds: Vec::new(),
    };
    /// Where generated code finds the address of the [`Ycbcr`].
    pub const YCBCR_OFFSET: usize = offset_of!(Self, ycbcr);
    /// Where generated code finds the address of the word that marks blocks as written.
    pub const WRITTEN_OFFSET: usize = offset_of!(Self, written);

    /// `levels` lie in `memory`, and each has half the size of the last. Their third axis is depth or layers.
    fn of_levels(memory: Span, levels: &[Surface], class: ViewClass, as_depth: bool) -> Self {
        let ([width, height, slices], samples) = (levels[0].extent(), levels[0].samples());
        let (depth, layers) = if as_depth { (slices, 1) } else { (1, slices) };
        let extent = [width, height, depth];
        let mut texture = Self { memory, extent, layers, levels: levels.len() as u32, samples, class, ..Self::NONE };
        for (i, level) in levels.iter().enumerate() {
            texture.level_offsets[i] = (level.memory().start().addr() - memory.start().addr()) as u32;
            (texture.row_pitches[i], texture.slice_pitches[i]) = (level.row_pitch(), level.slice_pitch());
        }
        texture
    }

    /// A view of one aspect of an image, whose binding is `memory`. The counts in `range` are numbers, not "remaining".
    pub fn of_image(
        layout: &ImageLayout,
        memory: Span,
        format: Format,
        range: vk::ImageSubresourceRange,
        components: vk::ComponentMapping,
    ) -> Result<Self> {
        Self::of_range(layout, memory, format, range, components, layout.desc().extent[2] > 1)
    }

    /// As [`Self::of_image`]. Without `as_depth`, the layers of `range` may be slices of a 3D image.
    pub fn of_range(
        layout: &ImageLayout,
        memory: Span,
        format: Format,
        range: vk::ImageSubresourceRange,
        components: vk::ComponentMapping,
        as_depth: bool,
    ) -> Result<Self> {
        let vk::ImageSubresourceRange { aspect_mask, base_mip_level, level_count, base_array_layer, layer_count } =
            range;
        let format = format.plane(aspect_mask).unwrap_or(format);
        if format.components().is_some() {
            return Err(Error::Invalid(format!("a view of {format:?} needs a Y'CbCr conversion")));
        }
        if level_count == 0 || layer_count == 0 || (as_depth && layer_count > 1) {
            return Err(Error::Invalid(format!("a view of {level_count} levels and {layer_count} layers")));
        }
        let level = |i: u32| {
            let mip_level = base_mip_level.saturating_add(i);
            let layer_count = if as_depth { layout.desc().level_extent(mip_level)[2] } else { layer_count };
            layout.texels(
                memory,
                format,
                vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer, layer_count },
            )
        };
        let mut levels = (0..level_count).map(level).collect::<Result<Vec<_>>>()?;
        if format.block() != layout.desc().format.block() || layout.desc().format.components().is_some() {
            // Counts of blocks do not halve as generated code expects.
            levels.truncate(1);
        }
        Ok(Self::of_levels(memory, &levels, ViewClass::new(format, levels.len(), components), as_depth))
    }

    /// A view of one surface, whose third axis serves as depth or as layers.
    pub fn of_surface(surface: &Surface, as_depth: bool) -> Self {
        let class = ViewClass::new(surface.format(), 1, Default::default());
        Self::of_levels(surface.memory(), &[*surface], class, as_depth)
    }

    /// A view through a Y'CbCr conversion. `planes` has the same layers of each aspect of an image of `format`.
    pub fn converted(planes: &[Surface], format: Format, conversion: &Conversion) -> Result<Self> {
        let (mut luma, mut chroma) =
            (planes[0].reinterpret(format.plane(PLANE_ASPECTS[0]).unwrap_or(format))?, [Self::NONE; 2]);
        for Component { plane, format: read_as, .. } in format.components().into_iter().flatten() {
            let surface = planes.get(plane).unwrap_or(&planes[0]);
            match plane {
                0 => luma = surface.split(read_as)?,
                _ => chroma[plane - 1] = Self::of_surface(&surface.reinterpret(read_as)?, false),
            }
        }
        let mut texture =
            Self::of_levels(luma.memory(), &[luma], ViewClass::new(format, 1, conversion.components), false);
        texture.convert(format, conversion, chroma);
        Ok(texture)
    }

    /// Samples a texture whose components are all in one texel through a Y'CbCr conversion.
    pub fn convert_whole(&mut self, conversion: &Conversion) {
        if let Some(format) = self.class.format().filter(|format| format.components().is_none()) {
            self.class = ViewClass::new(format, self.levels as usize, conversion.components);
            self.convert(format, conversion, [Self::NONE; 2]);
        }
    }

    fn convert(&mut self, format: Format, conversion: &Conversion, chroma: [Self; 2]) {
        let cosited = (0..2).filter(|&axis| conversion.cosited[axis]).map(|axis| ViewClass::COSITED[axis]);
        self.class.0 |= ViewClass::CONVERTED | cosited.sum::<u32>();
        let ycbcr = Arc::new(Ycbcr { matrix: conversion.matrix(format, self.class.swizzle()), chroma });
        self.ycbcr = Address(Arc::as_ptr(&ycbcr).cast());
        self.holds.push(ycbcr);
    }

    /// Lets descriptors hold the texture, which itself holds `memory`.
    pub fn listed(mut self, memory: &[Span]) -> Listed<Self> {
        self.holds.extend(memory.iter().filter_map(|span| hold::find(span.start())));
        Listed::new(self)
    }

    /// Keeps reads at or above `min_lod`, counted from the view's first level.
    pub fn set_min_lod(&mut self, min_lod: f32) {
        if min_lod > 0.0 {
            (self.min_lod, self.class.0) = (min_lod, self.class.0 | ViewClass::MIN_LOD);
        }
    }

    /// Makes shaders that write this view tell `writer`.
    pub fn set_block_writer(&mut self, writer: Arc<BlockWriter>) {
        self.class.0 |= ViewClass::WRITES_BLOCKS;
        (self.written, self.block_writer) = (Address(writer.written.as_ptr().cast()), Some(writer));
    }

    /// What [`Self::set_block_writer`] was given.
    pub fn block_writer(&self) -> Option<&Arc<BlockWriter>> {
        self.block_writer.as_ref()
    }

    /// A texel buffer over as many whole texels as `memory` holds.
    pub fn of_buffer(memory: Span, format: Format) -> Result<Self> {
        use vk::FormatFeatureFlags as F;
        if !format.buffer_features().intersects(F::UNIFORM_TEXEL_BUFFER | F::STORAGE_TEXEL_BUFFER) {
            return Err(Error::Unsupported(format!("a texel buffer of format {format:?}")));
        }
        Ok(match (memory.len() as u32 / format.bytes()).min(MAX_TEXEL_BUFFER_ELEMENTS) {
            0 => Self::NONE,
            width => Self::of_surface(&Surface::in_buffer(memory, format, [width, 1, 1], 0, 0)?, false),
        })
    }
}

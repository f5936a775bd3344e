//! Views of images and of texel buffers.

use super::class::ViewClass;
use super::ycbcr::Conversion;
use crate::footprint::{Addresses, EVERYWHERE};
use crate::format::{Component, Format, PLANE_ASPECTS};
use crate::image::{BlockWriter, Decoded, ImageLayout, Surface};
use crate::limits::{MAX_LEVELS, MAX_SIGNED_RANGE, MAX_TEXEL_BUFFER_ELEMENTS};
use crate::memory::{Backing, Hold, Span};
use crate::{Error, Result};
use ash::vk;
use std::hash::{Hash, Hasher};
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
    /// The first slice of a volume that a storage descriptor shows, and how many, unless it shows all.
    pub slices: Option<[u32; 2]>,
}

impl ViewDesc {
    /// A view that changes nothing about the texels.
    pub fn new(view_type: vk::ImageViewType, format: Format, range: vk::ImageSubresourceRange) -> Self {
        Self { view_type, format, range, components: Default::default(), conversion: None, min_lod: 0.0, slices: None }
    }

    /// All that tells it from another. Vulkan's structures cannot be compared as they are.
    fn key(&self) -> impl Eq + Hash + use<> {
        let swizzle = |all: vk::ComponentMapping| [all.r, all.g, all.b, all.a];
        let range = self.range;
        let numbers = [
            range.base_mip_level,
            range.level_count,
            range.base_array_layer,
            range.layer_count,
            self.min_lod.to_bits(),
        ];
        let conversion = self.conversion.map(|own| (own.model, own.range, swizzle(own.components), own.cosited));
        (self.view_type, self.format, range.aspect_mask, numbers, swizzle(self.components), conversion, self.slices)
    }
}

impl PartialEq for ViewDesc {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for ViewDesc {}

impl Hash for ViewDesc {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

/// One level of a [`Texture`]. Each half is what one load fetches.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TextureLevel {
    /// The low word of the bytes from the view's first texel to the level's.
    pub offset: u32,
    /// Bytes from one row to the next.
    pub row_pitch: u32,
    /// Its width and height.
    pub size: [u32; 2],
    /// Its depth.
    pub depth: u32,
    /// Rows from one slice to the next.
    pub slice_rows: u32,
    /// The high word of the offset.
    pub offset_high: u32,
    padding: u32,
}

impl TextureLevel {
    const BLANK: Self =
        Self { offset: 0, row_pitch: 0, size: [1; 2], depth: 1, slice_rows: 0, offset_high: 0, padding: 0 };
}

/// A view of an image or of a texel buffer. Sizes are never zero, and every texel lies inside memory.
#[derive(Clone)]
#[repr(C)]
pub struct Texture {
    /// Width, height and depth of the first level.
    pub extent: [u32; 3],
    /// Mip levels.
    pub levels: u32,
    /// Array layers; a cube has six.
    pub layers: u32,
    /// Samples in a texel. A blank view has none, so that no integer coordinates are inside it.
    pub samples: u32,
    /// What shapes the code.
    pub class: ViewClass,
    /// The lowest level that is read, with a fraction, counted from the view's first.
    pub min_lod: f32,
    /// Each level, and then the last again, so that the one after any level can be read.
    pub level_table: [TextureLevel; MAX_LEVELS + 1],
    /// The first level and the first slice of the view, in its cache.
    pub origin_in_cache: [u32; 2],
    /// How many slices of its first bricks come before its own.
    pub skipped_slices: u32,
    texels: Pointer,
    stored: Pointer,
    cache: Pointer,
    ycbcr: Pointer,
    marks: Pointer,
    residency: Pointer,
    /// The memory of the program that it shows.
    pub addresses: Addresses,
    /// What the pointers lead into.
    holds: Vec<Hold>,
}

/// What generated code reads of a [`Texture`] that has a Y'CbCr conversion.
#[repr(C)]
pub struct Ycbcr {
    /// For each of red, green and blue: the factors of Cr, Y' and Cb, and a constant.
    pub matrix: [[f32; 4]; 3],
    /// The planes after the first.
    pub chroma: [Texture; 2],
}

/// What generated code reads of a [`Texture`] that is partly resident.
#[repr(C)]
pub struct Residency {
    /// A texel for each brick, which is zero if that has no memory.
    pub map: Texture,
    /// The logarithms of a brick's sides, in the texels of the view.
    pub shifts: [u32; 4],
}

/// Points at something that its [`Texture`] keeps alive.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Pointer(*const u8);

// SAFETY: only generated code follows it, and the `unsafe` call that runs such code vouches for it.
unsafe impl Send for Pointer {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pointer {}

static BLANK_YCBCR: Ycbcr = Ycbcr { matrix: [[0.0; 4]; 3], chroma: [Texture::NONE; 2] };
static BLANK_RESIDENCY: Residency = Residency { map: Texture::NONE, shifts: [0; 4] };
static BLANK: Texture = {
    let mut texture = Texture::NONE;
    texture.ycbcr = Pointer((&raw const BLANK_YCBCR).cast());
    texture.residency = Pointer((&raw const BLANK_RESIDENCY).cast());
    texture
};

impl Texture {
    /// No view, and no conversion.
    const NONE: Self = Self {
        extent: [1; 3],
        levels: 1,
        layers: 1,
        samples: 0,
        class: ViewClass::NONE,
        min_lod: 0.0,
        level_table: [TextureLevel::BLANK; MAX_LEVELS + 1],
        origin_in_cache: [0; 2],
        skipped_slices: 0,
        texels: Pointer(Span::EMPTY.start()),
        stored: Pointer(std::ptr::null()),
        cache: Pointer(std::ptr::null()),
        ycbcr: Pointer(std::ptr::null()),
        marks: Pointer(Span::EMPTY.start()),
        residency: Pointer(std::ptr::null()),
        addresses: 0..0,
        holds: Vec::new(),
    };
    /// Where generated code finds the address of the first texel.
    pub const TEXELS_OFFSET: usize = offset_of!(Self, texels);
    /// Where it finds an address in the memory that the program has bound, by which messages name the resource.
    pub const STORED_OFFSET: usize = offset_of!(Self, stored);
    /// Where it finds the address of the [`Decoded`], which is null in a blank view.
    pub const CACHE_OFFSET: usize = offset_of!(Self, cache);
    /// Where it finds the address of the [`Ycbcr`].
    pub const YCBCR_OFFSET: usize = offset_of!(Self, ycbcr);
    /// Where it finds the address of the marks of a [`BlockWriter`].
    pub const MARKS_OFFSET: usize = offset_of!(Self, marks);
    /// Where it finds the address of the [`Residency`].
    pub const RESIDENCY_OFFSET: usize = offset_of!(Self, residency);

    /// What stands for a view that is absent. The code for any class can run on it, and writes nothing.
    pub fn blank() -> &'static Self {
        &BLANK
    }

    /// Some slices of the first level of a volume. A count that passes the end means the rest.
    pub fn sliced(&self, [first, count]: [u32; 2]) -> Result<Self> {
        let [width, height, depth] = self.extent;
        if first >= depth || count == 0 || !self.cache.0.is_null() || self.marks.0 != Self::NONE.marks.0 {
            return Err(Error::Invalid(format!(
                "a view of {count} slices from {first} on needs a plain volume that has them"
            )));
        }
        let level = TextureLevel { depth: count.min(depth - first), ..self.level_table[0] };
        let mut sliced =
            Self { extent: [width, height, level.depth], levels: 1, level_table: [level; _], ..self.clone() };
        if self.class.bricks().is_some() {
            sliced.skipped_slices += first;
        } else {
            let skipped_bytes = first as usize * level.slice_rows as usize * level.row_pitch as usize;
            sliced.texels = Pointer(self.texels.0.wrapping_add(skipped_bytes));
        }
        Ok(sliced)
    }

    /// `levels` follow each other in memory, and each has half the size of the last. Their third axis is depth or layers.
    fn of_levels(levels: &[Surface], class: ViewClass, as_depth: bool) -> Self {
        let first = &levels[0];
        let [width, height, slices] = first.extent();
        let (depth, layers) = if as_depth { (slices, 1) } else { (1, slices) };
        let start = first.memory().start();
        let offset_of = |level: &Surface| (level.memory().start().addr() - start.addr()) as u64;
        let is_far = levels.iter().any(|level| offset_of(level) + level.reach() > MAX_SIGNED_RANGE);
        let describe = |index: usize| {
            let level = &levels[index.min(levels.len() - 1)];
            let [width, height, slices] = level.extent();
            TextureLevel {
                offset: offset_of(level) as u32,
                row_pitch: level.row_pitch(),
                size: [width, height],
                depth: if as_depth { slices } else { 1 },
                slice_rows: level.slice_rows(),
                offset_high: (offset_of(level) >> 32) as u32,
                padding: 0,
            }
        };
        Self {
            extent: [width, height, depth],
            levels: levels.len() as u32,
            layers,
            samples: first.samples(),
            class: class.with(u32::from(is_far) * ViewClass::FAR).in_bricks(first.bricks()),
            skipped_slices: first.skipped_slices(),
            level_table: std::array::from_fn(describe),
            texels: Pointer(start),
            stored: Pointer(start),
            addresses: start.addr()..levels.iter().map(|level| level.addresses().end).fold(0, usize::max),
            ..Self::NONE
        }
    }

    /// The levels of `range`, each from `surface`, which gets its number and its count of slices.
    fn levels_of(
        layout: &ImageLayout,
        range: vk::ImageSubresourceRange,
        as_depth: bool,
        surface: impl Fn(u32, u32) -> Result<Surface>,
    ) -> Result<Vec<Surface>> {
        let vk::ImageSubresourceRange { base_mip_level, level_count, layer_count, .. } = range;
        if level_count == 0 || layer_count == 0 || (as_depth && layer_count > 1) {
            return Err(Error::Invalid(format!("a view of {level_count} levels and {layer_count} layers")));
        }
        let level = |i: u32| {
            let level = base_mip_level.saturating_add(i);
            surface(level, if as_depth { layout.desc().level_extent(level)[2] } else { layer_count })
        };
        (0..level_count).map(level).collect()
    }

    /// A view of one aspect of an image as it is stored in `memory`. The counts in `range` are numbers, not "remaining".
    /// Without `as_depth`, its layers may be slices of a 3D image.
    pub fn of_image(
        layout: &ImageLayout,
        memory: Span,
        format: Format,
        range: vk::ImageSubresourceRange,
        components: vk::ComponentMapping,
        as_depth: bool,
    ) -> Result<Self> {
        let format = format.plane(range.aspect_mask).unwrap_or(format);
        if format.codec().is_some() || format.components().is_some() {
            return Err(Error::Invalid(format!(
                "this image of {:?} cannot be read as {format:?}",
                layout.desc().format
            )));
        }
        let stored = |level, slices| {
            layout.surface(memory, range.aspect_mask, level, range.base_array_layer, slices)?.reinterpret(format)
        };
        let mut levels = Self::levels_of(layout, range, as_depth, stored)?;
        if format.block() != layout.desc().format.block() || layout.desc().format.components().is_some() {
            // Counts of blocks do not halve as texels do.
            levels.truncate(1);
        }
        Ok(Self::of_levels(&levels, ViewClass::new(format, levels.len(), components), as_depth))
    }

    /// As [`Self::of_image`], for the decoded texels of a compressed image, which `format` shares with its `cache`.
    pub fn of_cache(
        cache: Arc<Decoded>,
        format: Format,
        range: vk::ImageSubresourceRange,
        components: vk::ComponentMapping,
        as_depth: bool,
    ) -> Result<Self> {
        let decoded = |level, slices| cache.surface(level, range.base_array_layer, slices);
        let levels = Self::levels_of(cache.layout(), range, as_depth, decoded)?;
        Ok(Self {
            origin_in_cache: [range.base_mip_level, range.base_array_layer],
            stored: Pointer(cache.blocks().start()),
            cache: Pointer(Arc::as_ptr(&cache).cast()),
            addresses: cache.blocks().addresses(),
            holds: vec![cache],
            ..Self::of_levels(&levels, ViewClass::new(format, levels.len(), components), as_depth)
        })
    }

    /// A view of one surface, whose third axis serves as depth or as layers.
    pub fn of_surface(surface: &Surface, as_depth: bool) -> Self {
        Self::of_levels(&[*surface], ViewClass::new(surface.format(), 1, Default::default()), as_depth)
    }

    /// A view through a Y'CbCr conversion. `planes` has the same layers of each aspect of an image of `format`.
    pub fn converted(planes: &[Surface], format: Format, conversion: &Conversion) -> Result<Self> {
        let mut luma = planes[0].reinterpret(format.plane(PLANE_ASPECTS[0]).unwrap_or(format))?;
        let mut chroma = [Self::NONE; 2];
        for Component { plane, format: read_as, .. } in format.components().into_iter().flatten() {
            let surface = planes.get(plane).unwrap_or(&planes[0]);
            match plane {
                0 => luma = surface.split(read_as)?,
                _ => chroma[plane - 1] = Self::of_surface(&surface.reinterpret(read_as)?, false),
            }
        }
        // The code for one class reads all the planes.
        let far = u32::from(chroma.iter().any(|plane| plane.class.is_far())) * ViewClass::FAR;
        let mut texture = Self::of_levels(&[luma], ViewClass::new(format, 1, conversion.components).with(far), false);
        texture.convert(format, conversion, chroma);
        // The planes may lie in different allocations.
        texture.addresses = EVERYWHERE;
        Ok(texture)
    }

    /// Samples a texture whose components are all in one texel through a Y'CbCr conversion.
    pub fn convert_whole(&mut self, conversion: &Conversion) {
        let is_whole = |format: &Format| format.components().is_none() && !self.class.is_cached();
        if let Some(format) = self.class.format().filter(is_whole) {
            let storage = self.class.bits() & ViewClass::STORAGE;
            self.class = ViewClass::new(format, self.levels as usize, conversion.components).with(storage);
            self.convert(format, conversion, [Self::NONE; 2]);
        }
    }

    fn convert(&mut self, format: Format, conversion: &Conversion, chroma: [Self; 2]) {
        let cosited = (0..2).filter(|&axis| conversion.cosited[axis]).map(|axis| ViewClass::COSITED[axis]);
        self.class = self.class.with(ViewClass::CONVERTED | cosited.sum::<u32>());
        let ycbcr = Arc::new(Ycbcr { matrix: conversion.matrix(format, self.class.swizzle()), chroma });
        self.ycbcr = Pointer(Arc::as_ptr(&ycbcr).cast());
        self.holds.push(ycbcr);
    }

    /// Makes it keep its memory in place.
    #[must_use]
    pub fn holding(mut self, memory: impl IntoIterator<Item = Hold>) -> Self {
        self.holds.extend(memory);
        self
    }

    /// Keeps reads at or above `min_lod`, counted from the view's first level.
    pub fn set_min_lod(&mut self, min_lod: f32) {
        if min_lod > 0.0 {
            self.min_lod = min_lod;
            self.class = self.class.with(ViewClass::MIN_LOD);
        }
    }

    /// Makes shaders that write this view tell `writer`, which was made for the same blocks.
    pub fn set_block_writer(&mut self, writer: Arc<BlockWriter>) {
        self.class = self.class.with(ViewClass::WRITES_BLOCKS);
        self.marks = Pointer(writer.marks());
        self.holds.push(writer);
    }

    /// Lets shaders ask which texels have memory, if the image lies in bricks. The view is of `range` of that image,
    /// which is stored in `space`, and `map` has a byte for each sparse block of that.
    pub fn set_residency(
        &mut self,
        (layout, space): (&ImageLayout, Span),
        range: vk::ImageSubresourceRange,
        as_depth: bool,
        map: Backing,
    ) -> Result<()> {
        let class = ViewClass::of_brick_map();
        let Some((bricks, map_format)) = layout.bricks().zip(class.format()) else { return Ok(()) };
        let stored = |level, slices| layout.surface(space, range.aspect_mask, level, range.base_array_layer, slices);
        let levels = Self::levels_of(layout, range, as_depth, stored)?;
        let maps: Vec<Surface> =
            levels.iter().map(|level| level.brick_map(bricks, space, map.span, map_format)).collect();
        let format = layout.desc().format;
        let sides = if self.class.is_cached() { bricks.texel_sides(format) } else { bricks.sides(format.bytes()) };
        let [x, y, z] = sides.map(u32::ilog2);
        let map = Self::of_levels(&maps, class, true).holding([map.hold]);
        let residency = Arc::new(Residency { map, shifts: [x, y, z, 0] });
        self.class = self.class.with(ViewClass::PARTLY_RESIDENT);
        self.skipped_slices = levels[0].skipped_slices();
        self.residency = Pointer(Arc::as_ptr(&residency).cast());
        self.holds.push(residency);
        Ok(())
    }

    /// A texel buffer over as many whole texels as `memory` holds.
    pub fn of_buffer(memory: Span, format: Format) -> Result<Self> {
        use vk::FormatFeatureFlags as F;
        if !format.buffer_features().intersects(F::UNIFORM_TEXEL_BUFFER | F::STORAGE_TEXEL_BUFFER) {
            return Err(Error::Unsupported(format!("a texel buffer of format {format:?}")));
        }
        Ok(match (memory.len() as u64 / u64::from(format.bytes())).min(MAX_TEXEL_BUFFER_ELEMENTS.into()) {
            0 => Self::NONE,
            width => Self::of_surface(&Surface::in_buffer(memory, format, [width as u32, 1, 1], 0, 0)?, false),
        })
    }
}

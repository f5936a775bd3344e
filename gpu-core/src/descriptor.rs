//! Descriptors as generated code reads them.
//!
//! What shapes the sampling code is packed into a [`ViewClass`] and a [`SamplerClass`], which key shader variants.
//! What only feeds it (addresses, sizes, level-of-detail bounds) is read at run time.

use crate::format::Format;
use crate::image::{ImageLayout, Surface};
use crate::limits::{MAX_LEVELS, MAX_TEXEL_BUFFER_ELEMENTS};
use crate::memory::Span;
use crate::{Error, Result};
use ash::vk;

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
    const PRESENT: u32 = 1 << 31;
    const MIPMAPPED: u32 = 1 << 8;
    const SWIZZLE_SHIFT: usize = 9;

    fn new(format: Format, levels: u32, components: vk::ComponentMapping) -> Self {
        let mut bits = Self::PRESENT | u32::from(format.index()) | if levels > 1 { Self::MIPMAPPED } else { 0 };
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
            bits |= code << (Self::SWIZZLE_SHIFT + 3 * i);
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
}

static NO_TEXTURE: Texture = Texture::NONE;

impl Texture {
    /// No view: it reads as zero and ignores writes.
    pub const NONE: Self = Self {
        memory: Span::EMPTY,
        extent: [1; 3],
        layers: 1,
        levels: 1,
        samples: 1,
        class: ViewClass(0),
        level_offsets: [0; MAX_LEVELS + 1],
        row_pitches: [0; MAX_LEVELS + 1],
        slice_pitches: [0; MAX_LEVELS + 1],
    };

    /// A view of one aspect of the image bound to `memory`. The counts in `range` are numbers, not "remaining".
    pub fn of_image(
        layout: &ImageLayout,
        memory: Span,
        format: Format,
        range: vk::ImageSubresourceRange,
        components: vk::ComponentMapping,
    ) -> Result<Self> {
        let (aspect, base, levels) = (range.aspect_mask, range.base_mip_level, range.level_count);
        let format = format.plane(aspect).ok_or_else(|| Error::Invalid(format!("{format:?} has no {aspect:?}")))?;
        let extent = layout.level(aspect, base)?.extent;
        let (class, samples) = (ViewClass::new(format, levels, components), layout.desc().samples);
        if levels == 0 || range.layer_count == 0 || (extent[2] > 1 && range.layer_count > 1) {
            return Err(Error::Invalid(format!("a view of {levels} levels and {} layers", range.layer_count)));
        }
        let mut texture = Self { memory, extent, layers: range.layer_count, levels, samples, class, ..Self::NONE };
        for i in 0..levels {
            let slices = range.layer_count * layout.level(aspect, base + i)?.extent[2];
            let level =
                layout.surface(memory, aspect, base + i, range.base_array_layer, slices)?.reinterpret(format)?;
            texture.level_offsets[i as usize] = (level.memory().start().addr() - memory.start().addr()) as u32;
            texture.row_pitches[i as usize] = level.row_pitch();
            texture.slice_pitches[i as usize] = level.slice_pitch();
        }
        Ok(texture)
    }

    /// A view of one surface, whose third axis serves as depth or as layers.
    pub fn of_surface(surface: &Surface, as_depth: bool) -> Self {
        let [width, height, slices] = surface.extent();
        let (depth, layers) = if as_depth { (slices, 1) } else { (1, slices) };
        let mut texture = Self {
            memory: surface.memory(),
            extent: [width, height, depth],
            layers,
            samples: surface.samples(),
            class: ViewClass::new(surface.format(), 1, Default::default()),
            ..Self::NONE
        };
        (texture.row_pitches[0], texture.slice_pitches[0]) = (surface.row_pitch(), surface.slice_pitch());
        texture
    }

    /// A texel buffer over as many whole texels as `memory` holds.
    pub fn of_buffer(memory: Span, format: Format) -> Result<Self> {
        if !format.buffer_features().contains(vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER) {
            return Err(Error::Unsupported(format!("a texel buffer of format {format:?}")));
        }
        Ok(match (memory.len() as u32 / format.bytes()).min(MAX_TEXEL_BUFFER_ELEMENTS) {
            0 => Self::NONE,
            width => Self::of_surface(&Surface::in_buffer(memory, format, [width, 1, 1], 0, 0)?, false),
        })
    }
}

/// The part of a sampler that shapes code. The default is nearest filtering that repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct SamplerClass(u32);

impl SamplerClass {
    /// The word that a descriptor holds.
    pub fn bits(self) -> u32 {
        self.0
    }

    fn field(self, shift: usize, bits: u32) -> i32 {
        (self.0 >> shift & ((1 << bits) - 1)) as i32
    }

    /// Whether magnification is linear.
    pub fn linear_mag(self) -> bool {
        self.field(0, 1) != 0
    }

    /// Whether minification is linear.
    pub fn linear_min(self) -> bool {
        self.field(1, 1) != 0
    }

    /// Whether two levels are blended.
    pub fn linear_mip(self) -> bool {
        self.field(2, 1) != 0
    }

    /// Whether coordinates are in texels.
    pub fn is_unnormalized(self) -> bool {
        self.field(3, 1) != 0
    }

    /// The depth comparison.
    pub fn compare(self) -> vk::CompareOp {
        vk::CompareOp::from_raw(self.field(4, 3))
    }

    /// The colour outside the image.
    pub fn border(self) -> vk::BorderColor {
        vk::BorderColor::from_raw(self.field(7, 3))
    }

    /// The address mode of axis 0, 1 or 2.
    pub fn address(self, axis: usize) -> vk::SamplerAddressMode {
        vk::SamplerAddressMode::from_raw(self.field(10 + 3 * axis, 3))
    }
}

/// A sampler.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Sampler {
    /// What shapes the code.
    pub class: SamplerClass,
    /// Added to the level of detail.
    pub lod_bias: f32,
    /// The lowest level of detail.
    pub min_lod: f32,
    /// The highest level of detail.
    pub max_lod: f32,
}

impl Sampler {
    /// Packs the core fields of `info`; its `p_next` is not read.
    pub fn new(info: &vk::SamplerCreateInfo) -> Result<Self> {
        if info.anisotropy_enable != 0 && info.max_anisotropy > 1.0 {
            return Err(Error::Unsupported("anisotropic filtering".into()));
        }
        let compare = if info.compare_enable != 0 { info.compare_op } else { vk::CompareOp::NEVER };
        let address = [info.address_mode_u, info.address_mode_v, info.address_mode_w];
        let bordered = address.contains(&vk::SamplerAddressMode::CLAMP_TO_BORDER);
        let fields = [
            ("magnification filter", info.mag_filter.as_raw(), 1i32),
            ("minification filter", info.min_filter.as_raw(), 1),
            ("mipmap mode", info.mipmap_mode.as_raw(), 1),
            ("coordinate mode", i32::from(info.unnormalized_coordinates != 0), 1),
            ("comparison", compare.as_raw(), 7),
            ("border colour", if bordered { info.border_color.as_raw() } else { 0 }, 5),
            ("address mode", address[0].as_raw(), 4),
            ("address mode", address[1].as_raw(), 4),
            ("address mode", address[2].as_raw(), 4),
        ];
        let (mut bits, mut shift) = (0, 0);
        for (name, value, max) in fields {
            if !(0..=max).contains(&value) {
                return Err(Error::Unsupported(format!("the sampler {name} {value}")));
            }
            bits |= (value as u32) << shift;
            shift += max.ilog2() + 1;
        }
        Ok(Self {
            class: SamplerClass(bits),
            lod_bias: info.mip_lod_bias,
            min_lod: info.min_lod,
            max_lod: info.max_lod,
        })
    }
}

/// One element of a binding. Every kind has its own fields, so reading it as the wrong kind finds an empty resource.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Descriptor {
    /// A uniform or storage buffer.
    pub buffer: Span,
    /// A sampler.
    pub sampler: Sampler,
    texture: *const Texture,
    /// A copy of the texture's class, which can be read even when the view is gone.
    view: ViewClass,
}

// SAFETY: a descriptor is only addresses; the `unsafe` call that runs a shader vouches for them.
unsafe impl Send for Descriptor {}
// SAFETY: as for `Send`.
unsafe impl Sync for Descriptor {}

impl Default for Descriptor {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Descriptor {
    /// Nothing: reads give zero and writes are dropped.
    pub const EMPTY: Self = Self {
        buffer: Span::EMPTY,
        sampler: Sampler { class: SamplerClass(0), lod_bias: 0.0, min_lod: 0.0, max_lod: 0.0 },
        texture: &raw const NO_TEXTURE,
        view: ViewClass(0),
    };
    /// Where generated code finds the address of the [`Texture`].
    pub const TEXTURE_OFFSET: usize = std::mem::offset_of!(Self, texture);
    /// Where generated code finds the [`ViewClass`].
    pub const VIEW_OFFSET: usize = std::mem::offset_of!(Self, view);

    /// Points at `texture`, which must stay in place while shaders use this descriptor.
    pub fn set_texture(&mut self, texture: &Texture) {
        (self.texture, self.view) = (texture, texture.class);
    }

    /// The class of the texture.
    pub fn view(&self) -> ViewClass {
        self.view
    }
}

//! Descriptors as generated code reads them.
//!
//! What shapes the sampling code is packed into a [`ViewClass`] and a [`SamplerClass`], which key shader variants.
//! What only feeds it (addresses, sizes, level-of-detail bounds) is read at run time.

mod sampler;
mod texture;
mod ycbcr;

pub use sampler::{Sampler, SamplerClass};
pub use texture::{Swizzle, Texture, ViewClass, ViewDesc};
pub use ycbcr::{Conversion, Ycbcr};

use crate::memory::Span;

static NO_TEXTURE: Texture = Texture::NONE;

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
    pub const EMPTY: Self =
        Self { buffer: Span::EMPTY, sampler: Sampler::NONE, texture: &raw const NO_TEXTURE, view: ViewClass::NONE };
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

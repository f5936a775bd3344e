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

use crate::hold::{self, Hold};
use crate::memory::{Allocation, Span};

static NO_TEXTURE: Texture = Texture::NONE;

/// One element of a binding. Every kind has its own fields, so reading it as the wrong kind finds an empty resource.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Descriptor {
    /// A uniform or storage buffer.
    pub buffer: Span,
    /// A sampler.
    pub sampler: Sampler,
    /// A copy of the texture's class, which can be read even when the view is gone.
    view: ViewClass,
    texture: *const Texture,
    /// The device address of an acceleration structure.
    pub structure: u64,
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
        sampler: Sampler::NONE,
        texture: &raw const NO_TEXTURE,
        view: ViewClass::NONE,
        structure: 0,
    };
    /// Where generated code finds the address of the [`Texture`].
    pub const TEXTURE_OFFSET: usize = std::mem::offset_of!(Self, texture);

    /// Points at `texture`, which must stay in place while shaders use this descriptor.
    pub fn set_texture(&mut self, texture: &Texture) {
        (self.texture, self.view) = (texture, texture.class);
    }

    /// Keeps the texture or the buffer's memory in place. If that is gone already, it is forgotten.
    pub fn hold(&mut self) -> Option<Hold> {
        let is_own = |hold: &Hold| hold.downcast_ref::<Texture>().is_some_and(|texture| texture.class == self.view);
        let has_buffer = |hold: &Hold| {
            let end = |span: Span| span.start().addr() + span.len();
            hold.downcast_ref::<Allocation>().is_some_and(|memory| end(self.buffer) <= end(memory.span()))
        };
        let found = match self.view {
            ViewClass::NONE => hold::find(self.buffer.start()).filter(has_buffer),
            _ => hold::find(self.texture).filter(is_own),
        };
        if found.is_none() {
            *self = Self { sampler: self.sampler, structure: self.structure, ..Self::EMPTY };
        }
        found
    }

    /// The texture, which is an empty one if there is no view.
    ///
    /// # Safety
    /// The view that this was given is still in place.
    pub unsafe fn texture(&self) -> &Texture {
        // SAFETY: it points at a static, or at the view that the caller vouches for.
        unsafe { &*self.texture }
    }

    /// The class of the texture.
    pub fn view(&self) -> ViewClass {
        self.view
    }
}

//! Passes that name their views directly, with no render pass object.

use super::render_pass::{checked, plane_value};
use super::{ClearValue, ImageView, try_collect};
use gpu_core::limits::check_color_count;
use gpu_core::{Result, vk};
use gpu_raster::{Attachment, Load, Pass};
use vk::ImageAspectFlags as Aspect;

/// One attachment of a [`Rendering`].
#[derive(Clone, Copy, Debug)]
pub struct RenderingAttachment<'a> {
    /// What is drawn to.
    pub view: &'a ImageView,
    /// Its first contents, unless they are kept. Depth and stencil are the first two words.
    pub clear: Option<ClearValue>,
    /// Whether its last contents are needed.
    pub store: bool,
    /// Where its samples are combined to at the end.
    pub resolve: Option<&'a ImageView>,
    /// How they are combined.
    pub resolve_mode: vk::ResolveModeFlags,
}

/// One pass.
#[derive(Clone, Copy, Debug)]
pub struct Rendering<'a> {
    /// The pixels that may change.
    pub area: vk::Rect2D,
    /// The layers, unless there are views.
    pub layers: u32,
    /// The views; 0 without multiview.
    pub view_mask: u32,
    /// As [`Pass::samples`].
    pub samples: Option<u32>,
    /// By location.
    pub colors: &'a [Option<RenderingAttachment<'a>>],
    /// The view whose depth is used.
    pub depth: Option<RenderingAttachment<'a>>,
    /// The view whose stencil is used.
    pub stencil: Option<RenderingAttachment<'a>>,
}

impl Rendering<'_> {
    pub(super) fn lower(&self) -> Result<Pass> {
        check_color_count(self.colors.len())?;
        let attach = |plane: Option<RenderingAttachment>, aspect| {
            let RenderingAttachment { view, clear, store, resolve, resolve_mode } = plane?;
            Some(Attachment {
                surface: view.planes.get(aspect)?,
                load: clear.map_or(Load::Keep, |value| Load::Clear(plane_value(aspect, value))),
                store,
                resolve: resolve.and_then(|view| view.planes.get(aspect)),
                resolve_mode,
            })
        };
        checked(Pass {
            area: self.area,
            layers: self.layers,
            view_mask: self.view_mask,
            samples: self.samples,
            colors: try_collect(self.colors.iter().map(|color| attach(*color, Aspect::COLOR)))?,
            depth: attach(self.depth, Aspect::DEPTH),
            stencil: attach(self.stencil, Aspect::STENCIL),
        })
    }
}

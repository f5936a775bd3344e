//! What a pass draws to.

use gpu_core::image::Surface;
use gpu_core::limits::MAX_COLOR_ATTACHMENTS;
use gpu_core::vk;

/// The bits of four components: floats, or integers for an integer format. Depth and stencil use the first.
pub type ClearValue = [u32; 4];

/// What an attachment holds when a pass begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Load {
    /// What its memory holds.
    Keep,
    /// This value, inside the render area.
    Clear(ClearValue),
}

/// One plane that a pass draws to.
#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    /// A whole level, with at least the pass's layers.
    pub surface: Surface,
    /// Its first contents.
    pub load: Load,
    /// Whether its last contents are needed.
    pub store: bool,
    /// Where its samples are combined to at the end.
    pub resolve: Option<Surface>,
    /// How they are combined. An integer format has no average, and takes its first sample instead.
    pub resolve_mode: vk::ResolveModeFlags,
}

/// One subpass.
#[derive(Clone, Debug, Default)]
pub struct Pass {
    /// The pixels that may change.
    pub area: vk::Rect2D,
    /// The layers that are drawn to, cleared and resolved, unless there are views.
    pub layers: u32,
    /// The views, if any: each draw and clear goes to every layer whose bit is set, and no other layer is touched.
    pub view_mask: u32,
    /// The samples that are drawn with, if attachments may have one instead. Each of those fills all samples from its
    /// texel at the start, and is resolved at the end.
    pub samples: Option<u32>,
    /// The colour attachments, by location.
    pub colors: Vec<Option<Attachment>>,
    /// The depth plane.
    pub depth: Option<Attachment>,
    /// The stencil plane.
    pub stencil: Option<Attachment>,
}

/// An attachment of the current pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The colour attachment at this location.
    Color(usize),
    /// The depth plane.
    Depth,
    /// The stencil plane.
    Stencil,
}

impl Target {
    /// Its bit in a set of attachments.
    #[inline]
    pub(crate) fn bit(self) -> u32 {
        1 << match self {
            Self::Color(location) => location,
            Self::Depth => MAX_COLOR_ATTACHMENTS,
            Self::Stencil => MAX_COLOR_ATTACHMENTS + 1,
        }
    }
}

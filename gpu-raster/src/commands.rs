//! The plain data that describes work to an [`Executor`](crate::Executor).

use crate::GraphicsPipeline;
use gpu_core::descriptor::DescriptorCell;
use gpu_core::image::Surface;
use gpu_core::limits::{
    MAX_CAPTURE_BUFFERS, MAX_MESH_WORKGROUPS, MAX_PUSH_CONSTANT_BYTES, MAX_VERTEX_BUFFERS, MAX_WORKGROUP_COUNT,
};
use gpu_core::memory::Span;
use gpu_core::state::DynamicValues;
use gpu_core::vk;
use std::sync::atomic::AtomicU64;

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

/// An index buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Indices {
    /// From the bound offset to the end of the buffer.
    pub memory: Span,
    /// Bytes of an index: 1, 2 or 4.
    pub index_bytes: u32,
}

/// One draw. Counts and offsets may be wild: what lies outside a buffer reads as zero.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    /// The shaders and their state.
    pub pipeline: &'a GraphicsPipeline,
    /// The viewport and the other numbers, whether the pipeline or a command set them.
    pub values: &'a DynamicValues,
    /// The viewports after the first, each with its scissor. They are copied at once, like `values`.
    pub more_viewports: &'a [(vk::Viewport, vk::Rect2D)],
    /// Each from its bound offset to the end of its buffer.
    pub vertex_buffers: &'a [Span; MAX_VERTEX_BUFFERS],
    /// The index buffer of an indexed draw.
    pub indices: Option<Indices>,
    /// The first index, or the first vertex.
    pub first: u32,
    /// How many indices or vertices.
    pub count: u32,
    /// Added to every index.
    pub vertex_offset: i32,
    /// The first instance.
    pub first_instance: u32,
    /// How many instances.
    pub instances: u32,
    /// The position of this draw in an indirect command.
    pub draw_index: u32,
    /// Counts the samples that pass the depth and stencil tests.
    pub occlusion: Option<&'a AtomicU64>,
}

/// The workgroups of a draw with a mesh shader: those of its task shader, if it has one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MeshGroups {
    /// How many there are along each axis.
    pub count: [u32; 3],
    /// The x of the first one.
    pub first: u32,
}

impl MeshGroups {
    /// How many there are in all, unless that or one of the counts is past its limit.
    pub fn total(&self) -> Option<u32> {
        if self.count.contains(&0) {
            return Some(0);
        }
        let total = self
            .count
            .iter()
            .try_fold(1u32, |total, &count| total.checked_mul(count).filter(|_| count <= MAX_WORKGROUP_COUNT));
        total.filter(|&total| total <= MAX_MESH_WORKGROUPS)
    }
}

/// Where transform feedback writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capture {
    /// The bound ranges; empty where nothing is bound.
    pub buffers: [Span; MAX_CAPTURE_BUFFERS],
    /// Where in each the next vertex goes, in bytes.
    pub offsets: [u32; MAX_CAPTURE_BUFFERS],
}

/// The elements of one binding.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    /// Empty where nothing is bound.
    pub descriptors: &'a [DescriptorCell],
    /// Whether they may move or change before the pass ends, as those with dynamic offsets do. They are then copied.
    pub transient: bool,
}

/// The resources that are bound at a draw or dispatch.
pub trait Bindings {
    /// Binding number `binding` of set `set`.
    fn binding(&self, set: u32, binding: u32) -> Binding<'_>;
    /// The push constants.
    fn push_constants(&self) -> &[u8; MAX_PUSH_CONSTANT_BYTES];
}

/// A scaled and converted copy.
#[derive(Clone, Copy, Debug)]
pub struct Blit {
    /// A whole level: all of its depth, or the layers that are copied. Corners count texels even if it has blocks.
    pub from: Surface,
    /// Two opposite corners in `from`. For layers, z runs from 0 to their count.
    pub from_corners: [[i32; 3]; 2],
    /// A whole level, as `from`.
    pub to: Surface,
    /// The matching corners in `to`.
    pub to_corners: [[i32; 3]; 2],
    /// Whether to filter linearly.
    pub linear: bool,
}

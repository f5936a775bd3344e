//! The plain data that describes a draw.

use crate::pipeline::GraphicsPipeline;
use gpu_core::limits::{MAX_CAPTURE_BUFFERS, MAX_VERTEX_BUFFERS};
use gpu_core::memory::Span;
use gpu_core::state::DynamicValues;
use gpu_core::vk;
use std::sync::atomic::AtomicU64;

/// An index buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Indices {
    /// From the bound offset to the end of the buffer.
    pub memory: Span,
    /// Bytes of an index: 1, 2 or 4.
    pub index_bytes: u32,
    /// The index that starts a new strip, where a pipeline allows that.
    pub restart: u32,
}

impl Indices {
    /// Indices of which the highest restarts.
    #[inline]
    pub fn new(memory: Span, index_bytes: u32) -> Self {
        Self { memory, index_bytes, restart: u32::MAX >> (32 - 8 * index_bytes) }
    }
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
    /// Whether it has the pipeline, the values, the counter and the descriptor sets of the draw before.
    pub keeps_state: bool,
}

/// Where transform feedback writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capture {
    /// The bound ranges; empty where nothing is bound.
    pub buffers: [Span; MAX_CAPTURE_BUFFERS],
    /// Where in each the next vertex goes, in bytes.
    pub offsets: [u32; MAX_CAPTURE_BUFFERS],
}

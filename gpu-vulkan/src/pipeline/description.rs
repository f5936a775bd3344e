//! What the parts of a graphics pipeline add up to.

use ash::vk::GraphicsPipelineLibraryFlagsEXT as Parts;
use gpu_core::state::VertexAttribute;
use gpu_runtime::{ComputePipeline, DynamicStates, GraphicsPipeline, Label, SetLayout, Settings, Shader};
use std::sync::Arc;

/// Some or all of the parts of a pipeline.
#[derive(Default)]
pub struct Description {
    pub label: Label,
    pub(super) dynamic: DynamicStates,
    pub(super) settings: Settings,
    pub(super) attributes: Vec<VertexAttribute>,
    pub(super) shaders: Vec<Shader>,
    pub(super) parts: Parts,
}

/// The layout of each set of a pipeline.
pub type Layout = Vec<Option<Arc<SetLayout>>>;

#[allow(clippy::large_enum_variant, reason = "each lives alone behind its handle")]
pub enum Pipeline {
    Graphics(GraphicsPipeline),
    Compute(ComputePipeline),
    Rays(gpu_runtime::rays::RayPipeline),
    Library(Description),
}

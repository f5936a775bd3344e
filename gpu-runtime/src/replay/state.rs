//! What commands have bound.

use crate::arguments::BindPoint;
use crate::rays::RayPipeline;
use crate::shader_object::{DRAWING_STAGES, ShaderObject, ShaderSet};
use crate::{ComputePipeline, DynamicValue, GraphicsPipeline, Settings};
use gpu_core::descriptor::heap::Heap;
use gpu_core::limits::{MAX_CAPTURE_BUFFERS, MAX_PUSH_CONSTANT_BYTES, MAX_VERTEX_BUFFERS};
use gpu_core::memory::Span;
use gpu_core::state::{DynamicValues, VertexAttribute};
use gpu_raster::Indices;
use gpu_shader::Stage;

/// The bound state but for descriptor sets. Each primary command buffer starts with a fresh one.
pub(super) struct State<'a> {
    pub graphics: Option<&'a GraphicsPipeline>,
    /// They draw while no pipeline is bound, and their pipeline then takes its place.
    pub shaders: ShaderSet<'a>,
    pub heaps: [Heap; 2],
    /// Whether any set in a buffer has been bound.
    pub has_set_memory: bool,
    pub compute: Option<&'a ComputePipeline>,
    pub rays: Option<&'a RayPipeline>,
    /// By bind point.
    pub push_constants: [[u8; MAX_PUSH_CONSTANT_BYTES]; BindPoint::COUNT],
    pub vertex_buffers: [Span; MAX_VERTEX_BUFFERS],
    pub indices: Indices,
    pub commanded: Settings,
    pub attributes: &'a [VertexAttribute],
    /// What the pipeline makes of those two, until a change makes it stale.
    pub stages: Option<&'a gpu_raster::GraphicsPipeline>,
    pub values: Option<DynamicValues>,
    pub capture_buffers: [Span; MAX_CAPTURE_BUFFERS],
    /// Whether the pass has clears that input attachments would not see yet.
    pub hides_clears: bool,
    /// Whether a condition has failed.
    pub skips_work: bool,
    /// Whether nothing but push constants and buffers of vertices or indices has changed since the last draw.
    pub is_as_at_last_draw: bool,
}

impl<'a> State<'a> {
    pub fn new() -> Self {
        Self {
            graphics: None,
            shaders: [None; _],
            heaps: Default::default(),
            has_set_memory: false,
            hides_clears: false,
            compute: None,
            rays: None,
            push_constants: [[0; _]; _],
            vertex_buffers: [Span::EMPTY; _],
            indices: Indices::new(Span::EMPTY, 4),
            commanded: Settings::default(),
            attributes: &[],
            stages: None,
            values: None,
            capture_buffers: [Span::EMPTY; _],
            skips_work: false,
            is_as_at_last_draw: false,
        }
    }

    #[inline]
    pub fn bind_graphics(&mut self, pipeline: &'a GraphicsPipeline) {
        self.shaders = [None; _];
        self.replace_graphics(Some(pipeline));
    }

    #[inline]
    fn replace_graphics(&mut self, pipeline: Option<&'a GraphicsPipeline>) {
        self.graphics = pipeline;
        self.stages = None;
        self.values = None;
        self.is_as_at_last_draw = false;
    }

    pub fn bind_shader(&mut self, stage: Stage, shader: Option<&'a ShaderObject>) {
        match (shader, DRAWING_STAGES.iter().position(|&own| own == stage)) {
            (Some(ShaderObject::Compute(pipeline)), _) => self.compute = Some(pipeline),
            (Some(ShaderObject::Graphics(shader)), Some(place)) => self.shaders[place] = Some(shader),
            (_, Some(place)) => self.shaders[place] = None,
            (_, None) => self.compute = None,
        }
        if stage != Stage::Compute {
            self.replace_graphics(None);
        }
    }

    #[inline]
    pub fn set(&mut self, value: DynamicValue) {
        self.commanded.set(value);
        if value.shapes_code() {
            self.stages = None
        } else {
            self.values = None
        }
        self.is_as_at_last_draw = false;
    }

    /// The bytes lie inside the push constants.
    #[inline]
    pub fn push(&mut self, point: BindPoint, offset: u32, bytes: &[u8]) {
        self.push_constants[point as usize][offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }
}

//! A draw with all of its state, as a value that tests change field by field.

use super::{RGBA32F, Shaders, buffer, format, rect};
use gpu_core::descriptor::{Descriptor, DescriptorCell};
use gpu_core::limits::{MAX_PUSH_CONSTANT_BYTES, MAX_VERTEX_BUFFERS};
use gpu_core::memory::Span;
use gpu_core::state::{BlendEquation, ColorState, DynamicValues, FixedState, VertexAttribute};
use gpu_core::{Result, vk};
use gpu_raster::{Draw, GraphicsPipeline, Indices, MeshGroups};
use gpu_runtime::Label;
use gpu_shader::context::{Binding, Bindings};
use gpu_shader::{Shader, Stage};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// A position in clip space, and a colour.
pub type Vertex = [[f32; 4]; 2];

/// The vertex at `at`, in pixels of a viewport of `size`.
pub fn vertex(size: [u32; 2], at: [f64; 2], z: f32, color: [f32; 4]) -> Vertex {
    let [x, y] = [0, 1].map(|axis| (at[axis] * 2.0 / f64::from(size[axis]) - 1.0) as f32);
    [[x, y, z, 1.0], color]
}

/// Two triangles over the pixels of `area`, clockwise on the screen.
pub fn rectangle(size: [u32; 2], area: vk::Rect2D, z: f32, color: [f32; 4]) -> [Vertex; 6] {
    let ([x, y], [width, height]) =
        ([area.offset.x, area.offset.y].map(f64::from), [area.extent.width, area.extent.height].map(f64::from));
    [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]
        .map(|[right, down]| vertex(size, [x + right * width, y + down * height], z, color))
}

/// One triangle over any viewport, clockwise on the screen.
pub fn whole_screen(z: f32, color: [f32; 4]) -> [Vertex; 3] {
    [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]].map(|[x, y]| [[x, y, z, 1.0], color])
}

pub const OVERWRITE: ColorState = ColorState { blend: None, write_mask: vk::ColorComponentFlags::RGBA };

pub fn blended(src: vk::BlendFactor, dst: vk::BlendFactor) -> ColorState {
    ColorState { blend: Some([BlendEquation { src, dst, op: vk::BlendOp::ADD }; 2]), ..OVERWRITE }
}

pub fn cells(descriptors: &[Descriptor]) -> Vec<DescriptorCell> {
    descriptors.iter().copied().map(DescriptorCell::from).collect()
}

/// The bindings of set 0, and the push constants.
#[derive(Clone)]
pub struct Resources {
    pub bindings: Vec<Vec<DescriptorCell>>,
    pub push_constants: [u8; MAX_PUSH_CONSTANT_BYTES],
}

impl Resources {
    /// One descriptor for each binding.
    pub fn of(descriptors: &[Descriptor]) -> Self {
        Self {
            bindings: descriptors.iter().map(|&one| cells(&[one])).collect(),
            push_constants: [0; MAX_PUSH_CONSTANT_BYTES],
        }
    }
}

impl Bindings for Resources {
    fn binding(&self, _set: u32, binding: u32) -> Binding<'_> {
        let descriptors = self.bindings.get(binding as usize).map_or(&[][..], Vec::as_slice);
        Binding { descriptors, transient: false }
    }

    fn push_constants(&self) -> &[u8; MAX_PUSH_CONSTANT_BYTES] {
        &self.push_constants
    }
}

#[derive(Clone)]
pub struct Call {
    pub shaders: Shaders,
    /// The shaders of other stages. A mesh shader takes the vertex shader's place.
    pub stages: Vec<Shader>,
    /// What a mesh pipeline draws, instead of vertices.
    pub mesh_groups: Option<MeshGroups>,
    pub state: FixedState,
    pub values: DynamicValues,
    pub more_viewports: Vec<(vk::Viewport, vk::Rect2D)>,
    pub buffers: [Span; MAX_VERTEX_BUFFERS],
    pub indices: Option<Indices>,
    pub first: u32,
    pub count: u32,
    pub vertex_offset: i32,
    pub first_instance: u32,
    pub instances: u32,
    pub resources: Resources,
    pub occlusion: Option<Arc<AtomicU64>>,
}

impl Call {
    /// A triangle list that overwrites one attachment of `size`, with no tests.
    pub fn new(shaders: &Shaders, [width, height]: [u32; 2], vertices: &[Vertex]) -> Self {
        let (format, stride) = (format(RGBA32F), size_of::<Vertex>() as u32);
        let attribute = |location| VertexAttribute {
            location,
            binding: 0,
            format,
            offset: 16 * location,
            stride,
            per_instance: false,
            divisor: 1,
        };
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        let mut buffers = [Span::EMPTY; MAX_VERTEX_BUFFERS];
        buffers[0] = buffer(vertices);
        Self {
            shaders: shaders.clone(),
            stages: Vec::new(),
            mesh_groups: None,
            state: FixedState {
                attributes: [0, 1].map(attribute).into(),
                colors: vec![OVERWRITE],
                ..Default::default()
            },
            values: DynamicValues {
                viewport,
                scissor: rect(0, 0, width, height),
                line_width: 1.0,
                ..Default::default()
            },
            more_viewports: Vec::new(),
            buffers,
            indices: None,
            first: 0,
            count: vertices.len() as u32,
            vertex_offset: 0,
            first_instance: 0,
            instances: 1,
            resources: Resources::of(&[]),
            occlusion: None,
        }
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Adds a stage, or replaces the vertex or the fragment shader.
    pub fn staged(self, shader: Shader) -> Self {
        self.with(|call| call.stages.push(shader))
    }

    fn pipeline(&self) -> Result<GraphicsPipeline> {
        let Shaders { vertex, fragment } = self.shaders.clone();
        let vertex = self.mesh_groups.is_none().then_some(vertex);
        let mut shaders = gpu_raster::Shaders { vertex, fragment, ..Default::default() };
        for shader in &self.stages {
            *match shader.stage() {
                Stage::Vertex => &mut shaders.vertex,
                Stage::TessellationControl => &mut shaders.control,
                Stage::TessellationEvaluation => &mut shaders.evaluation,
                Stage::Geometry => &mut shaders.geometry,
                Stage::Task => &mut shaders.task,
                Stage::Mesh => &mut shaders.mesh,
                _ => &mut shaders.fragment,
            } = Some(shader.clone());
        }
        GraphicsPipeline::from_shaders(Label::default(), shaders, self.state.clone())
    }

    /// Adds its colour to the attachment's, which counts how often a sample is drawn.
    pub fn adding(self) -> Self {
        self.with(|call| call.state.colors = vec![blended(vk::BlendFactor::ONE, vk::BlendFactor::ONE)])
    }

    pub fn depth_tested(mut self, op: vk::CompareOp) -> Self {
        (self.state.depth_stencil.depth_test, self.state.depth_stencil.depth_write) = (Some(op), true);
        self
    }

    pub fn binding(self, descriptors: &[Descriptor]) -> Self {
        Self { resources: Resources::of(descriptors), ..self }
    }

    /// Each index keeps its low `index_bytes` bytes.
    pub fn indexed(self, indices: &[u32], index_bytes: u32) -> Self {
        let bytes: Vec<u8> =
            indices.iter().flat_map(|i| i.to_le_bytes().into_iter().take(index_bytes as usize)).collect();
        Self { indices: Some(Indices::new(buffer(&bytes), index_bytes)), count: indices.len() as u32, ..self }
    }

    pub fn draw<'a>(&'a self, pipelines: &'a Pipelines) -> Draw<'a> {
        Draw {
            pipeline: pipelines.find(self).unwrap(),
            values: &self.values,
            more_viewports: &self.more_viewports,
            vertex_buffers: &self.buffers,
            indices: self.indices,
            first: self.first,
            count: self.count,
            vertex_offset: self.vertex_offset,
            first_instance: self.first_instance,
            instances: self.instances,
            draw_index: 0,
            occlusion: self.occlusion.as_deref(),
            keeps_state: false,
        }
    }
}

/// Calls with the same shaders and state share a pipeline, as they do in a program.
pub struct Pipelines<'a>(Vec<(&'a Call, GraphicsPipeline)>);

impl<'a> Pipelines<'a> {
    pub fn new(calls: impl Iterator<Item = &'a Call>) -> Result<Self> {
        let mut pipelines = Self(Vec::new());
        for call in calls {
            if pipelines.find(call).is_none() {
                pipelines.0.push((call, call.pipeline()?));
            }
        }
        Ok(pipelines)
    }

    fn find(&self, call: &Call) -> Option<&GraphicsPipeline> {
        let same =
            |other: &Call| other.state == call.state && other.shaders == call.shaders && other.stages == call.stages;
        self.0.iter().find(|(other, _)| same(other)).map(|(_, pipeline)| pipeline)
    }
}

//! Pipelines. They name no attachment formats: code is made for those of the pass at the first draw.

use crate::name::Name;
use crate::stages::Stages;
use crate::{Device, Error, Result, Shader, ensure, raw, vk};
use gpu_core::format::{Format, Numeric};
use gpu_core::limits::{MAX_COLOR_ATTACHMENTS, MAX_VERTEX_BUFFERS};
use gpu_core::state::*;
use gpu_shader::interface::{Scalar, Stage};
use std::fmt;
use std::sync::Arc;

const MAX_STRIDE: usize = 2048;
/// The stages that a pipeline may have, in the order in which they run.
const STAGES: [Stage; 7] = [
    Stage::Vertex,
    Stage::TessellationControl,
    Stage::TessellationEvaluation,
    Stage::Geometry,
    Stage::Task,
    Stage::Mesh,
    Stage::Fragment,
];

/// Where the attributes lie in one vertex buffer.
#[derive(Clone, Debug)]
pub struct VertexLayout {
    stride: usize,
    per_instance: bool,
    attributes: Vec<(u32, vk::Format, usize)>,
}

impl VertexLayout {
    /// One element for each vertex, `stride` bytes apart.
    pub fn per_vertex(stride: usize) -> Self {
        Self { stride, per_instance: false, attributes: Vec::new() }
    }

    /// One element for each instance, `stride` bytes apart.
    pub fn per_instance(stride: usize) -> Self {
        Self { per_instance: true, ..Self::per_vertex(stride) }
    }

    /// Feeds the shader's `location` from `offset` bytes into each element.
    #[must_use]
    pub fn attribute(mut self, location: u32, format: vk::Format, offset: usize) -> Self {
        self.attributes.push((location, format, offset));
        self
    }
}

/// How a shader's colour is combined with the attachment's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blend([BlendEquation; 2]);

impl Blend {
    /// Lays a colour over the attachment by its alpha.
    pub const ALPHA: Self = {
        let (rest, add) = (vk::BlendFactor::ONE_MINUS_SRC_ALPHA, vk::BlendOp::ADD);
        Self::new(vk::BlendFactor::SRC_ALPHA, rest, add).alpha(vk::BlendFactor::ONE, rest, add)
    };
    /// As [`Self::ALPHA`], for a colour that is already multiplied by its alpha.
    pub const PREMULTIPLIED: Self =
        Self::new(vk::BlendFactor::ONE, vk::BlendFactor::ONE_MINUS_SRC_ALPHA, vk::BlendOp::ADD);
    /// Adds the two.
    pub const ADD: Self = Self::new(vk::BlendFactor::ONE, vk::BlendFactor::ONE, vk::BlendOp::ADD);

    /// `op(shader * src, attachment * dst)`, for colour and alpha.
    pub const fn new(src: vk::BlendFactor, dst: vk::BlendFactor, op: vk::BlendOp) -> Self {
        Self([BlendEquation { src, dst, op }; 2])
    }

    /// Gives alpha an equation of its own.
    #[must_use]
    pub const fn alpha(self, src: vk::BlendFactor, dst: vk::BlendFactor, op: vk::BlendOp) -> Self {
        Self([self.0[0], BlendEquation { src, dst, op }])
    }
}

/// The shaders and state of a [`GraphicsPipeline`].
#[derive(Clone, Debug)]
#[must_use]
pub struct GraphicsPipelineDesc {
    /// By their places in [`STAGES`].
    shaders: [Option<Shader>; STAGES.len()],
    buffers: Vec<VertexLayout>,
    blends: Vec<(u32, Blend)>,
    write_masks: Vec<(u32, vk::ColorComponentFlags)>,
    state: FixedState,
    values: DynamicValues,
}

impl GraphicsPipelineDesc {
    /// Starts from a vertex shader, or from a mesh shader. Triangle lists with no culling, depth test or blending, and so
    /// far no fragment shader.
    pub fn new(vertex: &Shader) -> Self {
        let (shaders, buffers, blends, write_masks, state) = Default::default();
        let values = DynamicValues { line_width: 1.0, ..Default::default() };
        let stage = if vertex.0.stage() == Stage::Mesh { Stage::Mesh } else { Stage::Vertex };
        Self { shaders, buffers, blends, write_masks, state, values }.with(stage, vertex)
    }

    fn with(mut self, stage: Stage, shader: &Shader) -> Self {
        let place = STAGES.iter().position(|known| *known == stage).expect("it is a graphics stage");
        self.shaders[place] = Some(shader.clone());
        self
    }

    /// Tessellates: each `patch_size` vertices, from 1 to 32, form a patch. It sets the topology to `PATCH_LIST`.
    pub fn tessellation(mut self, patch_size: u32, control: &Shader, evaluation: &Shader) -> Self {
        (self.state.primitive_topology, self.state.patch_control_points) =
            (vk::PrimitiveTopology::PATCH_LIST, patch_size);
        self.with(Stage::TessellationControl, control).with(Stage::TessellationEvaluation, evaluation)
    }

    /// The geometry shader.
    pub fn geometry(self, geometry: &Shader) -> Self {
        self.with(Stage::Geometry, geometry)
    }

    /// The task shader, which starts the workgroups of the mesh shader.
    pub fn task(self, task: &Shader) -> Self {
        self.with(Stage::Task, task)
    }

    /// The fragment shader. Without one, only depth and stencil are written.
    pub fn fragment(self, fragment: &Shader) -> Self {
        self.with(Stage::Fragment, fragment)
    }

    /// The vertex stream that is drawn: by default 0, the only one without a geometry shader. With `None` nothing is drawn,
    /// but vertices can still be [captured](crate::RenderPass::capture).
    pub fn rasterize_stream(mut self, stream: Option<u32>) -> Self {
        (self.state.rasterizer_discard_enable, self.state.rasterization_stream) =
            (stream.is_none(), stream.unwrap_or(0));
        self
    }

    /// Adds a vertex buffer. They are numbered from 0.
    pub fn vertex_buffer(mut self, layout: VertexLayout) -> Self {
        self.buffers.push(layout);
        self
    }

    /// How vertices form points, lines or triangles, with or without their neighbours.
    pub fn topology(mut self, topology: vk::PrimitiveTopology) -> Self {
        self.state.primitive_topology = topology;
        self
    }

    /// Whether the highest index starts a new strip or fan.
    pub fn primitive_restart(mut self, restart: bool) -> Self {
        self.state.primitive_restart_enable = restart;
        self
    }

    /// The faces that are dropped, and how a front face winds as seen in the image.
    pub fn cull(mut self, mode: vk::CullModeFlags, front: vk::FrontFace) -> Self {
        (self.state.cull_mode, self.state.front_face) = (mode, front);
        self
    }

    /// Tests depth, and writes it where the test passes if `write`.
    pub fn depth_test(mut self, compare: vk::CompareOp, write: bool) -> Self {
        (self.state.depth_stencil.depth_test, self.state.depth_stencil.depth_write) = (Some(compare), write);
        self
    }

    /// Offsets the depth of triangles, in smallest differences and in units of their slope.
    pub fn depth_bias(mut self, constant: f32, slope: f32) -> Self {
        (self.state.depth_bias_enable, self.values.depth_bias) = (true, DepthBias { constant, clamp: 0.0, slope });
        self
    }

    /// Tests and updates stencil.
    pub fn stencil_test(mut self, front: vk::StencilOpState, back: vk::StencilOpState) -> Self {
        self.state.depth_stencil.stencil = Some([front, back].map(|face| StencilFace {
            compare: face.compare_op,
            fail: face.fail_op,
            depth_fail: face.depth_fail_op,
            pass: face.pass_op,
        }));
        self.values.stencil =
            [front, back].map(|vk::StencilOpState { reference, compare_mask, write_mask, .. }| StencilValues {
                reference,
                compare_mask,
                write_mask,
            });
        self
    }

    /// Whether the first output's alpha limits the samples that are covered.
    pub fn alpha_to_coverage(mut self, enable: bool) -> Self {
        self.state.alpha_to_coverage_enable = enable;
        self
    }

    /// Blends into the colour attachment at `location`.
    pub fn blend(mut self, location: u32, blend: Blend) -> Self {
        self.blends.push((location, blend));
        self
    }

    /// The colour of the `CONSTANT` blend factors.
    pub fn blend_constants(mut self, color: impl Into<[f32; 4]>) -> Self {
        self.values.blend_constants = color.into();
        self
    }

    /// Writes only these channels of the colour attachment at `location`.
    pub fn write_mask(mut self, location: u32, mask: vk::ColorComponentFlags) -> Self {
        self.write_masks.push((location, mask));
        self
    }

    fn attributes(&self) -> Result<Vec<VertexAttribute>> {
        let (mut all, count) = (Vec::<VertexAttribute>::new(), self.buffers.len());
        ensure!(count <= MAX_VERTEX_BUFFERS, "{count} vertex buffers; the limit is {MAX_VERTEX_BUFFERS}");
        for (binding, &VertexLayout { stride, per_instance, ref attributes }) in (0..).zip(&self.buffers) {
            ensure!(stride <= MAX_STRIDE, "vertex buffer {binding} has the stride {stride}; the limit is {MAX_STRIDE}");
            for &(location, format, offset) in attributes {
                let (format, room) = (Format::new(format)?, if stride == 0 { MAX_STRIDE } else { stride });
                ensure!(
                    offset.saturating_add(format.bytes() as usize) <= room,
                    "attribute {location}, {format:?} at byte {offset}, runs past the stride of {stride}"
                );
                ensure!(all.iter().all(|other| other.location != location), "attribute {location} is given twice");
                let (offset, stride) = (offset as u32, stride as u32);
                all.push(VertexAttribute { location, binding, format, offset, stride, per_instance, divisor: 1 });
            }
        }
        let [Some(Shader(vertex, _)), ..] = &self.shaders else {
            ensure!(count == 0, "a pipeline with a mesh shader has no vertex buffers");
            return Ok(all);
        };
        for input in &vertex.interface().inputs {
            let location = u32::from(input.slot / 4);
            let Some(VertexAttribute { format, .. }) = all.iter().find(|given| given.location == location) else {
                return Err(Error::Invalid(format!(
                    "the vertex shader reads location {location}, which has no attribute"
                )));
            };
            let scalar = input.scalar;
            ensure!(
                scalar_of(*format) == scalar,
                "attribute {location} is {format:?}, but the shader reads {scalar:?}"
            );
        }
        Ok(all)
    }

    fn colors(&self) -> Result<Vec<ColorState>> {
        let mut colors =
            vec![ColorState { blend: None, write_mask: vk::ColorComponentFlags::RGBA }; MAX_COLOR_ATTACHMENTS];
        let mut locations = self.blends.iter().map(|b| b.0).chain(self.write_masks.iter().map(|mask| mask.0));
        if let Some(location) = locations.find(|location| *location as usize >= MAX_COLOR_ATTACHMENTS) {
            return Err(Error::Invalid(format!("colour attachment {location}; there are {MAX_COLOR_ATTACHMENTS}")));
        }
        self.blends.iter().for_each(|&(at, blend)| colors[at as usize].blend = Some(blend.0));
        for &(at, mask) in &self.write_masks {
            colors[at as usize].write_mask = mask & vk::ColorComponentFlags::RGBA;
        }
        Ok(colors)
    }

    /// `vk` enums can hold any number.
    fn check_enums(&self) -> Result<()> {
        let FixedState { cull_mode, front_face, depth_stencil, .. } = &self.state;
        let faces = depth_stencil.stencil.iter().flatten();
        for compare in faces.clone().map(|face| face.compare).chain(depth_stencil.depth_test) {
            ensure!((vk::CompareOp::NEVER..=vk::CompareOp::ALWAYS).contains(&compare), "{compare:?} is no comparison");
        }
        for op in faces.flat_map(|face| [face.fail, face.depth_fail, face.pass]) {
            let known = vk::StencilOp::KEEP..=vk::StencilOp::DECREMENT_AND_WRAP;
            ensure!(known.contains(&op), "{op:?} is no stencil operation");
        }
        ensure!(vk::CullModeFlags::FRONT_AND_BACK.contains(*cull_mode), "{cull_mode:?} is no cull mode");
        ensure!((0..=1).contains(&front_face.as_raw()), "{front_face:?} is no winding");
        Ok(())
    }

    fn check_stages(&self) -> Result<()> {
        for (shader, stage) in self.shaders.iter().zip(STAGES) {
            let found = shader.as_ref().map_or(stage, |shader| shader.0.stage());
            ensure!(found == stage, "a {found:?} shader is given as the {stage:?} stage");
        }
        Ok(())
    }
}

/// The type that shaders see in the channels of `format`.
pub(crate) fn scalar_of(format: Format) -> Scalar {
    match format.numeric() {
        Numeric::Uint => Scalar::Uint,
        Numeric::Sint => Scalar::Sint,
        _ => Scalar::Float,
    }
}

pub(crate) struct Graphics {
    pub raw: raw::GraphicsPipeline,
    pub name: Name,
    pub stages: Stages,
    pub state: FixedState,
    /// That of vertex buffer 0; zero if there is none.
    pub first_stride: u32,
}

/// Shaders with their fixed-function state.
#[derive(Clone)]
pub struct GraphicsPipeline {
    pub(crate) device: Device,
    pub(crate) inner: Arc<Graphics>,
}

impl GraphicsPipeline {
    /// Gives it and its clones a label, which errors, the sanitizer and the trace show.
    #[must_use]
    pub fn labelled(self, label: &str) -> Self {
        self.inner.name.set(label);
        self.inner.raw.label().rename(Some(label.into()));
        self
    }
}

impl fmt::Debug for GraphicsPipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("GraphicsPipeline").finish_non_exhaustive()
    }
}

/// A compute shader, ready to dispatch.
#[derive(Clone)]
pub struct ComputePipeline {
    pub(crate) device: Device,
    pub(crate) raw: Arc<raw::ComputePipeline>,
    pub(crate) name: Name,
    pub(crate) shader: raw::Shader,
}

impl ComputePipeline {
    /// Gives it and its clones a label, which errors, the sanitizer and the trace show.
    #[must_use]
    pub fn labelled(self, label: &str) -> Self {
        self.name.set(label);
        self.raw.label.rename(Some(label.into()));
        self
    }
}

impl fmt::Debug for ComputePipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("ComputePipeline").finish_non_exhaustive()
    }
}

impl Device {
    /// A graphics pipeline, if its attributes and stages fit together.
    pub fn create_graphics_pipeline(&self, desc: &GraphicsPipelineDesc) -> Result<GraphicsPipeline> {
        desc.check_enums()?;
        desc.check_stages()?;
        let state = FixedState { attributes: desc.attributes()?, colors: desc.colors()?, ..desc.state.clone() };
        let dynamic =
            raw::DynamicStates::new(&[vk::DynamicState::VIEWPORT_WITH_COUNT, vk::DynamicState::SCISSOR_WITH_COUNT])?;
        let (label, shaders) = (raw::Label::default(), || desc.shaders.iter().flatten());
        let code =
            shaders().map(|shader| shader.for_pipeline(self.shader_reader(), &label)).collect::<Result<Vec<_>>>()?;
        let raw = raw::GraphicsPipeline::new(
            label,
            raw::Shaders::from_stages(code)?,
            state.clone(),
            desc.values.into(),
            dynamic,
        )?;
        let stages = Stages::new(shaders().map(|shader| shader.0.clone()).collect(), &state)?;
        let first_stride = desc.buffers.first().map_or(0, |layout| layout.stride as u32);
        Ok(GraphicsPipeline {
            device: self.clone(),
            inner: Graphics { raw, name: Name::new("pipeline"), stages, state, first_stride }.into(),
        })
    }

    /// A compute pipeline.
    pub fn create_compute_pipeline(&self, shader: &Shader) -> Result<ComputePipeline> {
        let label = raw::Label::default();
        let raw =
            raw::ComputePipeline::labelled(label.clone(), shader.for_pipeline(self.shader_reader(), &label)?)?.into();
        Ok(ComputePipeline { device: self.clone(), raw, name: Name::new("pipeline"), shader: shader.0.clone() })
    }
}

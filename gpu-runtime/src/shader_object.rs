//! Shaders that are bound one by one. Each set of them that draws becomes a pipeline whose state is all dynamic.

use crate::dynamic_states::DynamicStates;
use crate::execute::ComputePipeline;
use crate::fallible::invalid;
use crate::pipeline::GraphicsPipeline;
use crate::settings::Settings;
use gpu_core::Result;
use gpu_raster::Shaders;
use gpu_shader::context::Label;
use gpu_shader::{Shader, Stage};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Weak};

/// The stages that draw. A set of shaders has a place for each, in this order.
pub(crate) const DRAWING_STAGES: [Stage; 7] = [
    Stage::Vertex,
    Stage::Mesh,
    Stage::Task,
    Stage::TessellationControl,
    Stage::TessellationEvaluation,
    Stage::Geometry,
    Stage::Fragment,
];

pub(crate) type ShaderSet<'a> = [Option<&'a GraphicsShader>; DRAWING_STAGES.len()];

/// One shader.
pub enum ShaderObject {
    /// Of a stage that draws.
    Graphics(GraphicsShader),
    /// A compute shader.
    Compute(ComputePipeline),
}

struct Link {
    /// They keep the addresses of the key from being used again.
    members: Vec<Weak<Shader>>,
    pipeline: Box<GraphicsPipeline>,
}

/// A shader of a stage that draws.
pub struct GraphicsShader {
    label: Label,
    shader: Arc<Shader>,
    /// The sets that it is the first of, by the addresses of their shaders.
    links: Mutex<FxHashMap<[usize; DRAWING_STAGES.len()], Link>>,
}

impl ShaderObject {
    /// Messages call it `label`.
    pub fn new(label: Label, shader: Shader) -> Result<Self> {
        match shader.stage() {
            Stage::Compute => ComputePipeline::labelled(label, shader).map(Self::Compute),
            stage if stage.is_of_rays() => invalid(format!("a {stage} shader cannot be a shader object")),
            _ => Ok(Self::Graphics(GraphicsShader { label, shader: shader.into(), links: Mutex::default() })),
        }
    }

    /// What messages call it.
    pub fn label(&self) -> &Label {
        match self {
            Self::Graphics(shader) => &shader.label,
            Self::Compute(pipeline) => &pipeline.label,
        }
    }

    /// Its stage.
    pub fn stage(&self) -> Stage {
        match self {
            Self::Graphics(own) => own.shader.stage(),
            Self::Compute(_) => Stage::Compute,
        }
    }
}

/// The pipeline of a set of shaders.
pub(crate) fn link<'a>(set: &ShaderSet<'a>) -> Result<&'a GraphicsPipeline> {
    let members = || set.iter().flatten();
    let Some(first) = members().next() else { return invalid("a draw has no graphics pipeline bound") };
    let key = set.map(|member| member.map_or(0, |member| Arc::as_ptr(&member.shader).addr()));
    let mut links = first.links.lock();
    if !links.contains_key(&key) {
        if links.len() == links.capacity() {
            links.retain(|_, link| link.members.iter().all(|member| member.strong_count() > 0));
        }
        let shaders = Shaders::from_stages(members().map(|member| Shader::clone(&member.shader)))?;
        let settings = Settings::default();
        let state = settings.switches.state(Vec::new());
        let pipeline = GraphicsPipeline::new(first.label.clone(), shaders, state, settings, DynamicStates::ALL)?.into();
        links.insert(key, Link { members: members().map(|member| Arc::downgrade(&member.shader)).collect(), pipeline });
    }
    let pipeline: *const GraphicsPipeline = &*links[&key].pipeline;
    // SAFETY: a link stays in its box for as long as all its shaders live.
    Ok(unsafe { &*pipeline })
}

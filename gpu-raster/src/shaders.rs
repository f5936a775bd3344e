//! The shaders of a graphics pipeline, and which of them go together.

use gpu_core::{Error, Result};
use gpu_shader::{Shader, Stage};

/// A shader for each stage that a graphics pipeline has. It starts with a vertex shader, or has a mesh shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shaders {
    /// The vertex shader.
    pub vertex: Option<Shader>,
    /// The tessellation control shader.
    pub control: Option<Shader>,
    /// The tessellation evaluation shader.
    pub evaluation: Option<Shader>,
    /// The geometry shader.
    pub geometry: Option<Shader>,
    /// The task shader.
    pub task: Option<Shader>,
    /// The mesh shader.
    pub mesh: Option<Shader>,
    /// The fragment shader.
    pub fragment: Option<Shader>,
}

pub(crate) fn check_stage(shader: &Shader, stage: Stage) -> Result<()> {
    match shader.stage() {
        found if found == stage => Ok(()),
        found => Err(Error::Invalid(format!("a {found:?} shader is given as the {stage:?} stage"))),
    }
}

impl Shaders {
    /// Puts each shader in its stage's place.
    pub fn from_stages(shaders: impl IntoIterator<Item = Shader>) -> Result<Self> {
        let mut all = Self::default();
        for shader in shaders {
            let place = match shader.stage() {
                Stage::Vertex => &mut all.vertex,
                Stage::TessellationControl => &mut all.control,
                Stage::TessellationEvaluation => &mut all.evaluation,
                Stage::Geometry => &mut all.geometry,
                Stage::Task => &mut all.task,
                Stage::Mesh => &mut all.mesh,
                Stage::Fragment => &mut all.fragment,
                _ => return Err(Error::Invalid(format!("a graphics pipeline has a {shader}"))),
            };
            if let Some(twin) = place.replace(shader) {
                return Err(Error::Invalid(format!("a graphics pipeline has two {:?} shaders", twin.stage())));
            }
        }
        Ok(all)
    }

    /// Fails unless the stages go together.
    pub fn check(&self) -> Result<()> {
        let Self { vertex, control, evaluation, geometry, task, mesh, fragment } = self;
        for (shader, stage) in [(vertex, Stage::Vertex), (fragment, Stage::Fragment)] {
            shader.iter().try_for_each(|shader| check_stage(shader, stage))?;
        }
        let fault = if vertex.is_some() == mesh.is_some() {
            "needs either a vertex shader or a mesh shader"
        } else if control.is_some() != evaluation.is_some() {
            "needs both tessellation shaders, or neither"
        } else if mesh.is_some() && (control.is_some() || geometry.is_some()) {
            "with a mesh shader can have no tessellation or geometry shader"
        } else if task.is_some() && mesh.is_none() {
            "with a task shader needs a mesh shader"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(format!("a graphics pipeline {fault}")))
    }
}

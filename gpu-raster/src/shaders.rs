//! The shaders of a graphics pipeline, and which of them go together.

use crate::tessellator::Tessellator;
use crate::topology::Topology;
use gpu_core::state::FixedState;
use gpu_core::{Error, Result, vk};
use gpu_shader::interface::{Domain, Primitive, Spacing, Winding};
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

/// The tessellator that two shaders describe between them.
pub fn tessellator(control: &Shader, evaluation: &Shader, state: &FixedState) -> Result<Tessellator> {
    let [first, second] = [evaluation, control].map(|shader| shader.interface().tessellation);
    let missing = || Error::Invalid("neither tessellation shader declares Triangles, Quads or Isolines".into());
    let domain = first.domain.or(second.domain).ok_or_else(missing)?;
    let corners = match domain {
        _ if first.point_mode || second.point_mode => 1,
        Domain::Isolines => 2,
        _ => 3,
    };
    let is_clockwise = first.winding.or(second.winding) == Some(Winding::Clockwise);
    Ok(Tessellator {
        domain,
        spacing: first.spacing.or(second.spacing).unwrap_or(Spacing::Equal),
        is_reversed: is_clockwise == state.lower_left_domain,
        topology: Topology::list(corners, state.provoking_last),
    })
}

impl Shaders {
    pub(crate) fn all(&self) -> impl Iterator<Item = &Shader> {
        let Self { vertex, control, evaluation, geometry, task, mesh, fragment } = self;
        [vertex, control, evaluation, geometry, task, mesh, fragment].into_iter().flatten()
    }

    /// Whether a stage makes primitives of its own.
    pub(crate) fn amplify(&self) -> bool {
        self.evaluation.is_some() || self.geometry.is_some() || self.mesh.is_some()
    }

    /// The control and the evaluation shader.
    pub(crate) fn tessellation(&self) -> Option<[&Shader; 2]> {
        Some([self.control.as_ref()?, self.evaluation.as_ref()?])
    }

    /// The shader whose vertices are rasterized, once they have been checked.
    pub(crate) fn last(&self) -> &Shader {
        [&self.mesh, &self.geometry, &self.evaluation, &self.vertex]
            .into_iter()
            .flatten()
            .next()
            .expect("there is a vertex or a mesh shader")
    }

    /// How the elements of a draw are assembled, and what the primitives of the last stage are.
    pub(crate) fn topologies(&self, state: &FixedState) -> Result<[Topology; 2]> {
        let made = |shader: &Shader| shader.interface().output_primitive.map_or(1, Primitive::vertices) as u8;
        if let Some(mesh) = &self.mesh {
            return Ok([Topology::list(made(mesh), state.provoking_last); 2]);
        }
        let (assembled, given) = match self.tessellation() {
            Some(_) if state.primitive_topology != vk::PrimitiveTopology::PATCH_LIST => {
                return Err(Error::Invalid(format!(
                    "tessellation shaders take patches, not {:?}",
                    state.primitive_topology
                )));
            }
            Some([control, evaluation]) => {
                (Topology::patches(state.patch_control_points)?, tessellator(control, evaluation, state)?.topology)
            }
            None => {
                Topology::new(state.primitive_topology, state.provoking_last).map(|topology| (topology, topology))?
            }
        };
        let Some(geometry) = &self.geometry else { return Ok([assembled, given]) };
        let taken = geometry.interface().input_primitive.unwrap_or(Primitive::Points);
        let corners = if taken.vertices() > 3 { taken.vertices() / 2 } else { taken.vertices() };
        if corners != given.corners() {
            return Err(Error::Invalid(format!(
                "the {geometry} takes {taken:?}, but its primitives have {} corners",
                given.corners()
            )));
        }
        Ok([assembled.whole(), Topology::strip(made(geometry), state.provoking_last)])
    }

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
        for (shader, stage) in [
            (vertex, Stage::Vertex),
            (control, Stage::TessellationControl),
            (evaluation, Stage::TessellationEvaluation),
            (geometry, Stage::Geometry),
            (task, Stage::Task),
            (mesh, Stage::Mesh),
            (fragment, Stage::Fragment),
        ] {
            shader.iter().try_for_each(|shader| shader.check_stage(stage))?;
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

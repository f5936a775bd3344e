//! The stages that a pipeline may have besides its vertex and fragment shaders, linked from the last to the first.

use crate::mesh_groups::MeshGroups;
use crate::shaders::{Shaders, tessellator};
use crate::tessellator::Tessellator;
use gpu_core::arena::{Arena, Cursor};
use gpu_core::limits::{MAX_GEOMETRY_INVOCATIONS, MAX_GEOMETRY_VERTICES};
use gpu_core::state::FixedState;
use gpu_core::{Error, Result};
use gpu_shader::context::{Bindings, Cache, Context, DRAW_WORK, Heat, Label, Table, WeakCache};
use gpu_shader::interface::Domain;
use gpu_shader::ir::{Array, LANES, Output};
use gpu_shader::routine::geometry::{GeometryKey, GeometryRoutine};
use gpu_shader::routine::mesh::{MeshKey, MeshRoutine};
use gpu_shader::routine::project::{ProjectKey, ProjectRoutine};
use gpu_shader::routine::record::Record;
use gpu_shader::routine::resources::TextureClasses;
use gpu_shader::routine::tessellation::{ControlKey, ControlRoutine, EvaluationKey, EvaluationRoutine, PatchLayout};
use gpu_shader::routine::vertex::{Recording, VertexKey, vertex_words};
use gpu_shader::{Options, Shader};
use std::hash::Hash;
use std::sync::Arc;

/// The most primitives in a chunk, each counted by its weight.
pub const CHUNK_PRIMITIVES: u32 = 2048;
/// The words of a task in a wave start with how many workgroups it launches along each axis. Its payload follows.
pub const PAYLOAD_WORD: usize = 4;
/// A family has up to this many patches, and fewer where they would take more than this many words.
const FAMILY_PATCHES: usize = 256;
const FAMILY_WORDS: usize = 16 << 10;
const FAMILY_TASKS: u32 = LANES as u32;
/// This many vertices that a geometry shader may emit weigh as much as a primitive. Most emit far fewer than they may.
const EMITTED_PER_WEIGHT: u32 = 16;
/// The least weight of a mesh workgroup.
const MESH_WEIGHT: u32 = 16;
/// The most words that a geometry shader may make of one primitive, which no chunk can be cut inside. The limits that
/// Vulkan is told keep well below it.
const MAX_EMITTED_WORDS: usize = (MAX_GEOMETRY_INVOCATIONS * MAX_GEOMETRY_VERTICES) as usize * 16;

pub struct Tessellation {
    pub control: Shader,
    pub evaluation: Shader,
    pub tessellator: Tessellator,
    pub control_key: ControlKey,
    pub evaluation_key: EvaluationKey,
}

pub struct Geometry {
    pub shader: Shader,
    pub key: GeometryKey,
}

pub struct Mesh {
    pub task: Option<Shader>,
    pub shader: Shader,
    pub key: MeshKey,
    /// The words that a task takes in a wave.
    pub task_words: usize,
    /// How many corners of each primitive need a vertex of their own.
    pub copied_corners: usize,
}

/// How a wave takes a pipeline's patches or tasks.
#[derive(Clone, Copy)]
pub struct Parents {
    pub in_a_family: u32,
    pub words_each: usize,
}

pub struct Stages {
    pub tessellation: Option<Tessellation>,
    pub geometry: Option<Geometry>,
    pub mesh: Option<Mesh>,
    pub parents: Option<Parents>,
    /// What it takes of a chunk to draw a mesh workgroup, or else a primitive that is assembled or tessellated.
    pub weight: u32,
    projection: Option<ProjectKey>,
    heat: Heat<5>,
    routines: Cache<[TextureClasses; 5], StageRoutines>,
}

/// The table of each stage that a draw has.
pub struct StageTables {
    pub control: Table,
    pub evaluation: Table,
    pub geometry: Table,
    pub task: Table,
    pub mesh: Table,
}

/// The routine of each stage that a draw has.
#[derive(Default)]
pub struct StageRoutines {
    pub control: Option<Arc<ControlRoutine>>,
    pub evaluation: Option<Arc<EvaluationRoutine>>,
    pub geometry: Option<Arc<GeometryRoutine>>,
    pub task: Option<Arc<MeshRoutine>>,
    pub mesh: Option<Arc<MeshRoutine>>,
    /// `None` where no geometry or mesh shader feeds the rasterizer.
    pub projection: Option<Arc<ProjectRoutine>>,
}

/// What one draw gives these stages.
pub struct StageDraw {
    pub tables: StageTables,
    pub routines: Arc<StageRoutines>,
    pub groups: MeshGroups,
}

/// What a vertex or an evaluation shader records: the inputs of the `next` shader, or else what it captures.
pub fn recording(shader: &Shader, next: Option<&Shader>, state: &FixedState) -> Recording {
    let record = match next {
        Some(next) => shader.record(Array::VerticesOut, next.reads(Array::VerticesIn)),
        None => shader.record(Array::VerticesOut, captured(shader)),
    };
    Recording { record, skips_projection: next.is_some() || state.rasterizer_discard_enable }
}

fn captured(shader: &Shader) -> impl Iterator<Item = Output> {
    shader.interface().captured.iter().map(|word| word.output)
}

impl Tessellation {
    fn new(
        [control, evaluation]: [&Shader; 2],
        next: Option<&Shader>,
        input: &Record,
        shaded: &VertexKey,
        state: &FixedState,
    ) -> Result<Self> {
        let Some(vertices) = [control, evaluation].map(|s| s.interface().output_vertices).into_iter().find(|&n| n > 0)
        else {
            return Err(Error::Invalid("neither tessellation shader declares OutputVertices".into()));
        };
        let (tessellator, layout) =
            (tessellator(control, evaluation, state)?, PatchLayout::new(control, evaluation, vertices));
        let evaluation_key = EvaluationKey {
            input: layout.clone(),
            is_triangular: tessellator.domain == Domain::Triangles,
            shaded: shaded.clone(),
            recording: recording(evaluation, next, state),
        };
        let control_key =
            ControlKey { control_points: state.patch_control_points, input: input.clone(), output: layout };
        Ok(Self { control: control.clone(), evaluation: evaluation.clone(), tessellator, control_key, evaluation_key })
    }

    fn parents(&self) -> Parents {
        let layout = &self.control_key.output;
        let words_each = layout.patch.words() + layout.vertices as usize * layout.vertex.words();
        let in_a_family = (FAMILY_WORDS / words_each).clamp(1, FAMILY_PATCHES).next_multiple_of(LANES) as u32;
        Parents { in_a_family, words_each }
    }
}

impl Geometry {
    fn new(shader: &Shader, input: &Record, shaded: &VertexKey) -> Result<Self> {
        let interface = shader.interface();
        let words = vertex_words(shaded.carried.len()).max(interface.captured.len());
        let emitted = (interface.invocations * interface.output_vertices) as usize * words;
        if emitted > MAX_EMITTED_WORDS {
            return Err(Error::Unsupported(format!(
                "the {shader} may make {emitted} words of one primitive; the limit is {MAX_EMITTED_WORDS}"
            )));
        }
        let output = shader.record(Array::VerticesOut, shaded.projected_outputs().chain(captured(shader)));
        Ok(Self { shader: shader.clone(), key: GeometryKey { input: input.clone(), output } })
    }

    /// However much it may emit, a chunk has a whole batch of invocations.
    fn weight(&self) -> u32 {
        let interface = self.shader.interface();
        let most = CHUNK_PRIMITIVES / (LANES as u32).div_ceil(interface.invocations);
        (interface.invocations * interface.output_vertices).div_ceil(EMITTED_PER_WEIGHT).clamp(1, most)
    }
}

impl Mesh {
    fn new(task: Option<&Shader>, shader: &Shader, shaded: &VertexKey) -> Self {
        let vertex = shader.record(Array::VerticesOut, shaded.projected_outputs());
        let primitive = shader.record(Array::PrimitivesOut, shaded.projected_outputs().chain([Output::CullPrimitive]));
        let copied_corners = match primitive.position(Output::ViewportIndex) {
            // The viewport moves every corner.
            Some(_) => 3,
            None => usize::from(shaded.projected_outputs().any(|output| primitive.position(output).is_some())),
        };
        let payload = task.into_iter().chain([shader]).map(|shader| shader.interface().payload_bytes as usize).max();
        Self {
            task: task.cloned(),
            shader: shader.clone(),
            key: MeshKey { vertex, primitive },
            task_words: PAYLOAD_WORD + payload.unwrap_or(0).next_multiple_of(16) / 4,
            copied_corners,
        }
    }
}

/// Finds or makes the routine of one stage.
fn compile<K: Clone + Hash + Eq, R>(
    (context, label): (&Context, &Label),
    cache: &WeakCache<K, R>,
    (shader, key, classes): (&Shader, &K, &TextureClasses),
    new: fn(&Shader, &K, &TextureClasses, &Options) -> Result<R>,
) -> Result<Arc<R>> {
    context.routine(cache, label, (shader, key, classes), |options| new(shader, key, classes, options))
}

impl Stages {
    /// `None` if there are no such stages. `recorded` is the record of the vertex shader, and `key` says what the
    /// rasterizer needs.
    pub fn new(shaders: &Shaders, state: &FixedState, recorded: &Record, key: &VertexKey) -> Result<Option<Self>> {
        if !shaders.amplify() {
            return Ok(None);
        }
        let (shaded, next) = (&VertexKey { attributes: Vec::new(), ..key.clone() }, shaders.geometry.as_ref());
        let tessellation = shaders.tessellation().map(|both| Tessellation::new(both, next, recorded, shaded, state));
        let tessellation = tessellation.transpose()?;
        let input = tessellation.as_ref().map_or(recorded, |stage| &stage.evaluation_key.recording.record);
        let geometry = next.map(|shader| Geometry::new(shader, input, shaded)).transpose()?;
        let mesh = shaders.mesh.as_ref().map(|shader| Mesh::new(shaders.task.as_ref(), shader, shaded));
        let (weight, records) = match (&geometry, &mesh) {
            (Some(stage), _) => (stage.weight(), Some((stage.key.output.clone(), Record::default()))),
            (_, Some(Mesh { shader, key, .. })) => {
                let most = shader.interface().output_primitives.max(shader.interface().output_vertices / 2);
                (most.max(MESH_WEIGHT), Some((key.vertex.clone(), key.primitive.clone())))
            }
            _ => (1, None),
        };
        let projection = records.filter(|_| !state.rasterizer_discard_enable);
        let projection = projection.map(|(vertex, primitive)| ProjectKey { vertex, primitive, shaded: shaded.clone() });
        let tasks = mesh.as_ref().filter(|stage| stage.task.is_some());
        let tasks = tasks.map(|stage| Parents { in_a_family: FAMILY_TASKS, words_each: stage.task_words });
        let parents = tessellation.as_ref().map(Tessellation::parents).or(tasks);
        Ok(Some(Self {
            tessellation,
            geometry,
            mesh,
            parents,
            weight,
            projection,
            heat: Heat::default(),
            routines: Cache::default(),
        }))
    }

    /// The record that transform feedback reads, if one of these stages makes it.
    pub fn last_record(&self) -> Option<&Record> {
        let evaluated = self.tessellation.as_ref().map(|stage| &stage.evaluation_key.recording.record);
        self.geometry.as_ref().map(|stage| &stage.key.output).or(evaluated)
    }

    /// The control, evaluation, geometry, task and mesh shader.
    pub fn shaders(&self) -> [Option<&Shader>; 5] {
        let tessellation = self.tessellation.as_ref();
        let mesh = self.mesh.as_ref();
        [
            tessellation.map(|stage| &stage.control),
            tessellation.map(|stage| &stage.evaluation),
            self.geometry.as_ref().map(|stage| &stage.shader),
            mesh.and_then(|stage| stage.task.as_ref()),
            mesh.map(|stage| &stage.shader),
        ]
    }

    /// Gathers the bound resources of a draw into `arena`, and finds the routines for them.
    #[inline(never)]
    pub fn bind(
        &self,
        context: &Context,
        label: &Label,
        groups: MeshGroups,
        bindings: &impl Bindings,
        arena: &Arena,
        cursor: &mut Cursor,
    ) -> Result<StageDraw> {
        let (mut tables, mut classes) = ([Table::NONE; 5], <[TextureClasses; 5]>::default());
        for (i, shader) in self.shaders().into_iter().enumerate() {
            (tables[i], classes[i]) = Table::with_classes(context, shader, bindings, arena, cursor)?;
        }
        let [control, evaluation, geometry, task, mesh] = tables;
        let classes = self.heat.admit(classes, DRAW_WORK);
        let routines = self.routines.get(classes, |classes| self.compile(context, label, classes).map(Arc::new))?;
        Ok(StageDraw { tables: StageTables { control, evaluation, geometry, task, mesh }, routines, groups })
    }

    fn compile(
        &self,
        context: &Context,
        label: &Label,
        [control, evaluation, geometry, task, mesh]: &[TextureClasses; 5],
    ) -> Result<StageRoutines> {
        let all = &context.routines;
        let asker = (context, label);
        let mut routines = StageRoutines::default();
        if let Some(stage) = &self.tessellation {
            let source = (&stage.control, &stage.control_key, control);
            routines.control = Some(compile(asker, &all.control, source, ControlRoutine::new)?);
            let source = (&stage.evaluation, &stage.evaluation_key, evaluation);
            routines.evaluation = Some(compile(asker, &all.evaluation, source, EvaluationRoutine::new)?);
        }
        if let Some(stage) = &self.geometry {
            let source = (&stage.shader, &stage.key, geometry);
            routines.geometry = Some(compile(asker, &all.geometry, source, GeometryRoutine::new)?);
        }
        if let Some(stage) = &self.mesh {
            if let Some(shader) = &stage.task {
                routines.task = Some(compile(asker, &all.mesh, (shader, &MeshKey::default(), task), MeshRoutine::new)?);
            }
            routines.mesh = Some(compile(asker, &all.mesh, (&stage.shader, &stage.key, mesh), MeshRoutine::new)?);
        }
        if let Some(key) = &self.projection {
            let project = |key: &ProjectKey| ProjectRoutine::new(key, &context.options).map(Arc::new);
            routines.projection = Some(all.projections.get(key.clone(), project)?);
        }
        Ok(routines)
    }
}

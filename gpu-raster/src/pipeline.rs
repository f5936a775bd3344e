//! Pipelines: shaders with their state, checked at creation and compiled when a draw shows the rest of the key.

use crate::capture_layout::CaptureLayout;
use crate::fragment_stage::{Description, FragmentStage, Surroundings};
use crate::probe::Probe;
use crate::shaders::Shaders;
use crate::stages::{Stages, recording};
use crate::topology::Topology;
use gpu_core::limits::{MAX_CLIP_DISTANCES, MAX_VERTEX_BUFFERS, SAMPLE_COUNTS, check_color_count};
use gpu_core::state::FixedState;
use gpu_core::{Error, Result, vk};
use gpu_shader::context::{Cache, Context, DRAW_WORK, Heat, Label};
use gpu_shader::fixed::blend;
use gpu_shader::interface::Interpolation;
use gpu_shader::ir::Output;
use gpu_shader::routine::fragment::{Figure, Outline};
use gpu_shader::routine::resources::TextureClasses;
use gpu_shader::routine::vertex::{Recording, VertexKey, VertexRoutine, vertex_words};
use gpu_shader::{Carried, Options, Shader};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What a pipeline's primitives are drawn as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Points,
    Lines,
    Triangles,
}

impl Shape {
    fn new(topology: Topology, mode: vk::PolygonMode) -> Result<Self> {
        Ok(match (topology.corners(), mode) {
            (1, _) | (3, vk::PolygonMode::POINT) => Self::Points,
            (2, _) | (3, vk::PolygonMode::LINE) => Self::Lines,
            (_, vk::PolygonMode::FILL) => Self::Triangles,
            _ => return Err(Error::Unsupported(format!("the polygon mode {mode:?}"))),
        })
    }
}

fn outline(state: &FixedState, topology: Topology, shape: Shape) -> Outline {
    let has_mode = |mode| shape == Shape::Lines && state.line_rasterization_mode == mode;
    let smooth = has_mode(vk::LineRasterizationModeKHR::RECTANGULAR_SMOOTH);
    let has_slope = state.depth_bias_enable && topology.corners() == 3 && shape != Shape::Triangles;
    let stippled = state.line_stipple_enable && shape == Shape::Lines;
    let is_rectangle = smooth || has_mode(vk::LineRasterizationModeKHR::RECTANGULAR);
    let figure = match shape {
        Shape::Points if topology.corners() == 1 => Figure::Point,
        Shape::Lines if !has_slope && !stippled && !is_rectangle => Figure::Line,
        _ => Figure::Triangle,
    };
    Outline {
        figure,
        has_slope,
        stippled,
        smooth,
        by_pixel: smooth || has_mode(vk::LineRasterizationModeKHR::BRESENHAM),
        is_conservative: state.is_conservative && shape == Shape::Triangles,
    }
}

/// The shaders of a draw, and their state.
pub struct GraphicsPipeline {
    /// What messages call it.
    pub label: Label,
    pub(crate) vertex: Option<Shader>,
    /// Those between the vertex and the fragment shader, or in the place of the first.
    pub(crate) stages: Option<Box<Stages>>,
    pub(crate) fragment: Option<Shader>,
    pub(crate) state: FixedState,
    /// How the elements of a draw form primitives.
    pub(crate) assembled: Topology,
    /// The primitives of the last stage, which are captured and rasterized.
    pub(crate) topology: Topology,
    pub(crate) shape: Shape,
    pub(crate) outline: Outline,
    pub(crate) probe: Probe,
    /// Whether the fragment shader asks for something of each corner, so that primitives cannot share vertices.
    pub(crate) names_corners: bool,
    /// How many clip distances have to be looked at.
    pub(crate) clip_distances: usize,
    /// Whether vertices say which layer, and which viewport, their primitives go to.
    pub(crate) picks_layer: bool,
    pub(crate) picks_viewport: bool,
    pub(crate) vertex_key: VertexKey,
    /// What the vertex shader records.
    pub(crate) recording: Recording,
    pub(crate) capture: CaptureLayout,
    /// Whether shading a vertex that no index names does no harm: it cannot store, loop for ever, or be seen by others.
    pub(crate) has_inert_vertices: bool,
    /// Whether no shader could tell that a batch has vertices of several instances.
    pub(crate) can_pack_instances: bool,
    /// Whether a shader finds its bindings in descriptor heaps.
    pub(crate) uses_heaps: bool,
    /// Whether one finds them through other memory as well.
    pub maps_indirectly: bool,
    /// Whether the fragment shader reads input attachments.
    pub reads_attachments: bool,
    /// The words of a vertex that hold the two coordinates inside a point, where they are read.
    pub(crate) point_coord_words: [Option<usize>; 2],
    /// How each carried word is interpolated.
    pub(crate) interpolation: Vec<Interpolation>,
    vertex_heat: Heat<1>,
    fragment_heat: Heat<1>,
    vertex_routines: Cache<(TextureClasses, bool), VertexRoutine>,
    position_routines: Cache<(TextureClasses, bool), VertexRoutine>,
    wasted_vertices: AtomicUsize,
    fragment_stages: Cache<(Surroundings, TextureClasses), FragmentStage>,
}

fn check_state(state: &FixedState) -> Result<()> {
    check_color_count(state.colors.len())?;
    if let Some(equation) =
        state.colors.iter().flat_map(|color| color.blend).flatten().find(|e| !blend::is_supported(e))
    {
        return Err(Error::Unsupported(format!("blending with {equation:?}")));
    }
    if !SAMPLE_COUNTS.contains(&state.rasterization_samples) {
        return Err(Error::Unsupported(format!("drawing with {} samples", state.rasterization_samples)));
    }
    for attribute in &state.attributes {
        if !attribute.format.buffer_features().contains(vk::FormatFeatureFlags::VERTEX_BUFFER) {
            return Err(Error::Unsupported(format!("a vertex attribute of format {:?}", attribute.format)));
        }
        if attribute.binding as usize >= MAX_VERTEX_BUFFERS {
            return Err(Error::Invalid(format!("vertex buffer {}; there are {MAX_VERTEX_BUFFERS}", attribute.binding)));
        }
    }
    Ok(())
}

impl GraphicsPipeline {
    /// Checks that the stages and the state fit together.
    pub fn new(vertex: Shader, fragment: Option<Shader>, state: FixedState) -> Result<Self> {
        Self::from_shaders(Label::default(), Shaders { vertex: Some(vertex), fragment, ..Shaders::default() }, state)
    }

    /// Checks that the stages and the state fit together. Others may share the label.
    pub fn from_shaders(label: Label, shaders: Shaders, state: FixedState) -> Result<Self> {
        shaders.check()?;
        check_state(&state)?;
        let ([assembled, topology], vertex, last) =
            (shaders.topologies(&state)?, shaders.vertex.clone(), shaders.last());
        let fragment = shaders.fragment.as_ref().filter(|_| !state.rasterizer_discard_enable);
        let fragment = if shaders.amplify() { fragment.map(Shader::carrying_primitive_id) } else { fragment.cloned() };
        let shape = Shape::new(topology, state.polygon_mode)?;
        let outline = outline(&state, topology, shape);
        let mut carried = vec![Carried::Reserved; outline.words()];
        carried.extend(fragment.iter().flat_map(Shader::used_inputs));
        let how = |&word| fragment.as_ref().map_or(Interpolation::Flat, |shader| shader.interpolation(word).0);
        let interpolation = carried.iter().map(how).collect();
        let point_coord_words =
            [0, 1].map(|axis| Some(4 + carried.iter().position(|&word| word == Carried::PointCoord(axis))?));
        let is_read = |location| {
            vertex
                .iter()
                .flat_map(Shader::used_inputs)
                .any(|&word| matches!(word, Carried::Slot(s) if u32::from(s / 4) == location))
        };
        let attributes = state
            .attributes
            .iter()
            .copied()
            .filter(|at| (0..at.format.bytes().div_ceil(16)).any(|i| is_read(at.location + i)))
            .collect();
        let vertex_key = VertexKey {
            attributes,
            carried,
            clips_depth: state.depth_clip_enable.unwrap_or(!state.depth_clamp_enable),
            negative_one_to_one: state.depth_clip_negative_one_to_one,
            points: shape == Shape::Points,
            packs_instances: false,
        };
        let last_distance = (0..MAX_CLIP_DISTANCES as u8).rposition(|i| last.writes(Output::ClipDistance(i)));
        let has_inert_vertices =
            vertex.as_ref().is_some_and(|s| !s.has_effects() && !s.has_loops() && !s.crosses_quads());
        let next = shaders.control.as_ref().or(shaders.geometry.as_ref());
        let recording = vertex.as_ref().map(|shader| recording(shader, next, &state)).unwrap_or_default();
        let stages = Stages::new(&shaders, &state, &recording.record, &vertex_key)?.map(Box::new);
        let can_pack_instances = stages.is_none()
            && !outline.stippled
            && vertex.iter().all(|shader| !shader.has_effects())
            && vertex.iter().chain(&fragment).all(|shader| !shader.crosses_quads());
        let captured = stages.as_deref().and_then(Stages::last_record).unwrap_or(&recording.record);
        let capture = CaptureLayout::new(&last.interface().captured, captured);
        Ok(Self {
            label,
            uses_heaps: shaders.all().any(|shader| !shader.interface().heap_sources.is_empty()),
            maps_indirectly: shaders.all().any(Shader::maps_indirectly),
            reads_attachments: fragment.as_ref().is_some_and(Shader::reads_attachments),
            shape,
            outline,
            probe: Probe::new(outline, state.sample_locations),
            names_corners: vertex_key.carried.iter().any(|word| word.names_a_corner()),
            clip_distances: last_distance.map_or(0, |last| last + 1),
            picks_layer: last.writes(Output::Layer),
            picks_viewport: last.writes(Output::ViewportIndex),
            vertex,
            stages,
            fragment,
            state,
            assembled,
            topology,
            vertex_key,
            recording,
            capture,
            has_inert_vertices,
            can_pack_instances,
            point_coord_words,
            interpolation,
            vertex_heat: Heat::default(),
            fragment_heat: Heat::default(),
            vertex_routines: Cache::default(),
            position_routines: Cache::default(),
            wasted_vertices: AtomicUsize::new(0),
            fragment_stages: Cache::default(),
        })
    }

    /// Whether primitives can reach the stream that is rasterized. Only a geometry shader has any but stream 0.
    #[inline]
    pub(crate) fn feeds_drawn_stream(&self) -> bool {
        self.state.rasterization_stream == 0 || self.stages.as_ref().is_some_and(|stages| stages.geometry.is_some())
    }

    /// Whether a stipple pattern runs on from one primitive to the next.
    pub(crate) fn stipples_strips(&self) -> bool {
        self.outline.stippled && self.topology.corners() == 2 && !self.topology.is_list()
    }

    /// Whether such a strip may be cut between two chunks. Those of a geometry shader never are.
    pub(crate) fn stipples_across_chunks(&self) -> bool {
        self.stipples_strips() && self.stages.is_none()
    }

    /// Its shaders but the fragment shader.
    pub(crate) fn geometry_shaders(&self) -> impl Iterator<Item = &Shader> {
        self.vertex.iter().chain(self.stages.iter().flat_map(|stages| stages.shaders()).flatten())
    }

    /// The words of a shaded vertex.
    pub(crate) fn vertex_words(&self) -> usize {
        vertex_words(self.vertex_key.carried.len())
    }

    /// The samples that it rasterizes with.
    #[inline]
    pub fn samples(&self) -> u32 {
        self.state.rasterization_samples
    }

    /// Whether it has a mesh shader, and so draws workgroups.
    #[inline]
    pub fn draws_meshes(&self) -> bool {
        self.vertex.is_none()
    }

    /// Whether both of its shaders are still to be compiled.
    pub(crate) fn has_two_compiles(&self) -> bool {
        self.vertex.is_some() && self.fragment.is_some() && self.vertex_routines.is_empty()
    }

    pub(crate) fn vertex_routine(
        &self,
        context: &Context,
        classes: TextureClasses,
        packs_instances: bool,
    ) -> Result<Option<Arc<VertexRoutine>>> {
        let Some(shader) = &self.vertex else { return Ok(None) };
        let classes = self.vertex_heat.admit_one(classes, DRAW_WORK);
        let routine = self.vertex_routines.get((classes, packs_instances), |(classes, _)| {
            let key = (VertexKey { packs_instances, ..self.vertex_key.clone() }, self.recording.clone());
            let compile = |options: &Options| VertexRoutine::recording(shader, &key.0, &key.1, classes, options);
            context.routine(&context.routines.vertex, &self.label, (shader, &key, classes), compile)
        });
        routine.map(Some)
    }

    /// Counts vertices whose varyings were shaded in vain. Once those add up, it gives a routine that shades none.
    pub(crate) fn position_routine(
        &self,
        context: &Context,
        (classes, packs_instances): (&TextureClasses, bool),
        wasted: usize,
    ) -> Option<Arc<VertexRoutine>> {
        /// Shading this many vertices takes about as long as a list of quads.
        const VERTICES_OF_A_LIST: usize = 4096;
        let shader = self.vertex.as_ref()?;
        if self.wasted_vertices.fetch_add(wasted, Relaxed) / VERTICES_OF_A_LIST < context.warm_up_lists {
            return None;
        }
        let classes = self.vertex_heat.admit_one(classes.clone(), 0);
        let routine = self.position_routines.get((classes, packs_instances), |(classes, _)| {
            let key =
                (VertexKey { packs_instances, carried: Vec::new(), ..self.vertex_key.clone() }, Recording::default());
            let compile = |options: &Options| VertexRoutine::new(shader, &key.0, classes, options);
            context.routine(&context.routines.vertex, &self.label, (shader, &key, classes), compile)
        });
        routine.ok()
    }

    /// Whether its fragment shader runs for each sample.
    pub(crate) fn shades_samples(&self) -> bool {
        let is_asked = self.fragment.as_ref().is_some_and(|shader| shader.interface().sample_shading);
        is_asked || self.state.shaded_samples.is_some_and(|fewest| fewest > 1)
    }

    pub(crate) fn fragment_stage(
        &self,
        context: &Context,
        surroundings: Surroundings,
        classes: TextureClasses,
    ) -> Result<Arc<FragmentStage>> {
        self.fragment_stages.get((surroundings, classes), |(_, classes)| {
            let description = Description {
                label: &self.label,
                shader: self.fragment.as_ref(),
                heat: &self.fragment_heat,
                state: &self.state,
                outline: self.outline,
                has_polygons: self.topology.corners() == 3,
            };
            FragmentStage::new(context, description, surroundings, classes).map(Arc::new)
        })
    }
}

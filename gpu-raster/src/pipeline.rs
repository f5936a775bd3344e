//! Pipelines: shaders with their state, checked at creation and compiled when a draw shows the rest of the key.

use crate::Engine;
use crate::cache::Cache;
use crate::geometry::Topology;
use crate::tiers::Tiers;
use crate::tiles::DepthOrder;
use gpu_core::limits::{MAX_COLOR_ATTACHMENTS, MAX_VERTEX_BUFFERS};
use gpu_core::state::{ColorState, FixedState};
use gpu_core::{Error, Result, vk};
use gpu_shader::fixed::{blend, texel};
use gpu_shader::interface::Interpolation;
use gpu_shader::ir::Output;
use gpu_shader::routine::compute::ComputeRoutine;
use gpu_shader::routine::fragment::{FragmentKey, FragmentRoutine};
use gpu_shader::routine::resources::TextureClasses;
use gpu_shader::routine::tile::TileFormat;
use gpu_shader::routine::vertex::{VertexKey, VertexRoutine, vertex_words};
use gpu_shader::{Carried, Shader, Stage};
use std::sync::Arc;

/// A shader with fewer instructions than this is quicker to run on hidden pixels than to put off.
const MIN_DEFERRED_COST: usize = 40;

/// What a draw does with its quads.
pub(crate) enum Shading {
    /// Tests them; no colour is written.
    Tests(Arc<FragmentRoutine>),
    /// Tests and shades them in order.
    InOrder(Tiers),
    /// Tests them now, and later shades those that are still visible.
    Deferred { tests: Arc<FragmentRoutine>, shader: Tiers },
}

/// The fragment stage of a pipeline, for one pass and one set of textures.
pub(crate) struct FragmentStage {
    pub shading: Shading,
    /// The attachments that it reads or writes, and those that it writes, as bits numbered by `tiles::slot`.
    pub uses: u32,
    pub writes: u32,
    /// The way in which its depth test lets depth move, if it has one.
    pub depth_order: Option<DepthOrder>,
    /// Whether a triangle whose corners all fail the depth test can be skipped.
    pub skips_hidden: bool,
}

/// A vertex shader, perhaps a fragment shader, and their state.
pub struct GraphicsPipeline {
    pub(crate) vertex: Shader,
    pub(crate) fragment: Option<Shader>,
    pub(crate) state: FixedState,
    pub(crate) topology: Topology,
    pub(crate) vertex_key: VertexKey,
    /// Whether shading a vertex that no index names does no harm: it cannot store, loop for ever, or be seen by others.
    pub(crate) has_inert_vertices: bool,
    /// How each carried word is interpolated.
    pub(crate) interpolation: Vec<Interpolation>,
    vertex_routines: Cache<TextureClasses, VertexRoutine>,
    fragment_stages: Cache<(TileFormat, bool, TextureClasses), FragmentStage>,
}

fn check_stage(shader: &Shader, stage: Stage) -> Result<()> {
    match shader.stage() {
        found if found == stage => Ok(()),
        found => Err(Error::Invalid(format!("a {found:?} shader is given as the {stage:?} stage"))),
    }
}

fn check_state(state: &FixedState) -> Result<()> {
    if state.colors.len() > MAX_COLOR_ATTACHMENTS {
        return Err(Error::Invalid(format!(
            "{} colour attachments; the limit is {MAX_COLOR_ATTACHMENTS}",
            state.colors.len()
        )));
    }
    if let Some(equation) =
        state.colors.iter().flat_map(|color| color.blend).flatten().find(|e| !blend::is_supported(e))
    {
        return Err(Error::Unsupported(format!("blending with {equation:?}")));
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
        check_stage(&vertex, Stage::Vertex)?;
        fragment.iter().try_for_each(|shader| check_stage(shader, Stage::Fragment))?;
        check_state(&state)?;
        let (topology, fragment) = (Topology::new(state.topology)?, fragment.filter(|_| !state.rasterizer_discard));
        let carried = fragment.as_ref().map_or(Vec::new(), |shader| shader.used_inputs().to_vec());
        let interpolation =
            fragment.iter().flat_map(|shader| carried.iter().map(|&word| shader.interpolation(word).0)).collect();
        let is_read = |location| {
            vertex.used_inputs().iter().any(|&word| matches!(word, Carried::Slot(s) if u32::from(s / 4) == location))
        };
        let attributes = state.attributes.iter().copied().filter(|attribute| is_read(attribute.location)).collect();
        let vertex_key =
            VertexKey { attributes, carried, clips_depth: !state.depth_clamp, points: topology.corners() == 1 };
        let (vertex_routines, fragment_stages) = Default::default();
        let has_inert_vertices = !vertex.has_effects() && !vertex.has_loops() && !vertex.crosses_quads();
        Ok(Self {
            vertex,
            fragment,
            state,
            topology,
            vertex_key,
            has_inert_vertices,
            interpolation,
            vertex_routines,
            fragment_stages,
        })
    }

    /// The words of a shaded vertex.
    pub(crate) fn vertex_words(&self) -> usize {
        vertex_words(self.vertex_key.carried.len())
    }

    pub(crate) fn vertex_routine(&self, engine: &Engine, classes: TextureClasses) -> Arc<VertexRoutine> {
        self.vertex_routines.get(classes, |classes| {
            let compile =
                || VertexRoutine::new(&self.vertex, &self.vertex_key, classes, &engine.config.shader_options());
            engine.routines.vertex.get((self.vertex.clone(), self.vertex_key.clone(), classes.clone()), compile)
        })
    }

    pub(crate) fn fragment_stage(
        &self,
        engine: &Engine,
        tile: TileFormat,
        counts_samples: bool,
        classes: TextureClasses,
    ) -> Arc<FragmentStage> {
        self.fragment_stages.get((tile, counts_samples, classes), |(_, _, classes)| {
            let key = self.fragment_key(tile, counts_samples);
            let colors = (0..)
                .zip(key.colors)
                .filter(|(_, color)| !color.write_mask.is_empty())
                .map(|(i, _)| 1 << i)
                .sum::<u32>();
            let bit = |target, holds: bool| u32::from(holds) << crate::tiles::slot(target);
            let (state, always) =
                (key.depth_stencil, colors | bit(crate::Target::Stencil, key.depth_stencil.stencil.is_some()));
            let uses = always | bit(crate::Target::Depth, state.depth_test.is_some());
            let writes = always | bit(crate::Target::Depth, state.depth_write);
            let depth_order = state.depth_test.zip(tile.depth).and_then(|(op, format)| DepthOrder::new(op, format));
            let runs_anyway = self
                .fragment
                .as_ref()
                .is_some_and(|shader| shader.writes(Output::Depth) || shader.has_effects() || shader.crosses_quads());
            let skips_hidden = engine.config.fast_paths
                && !runs_anyway
                && state.stencil.is_none()
                && !key.depth_bias
                && !key.depth_clamp;
            Arc::new(FragmentStage {
                shading: self.shading(engine, &key, classes),
                uses,
                writes,
                depth_order,
                skips_hidden,
            })
        })
    }

    /// The state, without what has no effect on these attachments, so that equal work gets equal keys.
    fn fragment_key(&self, tile: TileFormat, counts_samples: bool) -> FragmentKey {
        let (state, mut depth_stencil) = (&self.state, self.state.depth_stencil);
        depth_stencil.depth_test = depth_stencil.depth_test.filter(|_| tile.depth.is_some());
        depth_stencil.depth_write &= depth_stencil.depth_test.is_some();
        depth_stencil.stencil = depth_stencil.stencil.filter(|_| tile.stencil);
        let is_output = |location: usize| {
            self.fragment
                .as_ref()
                .is_some_and(|shader| (0..4).any(|i| shader.writes(Output::Slot(4 * location as u8 + i))))
        };
        let color = |i: usize| state.colors.get(i).copied().filter(|_| tile.colors[i].is_some() && is_output(i));
        FragmentKey {
            tile,
            depth_stencil,
            colors: std::array::from_fn(|i| color(i).unwrap_or_default()),
            depth_clamp: state.depth_clamp,
            depth_bias: state.depth_bias && self.topology.corners() == 3,
            masked_samples: !state.sample_mask & ((1 << tile.samples) - 1),
            alpha_to_coverage: state.alpha_to_coverage,
            counts_samples,
            writes_ids: false,
            interleaved: false,
        }
    }

    fn shading(&self, engine: &Engine, key: &FragmentKey, classes: &TextureClasses) -> Shading {
        let options = engine.config.shader_options();
        let tests = |writes_ids| {
            let tile = TileFormat { colors: Default::default(), ..key.tile };
            let key = FragmentKey { tile, colors: Default::default(), alpha_to_coverage: false, writes_ids, ..*key };
            engine.routines.tests.get(key, |key| Arc::new(FragmentRoutine::new(None, key, &options)))
        };
        let Some(shader) = &self.fragment else { return Shading::Tests(tests(false)) };
        let shaded = |key| Tiers::new(engine, shader, key, classes);
        let decides_coverage =
            [Output::Alive, Output::SampleMask, Output::Depth].into_iter().any(|output| shader.writes(output));
        if decides_coverage || key.alpha_to_coverage || shader.has_effects() || !engine.config.fast_paths {
            return Shading::InOrder(shaded(*key));
        }
        if key.colors.iter().all(|color| color.write_mask.is_empty()) {
            return Shading::Tests(tests(false));
        }
        let overwrites = |(format, color): (Option<_>, ColorState)| {
            let written = |mask| format.map(|format| texel::channel_bits(format, mask));
            color.blend.is_none() && written(color.write_mask.as_raw()) == written(0xf)
        };
        let is_opaque = key.tile.colors.into_iter().zip(key.colors).all(overwrites);
        let is_costly = shader.cost() >= MIN_DEFERRED_COST || shader.has_loops();
        if is_opaque
            && is_costly
            && key.depth_stencil.depth_write
            && !shader.crosses_quads()
            && !shader.reads_coverage()
        {
            let untested =
                FragmentKey { depth_stencil: Default::default(), masked_samples: 0, counts_samples: false, ..*key };
            return Shading::Deferred { tests: tests(true), shader: shaded(untested) };
        }
        Shading::InOrder(shaded(*key))
    }
}

/// A compute shader.
pub struct ComputePipeline {
    pub(crate) shader: Shader,
    /// About how many instructions a workgroup runs; very many if that is unknown.
    pub(crate) workgroup_cost: u64,
    routines: Cache<TextureClasses, ComputeRoutine>,
}

impl ComputePipeline {
    /// Checks the stage.
    pub fn new(shader: Shader) -> Result<Self> {
        check_stage(&shader, Stage::Compute)?;
        let subgroups = shader.interface().workgroup_size.iter().product::<u32>().div_ceil(8);
        let workgroup_cost =
            if shader.has_loops() { u32::MAX.into() } else { u64::from(subgroups) * (shader.cost() as u64 + 1) };
        Ok(Self { shader, workgroup_cost, routines: Cache::default() })
    }

    pub(crate) fn routine(&self, engine: &Engine, classes: TextureClasses) -> Arc<ComputeRoutine> {
        self.routines.get(classes, |classes| {
            let compile = || ComputeRoutine::new(&self.shader, classes, &engine.config.shader_options());
            engine.routines.compute.get((self.shader.clone(), classes.clone()), compile)
        })
    }
}

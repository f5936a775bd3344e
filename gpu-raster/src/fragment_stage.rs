//! Decides how a pipeline's fragments are treated in one kind of pass: which fast paths hold, and which routines run.

use crate::attachments::Target;
use crate::depth_order::DepthOrder;
use crate::tiers::{TestTiers, Tiers};
use gpu_core::format::{Format, Numeric};
use gpu_core::state::{ColorState, FixedState, FragmentSize};
use gpu_core::{Result, vk};
use gpu_shader::Shader;
use gpu_shader::context::{Context, Heat, Label};
use gpu_shader::fixed::texel::channel_bits;
use gpu_shader::ir::Output;
use gpu_shader::routine::depth_promise::DepthPromise;
use gpu_shader::routine::fragment::{FragmentKey, Outline, Rate};
use gpu_shader::routine::resources::TextureClasses;
use gpu_shader::routine::tile::TileFormat;

/// A shader with fewer instructions than this is quicker to run on hidden pixels than to put off.
const MIN_DEFERRED_COST: usize = 40;

/// What a pipeline says of its fragments.
#[derive(Clone, Copy)]
pub struct Description<'a> {
    pub label: &'a Label,
    pub shader: Option<&'a Shader>,
    pub heat: &'a Heat<1>,
    pub state: &'a FixedState,
    pub outline: Outline,
    /// Whether its primitives are triangles, however they are drawn.
    pub has_polygons: bool,
}

/// What a pass and a draw add to that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Surroundings {
    pub tile: TileFormat,
    pub counts_samples: bool,
    /// Whether the depth range of the viewport goes beyond 0 to 1, on a device that allows it.
    pub has_wide_viewport: bool,
}

/// What a draw does with its quads.
pub enum Shading {
    /// Tests them; no colour is written.
    Tests(TestTiers),
    /// Tests and shades them in order.
    InOrder(Tiers),
    /// Tests them now, and later shades those that are still visible.
    Deferred { tests: Box<TestTiers>, shader: Tiers },
}

/// The fragment stage of a pipeline, for one pass and one set of textures.
pub struct FragmentStage {
    pub shading: Shading,
    /// The attachments that it reads or writes, and those that it writes, as sums of [`Target::bit`].
    pub uses: u32,
    pub writes: u32,
    /// Those of which nothing is left wherever a triangle lies.
    pub replaces: u32,
    /// The way in which its depth test lets depth move, if it has one.
    pub depth_order: Option<DepthOrder>,
    /// Whether what lies behind a triangle's nearest corner can be skipped with no routine's help.
    pub skips_hidden: bool,
    /// Whether a sample ends up with its nearest fragment, in whatever order those of different depths come.
    pub keeps_nearest: bool,
}

impl FragmentStage {
    pub fn new(
        context: &Context,
        pipeline: Description,
        surroundings: Surroundings,
        classes: &TextureClasses,
    ) -> Result<Self> {
        let key = key(context, pipeline, surroundings);
        let shader = pipeline.shader;
        let (tests, bit) = (key.depth_stencil, |target: Target, holds: bool| u32::from(holds) * target.bit());
        let colors =
            key.colors.iter().enumerate().map(|(i, color)| bit(Target::Color(i), !color.write_mask.is_empty()));
        let without_depth = colors.sum::<u32>() | bit(Target::Stencil, tests.stencil.is_some());
        let needs_every_quad = shader.is_some_and(|shader| needs_hidden_quads(shader, &key));
        let moves_depth = key.depth_bias || key.depth_clamp || key.unrestricted_depth;
        let skips_hidden = context.fast_paths() && !needs_every_quad && !moves_depth && tests.stencil.is_none();
        let reads_depth = tests.depth_test.is_some() || tests.depth_bounds;
        // The boxes around sorted triangles allow for the standard samples only.
        let can_be_sorted = key.sample_locations.is_none() && !key.outline.is_conservative;
        Ok(Self {
            shading: shading(context, pipeline, key, classes)?,
            uses: if key.reads_tile { u32::MAX } else { without_depth | bit(Target::Depth, reads_depth) },
            writes: without_depth | bit(Target::Depth, tests.depth_write),
            replaces: if context.fast_paths() { replaced_colors(pipeline, &key) } else { 0 },
            depth_order: tests.depth_test.zip(key.tile.depth).and_then(|(op, format)| DepthOrder::new(op, format)),
            skips_hidden,
            keeps_nearest: skips_hidden && can_be_sorted && leaves_no_trace_when_covered(shader, &key),
        })
    }
}

/// Whether it may matter that a quad is shaded which lies behind what is stored.
fn needs_hidden_quads(shader: &Shader, key: &FragmentKey) -> bool {
    let keeps_behind = DepthPromise::rejects_early(shader, key) && key.depth_stays_between_corners();
    let runs_first = shader.has_effects() || (shader.writes(Output::Depth) && !keeps_behind);
    shader.crosses_quads() || (runs_first && !shader.interface().early_fragment_tests)
}

/// Whether a fragment that passes replaces all that an earlier one has done at its sample, and does nothing else.
fn leaves_no_trace_when_covered(shader: Option<&Shader>, key: &FragmentKey) -> bool {
    let is_plain = |shader: &Shader| {
        // With early tests, a fragment that is discarded still writes its depth.
        let discards_late = shader.interface().early_fragment_tests && affects_tests(shader, key);
        !shader.has_effects() && !shader.reads_coverage() && !shader.writes(Output::Depth) && !discards_late
    };
    let reads_colors = key.reads_tile || key.logic_op.is_some() || key.colors.iter().any(|color| color.blend.is_some());
    let tests = key.depth_stencil;
    tests.depth_write && !tests.depth_bounds && !key.counts_samples && !reads_colors && shader.is_none_or(is_plain)
}

/// The colour attachments in which each covered sample gets a value that owes nothing to the one before it.
fn replaced_colors(pipeline: Description, key: &FragmentKey) -> u32 {
    let tests = key.depth_stencil;
    let may_fail = tests.depth_test.is_some_and(|op| op != vk::CompareOp::ALWAYS)
        || tests.depth_bounds
        || tests.stencil.is_some()
        || key.masked_samples != 0
        || pipeline.shader.is_none_or(|shader| affects_tests(shader, key));
    let is_filled = pipeline.has_polygons && pipeline.state.polygon_mode == vk::PolygonMode::FILL;
    if may_fail || !is_filled || key.reads_tile || key.sample_locations.is_some() {
        return 0;
    }
    // The bits that belong to no channel stay as they are.
    let is_dense =
        |format: Format| channel_bits(format, 0xf).map(u32::count_ones).iter().sum::<u32>() == 8 * format.bytes();
    let is_replaced = |&i: &usize| key.tile.colors[i].is_some_and(is_dense) && overwrites_color(key, i);
    (0..key.colors.len()).filter(is_replaced).map(|i| Target::Color(i).bit()).sum()
}

fn affects_tests(shader: &Shader, key: &FragmentKey) -> bool {
    let outputs = [Output::Alive, Output::SampleMask, Output::Depth, Output::StencilReference];
    key.alpha_to_coverage || outputs.into_iter().any(|output| shader.writes(output))
}

/// The pipeline's state, without what has no effect on these attachments, so that equal work gets equal keys.
fn key(context: &Context, pipeline: Description, surroundings: Surroundings) -> FragmentKey {
    let Surroundings { tile, counts_samples, has_wide_viewport } = surroundings;
    let (state, mut depth_stencil) = (pipeline.state, pipeline.state.depth_stencil);
    depth_stencil.depth_test = depth_stencil.depth_test.filter(|_| tile.depth.is_some());
    depth_stencil.depth_write &= depth_stencil.depth_test.is_some();
    depth_stencil.depth_bounds &= tile.depth.is_some();
    depth_stencil.stencil = depth_stencil.stencil.filter(|_| tile.stencil);
    let is_output = |index: usize| {
        let shader_and_location = pipeline.shader.zip(state.color_locations.0[index]);
        shader_and_location.is_some_and(|(shader, at)| (0..4).any(|i| shader.writes(Output::Slot(4 * at + i))))
    };
    let color = |i: usize| state.colors.get(i).copied().filter(|_| tile.colors[i].is_some() && is_output(i));
    let rate = match pipeline.shader {
        _ if tile.samples == 1 && state.sample_locations.is_none() => Rate::Pixel,
        Some(_) if state.shaded_samples.is_some_and(|fewest| fewest > 1) => Rate::Supersample,
        Some(shader) if shader.interface().sample_shading => Rate::Sample,
        _ => Rate::Pixel,
    };
    let depth_bias = state.depth_bias_enable && pipeline.has_polygons;
    let masked_samples = !state.sample_mask & ((1 << tile.samples) - 1);
    let reads_tile = state.reads_in_order && pipeline.shader.is_some_and(Shader::reads_attachments);
    let needs_each_pixel = |shader: &Shader| {
        shader.interface().sample_shading || shader.interface().has_interlock || shader.uses_sample_mask()
    };
    let is_coarse = !pipeline.shader.is_none_or(needs_each_pixel)
        && state.shaded_samples.is_none()
        && masked_samples == 0
        && !reads_tile;
    let may_leave_viewport = depth_bias
        || state.depth_clip_enable == Some(false)
        || pipeline.shader.is_some_and(|shader| shader.writes(Output::Depth));
    let has_float_depth = tile.depth.is_some_and(|format| format.numeric() == Numeric::Float);
    let may_leave_range = has_wide_viewport || (may_leave_viewport && !state.depth_clamp_enable);
    FragmentKey {
        tile,
        rate,
        fragment_size: if is_coarse { state.fragment_size } else { FragmentSize::PIXEL },
        sample_locations: state.sample_locations,
        reads_tile,
        unrestricted_depth: context.unrestricted_depth && has_float_depth && may_leave_range,
        outline: pipeline.outline,
        logic_op: state.logic_op,
        advanced_blend: state.advanced_blend,
        color_locations: state.color_locations,
        alpha_to_one: state.alpha_to_one_enable,
        depth_stencil,
        colors: std::array::from_fn(|i| color(i).unwrap_or_default()),
        depth_clamp: state.depth_clamp_enable,
        depth_bias,
        masked_samples,
        alpha_to_coverage: state.alpha_to_coverage_enable,
        counts_samples,
        ..FragmentKey::default()
    }
}

/// Whether a fragment sets every channel of this attachment without reading it, or there is no such attachment.
fn overwrites_color(key: &FragmentKey, index: usize) -> bool {
    let ColorState { blend, write_mask } = key.colors[index];
    key.tile.colors[index].is_none_or(|format| {
        blend.is_none()
            && key.logic_op.is_none()
            && channel_bits(format, write_mask.as_raw()) == channel_bits(format, 0xf)
    })
}

fn shading(context: &Context, pipeline: Description, key: FragmentKey, classes: &TextureClasses) -> Result<Shading> {
    let tests = |writes_ids| {
        let tile = TileFormat { colors: Default::default(), ..key.tile };
        let key = FragmentKey {
            tile,
            depth_stencil: key.depth_stencil,
            outline: key.outline,
            sample_locations: key.sample_locations,
            unrestricted_depth: key.unrestricted_depth,
            depth_clamp: key.depth_clamp,
            depth_bias: key.depth_bias,
            masked_samples: key.masked_samples,
            counts_samples: key.counts_samples,
            writes_ids,
            ..FragmentKey::default()
        };
        TestTiers::new(context, key)
    };
    let Some(shader) = pipeline.shader else { return tests(false).map(Shading::Tests) };
    let only_colors = context.fast_paths() && !affects_tests(shader, &key) && !shader.has_effects();
    if only_colors && key.colors.iter().all(|color| color.write_mask.is_empty()) {
        return tests(false).map(Shading::Tests);
    }
    let stands_alone = !shader.crosses_quads() && !shader.reads_coverage() && !key.reads_tile;
    let can_defer = only_colors && (0..key.colors.len()).all(|i| overwrites_color(&key, i)) && stands_alone;
    let is_worth_it = key.depth_stencil.depth_write && (shader.cost() >= MIN_DEFERRED_COST || shader.has_loops());
    if can_defer && is_worth_it {
        let untested =
            FragmentKey { depth_stencil: Default::default(), masked_samples: 0, counts_samples: false, ..key };
        return Ok(Shading::Deferred {
            tests: Box::new(tests(true)?),
            shader: Tiers::new(context, (pipeline.label, pipeline.heat), shader, untested, classes)?,
        });
    }
    Tiers::new(context, (pipeline.label, pipeline.heat), shader, key, classes).map(Shading::InOrder)
}

//! The settings that shape code.

use gpu_core::limits::MAX_COLOR_ATTACHMENTS;
use gpu_core::state::{
    AdvancedBlend, BlendEquation, ColorState, DepthStencilState, FixedState, StencilFace, VertexAttribute,
};
use gpu_core::vk;

/// Each has its own field, even where another makes it idle. The defaults make a valid state.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "`DynamicValue` documents each")]
pub struct Switches {
    pub topology: vk::PrimitiveTopology,
    pub primitive_restart: bool,
    pub patch_size: u32,
    pub domain_starts_below: bool,
    pub stream: u32,
    pub rasterizer_discard: bool,
    pub cull_mode: vk::CullModeFlags,
    pub front_face: vk::FrontFace,
    pub polygon_mode: vk::PolygonMode,
    pub provokes_last: bool,
    pub line_mode: vk::LineRasterizationModeKHR,
    pub stipples_lines: bool,
    pub clamps_depth: bool,
    pub clips_depth: Option<bool>,
    pub negative_one_to_one: bool,
    pub biases_depth: bool,
    pub tests_depth: bool,
    pub writes_depth: bool,
    pub depth_compare: vk::CompareOp,
    pub bounds_depth: bool,
    pub tests_stencil: bool,
    pub stencil_ops: [StencilFace; 2],
    pub samples: Option<u32>,
    /// The least share of a pixel's samples that get an invocation, if sample shading is on. No command sets it.
    pub shaded_share: Option<f32>,
    pub masked_samples: u32,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    pub uses_logic_op: bool,
    pub logic_op: vk::LogicOp,
    /// No command sets it.
    pub advanced_blend: AdvancedBlend,
    pub blends: [bool; MAX_COLOR_ATTACHMENTS],
    pub equations: [Option<[BlendEquation; 2]>; MAX_COLOR_ATTACHMENTS],
    pub write_masks: [vk::ColorComponentFlags; MAX_COLOR_ATTACHMENTS],
    pub unwritten_colors: u32,
}

impl Switches {
    /// The state that they make. What is idle is left at its default, so that equal work shares code.
    pub fn state(&self, attributes: Vec<VertexAttribute>) -> FixedState {
        let (samples, has_patches) = (self.samples.unwrap_or(1), self.topology == vk::PrimitiveTopology::PATCH_LIST);
        let is_written = |i: usize| self.unwritten_colors >> i & 1 == 0 && !self.write_masks[i].is_empty();
        let color = |i: usize| match is_written(i) {
            true => ColorState { blend: self.equations[i].filter(|_| self.blends[i]), write_mask: self.write_masks[i] },
            false => ColorState::default(),
        };
        let colors = (0..MAX_COLOR_ATTACHMENTS).rposition(is_written).map_or(0, |last| last + 1);
        FixedState {
            attributes,
            topology: self.topology,
            primitive_restart: self.primitive_restart,
            patch_control_points: if has_patches { self.patch_size } else { 1 },
            lower_left_domain: has_patches && self.domain_starts_below,
            rasterization_stream: self.stream,
            rasterizer_discard: self.rasterizer_discard,
            cull_mode: self.cull_mode,
            front_face: self.front_face,
            polygon_mode: self.polygon_mode,
            provoking_last: self.provokes_last,
            line_mode: self.line_mode,
            line_stipple: self.stipples_lines,
            depth_clamp: self.clamps_depth,
            depth_clip: self.clips_depth,
            negative_one_to_one: self.negative_one_to_one,
            depth_bias: self.biases_depth,
            samples,
            shaded_samples: self.shaded_share.map(|share| ((share * samples as f32).ceil() as u32).min(samples).max(1)),
            sample_mask: !self.masked_samples,
            alpha_to_coverage: self.alpha_to_coverage,
            alpha_to_one: self.alpha_to_one,
            logic_op: self.uses_logic_op.then_some(self.logic_op),
            advanced_blend: self.advanced_blend,
            depth_stencil: DepthStencilState {
                depth_test: self.tests_depth.then_some(self.depth_compare),
                depth_write: self.tests_depth && self.writes_depth,
                depth_bounds: self.bounds_depth,
                stencil: self.tests_stencil.then_some(self.stencil_ops),
            },
            colors: (0..colors).map(color).collect(),
        }
    }
}

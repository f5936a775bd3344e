//! The one table of the state that shapes code, under Vulkan's names.
//!
//! Each row gives a field of [`Switches`], the command that sets it, the dynamic state that hands it to commands, and the
//! part of a pipeline that holds it. [`Switches::state`] then makes the key of a pipeline's routines.

use gpu_core::limits::MAX_COLOR_ATTACHMENTS;
use gpu_core::state::{
    AdvancedBlend, BlendEquation, ColorLocations, ColorState, DepthStencilState, FixedState, FragmentSize,
    SampleLocations, StencilFace, VertexAttribute,
};
use gpu_core::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts, LineRasterizationModeKHR as LineMode};
use gpu_core::vk::{
    ConservativeRasterizationModeEXT as Conservative, ProvokingVertexModeEXT as Provoking,
    TessellationDomainOrigin as Origin,
};

pub(crate) const INPUT: Parts = Parts::VERTEX_INPUT_INTERFACE;
pub(crate) const GEOMETRY: Parts = Parts::PRE_RASTERIZATION_SHADERS;
pub(crate) const FRAGMENT: Parts = Parts::FRAGMENT_SHADER;
pub(crate) const OUTPUT: Parts = Parts::FRAGMENT_OUTPUT_INTERFACE;

type ForEachColor<T> = [T; MAX_COLOR_ATTACHMENTS];

/// A row with no command of its own is set a face or an attachment at a time, by a `DynamicValue`.
macro_rules! switches {
    ($($state:ident in $part:ident $(, $command:ident)? => $field:ident: $type:ty = $default:expr;)*) => {
        /// Each has its own field, even where another makes it idle. The defaults make a valid state.
        #[derive(Clone, Copy, Debug)]
        pub struct Switches {
            $(#[doc = concat!("`VK_DYNAMIC_STATE_", stringify!($state), "`.")] pub $field: $type,)*
            /// The least share of a pixel's samples that get an invocation, if sample shading is on. No command sets it.
            pub min_sample_shading: Option<f32>,
            /// No dynamic state names it. Only shader objects take it from commands.
            pub color_locations: ColorLocations,
            /// Whether input attachments show the colours of earlier fragments. No command sets it.
            pub reads_colors_in_order: bool,
            /// The same for depth and stencil.
            pub reads_depth_in_order: bool,
        }

        /// One field of [`Switches`], as a command gives it.
        #[derive(Clone, Copy, Debug)]
        pub enum Switch {
            $($(#[doc = concat!("`VK_DYNAMIC_STATE_", stringify!($state), "`.")] $command($type),)?)*
        }

        impl Default for Switches {
            fn default() -> Self {
                Self {
                    $($field: $default,)*
                    min_sample_shading: None,
                    color_locations: ColorLocations::default(),
                    reads_colors_in_order: false,
                    reads_depth_in_order: false,
                }
            }
        }

        impl Switches {
            /// The dynamic state of each row, and its part of a pipeline.
            pub(crate) const ROWS: &[(vk::DynamicState, Parts)] = &[$((vk::DynamicState::$state, $part),)*];

            pub(crate) fn set(&mut self, switch: Switch) {
                match switch {
                    $($(Switch::$command(value) => self.$field = value,)?)*
                }
            }

            /// Takes the fields of the rows that have a bit in `rows`.
            pub(crate) fn take_rows(&mut self, other: &Self, rows: u64) {
                let mut is_taken = (0..).map(|row| rows >> row & 1 != 0);
                $(if is_taken.next() == Some(true) {
                    self.$field = other.$field;
                })*
            }
        }
    };
}

switches! {
    PRIMITIVE_TOPOLOGY in INPUT, PrimitiveTopology
        => primitive_topology: vk::PrimitiveTopology = vk::PrimitiveTopology::POINT_LIST;
    PRIMITIVE_RESTART_ENABLE in INPUT, PrimitiveRestartEnable => primitive_restart_enable: bool = false;
    PATCH_CONTROL_POINTS_EXT in GEOMETRY, PatchControlPoints => patch_control_points: u32 = 0;
    TESSELLATION_DOMAIN_ORIGIN_EXT in GEOMETRY, TessellationDomainOrigin
        => tessellation_domain_origin: Origin = Origin::UPPER_LEFT;
    RASTERIZATION_STREAM_EXT in GEOMETRY, RasterizationStream => rasterization_stream: u32 = 0;
    RASTERIZER_DISCARD_ENABLE in GEOMETRY, RasterizerDiscardEnable => rasterizer_discard_enable: bool = false;
    CULL_MODE in GEOMETRY, CullMode => cull_mode: vk::CullModeFlags = vk::CullModeFlags::NONE;
    FRONT_FACE in GEOMETRY, FrontFace => front_face: vk::FrontFace = vk::FrontFace::COUNTER_CLOCKWISE;
    POLYGON_MODE_EXT in GEOMETRY, PolygonMode => polygon_mode: vk::PolygonMode = vk::PolygonMode::FILL;
    PROVOKING_VERTEX_MODE_EXT in GEOMETRY, ProvokingVertexMode
        => provoking_vertex_mode: Provoking = Provoking::FIRST_VERTEX;
    LINE_RASTERIZATION_MODE_EXT in GEOMETRY, LineRasterizationMode
        => line_rasterization_mode: LineMode = LineMode::DEFAULT;
    LINE_STIPPLE_ENABLE_EXT in GEOMETRY, LineStippleEnable => line_stipple_enable: bool = false;
    DEPTH_CLAMP_ENABLE_EXT in GEOMETRY, DepthClampEnable => depth_clamp_enable: bool = false;
    DEPTH_CLIP_ENABLE_EXT in GEOMETRY, DepthClipEnable => depth_clip_enable: Option<bool> = None;
    DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT in GEOMETRY, DepthClipNegativeOneToOne
        => depth_clip_negative_one_to_one: bool = false;
    DEPTH_BIAS_ENABLE in GEOMETRY, DepthBiasEnable => depth_bias_enable: bool = false;
    CONSERVATIVE_RASTERIZATION_MODE_EXT in GEOMETRY, ConservativeRasterizationMode
        => conservative_rasterization_mode: Conservative = Conservative::DISABLED;
    FRAGMENT_SHADING_RATE_KHR in GEOMETRY, FragmentShadingRate => fragment_size: FragmentSize = FragmentSize::PIXEL;
    DEPTH_TEST_ENABLE in FRAGMENT, DepthTestEnable => depth_test_enable: bool = false;
    DEPTH_WRITE_ENABLE in FRAGMENT, DepthWriteEnable => depth_write_enable: bool = false;
    DEPTH_COMPARE_OP in FRAGMENT, DepthCompareOp => depth_compare_op: vk::CompareOp = vk::CompareOp::NEVER;
    DEPTH_BOUNDS_TEST_ENABLE in FRAGMENT, DepthBoundsTestEnable => depth_bounds_test_enable: bool = false;
    STENCIL_TEST_ENABLE in FRAGMENT, StencilTestEnable => stencil_test_enable: bool = false;
    RASTERIZATION_SAMPLES_EXT in OUTPUT, RasterizationSamples => rasterization_samples: u32 = 1;
    SAMPLE_MASK_EXT in OUTPUT, SampleMask => sample_mask: u32 = u32::MAX;
    SAMPLE_LOCATIONS_ENABLE_EXT in OUTPUT, SampleLocationsEnable => sample_locations_enable: bool = false;
    SAMPLE_LOCATIONS_EXT in OUTPUT, SampleLocations => sample_locations: SampleLocations = [[8; 2]; _];
    ALPHA_TO_COVERAGE_ENABLE_EXT in OUTPUT, AlphaToCoverageEnable
        => alpha_to_coverage_enable: bool = false;
    ALPHA_TO_ONE_ENABLE_EXT in OUTPUT, AlphaToOneEnable => alpha_to_one_enable: bool = false;
    LOGIC_OP_ENABLE_EXT in OUTPUT, LogicOpEnable => logic_op_enable: bool = false;
    LOGIC_OP_EXT in OUTPUT, LogicOp => logic_op: vk::LogicOp = vk::LogicOp::CLEAR;
    COLOR_WRITE_ENABLE_EXT in OUTPUT, ColorWriteEnable => color_write_enable: u32 = u32::MAX;
    STENCIL_OP in FRAGMENT
        => stencil_op: [StencilFace; 2] = Default::default();
    COLOR_BLEND_ENABLE_EXT in OUTPUT
        => color_blend_enable: ForEachColor<bool> = Default::default();
    COLOR_BLEND_EQUATION_EXT in OUTPUT
        => color_blend_equation: ForEachColor<Option<[BlendEquation; 2]>> = Default::default();
    COLOR_BLEND_ADVANCED_EXT in OUTPUT
        => advanced_blend: ForEachColor<AdvancedBlend> = Default::default();
    COLOR_WRITE_MASK_EXT in OUTPUT
        => color_write_mask: ForEachColor<vk::ColorComponentFlags> = Default::default();
}

impl Switches {
    /// The state that they make. What is idle is left at its default, so that equal work shares code.
    pub fn state(&self, attributes: Vec<VertexAttribute>) -> FixedState {
        let samples = self.rasterization_samples;
        let has_patches = self.primitive_topology == vk::PrimitiveTopology::PATCH_LIST;
        let is_written = |i: usize| self.color_write_enable >> i & 1 != 0 && !self.color_write_mask[i].is_empty();
        let color = |i: usize| match is_written(i) {
            true => ColorState {
                blend: self.color_blend_equation[i].filter(|_| self.color_blend_enable[i]),
                write_mask: self.color_write_mask[i],
            },
            false => ColorState::default(),
        };
        let colors = (0..MAX_COLOR_ATTACHMENTS).rposition(is_written).map_or(0, |last| last + 1);
        FixedState {
            attributes,
            primitive_topology: self.primitive_topology,
            primitive_restart_enable: self.primitive_restart_enable,
            patch_control_points: if has_patches { self.patch_control_points } else { 1 },
            lower_left_domain: has_patches && self.tessellation_domain_origin == Origin::LOWER_LEFT,
            rasterization_stream: self.rasterization_stream,
            rasterizer_discard_enable: self.rasterizer_discard_enable,
            cull_mode: self.cull_mode,
            front_face: self.front_face,
            polygon_mode: self.polygon_mode,
            provoking_last: self.provoking_vertex_mode == Provoking::LAST_VERTEX,
            line_rasterization_mode: self.line_rasterization_mode,
            line_stipple_enable: self.line_stipple_enable,
            depth_clamp_enable: self.depth_clamp_enable,
            depth_clip_enable: self.depth_clip_enable,
            depth_clip_negative_one_to_one: self.depth_clip_negative_one_to_one,
            depth_bias_enable: self.depth_bias_enable,
            is_conservative: self.conservative_rasterization_mode == Conservative::OVERESTIMATE,
            fragment_size: self.fragment_size,
            sample_locations: self.sample_locations_enable.then_some(self.sample_locations),
            reads_in_order: self.reads_colors_in_order || self.reads_depth_in_order,
            rasterization_samples: samples,
            shaded_samples: self
                .min_sample_shading
                .map(|share| ((share * samples as f32).ceil() as u32).min(samples).max(1)),
            sample_mask: self.sample_mask,
            alpha_to_coverage_enable: self.alpha_to_coverage_enable,
            alpha_to_one_enable: self.alpha_to_one_enable,
            logic_op: self.logic_op_enable.then_some(self.logic_op),
            advanced_blend: self.advanced_blend,
            color_locations: self.color_locations,
            depth_stencil: DepthStencilState {
                depth_test: self.depth_test_enable.then_some(self.depth_compare_op),
                depth_write: self.depth_test_enable && self.depth_write_enable,
                depth_bounds: self.depth_bounds_test_enable,
                stencil: self.stencil_test_enable.then_some(self.stencil_op),
            },
            colors: (0..colors).map(color).collect(),
        }
    }
}

//! Which settings each dynamic state covers, and which part of a pipeline holds them.

use super::{Settings, Switches};
use gpu_core::state::DynamicValues;
use gpu_core::{Error, Result, vk};
use vk::GraphicsPipelineLibraryFlagsEXT as Parts;

const INPUT: Parts = Parts::VERTEX_INPUT_INTERFACE;
const GEOMETRY: Parts = Parts::PRE_RASTERIZATION_SHADERS;
const FRAGMENT: Parts = Parts::FRAGMENT_SHADER;
const OUTPUT: Parts = Parts::FRAGMENT_OUTPUT_INTERFACE;

/// The states that a pipeline leaves to commands. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DynamicStates(u64);

/// Each state with the fields that it covers. Those with none are applied by the pipeline itself.
macro_rules! states {
    (
        values { $($value:ident in $value_part:ident: $($number:expr),*;)* }
        switches { $($switch:ident in $switch_part:ident: $($field:ident)?;)* }
    ) => {
        impl DynamicStates {
            const ALL: &[vk::DynamicState] = &[$(vk::DynamicState::$value,)* $(vk::DynamicState::$switch,)*];
            const PARTS: &[Parts] = &[$($value_part,)* $($switch_part,)*];
            const VALUE_COUNT: usize = [$(vk::DynamicState::$value),*].len();

            /// `own`, with the dynamic ones from `commanded`.
            #[inline]
            pub(crate) fn merge_values(self, mut own: DynamicValues, commanded: &DynamicValues) -> DynamicValues {
                $(if self.0 & const { Self::bit(vk::DynamicState::$value) } != 0 {
                    $(($number as fn(&mut DynamicValues, &DynamicValues))(&mut own, commanded);)*
                })*
                own
            }

            /// As [`Self::merge_values`].
            pub(crate) fn merge_switches(self, mut own: Switches, commanded: &Switches) -> Switches {
                $($(if self.0 & const { Self::bit(vk::DynamicState::$switch) } != 0 {
                    own.$field = commanded.$field;
                })?)*
                own
            }
        }
    };
}

macro_rules! copy {
    (both.$field:ident) => {
        |to, from| (0..2).for_each(|face| to.stencil[face].$field = from.stencil[face].$field)
    };
    ($field:ident) => {
        |to, from| to.$field = from.$field
    };
}

states! {
    values {
        VIEWPORT in GEOMETRY: copy!(viewport);
        VIEWPORT_WITH_COUNT in GEOMETRY: copy!(viewport);
        SCISSOR in GEOMETRY: copy!(scissor);
        SCISSOR_WITH_COUNT in GEOMETRY: copy!(scissor);
        LINE_WIDTH in GEOMETRY: copy!(line_width);
        LINE_STIPPLE_KHR in GEOMETRY: copy!(line_stipple);
        DEPTH_BIAS in GEOMETRY: copy!(depth_bias);
        DEPTH_BOUNDS in FRAGMENT: copy!(depth_bounds);
        STENCIL_COMPARE_MASK in FRAGMENT: copy!(both.compare_mask);
        STENCIL_WRITE_MASK in FRAGMENT: copy!(both.write_mask);
        STENCIL_REFERENCE in FRAGMENT: copy!(both.reference);
        BLEND_CONSTANTS in OUTPUT: copy!(blend_constants);
        // A feedback loop needs nothing but its barriers.
        ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT in OUTPUT: ;
    }
    switches {
        VERTEX_INPUT_EXT in INPUT: ;
        VERTEX_INPUT_BINDING_STRIDE in INPUT: ;
        PRIMITIVE_TOPOLOGY in INPUT: topology;
        PRIMITIVE_RESTART_ENABLE in INPUT: primitive_restart;
        PATCH_CONTROL_POINTS_EXT in GEOMETRY: patch_size;
        TESSELLATION_DOMAIN_ORIGIN_EXT in GEOMETRY: domain_starts_below;
        RASTERIZATION_STREAM_EXT in GEOMETRY: stream;
        RASTERIZER_DISCARD_ENABLE in GEOMETRY: rasterizer_discard;
        CULL_MODE in GEOMETRY: cull_mode;
        FRONT_FACE in GEOMETRY: front_face;
        POLYGON_MODE_EXT in GEOMETRY: polygon_mode;
        PROVOKING_VERTEX_MODE_EXT in GEOMETRY: provokes_last;
        LINE_RASTERIZATION_MODE_EXT in GEOMETRY: line_mode;
        LINE_STIPPLE_ENABLE_EXT in GEOMETRY: stipples_lines;
        DEPTH_CLAMP_ENABLE_EXT in GEOMETRY: clamps_depth;
        DEPTH_CLIP_ENABLE_EXT in GEOMETRY: clips_depth;
        DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT in GEOMETRY: negative_one_to_one;
        DEPTH_BIAS_ENABLE in GEOMETRY: biases_depth;
        DEPTH_TEST_ENABLE in FRAGMENT: tests_depth;
        DEPTH_WRITE_ENABLE in FRAGMENT: writes_depth;
        DEPTH_COMPARE_OP in FRAGMENT: depth_compare;
        DEPTH_BOUNDS_TEST_ENABLE in FRAGMENT: bounds_depth;
        STENCIL_TEST_ENABLE in FRAGMENT: tests_stencil;
        STENCIL_OP in FRAGMENT: stencil_ops;
        RASTERIZATION_SAMPLES_EXT in OUTPUT: samples;
        SAMPLE_MASK_EXT in OUTPUT: masked_samples;
        ALPHA_TO_COVERAGE_ENABLE_EXT in OUTPUT: alpha_to_coverage;
        ALPHA_TO_ONE_ENABLE_EXT in OUTPUT: alpha_to_one;
        LOGIC_OP_ENABLE_EXT in OUTPUT: uses_logic_op;
        LOGIC_OP_EXT in OUTPUT: logic_op;
        COLOR_BLEND_ENABLE_EXT in OUTPUT: blends;
        COLOR_BLEND_EQUATION_EXT in OUTPUT: equations;
        COLOR_WRITE_MASK_EXT in OUTPUT: write_masks;
        COLOR_WRITE_ENABLE_EXT in OUTPUT: unwritten_colors;
    }
}

impl Settings {
    /// Takes from `other` what belongs to `parts` of a pipeline.
    pub fn adopt(&mut self, other: &Self, parts: Parts) {
        let states = DynamicStates::of(parts);
        self.values = states.merge_values(self.values, &other.values);
        self.switches = states.merge_switches(self.switches, &other.switches);
        if parts.contains(GEOMETRY) {
            (self.viewport_count, self.more_viewports) = (other.viewport_count, other.more_viewports);
        }
        if parts.contains(OUTPUT) {
            self.switches.shaded_share = other.switches.shaded_share;
            self.switches.advanced_blend = other.switches.advanced_blend;
        }
    }
}

impl DynamicStates {
    /// No bit for a state that is not in the table.
    const fn bit(state: vk::DynamicState) -> u64 {
        let mut position = 0;
        while position < Self::ALL.len() {
            if Self::ALL[position].as_raw() == state.as_raw() {
                return 1 << position;
            }
            position += 1;
        }
        0
    }

    /// The set of `states`.
    pub fn new(states: &[vk::DynamicState]) -> Result<Self> {
        states.iter().try_fold(Self(0), |all, &state| match Self::bit(state) {
            0 => Err(Error::Unsupported(format!("the dynamic state {state:?}"))),
            bit => Ok(Self(all.0 | bit)),
        })
    }

    fn of(parts: Parts) -> Self {
        Self((0..).zip(Self::PARTS).map(|(position, &part)| u64::from(parts.contains(part)) << position).sum())
    }

    /// `own`, with defaults in place of what commands set, since a program may leave anything there.
    pub fn fixed_switches(self, own: Switches) -> Switches {
        self.merge_switches(own, &Switches::default())
    }

    /// Adds those of `other` that belong to `parts` of a pipeline.
    pub fn adopt(&mut self, other: Self, parts: Parts) {
        self.0 |= other.0 & Self::of(parts).0;
    }

    /// Whether commands set any of `states`.
    pub fn has_any(self, states: &[vk::DynamicState]) -> bool {
        states.iter().any(|&state| self.0 & Self::bit(state) != 0)
    }

    /// Whether commands set anything that shapes code.
    pub(crate) fn has_switches(self) -> bool {
        self.0 >> Self::VALUE_COUNT != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DynamicValue;
    use vk::DynamicState as State;

    #[test]
    fn a_library_gives_only_its_own_parts() {
        let (mut library, mut linked, mut dynamic) = (Settings::default(), Settings::default(), DynamicStates(0));
        library.set(DynamicValue::LineWidth(3.0));
        library.set(DynamicValue::TestsDepth(true));
        linked.adopt(&library, FRAGMENT);
        assert_eq!((linked.values.line_width, linked.switches.tests_depth), (1.0, true));
        dynamic.adopt(DynamicStates::new(&[State::CULL_MODE, State::STENCIL_OP]).unwrap(), FRAGMENT);
        assert_eq!(dynamic, DynamicStates::new(&[State::STENCIL_OP]).unwrap());
    }

    #[test]
    fn commands_set_only_the_dynamic_states() {
        let (own, mut commanded) = (Settings::default(), Settings::default());
        commanded.set(DynamicValue::LineWidth(3.0));
        commanded.set(DynamicValue::StencilReference(vk::StencilFaceFlags::BACK, 7));
        commanded.set(DynamicValue::TestsDepth(true));
        commanded.set(DynamicValue::WritesDepth(true));
        let dynamic = DynamicStates::new(&[State::STENCIL_REFERENCE, State::DEPTH_TEST_ENABLE]).unwrap();
        let values = dynamic.merge_values(own.values, &commanded.values);
        assert_eq!((values.line_width, values.stencil.map(|face| face.reference)), (1.0, [0, 7]));
        let switches = dynamic.merge_switches(own.switches, &commanded.switches);
        assert_eq!((switches.tests_depth, switches.writes_depth), (true, false));
    }

    #[test]
    fn what_cannot_be_set_is_named() {
        let error = DynamicStates::new(&[State::SAMPLE_LOCATIONS_EXT]).unwrap_err();
        assert_eq!(error.to_string(), "the dynamic state SAMPLE_LOCATIONS_EXT is not supported");
        assert_eq!(DynamicValue::ViewportCount(17).check().unwrap_err().to_string(), "more than 16 viewports");
    }
}

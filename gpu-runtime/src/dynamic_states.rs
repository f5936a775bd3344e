//! Which settings each dynamic state covers, and which part of a pipeline holds them.

use crate::Settings;
use crate::switches::{FRAGMENT, GEOMETRY, INPUT, OUTPUT, Switches};
use gpu_core::state::DynamicValues;
use gpu_core::{Error, Result, vk};
use vk::GraphicsPipelineLibraryFlagsEXT as Parts;

/// The states that a pipeline leaves to commands. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DynamicStates(u64);

/// Each state that is no row of [`Switches`], with the numbers that it covers. Those with none are applied by the
/// pipeline itself.
macro_rules! states {
    ($($value:ident in $part:ident: $($number:expr),*;)*) => {
        impl DynamicStates {
            /// They have the low bits, and the rows of [`Switches`] follow.
            const OWN_ROWS: &[(vk::DynamicState, Parts)] = &[$((vk::DynamicState::$value, $part),)*];

            /// `own`, with the dynamic ones from `commanded`.
            #[inline]
            pub(crate) fn merge_values(self, mut own: DynamicValues, commanded: &DynamicValues) -> DynamicValues {
                $(if self.0 & const { Self::bit(vk::DynamicState::$value) } != 0 {
                    $(($number as fn(&mut DynamicValues, &DynamicValues))(&mut own, commanded);)*
                })*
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
    VIEWPORT in GEOMETRY: copy!(viewport);
    VIEWPORT_WITH_COUNT in GEOMETRY: copy!(viewport);
    SCISSOR in GEOMETRY: copy!(scissor);
    SCISSOR_WITH_COUNT in GEOMETRY: copy!(scissor);
    LINE_WIDTH in GEOMETRY: copy!(line_width);
    LINE_STIPPLE_KHR in GEOMETRY: copy!(line_stipple);
    DEPTH_BIAS in GEOMETRY: copy!(depth_bias), copy!(depth_bias_unit);
    DEPTH_BOUNDS in FRAGMENT: copy!(depth_bounds);
    STENCIL_COMPARE_MASK in FRAGMENT: copy!(both.compare_mask);
    STENCIL_WRITE_MASK in FRAGMENT: copy!(both.write_mask);
    STENCIL_REFERENCE in FRAGMENT: copy!(both.reference);
    BLEND_CONSTANTS in OUTPUT: copy!(blend_constants);
    // The only extra size is zero.
    EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT in GEOMETRY: ;
    // A feedback loop needs nothing but its barriers.
    ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT in OUTPUT: ;
    VERTEX_INPUT_EXT in INPUT: ;
    VERTEX_INPUT_BINDING_STRIDE in INPUT: ;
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
        if parts.contains(FRAGMENT) {
            self.switches.reads_depth_in_order = other.switches.reads_depth_in_order;
        }
        if parts.contains(OUTPUT) {
            self.switches.reads_colors_in_order = other.switches.reads_colors_in_order;
            self.switches.min_sample_shading = other.switches.min_sample_shading;
            self.switches.color_locations = other.switches.color_locations;
        }
    }
}

impl DynamicStates {
    const COUNT: usize = Self::OWN_ROWS.len() + Switches::ROWS.len();

    /// Those of shader objects. With its top bit it also takes the state that no dynamic state names.
    pub(crate) const ALL: Self = Self(u64::MAX);

    /// The state and the part of the bit at `position`.
    const fn row(position: usize) -> (vk::DynamicState, Parts) {
        match position.checked_sub(Self::OWN_ROWS.len()) {
            Some(row) => Switches::ROWS[row],
            None => Self::OWN_ROWS[position],
        }
    }

    /// No bit for a state that is in neither table.
    const fn bit(state: vk::DynamicState) -> u64 {
        let mut position = 0;
        while position < Self::COUNT {
            if Self::row(position).0.as_raw() == state.as_raw() {
                return 1 << position;
            }
            position += 1;
        }
        0
    }

    /// `own`, with the dynamic ones from `commanded`.
    pub(crate) fn merge_switches(self, mut own: Switches, commanded: &Switches) -> Switches {
        own.take_rows(commanded, self.0 >> Self::OWN_ROWS.len());
        if self == Self::ALL {
            own.color_locations = commanded.color_locations;
        }
        own
    }

    /// The set of `states`.
    pub fn new(states: &[vk::DynamicState]) -> Result<Self> {
        states.iter().try_fold(Self(0), |all, &state| match Self::bit(state) {
            0 => Err(Error::Unsupported(format!("the dynamic state {state:?}"))),
            // An advanced operation takes the place of the equations.
            bit if state == vk::DynamicState::COLOR_BLEND_ADVANCED_EXT => {
                Ok(Self(all.0 | bit | Self::bit(vk::DynamicState::COLOR_BLEND_EQUATION_EXT)))
            }
            bit => Ok(Self(all.0 | bit)),
        })
    }

    fn of(parts: Parts) -> Self {
        Self((0..Self::COUNT).map(|position| u64::from(parts.contains(Self::row(position).1)) << position).sum())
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
        let vertex_input = [vk::DynamicState::VERTEX_INPUT_EXT, vk::DynamicState::VERTEX_INPUT_BINDING_STRIDE];
        self.0 >> Self::OWN_ROWS.len() != 0 || self.has_any(&vertex_input)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DynamicValue, Switch};
    use vk::DynamicState as State;

    #[test]
    fn a_library_gives_only_its_own_parts() {
        let (mut library, mut linked, mut dynamic) = (Settings::default(), Settings::default(), DynamicStates(0));
        library.set(DynamicValue::LineWidth(3.0));
        library.set(Switch::DepthTestEnable(true).into());
        linked.adopt(&library, FRAGMENT);
        assert_eq!((linked.values.line_width, linked.switches.depth_test_enable), (1.0, true));
        dynamic.adopt(DynamicStates::new(&[State::CULL_MODE, State::STENCIL_OP]).unwrap(), FRAGMENT);
        assert_eq!(dynamic, DynamicStates::new(&[State::STENCIL_OP]).unwrap());
    }

    #[test]
    fn commands_set_only_the_dynamic_states() {
        let (own, mut commanded) = (Settings::default(), Settings::default());
        commanded.set(DynamicValue::LineWidth(3.0));
        commanded.set(DynamicValue::StencilReference(vk::StencilFaceFlags::BACK, 7));
        commanded.set(Switch::DepthTestEnable(true).into());
        commanded.set(Switch::DepthWriteEnable(true).into());
        let dynamic = DynamicStates::new(&[State::STENCIL_REFERENCE, State::DEPTH_TEST_ENABLE]).unwrap();
        let values = dynamic.merge_values(own.values, &commanded.values);
        assert_eq!((values.line_width, values.stencil.map(|face| face.reference)), (1.0, [0, 7]));
        let switches = dynamic.merge_switches(own.switches, &commanded.switches);
        assert_eq!((switches.depth_test_enable, switches.depth_write_enable), (true, false));
    }

    #[test]
    fn what_cannot_be_set_is_named() {
        let error = DynamicStates::new(&[State::DISCARD_RECTANGLE_EXT]).unwrap_err();
        assert_eq!(error.to_string(), "the dynamic state DISCARD_RECTANGLE_EXT is not supported");
        assert_eq!(DynamicValue::ViewportCount(17).check().unwrap_err().to_string(), "more than 16 viewports");
    }
}

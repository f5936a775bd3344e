//! Graphics pipelines, and the variants that their dynamic state makes of them.

use super::{DynamicStates, Label, Settings, Shaders};
use gpu_core::state::{DynamicValues, FixedState, VertexAttribute};
use gpu_core::{Result, vk};
use gpu_raster::GraphicsPipeline as Stages;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use vk::DynamicState as State;

/// Shaders with their fixed-function state.
pub struct GraphicsPipeline {
    label: Label,
    code: Code,
    settings: Settings,
    dynamic: DynamicStates,
}

#[expect(clippy::large_enum_variant, reason = "the large one is the common one")]
enum Code {
    Fixed(Stages),
    Variants(Variants),
}

/// What a pipeline needs if commands can change its code.
struct Variants {
    shaders: Shaders,
    attributes: Vec<VertexAttribute>,
    /// None is ever removed, and the box keeps each in place.
    made: Mutex<FxHashMap<FixedState, Box<Stages>>>,
}

impl GraphicsPipeline {
    /// A pipeline that draws with `state` and `settings`, but for the `dynamic` ones. The switches of `settings` are
    /// read only if some are dynamic; they have made `state`.
    pub fn new(
        label: Label,
        shaders: Shaders,
        state: FixedState,
        settings: Settings,
        dynamic: DynamicStates,
    ) -> Result<Self> {
        let code = if dynamic.has_switches() {
            // Whether the stages fit the primitives may not be known before the draw.
            let takes_primitives = shaders.control.is_some() || shaders.geometry.is_some();
            match takes_primitives && dynamic.has_any(&[State::PRIMITIVE_TOPOLOGY, State::PATCH_CONTROL_POINTS_EXT]) {
                true => shaders.check()?,
                false => drop(Stages::from_shaders(label.clone(), shaders.clone(), state.clone())?),
            }
            Code::Variants(Variants { shaders, attributes: state.attributes, made: Default::default() })
        } else {
            Code::Fixed(Stages::from_shaders(label.clone(), shaders, state)?)
        };
        Ok(Self { label, code, settings, dynamic })
    }

    /// What messages call it.
    pub fn label(&self) -> &Label {
        &self.label
    }

    /// The numbers of a draw, given those that commands have set.
    #[inline]
    pub(crate) fn values(&self, commanded: &Settings) -> DynamicValues {
        self.dynamic.merge_values(self.settings.values, &commanded.values)
    }

    /// Replaces the contents of `all` by the viewports after the first, with their scissors.
    #[inline]
    pub(crate) fn more_viewports(&self, commanded: &Settings, all: &mut Vec<(vk::Viewport, vk::Rect2D)>) {
        all.clear();
        if self.settings.viewport_count.max(commanded.viewport_count) == 1 {
            return;
        }
        let source = |states: &[State]| if self.dynamic.has_any(states) { commanded } else { &self.settings };
        let viewports = source(&[State::VIEWPORT, State::VIEWPORT_WITH_COUNT]).more_viewports.iter();
        let scissors = source(&[State::SCISSOR, State::SCISSOR_WITH_COUNT]).more_viewports.iter();
        let count = usize::from(source(&[State::VIEWPORT_WITH_COUNT]).viewport_count);
        all.extend(viewports.zip(scissors).take(count - 1).map(|(viewport, scissor)| (viewport.0, scissor.1)));
    }

    /// The stages of a draw, given the settings and the attributes that commands have set.
    #[inline]
    pub(crate) fn stages(&self, commanded: &Settings, attributes: &[VertexAttribute]) -> Result<&Stages> {
        match &self.code {
            Code::Fixed(stages) => Ok(stages),
            Code::Variants(variants) => self.variant(variants, commanded, attributes),
        }
    }

    fn variant<'a>(
        &self,
        variants: &'a Variants,
        commanded: &Settings,
        attributes: &[VertexAttribute],
    ) -> Result<&'a Stages> {
        let attributes =
            if self.dynamic.has_any(&[State::VERTEX_INPUT_EXT]) { attributes } else { &variants.attributes };
        let mut state =
            self.dynamic.merge_switches(self.settings.switches, &commanded.switches).state(attributes.to_vec());
        if self.dynamic.has_any(&[State::VERTEX_INPUT_EXT, State::VERTEX_INPUT_BINDING_STRIDE]) {
            for attribute in &mut state.attributes {
                attribute.stride = commanded.strides.get(attribute.binding as usize).copied().unwrap_or_default();
            }
        }
        let mut made = variants.made.lock();
        let stages: *const Stages = match made.get(&state) {
            Some(stages) => &**stages,
            None => {
                let stages = Stages::from_shaders(self.label.clone(), variants.shaders.clone(), state.clone())?;
                &**made.entry(state).or_insert(stages.into())
            }
        };
        // SAFETY: a variant stays in its box for as long as `variants` lives.
        Ok(unsafe { &*stages })
    }
}

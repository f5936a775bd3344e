//! Graphics pipelines, and the variants that their dynamic state makes of them.

use super::{DynamicStates, Label, Settings, Shader};
use gpu_core::state::{DynamicValues, FixedState, VertexAttribute};
use gpu_core::{Result, vk};
use gpu_raster::GraphicsPipeline as Stages;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use vk::DynamicState as State;

/// Shaders with their fixed-function state.
pub struct GraphicsPipeline {
    stages: Stages,
    settings: Settings,
    dynamic: DynamicStates,
    variants: Option<Variants>,
}

/// What a pipeline needs if commands can change its code.
struct Variants {
    vertex: Shader,
    fragment: Option<Shader>,
    state: FixedState,
    /// None is ever removed, and the box keeps each in place.
    made: Mutex<FxHashMap<FixedState, Box<Stages>>>,
}

impl GraphicsPipeline {
    /// A pipeline that draws with `state` and `settings`, but for the `dynamic` ones. The switches of `settings` are
    /// read only if some are dynamic; `state` has been shaped by them.
    pub fn new(
        label: Label,
        vertex: Shader,
        fragment: Option<Shader>,
        state: FixedState,
        settings: Settings,
        dynamic: DynamicStates,
    ) -> Result<Self> {
        let variants = dynamic.has_switches().then(|| Variants {
            vertex: vertex.clone(),
            fragment: fragment.clone(),
            state: state.clone(),
            made: Default::default(),
        });
        Ok(Self { stages: Stages::labelled(label, vertex, fragment, state)?, settings, dynamic, variants })
    }

    /// What messages call it.
    pub fn label(&self) -> &Label {
        &self.stages.label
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
        self.variants.as_ref().map_or(Ok(&self.stages), |variants| self.variant(variants, commanded, attributes))
    }

    fn variant<'a>(
        &self,
        variants: &'a Variants,
        commanded: &Settings,
        attributes: &[VertexAttribute],
    ) -> Result<&'a Stages> {
        let mut state = variants.state.clone();
        self.dynamic.merge_switches(self.settings.switches, &commanded.switches).shape(&mut state);
        if self.dynamic.has_any(&[State::VERTEX_INPUT_EXT]) {
            state.attributes = attributes.to_vec();
        }
        if self.dynamic.has_any(&[State::VERTEX_INPUT_EXT, State::VERTEX_INPUT_BINDING_STRIDE]) {
            for attribute in &mut state.attributes {
                attribute.stride = commanded.strides.get(attribute.binding as usize).copied().unwrap_or_default();
            }
        }
        let mut made = variants.made.lock();
        let stages: *const Stages = match made.get(&state) {
            Some(stages) => &**stages,
            None => {
                let stages = Stages::labelled(
                    self.label().clone(),
                    variants.vertex.clone(),
                    variants.fragment.clone(),
                    state.clone(),
                )?;
                &**made.entry(state).or_insert(stages.into())
            }
        };
        // SAFETY: a variant stays in its box for as long as `variants` lives.
        Ok(unsafe { &*stages })
    }
}

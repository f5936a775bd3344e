//! Graphics pipelines, and which of their numbers come from commands.

use super::Shader;
use gpu_core::state::{DepthBias, DynamicValues, FixedState};
use gpu_core::{Error, Result, vk};

/// One part of [`DynamicValues`], as a command sets it.
#[derive(Clone, Copy, Debug)]
pub enum DynamicValue {
    /// The viewport.
    Viewport(vk::Viewport),
    /// The scissor.
    Scissor(vk::Rect2D),
    /// The width of lines.
    LineWidth(f32),
    /// The depth bias.
    DepthBias(DepthBias),
    /// The constant colour of blending.
    BlendConstants([f32; 4]),
    /// The stencil bits that these faces compare.
    StencilCompareMask(vk::StencilFaceFlags, u32),
    /// The stencil bits that these faces write.
    StencilWriteMask(vk::StencilFaceFlags, u32),
    /// The stencil reference of these faces.
    StencilReference(vk::StencilFaceFlags, u32),
}

impl DynamicValue {
    pub(crate) fn apply(self, values: &mut DynamicValues) {
        let faces = [vk::StencilFaceFlags::FRONT, vk::StencilFaceFlags::BACK].into_iter().zip(&mut values.stencil);
        let stencil = |named: vk::StencilFaceFlags| faces.filter(move |face| named.contains(face.0)).map(|face| face.1);
        match self {
            Self::Viewport(viewport) => values.viewport = viewport,
            Self::Scissor(scissor) => values.scissor = scissor,
            Self::LineWidth(width) => values.line_width = width,
            Self::DepthBias(bias) => values.depth_bias = bias,
            Self::BlendConstants(color) => values.blend_constants = color,
            Self::StencilCompareMask(named, mask) => stencil(named).for_each(|face| face.compare_mask = mask),
            Self::StencilWriteMask(named, mask) => stencil(named).for_each(|face| face.write_mask = mask),
            Self::StencilReference(named, value) => stencil(named).for_each(|face| face.reference = value),
        }
    }
}

/// The states that a pipeline leaves to commands. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DynamicStates(u32);

impl DynamicStates {
    fn bit(state: vk::DynamicState) -> Option<u32> {
        (vk::DynamicState::VIEWPORT..=vk::DynamicState::STENCIL_REFERENCE).contains(&state).then(|| 1 << state.as_raw())
    }

    /// The set of `states`.
    pub fn new(states: &[vk::DynamicState]) -> Result<Self> {
        states.iter().try_fold(Self(0), |all, &state| match Self::bit(state) {
            Some(bit) => Ok(Self(all.0 | bit)),
            None => Err(Error::Unsupported(format!("the dynamic state {state:?}"))),
        })
    }

    /// Whether commands set `state`.
    pub fn contains(self, state: vk::DynamicState) -> bool {
        Self::bit(state).is_some_and(|bit| self.0 & bit != 0)
    }

    fn merge(self, fixed: &DynamicValues, commanded: &DynamicValues) -> DynamicValues {
        use vk::DynamicState as State;
        let source = |state| if self.contains(state) { commanded } else { fixed };
        DynamicValues {
            viewport: source(State::VIEWPORT).viewport,
            scissor: source(State::SCISSOR).scissor,
            line_width: source(State::LINE_WIDTH).line_width,
            depth_bias: source(State::DEPTH_BIAS).depth_bias,
            blend_constants: source(State::BLEND_CONSTANTS).blend_constants,
            stencil: [0, 1].map(|face| gpu_core::state::StencilValues {
                reference: source(State::STENCIL_REFERENCE).stencil[face].reference,
                compare_mask: source(State::STENCIL_COMPARE_MASK).stencil[face].compare_mask,
                write_mask: source(State::STENCIL_WRITE_MASK).stencil[face].write_mask,
            }),
            ..*fixed
        }
    }
}

/// Shaders with their fixed-function state.
pub struct GraphicsPipeline {
    pub(crate) stages: gpu_raster::GraphicsPipeline,
    values: DynamicValues,
    dynamic: DynamicStates,
}

impl GraphicsPipeline {
    /// A pipeline that draws with `values`, but for the `dynamic` ones.
    pub fn new(
        vertex: Shader,
        fragment: Option<Shader>,
        state: FixedState,
        values: DynamicValues,
        dynamic: DynamicStates,
    ) -> Result<Self> {
        Ok(Self { stages: gpu_raster::GraphicsPipeline::new(vertex, fragment, state)?, values, dynamic })
    }

    /// The numbers of a draw, given those that commands have set.
    pub(crate) fn values(&self, commanded: &DynamicValues) -> DynamicValues {
        self.dynamic.merge(&self.values, commanded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_set_only_the_dynamic_values() {
        let mut commanded = DynamicValues::default();
        DynamicValue::LineWidth(3.0).apply(&mut commanded);
        DynamicValue::StencilReference(vk::StencilFaceFlags::BACK, 7).apply(&mut commanded);
        let fixed = DynamicValues { line_width: 1.0, ..Default::default() };
        let merged = DynamicStates::new(&[vk::DynamicState::STENCIL_REFERENCE]).unwrap().merge(&fixed, &commanded);
        assert_eq!((merged.line_width, merged.stencil.map(|face| face.reference)), (1.0, [0, 7]));
    }

    #[test]
    fn an_unknown_dynamic_state_is_named() {
        let error = DynamicStates::new(&[vk::DynamicState::CULL_MODE]).unwrap_err();
        assert_eq!(error.to_string(), "the dynamic state CULL_MODE is not supported");
    }
}

//! The state that either a pipeline or a command may set.

use gpu_core::limits::{MAX_VERTEX_BUFFERS, MAX_VIEWPORTS};
use gpu_core::state::{DepthBias, DepthStencilState, DynamicValues, FixedState, StencilFace};
use gpu_core::{Error, Result, vk};

/// One setting, as a command gives it.
#[derive(Clone, Copy, Debug)]
pub enum DynamicValue {
    /// The viewport with this index.
    Viewport(u8, vk::Viewport),
    /// The scissor with this index.
    Scissor(u8, vk::Rect2D),
    /// How many viewports there are.
    ViewportCount(u8),
    /// The width of lines.
    LineWidth(f32),
    /// The pixels for each bit of a line's pattern, and the pattern.
    LineStipple([u32; 2]),
    /// The depth bias.
    DepthBias(DepthBias),
    /// The least and the greatest stored depth that pass.
    DepthBounds([f32; 2]),
    /// The constant colour of blending.
    BlendConstants([f32; 4]),
    /// The stencil bits that these faces compare.
    StencilCompareMask(vk::StencilFaceFlags, u32),
    /// The stencil bits that these faces write.
    StencilWriteMask(vk::StencilFaceFlags, u32),
    /// The stencil reference of these faces.
    StencilReference(vk::StencilFaceFlags, u32),
    /// The stencil test of these faces.
    StencilOps(vk::StencilFaceFlags, StencilFace),
    /// The stride of this vertex buffer.
    Stride(u8, u32),
    /// How vertices form primitives.
    Topology(vk::PrimitiveTopology),
    /// Whether the highest index starts anew.
    PrimitiveRestart(bool),
    /// Whether nothing is rasterized.
    RasterizerDiscard(bool),
    /// The faces that are dropped.
    CullMode(vk::CullModeFlags),
    /// The winding of a front face.
    FrontFace(vk::FrontFace),
    /// Whether depth is biased.
    BiasesDepth(bool),
    /// Whether depth is tested.
    TestsDepth(bool),
    /// Whether depth is written.
    WritesDepth(bool),
    /// The depth comparison.
    DepthCompare(vk::CompareOp),
    /// Whether the depth bounds apply.
    BoundsDepth(bool),
    /// Whether stencil is tested.
    TestsStencil(bool),
    /// The logic operation, if the pipeline has one.
    LogicOp(vk::LogicOp),
    /// A bit for each colour attachment that is not written.
    UnwrittenColors(u32),
}

/// The settings that shape code. Each has its own field, even where another makes it idle.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "`DynamicValue` documents each")]
pub struct Switches {
    pub topology: vk::PrimitiveTopology,
    pub primitive_restart: bool,
    pub rasterizer_discard: bool,
    pub cull_mode: vk::CullModeFlags,
    pub front_face: vk::FrontFace,
    pub biases_depth: bool,
    pub tests_depth: bool,
    pub writes_depth: bool,
    pub depth_compare: vk::CompareOp,
    pub bounds_depth: bool,
    pub tests_stencil: bool,
    pub stencil_ops: [StencilFace; 2],
    pub logic_op: vk::LogicOp,
    pub unwritten_colors: u32,
}

impl Switches {
    /// Puts them into `state`. What is idle is left at its default, so that equal work shares code.
    pub fn shape(&self, state: &mut FixedState) {
        (state.topology, state.primitive_restart) = (self.topology, self.primitive_restart);
        (state.rasterizer_discard, state.depth_bias) = (self.rasterizer_discard, self.biases_depth);
        (state.cull_mode, state.front_face) = (self.cull_mode, self.front_face);
        state.depth_stencil = DepthStencilState {
            depth_test: self.tests_depth.then_some(self.depth_compare),
            depth_write: self.tests_depth && self.writes_depth,
            depth_bounds: self.bounds_depth,
            stencil: self.tests_stencil.then_some(self.stencil_ops),
        };
        state.logic_op = state.logic_op.and(Some(self.logic_op));
        for (_, color) in (0..32).zip(&mut state.colors).filter(|(i, _)| self.unwritten_colors >> i & 1 != 0) {
            *color = Default::default();
        }
    }
}

/// All the settings.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The numbers, with the first viewport.
    pub values: DynamicValues,
    /// What shapes code.
    pub switches: Switches,
    pub(crate) viewport_count: u8,
    pub(crate) more_viewports: [(vk::Viewport, vk::Rect2D); MAX_VIEWPORTS - 1],
    pub(crate) strides: [u32; MAX_VERTEX_BUFFERS],
}

impl Default for Settings {
    fn default() -> Self {
        Self::from(DynamicValues { line_width: 1.0, ..Default::default() })
    }
}

impl From<DynamicValues> for Settings {
    fn from(values: DynamicValues) -> Self {
        let (switches, more_viewports, strides) = Default::default();
        Self { values, switches, viewport_count: 1, more_viewports, strides }
    }
}

fn faces<T>(named: vk::StencilFaceFlags, both: &mut [T; 2]) -> impl Iterator<Item = &mut T> {
    let faces = [vk::StencilFaceFlags::FRONT, vk::StencilFaceFlags::BACK].into_iter().zip(both);
    faces.filter(move |face| named.contains(face.0)).map(|face| face.1)
}

impl DynamicValue {
    /// Fails if it names a viewport or a vertex buffer that cannot exist.
    #[inline]
    pub fn check(self) -> Result<Self> {
        let (what, count, limit) = match self {
            Self::Viewport(index, _) | Self::Scissor(index, _) => ("viewports", usize::from(index) + 1, MAX_VIEWPORTS),
            Self::ViewportCount(count) => ("viewports", count.into(), MAX_VIEWPORTS),
            Self::Stride(binding, _) => ("vertex buffers", usize::from(binding) + 1, MAX_VERTEX_BUFFERS),
            _ => return Ok(self),
        };
        if count <= limit { Ok(self) } else { super::invalid(format!("more than {limit} {what}")) }
    }
}

impl Settings {
    /// Takes a value that has passed [`DynamicValue::check`].
    pub fn set(&mut self, value: DynamicValue) {
        use DynamicValue::*;
        let Self { values, switches, .. } = self;
        match value {
            Viewport(0, viewport) => values.viewport = viewport,
            Viewport(index, viewport) => self.more_viewports[usize::from(index) - 1].0 = viewport,
            Scissor(0, scissor) => values.scissor = scissor,
            Scissor(index, scissor) => self.more_viewports[usize::from(index) - 1].1 = scissor,
            ViewportCount(count) => self.viewport_count = count.max(1),
            LineWidth(width) => values.line_width = width,
            LineStipple(stipple) => values.line_stipple = stipple,
            DepthBias(bias) => values.depth_bias = bias,
            DepthBounds(bounds) => values.depth_bounds = bounds,
            BlendConstants(color) => values.blend_constants = color,
            StencilCompareMask(named, mask) => faces(named, &mut values.stencil).for_each(|f| f.compare_mask = mask),
            StencilWriteMask(named, mask) => faces(named, &mut values.stencil).for_each(|f| f.write_mask = mask),
            StencilReference(named, value) => faces(named, &mut values.stencil).for_each(|f| f.reference = value),
            StencilOps(named, ops) => faces(named, &mut switches.stencil_ops).for_each(|face| *face = ops),
            Stride(binding, stride) => self.strides[usize::from(binding)] = stride,
            Topology(topology) => switches.topology = topology,
            PrimitiveRestart(on) => switches.primitive_restart = on,
            RasterizerDiscard(on) => switches.rasterizer_discard = on,
            CullMode(mode) => switches.cull_mode = mode,
            FrontFace(face) => switches.front_face = face,
            BiasesDepth(on) => switches.biases_depth = on,
            TestsDepth(on) => switches.tests_depth = on,
            WritesDepth(on) => switches.writes_depth = on,
            DepthCompare(op) => switches.depth_compare = op,
            BoundsDepth(on) => switches.bounds_depth = on,
            TestsStencil(on) => switches.tests_stencil = on,
            LogicOp(op) => switches.logic_op = op,
            UnwrittenColors(bits) => switches.unwritten_colors = bits,
        }
    }
}

/// The states that a pipeline leaves to commands. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DynamicStates(u64);

/// Each state with the fields that it covers. Those with none are applied by the pipeline itself.
macro_rules! states {
    (values { $($value:ident: $($number:expr),*;)* } switches { $($switch:ident: $($field:ident)?;)* }) => {
        impl DynamicStates {
            const ALL: &[vk::DynamicState] = &[$(vk::DynamicState::$value,)* $(vk::DynamicState::$switch,)*];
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
        VIEWPORT: copy!(viewport);
        VIEWPORT_WITH_COUNT: copy!(viewport);
        SCISSOR: copy!(scissor);
        SCISSOR_WITH_COUNT: copy!(scissor);
        LINE_WIDTH: copy!(line_width);
        LINE_STIPPLE_KHR: copy!(line_stipple);
        DEPTH_BIAS: copy!(depth_bias);
        DEPTH_BOUNDS: copy!(depth_bounds);
        BLEND_CONSTANTS: copy!(blend_constants);
        STENCIL_COMPARE_MASK: copy!(both.compare_mask);
        STENCIL_WRITE_MASK: copy!(both.write_mask);
        STENCIL_REFERENCE: copy!(both.reference);
    }
    switches {
        VERTEX_INPUT_EXT: ;
        VERTEX_INPUT_BINDING_STRIDE: ;
        PRIMITIVE_TOPOLOGY: topology;
        PRIMITIVE_RESTART_ENABLE: primitive_restart;
        RASTERIZER_DISCARD_ENABLE: rasterizer_discard;
        CULL_MODE: cull_mode;
        FRONT_FACE: front_face;
        DEPTH_BIAS_ENABLE: biases_depth;
        DEPTH_TEST_ENABLE: tests_depth;
        DEPTH_WRITE_ENABLE: writes_depth;
        DEPTH_COMPARE_OP: depth_compare;
        DEPTH_BOUNDS_TEST_ENABLE: bounds_depth;
        STENCIL_TEST_ENABLE: tests_stencil;
        STENCIL_OP: stencil_ops;
        LOGIC_OP_EXT: logic_op;
        COLOR_WRITE_ENABLE_EXT: unwritten_colors;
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
    use vk::DynamicState as State;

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

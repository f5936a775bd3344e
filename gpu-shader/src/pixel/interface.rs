//! What the registers and slots of a [`PixelShader`](super::PixelShader) stand for.

use super::{Interpolation, Scalar};
use crate::ir::{self, Builtin, StageOp};

/// The slot of the constant buffer that holds the push constants.
pub const PUSH_CONSTANTS: u32 = u32::MAX;

/// The slot of a binding below 65,536 in a descriptor set. In set 0 it is the binding itself.
pub const fn slot(set: u32, binding: u32) -> u32 {
    set << 16 | binding
}

/// What an input register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// An output of the vertex shader.
    Varying {
        /// Its location.
        location: u32,
        /// How many components it has, 1 to 4.
        components: u32,
        /// Their type.
        scalar: Scalar,
        /// How it changes across a primitive.
        interpolation: Interpolation,
    },
    /// The fragment's x and y in pixels, its depth, and 1/w.
    Position,
    /// In component 0, non-zero for a front face.
    FrontFacing,
    /// The position inside a point.
    PointCoord,
    /// In component 0, the covered samples.
    SampleMask,
}

impl Input {
    /// What the IR asks for to get each component.
    pub(super) fn components(self) -> Vec<StageOp> {
        match self {
            Self::Varying { location, components, .. } => {
                (0..components).map(|i| StageOp::Input((4 * location + i) as u8)).collect()
            }
            Self::Position => (0..4).map(|i| StageOp::Builtin(Builtin::FragCoord(i))).collect(),
            Self::FrontFacing => vec![StageOp::Builtin(Builtin::FrontFacing)],
            Self::PointCoord => (0..2).map(|i| StageOp::Builtin(Builtin::PointCoord(i))).collect(),
            Self::SampleMask => vec![StageOp::Builtin(Builtin::SampleMask)],
        }
    }

    /// Whether it is floats that change from pixel to pixel.
    pub(super) fn has_derivative(self) -> bool {
        !matches!(self, Self::Varying { interpolation: Interpolation::Flat, .. } | Self::FrontFacing | Self::SampleMask)
    }
}

/// What an output register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// The value for a colour attachment.
    Color {
        /// Which attachment.
        location: u32,
        /// The type of its components.
        scalar: Scalar,
    },
    /// In component 0, the fragment's depth.
    Depth,
    /// In component 0, the samples that stay covered.
    SampleMask,
}

impl Output {
    /// What the IR writes to give each component.
    pub(super) fn components(self) -> Vec<ir::Output> {
        match self {
            Self::Color { location, .. } => (0..4).map(|i| ir::Output::Slot((4 * location + i) as u8)).collect(),
            Self::Depth => vec![ir::Output::Depth],
            Self::SampleMask => vec![ir::Output::SampleMask],
        }
    }
}

/// The registers and resources of a shader. Each call of a builder method adds one, after those that are there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Interface {
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    constant_buffers: Vec<(u32, u32)>,
    textures: Vec<u32>,
    samplers: Vec<u32>,
}

impl Interface {
    /// No inputs, outputs or resources.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an input register.
    pub fn input(mut self, input: Input) -> Self {
        self.inputs.push(input);
        self
    }

    /// Adds an input register for floats that are interpolated with perspective.
    pub fn varying(self, location: u32, components: u32) -> Self {
        self.input(Input::Varying {
            location,
            components,
            scalar: Scalar::Float,
            interpolation: Interpolation::Perspective,
        })
    }

    /// Adds an output register.
    pub fn output(mut self, output: Output) -> Self {
        self.outputs.push(output);
        self
    }

    /// Adds an output register for a colour of floats.
    pub fn color(self, location: u32) -> Self {
        self.output(Output::Color { location, scalar: Scalar::Float })
    }

    /// Adds a buffer of at least this many rows.
    pub fn constant_buffer(mut self, slot: u32, rows: u32) -> Self {
        self.constant_buffers.push((slot, rows));
        self
    }

    /// Adds a texture.
    pub fn texture(mut self, slot: u32) -> Self {
        self.textures.push(slot);
        self
    }

    /// Adds a sampler. An image that is bound with its sampler has both in one slot.
    pub fn sampler(mut self, slot: u32) -> Self {
        self.samplers.push(slot);
        self
    }

    /// What each input register holds.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// What each output register holds.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The slot and the size in rows of each buffer.
    pub fn constant_buffers(&self) -> &[(u32, u32)] {
        &self.constant_buffers
    }

    /// The slots of the textures.
    pub fn textures(&self) -> &[u32] {
        &self.textures
    }

    /// The slots of the samplers.
    pub fn samplers(&self) -> &[u32] {
        &self.samplers
    }
}

//! Fragment shaders as Rust sees them: run one with no pipeline, as a unit test would, or write one and draw with it.
//!
//! Everything passes in [`Register`]s. This view is an adapter: pipelines call compiled shaders on whole vectors.

mod exchange;
mod host;
mod interface;
mod lockstep;
mod program;
mod request;

pub use crate::interface::{Interpolation, Scalar};
pub(crate) use host::Host;
pub use interface::{Input, Interface, Output, PUSH_CONSTANTS, slot};
pub use program::ProgramShader;
pub use request::{SampleKind, SampleRequest, Sampler};

use gpu_core::{Error, Result};
use std::fmt::Debug;

/// The raw bits of four components.
pub type Register = [u32; 4];
/// A constant buffer's slot, and its rows.
pub type ConstantBuffer<'a> = (u32, &'a [Register]);
/// How an input register changes along x and along y, as the bits of floats.
pub type Derivative = [Register; 2];

/// What one invocation did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Execution {
    /// A register for each of [`Interface::outputs`]. They mean nothing if it was discarded.
    pub outputs: Vec<Register>,
    /// Whether it was discarded.
    pub discarded: bool,
    /// How many instructions it took. The count may change from one release to the next.
    pub instructions: u64,
    /// How many requests it made of the [`Sampler`].
    pub samples: u64,
}

impl Execution {
    /// An invocation that gave these outputs.
    pub fn new(outputs: impl Into<Vec<Register>>) -> Self {
        Self { outputs: outputs.into(), ..Self::default() }
    }

    /// An invocation that was discarded.
    pub fn discard() -> Self {
        Self { discarded: true, ..Self::default() }
    }
}

/// A fragment shader.
pub trait PixelShader: Debug + Sync {
    /// The varyings and resources.
    fn interface(&self) -> &Interface;

    /// How many input registers a run needs.
    fn input_count(&self) -> usize {
        self.interface().inputs().len()
    }

    /// The slot, and the size in rows, of each buffer that is read.
    fn constant_buffers(&self) -> &[(u32, u32)] {
        self.interface().constant_buffers()
    }

    /// The slots of the textures in use.
    fn textures(&self) -> &[u32] {
        self.interface().textures()
    }

    /// The slots of the samplers in use.
    fn samplers(&self) -> &[u32] {
        self.interface().samplers()
    }

    /// Runs one invocation. A missing input or buffer is an error, with no partial output.
    fn execute(&self, inputs: &[Register], buffers: &[ConstantBuffer], sampler: &mut dyn Sampler) -> Result<Execution>;

    /// Runs one invocation, given the derivative of each input register. By default they are ignored.
    fn execute_with_derivatives(
        &self,
        inputs: &[Register],
        derivatives: &[Derivative],
        buffers: &[ConstantBuffer],
        sampler: &mut dyn Sampler,
    ) -> Result<Execution> {
        let _ = derivatives;
        self.execute(inputs, buffers, sampler)
    }

    /// Runs many invocations that share their derivatives. By default they run one after another.
    ///
    /// `each` gets every index and result in order, equal to what that invocation gives alone. On failure the first
    /// failing index is returned, after `each` has had all before it. Only the order of sampler calls is free.
    fn execute_lanes(
        &self,
        inputs: &[&[Register]],
        derivatives: &[Derivative],
        buffers: &[ConstantBuffer],
        sampler: &mut dyn Sampler,
        each: &mut dyn FnMut(usize, &Execution),
    ) -> std::result::Result<(), (usize, Error)> {
        inputs.iter().enumerate().try_for_each(|(index, inputs)| {
            let execution = self.execute_with_derivatives(inputs, derivatives, buffers, sampler);
            execution.map(|execution| each(index, &execution)).map_err(|error| (index, error))
        })
    }

    /// Runs a 2x2 quad, lanes 0 and 1 on top, with derivatives from the quad itself. By default it refuses.
    fn execute_quad(
        &self,
        inputs: [&[Register]; 4],
        buffers: &[ConstantBuffer],
        sampler: &mut dyn Sampler,
    ) -> Result<[Execution; 4]> {
        let _ = (inputs, buffers, sampler);
        Err(Error::Unsupported("running this shader on a quad".into()))
    }
}

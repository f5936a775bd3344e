//! A fragment shader as Rust sees it.

use super::interface::Interface;
use super::registers::{ConstantBuffer, Derivative, Execution, Register};
use super::request::Sampler;
use gpu_core::{Error, Result};
use std::fmt::Debug;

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

//! Fragment shaders as Rust sees them: run one with no pipeline, as a unit test would, or write one and draw with it.
//!
//! Everything passes in [`Register`]s. This view is an adapter: pipelines call compiled shaders on whole vectors.

mod exchange;
pub(crate) mod host;
mod interface;
mod lockstep;
mod program;
mod registers;
mod request;
mod shader;
mod stage;

pub use crate::interface::{Interpolation, Scalar};
pub use interface::{Input, Interface, Output, PUSH_CONSTANTS, slot};
pub use program::ProgramShader;
pub use registers::{ConstantBuffer, Derivative, Execution, Register, from_register, to_register};
pub use request::{SampleKind, SampleRequest, Sampler};
pub use shader::PixelShader;

//! Reads OpenCL-flavoured SPIR-V. A kernel becomes a compute shader, once for each [`Variant`] of its dispatch.
//!
//! The reader of shaders does all that the two flavours share. Nothing there calls in here, so the linker drops this
//! module from a program that runs no kernel.

mod builtins;
mod checks;
mod conversions;
mod declarations;
mod flow;
mod groups;
mod integers;
mod layout;
mod memory;
mod opencl;
mod printf;
mod program;
mod reals;
mod signature;
mod state;
mod uses;
mod variables;
mod vectors;

pub use crate::passes::kernel::spaces::{BUFFER_ADDRESSES, FIRST_BUFFER_ELEMENT, MAX_LOCAL_BYTES};
pub use builtins::RangeValues;
pub use program::{Compiled, Program};
pub use signature::{Parameter, ParameterKind, Signature};
pub use state::Variant;

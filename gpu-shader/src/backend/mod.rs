//! The back ends, behind one boundary: a [`Routine`] is a linked function made ready to call.

#[cfg(all(has_jit, target_arch = "aarch64"))]
mod arm;
mod call;
mod frame;
mod interpreter;
mod library;
#[cfg(has_jit)]
mod native;
mod pulse;
mod routine;
mod style;
#[cfg(all(has_jit, target_arch = "x86_64"))]
mod x86;

pub use frame::Frame;
pub use library::Library;
pub use pulse::Pulse;
pub use routine::{Backend, Options, Routine, Scratch};
pub use style::Style;

use routine::Code;

/// The target of this CPU.
#[cfg(all(has_jit, target_arch = "aarch64"))]
type Host = arm::Arm;
#[cfg(all(has_jit, target_arch = "x86_64"))]
type Host = x86::X86;

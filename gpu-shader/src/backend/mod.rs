//! The back ends, behind one boundary: a [`Routine`] is a linked function made ready to call.

mod call;
mod frame;
mod interpreter;
mod library;
#[cfg(all(target_arch = "x86_64", unix))]
mod native;
mod pulse;
mod routine;
mod style;
#[cfg(all(target_arch = "x86_64", unix))]
mod x86;

pub use frame::Frame;
pub use library::Library;
pub use pulse::Pulse;
pub use routine::{Backend, Options, Routine, Scratch};
pub use style::Style;

use routine::Code;

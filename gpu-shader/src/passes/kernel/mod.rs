//! The passes that make a compute shader of a kernel.
//!
//! Private variables that are only reached at constant offsets become IR variables. That can show the origin of the
//! pointers which they held, and let loops unroll. Then each access gets its memory.

mod origins;
mod private;
mod promote;
mod resolve;
mod rewriting;
pub mod spaces;

pub(super) use promote::promote_variables;
pub(super) use resolve::resolve_pointers;

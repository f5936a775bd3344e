//! The intermediate representation: typed SSA with structured control flow, in one flat list. It knows no CPU.
//!
//! - A value has a [`Type`], and holds one of that type for each lane of a subgroup; a pointer is one for all lanes.
//! - Every operation but a store or an atomic runs on all lanes, active or not, and cannot fault.
//! - `If`, `Scope` and `Loop` open a construct and `End` closes it. A `Loop` repeats at its `End`, and is left by a
//!   `Break` to a `Scope` around it.
//! - Variables carry words and masks across constructs. In *phi form*, which `simplify` gives, a value is used only
//!   inside the construct that defines it, and each variable is a phi: one `Get` right after a join, and one `Set` on
//!   each edge to it.
//! - Before `predicate`, lanes take their own paths. After it, masks are explicit and every branch is uniform.

mod access;
mod alu;
mod arithmetic;
mod builder;
mod double;
mod double_words;
mod facts;
mod flow;
mod fold;
mod function;
mod image;
mod lanes;
mod memory;
mod op;
mod parse;
mod print;
mod requests;
mod stage;
mod types;
mod typing;
mod validate;

pub use access::Address;
pub use alu::{Binary, Fused, Unary};
pub use builder::{Builder, Operand};
pub use double::Double;
pub(crate) use facts::Facts;
pub(crate) use function::MAX_RESULTS;
pub use function::{Family, Function, Inst, MAX_INSTRUCTIONS, MAX_PRIVATE_BYTES, Origin, Storage};
pub use image::{Dim, ImageKind, ImageOp, Lod};
pub use lanes::{ALL_LANES, LANES, Lanes, QUAD_LANES, ROW_BYTES, TRUE, WORD_BYTES};
pub(crate) use lanes::{ballot, first_lane, word_offsets};
pub use memory::{Atomic, AtomicOp, Memory, Ordering, UNCHECKED};
pub use op::{HostFunction, Local, Odds, Op, Signal, Value, Var};
pub use requests::ImageArgs;
pub use stage::{Array, Builtin, Carried, Fetched, Output, STARTS_STRIP, Shared, StageOp};
pub use types::Type;
pub use validate::validate;

//! The sizes past which a module is refused. Those of workgroups, locations and stages are in [`gpu_core::limits`].

pub use crate::ir::{MAX_INSTRUCTIONS, MAX_PRIVATE_BYTES};

/// Words in a module.
pub const MAX_MODULE_WORDS: usize = 1 << 22;
/// The bound on ids, which is SPIR-V's own universal limit.
pub const MAX_ID_BOUND: u32 = (1 << 22) - 1;
/// Types inside one another.
pub const MAX_TYPE_DEPTH: u32 = 64;
/// IR constructs open at once. A call takes one, a selection three, a loop four and a switch three
/// and one for each case that another falls into.
pub const MAX_CONTROL_DEPTH: usize = 4096;
/// Words in one value that is no constant.
pub const MAX_VALUE_WORDS: u32 = 1 << 14;
/// Words in all constants. A word counts again in each composite around it, and in each table that holds it.
pub const MAX_CONSTANT_WORDS: usize = 8 * MAX_MODULE_WORDS;
/// Operands read and words produced once all calls are inlined. This bounds the time of code that folds away.
pub const MAX_STEPS: usize = 1 << 23;
/// Resource variables that one entry point uses.
pub const MAX_BINDINGS: usize = 4096;
/// Bytes behind the workgroup memory of a shader. Outside blocks even an 8-bit number takes a word, which is quicker.
pub const MAX_WORKGROUP_FOOTPRINT: u32 = 4 * gpu_core::limits::MAX_WORKGROUP_BYTES;
/// The highest number of a set. Few can be bound, but a mapping to a descriptor heap may name any.
pub const MAX_SET_NUMBER: u32 = u16::MAX as u32;

//! The sizes past which a module is refused. Those of workgroups, locations and stages are in [`gpu_core::limits`].

/// Words in a module.
pub const MAX_MODULE_WORDS: usize = 1 << 22;
/// The bound on ids, which is SPIR-V's own universal limit.
pub const MAX_ID_BOUND: u32 = (1 << 22) - 1;
/// Types inside one another.
pub const MAX_TYPE_DEPTH: u32 = 64;
/// IR constructs open at once. A call takes one, a selection three, a loop four and a switch three
/// and one for each case that another falls into.
pub const MAX_CONTROL_DEPTH: usize = 4096;
/// Words in one value.
pub const MAX_VALUE_WORDS: u32 = 1 << 14;
/// IR instructions once all calls are inlined.
pub const MAX_IR_INSTRUCTIONS: usize = 1 << 20;
/// Operands read and words produced once all calls are inlined. This bounds the time of code that folds away.
pub const MAX_STEPS: usize = 1 << 23;
/// Bytes of private memory for one invocation.
pub const MAX_PRIVATE_BYTES: u32 = 1 << 16;
/// Resource variables that one entry point uses.
pub const MAX_BINDINGS: usize = 4096;
/// Bytes behind the workgroup memory of a shader. Outside blocks even an 8-bit number takes a word, which is quicker.
pub const MAX_WORKGROUP_FOOTPRINT: u32 = 4 * gpu_core::limits::MAX_WORKGROUP_BYTES;

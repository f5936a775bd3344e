//! Reads one entry point of a SPIR-V module into the IR.
//!
//! - Composites become lists of words and every call is inlined. Pointers and images stay symbolic until an access.
//! - Any input gives valid IR or an error. Operands are checked as far as that needs: this is no full validator.
//! - Only types are walked recursively, and every step counts against a limit.

/// Returns `Error::Invalid` with this cause.
macro_rules! invalid {
    ($($cause:tt)+) => { return Err(gpu_core::Error::Invalid(format!($($cause)+))) };
}

/// Returns `Error::Unsupported` with this name.
macro_rules! unsupported {
    ($($name:tt)+) => { return Err(gpu_core::Error::Unsupported(format!($($name)+))) };
}

/// Returns `Error::Invalid` unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($cause:tt)+) => { if !$condition { invalid!($($cause)+) } };
}

mod access;
mod addresses;
mod arithmetic;
mod atomic;
mod bounds;
mod budget;
mod builtins;
mod cells;
mod chains;
mod checks;
mod clock;
mod composite;
mod constant_names;
mod control;
mod conversions;
mod cooperative;
mod declarations;
mod decorations;
mod discards;
mod emit;
mod emitter;
mod entry;
mod float_modes;
mod floats;
mod functions;
mod glsl;
mod half_atomic;
mod handles;
mod heaps;
mod image;
mod instructions;
mod items;
pub mod kernel;
mod layout;
pub mod limits;
mod locals;
mod mesh;
mod modes;
mod module;
mod numbers;
mod opcodes;
mod operands;
mod parse;
mod pieces;
mod pointer;
mod pool;
mod ports;
mod ray_query;
mod ray_stages;
mod rays;
mod records;
mod reports;
mod sites;
mod source;
mod state;
mod subgroup;
mod type_declarations;
mod types;
mod untyped;
mod usage;
mod variables;
mod varyings;
mod words;
mod workgroup;

pub use bounds::Bounds;
pub use constant_names::named_constants;
pub(crate) use entry::translate;
pub use entry::{read, read_with};

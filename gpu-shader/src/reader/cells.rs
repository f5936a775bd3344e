//! Variables that are not in memory.

use super::pointer::Region;
use crate::ir::{Array, Local, Output, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::BuiltIn;

/// One word of a variable that is not in memory.
#[derive(Clone, Copy)]
pub(super) enum Cell {
    Local(Var),
    Input(u8),
    /// A component of a built-in input.
    Builtin(BuiltIn, u32),
    Output {
        var: Var,
        output: Output,
        is_stored: bool,
    },
    /// A word of the record that the pointer has picked.
    Record(Array, Output),
    /// A built-in output that may be declared but not used.
    Unsupported(BuiltIn),
}

#[derive(Default)]
pub(super) struct Locals {
    /// The array of each variable. Without recursion, all calls of a function can share it.
    pub(super) arrays: FxHashMap<(u32, u32), Local>,
    pub(super) words: u32,
    /// The table of each constant, by its first word and its size.
    pub(super) tables: FxHashMap<(u32, u32), Region>,
    /// The variables that stand for a table, whose only store therefore has nothing to do.
    pub(super) table_variables: FxHashSet<u32>,
}

impl Locals {
    pub fn is_table(&self, id: u32) -> bool {
        self.table_variables.contains(&id)
    }
}

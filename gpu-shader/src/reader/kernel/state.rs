//! What is known while a kernel is translated.

use super::{layout, uses};
use crate::passes::kernel::spaces;
use crate::reader::parse::Instruction;
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub(super) constants: Vec<u8>,
    pub globals: Vec<u8>,
    pub global_names: Vec<(String, Range<u32>)>,
    /// The constants that are too large to be values, and can only fill variables.
    pub(super) tables: FxHashMap<u32, Instruction<'a>>,
}

/// All that shapes the code of one dispatch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The size of a work-group.
    pub local_size: [u32; 3],
    /// For each parameter: the bytes of local memory, or the address of a buffer. That is zero for null, and else in
    /// [`BUFFER_ADDRESSES`] and a multiple of 256. With 32-bit pointers, buffers must not overlap there.
    pub arguments: Vec<u32>,
    /// Whether buffers with different addresses share memory.
    pub has_overlap: bool,
    /// Whether the last work-groups reach past the range, so that some of their work-items must not run.
    pub is_ragged: bool,
    /// Whether an id or a size may pass 31 bits.
    pub is_far: bool,
}

/// What is known while a kernel is translated, beside what the [`Reader`] knows.
#[derive(Default)]
pub(super) struct Kernel<'a> {
    pub(super) map: spaces::Map,
    pub(super) layouts: layout::Layouts,
    pub(super) scope: Scope<'a>,
    pub(super) uses: uses::Uses,
    /// The private variable behind each id. Without recursion, all calls of a function can share it.
    pub(super) variables: rustc_hash::FxHashMap<u32, u32>,
    /// Where in local memory the subgroups exchange words.
    pub(super) exchange: Option<u32>,
    pub(super) rows: crate::math::precise::Rows,
}

//! The address space that each step of compiling may take. A step asks for it first, so that a process that has run
//! out gets an error and does not abort.
//!
//! Compiling was measured at 0.75 KiB for each instruction, and at 1.6 KiB on a thread for which glibc had no room to
//! make a heap, and so gave a page to each allocation. Linking took 0.4 KiB. The figures here leave a margin over those.

use gpu_core::{Result, room};

/// What any step may take, whatever its size.
const BASE_BYTES: usize = 1 << 20;
/// For each word of SPIR-V that is sorted into declarations and blocks.
const BYTES_FOR_A_WORD: usize = 128;
/// For the tables that have an entry for every id, used or not.
const BYTES_FOR_AN_ID: usize = 32;
/// For each instruction that is built and simplified.
const BYTES_TO_BUILD: usize = 1 << 10;
/// For each instruction of a routine, from its passes to its machine code.
const BYTES_TO_COMPILE: usize = 4 << 10;

/// For sorting a module of this many words, whose ids are below `id_bound`.
pub(crate) fn require_to_parse(words: usize, id_bound: u32) -> Result<()> {
    room::require(BASE_BYTES + words * BYTES_FOR_A_WORD + id_bound as usize * BYTES_FOR_AN_ID)
}

/// For a constant of this many words, in lists that may double. A small one is covered by what every step asks for.
pub(crate) fn require_for_constant(words: usize) -> Result<()> {
    let bytes = 4 * words * size_of::<u32>();
    if bytes < BASE_BYTES { Ok(()) } else { room::require(bytes) }
}

/// For building and simplifying a function of this many instructions.
pub(crate) fn require_to_build(instructions: usize) -> Result<()> {
    room::require(BASE_BYTES + instructions * BYTES_TO_BUILD)
}

/// For making a routine of a linked function of this many instructions.
pub(crate) fn require_to_compile(instructions: usize) -> Result<()> {
    room::require(BASE_BYTES + instructions * BYTES_TO_COMPILE)
}

//! The address space that each step of compiling may take. A step asks for it first, so that a process that has run
//! out gets an error and does not abort.
//!
//! The figures are about twice the most that was measured under `ulimit -v`, where glibc may give a page to each
//! allocation of a thread.

use crate::Shader;
use crate::ir::{ImageArgs, Op, StageOp};
use crate::routine::resources::TextureClasses;
use crate::shader::TextureUse;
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
/// The instructions of fixed function around a shader, and those of one image instruction for one class.
const FIXED_INSTRUCTIONS: usize = 2048;
const IMAGE_INSTRUCTIONS: usize = 512;

/// For sorting a module of this many words, whose ids are below `id_bound`.
pub(crate) fn require_to_parse(words: usize, id_bound: u32) -> Result<()> {
    room::require(BASE_BYTES + words * BYTES_FOR_A_WORD + id_bound as usize * BYTES_FOR_AN_ID)
}

/// For building and simplifying a function of this many instructions.
pub(crate) fn require_to_build(instructions: usize) -> Result<()> {
    room::require(BASE_BYTES + instructions * BYTES_TO_BUILD)
}

/// For making a routine of a linked function of this many instructions.
pub(crate) fn require_to_compile(instructions: usize) -> Result<()> {
    room::require(BASE_BYTES + instructions * BYTES_TO_COMPILE)
}

/// For linking `shader` into a routine, where each image instruction is expanded for every class that it can meet.
pub fn require_to_link(shader: &Shader, classes: &TextureClasses) -> Result<()> {
    let function = &shader.0.function;
    let mut instructions = FIXED_INSTRUCTIONS + function.insts.len();
    for inst in &function.insts {
        if let Op::Stage(StageOp::Image(op)) = inst.op {
            let texture = TextureUse::of(function, op, &ImageArgs::from_slice(&inst.args));
            instructions += IMAGE_INSTRUCTIONS * classes.of(shader, texture).len();
        }
    }
    require_to_build(instructions)
}

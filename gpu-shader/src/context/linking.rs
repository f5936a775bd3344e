//! The address space that linking a shader may take.

use crate::Shader;
use crate::ir::{ImageArgs, Op, StageOp};
use crate::room::require_to_build;
use crate::routine::resources::TextureClasses;
use crate::shader::TextureUse;
use gpu_core::Result;

/// The instructions of fixed function around a shader, and those of one image instruction for one class.
pub(crate) const FIXED_INSTRUCTIONS: usize = 2048;

pub(crate) const IMAGE_INSTRUCTIONS: usize = 512;

/// Those around a call of a shared function.
pub(crate) const CALL_INSTRUCTIONS: usize = 64;

/// For linking `shader` into a routine, where each image instruction is expanded for every class that it can meet.
pub fn require_to_link(shader: &Shader, classes: &TextureClasses) -> Result<()> {
    let function = &shader.0.function;
    let mut instructions = FIXED_INSTRUCTIONS + function.insts.len();
    for inst in &function.insts {
        if let Op::Stage(StageOp::Image(op)) = inst.op {
            let texture = TextureUse::of(function, op, &ImageArgs::from_slice(&inst.args));
            instructions += IMAGE_INSTRUCTIONS * classes.of(shader, texture).len() + CALL_INSTRUCTIONS;
        }
    }
    require_to_build(instructions)
}

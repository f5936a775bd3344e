//! What a geometry shader has emitted so far.

use super::cells::Cell;
use crate::ir;
use crate::ir::{Builder, Function, Inst, Output, STARTS_STRIP, StageOp, Var};
use gpu_core::limits::MAX_STREAMS;

/// How far a geometry shader has come.
pub(super) struct Emitter {
    pub(super) emitted: Var,
    /// For each stream, the tag of its next vertex.
    pub(super) tags: [Var; MAX_STREAMS],
    /// The shader's outputs.
    pub(super) outputs: Vec<(Output, Var)>,
}

impl Emitter {
    pub fn new(b: &Builder, cells: &[Cell]) -> Self {
        let output =
            |cell: &Cell| if let Cell::Output { output, var, .. } = *cell { Some((output, var)) } else { None };
        let tags = std::array::from_fn(|stream| b.var(STARTS_STRIP | stream as u32));
        Self { emitted: b.var(0), tags, outputs: cells.iter().filter_map(output).collect() }
    }

    pub fn finish(&self, b: &Builder) {
        b.stage(StageOp::Output(Output::Emitted), &[b.get(self.emitted)]);
    }
}

/// Removes the outputs that the shader never stores to, which is not yet known where a vertex is emitted.
pub(super) fn drop_unstored_outputs(function: &mut Function, cells: &[Cell]) {
    let unstored = |cell: &Cell| match *cell {
        Cell::Output { output, is_stored: false, .. } => Some(ir::Op::Stage(StageOp::Output(output))),
        _ => None,
    };
    let unstored: rustc_hash::FxHashSet<ir::Op> = cells.iter().filter_map(unstored).collect();
    for inst in function.insts.iter_mut().filter(|inst| unstored.contains(&inst.op)) {
        *inst = Inst::bare(ir::Op::Nop);
    }
}

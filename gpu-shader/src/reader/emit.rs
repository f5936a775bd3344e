//! The instructions by which a geometry shader emits its vertices.

use super::Reader;
use super::parse::Instruction;
use super::variables::Cell;
use crate::interface::Stage;
use crate::ir::{self, Builder, Function, Inst, Output, StageOp, Var};
use crate::routine::geometry::STARTS_STRIP;
use gpu_core::Result;
use gpu_core::limits::MAX_STREAMS;
use spirv::Op;

/// How far a geometry shader has come.
pub(super) struct Emitter {
    emitted: Var,
    /// For each stream, the tag of its next vertex.
    tags: [Var; MAX_STREAMS],
    /// The shader's outputs.
    outputs: Vec<(Output, Var)>,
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

impl Reader<'_> {
    /// `OpEmitVertex`, `OpEndPrimitive`, and their forms with a stream.
    pub(super) fn emit(&mut self, inst: Instruction) -> Result<()> {
        self.require_stage(Stage::Geometry, "emitting")?;
        let has_stream = matches!(inst.op, Op::EmitStreamVertex | Op::EndStreamPrimitive);
        let stream = if has_stream { self.constant(inst.word(0)?)? } else { 0 };
        ensure!((stream as usize) < MAX_STREAMS, "stream {stream} passes the limit of {MAX_STREAMS} streams");
        let (b, emitter) = (self.b, self.emitter.as_ref().expect("a geometry shader has an emitter"));
        let tag = emitter.tags[stream as usize];
        if matches!(inst.op, Op::EndPrimitive | Op::EndStreamPrimitive) {
            b.set(tag, STARTS_STRIP | stream);
            return Ok(());
        }
        for &(output, var) in &emitter.outputs {
            b.stage(StageOp::Output(output), &[b.get(var)]);
        }
        let position = b.get(emitter.emitted);
        let fits = b.ult(position, self.interface.output_vertices);
        b.stage(StageOp::Emit, &[position, b.and(b.active(), fits), b.get(tag)]);
        b.set(emitter.emitted, b.isub(position, fits));
        b.set(tag, stream);
        self.interface.streams |= 1 << stream;
        self.charge(emitter.outputs.len())
    }
}

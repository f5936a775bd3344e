//! The instructions by which a geometry shader emits its vertices.

use super::parse::Instruction;
use super::state::Reader;
use crate::interface::Stage;
use crate::ir::{STARTS_STRIP, StageOp};
use gpu_core::Result;
use gpu_core::limits::MAX_STREAMS;
use spirv::Op;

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

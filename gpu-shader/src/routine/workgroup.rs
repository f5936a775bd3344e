//! Links a shader that runs in workgroups: a compute, a task or a mesh shader.

use super::link::Linker;
use super::resources::TextureClasses;
use crate::Shader;
use crate::ir::{Builder, Builtin, LANES, Op, StageOp, TRUE, Value, WORD_BYTES};
use std::mem::offset_of;

/// One workgroup.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Workgroup {
    /// The shader's table.
    pub table: *const u8,
    /// Zeroed workgroup memory, padded as a span is.
    pub memory: *mut u8,
    /// Its id.
    pub id: [u32; 3],
    /// The size of the dispatch.
    pub count: [u32; 3],
}

/// Emits `body` for each of `count` subgroups, and gives how many of them a call has to run.
pub(super) fn each_subgroup(b: &Builder, shader: &Shader, count: u32, body: impl FnOnce(Value)) -> u32 {
    let run = |subgroup: Value| body(b.umin(subgroup, count - 1));
    // With barriers each subgroup needs its own frame. Without, a loop lets them share what does not change.
    if shader.0.function.has(|op| op == Op::Barrier) {
        run(b.emit(Op::Subgroup, &[]));
        return count;
    }
    b.repeat(0, count, 1, run);
    1
}

/// What the [`Workgroup`] at `call` has for `op`, if anything.
pub(super) fn answer(b: &Builder, call: Value, subgroup: Value, op: StageOp) -> Option<Value> {
    let component = |offset: usize, axis: u8| b.field(call, offset + usize::from(axis) * WORD_BYTES as usize);
    Some(match op {
        StageOp::Workgroup => b.pointer_field(call, offset_of!(Workgroup, memory)),
        StageOp::Builtin(Builtin::Real) => b.word(TRUE),
        StageOp::Builtin(Builtin::SubgroupId) => subgroup,
        StageOp::Builtin(Builtin::WorkgroupId(axis)) => component(offset_of!(Workgroup, id), axis),
        StageOp::Builtin(Builtin::WorkgroupCount(axis)) => component(offset_of!(Workgroup, count), axis),
        _ => return None,
    })
}

/// The lanes of `subgroup` that are invocations.
pub(super) fn real_lanes(b: &Builder, shader: &Shader, subgroup: Value) -> Value {
    b.ult(b.iadd(b.imul(subgroup, LANES as u32), b.lanes(|lane| lane)), shader.invocations())
}

/// Links `shader` for the [`Workgroup`] at `call`, as [`each_subgroup`] does. `other` answers what that cannot.
pub(super) fn link_workgroup(
    b: &Builder,
    shader: &Shader,
    classes: &TextureClasses,
    call: Value,
    other: impl Fn(StageOp, &[Value]) -> Value,
) -> u32 {
    each_subgroup(b, shader, shader.subgroups(), |subgroup| {
        let linker = Linker { b, shader, table: b.emit(Op::Table, &[]), classes };
        let provide = |op, args: &[Value]| answer(b, call, subgroup, op).unwrap_or_else(|| other(op, args));
        b.when(real_lanes(b, shader, subgroup), || _ = linker.inline(provide));
    })
}

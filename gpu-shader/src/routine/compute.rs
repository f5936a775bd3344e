//! The routine that runs one workgroup.

use super::link::Linker;
use super::resources::TextureClasses;
use crate::ir::{Builder, Builtin, LANES, Op, StageOp, TRUE, Value};
use crate::{Options, Routine, Scratch, Shader};
use gpu_core::Result;
use std::mem::offset_of;
use std::sync::atomic::AtomicBool;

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

/// A compiled compute shader.
pub struct ComputeRoutine {
    routine: Routine,
    subgroups_per_call: u32,
}

/// Emits `body` for each of `count` subgroups, and gives how many of them a call has to run.
pub(super) fn each_subgroup(b: &Builder, shader: &Shader, count: u32, body: impl FnOnce(Value)) -> u32 {
    let run = |subgroup: Value| body(b.umin(subgroup, count - 1));
    // With barriers each subgroup needs its own frame. Without, a loop lets them share what does not change.
    if shader.0.function.insts.iter().any(|inst| inst.op == Op::Barrier) {
        run(b.emit(Op::Subgroup, &[]));
        return count;
    }
    b.repeat(0, count, 1, run);
    1
}

/// Links `shader` for the [`Workgroup`] at `call`, as [`each_subgroup`] does. `other` answers what that cannot.
pub(super) fn link_workgroup(
    b: &Builder,
    shader: &Shader,
    classes: &TextureClasses,
    call: Value,
    other: impl Fn(StageOp, &[Value]) -> Value,
) -> u32 {
    let invocations: u32 = shader.interface().workgroup_size.iter().product();
    each_subgroup(b, shader, invocations.div_ceil(LANES as u32), |subgroup| {
        let index = b.iadd(b.imul(subgroup, LANES as u32), b.lanes(|lane| lane));
        let linker = Linker { b, shader, table: b.pointer_field(call, offset_of!(Workgroup, table)), classes };
        let provide = |op, args: &[Value]| match op {
            StageOp::Workgroup => b.pointer_field(call, offset_of!(Workgroup, memory)),
            StageOp::Builtin(Builtin::Real) => b.word(TRUE),
            StageOp::Builtin(Builtin::SubgroupId) => subgroup,
            StageOp::Builtin(Builtin::WorkgroupId(i)) => b.field(call, offset_of!(Workgroup, id) + 4 * usize::from(i)),
            StageOp::Builtin(Builtin::WorkgroupCount(i)) => {
                b.field(call, offset_of!(Workgroup, count) + 4 * usize::from(i))
            }
            _ => other(op, args),
        };
        b.when(b.ult(index, invocations), || _ = linker.inline(provide));
    })
}

impl ComputeRoutine {
    /// Compiles `shader` for these textures.
    pub fn new(shader: &Shader, classes: &TextureClasses, options: &Options) -> Result<Self> {
        let b = Builder::new();
        let subgroups_per_call = link_workgroup(&b, shader, classes, b.emit(Op::Argument, &[]), |_, _| b.word(0));
        let routine = Routine::new(&b.finish(), &format!("compute shader {}", shader.0.name), options)?;
        Ok(Self { routine, subgroups_per_call })
    }

    /// Runs one workgroup.
    ///
    /// # Safety
    /// The table is the shader's, its resources are live, and its textures have the classes that this was compiled for.
    pub unsafe fn run(&self, workgroup: &Workgroup, scratch: &mut Scratch, stop: &AtomicBool) {
        // SAFETY: the caller's promise.
        unsafe { self.routine.call(std::ptr::from_ref(workgroup).cast(), self.subgroups_per_call, scratch, stop) }
    }
}

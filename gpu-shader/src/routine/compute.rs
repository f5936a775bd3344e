//! The routine that runs one workgroup.

use super::link::Linker;
use super::resources::TextureClasses;
use crate::ir::{Builder, Builtin, LANES, Op, StageOp, TRUE, Value};
use crate::{Options, Routine, Scratch, Shader};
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

impl ComputeRoutine {
    /// Compiles `shader` for these textures.
    pub fn new(shader: &Shader, classes: &TextureClasses, options: &Options) -> Self {
        let b = Builder::new();
        let call = b.emit(Op::Argument, &[]);
        let invocations: u32 = shader.interface().workgroup_size.iter().product();
        let subgroups = invocations.div_ceil(LANES as u32);
        let run_subgroup = |subgroup: Value| {
            let subgroup = b.umin(subgroup, subgroups - 1);
            let index = b.iadd(b.imul(subgroup, LANES as u32), b.lanes(|lane| lane));
            let linker = Linker { b: &b, shader, table: b.pointer_field(call, offset_of!(Workgroup, table)), classes };
            let provide = |op, _: &[Value]| match op {
                StageOp::Workgroup => b.pointer_field(call, offset_of!(Workgroup, memory)),
                StageOp::Builtin(Builtin::Real) => b.word(TRUE),
                StageOp::Builtin(Builtin::SubgroupId) => subgroup,
                StageOp::Builtin(Builtin::WorkgroupId(i)) => {
                    b.field(call, offset_of!(Workgroup, id) + 4 * usize::from(i))
                }
                StageOp::Builtin(Builtin::WorkgroupCount(i)) => {
                    b.field(call, offset_of!(Workgroup, count) + 4 * usize::from(i))
                }
                _ => b.word(0),
            };
            b.when(b.ult(index, invocations), || _ = linker.inline(provide));
        };
        // With barriers each subgroup needs its own frame. Without, a loop lets them share what does not change.
        let has_barriers = shader.0.function.insts.iter().any(|inst| inst.op == Op::Barrier);
        match has_barriers {
            true => run_subgroup(b.emit(Op::Subgroup, &[])),
            false => b.repeat(0, subgroups, 1, run_subgroup),
        }
        let routine = Routine::compile(&b.finish(), &format!("compute shader {}", shader.0.name), options, false);
        Self { routine, subgroups_per_call: if has_barriers { subgroups } else { 1 } }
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

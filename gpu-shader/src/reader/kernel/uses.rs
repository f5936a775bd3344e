//! Looks ahead at a kernel's code, for what must be known when a variable is declared.

use crate::reader::functions::Functions;
use crate::reader::module::Module;
use crate::reader::parse::Instruction;
use rustc_hash::FxHashSet;
use spirv::OpenclStd100Op as Cl;
use spirv::{BuiltIn, Op, OpenclStd100Op};

#[derive(Default)]
pub(super) struct Uses {
    /// The ids that are loaded from or stored to.
    accessed: FxHashSet<u32>,
    /// The ids that are operands in any other way.
    passed: FxHashSet<u32>,
    /// Whether the code can tell how its range is cut into work-groups, other than by local memory.
    pub sees_groups: bool,
}

/// The operands that may be pointers. A literal that is taken for one only makes a variable look busier than it is.
fn operands(inst: Instruction<'_>) -> &[u32] {
    let ends_in_literal = || {
        let op = inst.operands.get(3).copied().and_then(OpenclStd100Op::from_u32);
        op.is_some_and(ends_in_literal)
    };
    let range = match inst.op {
        Op::Store => 1..2,
        Op::CopyMemory | Op::CopyMemorySized => 0..2,
        Op::CompositeInsert => 2..4,
        Op::GenericCastToPtrExplicit => 2..3,
        Op::Variable | Op::SpecConstantOp => 3..usize::MAX,
        Op::ExtInst => 4..inst.operands.len() - usize::from(ends_in_literal()),
        Op::ReturnValue | Op::AtomicStore | Op::AtomicFlagClear => 0..1,
        Op::Load | Op::CompositeExtract | Op::VectorShuffle | Op::LifetimeStart | Op::LifetimeStop => 0..0,
        _ if inst.is_in(Op::LoopMerge, Op::Switch) || inst.is_in(Op::GroupAll, Op::GroupSMax) => 0..0,
        _ => 2..usize::MAX,
    };
    inst.operands.get(range.start..range.end.min(inst.operands.len())).unwrap_or_default()
}

impl Uses {
    pub fn of(module: &Module, functions: &Functions) -> Self {
        let mut uses = Self::default();
        for inst in functions.reachable_code() {
            uses.passed.extend(operands(inst));
            match inst.op {
                Op::Load => uses.accessed.extend(inst.operands.get(2)),
                Op::Store => uses.accessed.extend(inst.operands.first()),
                Op::ControlBarrier => uses.sees_groups = true,
                _ => {
                    uses.sees_groups |= inst.is_in(Op::GroupAsyncCopy, Op::GroupSMax)
                        || inst.is_in(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap);
                }
            }
        }
        for &inst in module.declarations.iter().rev().filter(|inst| !inst.op.is_type()) {
            let Some(&id) = inst.operands.get(1).filter(|&&id| uses.is_used(id)) else { continue };
            if matches!(inst.op, Op::SpecConstantOp | Op::ConstantComposite | Op::SpecConstantComposite) {
                uses.passed.extend(operands(inst));
            }
            uses.sees_groups |= module.decorations.of(id).builtin.is_some_and(|builtin| {
                use BuiltIn::*;
                !matches!(builtin, GlobalInvocationId | GlobalSize | GlobalOffset | GlobalLinearId | WorkDim)
            });
        }
        uses
    }

    pub fn is_used(&self, id: u32) -> bool {
        self.accessed.contains(&id) || self.is_passed(id)
    }

    /// Whether anything is done with the pointer but to load and store through it.
    pub fn is_passed(&self, id: u32) -> bool {
        self.passed.contains(&id)
    }
}

pub(super) fn ends_in_literal(op: Cl) -> bool {
    has_rounding(op) || matches!(op, Cl::vloadn | Cl::vload_halfn | Cl::vloada_halfn)
}

pub(super) fn has_rounding(op: Cl) -> bool {
    matches!(op, Cl::vstore_half_r | Cl::vstore_halfn_r | Cl::vstorea_halfn_r)
}

/// The operand after the result, the set and the instruction's number.
pub(super) const FIRST: usize = 4;

//! Which operations can work in general registers, and which on sixteen lanes.

use crate::ir::{Binary, Function, Inst, Op, Type, Unary};

/// Whether `op` steps a counter, so that a uniform phi which it feeds belongs in a general register.
pub fn counts(op: Op) -> bool {
    use Binary::*;
    matches!(op, Op::Binary(IAdd | ISub | IMul | Shl | Shr | Sar | SMin | SMax | UMin | UMax))
}

pub fn is_only_scalar(inst: &Inst) -> bool {
    inst.ty == Type::Pointer || matches!(inst.op, Op::Ballot | Op::FirstLane | Op::Subgroup)
}

pub fn has_scalar_form(op: Op) -> bool {
    use Binary::*;
    counts(op)
        || matches!(
            op,
            Op::Select | Op::Unary(Unary::IsNegative) | Op::Binary(And | AndNot | Or | Xor | IEq | SLt | ULt)
        )
}

pub fn has_wide_form(function: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::Unary(Unary::MaskToWord) | Op::Binary(Binary::UMulHigh) => false,
        Op::Unary(_) | Op::Binary(_) | Op::Fused(_) | Op::Select => true,
        Op::Permute => function.constant_lanes(inst.args[1]).is_some(),
        _ => false,
    }
}

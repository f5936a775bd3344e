//! The types that each operation takes and gives.

use super::alu::{Binary, Unary};
use super::function::Function;
use super::lanes::TRUE;
use super::op::{Op, Value};
use super::types::Type;
use std::ops::Range;

impl Op {
    /// The arguments whose bits it only moves about, and which may therefore be masks as well as words.
    ///
    /// Inlined in a loop, this becomes a branch on a byte that most operations lack, which valgrind reports.
    #[inline(never)]
    pub(crate) fn passed_on(self) -> Range<usize> {
        match self {
            Op::Binary(Binary::And | Binary::AndNot | Binary::Or | Binary::Xor) => 0..2,
            Op::Select => 1..3,
            Op::Permute => 0..1,
            _ => 0..0,
        }
    }
}

/// Whether it takes only words. Most instructions do.
#[inline]
fn is_arithmetic(op: Op) -> bool {
    !matches!(op, Op::Binary(Binary::And | Binary::AndNot | Binary::Or | Binary::Xor))
        && matches!(op, Op::Binary(_) | Op::Fused(_))
}

impl Function {
    /// Whether `value` is a mask, or a constant that may stand for one.
    pub fn is_mask(&self, value: Value) -> bool {
        match self[value].op {
            Op::Const(word) => word == 0 || word == TRUE,
            Op::Lanes(lanes) => lanes.iter().all(|&word| word == 0 || word == TRUE),
            Op::Undefined => true,
            _ => self[value].ty == Type::Mask,
        }
    }

    /// The type that `op` gives for these arguments.
    #[inline]
    pub fn result_type(&self, op: Op, args: &[Value]) -> Type {
        if is_arithmetic(op) {
            return if matches!(op, Op::Binary(op) if op.compares()) { Type::Mask } else { Type::Word };
        }
        let passed = args.get(op.passed_on()).unwrap_or_default();
        match op {
            _ if !passed.is_empty() => {
                let has_mask = passed.iter().any(|&arg| self[arg].ty == Type::Mask);
                if has_mask && passed.iter().all(|&arg| self.is_mask(arg)) { Type::Mask } else { Type::Word }
            }
            Op::Unary(Unary::IsNegative) | Op::Active => Type::Mask,
            Op::Double(op) => op.result_type(),
            Op::Get(var) => self.var_types[var.index()],
            Op::Argument | Op::Table | Op::Private | Op::Zeroed | Op::Constants(_) => Type::Pointer,
            Op::Zeros | Op::Pointer | Op::Offset | Op::SelectPointer | Op::LoadPointer(_) => Type::Pointer,
            Op::PointerParameter(_) => Type::Pointer,
            Op::Stage(op) if op.is_pointer() => Type::Pointer,
            Op::Atomic(_) | Op::Call { .. } | Op::Stage(_) => Type::Word,
            Op::Nop | Op::Set(_) => Type::Nothing,
            _ if op.has_effect() || op.is_control() => Type::Nothing,
            _ => Type::Word,
        }
    }

    /// The type that `op` takes at `position` when it gives `result`. A call takes a pointer in the place of any word.
    #[inline]
    pub fn argument_type(&self, op: Op, position: usize, result: Type) -> Type {
        match (op, position) {
            _ if is_arithmetic(op) => Type::Word,
            _ if op.passed_on().contains(&position) => result,
            (Op::Unary(Unary::MaskToWord) | Op::Ballot | Op::FirstLane, _) => Type::Mask,
            (Op::Select | Op::SelectPointer | Op::If(_), 0) | (Op::WriteLocal(_), 1) => Type::Mask,
            (Op::Store { .. } | Op::Atomic(_), 3) => Type::Mask,
            (Op::Double(op), _) => op.argument_type(),
            (Op::Set(var), _) => self.var_types[var.index()],
            (Op::SelectPointer | Op::Host(_), _) => Type::Pointer,
            (Op::Offset | Op::LoadPointer(_) | Op::Load { .. } | Op::Store { .. } | Op::Atomic(_), 0) => Type::Pointer,
            (Op::LoadHalves(_) | Op::StoreHalves, 0 | 2) | (Op::Bilinear | Op::Prefetch, 0) => Type::Pointer,
            _ => Type::Word,
        }
    }
}

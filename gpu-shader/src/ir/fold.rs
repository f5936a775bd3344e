//! Constant folding and algebra. Every rule is exact in every lane, except for which NaN comes out.
//!
//! Integer constants float to the outside of sums, so an address that is affine in the lane ends up as
//! `uniform + lanes`, where back ends can see it.

use super::lanes::{ballot, first_lane};
use super::{Binary, Builder, Double, Fused, Inst, LANES, Op, Operand, TRUE, Type, UNCHECKED, Unary, Value};
use std::array::from_fn;

/// A value that equals `inst`, if there is a simpler one. Otherwise `inst` is left in its canonical form.
fn fold(b: &Builder, inst: &mut Inst) -> Option<Value> {
    let lanes = |value: Value| b.function().constant_lanes(value);
    match (inst.op, inst.args.as_mut_slice()) {
        (Op::Unary(op), &mut [x]) => lanes(x).map(|x| op.eval(&x).value(b)).or_else(|| unary(b, op, x)),
        (Op::Double(op), args) => double(b, op, args),
        (Op::Binary(op), [x, y]) => {
            if let (Some(x), Some(y)) = (lanes(*x), lanes(*y)) {
                return Some(op.eval(&x, &y).value(b));
            }
            if op.commutes() {
                order(b, x, y);
            }
            binary(b, op, *x, *y)
        }
        (Op::Fused(op), [x, y, z]) => {
            if let (Some(x), Some(y), Some(z)) = (lanes(*x), lanes(*y), lanes(*z)) {
                return Some(op.eval(&x, &y, &z).value(b));
            }
            order(b, x, y);
            // In a polynomial the newer factor is the running sum. It goes second, so that all steps have one shape.
            if lanes(*z).is_some() && lanes(*y).is_none() {
                std::mem::swap(x, y);
            }
            (b.constant(*y) == Some(1f32.to_bits())).then(|| match op {
                Fused::MulAdd => b.fadd(*x, *z),
                Fused::MulSub => b.fsub(*x, *z),
                Fused::NegMulAdd => b.fsub(*z, *x),
            })
        }
        (Op::Select, &mut [condition, if_true, if_false]) => select(b, condition, if_true, if_false),
        (Op::Permute, &mut [x, lane]) => match (lanes(x), lanes(lane)) {
            (Some(x), Some(lane)) => Some(lane.map(|lane| x[lane as usize % LANES]).value(b)),
            (_, Some(lane)) if lane == from_fn(|i| i as u32) => Some(x),
            (_, Some(_)) if with_constant(b, Binary::IAdd, x).is_some() => {
                let (rest, constant) = with_constant(b, Binary::IAdd, x)?;
                Some(b.iadd(b.permute(rest, lane), b.permute(constant, lane)))
            }
            _ => b.constant(x).map(|_| x),
        },
        (Op::Ballot, &mut [x]) => lanes(x).map(|x| b.word(ballot(&x))),
        (Op::FirstLane, &mut [x]) => lanes(x).map(|x| b.word(first_lane(&x))),
        (Op::Offset, &mut [base, bytes]) => (b.constant(bytes) == Some(0)).then_some(base),
        (Op::LoadPointer(offset), [base]) => {
            let (inner, bytes) = constant_offset(b, *base)?;
            Some(b.emit(Op::LoadPointer(offset + bytes), &[inner]))
        }
        (Op::Load { .. }, [base, offset, limit]) if b.constant(*limit) == Some(UNCHECKED) => {
            absorb_offset(b, base, offset);
            None
        }
        (Op::LoadHalves(_), [low_base, low, high_base, high]) => {
            absorb_offset(b, low_base, low);
            absorb_offset(b, high_base, high);
            None
        }
        (Op::SelectPointer, &mut [condition, if_true, if_false]) => {
            b.constant(condition).map(|known| if known == TRUE { if_true } else { if_false })
        }
        _ => None,
    }
}

fn constant_offset(b: &Builder, pointer: Value) -> Option<(Value, u32)> {
    let inst = b.inst(pointer);
    (inst.op == Op::Offset).then(|| Some((inst.args[0], b.constant(inst.args[1])?)))?
}

/// Moves a constant from an unchecked access's base to its offset, which saves a register.
fn absorb_offset(b: &Builder, base: &mut Value, offset: &mut Value) {
    if let Some((inner, bytes)) = constant_offset(b, *base) {
        (*base, *offset) = (inner, b.iadd(*offset, bytes));
    }
}

/// Constants and older values go second, so that equal instructions meet and each rule needs one form.
fn order(b: &Builder, x: &mut Value, y: &mut Value) {
    let rank = |value: Value| (!b.function()[value].op.is_constant(), value);
    if rank(*x) < rank(*y) {
        std::mem::swap(x, y);
    }
}

fn as_binary(b: &Builder, op: Binary, value: Value) -> Option<(Value, Value)> {
    let inst = &b.function()[value];
    (inst.op == Op::Binary(op)).then(|| (inst.args[0], inst.args[1]))
}

fn with_constant(b: &Builder, op: Binary, value: Value) -> Option<(Value, Value)> {
    as_binary(b, op, value).filter(|&(_, y)| b.function().constant_lanes(y).is_some())
}

/// The terms of a sum with a constant that only fills bits which are zero in the other, as the number of a subgroup
/// in its batch does.
fn with_low_constant(b: &Builder, value: Value) -> Option<(Value, u32)> {
    let (rest, constant) = as_binary(b, Binary::IAdd, value)?;
    let low = b.constant(constant).filter(|low| low.unbounded_shr(b.facts(rest).zeros.into()) == 0)?;
    Some((rest, low))
}

fn negated(b: &Builder, mut value: Value) -> Option<Value> {
    if b.function()[value].op == Op::Unary(Unary::MaskToWord) {
        value = b.function()[value].args[0];
    }
    as_binary(b, Binary::Xor, value).filter(|&(_, y)| b.constant(y) == Some(TRUE)).map(|(x, _)| x)
}

fn unary(b: &Builder, op: Unary, x: Value) -> Option<Value> {
    use Unary::*;
    let source = b.inst(x);
    match (op, source.op) {
        (MaskToWord, Op::Undefined) => Some(x),
        (IsNegative, Op::Unary(MaskToWord)) => Some(source.args[0]),
        (IsNegative, _) if (b.facts(x).max as i32) >= 0 => Some(b.word(0)),
        (IsNegative, _) => negated(b, x).map(|opposite| b.not(b.is_negative(opposite))),
        (RoundToHalf, Op::Unary(RoundToHalf | HalfToFloat)) => Some(x),
        (FlushDenormal, _) if is_never_denormal(b, x, 3) => Some(x),
        (FloatToHalf, Op::Unary(RoundToHalf)) => Some(b.float_to_half(source.args[0])),
        _ => None,
    }
}

/// Looks at most `depth` instructions back.
fn is_never_denormal(b: &Builder, x: Value, depth: u32) -> bool {
    let inst = b.inst(x);
    let all = |args: &[Value]| depth > 0 && args.iter().all(|&arg| is_never_denormal(b, arg, depth - 1));
    match inst.op {
        Op::Const(word) => !f32::from_bits(word).is_subnormal(),
        Op::Unary(op) => !matches!(op, Unary::TruncToInt | Unary::RoundToInt | Unary::FloatToHalf),
        Op::Binary(Binary::FMin | Binary::FMax) => all(&inst.args),
        Op::Binary(Binary::Xor) if b.constant(inst.args[1]) == Some(1 << 31) => all(&inst.args[..1]),
        Op::Binary(Binary::And) if b.constant(inst.args[1]) == Some(u32::MAX >> 1) => all(&inst.args[..1]),
        Op::Select => all(&inst.args[1..]),
        _ => false,
    }
}

fn binary(b: &Builder, op: Binary, x: Value, y: Value) -> Option<Value> {
    use Binary::*;
    let known = b.constant(y);
    let facts = b.facts(x);
    let y_is_constant = b.function().constant_lanes(y).is_some();
    Some(match (op, known) {
        (IAdd | ISub | Or | Xor | Shl | Shr | Sar | UMax, Some(0)) | (IMul, Some(1)) | (And | UMin, Some(TRUE)) => x,
        (FMul | FDiv, Some(0x3f80_0000)) | (FSub, Some(0)) => x,
        (IMul | And | AndNot | UMin | UMulHigh | ULt, Some(0)) | (Or, Some(TRUE)) => y,
        (AndNot, Some(TRUE)) => b.not(x),
        (AndNot, _) if b.function().constant_lanes(x).is_some() => b.and(y, b.not(x)),
        (AndNot, _) if negated(b, x).is_some() => b.and(negated(b, x)?, y),
        (And | Or | SMin | SMax | UMin | UMax, _) if x == y => x,
        (ISub | Xor | AndNot | SLt | ULt, _) if x == y => b.word(0),
        (IEq, _) if x == y => b.word(TRUE),
        (UMin, Some(limit)) if facts.max <= limit => x,
        (SMin, Some(limit)) if facts.max <= limit && (limit as i32) >= 0 => x,
        (SMax, Some(0)) if (facts.max as i32) >= 0 => x,
        (ULt, Some(limit)) if facts.max < limit => b.word(TRUE),
        (And, Some(kept)) if facts.possible_bits() & !kept == 0 => x,
        (And, Some(kept)) if facts.possible_bits() & kept == 0 => b.word(0),
        (FDiv, Some(divisor)) if is_power_of_two(divisor) => b.fmul(x, 1.0 / f32::from_bits(divisor)),
        (Shr, Some(count)) if facts.max.wrapping_shr(count) == 0 => b.word(0),
        (Shr, Some(count)) if with_low_constant(b, x).is_some_and(|(_, low)| low.wrapping_shr(count) == 0) => {
            b.shr(with_low_constant(b, x)?.0, y)
        }
        (And, Some(kept)) if with_low_constant(b, x).is_some() => {
            let (rest, low) = with_low_constant(b, x)?;
            b.iadd(b.and(rest, y), low & kept)
        }
        (PickBytes, Some(order)) => {
            let (rest, kept) = as_binary(b, And, x)?;
            let kept = b.constant(kept)?.to_le_bytes();
            let is_untouched = |&byte: &u8| byte >= 0x80 || kept[usize::from(byte & 3)] == u8::MAX;
            order.to_le_bytes().iter().all(is_untouched).then(|| b.pick_bytes(rest, y))?
        }
        (Sar, Some(31)) => b.is_negative(x),
        (Shl, Some(count)) => b.imul(x, 1u32.wrapping_shl(count)),
        (ISub, _) if y_is_constant => b.iadd(x, b.isub(0, y)),
        (IAdd | IMul | And | Or | Xor, _) if y_is_constant && with_constant(b, op, x).is_some() => {
            let (rest, constant) = with_constant(b, op, x)?;
            b.emit(Op::Binary(op), &[rest, b.emit(Op::Binary(op), &[constant, y])])
        }
        (IMul, _) if y_is_constant => {
            let (rest, constant) = with_constant(b, IAdd, x)?;
            b.iadd(b.imul(rest, y), b.imul(constant, y))
        }
        (IAdd | ISub, _) if !y_is_constant => {
            let x_parts = with_constant(b, IAdd, x);
            let y_parts = with_constant(b, IAdd, y);
            x_parts.or(y_parts)?;
            let ((x, x_constant), (y, y_constant)) =
                (x_parts.unwrap_or((x, b.word(0))), y_parts.unwrap_or((y, b.word(0))));
            b.iadd(b.emit(Op::Binary(op), &[x, y]), b.emit(Op::Binary(op), &[x_constant, y_constant]))
        }
        // Tests that differ only by a constant on both sides become one.
        (IEq, _) if !y_is_constant => {
            let (x, x_constant) = with_constant(b, IAdd, x)?;
            let (y, y_constant) = with_constant(b, IAdd, y)?;
            if x == y { b.ieq(x_constant, y_constant) } else { b.ieq(x, b.iadd(y, b.isub(y_constant, x_constant))) }
        }
        (And, _) if !y_is_constant => match (negated(b, x), negated(b, y)) {
            (Some(x), _) => b.and_not(x, y),
            (_, Some(y)) => b.and_not(y, x),
            // Two tests against one limit become one.
            _ => {
                let (first, limit) = as_binary(b, ULt, x)?;
                let (second, _) = as_binary(b, ULt, y).filter(|&(_, other)| other == limit)?;
                b.ult(b.umax(first, second), limit)
            }
        },
        _ => return None,
    })
}

/// Whether the float and its reciprocal are both normal powers of two.
fn is_power_of_two(bits: u32) -> bool {
    bits & 0x007f_ffff == 0 && (1..254).contains(&(bits >> 23 & 0xff))
}

fn select(b: &Builder, mask: Value, if_true: Value, if_false: Value) -> Option<Value> {
    let is_undefined = |value: Value| b.function()[value].op == Op::Undefined;
    let lanes = |value: Value| b.function().constant_lanes(value);
    if let Some(known) = b.constant(mask) {
        return Some(if known == TRUE { if_true } else { if_false });
    }
    if let (Some(mask), Some(x), Some(y)) = (lanes(mask), lanes(if_true), lanes(if_false)) {
        return Some(from_fn::<_, LANES, _>(|lane| if mask[lane] == TRUE { x[lane] } else { y[lane] }).value(b));
    }
    if let Some(opposite) = negated(b, mask) {
        return Some(b.select(opposite, if_false, if_true));
    }
    match (b.constant(if_true), b.constant(if_false)) {
        _ if if_true == if_false || is_undefined(if_false) => Some(if_true),
        _ if is_undefined(if_true) => Some(if_false),
        (_, Some(0)) => Some(b.and(mask, if_true)),
        (Some(0), _) => Some(b.and_not(mask, if_false)),
        (Some(TRUE), _) => Some(b.or(mask, if_false)),
        _ => None,
    }
}

/// Taking a double apart and putting it together cancel, so a chain of operations stays in doubles.
fn double(b: &Builder, op: Double, args: &[Value]) -> Option<Value> {
    let source = b.inst(args[0]);
    match (op, source.op) {
        (Double::Low, Op::Double(Double::Pack)) => Some(source.args[0]),
        (Double::High, Op::Double(Double::Pack)) => Some(source.args[1]),
        (Double::Pack, Op::Double(Double::Low)) => {
            let high = b.inst(args[1]);
            let is_same_double = high.op == Op::Double(Double::High) && high.args == source.args;
            // A double from a closed construct would have to pass through a variable.
            Some(source.args[0]).filter(|&whole| is_same_double && b.is_visible(whole))
        }
        (Double::Pack, _) => None,
        _ => constant_double(b, op, args),
    }
}

fn constant_double(b: &Builder, op: Double, args: &[Value]) -> Option<Value> {
    let mut numbers = [[0; LANES]; 3];
    for (number, &arg) in numbers.iter_mut().zip(args) {
        *number = b.function().constant_bits(arg)?;
    }
    let bits = op.eval(&numbers);
    let low = bits.map(|bits| bits as u32).value(b);
    if op.result_type() != Type::Double {
        return Some(low);
    }
    let high = bits.map(|bits| (bits >> 32) as u32).value(b);
    Some(b.emit(Op::Double(Double::Pack), &[low, high]))
}

impl Builder {
    /// Adds any instruction, or finds a value that already equals it.
    pub fn emit(&self, op: Op, args: &[Value]) -> Value {
        if op.is_constant() {
            return self.add(Inst { ty: Type::Word, ..Inst::bare(op) });
        }
        let mut inst = self.typed(op, args);
        fold(self, &mut inst).unwrap_or_else(|| self.add(inst))
    }
}

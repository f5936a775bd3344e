//! Constant folding and algebra. Every rule is exact in every lane, except for which NaN comes out.
//!
//! Integer constants float to the outside of sums, so an address that is affine in the lane ends up as
//! `uniform + lanes`, where back ends can see it.

use super::{Binary, Builder, Fused, Inst, LANES, Lanes, Op, Operand, TRUE, UNCHECKED, Unary, Value, double};
use smallvec::SmallVec;
use std::array::from_fn;

/// What is known of a word in every lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    /// It is no less than this, unsigned.
    pub min: u32,
    /// It is no greater than this, unsigned.
    pub max: u32,
    /// This many low bits are zero.
    pub zeros: u8,
    /// It is all ones or all zeros.
    pub is_mask: bool,
}

impl Facts {
    const UNKNOWN: Self = Self { min: 0, max: u32::MAX, zeros: 0, is_mask: false };

    fn of_lanes(lanes: &[u32]) -> Self {
        let max = lanes.iter().copied().max().unwrap_or(0);
        let zeros = lanes.iter().fold(0, |all, word| all | word).trailing_zeros() as u8;
        Self {
            min: lanes.iter().copied().min().unwrap_or(0),
            max,
            zeros,
            is_mask: lanes.iter().all(|&word| word == 0 || word == TRUE),
        }
    }

    fn either(x: Self, y: Self) -> Self {
        Self { min: 0, max: x.max.max(y.max), zeros: x.zeros.min(y.zeros), is_mask: x.is_mask && y.is_mask }
    }

    /// The facts of `inst`, given those of all earlier values.
    pub fn of(inst: &Inst, known: &[Self]) -> Self {
        let arg = |i: usize| known[inst.args[i].index()];
        match inst.op {
            Op::Const(word) => Self::of_lanes(&[word]),
            Op::Lanes(lanes) => Self::of_lanes(&lanes),
            Op::Binary(op) => Self::of_binary(op, arg(0), arg(1)),
            Op::Select => Self::either(arg(1), arg(2)),
            Op::Permute => arg(0),
            Op::Ballot => Self { max: 0xff, ..Self::UNKNOWN },
            Op::FirstLane => Self { max: LANES as u32, ..Self::UNKNOWN },
            _ => Self::UNKNOWN,
        }
    }

    fn of_binary(op: Binary, x: Self, y: Self) -> Self {
        let number = |max: Option<u32>, zeros: u8| Self { min: 0, max: max.unwrap_or(u32::MAX), zeros, is_mask: false };
        let (either, is_mask) = (Self::either(x, y), x.is_mask && y.is_mask);
        match op {
            _ if op.compares() => Self { is_mask: true, ..Self::UNKNOWN },
            Binary::IAdd => number(x.max.checked_add(y.max), either.zeros),
            Binary::IMul => number(x.max.checked_mul(y.max), (x.zeros + y.zeros).min(32)),
            Binary::And => Self { min: 0, max: x.max.min(y.max), zeros: x.zeros.max(y.zeros), is_mask },
            Binary::AndNot => Self { min: 0, is_mask, ..y },
            Binary::Or | Binary::Xor => Self { max: u32::MAX.unbounded_shr(either.max.leading_zeros()), ..either },
            Binary::UMin => Self { max: x.max.min(y.max), ..either },
            Binary::UMax | Binary::SMin | Binary::SMax => either,
            Binary::Shl if y.max < 32 => number(x.max.checked_mul(1 << y.max), x.zeros),
            Binary::Shr => number(Some(if y.max < 32 { x.max >> y.min } else { x.max }), 0),
            Binary::Sar => Self { is_mask: (y.min, y.max) == (31, 31), ..Self::UNKNOWN },
            _ => Self::UNKNOWN,
        }
    }
}

/// A value that equals `inst`, if there is a simpler one. Otherwise `inst` is left in its canonical form.
pub(super) fn fold(b: &Builder, inst: &mut Inst) -> Option<Value> {
    let lanes = |value: Value| b.function().constant_lanes(value);
    match (inst.op, inst.args.as_mut_slice()) {
        (Op::Unary(op), &mut [x]) => lanes(x).map(|x| op.eval(&x).value(b)).or_else(|| unary(b, op, x)),
        (Op::Double(op), args) => match args.iter().map(|&arg| lanes(arg)).collect::<Option<SmallVec<[_; 3]>>>() {
            Some(known) => Some(op.eval(|i| known[i]).value(b)),
            None => double::undo(b, op, args[0], args[args.len() - 1]),
        },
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
            // x86 can add a constant from memory only by overwriting the second factor, so the newer one goes there.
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
            _ => b.constant(x).map(|_| x),
        },
        (Op::Saturate(max), &mut [x]) => (b.facts(x).max <= max || lanes(x).is_some()).then(|| b.umin(x, max)),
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
            b.constant(condition).map(|known| if (known as i32) < 0 { if_true } else { if_false })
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

pub(crate) fn ballot(x: &Lanes) -> u32 {
    (0..LANES).map(|lane| x[lane] >> 31 << lane).sum()
}

pub(crate) fn first_lane(x: &Lanes) -> u32 {
    (ballot(x) | 1 << LANES).trailing_zeros()
}

/// Constants and older values go second: that is the operand which x86 can read from memory.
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

fn negated(b: &Builder, value: Value) -> Option<Value> {
    as_binary(b, Binary::Xor, value).filter(|&(_, y)| b.constant(y) == Some(TRUE)).map(|(x, _)| x)
}

fn unary(b: &Builder, op: Unary, x: Value) -> Option<Value> {
    use Unary::*;
    let source = b.inst(x);
    match (op, source.op) {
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
    let (known, facts) = (b.constant(y), b.facts(x));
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
        (And, Some(kept)) if possible_bits(facts) & !kept == 0 => x,
        (And, Some(kept)) if possible_bits(facts) & kept == 0 => b.word(0),
        (FDiv, Some(divisor)) if is_power_of_two(divisor) => b.fmul(x, 1.0 / f32::from_bits(divisor)),
        (Shr, Some(count)) if facts.max.wrapping_shr(count) == 0 => b.word(0),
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
            let (x_parts, y_parts) = (with_constant(b, IAdd, x), with_constant(b, IAdd, y));
            x_parts.or(y_parts)?;
            let ((x, x_constant), (y, y_constant)) =
                (x_parts.unwrap_or((x, b.word(0))), y_parts.unwrap_or((y, b.word(0))));
            b.iadd(b.emit(Op::Binary(op), &[x, y]), b.emit(Op::Binary(op), &[x_constant, y_constant]))
        }
        (And, _) if !y_is_constant => match (negated(b, x), negated(b, y)) {
            (Some(x), _) => b.and_not(x, y),
            (_, Some(y)) => b.and_not(y, x),
            _ => return None,
        },
        _ => return None,
    })
}

fn possible_bits(facts: Facts) -> u32 {
    u32::MAX.unbounded_shr(facts.max.leading_zeros()) & u32::MAX.unbounded_shl(facts.zeros.into())
}

/// Whether the float and its reciprocal are both normal powers of two.
fn is_power_of_two(bits: u32) -> bool {
    bits & 0x007f_ffff == 0 && (1..254).contains(&(bits >> 23 & 0xff))
}

fn select(b: &Builder, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
    let is_undefined = |value: Value| b.function()[value].op == Op::Undefined;
    let lanes = |value: Value| b.function().constant_lanes(value);
    if let Some(known) = b.constant(condition) {
        return Some(if (known as i32) < 0 { if_true } else { if_false });
    }
    if let (Some(condition), Some(x), Some(y)) = (lanes(condition), lanes(if_true), lanes(if_false)) {
        return Some(from_fn::<_, LANES, _>(|i| if (condition[i] as i32) < 0 { x[i] } else { y[i] }).value(b));
    }
    if let Some(opposite) = negated(b, condition) {
        return Some(b.select(opposite, if_false, if_true));
    }
    let is_mask = b.facts(condition).is_mask;
    match (b.constant(if_true), b.constant(if_false)) {
        _ if if_true == if_false || is_undefined(if_false) => Some(if_true),
        _ if is_undefined(if_true) => Some(if_false),
        (_, Some(0)) if is_mask => Some(b.and(condition, if_true)),
        (Some(0), _) if is_mask => Some(b.and_not(condition, if_false)),
        (Some(TRUE), _) if is_mask => Some(b.or(condition, if_false)),
        _ => None,
    }
}

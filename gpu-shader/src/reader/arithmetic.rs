//! The core instructions that compute: arithmetic, bits, comparisons and products of matrices.
//!
//! A product is fused into a sum by the shape of the expression alone, so equal expressions give equal bits in every
//! shader, whatever else uses the product.

use super::items::{Data, Item};
use super::numbers::{BinaryRule, Numbers, Signed, UnaryRule, flatten};
use super::parse::Instruction;
use super::state::Reader;
use crate::interface::Scalar;
use crate::ir::Value;
use crate::math::Number::{self, Word};
use crate::math::{self, Algebra, Matrix, division, integer};
use gpu_core::Result;
use smallvec::smallvec;
use spirv::Op;

type Comparison = fn(Algebra, Number, Number) -> Value;

fn unary_rule(op: Op) -> Option<UnaryRule> {
    Some(match op {
        Op::QuantizeToF16 => |a, x| x.map(|x| math::quantize_to_half(a.b, x)),
        Op::SNegate => |a, x| integer::neg(a.b, x),
        Op::Not | Op::LogicalNot => |a, x| x.map(|x| a.b.not(x)),
        Op::IsNan => |a, x| Word(a.ne(x, x)),
        Op::IsInf => |a, x| Word(a.eq(a.abs(x), a.constant(x, f64::INFINITY))),
        Op::BitCount => |a, x| integer::count_ones(a.b, x),
        _ => return None,
    })
}

fn binary_rule(op: Op) -> Option<BinaryRule> {
    Some(match op {
        Op::IAdd => |a, x, y| integer::add(a.b, x, y),
        Op::ISub => |a, x, y| integer::sub(a.b, x, y),
        Op::IMul => |a, x, y| integer::mul(a.b, x, y),
        Op::UDiv => |a, x, y| division::udiv(a.b, x, y),
        Op::SDiv => |a, x, y| division::sdiv(a.b, x, y),
        Op::UMod => |a, x, y| division::urem(a.b, x, y),
        Op::SRem => |a, x, y| division::srem(a.b, x, y),
        Op::SMod => |a, x, y| division::smod(a.b, x, y),
        Op::FDiv => |a, x, y| a.div(x, y),
        Op::FMod => |a, x, y| a.neg_mul_add(y, a.floor(a.div(x, y)), x),
        Op::FRem => |a, x, y| a.neg_mul_add(y, a.trunc(a.div(x, y)), x),
        Op::ShiftRightLogical => |a, x, y| integer::shr(a.b, x, y.low(), false),
        Op::ShiftRightArithmetic => |a, x, y| integer::shr(a.b, x, y.low(), true),
        Op::ShiftLeftLogical => |a, x, y| integer::shl(a.b, x, y.low()),
        Op::BitwiseOr | Op::LogicalOr => |a, x, y| x.zip(a.b, y, |x, y| a.b.or(x, y)),
        Op::BitwiseAnd | Op::LogicalAnd => |a, x, y| x.zip(a.b, y, |x, y| a.b.and(x, y)),
        Op::BitwiseXor | Op::LogicalNotEqual => |a, x, y| x.zip(a.b, y, |x, y| a.b.xor(x, y)),
        Op::LogicalEqual => |a, x, y| x.zip(a.b, y, |x, y| a.b.not(a.b.xor(x, y))),
        _ => return None,
    })
}

fn comparison(op: Op) -> Option<Comparison> {
    Some(match op {
        Op::IEqual => |a, x, y| integer::eq(a.b, x, y),
        Op::INotEqual => |a, x, y| a.b.not(integer::eq(a.b, x, y)),
        Op::ULessThan => |a, x, y| integer::ult(a.b, x, y),
        Op::UGreaterThan => |a, x, y| integer::ult(a.b, y, x),
        Op::ULessThanEqual => |a, x, y| a.b.not(integer::ult(a.b, y, x)),
        Op::UGreaterThanEqual => |a, x, y| a.b.not(integer::ult(a.b, x, y)),
        Op::SLessThan => |a, x, y| integer::slt(a.b, x, y),
        Op::SGreaterThan => |a, x, y| integer::slt(a.b, y, x),
        Op::SLessThanEqual => |a, x, y| a.b.not(integer::slt(a.b, y, x)),
        Op::SGreaterThanEqual => |a, x, y| a.b.not(integer::slt(a.b, x, y)),
        Op::FOrdEqual => |a, x, y| a.eq(x, y),
        Op::FUnordNotEqual => |a, x, y| a.ne(x, y),
        Op::FOrdNotEqual => |a, x, y| a.b.or(a.lt(x, y), a.lt(y, x)),
        Op::FUnordEqual => |a, x, y| a.b.not(a.b.or(a.lt(x, y), a.lt(y, x))),
        Op::FOrdLessThan => |a, x, y| a.lt(x, y),
        Op::FOrdGreaterThan => |a, x, y| a.lt(y, x),
        Op::FOrdLessThanEqual => |a, x, y| a.le(x, y),
        Op::FOrdGreaterThanEqual => |a, x, y| a.le(y, x),
        Op::FUnordLessThan => |a, x, y| a.b.not(a.le(y, x)),
        Op::FUnordGreaterThan => |a, x, y| a.b.not(a.le(x, y)),
        Op::FUnordLessThanEqual => |a, x, y| a.b.not(a.lt(y, x)),
        Op::FUnordGreaterThanEqual => |a, x, y| a.b.not(a.lt(x, y)),
        _ => return None,
    })
}

/// How an instruction reads its integers.
pub(super) fn signedness(op: Op) -> Signed {
    use Op::*;
    match op {
        SDiv | SRem | SMod | ShiftRightArithmetic | SMulExtended | SConvert | ConvertSToF => Some(true),
        SLessThan | SGreaterThan | SLessThanEqual | SGreaterThanEqual => Some(true),
        UDiv | UMod | ShiftRightLogical | UMulExtended | UConvert | ConvertUToF | IAddCarry | ISubBorrow => Some(false),
        ULessThan | UGreaterThan | ULessThanEqual | UGreaterThanEqual | IEqual | INotEqual | BitCount => Some(false),
        GroupNonUniformSMin | GroupNonUniformSMax => Some(true),
        GroupNonUniformUMin | GroupNonUniformUMax => Some(false),
        _ => None,
    }
}

impl Reader<'_> {
    pub(super) fn arithmetic(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let signed = signedness(inst.op);
        ensure!(!is_out_of_place(inst), "it cannot stand here");
        let algebra = || self.algebra(inst);
        let numbers = match inst.op {
            // Only a cooperative matrix has integers.
            Op::MatrixTimesScalar if self.numeric(self.result_type(inst)?)?.scalar != Scalar::Float => {
                let factor = self.scalar(inst.word(3)?)?;
                self.numbers(inst.word(2)?, None)?.iter().map(|x| Word(b.imul(x.low(), factor))).collect()
            }
            Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => return self.product(inst),
            Op::FAdd | Op::FSub => self.sum(inst)?,
            // This needs no rounding.
            Op::FNegate => {
                let algebra = algebra()?;
                return self.define(inst, &flatten(&self.map(inst, 2, None, &|[x]| algebra.neg(x))?));
            }
            Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct => {
                self.matrix_product(inst)?
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.two_part_result(inst)?,
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => self.bit_field(inst)?,
            Op::BitReverse => {
                let unused = b.word(32u32.saturating_sub(self.numeric_of(inst.word(2)?)?.bits));
                self.map(inst, 2, None, &|[x]| integer::reverse_bits(b, x).map(|x| b.shr(x, unused)))?
            }
            Op::Any => self.operand(inst, 2)?.into_iter().reduce(|x, y| b.or(x, y)).into_iter().map(Word).collect(),
            Op::All => self.operand(inst, 2)?.into_iter().reduce(|x, y| b.and(x, y)).into_iter().map(Word).collect(),
            _ if inst.is_in(Op::SDot, Op::SUDotAccSat) => smallvec![self.integer_dot(inst)?],
            op => match (unary_rule(op), binary_rule(op), comparison(op), algebra()) {
                (None, None, None, _) => unsupported!("Op{op:?}"),
                (.., Err(error)) => return Err(error),
                (Some(rule), .., Ok(a)) => self.map(inst, 2, signed, &|[x]| rule(a, x))?,
                (_, Some(rule), _, Ok(a)) => self.map(inst, 2, signed, &|[x, y]| rule(a, x, y))?,
                (.., Some(rule), Ok(a))
                    if inst.is_in(Op::FOrdEqual, Op::FUnordGreaterThanEqual)
                        && self.numeric_of(inst.word(2)?)?.bits == 32 =>
                {
                    let exact = |x, y| rule(a, Word(x), Word(y));
                    let compare =
                        |[x, y]: [Number; 2]| self.floats.of_width(32).compare(b, op, [x.low(), y.low()], exact);
                    self.map(inst, 2, signed, &|operands| Word(compare(operands)))?
                }
                (.., Some(rule), Ok(a)) => self.map(inst, 2, signed, &|[x, y]| Word(rule(a, x, y)))?,
            },
        };
        self.define_numbers(inst, &numbers)
    }

    /// The `count` components of `id`, or its one component that often.
    fn spread(&self, id: u32, count: usize) -> Result<Numbers> {
        match self.numbers(id, None)? {
            numbers if numbers.len() == count => Ok(numbers),
            numbers if numbers.len() == 1 => Ok(smallvec![numbers[0]; count]),
            numbers => invalid!("%{id} has {} components, not {count}", numbers.len()),
        }
    }

    fn product(&mut self, inst: Instruction) -> Result<()> {
        let algebra = self.algebra(inst)?;
        let ids = [inst.word(2)?, inst.word(3)?];
        let left = self.numbers(ids[0], None)?;
        let numbers: Numbers =
            left.iter().zip(self.spread(ids[1], left.len())?).map(|(&x, y)| algebra.mul(x, y)).collect();
        let words = self.fit_result(inst, &numbers)?;
        let data = Data { factors: algebra.fuses.then_some(ids), ..self.make_data(inst, &words)? };
        self.bind(inst, Item::Data(data))
    }

    fn sum(&self, inst: Instruction) -> Result<Numbers> {
        let a = self.algebra(inst)?;
        let adds = inst.op == Op::FAdd;
        let factors = |index| Ok::<_, gpu_core::Error>(self.data(inst.word(index)?)?.factors.filter(|_| a.fuses));
        let [left, right] = self.operands(inst, 2, None)?;
        // With two products the right one is fused, so that `a*b + c*d + e*f` is one chain.
        let (fused, [x, y], addend) = match (factors(2)?, factors(3)?) {
            (_, Some(factors)) => {
                (if adds { Algebra::fused_mul_add } else { Algebra::fused_neg_mul_add }, factors, left)
            }
            (Some(factors), _) => (if adds { Algebra::fused_mul_add } else { Algebra::fused_mul_sub }, factors, right),
            _ => {
                // Adding zero changes only the sign of a zero. Shaders do it to all but one part of a vector.
                let is_idle =
                    |x: Number| a.fuses && !a.is_strict && x.words().iter().all(|&word| a.b.constant(word) == Some(0));
                let sum = |(x, y)| match adds {
                    true if is_idle(y) => x,
                    true if is_idle(x) => y,
                    true => a.add(x, y),
                    false => a.sub(x, y),
                };
                return Ok(left.into_iter().zip(right).map(sum).collect());
            }
        };
        let x = self.spread(x, addend.len())?;
        let y = self.spread(y, addend.len())?;
        Ok((0..addend.len()).map(|i| fused(a, x[i], y[i], addend[i])).collect())
    }

    fn matrix_product(&self, inst: Instruction) -> Result<Numbers> {
        let column = |index| {
            let numbers = self.numbers(inst.word(index)?, None)?;
            ensure!(numbers.len() <= 4, "%{} is no vector", inst.word(index)?);
            Ok(Matrix::new(&numbers, numbers.len()))
        };
        let (left, right) = match inst.op {
            Op::Dot => (column(2)?.transposed(), column(3)?),
            Op::VectorTimesMatrix => (column(2)?.transposed(), self.matrix(inst, 3)?),
            Op::MatrixTimesVector => (self.matrix(inst, 2)?, column(3)?),
            Op::OuterProduct => (column(2)?, column(3)?.transposed()),
            _ => (self.matrix(inst, 2)?, self.matrix(inst, 3)?),
        };
        ensure!(left.columns() == right.rows(), "{} columns meet {} rows", left.columns(), right.rows());
        Ok(self.algebra(inst)?.product(&left, &right).numbers().into())
    }

    fn two_part_result(&self, inst: Instruction) -> Result<Numbers> {
        let b = self.b;
        let signed = signedness(inst.op);
        let bits = self.numeric_of(inst.word(2)?)?.bits;
        let low = |[x, y]: [Number; 2]| match inst.op {
            Op::IAddCarry => integer::add(b, x, y),
            Op::ISubBorrow => integer::sub(b, x, y),
            _ => integer::mul(b, x, y),
        };
        let high = |[x, y]: [Number; 2]| match inst.op {
            Op::ISubBorrow => Word(b.and(integer::ult(b, x, y), 1)),
            _ if bits < 32 => integer::shr(b, low([x, y]), b.word(bits), false),
            Op::IAddCarry => Word(b.and(integer::ult(b, low([x, y]), x), 1)),
            _ => integer::mul_high(b, x, y, signed == Some(true)),
        };
        Ok(self.map(inst, 2, signed, &low)?.into_iter().chain(self.map(inst, 2, signed, &high)?).collect())
    }

    fn bit_field(&self, inst: Instruction) -> Result<Numbers> {
        let b = self.b;
        let first = if inst.op == Op::BitFieldInsert { 4 } else { 3 };
        let offset = self.index(inst.word(first)?)?;
        let count = self.index(inst.word(first + 1)?)?;
        match inst.op {
            Op::BitFieldInsert => {
                self.map(inst, 2, None, &|[base, field]| integer::insert_bits(b, base, field, offset, count))
            }
            op => {
                self.map(inst, 2, None, &|[x]| integer::extract_bits(b, x, offset, count, op == Op::BitFieldSExtract))
            }
        }
    }

    fn integer_dot(&self, inst: Instruction) -> Result<Number> {
        let b = self.b;
        let result = self.numeric(self.result_type(inst)?)?;
        let (signed, other_is_signed) =
            (!matches!(inst.op, Op::UDot | Op::UDotAccSat), matches!(inst.op, Op::SDot | Op::SDotAccSat));
        let factors = |index, signed| {
            let mut numbers = self.numbers(inst.word(index)?, Some(signed))?;
            if let [packed] = numbers[..] {
                numbers =
                    (0..4).map(|byte| integer::extract_bits(b, packed, b.word(8 * byte), b.word(8), signed)).collect();
            }
            Ok::<_, gpu_core::Error>(numbers.into_iter().map(move |x| integer::resize(b, x, result.is_pair(), signed)))
        };
        let products = factors(2, signed)?.zip(factors(3, other_is_signed)?).map(|(x, y)| integer::mul(b, x, y));
        let dot = products.fold(Number::constant(b, result.is_pair(), 0), |sum, product| integer::add(b, sum, product));
        if inst.is_in(Op::SDot, Op::SUDot) {
            return Ok(dot);
        }
        // Moved to the top of their word, narrow integers saturate as words do.
        let unused = b.word(32u32.saturating_sub(result.bits));
        let [dot, sum] = [dot, self.number(inst.word(4)?, None)?].map(|x| integer::shl(b, x, unused));
        Ok(integer::shr(b, integer::saturating_add(b, dot, sum, signed), unused, false))
    }
}

/// Whether the instruction is one that we have, but not in the body of a block.
fn is_out_of_place(inst: Instruction) -> bool {
    let op = inst.op;
    op.is_type()
        || op.is_constant()
        || op.is_annotation()
        || op.is_debug()
        || inst.is_in(Op::Extension, Op::Capability)
        || inst.is_in(Op::Function, Op::FunctionCall)
        || inst.is_in(Op::Phi, Op::Unreachable)
}

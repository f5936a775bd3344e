//! The core instructions that compute: arithmetic, bits, comparisons, conversions and products of matrices.
//!
//! A product is fused into a sum by the shape of the expression alone, so equal expressions give equal bits in every
//! shader, whatever else uses the product.

use super::Reader;
use super::items::{Data, Item, Words};
use super::parse::Instruction;
use crate::ir::{Binary, Builder, Fused, Op as IrOp, Value};
use crate::math::{self, Algebra, Matrix};
use gpu_core::Result;
use smallvec::smallvec;
use spirv::Op;

pub(super) type UnaryRule = fn(&Builder, Value) -> Value;
pub(super) type BinaryRule = fn(&Builder, Value, Value) -> Value;

fn unary_rule(op: Op) -> Option<UnaryRule> {
    Some(match op {
        Op::ConvertFToU => math::float_to_uint,
        Op::ConvertFToS => |b, x| b.trunc_to_int(x),
        Op::ConvertSToF => |b, x| b.int_to_float(x),
        Op::ConvertUToF => math::uint_to_float,
        Op::QuantizeToF16 => math::quantize_to_half,
        Op::Bitcast | Op::UConvert | Op::SConvert | Op::FConvert => |_, x| x,
        Op::SNegate => |b, x| b.isub(0, x),
        Op::FNegate => Builder::fneg,
        Op::Not | Op::LogicalNot => Builder::not,
        Op::IsNan => |b, x| b.fne(x, x),
        Op::IsInf => |b, x| b.feq(b.fabs(x), f32::INFINITY),
        Op::BitReverse => math::reverse_bits,
        Op::BitCount => math::count_ones,
        _ => return None,
    })
}

fn binary_rule(op: Op) -> Option<BinaryRule> {
    Some(match op {
        Op::IAdd => |b, x, y| b.iadd(x, y),
        Op::ISub => |b, x, y| b.isub(x, y),
        Op::IMul => |b, x, y| b.imul(x, y),
        Op::UDiv => math::udiv,
        Op::SDiv => math::sdiv,
        Op::UMod => math::urem,
        Op::SRem => math::srem,
        Op::SMod => math::smod,
        Op::FDiv => |b, x, y| b.fdiv(x, y),
        Op::ShiftRightLogical => |b, x, y| b.shr(x, y),
        Op::ShiftRightArithmetic => |b, x, y| b.sar(x, y),
        Op::ShiftLeftLogical => |b, x, y| b.shl(x, y),
        Op::BitwiseOr | Op::LogicalOr => |b, x, y| b.or(x, y),
        Op::BitwiseAnd | Op::LogicalAnd => |b, x, y| b.and(x, y),
        Op::BitwiseXor | Op::LogicalNotEqual => |b, x, y| b.xor(x, y),
        Op::LogicalEqual => |b, x, y| b.not(b.xor(x, y)),
        _ => return comparison_rule(op),
    })
}

fn comparison_rule(op: Op) -> Option<BinaryRule> {
    Some(match op {
        Op::IEqual => |b, x, y| b.ieq(x, y),
        Op::INotEqual => |b, x, y| b.not(b.ieq(x, y)),
        Op::ULessThan => |b, x, y| b.ult(x, y),
        Op::UGreaterThan => |b, x, y| b.ult(y, x),
        Op::ULessThanEqual => |b, x, y| b.not(b.ult(y, x)),
        Op::UGreaterThanEqual => |b, x, y| b.not(b.ult(x, y)),
        Op::SLessThan => |b, x, y| b.slt(x, y),
        Op::SGreaterThan => |b, x, y| b.slt(y, x),
        Op::SLessThanEqual => |b, x, y| b.not(b.slt(y, x)),
        Op::SGreaterThanEqual => |b, x, y| b.not(b.slt(x, y)),
        Op::FOrdEqual => |b, x, y| b.feq(x, y),
        Op::FUnordNotEqual => |b, x, y| b.fne(x, y),
        Op::FOrdNotEqual => |b, x, y| b.or(b.flt(x, y), b.flt(y, x)),
        Op::FUnordEqual => |b, x, y| b.not(b.or(b.flt(x, y), b.flt(y, x))),
        Op::FOrdLessThan => |b, x, y| b.flt(x, y),
        Op::FOrdGreaterThan => |b, x, y| b.flt(y, x),
        Op::FOrdLessThanEqual => |b, x, y| b.fle(x, y),
        Op::FOrdGreaterThanEqual => |b, x, y| b.fle(y, x),
        Op::FUnordLessThan => |b, x, y| b.not(b.fle(y, x)),
        Op::FUnordGreaterThan => |b, x, y| b.not(b.fle(x, y)),
        Op::FUnordLessThanEqual => |b, x, y| b.not(b.flt(y, x)),
        Op::FUnordGreaterThanEqual => |b, x, y| b.not(b.flt(x, y)),
        _ => return None,
    })
}

impl<'a> Reader<'a> {
    /// Sums of products, fused unless the instruction forbids it.
    pub(super) fn algebra(&self, inst: Instruction) -> Result<Algebra<'a>> {
        Ok(Algebra { b: self.b, fuses: !self.module.decorations.of(inst.word(1)?).no_contraction })
    }

    pub(super) fn arithmetic(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let words = match inst.op {
            Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => return self.product(inst),
            Op::FAdd | Op::FSub => self.sum(inst)?,
            Op::FMod | Op::FRem => self.float_remainder(inst)?,
            Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct => {
                self.matrix_product(inst)?
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.two_word_result(inst)?,
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => self.bit_field(inst)?,
            Op::Select => self.select(inst)?,
            Op::Any => self.operand(inst, 2)?.into_iter().reduce(|x, y| b.or(x, y)).into_iter().collect(),
            Op::All => self.operand(inst, 2)?.into_iter().reduce(|x, y| b.and(x, y)).into_iter().collect(),
            op => match (unary_rule(op), binary_rule(op)) {
                (Some(rule), _) => self.map(inst, 2, &|[x]| rule(b, x))?,
                (_, Some(rule)) => self.map(inst, 2, &|[x, y]| rule(b, x, y))?,
                _ if is_out_of_place(inst) => invalid!("it cannot stand here"),
                _ => unsupported!("Op{op:?}"),
            },
        };
        self.define(inst, &words)
    }

    /// The `count` words of `id`, or its one word that often.
    fn spread(&self, id: u32, count: usize) -> Result<Words> {
        match self.words_of(id)? {
            &[word] => Ok(smallvec![word; count]),
            words if words.len() == count => Ok(Words::from_slice(words)),
            words => invalid!("%{id} has {} components, not {count}", words.len()),
        }
    }

    fn product(&mut self, inst: Instruction) -> Result<()> {
        let (left, ids) = (self.operand(inst, 2)?, [inst.word(2)?, inst.word(3)?]);
        let words: Words = left.iter().zip(self.spread(ids[1], left.len())?).map(|(&x, y)| self.b.fmul(x, y)).collect();
        let data = Data { factors: self.algebra(inst)?.fuses.then_some(ids), ..self.make_data(inst, &words)? };
        self.bind(inst, Item::Data(data))
    }

    fn sum(&self, inst: Instruction) -> Result<Words> {
        let (b, adds, fuses) = (self.b, inst.op == Op::FAdd, self.algebra(inst)?.fuses);
        let factors = |index| Ok::<_, gpu_core::Error>(self.data(inst.word(index)?)?.factors.filter(|_| fuses));
        let [left, right] = self.operands(inst, 2)?;
        // With two products the right one is fused, so that `a*b + c*d + e*f` is one chain.
        let (op, [x, y], addend) = match (factors(2)?, factors(3)?) {
            (_, Some(factors)) => (if adds { Fused::MulAdd } else { Fused::NegMulAdd }, factors, left),
            (Some(factors), _) => (if adds { Fused::MulAdd } else { Fused::MulSub }, factors, right),
            _ => {
                let op = IrOp::Binary(if adds { Binary::FAdd } else { Binary::FSub });
                return Ok(left.into_iter().zip(right).map(|(x, y)| b.emit(op, &[x, y])).collect());
            }
        };
        let (x, y) = (self.spread(x, addend.len())?, self.spread(y, addend.len())?);
        Ok((0..addend.len()).map(|i| b.emit(IrOp::Fused(op), &[x[i], y[i], addend[i]])).collect())
    }

    fn float_remainder(&self, inst: Instruction) -> Result<Words> {
        let (b, algebra) = (self.b, self.algebra(inst)?);
        self.map(inst, 2, &|[x, y]| {
            let quotient = b.fdiv(x, y);
            algebra.neg_mul_add(y, if inst.op == Op::FMod { b.floor(quotient) } else { b.trunc(quotient) }, x)
        })
    }

    fn matrix_product(&self, inst: Instruction) -> Result<Words> {
        let column = |index| {
            let words = self.operand(inst, index)?;
            ensure!(words.len() <= 4, "%{} is no vector", inst.word(index)?);
            Ok(Matrix::new(&words, words.len()))
        };
        let (left, right) = match inst.op {
            Op::Dot => (column(2)?.transposed(), column(3)?),
            Op::VectorTimesMatrix => (column(2)?.transposed(), self.matrix(inst, 3)?),
            Op::MatrixTimesVector => (self.matrix(inst, 2)?, column(3)?),
            Op::OuterProduct => (column(2)?, column(3)?.transposed()),
            _ => (self.matrix(inst, 2)?, self.matrix(inst, 3)?),
        };
        ensure!(left.columns() == right.rows(), "{} columns meet {} rows", left.columns(), right.rows());
        Ok(self.algebra(inst)?.product(&left, &right).words().into())
    }

    fn two_word_result(&self, inst: Instruction) -> Result<Words> {
        let b = self.b;
        let (low, high): (BinaryRule, BinaryRule) = match inst.op {
            Op::IAddCarry => (|b, x, y| b.iadd(x, y), |b, x, y| b.and(b.ult(b.iadd(x, y), x), 1)),
            Op::ISubBorrow => (|b, x, y| b.isub(x, y), |b, x, y| b.and(b.ult(x, y), 1)),
            Op::UMulExtended => (|b, x, y| b.imul(x, y), |b, x, y| b.umul_high(x, y)),
            _ => (|b, x, y| b.imul(x, y), math::smul_high),
        };
        let mut words = self.map(inst, 2, &|[x, y]| low(b, x, y))?;
        words.extend(self.map(inst, 2, &|[x, y]| high(b, x, y))?);
        Ok(words)
    }

    fn bit_field(&self, inst: Instruction) -> Result<Words> {
        let (b, first) = (self.b, if inst.op == Op::BitFieldInsert { 4 } else { 3 });
        let (offset, count) = (self.scalar(inst.word(first)?)?, self.scalar(inst.word(first + 1)?)?);
        match inst.op {
            Op::BitFieldInsert => self.map(inst, 2, &|[base, field]| math::insert_bits(b, base, field, offset, count)),
            Op::BitFieldSExtract => self.map(inst, 2, &|[x]| math::extract_signed_bits(b, x, offset, count)),
            _ => self.map(inst, 2, &|[x]| math::extract_bits(b, x, offset, count)),
        }
    }

    fn select(&self, inst: Instruction) -> Result<Words> {
        let (if_true, if_false) = (self.words_of(inst.word(3)?)?, self.words_of(inst.word(4)?)?);
        ensure!(if_true.len() == if_false.len(), "its sides have {} and {} components", if_true.len(), if_false.len());
        let conditions = self.spread(inst.word(2)?, if_true.len())?;
        Ok((0..if_true.len()).map(|i| self.b.select(conditions[i], if_true[i], if_false[i])).collect())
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

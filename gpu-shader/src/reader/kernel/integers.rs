//! The integer functions of `OpenCL.std`.

use super::conversions::Integer;
use super::uses::FIRST;
use crate::ir::Builder;
use crate::math::Number::{self, Pair, Word};
use crate::math::{self, integer};
use crate::reader::numbers::Numbers;
use crate::reader::parse::Instruction;
use crate::reader::state::Reader;
use gpu_core::Result;
use spirv::OpenclStd100Op as Cl;

/// LLVM writes a sum as an or where no bits meet. Only as a sum can it be seen to be affine.
pub(super) fn or(r: &mut Reader, inst: Instruction) -> Result<()> {
    let b = r.b;
    let numbers = r.map(inst, 2, None, &|[x, y]| {
        x.zip(b, y, |x, y| match b.constant(y) {
            Some(small) if small.unbounded_shr(b.facts(x).zeros.into()) == 0 => b.iadd(x, y),
            _ => b.or(x, y),
        })
    })?;
    r.define_numbers(inst, &numbers)
}

/// Arithmetic on one integer type. A narrow operand is extended as the type says.
#[derive(Clone, Copy)]
struct Integers<'a> {
    b: &'a Builder,
    ty: Integer,
}

impl Integers<'_> {
    fn min(self, x: Number, y: Number) -> Number {
        if self.ty.signed { integer::smin(self.b, x, y) } else { integer::umin(self.b, x, y) }
    }

    fn max(self, x: Number, y: Number) -> Number {
        if self.ty.signed { integer::smax(self.b, x, y) } else { integer::umax(self.b, x, y) }
    }

    fn shr(self, x: Number, count: u32) -> Number {
        integer::shr(self.b, x, self.b.word(count), self.ty.signed)
    }

    /// Half the bits in which `x` and `y` differ: what their mean has over the common bits.
    fn half_difference(self, x: Number, y: Number) -> Number {
        self.shr(x.zip(self.b, y, |x, y| self.b.xor(x, y)), 1)
    }

    fn mul_high(self, x: Number, y: Number) -> Number {
        match self.ty.bits {
            ..32 => self.shr(integer::mul(self.b, x, y), self.ty.bits),
            _ => integer::mul_high(self.b, x, y, self.ty.signed),
        }
    }

    fn add_sat(self, x: Number, y: Number) -> Number {
        match self.ty.bits {
            ..32 => self.ty.saturate(self.b, integer::add(self.b, x, y), Integer { bits: 32, ..self.ty }),
            _ => integer::saturating_add(self.b, x, y, self.ty.signed),
        }
    }

    fn sub_sat(self, x: Number, y: Number) -> Number {
        let flip = |x: Number| x.map(|word| self.b.not(word));
        // Flipping every bit mirrors the signed range.
        if self.ty.signed { flip(self.add_sat(flip(x), y)) } else { integer::sub(self.b, self.max(x, y), y) }
    }

    fn mad_sat(self, [x, y, z]: [Number; 3]) -> Number {
        let b = self.b;
        let signed = self.ty.signed;
        let [x, y, z] = [x, y, z].map(|x| integer::resize(b, x, true, signed));
        let low = integer::add(b, integer::mul(b, x, y), z);
        if self.ty.bits < 64 {
            return self.ty.saturate(b, low, Integer { bits: 64, signed });
        }
        let extension = |x: Number| Pair([if signed { b.sar(x.top(), 31) } else { b.word(0) }; 2]);
        let carry = Word(b.and(integer::ult(b, low, z), 1));
        let high = integer::add(b, integer::add(b, self.mul_high(x, y), extension(z)), carry);
        let bound = extension(high).zip(b, Number::constant(b, true, self.ty.max() as u64), |x, y| b.xor(x, y));
        Number::select(b, integer::eq(b, high, extension(low)), low, bound)
    }

    fn rotate(self, x: Number, count: Number) -> Number {
        let (b, within) = (self.b, |count| self.b.and(count, self.ty.bits - 1));
        let left = within(count.low());
        let right = within(b.isub(0, count.low()));
        integer::shl(b, x, left).zip(b, integer::shr(b, x, right, false), |x, y| b.or(x, y))
    }

    fn leading_zeros(self, x: Number) -> Number {
        let (b, [low, high]) = (self.b, x.pair(self.b));
        let highest = b.select(b.ieq(high, 0), math::find_msb(b, low), b.iadd(math::find_msb(b, high), 32));
        Word(b.isub(self.ty.bits - 1, highest))
    }

    fn trailing_zeros(self, x: Number) -> Number {
        let (b, [low, high]) = (self.b, x.pair(self.b));
        // Where there is no bit, the position is the largest unsigned number.
        Word(b.umin(b.umin(math::find_lsb(b, low), b.or(math::find_lsb(b, high), 32)), self.ty.bits))
    }

    fn upsample(self, high: Number, low: Number) -> Number {
        match self.ty.bits {
            ..32 => Word(self.b.or(self.b.shl(high.low(), self.ty.bits), low.low())),
            _ => Pair([low.low(), high.low()]),
        }
    }
}

pub(super) fn function(r: &Reader, inst: Instruction, op: Cl) -> Result<Numbers> {
    use Cl::*;
    let signed = matches!(op, s_abs | s_abs_diff | s_add_sat | s_sub_sat | s_hadd | s_rhadd | s_clamp | s_max | s_min)
        || matches!(op, s_mad_hi | s_mad_sat | s_mul_hi);
    let b = r.b;
    let bits = r.numeric_of(inst.word(FIRST)?)?.bits;
    let i = Integers { b, ty: Integer { bits, signed } };
    let unary = |each: &dyn Fn([Number; 1]) -> Number| r.map(inst, FIRST, Some(signed), each);
    let binary = |each: &dyn Fn([Number; 2]) -> Number| r.map(inst, FIRST, Some(signed), each);
    let ternary = |each: &dyn Fn([Number; 3]) -> Number| r.map(inst, FIRST, Some(signed), each);
    match op {
        s_abs => unary(&|[x]| integer::abs(b, x)),
        u_abs => unary(&|[x]| x),
        clz => unary(&|[x]| i.leading_zeros(x)),
        ctz => unary(&|[x]| i.trailing_zeros(x)),
        popcount => unary(&|[x]| integer::count_ones(b, x)),
        s_abs_diff | u_abs_diff => binary(&|[x, y]| integer::sub(b, i.max(x, y), i.min(x, y))),
        s_add_sat | u_add_sat => binary(&|[x, y]| i.add_sat(x, y)),
        s_sub_sat | u_sub_sat => binary(&|[x, y]| i.sub_sat(x, y)),
        s_hadd | u_hadd => binary(&|[x, y]| integer::add(b, x.zip(b, y, |x, y| b.and(x, y)), i.half_difference(x, y))),
        s_rhadd | u_rhadd => binary(&|[x, y]| integer::sub(b, x.zip(b, y, |x, y| b.or(x, y)), i.half_difference(x, y))),
        s_max | u_max => binary(&|[x, y]| i.max(x, y)),
        s_min | u_min => binary(&|[x, y]| i.min(x, y)),
        s_mul_hi | u_mul_hi => binary(&|[x, y]| i.mul_high(x, y)),
        s_mul24 | u_mul24 => binary(&|[x, y]| integer::mul(b, x, y)),
        s_upsample | u_upsample => binary(&|[high, low]| i.upsample(high, low)),
        rotate => binary(&|[x, count]| i.rotate(x, count)),
        s_clamp | u_clamp => ternary(&|[x, low, high]| i.min(i.max(x, low), high)),
        s_mad_hi | u_mad_hi => ternary(&|[x, y, z]| integer::add(b, i.mul_high(x, y), z)),
        s_mad24 | u_mad24 => ternary(&|[x, y, z]| integer::add(b, integer::mul(b, x, y), z)),
        s_mad_sat | u_mad_sat => ternary(&|operands| i.mad_sat(operands)),
        other => unsupported!("{other:?} of OpenCL.std"),
    }
}

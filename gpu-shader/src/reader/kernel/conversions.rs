//! The conversions that only kernels have: those that saturate, and those that round a float to an integer.

use crate::ir::Builder;
use crate::math::{self, Algebra, Number, Rounding, integer};
use crate::reader::parse::Instruction;
use crate::reader::state::Reader;
use gpu_core::Result;
use spirv::Op;

/// An integer type.
#[derive(Clone, Copy)]
pub(super) struct Integer {
    pub bits: u32,
    pub signed: bool,
}

impl Integer {
    pub fn min(self) -> i128 {
        if self.signed { -1 << (self.bits - 1) } else { 0 }
    }

    pub fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    /// The number of this type that is nearest to `x`, which is of the type `from` and is extended as that says.
    pub fn saturate(self, b: &Builder, mut x: Number, from: Self) -> Number {
        if from.min() < self.min() {
            x = integer::smax(b, x, integer::constant(b, x, self.min() as u64));
        }
        if from.max() > self.max() {
            let lesser = if from.signed { integer::smin } else { integer::umin };
            x = lesser(b, x, integer::constant(b, x, self.max() as u64));
        }
        integer::resize(b, x, self.bits == 64, from.signed)
    }

    /// The same for a whole float. NaN gives zero.
    fn saturate_float(self, a: Algebra, x: Number) -> Number {
        let b = a.b;
        let is_pair = self.bits == 64;
        let [min, max, zero] = [self.min(), self.max(), 0].map(|bound| Number::constant(b, is_pair, bound as u64));
        let inside = Number::select(b, a.eq(x, x), math::float_to_integer(b, x, is_pair, self.signed), zero);
        let raised = Number::select(b, a.le(x, a.constant(x, self.min() as f64)), min, inside);
        Number::select(b, a.le(a.constant(x, (self.max() + 1) as f64), x), max, raised)
    }
}

pub(super) fn convert(r: &mut Reader, inst: Instruction) -> Result<()> {
    let b = r.b;
    let a = Algebra::new(r.b);
    let decorations = r.module.decorations.of(inst.word(1)?);
    let (from_signed, signed) = match inst.op {
        Op::SatConvertSToU => (true, false),
        Op::SatConvertUToS | Op::ConvertFToS => (false, true),
        Op::SConvert if decorations.saturated => (true, true),
        Op::UConvert if decorations.saturated => (false, false),
        Op::ConvertFToU => (false, false),
        _ => return r.evaluate(inst),
    };
    let to = Integer { bits: r.numeric(r.result_type(inst)?)?.bits, signed };
    let numbers = if matches!(inst.op, Op::ConvertFToS | Op::ConvertFToU) {
        let rounding =
            if decorations.rounding_mode.is_some() { r.controls(inst)?.rounding } else { Rounding::TowardZero };
        r.map(inst, 2, None, &|[x]| {
            let x = match rounding {
                Rounding::Nearest => a.round(x),
                Rounding::Up => a.ceil(x),
                Rounding::Down => a.floor(x),
                Rounding::TowardZero => x,
            };
            if decorations.saturated {
                to.saturate_float(a, x)
            } else {
                math::float_to_integer(b, x, to.bits == 64, signed)
            }
        })?
    } else {
        let from = Integer { bits: r.numeric_of(inst.word(2)?)?.bits, signed: from_signed };
        r.map(inst, 2, Some(from_signed), &|[x]| to.saturate(b, x, from))?
    };
    r.define_numbers(inst, &numbers)
}

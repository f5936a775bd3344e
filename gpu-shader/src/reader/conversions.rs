//! Conversions between numbers, and casts of their bits.

use super::arithmetic::signedness;
use super::layout::Layout;
use super::parse::Instruction;
use super::pieces::Run;
use super::state::Reader;
use super::words::Words;
use crate::ir::Builder;
use crate::math::Number::{self, Pair, Word};
use crate::math::{self, Rounding, integer};
use gpu_core::Result;
use smallvec::smallvec;
use spirv::Op;

/// A float as a double, or the reverse, unless it already is one.
pub(super) fn resize_float(b: &Builder, x: Number, to_pair: bool, rounding: Rounding) -> Number {
    match x {
        Word(x) if to_pair => Pair(b.float_to_double(x)),
        Pair(x) if !to_pair => Word(rounding.to_float(b, x)),
        _ => x,
    }
}

impl Reader<'_> {
    pub(super) fn convert(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let to = self.numeric(self.result_type(inst)?)?;
        let signed = signedness(inst.op);
        let rounding = self.controls(inst)?.rounding;
        let numbers = self.map(inst, 2, signed, &|[x]| match inst.op {
            Op::ConvertFToU | Op::ConvertFToS => math::float_to_integer(b, x, to.is_pair(), inst.op == Op::ConvertFToS),
            Op::ConvertSToF | Op::ConvertUToF if to.is_pair() => {
                math::integer_to_double(b, x, signed == Some(true), rounding)
            }
            Op::ConvertSToF | Op::ConvertUToF => Word(math::integer_to_float(b, x, signed == Some(true), rounding)),
            // Every result is rounded to its type, and for a half that is all it takes.
            Op::FConvert if to.bits == 16 => x,
            Op::FConvert => resize_float(b, x, to.is_pair(), rounding),
            _ => integer::resize(b, x, to.is_pair(), signed == Some(true)),
        })?;
        self.define_numbers(inst, &numbers)
    }

    /// As if the operand were stored, and loaded again with the type of the result.
    pub(super) fn bitcast(&mut self, inst: Instruction) -> Result<()> {
        let id = inst.word(2)?;
        let to = self.result_type(inst)?;
        let pieces = |ty| self.numeric(ty).and_then(|_| self.types.pieces(ty, Layout::BLOCK));
        let source = pieces(self.data(id)?.ty)?;
        let target = pieces(to)?;
        let source = Run(&source);
        let target = Run(&target);
        ensure!(source.bytes() == target.bytes(), "it casts {} bytes to {}", source.bytes(), target.bytes());
        let mut words: Words = smallvec![self.b.word(0); target.0.len()];
        target.unpack(self.b, &source.pack(self.b, self.words_of(id)?), &mut words);
        self.define(inst, &words)
    }
}

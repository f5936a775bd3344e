//! Conversions between numbers, and casts of their bits.

use super::Reader;
use super::arithmetic::signedness;
use super::items::Words;
use super::layout::Layout;
use super::parse::Instruction;
use super::pieces::Run;
use crate::ir::Builder;
use crate::math::Number::{self, Pair, Word};
use crate::math::{self, integer};
use gpu_core::Result;
use smallvec::smallvec;
use spirv::{FPRoundingMode, Op};

/// A float as a double, or the reverse, unless it already is one.
pub(super) fn resize_float(b: &Builder, x: Number, to_pair: bool) -> Number {
    match x {
        Word(x) if to_pair => Pair(b.float_to_double(x)),
        Pair(x) if !to_pair => Word(b.double_to_float(x)),
        _ => x,
    }
}

impl Reader<'_> {
    pub(super) fn convert(&mut self, inst: Instruction) -> Result<()> {
        let (b, to, signed) = (self.b, self.numeric(self.result_type(inst)?)?, signedness(inst.op));
        let toward_zero = self.module.decorations.of(inst.word(1)?).rounding_mode == Some(FPRoundingMode::RTZ as u32);
        let numbers = self.map(inst, 2, signed, &|[x]| match inst.op {
            Op::ConvertFToU | Op::ConvertFToS => math::float_to_integer(b, x, to.is_pair(), inst.op == Op::ConvertFToS),
            Op::ConvertSToF | Op::ConvertUToF if to.is_pair() => math::integer_to_double(b, x, signed == Some(true)),
            Op::ConvertSToF | Op::ConvertUToF => Word(math::integer_to_float(b, x, signed == Some(true))),
            Op::FConvert if to.bits == 16 => Word(math::to_half(b, x, toward_zero)),
            Op::FConvert => resize_float(b, x, to.is_pair()),
            _ => integer::resize(b, x, to.is_pair(), signed == Some(true)),
        })?;
        self.define_numbers(inst, &numbers)
    }

    /// As if the operand were stored, and loaded again with the type of the result.
    pub(super) fn bitcast(&mut self, inst: Instruction) -> Result<()> {
        let (id, to) = (inst.word(2)?, self.result_type(inst)?);
        let pieces = |ty| self.numeric(ty).and_then(|_| self.types.pieces(ty, Layout::BLOCK));
        let (source, target) = (pieces(self.data(id)?.ty)?, pieces(to)?);
        let (source, target) = (Run(&source), Run(&target));
        ensure!(source.bytes() == target.bytes(), "it casts {} bytes to {}", source.bytes(), target.bytes());
        let mut words: Words = smallvec![self.b.word(0); target.0.len()];
        target.unpack(self.b, &source.pack(self.b, self.words_of(id)?), &mut words);
        self.define(inst, &words)
    }
}

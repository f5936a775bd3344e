//! Reads and binds scalars, vectors and matrices as numbers, which lets one rule serve every width.
//!
//! Narrow numbers are computed in 32 bits: an operand is extended as its instruction needs, and a result is cut or
//! rounded to its type.

use super::floats::FloatControls;
use super::parse::Instruction;
use super::state::Reader;
use super::types::{Kind, Numeric, TypeId};
use super::words::Words;
use crate::interface::Scalar;
use crate::ir::{Builder, Value};
use crate::math::{Algebra, Number, integer};
use gpu_core::Result;
use half::f16;
use smallvec::SmallVec;

pub(super) type Numbers = SmallVec<[Number; 4]>;
pub(super) type UnaryRule = fn(Algebra, Number) -> Number;
pub(super) type BinaryRule = fn(Algebra, Number, Number) -> Number;

/// Whether narrow integers are read as signed, if that matters.
pub(super) type Signed = Option<bool>;

pub(super) fn flatten(numbers: &[Number]) -> Words {
    numbers.iter().flat_map(|number| number.words()).collect()
}

impl Numeric {
    /// The result of a computation, as a value of this type.
    pub fn fit(self, b: &Builder, x: Number) -> Number {
        match self.scalar {
            Scalar::Float if self.bits == 16 => x.map(|x| b.round_to_half(x)),
            Scalar::Float => x,
            scalar => integer::resize(b, x, self.is_pair(), true)
                .map(|x| integer::extend(b, x, self.bits, scalar == Scalar::Sint)),
        }
    }

    /// The value whose encoding is the low bits of `bits`.
    pub fn literal(self, b: &Builder, bits: u64) -> Number {
        match (self.scalar, self.bits) {
            (Scalar::Float, 16) => Number::Word(b.float(f16::from_bits(bits as u16).to_f32())),
            _ => self.fit(b, Number::constant(b, self.is_pair(), bits)),
        }
    }
}

impl Reader<'_> {
    pub(super) fn numeric(&self, ty: TypeId) -> Result<Numeric> {
        let Some(numeric) = self.types[ty].numeric else { invalid!("a type is no scalar, vector or matrix") };
        Ok(numeric)
    }

    pub(super) fn numeric_of(&self, id: u32) -> Result<Numeric> {
        self.numeric(self.data(id)?.ty)
    }

    /// The components of `id`, as arithmetic reads them. There is at least one.
    pub(super) fn numbers(&self, id: u32, signed: Signed) -> Result<Numbers> {
        let numeric = self.numeric_of(id)?;
        let extend = |x| match signed {
            Some(signed) if signed != (numeric.scalar == Scalar::Sint) => {
                integer::extend(self.b, x, numeric.bits, signed)
            }
            _ => x,
        };
        let controls = self.floats.of(numeric);
        let numbers = self.words_of(id)?.chunks(numeric.words()).map(Number::from_words);
        Ok(numbers.map(|x| controls.flush(self.b, x.map(extend), numeric.bits)).collect())
    }

    pub(super) fn number(&self, id: u32, signed: Signed) -> Result<Number> {
        let [number] = self.numbers(id, signed)?[..] else { invalid!("%{id} is no scalar") };
        Ok(number)
    }

    /// The low word of a signed integer of any width.
    pub(super) fn index(&self, id: u32) -> Result<Value> {
        Ok(self.number(id, Some(true))?.low())
    }

    /// `N` operands with as many components each, from `first` on.
    pub(super) fn operands<const N: usize>(
        &self,
        inst: Instruction,
        first: usize,
        signed: Signed,
    ) -> Result<[Numbers; N]> {
        let mut operands: [Numbers; N] = std::array::from_fn(|_| Numbers::new());
        for index in 0..N {
            let id = inst.word(first + index)?;
            operands[index] = self.numbers(id, signed)?;
            let found = operands[index].len();
            let expected = operands[0].len();
            ensure!(found == expected, "%{id} has {found} components, not {expected}");
        }
        Ok(operands)
    }

    /// `each` of the corresponding components of `N` operands, from `first` on.
    pub(super) fn map<const N: usize>(
        &self,
        inst: Instruction,
        first: usize,
        signed: Signed,
        each: &dyn Fn([Number; N]) -> Number,
    ) -> Result<Numbers> {
        let operands = self.operands::<N>(inst, first, signed)?;
        Ok((0..operands[0].len()).map(|i| each(std::array::from_fn(|operand| operands[operand][i]))).collect())
    }

    /// Results as the words of `ty`. The two members of a struct get one half each.
    pub(super) fn fit(&self, ty: TypeId, numbers: &[Number]) -> Result<Words> {
        if let Kind::Struct(structure) = &self.types[ty].kind
            && let [first, second] = structure.members[..]
        {
            let (left, right) = numbers.split_at(numbers.len() / 2);
            return Ok(self.fit(first.ty, left)?.into_iter().chain(self.fit(second.ty, right)?).collect());
        }
        let numeric = self.numeric(ty)?;
        Ok(self.fit_under(self.floats.of(numeric), numeric, numbers))
    }

    fn fit_under(&self, controls: FloatControls, numeric: Numeric, numbers: &[Number]) -> Words {
        let fit = |x| match numeric.scalar {
            Scalar::Float => controls.fit(self.b, x, numeric.bits),
            _ => numeric.fit(self.b, x),
        };
        numbers.iter().flat_map(|&x| fit(x).words()).collect()
    }

    /// Results as the words of the instruction's type, rounded as it asks.
    pub(super) fn fit_result(&self, inst: Instruction, numbers: &[Number]) -> Result<Words> {
        let ty = self.result_type(inst)?;
        match self.types[ty].numeric {
            Some(numeric) => Ok(self.fit_under(self.controls(inst)?, numeric, numbers)),
            None => self.fit(ty, numbers),
        }
    }

    pub(super) fn define_numbers(&mut self, inst: Instruction, numbers: &[Number]) -> Result<()> {
        self.define(inst, &self.fit_result(inst, numbers)?)
    }
}

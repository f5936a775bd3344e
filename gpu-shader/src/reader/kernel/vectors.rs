//! The instructions of `OpenCL.std` that only move components: vector loads and stores, shuffles and selects.

use super::layout::Placement;
use super::reals::{from_bits, to_bits};
use super::state::Kernel;
use super::uses::{FIRST, has_rounding};
use crate::interface::Scalar;
use crate::math::{Number, integer};
use crate::reader::floats::rounding_mode;
use crate::reader::numbers::{Numbers, flatten};
use crate::reader::parse::Instruction;
use crate::reader::pieces::{Form, Piece};
use crate::reader::state::Reader;
use crate::reader::types::Numeric;
use crate::reader::words::Words;
use gpu_core::Result;
use spirv::OpenclStd100Op as Cl;

const HALF: Numeric = Numeric { scalar: Scalar::Float, bits: 16 };

/// `count` numbers with no gaps.
fn side_by_side(numeric: Numeric, count: usize) -> Placement {
    let (form, bytes) = if numeric.bits < 32 { (Form::Narrow(numeric), numeric.bits / 8) } else { (Form::Word, 4) };
    let words = count * numeric.words();
    let pieces = (0..words as u32).map(|position| Piece { offset: position * bytes, position, form }).collect();
    Placement { pieces, words, pointers: Vec::new() }
}

impl Kernel<'_> {
    pub(super) fn vector_access(&self, r: &mut Reader, inst: Instruction, op: Cl) -> Result<()> {
        let (b, loads) = (r.b, matches!(op, Cl::vloadn | Cl::vload_half | Cl::vload_halfn | Cl::vloada_halfn));
        let ty = if loads { r.result_type(inst)? } else { r.data(inst.word(FIRST)?)?.ty };
        let (numeric, is_half) = (r.numeric(ty)?, !matches!(op, Cl::vloadn | Cl::vstoren));
        let count = r.types[ty].words as usize / numeric.words();
        let element = if is_half { HALF } else { numeric };
        let is_padded = matches!(op, Cl::vloada_halfn | Cl::vstorea_halfn | Cl::vstorea_halfn_r);
        let stride = element.bits / 8 * if is_padded { count.next_power_of_two() } else { count } as u32;
        let first = FIRST + usize::from(!loads);
        let pointer = self.pointer(r, inst.word(first + 1)?)?.moved(b, r.index(inst.word(first)?)?, stride);
        let placement = side_by_side(element, count);
        if loads {
            let mut words = self.load_placed(r, pointer, &placement);
            if is_half && numeric.is_pair() {
                words = words.into_iter().flat_map(|x| b.float_to_double(x)).collect();
            }
            return r.define(inst, &words);
        }
        let mut words = Words::from_slice(r.words_of(inst.word(FIRST)?)?);
        if is_half {
            let rounding =
                if has_rounding(op) { rounding_mode(inst.word(first + 2)?)? } else { r.floats.of(HALF).rounding };
            words = words.chunks(numeric.words()).map(|x| rounding.to_half(b, Number::from_words(x))).collect();
        }
        self.store_placed(r, pointer, &placement, &words)
    }
}

/// The components of an operand, untouched by the float controls.
fn components(r: &Reader, inst: Instruction, index: usize) -> Result<Numbers> {
    let id = inst.word(index)?;
    Ok(r.words_of(id)?.chunks(r.numeric_of(id)?.words()).map(Number::from_words).collect())
}

pub(super) fn choose(r: &mut Reader, inst: Instruction, op: Cl) -> Result<()> {
    let b = r.b;
    let numeric = r.numeric_of(inst.word(FIRST)?)?;
    let mut first = components(r, inst, FIRST)?;
    let last = FIRST + if op == Cl::shuffle { 1 } else { 2 };
    let second = components(r, inst, FIRST + 1)?;
    let masks = components(r, inst, last)?;
    let numbers: Numbers = if matches!(op, Cl::shuffle | Cl::shuffle2) {
        first.extend(second.into_iter().filter(|_| op == Cl::shuffle2));
        let pick = |mask: &Number| {
            let index = b.and(mask.low(), first.len().next_power_of_two() as u32 - 1);
            (1u32..).zip(&first[1..]).fold(first[0], |others, (i, &x)| Number::select(b, b.ieq(index, i), x, others))
        };
        masks.iter().map(pick).collect()
    } else {
        let unused = 32u32.saturating_sub(r.numeric_of(inst.word(last)?)?.bits);
        let pick = |((&x, &y), &mask): ((&Number, &Number), &Number)| match op {
            Cl::select if masks.len() == 1 => {
                Number::select(b, integer::eq(b, mask, integer::constant(b, mask, 0)), x, y)
            }
            Cl::select => Number::select(b, b.shl(mask.top(), unused), y, x),
            _ => {
                let [x, y, mask] = [x, y, mask].map(|x| to_bits(b, x, numeric));
                let flips = x.zip(b, y, |x, y| b.xor(x, y)).zip(b, mask, |x, y| b.and(x, y));
                from_bits(b, x.zip(b, flips, |x, y| b.xor(x, y)), numeric)
            }
        };
        first.iter().zip(&second).zip(&masks).map(pick).collect()
    };
    r.define(inst, &flatten(&numbers))
}

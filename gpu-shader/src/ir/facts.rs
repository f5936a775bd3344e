//! The range and the alignment of a word, as far as its instructions show them. They make bounds checks needless.

use super::alu::Binary;
use super::function::Inst;
use super::lanes::{ALL_LANES, LANES};
use super::op::Op;

/// What is known of a word in every lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    /// It is no less than this, unsigned.
    pub min: u32,
    /// It is no greater than this, unsigned.
    pub max: u32,
    /// This many low bits are zero.
    pub zeros: u8,
}

impl Facts {
    const UNKNOWN: Self = Self::number(None, 0);

    /// A number from zero to `max`, which is none if it would overflow.
    const fn number(max: Option<u32>, zeros: u8) -> Self {
        Self { min: 0, max: if let Some(max) = max { max } else { u32::MAX }, zeros }
    }

    fn of_lanes(lanes: &[u32]) -> Self {
        let all_bits = lanes.iter().fold(0, |all, word| all | word);
        Self {
            min: lanes.iter().copied().min().unwrap_or(0),
            max: lanes.iter().copied().max().unwrap_or(0),
            zeros: all_bits.trailing_zeros() as u8,
        }
    }

    fn either(x: Self, y: Self) -> Self {
        Self::number(Some(x.max.max(y.max)), x.zeros.min(y.zeros))
    }

    /// The facts of `inst`, given those of all earlier values.
    pub fn of(inst: &Inst, known: &[Self]) -> Self {
        let arg = |position: usize| known[inst.args[position].index()];
        match inst.op {
            Op::Const(word) => Self::of_lanes(&[word]),
            Op::Lanes(lanes) => Self::of_lanes(&lanes),
            Op::Binary(op) => Self::of_binary(op, arg(0), arg(1)),
            Op::Select => Self::either(arg(1), arg(2)),
            Op::Permute => arg(0),
            Op::Ballot => Self::number(Some(ALL_LANES), 0),
            Op::FirstLane => Self::number(Some(LANES as u32), 0),
            _ => Self::UNKNOWN,
        }
    }

    fn of_binary(op: Binary, x: Self, y: Self) -> Self {
        let either = Self::either(x, y);
        match op {
            Binary::IAdd => Self::number(x.max.checked_add(y.max), either.zeros),
            Binary::IMul => Self::number(x.max.checked_mul(y.max), (x.zeros + y.zeros).min(32)),
            Binary::UMulHigh => Self::number(Some(((u64::from(x.max) * u64::from(y.max)) >> 32) as u32), 0),
            Binary::And => Self::number(Some(x.max.min(y.max)), x.zeros.max(y.zeros)),
            Binary::AndNot => Self { min: 0, ..y },
            Binary::Or | Binary::Xor => Self { max: u32::MAX.unbounded_shr(either.max.leading_zeros()), ..either },
            Binary::UMin => Self { max: x.max.min(y.max), ..either },
            Binary::UMax | Binary::SMin | Binary::SMax => either,
            Binary::Shl if y.max < 32 => Self::number(x.max.checked_mul(1 << y.max), x.zeros),
            Binary::Shr => Self::number(Some(if y.max < 32 { x.max >> y.min } else { x.max }), 0),
            _ => Self::UNKNOWN,
        }
    }

    /// The bits that may be set.
    pub fn possible_bits(self) -> u32 {
        u32::MAX.unbounded_shr(self.max.leading_zeros()) & u32::MAX.unbounded_shl(self.zeros.into())
    }
}

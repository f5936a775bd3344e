//! The floats that are never NaN, and between which ends they lie. Such a float needs no care for its NaNs or its conversions.

use crate::ir::{Binary, Facts, Function, Inst, Op, Unary, Value};

/// Rounding cannot take a result further past the exact end than this factor does.
const SLACK: f32 = 1.001;

#[derive(Clone, Copy)]
pub struct Range {
    low: f32,
    high: f32,
}

impl Range {
    const ANY_NUMBER: Self = Self { low: f32::NEG_INFINITY, high: f32::INFINITY };

    /// What is no further from zero than `magnitude` is, unless that overflows.
    fn around_zero(magnitude: f32) -> Option<Self> {
        let high = magnitude * SLACK + f32::MIN_POSITIVE;
        high.is_finite().then_some(Self { low: -high, high })
    }

    pub fn magnitude(self) -> f32 {
        self.low.abs().max(self.high.abs())
    }

    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

/// An entry for each value, which is none if that may be NaN.
pub fn find_ranges(function: &Function, facts: &[Facts]) -> Vec<Option<Range>> {
    let mut ranges = Vec::with_capacity(function.insts.len());
    for (at, inst) in function.iter() {
        let range = match function.constant_lanes(at) {
            Some(lanes) => of_constant(&lanes.map(f32::from_bits)),
            None => of_instruction(inst, facts, &ranges),
        };
        ranges.push(range);
    }
    ranges
}

fn of_constant(lanes: &[f32]) -> Option<Range> {
    let all = lanes.iter().map(|&lane| Range { low: lane, high: lane }).reduce(Range::union);
    all.filter(|_| !lanes.iter().any(|lane| lane.is_nan()))
}

fn of_instruction(inst: &Inst, facts: &[Facts], known: &[Option<Range>]) -> Option<Range> {
    let range = |value: Value| known[value.index()];
    let size = |value: Value| range(value).map(Range::magnitude);
    match (inst.op, inst.args.as_slice()) {
        (Op::Unary(Unary::IntToFloat), &[x]) => Range::around_zero(facts[x.index()].max.min(1 << 31) as f32),
        (Op::Unary(Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round), &[x]) => {
            Range::around_zero(size(x)? + 1.0)
        }
        (Op::Binary(Binary::FAdd | Binary::FSub), &[x, y]) => Range::around_zero(size(x)? + size(y)?),
        (Op::Binary(Binary::FMul), &[x, y]) => Range::around_zero(size(x)? * size(y)?),
        (Op::Fused(_), &[x, y, z]) => Range::around_zero(size(x)? * size(y)? + size(z)?),
        // Where `x` is NaN the result is `y`.
        (Op::Binary(Binary::FMin), &[x, y]) => {
            Some(Range { high: range(y)?.high, ..range(x).unwrap_or(Range::ANY_NUMBER).union(range(y)?) })
        }
        (Op::Binary(Binary::FMax), &[x, y]) => {
            Some(Range { low: range(y)?.low, ..range(x).unwrap_or(Range::ANY_NUMBER).union(range(y)?) })
        }
        (Op::Select, &[_, x, y]) => Some(range(x)?.union(range(y)?)),
        (Op::Permute, &[x, _]) => range(x),
        _ => None,
    }
}

//! The float controls of each width: how results are rounded, whether denormals are flushed, and which liberties are
//! allowed. By default floats keep their denormals and round to the nearest, which takes no work. Only
//! comparisons of 32-bit floats take a denormal as zero, all of them alike, as shaders written for GPUs expect.

use super::parse::Instruction;
use super::types::Numeric;
use crate::interface::Scalar;
use crate::ir::{Builder, Value};
use crate::math::{self, Algebra, Number, Rounding};
use gpu_core::Result;
use spirv::{ExecutionMode, FPFastMathMode, FPRoundingMode, Op};

const WIDTHS: [u32; 3] = [16, 32, 64];

/// How floats of one width are computed.
#[derive(Clone, Copy)]
pub(super) struct FloatControls {
    pub rounding: Rounding,
    flushes: bool,
    /// Whether denormals must be kept, rather than may be.
    preserves: bool,
    /// Whether the largest number stands for an infinite result, as in Intel's alternative mode.
    saturates: bool,
    pub(super) liberties: FPFastMathMode,
}

impl FloatControls {
    pub(super) const DEFAULT: Self = Self {
        rounding: Rounding::Nearest,
        flushes: false,
        preserves: false,
        saturates: false,
        liberties: FPFastMathMode::all(),
    };

    /// `x`, a float of `bits` bits, as arithmetic reads and gives it.
    pub fn flush(self, b: &Builder, x: Number, bits: u32) -> Number {
        if self.flushes || self.saturates { math::flush_denormal(b, x, bits) } else { x }
    }

    /// The comparison `op` of 32-bit floats, of which `exact` gives the plain form.
    pub fn compare(self, b: &Builder, op: Op, [x, y]: [Value; 2], exact: impl Fn(Value, Value) -> Value) -> Value {
        const EXPONENT: u32 = f32::INFINITY.to_bits();
        const LARGEST_DENORMAL: u32 = f32::MIN_POSITIVE.to_bits() - 1;
        let vanishes = |x| b.constant(x).map(|bits| bits & EXPONENT == 0);
        if self.preserves || self.flushes || vanishes(x) == Some(false) || vanishes(y) == Some(false) {
            return exact(x, y);
        }
        let edge = |is_upper: bool| b.word(LARGEST_DENORMAL | u32::from(!is_upper) << 31);
        let asks_above = match op {
            Op::FOrdGreaterThan | Op::FUnordGreaterThan | Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => Some(true),
            Op::FOrdLessThan | Op::FUnordLessThan | Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => {
                Some(false)
            }
            _ => None,
        };
        // To order a float against zero takes no more code if the edge of the denormals stands for that.
        match (asks_above, vanishes(x), vanishes(y)) {
            (Some(asks_above), None, Some(true)) => exact(x, edge(asks_above)),
            (Some(asks_above), Some(true), None) => exact(edge(!asks_above), y),
            // The right side is more often the one that is uniform, or that many comparisons share.
            (Some(asks_above), None, None) => exact(x, b.select(b.ieq(b.and(y, EXPONENT), 0), edge(asks_above), y)),
            _ => b.select(b.ieq(b.and(b.or(x, y), EXPONENT), 0), exact(b.word(0), b.word(0)), exact(x, y)),
        }
    }

    /// The result of a computation, as a float of `bits` bits.
    pub fn fit(self, b: &Builder, x: Number, bits: u32) -> Number {
        let x = self.flush(b, if bits == 16 { Number::Word(self.rounding.to_half(b, x)) } else { x }, bits);
        if !self.saturates {
            return x;
        }
        let a = Algebra::new(b);
        let largest = [half::f16::MAX.into(), f32::MAX.into(), f64::MAX][bits as usize / 32];
        a.lesser(a.constant(x, largest), a.greater(a.constant(x, -largest), x))
    }

    pub fn algebra(self, b: &Builder) -> Algebra<'_> {
        // In another direction two roundings are quicker than one.
        let fuses = self.liberties.contains(FPFastMathMode::ALLOW_CONTRACT) && self.rounding == Rounding::Nearest;
        let is_strict =
            !self.liberties.contains(FPFastMathMode::NOT_INF | FPFastMathMode::NOT_NAN | FPFastMathMode::NSZ);
        Algebra { b, fuses, is_strict, rounding: self.rounding }
    }
}

/// The direction that an `FPRoundingMode` names.
pub(super) fn rounding_mode(number: u32) -> Result<Rounding> {
    Ok(match FPRoundingMode::from_u32(number) {
        Some(FPRoundingMode::RTE) => Rounding::Nearest,
        Some(FPRoundingMode::RTZ) => Rounding::TowardZero,
        Some(FPRoundingMode::RTP) => Rounding::Up,
        Some(FPRoundingMode::RTN) => Rounding::Down,
        None => invalid!("{number} is no rounding mode"),
    })
}

/// The controls of an entry point, in the order of `WIDTHS`.
pub(super) struct Floats(pub(super) [FloatControls; 3]);

impl Default for Floats {
    fn default() -> Self {
        Self([FloatControls::DEFAULT; 3])
    }
}

impl Floats {
    pub fn of_width(&self, bits: u32) -> FloatControls {
        WIDTHS.iter().position(|&width| width == bits).map_or(FloatControls::DEFAULT, |index| self.0[index])
    }

    pub fn of(&self, numeric: Numeric) -> FloatControls {
        if numeric.scalar == Scalar::Float { self.of_width(numeric.bits) } else { FloatControls::DEFAULT }
    }

    /// Keeps denormals and allows nothing, or nothing but contraction, as OpenCL does.
    pub fn be_strict(&mut self, contracts: bool) {
        let liberties = if contracts { FPFastMathMode::ALLOW_CONTRACT } else { FPFastMathMode::NONE };
        for controls in &mut self.0 {
            controls.liberties = liberties;
            controls.preserves = true;
        }
    }

    pub(super) fn of_width_mut(&mut self, bits: u32) -> Result<&mut FloatControls> {
        let Some(index) = WIDTHS.iter().position(|&width| width == bits) else {
            invalid!("there are no floats of {bits} bits")
        };
        Ok(&mut self.0[index])
    }

    pub(super) fn apply(&mut self, inst: Instruction) -> Result<()> {
        let change: fn(&mut FloatControls) = match ExecutionMode::from_u32(inst.word(1)?) {
            Some(ExecutionMode::DenormPreserve) => |controls| (controls.flushes, controls.preserves) = (false, true),
            Some(ExecutionMode::DenormFlushToZero) => |controls| controls.flushes = true,
            Some(ExecutionMode::RoundingModeRTE) => |controls| controls.rounding = Rounding::Nearest,
            Some(ExecutionMode::RoundingModeRTZ) => |controls| controls.rounding = Rounding::TowardZero,
            Some(ExecutionMode::RoundingModeRTPINTEL) => |controls| controls.rounding = Rounding::Up,
            Some(ExecutionMode::RoundingModeRTNINTEL) => |controls| controls.rounding = Rounding::Down,
            Some(ExecutionMode::FloatingPointModeIEEEINTEL) => |controls| controls.saturates = false,
            Some(ExecutionMode::FloatingPointModeALTINTEL) => |controls| controls.saturates = true,
            Some(ExecutionMode::SignedZeroInfNanPreserve) => {
                |controls| controls.liberties &= FPFastMathMode::ALLOW_CONTRACT
            }
            _ => return Ok(()),
        };
        self.of_width_mut(inst.word(2)?).map(change)
    }
}

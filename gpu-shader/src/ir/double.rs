//! Operations on doubles. Outside a chain of them a double is its low and its high word.

use super::{LANES, Type};
use std::array::from_fn;

const QUIET: u64 = 1 << 51;
const DEFAULT_NAN: u64 = 0xfff8 << 48;
/// How many more bits the fraction of a double has than that of a float.
const EXTRA_BITS: u32 = 29;

/// The bits of a double in each lane. A word or a mask is in the low half.
pub type Bits = [u64; LANES];

macro_rules! doubles {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),+: $takes:ident) -> $gives:ident = $eval:expr,)+) => {
        /// An operation that takes or gives doubles. NaNs behave as they do for floats.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Double { $($(#[$doc])* $name,)+ }

        impl Double {
            /// Every operation.
            pub const ALL: &[Self] = &[$(Self::$name),+];

            /// How many arguments it takes.
            pub fn arity(self) -> usize {
                match self { $(Self::$name => [$(stringify!($arg)),+].len(),)+ }
            }

            /// The type of each argument.
            pub fn argument_type(self) -> Type {
                match self { $(Self::$name => Type::$takes,)+ }
            }

            /// The type of the result.
            pub fn result_type(self) -> Type {
                match self { $(Self::$name => Type::$gives,)+ }
            }

            /// The result in every lane. Arguments past its arity are ignored.
            #[inline(always)]
            pub fn eval(self, args: &[Bits; 3]) -> Bits {
                match self {
                    $(Self::$name => from_fn(|lane| {
                        let [$($arg),+, ..] = [args[0][lane], args[1][lane], args[2][lane]];
                        $eval
                    }),)+
                }
            }
        }
    };
}

doubles! {
    /// The double with this low and this high word.
    Pack(low, high: Word) -> Double = high << 32 | low,
    /// The low word.
    Low(x: Double) -> Word = x & 0xffff_ffff,
    /// The high word.
    High(x: Double) -> Word = x >> 32,
    /// The double that equals a float.
    Widen(x: Word) -> Double = widen(x as u32),
    /// The nearest float, ties to even.
    Narrow(x: Double) -> Word = narrow(real(x)).into(),
    /// The square root, correctly rounded.
    Sqrt(x: Double) -> Double = double(real(x).sqrt(), [x]),
    /// Rounds down.
    Floor(x: Double) -> Double = double(real(x).floor(), [x]),
    /// Rounds up.
    Ceil(x: Double) -> Double = double(real(x).ceil(), [x]),
    /// Rounds toward zero.
    Trunc(x: Double) -> Double = double(real(x).trunc(), [x]),
    /// Rounds to the nearest whole number, ties to even.
    Round(x: Double) -> Double = double(real(x).round_ties_even(), [x]),
    /// `x + y`.
    Add(x, y: Double) -> Double = double(real(x) + real(y), [x, y]),
    /// `x - y`.
    Sub(x, y: Double) -> Double = double(real(x) - real(y), [x, y]),
    /// `x * y`.
    Mul(x, y: Double) -> Double = double(real(x) * real(y), [x, y]),
    /// `x / y`.
    Div(x, y: Double) -> Double = double(real(x) / real(y), [x, y]),
    /// `x` if it is less than `y`, else `y`.
    Min(x, y: Double) -> Double = if real(x) < real(y) { x } else { y },
    /// `x` if it is greater than `y`, else `y`.
    Max(x, y: Double) -> Double = if real(x) > real(y) { x } else { y },
    /// `x == y`; false for NaN.
    Eq(x, y: Double) -> Mask = mask(real(x) == real(y)),
    /// `x != y`; true for NaN.
    Ne(x, y: Double) -> Mask = mask(real(x) != real(y)),
    /// `x < y`; false for NaN.
    Lt(x, y: Double) -> Mask = mask(real(x) < real(y)),
    /// `x <= y`; false for NaN.
    Le(x, y: Double) -> Mask = mask(real(x) <= real(y)),
    /// `x * y + z`, rounded once.
    MulAdd(x, y, z: Double) -> Double = fused(rounded_once(real(x), real(y), real(z)), [x, y, z]),
    /// `x * y - z`, rounded once.
    MulSub(x, y, z: Double) -> Double = fused(rounded_once(real(x), real(y), -real(z)), [x, y, z]),
    /// `z - x * y`, rounded once.
    NegMulAdd(x, y, z: Double) -> Double = fused(rounded_once(-real(x), real(y), real(z)), [x, y, z]),
}

fn real(bits: u64) -> f64 {
    f64::from_bits(bits)
}

fn mask(holds: bool) -> u64 {
    u32::from(holds).wrapping_neg().into()
}

/// The bits of `result`. A NaN is the first among the operands, made quiet, or else the default one.
#[inline(always)]
pub(super) fn double<const N: usize>(result: f64, operands: [u64; N]) -> u64 {
    if !result.is_nan() {
        return result.to_bits();
    }
    operands.into_iter().find(|&x| real(x).is_nan()).map_or(DEFAULT_NAN, |nan| nan | QUIET)
}

/// `x * y + z`, whose last bit the C library of MinGW can get wrong.
#[inline(always)]
#[expect(clippy::disallowed_methods, reason = "Windows does not reach it")]
fn rounded_once(x: f64, y: f64, z: f64) -> f64 {
    if cfg!(windows) { libm::fma(x, y, z) } else { x.mul_add(y, z) }
}

/// As for floats.
#[inline(always)]
fn fused(result: f64, [x, y, z]: [u64; 3]) -> u64 {
    if !cfg!(target_arch = "aarch64") {
        return double(result, [x, y, z]);
    }
    let makes_nan = (real(x) * real(y)).is_nan() && !real(x).is_nan() && !real(y).is_nan();
    if makes_nan { DEFAULT_NAN } else { double(result, [z, x, y]) }
}

fn widen(bits: u32) -> u64 {
    let nan = u64::from(bits >> 31) << 63 | u64::from(bits) << EXTRA_BITS | DEFAULT_NAN & u64::MAX >> 1;
    if f32::from_bits(bits).is_nan() { nan } else { f64::from(f32::from_bits(bits)).to_bits() }
}

fn narrow(x: f64) -> u32 {
    let nan = ((x.to_bits() >> 63) << 31 | (x.to_bits() | QUIET) >> EXTRA_BITS & 0x7fff_ffff) as u32;
    if x.is_nan() { nan } else { (x as f32).to_bits() }
}

//! The one table of lane-wise operations. Constant folding and the interpreter both run these definitions, and the
//! JIT is tested against them.
//!
//! NaNs follow one rule on every host: a result is the first NaN operand made quiet, or else the default NaN. Only where
//! several NaNs meet in a fused operation does the host choose among them.

use super::{LANES, Lanes};
use half::f16;
use std::array::from_fn;

const QUIET: u32 = 0x0040_0000;
const DEFAULT_NAN: u32 = 0xffc0_0000;

fn f(bits: u32) -> f32 {
    f32::from_bits(bits)
}

#[inline(always)]
pub(super) fn float<const N: usize>(result: f32, operands: [u32; N]) -> u32 {
    if !result.is_nan() {
        return result.to_bits();
    }
    operands.into_iter().find(|&x| f(x).is_nan()).map_or(DEFAULT_NAN, |nan| nan | QUIET)
}

/// `x * y + z`. That of MinGW's C library can be wrong in its last bit. Elsewhere the method is right, and can become vector code.
#[inline(always)]
#[expect(clippy::disallowed_methods, reason = "Windows does not reach it")]
fn rounded_once(x: f32, y: f32, z: f32) -> f32 {
    if cfg!(windows) { libm::fmaf(x, y, z) } else { x.mul_add(y, z) }
}

/// Arm looks at the sum first, and a product of zero and infinity hides that.
#[inline(always)]
fn fused(result: f32, [x, y, z]: [u32; 3]) -> u32 {
    if !cfg!(target_arch = "aarch64") {
        return float(result, [x, y, z]);
    }
    let makes_nan = (f(x) * f(y)).is_nan() && !f(x).is_nan() && !f(y).is_nan();
    if makes_nan { DEFAULT_NAN } else { float(result, [z, x, y]) }
}

fn mask(holds: bool) -> u32 {
    u32::from(holds).wrapping_neg()
}

fn to_int(whole: f32) -> u32 {
    if whole.abs() < 2_147_483_648.0 { whole as i32 as u32 } else { 1 << 31 }
}

#[inline(always)]
fn halves(x: u32, y: u32, op: impl Fn(u16, u16) -> u16) -> u32 {
    u32::from(op(x as u16, y as u16)) | u32::from(op((x >> 16) as u16, (y >> 16) as u16)) << 16
}

fn dot_of_bytes(unsigned: u16, signed: u16) -> u16 {
    let product = |shift: u32| i16::from((unsigned >> shift) as u8) * i16::from((signed >> shift) as i8);
    product(0).saturating_add(product(8)).cast_unsigned()
}

fn signed_product(x: u16, y: u16) -> i32 {
    i32::from(x as i16) * i32::from(y as i16)
}

/// The square of the least number has no result. x86 wraps it and Arm saturates it, and this follows the machine code.
#[inline(always)]
fn product_of_fractions(x: u16, y: u16) -> u16 {
    let product = (signed_product(x, y) + 0x4000) >> 15;
    (if cfg!(target_arch = "aarch64") { product.min(i16::MAX.into()) } else { product }) as u16
}

macro_rules! operations {
    ($(#[$about:meta])* $kind:ident $args:tt { $($(#[$doc:meta])* $name:ident $method:ident => $eval:expr,)+ }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind { $($(#[$doc])* $name,)+ }

        impl $kind {
            /// Every operation of this kind.
            pub const ALL: &[Self] = &[$(Self::$name),+];
            operations!(@eval $args $($name => $eval,)+);
        }
    };
    (@eval ($($arg:ident),+) $($rest:tt)+) => { operations!(@body ($($arg),+) [$($arg),+] $($rest)+); };
    (@body ($($arg:ident),+) $pattern:tt $($name:ident => $eval:expr,)+) => {
        /// The result in every lane.
        #[inline(always)]
        pub fn eval(self, $($arg: &Lanes),+) -> Lanes {
            let lane = |i: usize| [$($arg[i]),+];
            match self {
                $(Self::$name => from_fn::<u32, LANES, _>(|i| { let $pattern = lane(i); $eval }),)+
            }
        }
    };
}

/// Hands each table to the macro `$take`.
macro_rules! tables {
    ($take:ident) => {
        $take! {
            /// An operation on one word.
            Unary (x) {
                /// The mask of the lanes whose top bit is set.
                IsNegative is_negative => mask((x as i32) < 0),
                /// A word of all ones where the mask holds, and zero elsewhere.
                MaskToWord mask_to_word => x,
                /// The square root, correctly rounded.
                Sqrt sqrt => float(f(x).sqrt(), [x]),
                /// Rounds down.
                Floor floor => float(f(x).floor(), [x]),
                /// Rounds up.
                Ceil ceil => float(f(x).ceil(), [x]),
                /// Rounds toward zero.
                Trunc trunc => float(f(x).trunc(), [x]),
                /// Rounds to the nearest whole number, ties to even.
                Round round => float(f(x).round_ties_even(), [x]),
                /// Float to signed integer, toward zero; `i32::MIN` if it does not fit.
                TruncToInt trunc_to_int => to_int(f(x).trunc()),
                /// Float to signed integer, ties to even; `i32::MIN` if it does not fit.
                RoundToInt round_to_int => to_int(f(x).round_ties_even()),
                /// Signed integer to float.
                IntToFloat int_to_float => (x as i32 as f32).to_bits(),
                /// The half in the low 16 bits, as a float.
                HalfToFloat half_to_float => f16::from_bits(x as u16).to_f32_const().to_bits(),
                /// Float to half, ties to even, with zeros above.
                FloatToHalf float_to_half => f16::from_f32_const(f(x)).to_bits().into(),
                /// The nearest half, ties to even, as a float.
                RoundToHalf round_to_half => f16::from_f32_const(f(x)).to_f32_const().to_bits(),
                /// The float, or the zero of its sign if it is denormal.
                FlushDenormal flush_denormal => if f(x).is_subnormal() { x & 1 << 31 } else { x },
            }
        }

        $take! {
            /// An operation on two words.
            Binary (x, y) {
                /// `x + y`.
                FAdd fadd => float(f(x) + f(y), [x, y]),
                /// `x - y`.
                FSub fsub => float(f(x) - f(y), [x, y]),
                /// `x * y`.
                FMul fmul => float(f(x) * f(y), [x, y]),
                /// `x / y`, correctly rounded.
                FDiv fdiv => float(f(x) / f(y), [x, y]),
                /// `x` if it is less than `y`, else `y`: so `y` if either is NaN.
                FMin fmin => if f(x) < f(y) { x } else { y },
                /// `x` if it is greater than `y`, else `y`: so `y` if either is NaN.
                FMax fmax => if f(x) > f(y) { x } else { y },
                /// `x == y`; false for NaN.
                FEq feq => mask(f(x) == f(y)),
                /// `x != y`; true for NaN.
                FNe fne => mask(f(x) != f(y)),
                /// `x < y`; false for NaN.
                FLt flt => mask(f(x) < f(y)),
                /// `x <= y`; false for NaN.
                FLe fle => mask(f(x) <= f(y)),
                /// Wrapping `x + y`.
                IAdd iadd => x.wrapping_add(y),
                /// Wrapping `x - y`.
                ISub isub => x.wrapping_sub(y),
                /// Wrapping `x * y`.
                IMul imul => x.wrapping_mul(y),
                /// The high word of the unsigned product.
                UMulHigh umul_high => ((u64::from(x) * u64::from(y)) >> 32) as u32,
                /// `x & y`.
                And and => x & y,
                /// `!x & y`.
                AndNot and_not => !x & y,
                /// `x | y`.
                Or or => x | y,
                /// `x ^ y`.
                Xor xor => x ^ y,
                /// `x << y % 32`.
                Shl shl => x.wrapping_shl(y),
                /// Unsigned `x >> y % 32`.
                Shr shr => x.wrapping_shr(y),
                /// Signed `x >> y % 32`.
                Sar sar => (x as i32).wrapping_shr(y) as u32,
                /// The signed minimum.
                SMin smin => (x as i32).min(y as i32) as u32,
                /// The signed maximum.
                SMax smax => (x as i32).max(y as i32) as u32,
                /// The unsigned minimum.
                UMin umin => x.min(y),
                /// The unsigned maximum.
                UMax umax => x.max(y),
                /// `x == y`.
                IEq ieq => mask(x == y),
                /// Signed `x < y`.
                SLt slt => mask((x as i32) < y as i32),
                /// Unsigned `x < y`.
                ULt ult => mask(x < y),
                /// Wrapping sums of the 16-bit halves.
                Add16 add16 => halves(x, y, u16::wrapping_add),
                /// Wrapping differences of the 16-bit halves.
                Sub16 sub16 => halves(x, y, u16::wrapping_sub),
                /// Unsigned differences of the 16-bit halves, or zero where they would be negative.
                Excess16 excess16 => halves(x, y, u16::saturating_sub),
                /// Wrapping products of the 16-bit halves.
                Mul16 mul16 => halves(x, y, u16::wrapping_mul),
                /// Signed products of the 16-bit halves over 2^15, rounded. Two halves are never both the least number.
                MulFraction16 mul_fraction16 => halves(x, y, product_of_fractions),
                /// The sum of the signed products of the 16-bit halves.
                Dot16 dot16 => signed_product(x as u16, y as u16).wrapping_add(signed_product((x >> 16) as u16, (y >> 16) as u16)) as u32,
                /// In each half, the saturated sum of the products of the unsigned bytes of `x` and the signed ones of `y`.
                Dot8 dot8 => halves(x, y, dot_of_bytes),
                /// Each byte of `y` picks byte 0 to 3 of `x`, or zero if its top bit is set.
                PickBytes pick_bytes => u32::from_le_bytes(y.to_le_bytes().map(|i| if i < 0x80 { x.to_le_bytes()[usize::from(i & 3)] } else { 0 })),
            }
        }

        $take! {
            /// A product and a sum with one rounding.
            Fused (x, y, z) {
                /// `x * y + z`.
                MulAdd mul_add => fused(rounded_once(f(x), f(y), f(z)), [x, y, z]),
                /// `x * y - z`.
                MulSub mul_sub => fused(rounded_once(f(x), f(y), -f(z)), [x, y, z]),
                /// `z - x * y`.
                NegMulAdd neg_mul_add => fused(rounded_once(-f(x), f(y), f(z)), [x, y, z]),
            }
        }
    };
}

tables!(operations);
pub(super) use tables;

impl Binary {
    /// Whether the operands may be swapped, which at most changes which of two NaNs comes out.
    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, FAdd | FMul | FEq | FNe | IAdd | IMul | UMulHigh | And | Or | Xor | IEq)
            || matches!(self, SMin | SMax | UMin | UMax | Add16 | Mul16 | MulFraction16 | Dot16)
    }

    /// Whether the result is a mask.
    pub fn compares(self) -> bool {
        use Binary::*;
        matches!(self, FEq | FNe | FLt | FLe | IEq | SLt | ULt)
    }
}

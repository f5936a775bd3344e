//! Maths as IR: what shaders and fixed function need beyond the operation table.
//!
//! Everything is branch-free and built from exactly defined operations, so it gives the same bits on every back end.
//! Each function meets "Precision of Individual Operations" in the Vulkan specification. Denormals may count as zero.

mod algebra;
mod bits;
mod convert;
mod divide;
mod exponential;
mod float;
pub mod integer;
pub mod lanes;
mod number;
pub mod precise;
mod rounding;
mod trigonometry;

pub use algebra::Matrix;
pub use bits::{count_ones, find_lsb, find_msb, find_signed_msb, reverse_bits, sabs, smul_high};
pub use convert::{
    Normalized, float_to_integer, float_to_uint, flush_denormal, integer_to_double, integer_to_float, pack_halves,
    pack_normalized, quantize_to_half, uint_to_float, unpack_halves, unpack_normalized,
};
pub use divide::{sdiv, smod, srem, udiv, urem};
pub use exponential::{acosh, asinh, atanh, cosh, exp, exp2, log, log2, pow, sinh, tanh};
pub use float::{Algebra, inverse_sqrt};
pub use number::Number;
pub use rounding::Rounding;
pub use trigonometry::{acos, asin, atan, atan2, cos, sin, tan};

const SIGN_BIT: u32 = 1 << 31;
const MANTISSA_BITS: u32 = 23;
const MANTISSA_MASK: u32 = (1 << MANTISSA_BITS) - 1;
const EXPONENT_BIAS: i32 = 127;
/// Adding this to a float below 2^22 rounds it to a whole number, and leaves that number in the low bits.
const ROUNDER: f32 = 1.5 * (1 << MANTISSA_BITS) as f32;

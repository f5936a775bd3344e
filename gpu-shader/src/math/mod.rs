//! Maths as IR: what shaders and fixed function need beyond the operation table.
//!
//! Everything is branch-free and built from exactly defined operations, so it gives the same bits on every back end.
//! Each function meets "Precision of Individual Operations" in the Vulkan specification. Denormals may count as zero.

mod algebra;
mod bits;
mod convert;
mod divide;
pub mod division;
mod exponential;
mod fields;
mod float;
pub mod integer;
pub mod lanes;
mod number;
pub mod precise;
mod rounding;
mod rounding_mode;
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
pub use rounding_mode::Rounding;
pub use trigonometry::{acos, asin, atan, atan2, cos, sin, tan};

//! Counting, finding and moving the bits of a word.

use super::fields::{EXPONENT_BIAS, MANTISSA_BITS, SIGN_BIT};
use crate::ir::{Builder, Operand, Value};

/// Signed `|x|`. `i32::MIN` stays as it is.
pub fn sabs(b: &Builder, x: Value) -> Value {
    if b.facts(x).max <= i32::MAX as u32 { x } else { b.smax(x, b.isub(0, x)) }
}

/// The high word of the signed product.
pub fn smul_high(b: &Builder, x: Value, y: Value) -> Value {
    b.isub(b.umul_high(x, y), b.iadd(b.and(b.sar(x, 31), y), b.and(b.sar(y, 31), x)))
}

/// The number of set bits.
pub fn count_ones(b: &Builder, x: Value) -> Value {
    let pairs = b.isub(x, b.and(b.shr(x, 1), 0x5555_5555));
    let nibbles = b.iadd(b.and(pairs, 0x3333_3333), b.and(b.shr(pairs, 2), 0x3333_3333));
    let bytes = b.and(b.iadd(nibbles, b.shr(nibbles, 4)), 0x0f0f_0f0f);
    if b.facts(x).max <= u8::MAX.into() { b.and(bytes, 0x0f) } else { b.shr(b.imul(bytes, 0x0101_0101), 24) }
}

/// The bits in the opposite order.
pub fn reverse_bits(b: &Builder, x: Value) -> Value {
    let swap = |x, (distance, low): (u32, u32)| b.or(b.and(b.shr(x, distance), low), b.shl(b.and(x, low), distance));
    [(4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)].into_iter().fold(b.pick_bytes(x, 0x0001_0203), swap)
}

/// The exponent of the magnitude of `x` as a float, or -1 for zero.
fn exponent_of(b: &Builder, x: Value) -> Value {
    b.smax(b.isub(b.shr(b.fabs(b.int_to_float(x)), MANTISSA_BITS), EXPONENT_BIAS), -1)
}

/// The position of the lowest set bit, or -1.
pub fn find_lsb(b: &Builder, x: Value) -> Value {
    exponent_of(b, b.and(x, b.isub(0, x)))
}

fn msb_of_non_negative(b: &Builder, x: Value) -> Value {
    // With the bit below the highest cleared, the conversion cannot round up to the next power of two.
    exponent_of(b, b.and_not(b.shr(x, 1), x))
}

/// The position of the highest set bit, or -1.
pub fn find_msb(b: &Builder, x: Value) -> Value {
    b.select(x, 31, msb_of_non_negative(b, x))
}

/// The position of the highest bit that differs from the sign, or -1.
pub fn find_signed_msb(b: &Builder, x: Value) -> Value {
    msb_of_non_negative(b, b.xor(x, b.sar(x, 31)))
}

/// The non-negative `magnitude` with the sign of `source`.
pub(super) fn with_sign_of(b: &Builder, magnitude: impl Operand, source: Value) -> Value {
    b.or(magnitude, b.and(source, SIGN_BIT))
}

/// All ones where `x` is negative.
pub(super) fn sign_mask(b: &Builder, x: Value) -> Value {
    if b.facts(x).max <= i32::MAX as u32 { b.word(0) } else { b.sar(x, 31) }
}

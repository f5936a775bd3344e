//! Conversions between floats and unsigned, normalized or half-precision numbers.

use super::SIGN_BIT;
use super::bits::{extract_bits, extract_signed_bits};
use crate::ir::{Builder, Value};

/// The smallest normal half.
const MIN_HALF: f32 = 1.0 / 16384.0;

/// Unsigned integer to float, correctly rounded.
pub fn uint_to_float(b: &Builder, x: Value) -> Value {
    if b.facts(x).max <= i32::MAX as u32 {
        return b.int_to_float(x);
    }
    b.mul_add(b.int_to_float(b.shr(x, 16)), 65536f32, b.int_to_float(b.and(x, 0xffff)))
}

/// Float to unsigned integer, toward zero. A negative number wraps, and what is far out of range gives 2^31.
pub fn float_to_uint(b: &Builder, x: Value) -> Value {
    // From 2^31 on the signed conversion gives just the top bit, and the second one supplies the rest.
    let signed = b.trunc_to_int(x);
    b.or(signed, b.and(b.sar(signed, 31), b.trunc_to_int(b.fsub(x, SIGN_BIT as f32))))
}

/// The nearest half, as a float; zero where that would be denormal.
pub fn quantize_to_half(b: &Builder, x: Value) -> Value {
    let rounded = b.half_to_float(b.float_to_half(x));
    b.select(b.flt(b.fabs(rounded), MIN_HALF), b.and(x, SIGN_BIT), rounded)
}

/// Two floats as the halves of one word, the first in the low bits.
pub fn pack_halves(b: &Builder, [low, high]: [Value; 2]) -> Value {
    b.or(b.float_to_half(low), b.shl(b.float_to_half(high), 16))
}

/// The reverse of [`pack_halves`].
pub fn unpack_halves(b: &Builder, word: Value) -> [Value; 2] {
    [b.half_to_float(word), b.half_to_float(b.shr(word, 16))]
}

/// The range that the integers of a field stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Normalized {
    /// -1 to 1.
    Signed,
    /// 0 to 1.
    Unsigned,
}

impl Normalized {
    /// The integer that stands for 1 in a field of `bits` bits.
    fn one(self, bits: u32) -> f32 {
        ((1u32 << (bits - u32::from(self == Self::Signed))) - 1) as f32
    }
}

/// `N` floats, clamped and rounded to equal fields of one word, the first in the low bits.
pub fn pack_normalized<const N: usize>(b: &Builder, floats: [Value; N], range: Normalized) -> Value {
    let (bits, lowest) = (32 / N as u32, if range == Normalized::Signed { -1f32 } else { 0.0 });
    (0u32..).zip(floats).fold(b.word(0), |word, (field, x)| {
        let integer = b.round_to_int(b.fmul(b.fclamp(x, lowest, 1f32), range.one(bits)));
        b.or(word, b.shl(b.and(integer, (1u32 << bits) - 1), field * bits))
    })
}

/// The reverse of [`pack_normalized`].
pub fn unpack_normalized<const N: usize>(b: &Builder, word: Value, range: Normalized) -> [Value; N] {
    let bits = 32 / N as u32;
    std::array::from_fn(|field| {
        let (offset, count) = (b.word(field as u32 * bits), b.word(bits));
        let scaled = |integer| b.fdiv(b.int_to_float(integer), range.one(bits));
        match range {
            Normalized::Signed => b.fmax(scaled(extract_signed_bits(b, word, offset, count)), -1f32),
            Normalized::Unsigned => scaled(extract_bits(b, word, offset, count)),
        }
    })
}

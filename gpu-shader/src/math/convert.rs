//! Conversions between integers, normalized numbers and floats of each width.

use super::Number::{self, Pair, Word};
use super::fields::SIGN_BIT;
use super::integer::extract_bits;
use super::{Algebra, Rounding};
use crate::ir::{Builder, Value};

/// The smallest normal half.
const MIN_HALF: f32 = 1.0 / 16384.0;
pub(super) const WORD_RANGE: f64 = (1u64 << 32) as f64;
/// From this double on, the low word counts whole numbers.
pub(super) const COUNTER: f64 = (1u64 << 52) as f64;

/// Unsigned integer to float, correctly rounded.
pub fn uint_to_float(b: &Builder, x: Value) -> Value {
    if b.facts(x).max <= i32::MAX as u32 {
        return b.int_to_float(x);
    }
    b.mul_add(b.int_to_float(b.shr(x, 16)), 65536f32, b.int_to_float(b.and(x, 0xffff)))
}

/// Float to unsigned integer, toward zero. A negative number wraps if it fits a signed word, and any other that is out
/// of range gives the nearest limit.
pub fn float_to_uint(b: &Builder, x: Value) -> Value {
    let top_bit = SIGN_BIT as f32;
    // A word with its top bit set is also the signed number that is 2^32 less.
    let large = b.trunc_to_int(b.fmin(b.fsub(x, WORD_RANGE as f32), -1.0));
    b.select(b.fle(top_bit, x), large, b.and(b.trunc_to_int(x), b.fle(-top_bit, x)))
}

/// An integer as a double, correctly rounded.
pub fn integer_to_double(b: &Builder, x: Number, signed: bool, rounding: Rounding) -> Number {
    let floats = Algebra::new(b);
    let of_word = |word: Value, bias: u32| {
        let counted = Pair([b.xor(word, bias), b.word((COUNTER.to_bits() >> 32) as u32)]);
        floats.sub(counted, floats.constant(counted, COUNTER + f64::from(bias)))
    };
    let top = of_word(x.top(), if signed { SIGN_BIT } else { 0 });
    let scale = || floats.constant(top, WORD_RANGE);
    match (x, rounding) {
        (Word(_), _) => top,
        (_, Rounding::Nearest) => floats.mul_add(top, scale(), of_word(x.low(), 0)),
        _ => Algebra { rounding, ..floats }.add(floats.mul(top, scale()), of_word(x.low(), 0)),
    }
}

/// An integer as a float, correctly rounded.
pub fn integer_to_float(b: &Builder, x: Number, signed: bool, rounding: Rounding) -> Value {
    /// The bits that a double cannot hold of the largest integers.
    const LOST: u32 = (1 << 11) - 1;
    if rounding != Rounding::Nearest {
        return rounding.to_float(b, integer_to_double(b, x, signed, rounding).pair(b));
    }
    let Pair([low, high]) = x else { return if signed { b.int_to_float(x.low()) } else { uint_to_float(b, x.low()) } };
    // Those bits only break ties. Gathering them in one keeps the double exact, so that there is just one rounding.
    let is_exact = b.ult(b.iadd(high, if signed { 1 << 20 } else { 0 }), 1 << 21);
    let sticky = b.and(b.or(low, b.iadd(b.and(low, LOST), LOST)), !LOST);
    b.double_to_float(integer_to_double(b, Pair([b.select(is_exact, low, sticky), high]), signed, rounding).pair(b))
}

/// A float or a double as a word or a pair, toward zero.
pub fn float_to_integer(b: &Builder, x: Number, to_pair: bool, signed: bool) -> Number {
    let floats = Algebra::new(b);
    let whole = match x {
        Word(x) if !to_pair => return Word(if signed { b.trunc_to_int(x) } else { float_to_uint(b, x) }),
        Word(x) => Pair(b.float_to_double(b.trunc(x))),
        _ => floats.trunc(x),
    };
    let constant = |value| floats.constant(whole, value);
    let low_word = |x| floats.add(x, constant(1.5 * COUNTER)).low();
    if !to_pair {
        // The lower limit of an unsigned word wraps to zero.
        let [least, most] = if signed { [i32::MIN.into(), i32::MAX.into()] } else { [-WORD_RANGE, u32::MAX.into()] };
        return Word(low_word(floats.clamp(whole, constant(least), constant(most))));
    }
    let high = floats.floor(floats.mul(whole, constant(1.0 / WORD_RANGE)));
    Pair([low_word(floats.neg_mul_add(high, constant(WORD_RANGE), whole)), low_word(high)])
}

/// `x`, a float of `bits` bits, or the zero of its sign if it is denormal.
pub fn flush_denormal(b: &Builder, x: Number, bits: u32) -> Number {
    let is_denormal = match x {
        Word(x) if bits == 16 => b.flt(b.fabs(x), MIN_HALF),
        Word(x) => return Word(b.flush_denormal(x)),
        Pair([_, top]) => b.ieq(b.and(top, 0x7ff0_0000), 0),
    };
    Number::select(b, is_denormal, x.map(|_| b.word(0)).with_top(b.and(x.top(), SIGN_BIT)), x)
}

/// The nearest half, as a float; zero where that would be denormal.
pub fn quantize_to_half(b: &Builder, x: Value) -> Value {
    let rounded = b.round_to_half(x);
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
    let bits = 32 / N as u32;
    let lowest = if range == Normalized::Signed { -1f32 } else { 0.0 };
    (0u32..).zip(floats).fold(b.word(0), |word, (field, x)| {
        let integer = b.round_to_int(b.fmul(b.fclamp(x, lowest, 1f32), range.one(bits)));
        b.or(word, b.shl(b.and(integer, (1u32 << bits) - 1), field * bits))
    })
}

/// The reverse of [`pack_normalized`].
pub fn unpack_normalized<const N: usize>(b: &Builder, word: Value, range: Normalized) -> [Value; N] {
    let bits = 32 / N as u32;
    std::array::from_fn(|field| {
        let offset = b.word(field as u32 * bits);
        let count = b.word(bits);
        let signed = range == Normalized::Signed;
        let scaled = b.fdiv(b.int_to_float(extract_bits(b, Word(word), offset, count, signed).low()), range.one(bits));
        if signed { b.fmax(scaled, -1f32) } else { scaled }
    })
}

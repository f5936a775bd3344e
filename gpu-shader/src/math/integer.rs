//! Integers of 32 or 64 bits. The words of a pair stay ordinary values, so they may be uniform or affine.

use super::Number::{self, Pair, Word};
use super::bits;
use crate::ir::{Builder, Value};

/// The low bits of `bits`, as wide as `like`.
pub fn constant(b: &Builder, like: Number, bits: u64) -> Number {
    Number::constant(b, like.is_pair(), bits)
}

/// `x` as a pair or as a word.
pub fn resize(b: &Builder, x: Number, to_pair: bool, signed: bool) -> Number {
    match x {
        _ if !to_pair => Word(x.low()),
        Word(x) if signed => Pair([x, bits::sign_mask(b, x)]),
        _ => Pair(x.pair(b)),
    }
}

/// The low `bits` bits of a word, extended.
pub fn extend(b: &Builder, x: Value, bits: u32, signed: bool) -> Value {
    match signed {
        _ if bits >= 32 => x,
        true if b.facts(x).max >> (bits - 1) == 0 => x,
        true => b.sar(b.shl(x, 32 - bits), 32 - bits),
        false => b.and(x, (1u32 << bits) - 1),
    }
}

/// Wrapping `x + y`.
pub fn add(b: &Builder, x: Number, y: Number) -> Number {
    let sum = x.zip(b, y, |x, y| b.iadd(x, y));
    if sum.is_pair() { sum.with_top(b.isub(sum.top(), b.ult(sum.low(), y.low()))) } else { sum }
}

/// Wrapping `x - y`.
pub fn sub(b: &Builder, x: Number, y: Number) -> Number {
    let rest = x.zip(b, y, |x, y| b.isub(x, y));
    if rest.is_pair() { rest.with_top(b.iadd(rest.top(), b.ult(x.low(), y.low()))) } else { rest }
}

/// Wrapping `-x`.
pub fn neg(b: &Builder, x: Number) -> Number {
    sub(b, constant(b, x, 0), x)
}

/// Wrapping `x * y`.
pub fn mul(b: &Builder, x: Number, y: Number) -> Number {
    if let (Word(x), Word(y)) = (x, y) {
        return Word(b.imul(x, y));
    }
    if let Some(factor) = y.known(b).filter(|factor| factor.is_power_of_two()) {
        return shl(b, Pair(x.pair(b)), b.word(factor.ilog2()));
    }
    let ([x, x_high], [y, y_high]) = (x.pair(b), y.pair(b));
    Pair([b.imul(x, y), b.iadd(b.umul_high(x, y), b.iadd(b.imul(x, y_high), b.imul(x_high, y)))])
}

/// The high half of the full product.
pub fn mul_high(b: &Builder, x: Number, y: Number, signed: bool) -> Number {
    if let (Word(x), Word(y)) = (x, y) {
        return Word(if signed { bits::smul_high(b, x, y) } else { b.umul_high(x, y) });
    }
    let product = |i: usize, j: usize| mul(b, Pair(Word(x.pair(b)[i]).pair(b)), Word(y.pair(b)[j]));
    let first = add(b, product(1, 0), Word(product(0, 0).top()));
    let second = add(b, product(0, 1), Word(first.low()));
    let high = add(b, add(b, product(1, 1), Word(first.top())), Word(second.top()));
    let excess = |x: Number, y: Number| y.map(|word| b.and(word, b.sar(x.top(), 31)));
    if signed { sub(b, high, add(b, excess(x, y), excess(y, x))) } else { high }
}

/// `x + y`, or the end of the range that it passes.
pub fn saturating_add(b: &Builder, x: Number, y: Number, signed: bool) -> Number {
    let sum = add(b, x, y);
    if !signed {
        return sum.map(|word| b.or(word, ult(b, sum, x)));
    }
    let overflows = b.and(b.xor(sum.top(), x.top()), b.xor(sum.top(), y.top()));
    let low_bits = b.not(b.sar(x.top(), 31));
    Number::select(b, overflows, sum.map(|_| low_bits).with_top(b.xor(low_bits, 1u32 << 31)), sum)
}

/// `x == y`.
pub fn eq(b: &Builder, x: Number, y: Number) -> Value {
    let equal = x.zip(b, y, |x, y| b.ieq(x, y));
    b.and(equal.low(), equal.top())
}

fn less(b: &Builder, x: Number, y: Number, top_is_less: impl Fn(Value, Value) -> Value) -> Value {
    if let (Word(x), Word(y)) = (x, y) {
        return top_is_less(x, y);
    }
    let ([x, x_high], [y, y_high]) = (x.pair(b), y.pair(b));
    b.or(top_is_less(x_high, y_high), b.and(b.ieq(x_high, y_high), b.ult(x, y)))
}

/// Unsigned `x < y`.
pub fn ult(b: &Builder, x: Number, y: Number) -> Value {
    less(b, x, y, |x, y| b.ult(x, y))
}

/// Signed `x < y`.
pub fn slt(b: &Builder, x: Number, y: Number) -> Value {
    less(b, x, y, |x, y| b.slt(x, y))
}

macro_rules! extremes {
    ($($(#[$doc:meta])* $name:ident: $x:ident, $y:ident if $less:ident($lower:ident, $higher:ident);)+) => {$(
        $(#[$doc])*
        pub fn $name(b: &Builder, $x: Number, $y: Number) -> Number {
            match ($x, $y) {
                (Word(x), Word(y)) => Word(b.$name(x, y)),
                _ => Number::select(b, $less(b, $lower, $higher), $x, $y),
            }
        }
    )+};
}

extremes! {
    /// The unsigned minimum.
    umin: x, y if ult(x, y);
    /// The unsigned maximum.
    umax: x, y if ult(y, x);
    /// The signed minimum.
    smin: x, y if slt(x, y);
    /// The signed maximum.
    smax: x, y if slt(y, x);
}

/// Whether a shift by `count` moves a whole word.
fn is_long_shift(b: &Builder, count: Value) -> Value {
    b.shl(count, 26)
}

/// `x << count`, with the count taken modulo the width.
pub fn shl(b: &Builder, x: Number, count: Value) -> Number {
    let Pair([low, high]) = x else { return Word(b.shl(x.low(), count)) };
    let carried = match b.constant(count).map(|count| count % 32) {
        Some(count @ 1..) => b.shr(low, 32 - count),
        _ => b.shr(b.shr(low, 1), b.not(count)),
    };
    let low = b.shl(low, count);
    let high = b.or(b.shl(high, count), carried);
    Number::select(b, is_long_shift(b, count), Pair([b.word(0), low]), Pair([low, high]))
}

/// `x >> count`, with the count taken modulo the width.
pub fn shr(b: &Builder, x: Number, count: Value, signed: bool) -> Number {
    let shift = |x, count: Value| if signed { b.sar(x, count) } else { b.shr(x, count) };
    let Pair([low, high]) = x else { return Word(shift(x.low(), count)) };
    let within = b.and(count, 31);
    let fill = if signed { b.sar(high, 31) } else { b.word(0) };
    let low = b.or(b.shr(low, within), b.shl(b.shl(high, 1), b.not(count)));
    let high = shift(high, within);
    Number::select(b, is_long_shift(b, count), Pair([high, fill]), Pair([low, high]))
}

pub(super) fn negate_where(b: &Builder, mask: Value, x: Number) -> Number {
    sub(b, x.map(|word| b.xor(word, mask)), x.map(|_| mask))
}

pub(super) fn sign_mask(b: &Builder, x: Number) -> Value {
    bits::sign_mask(b, x.top())
}

/// Signed `|x|`.
pub fn abs(b: &Builder, x: Number) -> Number {
    if x.is_pair() { negate_where(b, sign_mask(b, x), x) } else { Word(bits::sabs(b, x.low())) }
}

/// The number of set bits.
pub fn count_ones(b: &Builder, x: Number) -> Number {
    let [low, high] = x.pair(b).map(|word| bits::count_ones(b, word));
    Word(b.iadd(low, high))
}

/// The bits in the opposite order.
pub fn reverse_bits(b: &Builder, x: Number) -> Number {
    if x.is_pair() { Pair([x.top(), x.low()]) } else { x }.map(|word| bits::reverse_bits(b, word))
}

fn width(x: Number) -> u32 {
    32 * x.words().len() as u32
}

/// The lowest `count` bits, for a count up to the width of `like`.
pub(super) fn low_bits(b: &Builder, like: Number, count: Value) -> Number {
    let one = constant(b, like, 1);
    sub(b, shl(b, one, count), one).map(|word| b.or(word, b.ieq(count, width(like))))
}

/// The `count` bits of `x` from `offset` on, extended.
pub fn extract_bits(b: &Builder, x: Number, offset: Value, count: Value, signed: bool) -> Number {
    if !signed {
        return shr(b, x, offset, false).zip(b, low_bits(b, x, count), |x, y| b.and(x, y));
    }
    let unused = b.isub(width(x), count);
    shr(b, shl(b, x, b.isub(unused, offset)), unused, true).map(|word| b.and_not(b.ieq(count, 0), word))
}

/// `base` with its `count` bits from `offset` on replaced by the lowest of `field`.
pub fn insert_bits(b: &Builder, base: Number, field: Number, offset: Value, count: Value) -> Number {
    let replaced = shl(b, low_bits(b, base, count), offset);
    let kept = replaced.zip(b, base, |x, y| b.and_not(x, y));
    kept.zip(b, replaced.zip(b, shl(b, field, offset), |x, y| b.and(x, y)), |x, y| b.or(x, y))
}

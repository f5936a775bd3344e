//! Division of integers of one word or of two.

use super::Number::{Pair, Word};
use super::integer::{abs, add, constant, eq, mul, negate_where, shr, sign_mask, sub, ult};
use super::{Algebra, Number, Rounding, convert, divide};
use crate::ir::{Builder, Value};

/// Shrinks an estimated quotient by more than its rounding errors can have added.
pub(super) const UNDERESTIMATE: f64 = 1.0 - 1.0 / (1u64 << 50) as f64;

/// A divisor with no more bits takes the short way.
pub(super) const SMALL_DIVISOR_BITS: u32 = 48;

/// The unsigned quotient and remainder of pairs.
pub(super) fn divide(b: &Builder, x: Number, y: Number) -> [Number; 2] {
    if let Some(divisor) = y.known(b).filter(|divisor| divisor.is_power_of_two()) {
        let low_bits = constant(b, x, divisor - 1);
        return [shr(b, x, b.word(divisor.ilog2()), false), x.zip(b, low_bits, |x, y| b.and(x, y))];
    }
    let words = |[quotient, remainder]: [Number; 2]| [quotient.low(), quotient.top(), remainder.low(), remainder.top()];
    let is_small = b.ult(y.top(), 1u32 << (SMALL_DIVISOR_BITS - 32));
    let words = b.branch(is_small, || words(divide_by_small(b, x, y)), || words(divide_by_any(b, x, y)));
    [Pair([words[0], words[1]]), Pair([words[2], words[3]])]
}

/// What is left after a first estimate is small enough for a double to hold exactly. Half a unit then keeps a second
/// estimate clear of its rounding errors.
pub(super) fn divide_by_small(b: &Builder, x: Number, y: Number) -> [Number; 2] {
    let floats = Algebra::new(b);
    let double = |x| convert::integer_to_double(b, x, false, Rounding::Nearest);
    let divisor = double(y);
    let high = floats.mul(double(Word(x.top())), floats.constant(x, convert::WORD_RANGE));
    let first = floats.floor(floats.mul(high, floats.div(floats.constant(x, UNDERESTIMATE), divisor)));
    let rest = floats.add(floats.neg_mul_add(first, divisor, high), double(Word(x.low())));
    let reciprocal = floats.div(floats.constant(x, 1.0), divisor);
    let second = floats.floor(floats.mul_add(rest, reciprocal, floats.mul(reciprocal, floats.constant(x, 0.5))));
    // Beside 2^52, a whole number below that is the fraction of its double.
    let integer = |small| {
        let counted = floats.add(small, floats.constant(x, convert::COUNTER));
        counted.with_top(b.and(counted.top(), (1u32 << 20) - 1))
    };
    let quotient = add(b, convert::float_to_integer(b, first, true, false), integer(second));
    [quotient, integer(floats.neg_mul_add(second, divisor, rest))]
}

/// Each estimate in doubles is good for 49 bits and never too large, so two leave the quotient at most one short.
pub(super) fn divide_by_any(b: &Builder, x: Number, y: Number) -> [Number; 2] {
    let floats = Algebra::new(b);
    let double = |x| convert::integer_to_double(b, x, false, Rounding::Nearest);
    let reciprocal = floats.div(floats.constant(x, UNDERESTIMATE), double(y));
    let refine = |[quotient, remainder]: [Number; 2]| {
        let estimate = convert::float_to_integer(b, floats.mul(double(remainder), reciprocal), true, false);
        [add(b, quotient, estimate), sub(b, remainder, mul(b, estimate, y))]
    };
    let [quotient, remainder] = refine(refine([constant(b, x, 0), x]));
    let is_short = b.not(ult(b, remainder, y));
    [add(b, quotient, Word(b.and(is_short, 1))), sub(b, remainder, y.map(|word| b.and(word, is_short)))]
}

/// `of_words`, or `of_pairs`, which gives all ones for a zero divisor.
pub(super) fn division(
    b: &Builder,
    [x, y]: [Number; 2],
    of_words: fn(&Builder, Value, Value) -> Value,
    of_pairs: impl FnOnce(Number, Number) -> Number,
) -> Number {
    if let (Word(x), Word(y)) = (x, y) {
        return Word(of_words(b, x, y));
    }
    of_pairs(Pair(x.pair(b)), Pair(y.pair(b))).map(|word| b.or(word, eq(b, y, constant(b, y, 0))))
}

/// Unsigned `x / y`.
pub fn udiv(b: &Builder, x: Number, y: Number) -> Number {
    division(b, [x, y], divide::udiv, |x, y| divide(b, x, y)[0])
}

/// Unsigned `x % y`.
pub fn urem(b: &Builder, x: Number, y: Number) -> Number {
    division(b, [x, y], divide::urem, |x, y| divide(b, x, y)[1])
}

/// Signed `x / y`, toward zero.
pub fn sdiv(b: &Builder, x: Number, y: Number) -> Number {
    division(b, [x, y], divide::sdiv, |x, y| {
        negate_where(b, b.xor(sign_mask(b, x), sign_mask(b, y)), divide(b, abs(b, x), abs(b, y))[0])
    })
}

/// The remainder with the sign of `x`.
pub fn srem(b: &Builder, x: Number, y: Number) -> Number {
    division(b, [x, y], divide::srem, |x, y| negate_where(b, sign_mask(b, x), divide(b, abs(b, x), abs(b, y))[1]))
}

/// The remainder with the sign of `y`.
pub fn smod(b: &Builder, x: Number, y: Number) -> Number {
    division(b, [x, y], divide::smod, |x, y| {
        let remainder = srem(b, x, y);
        let has_other_sign = sign_mask(b, negate_where(b, sign_mask(b, y), remainder));
        add(b, remainder, y.map(|word| b.and(word, has_other_sign)))
    })
}

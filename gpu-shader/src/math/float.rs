//! Signs, extremes and the parts of a float.

use super::{EXPONENT_BIAS, MANTISSA_BITS, MANTISSA_MASK, SIGN_BIT};
use crate::ir::{Builder, Operand, Value};

/// The non-negative `magnitude` with the sign of `source`.
pub(super) fn with_sign_of(b: &Builder, magnitude: impl Operand, source: Value) -> Value {
    b.or(magnitude, b.and(source, SIGN_BIT))
}

/// -1, 0 or 1.
pub fn sign(b: &Builder, x: Value) -> Value {
    b.and(b.fne(x, 0f32), with_sign_of(b, 1f32, x))
}

/// `1 / sqrt(x)`, within 1.5 ULP.
pub fn inverse_sqrt(b: &Builder, x: Value) -> Value {
    b.fdiv(1f32, b.sqrt(x))
}

/// The minimum. Against a constant, NaN loses: shaders use that to clean up.
pub fn min(b: &Builder, x: Value, y: Value) -> Value {
    if b.constant(x).is_some() { b.fmin(y, x) } else { b.fmin(x, y) }
}

/// The maximum. Against a constant, NaN loses.
pub fn max(b: &Builder, x: Value, y: Value) -> Value {
    if b.constant(x).is_some() { b.fmax(y, x) } else { b.fmax(x, y) }
}

/// The minimum, where NaN always loses.
pub fn min_number(b: &Builder, x: Value, y: Value) -> Value {
    b.select(b.fne(y, y), x, b.fmin(x, y))
}

/// The maximum, where NaN always loses.
pub fn max_number(b: &Builder, x: Value, y: Value) -> Value {
    b.select(b.fne(y, y), x, b.fmax(x, y))
}

/// The fraction and the whole part, both with the sign of `x`.
pub fn modf(b: &Builder, x: Value) -> (Value, Value) {
    let whole = b.trunc(x);
    (with_sign_of(b, b.and(b.fne(x, whole), b.fsub(x, whole)), x), whole)
}

/// A significand of magnitude in [0.5, 1) and an integer exponent; zeros for zero.
pub fn frexp(b: &Builder, x: Value) -> (Value, Value) {
    let biased = b.shr(b.fabs(x), MANTISSA_BITS);
    let is_zero = b.ieq(biased, 0);
    let significand = b.and_not(is_zero, b.or(b.and(x, MANTISSA_MASK), 0.5f32));
    (with_sign_of(b, significand, x), b.and_not(is_zero, b.isub(biased, EXPONENT_BIAS - 1)))
}

/// `x * 2^exponent`, in two steps, since the power alone may not be a float.
pub fn ldexp(b: &Builder, x: Value, exponent: Value) -> Value {
    let power = |exponent| b.shl(b.iadd(exponent, EXPONENT_BIAS), MANTISSA_BITS);
    let exponent = b.sclamp(exponent, 2 * (1 - EXPONENT_BIAS), 2 * EXPONENT_BIAS);
    let half = b.sar(exponent, 1);
    b.fmul(b.fmul(x, power(half)), power(b.isub(exponent, half)))
}

//! Exponentials, logarithms, powers and the hyperbolic functions. The polynomials are minimax fits.

use super::bits::with_sign_of;
use super::fields::{EXPONENT_BIAS, MANTISSA_BITS, MANTISSA_MASK, ROUNDER};
use super::float::inverse_sqrt;
use crate::ir::{Builder, Value};
use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// `2^x` on [0, 1], exact at both ends.
const EXP2: [f32; 6] = [1.0, 0.693_151_7, 0.240_159_27, 0.055_818_677, 0.008_990_995, 0.001_879_318_6];
/// `log2((1 + s) / (1 - s)) / s` in `s^2`, for a quotient between `sqrt(1/2)` and `sqrt(2)`.
const LOG2: [f32; 3] = [2.885_391_2, 0.961_470_9, 0.598_970_53];
/// The largest whole exponent that `pow` multiplies out. Up to here that is both shorter and more precise.
const MAX_MULTIPLIED_EXPONENT: f32 = 64.0;
/// Below this the closed forms of the odd hyperbolic functions cancel, and their Taylor series take over.
const SERIES_RANGE: f32 = 0.125;

/// `2^x`, within 3 ULP and exact for whole numbers.
pub fn exp2(b: &Builder, x: Value) -> Value {
    // At these bounds the scale is zero and infinity. `x` goes second so that NaN comes through.
    let x = b.fmin(128f32, b.fmax(-127f32, x));
    let whole = b.floor(x);
    let scale = b.shl(b.fadd(whole, ROUNDER + EXPONENT_BIAS as f32), MANTISSA_BITS);
    b.fmul(b.polynomial(b.fsub(x, whole), &EXP2), scale)
}

/// `e^x`, within `3 + 2|x|` ULP.
pub fn exp(b: &Builder, x: Value) -> Value {
    exp2(b, b.fmul(x, LOG2_E))
}

/// `log2(x)`, but minus infinity for a negative `x`.
fn log2_of_positive(b: &Builder, x: Value) -> Value {
    let above_lowest = b.isub(x, FRAC_1_SQRT_2);
    let exponent = b.int_to_float(b.sar(above_lowest, MANTISSA_BITS));
    let mantissa = b.iadd(b.and(above_lowest, MANTISSA_MASK), FRAC_1_SQRT_2);
    let s = b.fdiv(b.fsub(mantissa, 1f32), b.fadd(mantissa, 1f32));
    let finite = b.mul_add(b.polynomial(b.fmul(s, s), &LOG2), s, exponent);
    // This is below every logarithm unless `x` is infinite or NaN, and then it is `x`.
    let unbounded = b.mul_add(x, f32::MIN_POSITIVE, -256f32);
    b.select(b.flt(x, f32::MIN_POSITIVE), f32::NEG_INFINITY, b.fmax(finite, unbounded))
}

/// `log2(x)`, within 2^-22 on [0.5, 2] and 1.5 ULP elsewhere, and exact for powers of two.
pub fn log2(b: &Builder, x: Value) -> Value {
    b.or(log2_of_positive(b, x), b.flt(x, 0f32))
}

/// `ln(x)`, within 2^-22 on [0.5, 2] and 2.5 ULP elsewhere.
pub fn log(b: &Builder, x: Value) -> Value {
    b.fmul(log2(b, x), LN_2)
}

/// `x^y`. A negative `x`, for which Vulkan defines nothing, counts as zero unless the power is multiplied out.
pub fn pow(b: &Builder, x: Value, y: Value) -> Value {
    if let Some(power) = b.constant(y).and_then(|y| constant_power(b, x, f32::from_bits(y))) {
        return power;
    }
    // These keep zero times infinity out of `x^0` and `1^y`, and fold away for a constant `y`.
    let is_nonzero = b.fne(y, 0f32);
    let finite_y = b.fmin(f32::MAX, b.fmax(f32::MIN, y));
    exp2(b, b.and(is_nonzero, b.fmul(finite_y, log2_of_positive(b, x))))
}

fn constant_power(b: &Builder, x: Value, y: f32) -> Option<Value> {
    match y {
        0.5 => Some(b.sqrt(x)),
        -0.5 => Some(inverse_sqrt(b, x)),
        1.5 => Some(b.fmul(x, b.sqrt(x))),
        -1.0 | -2.0 => Some(b.fdiv(1f32, whole_power(b, x, -y as u32))),
        0.0..=MAX_MULTIPLIED_EXPONENT if y.fract() == 0.0 => Some(whole_power(b, x, y as u32)),
        _ => None,
    }
}

fn whole_power(b: &Builder, x: Value, exponent: u32) -> Value {
    (0..u32::BITS - exponent.leading_zeros()).rev().fold(b.float(1.0), |power, bit| {
        let square = b.fmul(power, power);
        if exponent >> bit & 1 == 1 { b.fmul(square, x) } else { square }
    })
}

/// An odd function: `x * series(x^2)` near zero, and `closed_form(|x|)` with the sign of `x` elsewhere.
fn odd(b: &Builder, x: Value, series: [f32; 3], closed_form: impl FnOnce(Value) -> Value) -> Value {
    let near_zero = b.fmul(x, b.polynomial(b.fmul(x, x), &series));
    b.select(b.flt(b.fabs(x), SERIES_RANGE), near_zero, with_sign_of(b, closed_form(b.fabs(x)), x))
}

/// `e^x / 2` and `e^-x / 2`. Vulkan has them overflow where `e^x` does.
fn half_exponentials(b: &Builder, x: Value) -> (Value, Value) {
    let rising = b.fmul(exp(b, x), 0.5f32);
    (rising, b.fdiv(0.25f32, rising))
}

/// The hyperbolic sine.
pub fn sinh(b: &Builder, x: Value) -> Value {
    odd(b, x, [1.0, 1.0 / 6.0, 1.0 / 120.0], |x| {
        let (rising, falling) = half_exponentials(b, x);
        b.fsub(rising, falling)
    })
}

/// The hyperbolic cosine.
pub fn cosh(b: &Builder, x: Value) -> Value {
    let (rising, falling) = half_exponentials(b, b.fabs(x));
    b.fadd(rising, falling)
}

/// The hyperbolic tangent, which is ±1 for large arguments.
pub fn tanh(b: &Builder, x: Value) -> Value {
    odd(b, x, [1.0, -1.0 / 3.0, 2.0 / 15.0], |x| {
        b.fsub(1f32, b.fdiv(2f32, b.fadd(exp2(b, b.fmul(x, 2.0 * LOG2_E)), 1f32)))
    })
}

/// `ln(x + sqrt(x^2 + shift))` for a positive `x`, with `shift` ±1.
fn area(b: &Builder, x: Value, shift: f32) -> Value {
    // From here on the root equals `x`, whose square might overflow.
    let is_huge = b.flt(4096f32, x);
    let argument = b.select(is_huge, x, b.fadd(x, b.sqrt(b.mul_add(x, x, shift))));
    b.mul_add(log2(b, argument), LN_2, b.and(is_huge, LN_2))
}

/// The inverse hyperbolic sine.
pub fn asinh(b: &Builder, x: Value) -> Value {
    odd(b, x, [1.0, -1.0 / 6.0, 3.0 / 40.0], |x| area(b, x, 1.0))
}

/// The inverse hyperbolic cosine.
pub fn acosh(b: &Builder, x: Value) -> Value {
    area(b, x, -1.0)
}

/// The inverse hyperbolic tangent.
pub fn atanh(b: &Builder, x: Value) -> Value {
    odd(b, x, [1.0, 1.0 / 3.0, 1.0 / 5.0], |x| b.fmul(log2(b, b.fdiv(b.fadd(1f32, x), b.fsub(1f32, x))), 0.5 * LN_2))
}

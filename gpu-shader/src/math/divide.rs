//! Integer division that never traps. As in Direct3D, dividing by zero gives all ones, and so does the remainder.
//!
//! A constant divisor becomes a multiplication (Granlund and Montgomery, 1994). Any other gets a fixed-point
//! reciprocal (Rodeheffer, 2008), which depends on the divisor alone and so can be hoisted.

use super::bits::{sabs, sign_mask};
use super::convert::{float_to_uint, uint_to_float};
use crate::ir::{Builder, Value};

/// Just below 2^32, so that the estimated reciprocal is never too large.
const RECIPROCAL_SCALE: f32 = 4_294_966_784.0;

/// The quotient of an `x` that is at most `max`.
fn divide_by_constant(b: &Builder, x: Value, max: u32, divisor: u32) -> Value {
    if divisor.is_power_of_two() {
        return b.shr(x, divisor.ilog2());
    }
    let wide_max = u64::from(max);
    let wide_divisor = u64::from(divisor);
    for shift in divisor.ilog2()..=32 + divisor.ilog2() {
        let factor = (1u64 << shift).div_ceil(wide_divisor);
        let is_exact = (factor * wide_divisor - (1 << shift)) * wide_max < 1 << shift;
        match shift.checked_sub(32) {
            None if is_exact && factor * wide_max <= u64::from(u32::MAX) => {
                return b.shr(b.imul(x, factor as u32), shift);
            }
            Some(rest) if is_exact => return b.shr(b.umul_high(x, factor as u32), rest),
            _ => {}
        }
    }
    // The factor needs 33 bits: its top bit adds `x` once more, halved first so that the sum fits.
    let factor = (1u128 << (33 + divisor.ilog2())).div_ceil(divisor.into());
    let low = b.umul_high(x, factor as u32);
    b.shr(b.iadd(b.shr(b.isub(x, low), 1), low), divisor.ilog2())
}

/// The quotient and the remainder of an `x` that is at most `max`; arbitrary for a zero divisor.
fn divide(b: &Builder, x: Value, max: u32, divisor: Value) -> (Value, Value) {
    if let Some(known @ 1..) = b.constant(divisor) {
        let quotient = divide_by_constant(b, x, max, known);
        let remainder = if known.is_power_of_two() { b.and(x, known - 1) } else { b.isub(x, b.imul(quotient, known)) };
        return (quotient, remainder);
    }
    let estimate = float_to_uint(b, b.fdiv(RECIPROCAL_SCALE, uint_to_float(b, divisor)));
    let reciprocal = b.iadd(estimate, b.umul_high(estimate, b.imul(estimate, b.isub(0, divisor))));
    let mut quotient = b.umul_high(x, reciprocal);
    let mut remainder = b.isub(x, b.imul(quotient, divisor));
    // The quotient is at most two short. A subtraction that wraps loses the minimum.
    for _ in 0..2 {
        let reduced = b.umin(remainder, b.isub(remainder, divisor));
        quotient = b.iadd(b.iadd(quotient, b.ieq(reduced, remainder)), 1);
        remainder = reduced;
    }
    (quotient, remainder)
}

fn unless_by_zero(b: &Builder, result: Value, divisor: Value) -> Value {
    b.or(result, b.ieq(divisor, 0))
}

/// Unsigned `x / y`.
pub fn udiv(b: &Builder, x: Value, y: Value) -> Value {
    unless_by_zero(b, divide(b, x, b.facts(x).max, y).0, y)
}

/// Unsigned `x % y`.
pub fn urem(b: &Builder, x: Value, y: Value) -> Value {
    unless_by_zero(b, divide(b, x, b.facts(x).max, y).1, y)
}

fn negate_where(b: &Builder, mask: Value, x: Value) -> Value {
    b.isub(b.xor(x, mask), mask)
}

fn divide_magnitudes(b: &Builder, x: Value, y: Value) -> (Value, Value) {
    divide(b, sabs(b, x), b.facts(x).max.min(1 << 31), sabs(b, y))
}

fn positive_power_of_two(b: &Builder, y: Value) -> Option<u32> {
    b.constant(y).filter(|&y| y.is_power_of_two() && (y as i32) > 0)
}

/// Signed `x / y`, toward zero. `i32::MIN / -1` wraps.
pub fn sdiv(b: &Builder, x: Value, y: Value) -> Value {
    if let Some(divisor) = positive_power_of_two(b, y) {
        return b.sar(b.iadd(x, b.and(sign_mask(b, x), divisor - 1)), divisor.ilog2());
    }
    let is_negative = b.xor(sign_mask(b, x), sign_mask(b, y));
    unless_by_zero(b, negate_where(b, is_negative, divide_magnitudes(b, x, y).0), y)
}

/// The remainder with the sign of `x`.
pub fn srem(b: &Builder, x: Value, y: Value) -> Value {
    unless_by_zero(b, negate_where(b, sign_mask(b, x), divide_magnitudes(b, x, y).1), y)
}

/// The remainder with the sign of `y`.
pub fn smod(b: &Builder, x: Value, y: Value) -> Value {
    if let Some(divisor) = positive_power_of_two(b, y) {
        return b.and(x, divisor - 1);
    }
    let remainder = srem(b, x, y);
    let has_other_sign = sign_mask(b, negate_where(b, sign_mask(b, y), remainder));
    b.iadd(remainder, b.and(has_other_sign, y))
}

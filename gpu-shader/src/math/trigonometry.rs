//! The circular functions and their inverses. The polynomials are minimax fits.

use super::bits::with_sign_of;
use super::fields::ROUNDER;
use crate::ir::{Builder, Value};
use std::f32::consts::{FRAC_1_PI, FRAC_PI_2, PI};

/// What `PI` lacks.
const PI_REST: f32 = (std::f64::consts::PI - PI as f64) as f32;
/// `sin(x) / x` in `x^2`, up to π/2.
const SIN: [f32; 4] = [1.0, -0.166_656_78, 0.008_312_31, -0.000_184_903_98];
/// `cos(x)` in `x^2`, up to π/2.
const COS: [f32; 5] = [1.0, -0.499_999_3, 0.041_663_98, -0.001_385_583_9, 2.319_227_1e-5];
/// `atan(x) / x` in `x^2`, up to 1.
const ATAN: [f32; 7] = [1.0, -0.333_284_94, 0.198_979_35, -0.135_448_93, 0.084_848_136, -0.037_803_862, 0.008_109_018];
/// `acos(x) / sqrt(1 - x)` from 0 to 1 (Abramowitz and Stegun, 4.4.46).
const ACOS: [f32; 8] = [
    FRAC_PI_2,
    -0.214_598_8,
    0.088_978_99,
    -0.050_174_303,
    0.030_891_88,
    -0.017_088_126,
    0.006_670_09,
    -0.001_262_491_1,
];

/// `x` less the nearest multiple of π, and a sign bit that is set if the multiple is odd.
fn reduce(b: &Builder, x: Value) -> (Value, Value) {
    let rounded = b.mul_add(x, FRAC_1_PI, ROUNDER);
    let half_turns = b.fsub(rounded, ROUNDER);
    (b.neg_mul_add(half_turns, PI_REST, b.neg_mul_add(half_turns, PI, x)), b.shl(rounded, 31))
}

fn reduced_sin(b: &Builder, x: Value) -> Value {
    b.fmul(x, b.polynomial(b.fmul(x, x), &SIN))
}

fn reduced_cos(b: &Builder, x: Value) -> Value {
    // The reduction fails for huge arguments, and the result must still lie in [-1, 1].
    b.polynomial(b.fmin(4f32, b.fmul(x, x)), &COS)
}

/// The sine: within about 1e-6 up to 1e4 radians, and in [-1, 1] for every finite `x`.
pub fn sin(b: &Builder, x: Value) -> Value {
    let (reduced, sign) = reduce(b, x);
    b.xor(b.fmin(1f32, b.fmax(-1f32, reduced_sin(b, reduced))), sign)
}

/// The cosine: within 3e-7 up to 1e4 radians, and in [-1, 1] for every finite `x`.
pub fn cos(b: &Builder, x: Value) -> Value {
    let (reduced, sign) = reduce(b, x);
    b.xor(reduced_cos(b, reduced), sign)
}

/// The tangent, as the quotient of sine and cosine.
pub fn tan(b: &Builder, x: Value) -> Value {
    let (reduced, _) = reduce(b, x);
    b.fdiv(reduced_sin(b, reduced), reduced_cos(b, reduced))
}

/// The angle of a point in the first quadrant; zero for the origin.
fn first_quadrant_angle(b: &Builder, y: Value, x: Value) -> Value {
    let slope = b.fdiv(b.fmin(x, y), b.fmax(f32::MIN_POSITIVE, b.fmax(y, x)));
    let angle = b.fmul(slope, b.polynomial(b.fmul(slope, slope), &ATAN));
    b.select(b.flt(x, y), b.fsub(FRAC_PI_2, angle), angle)
}

/// The angle of a point with `y >= 0`.
fn upper_angle(b: &Builder, y: Value, x: Value) -> Value {
    let angle = first_quadrant_angle(b, y, b.fabs(x));
    b.select(x, b.fsub(PI, angle), angle)
}

/// The arc tangent, within 1e-6 of its size.
pub fn atan(b: &Builder, x: Value) -> Value {
    with_sign_of(b, first_quadrant_angle(b, b.fabs(x), b.float(1.0)), x)
}

/// The angle of the point `(x, y)`, in [-π, π].
pub fn atan2(b: &Builder, y: Value, x: Value) -> Value {
    with_sign_of(b, upper_angle(b, b.fabs(y), x), y)
}

/// `sqrt(1 - x^2)`. The fused product does not cancel near ±1.
fn other_leg(b: &Builder, x: Value) -> Value {
    b.sqrt(b.neg_mul_add(x, x, 1f32))
}

/// The arc sine.
pub fn asin(b: &Builder, x: Value) -> Value {
    with_sign_of(b, first_quadrant_angle(b, b.fabs(x), other_leg(b, x)), x)
}

/// The arc cosine.
pub fn acos(b: &Builder, x: Value) -> Value {
    let angle = b.fmul(b.sqrt(b.fsub(1f32, b.fabs(x))), b.polynomial(b.fabs(x), &ACOS));
    b.select(x, b.fsub(PI, angle), angle)
}

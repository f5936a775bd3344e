//! Exponentials, logarithms, powers and the hyperbolic functions.

use super::{Long, Precise, by_width, factorial};
use crate::ir::Value;
use crate::math::Number;
use crate::math::float::encoding;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LN_10, LOG2_10, LOG2_E, LOG10_2, LOG10_E};

const LONG_LN_2: Long = [LN_2, 2.319_046_813_846_299_6e-17, 0.0];
const LONG_LOG10_2: Long = [LOG10_2, -2.803_728_127_785_170_4e-18, 0.0];

/// An exponent of 2 from which on every result is zero or infinite.
fn exponent_bound(x: Number) -> f64 {
    by_width(x, 160.0, 1100.0)
}

impl Precise<'_> {
    /// `2^exponent`, which must be a normal number.
    fn power_of_two(self, like: Number, exponent: Value) -> Number {
        let (fraction_bits, bias) = encoding(like);
        self.a.constant(like, 0.0).with_top(self.b.shl(self.b.iadd(exponent, bias), fraction_bits))
    }

    /// `e^r - 1` up to `ln(2) / 2`.
    fn small_expm1(self, r: Number) -> Number {
        self.a.mul_add(self.a.mul(r, r), self.series(r, 2..=by_width(r, 8, 14), |n| 1.0 / factorial(n)), r)
    }

    /// `e^r * 2^exponent`, in two steps, since the power alone may not be a number.
    fn scaled_exp(self, r: Number, exponent: Value) -> Number {
        let half = self.b.sar(exponent, 1);
        let mantissa = self.series(r, 0..=by_width(r, 7, 13), |n| 1.0 / factorial(n));
        self.a.mul(self.a.mul(mantissa, self.power_of_two(r, half)), self.power_of_two(r, self.b.isub(exponent, half)))
    }

    /// `x` as a rest and a multiple of `step`, whose reciprocal is `per_step`.
    fn reduce_by(self, x: Number, step: Long, per_step: f64) -> (Number, Value) {
        let x = self.within(x, exponent_bound(x) * step[0]);
        let ((multiple, exponent), [high, low, _]) = (self.nearest_multiple(x, per_step), self.split(x, step));
        (self.a.neg_mul_add(multiple, low, self.a.neg_mul_add(multiple, high, x)), exponent)
    }

    /// `e^x * 2^shift`.
    fn shifted_exp(self, x: Number, shift: i32) -> Number {
        let (r, exponent) = self.reduce_by(x, LONG_LN_2, LOG2_E);
        self.scaled_exp(r, self.b.iadd(exponent, shift))
    }

    /// `e^x`.
    pub fn exp(self, x: Number) -> Number {
        self.shifted_exp(x, 0)
    }

    /// `2^x`, as wide as `like`.
    fn exp2_as(self, x: Number, like: Number) -> Number {
        let x = self.within(x, exponent_bound(like));
        let (whole, exponent) = self.nearest_multiple(x, 1.0);
        let r = self.times(self.a.sub(x, whole), LN_2);
        self.scaled_exp(if x.is_pair() { self.narrow(r, like) } else { r }, exponent)
    }

    /// `2^x`.
    pub fn exp2(self, x: Number) -> Number {
        self.exp2_as(x, x)
    }

    /// `10^x`.
    pub fn exp10(self, x: Number) -> Number {
        let (r, exponent) = self.reduce_by(x, LONG_LOG10_2, LOG2_10);
        self.scaled_exp(self.times(r, LN_10), exponent)
    }

    /// `e^x - 1`, for an `x` that is within [`Self::expm1_bound`].
    fn moderate_expm1(self, x: Number) -> Number {
        let (r, exponent) = self.reduce_by(x, LONG_LN_2, LOG2_E);
        let scale = self.power_of_two(x, exponent);
        self.a.mul_add(self.small_expm1(r), scale, self.plus(scale, -1.0))
    }

    /// From here on, 1 is lost beside `e^x`.
    fn expm1_bound(x: Number) -> f64 {
        by_width(x, 20.0, 40.0)
    }

    /// `e^x - 1`.
    pub fn expm1(self, x: Number) -> Number {
        let moderate = self.copysign(self.moderate_expm1(self.within(x, Self::expm1_bound(x))), x);
        self.select(self.is_above(x, Self::expm1_bound(x)), self.exp(x), moderate)
    }

    /// The hyperbolic sine.
    pub fn sinh(self, x: Number) -> Number {
        let a = self.a;
        let size = self.a.abs(x);
        let rising = self.moderate_expm1(self.within(size, Self::expm1_bound(x)));
        let moderate = self.times(a.add(rising, a.div(rising, self.plus(rising, 1.0))), 0.5);
        self.copysign(self.select(self.is_above(size, Self::expm1_bound(x)), self.shifted_exp(size, -1), moderate), x)
    }

    /// The hyperbolic cosine.
    pub fn cosh(self, x: Number) -> Number {
        let rising = self.shifted_exp(self.a.abs(x), -1);
        self.a.add(rising, self.a.div(self.a.constant(x, 0.25), rising))
    }

    /// The hyperbolic tangent.
    pub fn tanh(self, x: Number) -> Number {
        let rising = self.moderate_expm1(self.within(self.times(self.a.abs(x), 2.0), Self::expm1_bound(x)));
        self.copysign(self.a.div(rising, self.plus(rising, 2.0)), x)
    }

    /// A positive, finite `x` as `2^exponent * m`: the exponent and `ln(m)`, with `m` between `sqrt(1/2)` and `sqrt(2)`.
    fn log_parts(self, x: Number, terms: u32) -> (Number, Number) {
        let (a, b, (fraction_bits, _)) = (self.a, self.b, encoding(x));
        let ((x, raised), lowest) = (self.made_normal(x), a.constant(x, FRAC_1_SQRT_2).top());
        let above_lowest = b.isub(x.top(), lowest);
        let f = self.plus(x.with_top(b.iadd(b.and(above_lowest, (1u32 << fraction_bits) - 1), lowest)), -1.0);
        // With this s, ln(1 + f) = 2 atanh(s), and 2 s = f - s f.
        let s = a.div(f, self.plus(f, 2.0));
        let square = a.mul(s, s);
        let rest = a.neg_mul_add(square, self.series(square, 1..=terms, |n| 2.0 / f64::from(2 * n + 1)), f);
        (self.small_number(b.isub(b.sar(above_lowest, fraction_bits), raised), x), a.neg_mul_add(s, rest, f))
    }

    /// `logarithm` if `x` is positive and finite, and else what all logarithms give.
    fn or_special_log(self, x: Number, logarithm: Number) -> Number {
        let result = self.select(self.is_below(x, f64::INFINITY), logarithm, x);
        self.unless(self.is_below(x, 0.0), f64::NAN, self.unless(self.is(x, 0.0), f64::NEG_INFINITY, result))
    }

    /// `log(2) * exponent + log(e) * ln(m)`, in the base that gives these two constants.
    fn logarithm(self, x: Number, of_two: Long, of_e: f64) -> Number {
        let ((exponent, of_rest), [high, low, _]) = (self.log_parts(x, by_width(x, 4, 10)), self.split(x, of_two));
        let small = self.a.mul_add(of_rest, self.a.constant(x, of_e), self.a.mul(exponent, low));
        self.or_special_log(x, self.a.mul_add(exponent, high, small))
    }

    /// `ln(x)`.
    pub fn log(self, x: Number) -> Number {
        self.logarithm(x, LONG_LN_2, 1.0)
    }

    fn log2_with(self, x: Number, terms: u32) -> Number {
        let (exponent, of_rest) = self.log_parts(x, terms);
        self.or_special_log(x, self.a.mul_add(of_rest, self.a.constant(x, LOG2_E), exponent))
    }

    /// `log2(x)`.
    pub fn log2(self, x: Number) -> Number {
        self.log2_with(x, by_width(x, 4, 10))
    }

    /// `log10(x)`.
    pub fn log10(self, x: Number) -> Number {
        self.logarithm(x, LONG_LOG10_2, LOG10_E)
    }

    /// `ln(1 + x)`.
    pub fn log1p(self, x: Number) -> Number {
        let a = self.a;
        let sum = self.plus(x, 1.0);
        let lost = a.div(a.sub(x, self.plus(sum, -1.0)), sum);
        self.select(self.is(x, 0.0), x, self.or_special_log(sum, a.add(self.log(sum), lost)))
    }

    /// `y * log2(x)` for a float `x`, in doubles, since it may be a hundred times as large as its effect on the power.
    fn log2_of_power(self, x: Number, y: Number) -> Number {
        self.a.mul(self.widen(y), self.log2_with(self.widen(x), 5))
    }

    /// `x^y`, where `y` may be wider.
    pub fn pow(self, x: Number, y: Number) -> Number {
        let a = self.a;
        let b = self.b;
        if b.constant(self.is(y, 2.0)) == Some(crate::ir::TRUE) {
            return a.mul(x, x);
        }
        if x.is_pair() {
            return self.lane_by_lane(libm::pow, x, y);
        }
        let size = self.exp2_as(self.log2_of_power(a.abs(x), y), x);
        let size = self.unless(b.or(self.is(a.abs(x), 1.0), self.is(y, 0.0)), 1.0, size);
        let is_whole = a.eq(a.trunc(y), y);
        let half = self.times(y, 0.5);
        let power = self.flip(size, b.and(x.top(), b.and(is_whole, a.ne(a.trunc(half), half))));
        let is_negative = b.and(self.is_below(x, 0.0), self.is_above(x, f64::NEG_INFINITY));
        self.unless(b.and_not(is_whole, is_negative), f64::NAN, power)
    }

    /// `e^(y ln(x))`, which has none of the special cases of [`Self::pow`].
    pub fn powr(self, x: Number, y: Number) -> Number {
        let of_doubles = |x: f64, y: f64| if (y * libm::log(x)).is_nan() { f64::NAN } else { libm::pow(x.abs(), y) };
        if x.is_pair() { self.lane_by_lane(of_doubles, x, y) } else { self.exp2_as(self.log2_of_power(x, y), x) }
    }
}

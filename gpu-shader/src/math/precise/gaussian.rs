//! The error function and its complement.

use super::{Precise, factorial};
use crate::math::Number::{self, Word};
use std::f64::consts::FRAC_2_SQRT_PI;

/// `erfc(x) e^(x^2) / t` in `t - 1/2`, with `t = 2 / (2 + x)`: a least-squares fit up to [`TAIL_END`].
const TAIL: [f32; 10] = [
    5.1079136e-1,
    6.8716097e-1,
    5.5894333e-1,
    1.4574216e-1,
    -1.7203368e-1,
    -1.0293225e-1,
    9.7504064e-2,
    4.62015e-2,
    -6.820301e-2,
    1.2931548e-2,
];
/// From here on the complement is zero as a float.
const TAIL_END: f64 = 10.2;
/// Below this the function is its Taylor series, since one less its complement would cancel.
const SERIES_RANGE: f64 = 0.7;

impl Precise<'_> {
    /// `erfc(|x|)` of a float.
    fn tail(self, x: Number) -> Number {
        let a = self.a;
        let x = self.within(self.a.abs(x), TAIL_END);
        let t = a.div(a.constant(x, 2.0), self.plus(x, 2.0));
        let square = a.mul(x, x);
        let factor = a.mul(t, Word(self.b.polynomial(self.plus(t, -0.5).low(), &TAIL)));
        // The exponential would magnify what the square has lost.
        a.mul(self.exp(a.neg(square)), a.neg_mul_add(factor, a.fused_mul_sub(x, x, square), factor))
    }

    /// The error function.
    pub fn erf(self, x: Number) -> Number {
        if x.is_pair() {
            return self.lane_by_lane(|x, _| libm::erf(x), x, x);
        }
        let (a, term) = (self.a, |n| FRAC_2_SQRT_PI / (factorial(n) * f64::from(2 * n + 1)));
        let near_zero = a.mul(x, self.series(a.neg(a.mul(x, x)), 0..=7, term));
        let elsewhere = self.copysign(a.sub(a.constant(x, 1.0), self.tail(x)), x);
        self.select(self.is_below(a.abs(x), SERIES_RANGE), near_zero, elsewhere)
    }

    /// One less the error function.
    pub fn erfc(self, x: Number) -> Number {
        if x.is_pair() {
            return self.lane_by_lane(|x, _| libm::erfc(x), x, x);
        }
        self.select(x.top(), self.a.sub(self.a.constant(x, 2.0), self.tail(x)), self.tail(x))
    }
}

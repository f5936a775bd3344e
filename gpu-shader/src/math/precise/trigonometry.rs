//! The circular functions and their inverses.

use super::{Long, Precise, by_width, factorial, scalar};
use crate::ir::Value;
use crate::math::Number;
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, SQRT_2};

const QUARTER_TURN: Long = [FRAC_PI_2, 6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];

fn alternating(n: u32, size: f64) -> f64 {
    if n.is_multiple_of(2) { size } else { -size }
}

impl Precise<'_> {
    /// The sine and the cosine of `|x|` less the nearest multiple of a quarter turn, and that multiple (Cody and Waite).
    fn reduced(self, x: Number) -> (Number, Number, Value) {
        let a = self.a;
        let size = self.a.abs(x);
        let (multiple, quarters) = self.nearest_multiple(size, FRAC_2_PI);
        let r = self.split(x, QUARTER_TURN).into_iter().fold(size, |r, part| a.neg_mul_add(multiple, part, r));
        let square = a.mul(r, r);
        let odd = self.series(square, 1..=by_width(x, 4, 8), |n| alternating(n, 1.0 / factorial(2 * n + 1)));
        let cosine = self.series(square, 0..=by_width(x, 5, 8), |n| alternating(n, 1.0 / factorial(2 * n)));
        (a.mul_add(a.mul(r, square), odd, r), cosine, quarters)
    }

    /// `moderate`, unless three parts of π are too few to reduce `x`.
    fn or_huge(self, x: Number, moderate: Number, function: scalar::Function) -> Number {
        self.or_lane_by_lane(moderate, self.is_above(self.a.abs(x), by_width(x, 1e5, 1e9)), function, [x, x])
    }

    /// The sine of `|x|` and `more` quarter turns.
    fn shifted_sin(self, x: Number, more: u32) -> Number {
        let (sine, cosine, quarters) = self.reduced(x);
        let quarters = self.b.iadd(quarters, more);
        self.flip(self.select(self.b.shl(quarters, 31), cosine, sine), self.b.shl(quarters, 30))
    }

    /// The sine.
    pub fn sin(self, x: Number) -> Number {
        self.or_huge(x, self.flip(self.shifted_sin(x, 0), x.top()), |x, _| libm::sin(x))
    }

    /// The cosine.
    pub fn cos(self, x: Number) -> Number {
        self.or_huge(x, self.shifted_sin(x, 1), |x, _| libm::cos(x))
    }

    /// The tangent.
    pub fn tan(self, x: Number) -> Number {
        let moderate = self.a.div(self.flip(self.shifted_sin(x, 0), x.top()), self.shifted_sin(x, 1));
        self.or_huge(x, moderate, |x, _| libm::tan(x))
    }

    /// The angle of the point `(x, y)`.
    pub fn atan2(self, y: Number, x: Number) -> Number {
        let (a, b, [across, up]) = (self.a, self.b, [x, y].map(|c| self.a.abs(c)));
        let is_steep = a.lt(across, up);
        let slope = a.div(self.select(is_steep, across, up), self.select(is_steep, up, across));
        let slope = self.unless(a.eq(across, up), 1.0, slope);
        let slope = self.unless(b.and(self.is(up, 0.0), self.is(across, 0.0)), 0.0, slope);
        // Past a sixteenth of a turn, the angle is measured from the diagonal.
        let is_far = self.is_above(slope, SQRT_2 - 1.0);
        let t = self.select(is_far, a.div(self.plus(slope, -1.0), self.plus(slope, 1.0)), slope);
        let square = a.mul(t, t);
        let odd = self.series(square, 1..=by_width(x, 8, 20), |n| alternating(n, 1.0 / f64::from(2 * n + 1)));
        let rest = self.flip(a.mul_add(a.mul(t, square), odd, t), b.xor(is_steep, x.top()));
        let mirror = |condition, whole: f64, part| self.select(condition, a.sub(a.constant(x, whole), part), part);
        let quarters = mirror(x.top(), 2.0, mirror(is_steep, 1.0, self.unless(is_far, 0.5, a.constant(x, 0.0))));
        let [high, low, _] = self.split(x, QUARTER_TURN);
        self.copysign(a.mul_add(quarters, high, a.mul_add(quarters, low, rest)), y)
    }

    /// `sqrt(1 - x^2)`. The fused product does not cancel near ±1.
    fn other_leg(self, x: Number) -> Number {
        self.a.abs(self.a.sqrt(self.a.neg_mul_add(x, x, self.a.constant(x, 1.0))))
    }

    /// The arc sine.
    pub fn asin(self, x: Number) -> Number {
        self.atan2(x, self.other_leg(x))
    }

    /// The arc cosine.
    pub fn acos(self, x: Number) -> Number {
        self.atan2(self.other_leg(x), x)
    }
}

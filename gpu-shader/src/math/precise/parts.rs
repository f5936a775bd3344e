//! The parts of a float, exact remainders, and lengths that neither overflow nor underflow.

use super::{Precise, by_width};
use crate::ir::Value;
use crate::math::Number::{self, Word};
use smallvec::SmallVec;

type Vector = SmallVec<[Number; 4]>;

impl Precise<'_> {
    /// `x`, raised if it is denormal, and by what exponent of 2.
    pub(super) fn made_normal(self, x: Number) -> (Number, Value) {
        const RAISE: u32 = 60;
        let is_tiny = self.is_below(self.a.abs(x), by_width(x, f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE));
        (self.select(is_tiny, self.times(x, (1u64 << RAISE) as f64), x), self.b.and(is_tiny, RAISE))
    }

    /// Whether `x` is finite and not zero.
    fn has_exponent(self, x: Number) -> Value {
        self.b.and_not(self.is(x, 0.0), self.is_below(self.a.abs(x), f64::INFINITY))
    }

    /// A significand of magnitude in [0.5, 1) and an integer exponent, or `x` and zero where there are none.
    pub fn frexp(self, x: Number) -> (Number, Number) {
        let ((normal, raised), has_exponent) = (self.made_normal(x), self.has_exponent(x));
        let (significand, exponent) = self.a.frexp(normal);
        (self.select(has_exponent, significand, x), Word(self.b.and(has_exponent, self.b.isub(exponent.low(), raised))))
    }

    /// The exponent as an integer: the least for zero, and the greatest for infinity and NaN.
    pub fn ilogb(self, x: Number) -> Value {
        let special = self.b.select(self.is(x, 0.0), i32::MIN, i32::MAX);
        self.b.select(self.has_exponent(x), self.b.isub(self.frexp(x).1.low(), 1), special)
    }

    /// The exponent as a float.
    pub fn logb(self, x: Number) -> Number {
        let special = self.unless(self.is(x, 0.0), f64::NEG_INFINITY, self.a.abs(x));
        self.select(self.has_exponent(x), self.small_number(self.ilogb(x), x), special)
    }

    /// The nearest whole number, away from zero in a tie.
    pub fn round_away(self, x: Number) -> Number {
        let size = self.a.abs(x);
        let whole = self.a.trunc(self.a.abs(x));
        self.copysign(self.select(self.is_below(self.a.sub(size, whole), 0.5), whole, self.plus(whole, 1.0)), x)
    }

    /// What `x`, a float of `bits` bits, has over its floor, which is always below 1, and that floor.
    pub fn fract(self, x: Number, bits: u32) -> (Number, Number) {
        let a = self.a;
        let floor = self.a.floor(x);
        let digits = if bits == 16 { 11 } else { by_width(x, f32::MANTISSA_DIGITS, f64::MANTISSA_DIGITS) };
        let fraction = a.lesser(a.constant(x, 1.0 - 1.0 / (1u64 << digits) as f64), a.sub(x, floor));
        let has_none = self.b.or(self.is(x, 0.0), self.is(a.abs(x), f64::INFINITY));
        (self.select(has_none, self.copysign(a.constant(x, 0.0), x), fraction), floor)
    }

    /// -1 or 1, or `x` if it is a zero, or zero for NaN.
    pub fn sign(self, x: Number) -> Number {
        let sign = self.select(self.is(x, 0.0), x, self.copysign(self.a.constant(x, 1.0), x));
        self.unless(self.a.ne(x, x), 0.0, sign)
    }

    /// The one of the greater or of the lesser magnitude, and in a tie the greater or the lesser.
    pub fn by_magnitude(self, x: Number, y: Number, is_greater: bool) -> Number {
        let (a, wins) = (self.a, |x, y| if is_greater { self.a.lt(y, x) } else { self.a.lt(x, y) });
        let tie = if is_greater { a.max_number(x, y) } else { a.min_number(x, y) };
        self.select(wins(a.abs(x), a.abs(y)), x, self.select(wins(a.abs(y), a.abs(x)), y, tie))
    }

    /// The exact remainder with the sign of `x`.
    pub fn fmod(self, x: Number, y: Number) -> Number {
        let (a, [size, step]) = (self.a, [x, y].map(|x| self.a.abs(x)));
        // A quotient that a float holds to the unit is right or one too large, and either leaves an exact rest.
        let quotient = a.trunc(a.div(size, step));
        let rest = a.neg_mul_add(quotient, step, size);
        let rest = self.select(self.is_below(rest, 0.0), a.add(rest, step), rest);
        let is_easy = self.b.and(self.is_below(quotient, by_width(x, 8e6, 4e15)), self.is_below(step, f64::INFINITY));
        self.or_lane_by_lane(self.copysign(rest, x), self.b.not(is_easy), libm::fmod, [x, y])
    }

    /// `x` times a power of two that makes its squares safe, and the reciprocal of that.
    fn scaled(self, x: &[Number]) -> (Vector, Number) {
        let a = self.a;
        let largest = x.iter().map(|&x| a.abs(x)).reduce(|x, y| a.greater(x, y)).expect("a vector has a component");
        let [bound, step] = by_width(largest, [40, 100], [400, 700]).map(|exponent| libm::ldexp(1.0, exponent));
        let is_large = self.is_above(largest, bound);
        let is_small = self.is_below(largest, 1.0 / bound);
        let scale =
            |step: f64| self.unless(is_large, 1.0 / step, self.unless(is_small, step, a.constant(largest, 1.0)));
        (x.iter().map(|&x| a.mul(x, scale(step))).collect(), scale(1.0 / step))
    }

    /// The Euclidean length.
    pub fn length(self, x: &[Number]) -> Number {
        let (scaled, scale) = self.scaled(x);
        self.a.mul(self.a.length(&scaled), scale)
    }

    /// The length of `(x, y)`, where an infinity beats NaN.
    pub fn hypot(self, x: Number, y: Number) -> Number {
        let [first, second] = [x, y].map(|x| self.is(self.a.abs(x), f64::INFINITY));
        self.unless(self.b.or(first, second), f64::INFINITY, self.length(&[x, y]))
    }

    /// `x` over its length, or `x` if the square of that is zero.
    pub fn normalize_in_range(self, x: &[Number]) -> Vector {
        let is_zero = self.is(self.a.dot(x, x), 0.0);
        x.iter().zip(self.a.normalize(x)).map(|(&x, unit)| self.select(is_zero, x, unit)).collect()
    }

    /// The same for all numbers. Beside an infinity, which counts as 1, every finite component is zero.
    pub fn normalize(self, x: &[Number]) -> Vector {
        let is_infinite = |x: Number| self.is(self.a.abs(x), f64::INFINITY);
        let has_infinity = x.iter().fold(self.b.word(0), |any, &x| self.b.or(any, is_infinite(x)));
        let finite =
            |&x: &Number| self.select(has_infinity, self.select(is_infinite(x), self.sign(x), self.times(x, 0.0)), x);
        self.normalize_in_range(&self.scaled(&x.iter().map(finite).collect::<Vector>()).0)
    }
}

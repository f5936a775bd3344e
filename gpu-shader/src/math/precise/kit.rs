//! What all the precise functions are built from.

use super::rows::Rows;
use crate::ir::{Builder, Value};
use crate::math::Number::Pair;
use crate::math::convert::integer_to_double;
use crate::math::fields::{ROUNDER, SIGN_BIT};
use crate::math::rounding_mode::Rounding;
use crate::math::{Algebra, Number};

/// Emits precise functions of floats and of doubles.
#[derive(Clone, Copy)]
pub struct Precise<'a> {
    /// Arithmetic that fuses, and rounds to the nearest.
    pub a: Algebra<'a>,
    pub(super) b: &'a Builder,
    pub(super) rows: &'a Rows,
}

/// A constant as a sum of doubles, of which each is too small to change the one before.
pub(super) type Long = [f64; 3];

pub(super) fn factorial(n: u32) -> f64 {
    (1..=n).map(f64::from).product()
}

/// The first for a float, and the second for a double.
pub(super) fn by_width<T>(x: Number, float: T, double: T) -> T {
    if x.is_pair() { double } else { float }
}

impl<'a> Precise<'a> {
    /// All calls for one function share their `rows`.
    pub fn new(b: &'a Builder, rows: &'a Rows) -> Self {
        Self { a: Algebra::new(b), b, rows }
    }

    pub(super) fn select(self, condition: Value, if_true: Number, if_false: Number) -> Number {
        Number::select(self.b, condition, if_true, if_false)
    }

    /// `value` where `condition` holds, and `x` elsewhere.
    pub(super) fn unless(self, condition: Value, value: f64, x: Number) -> Number {
        self.select(condition, self.a.constant(x, value), x)
    }

    pub(super) fn is(self, x: Number, value: f64) -> Value {
        self.a.eq(x, self.a.constant(x, value))
    }

    pub(super) fn is_below(self, x: Number, value: f64) -> Value {
        self.a.lt(x, self.a.constant(x, value))
    }

    pub(super) fn is_above(self, x: Number, value: f64) -> Value {
        self.a.lt(self.a.constant(x, value), x)
    }

    pub(super) fn plus(self, x: Number, value: f64) -> Number {
        self.a.add(x, self.a.constant(x, value))
    }

    pub(super) fn times(self, x: Number, value: f64) -> Number {
        self.a.mul(x, self.a.constant(x, value))
    }

    /// `x` between `-bound` and `bound`, unless it is NaN.
    pub(super) fn within(self, x: Number, bound: f64) -> Number {
        self.a.lesser(self.a.constant(x, bound), self.a.greater(self.a.constant(x, -bound), x))
    }

    /// `x` with its sign flipped where the top bit of `word` is set.
    pub(super) fn flip(self, x: Number, word: Value) -> Number {
        x.with_top(self.b.xor(x.top(), self.b.and(word, SIGN_BIT)))
    }

    /// The magnitude of `x` with the sign of `source`.
    pub fn copysign(self, x: Number, source: Number) -> Number {
        self.flip(self.a.abs(x), source.top())
    }

    pub(super) fn widen(self, x: Number) -> Number {
        if x.is_pair() { x } else { Pair(self.b.float_to_double(x.low())) }
    }

    /// A double, as wide as `like`.
    pub(super) fn narrow(self, x: Number, like: Number) -> Number {
        if like.is_pair() { x } else { Number::Word(self.b.double_to_float(x.pair(self.b))) }
    }

    /// A signed integer as a double.
    pub fn whole_number(self, integer: Value) -> Number {
        integer_to_double(self.b, Number::Word(integer), true, Rounding::Nearest)
    }

    /// A small signed integer, as wide as `like`.
    pub(super) fn small_number(self, integer: Value, like: Number) -> Number {
        if like.is_pair() { self.whole_number(integer) } else { Number::Word(self.b.int_to_float(integer)) }
    }

    /// The constant as a sum of three numbers that are as wide as `like`.
    pub(super) fn split(self, like: Number, [mut rest, low, lowest]: Long) -> [Number; 3] {
        if like.is_pair() {
            return [rest, low, lowest].map(|part| self.a.constant(like, part));
        }
        [0.0, 0.0, low].map(|more| {
            let part = f64::from((rest + more) as f32);
            rest -= part;
            self.a.constant(like, part)
        })
    }

    /// The sum of `coefficient(n) * x^(n - first)` over a range of `n` from `first` on.
    pub(super) fn series(
        self,
        x: Number,
        terms: std::ops::RangeInclusive<u32>,
        coefficient: impl Fn(u32) -> f64,
    ) -> Number {
        let terms = terms.rev().map(|n| self.a.constant(x, coefficient(n)));
        terms.reduce(|sum, term| self.a.mul_add(sum, x, term)).expect("a series has a term")
    }

    /// The whole number nearest to `x * factor`, which is below 2^22 for a float and 2^31 for a double, as a number like
    /// `x` and as an integer.
    pub(super) fn nearest_multiple(self, x: Number, factor: f64) -> (Number, Value) {
        let rounder = self.a.constant(x, by_width(x, ROUNDER.into(), 1.5 * (1u64 << 52) as f64));
        let sum = self.a.mul_add(x, self.a.constant(x, factor), rounder);
        (self.a.sub(sum, rounder), self.b.isub(sum.low(), rounder.low()))
    }
}

//! Maths within the bounds of OpenCL, which are far tighter than those of Vulkan: a few ULP over the whole range, with
//! the denormals, infinities and signed zeros of C99.
//!
//! One formula serves floats and doubles. Its polynomial is a Taylor series, as long as the width needs. What is rare
//! runs lane by lane in `libm`, which gives the same bits on every host.

mod exponential;
mod gaussian;
mod parts;
pub mod scalar;
mod trigonometry;

pub use scalar::Rows;

use super::Algebra;
use super::Number::{self, Pair};
use crate::ir::{Builder, Value};

/// Emits precise functions of floats and of doubles.
#[derive(Clone, Copy)]
pub struct Precise<'a> {
    /// Arithmetic that fuses, and rounds to the nearest.
    pub a: Algebra<'a>,
    b: &'a Builder,
    rows: &'a Rows,
}

/// A constant as a sum of doubles, of which each is too small to change the one before.
type Long = [f64; 3];

fn factorial(n: u32) -> f64 {
    (1..=n).map(f64::from).product()
}

/// The first for a float, and the second for a double.
fn by_width<T>(x: Number, float: T, double: T) -> T {
    if x.is_pair() { double } else { float }
}

impl<'a> Precise<'a> {
    /// All calls for one function share their `rows`.
    pub fn new(b: &'a Builder, rows: &'a Rows) -> Self {
        Self { a: Algebra::new(b), b, rows }
    }

    fn select(self, condition: Value, if_true: Number, if_false: Number) -> Number {
        Number::select(self.b, condition, if_true, if_false)
    }

    /// `value` where `condition` holds, and `x` elsewhere.
    fn unless(self, condition: Value, value: f64, x: Number) -> Number {
        self.select(condition, self.a.constant(x, value), x)
    }

    fn is(self, x: Number, value: f64) -> Value {
        self.a.eq(x, self.a.constant(x, value))
    }

    fn is_below(self, x: Number, value: f64) -> Value {
        self.a.lt(x, self.a.constant(x, value))
    }

    fn is_above(self, x: Number, value: f64) -> Value {
        self.a.lt(self.a.constant(x, value), x)
    }

    fn plus(self, x: Number, value: f64) -> Number {
        self.a.add(x, self.a.constant(x, value))
    }

    fn times(self, x: Number, value: f64) -> Number {
        self.a.mul(x, self.a.constant(x, value))
    }

    /// `x` between `-bound` and `bound`, unless it is NaN.
    fn within(self, x: Number, bound: f64) -> Number {
        self.a.lesser(self.a.constant(x, bound), self.a.greater(self.a.constant(x, -bound), x))
    }

    /// `x` with its sign flipped where the top bit of `word` is set.
    fn flip(self, x: Number, word: Value) -> Number {
        x.with_top(self.b.xor(x.top(), self.b.and(word, super::SIGN_BIT)))
    }

    /// The magnitude of `x` with the sign of `source`.
    pub fn copysign(self, x: Number, source: Number) -> Number {
        self.flip(self.a.abs(x), source.top())
    }

    fn widen(self, x: Number) -> Number {
        if x.is_pair() { x } else { Pair(self.b.float_to_double(x.low())) }
    }

    /// A double, as wide as `like`.
    fn narrow(self, x: Number, like: Number) -> Number {
        if like.is_pair() { x } else { Number::Word(self.b.double_to_float(x.pair(self.b))) }
    }

    /// A signed integer as a double.
    pub fn whole_number(self, integer: Value) -> Number {
        super::integer_to_double(self.b, Number::Word(integer), true, super::Rounding::Nearest)
    }

    /// A small signed integer, as wide as `like`.
    fn small_number(self, integer: Value, like: Number) -> Number {
        if like.is_pair() { self.whole_number(integer) } else { Number::Word(self.b.int_to_float(integer)) }
    }

    /// The constant as a sum of three numbers that are as wide as `like`.
    fn split(self, like: Number, [mut rest, low, lowest]: Long) -> [Number; 3] {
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
    fn series(self, x: Number, terms: std::ops::RangeInclusive<u32>, coefficient: impl Fn(u32) -> f64) -> Number {
        let terms = terms.rev().map(|n| self.a.constant(x, coefficient(n)));
        terms.reduce(|sum, term| self.a.mul_add(sum, x, term)).expect("a series has a term")
    }

    /// The whole number nearest to `x * factor`, which is below 2^22 for a float and 2^31 for a double, as a number like
    /// `x` and as an integer.
    fn nearest_multiple(self, x: Number, factor: f64) -> (Number, Value) {
        let rounder = self.a.constant(x, by_width(x, super::ROUNDER.into(), 1.5 * (1u64 << 52) as f64));
        let sum = self.a.mul_add(x, self.a.constant(x, factor), rounder);
        (self.a.sub(sum, rounder), self.b.isub(sum.low(), rounder.low()))
    }
}

//! Rounding toward zero, up and down, built from operations that round to the nearest.
//!
//! Each operation finds on which side of the nearest result the exact one lies, and then moves at most one step. That
//! is exact for all operands, through underflow and overflow. Rounding twice in one direction equals rounding once, so a
//! narrow type can be computed in a wider one.

use super::Number::{self, Pair, Word};
use super::rounding_mode::Rounding;
use super::{Algebra, integer};
use crate::ir::{Builder, Value};

/// Where an exact result lies from the nearest one, as two conditions.
#[derive(Clone, Copy)]
struct Side {
    below: Value,
    above: Value,
}

impl Side {
    fn of(a: Algebra, exact: Number, nearest: Number) -> Self {
        Self { below: a.lt(exact, nearest), above: a.lt(nearest, exact) }
    }

    /// From the signs of two opposite differences. One that underflows keeps its sign, and equal terms give +0.
    fn of_signs(a: Algebra, [below, above]: [Number; 2]) -> Self {
        Self { below: below.top(), above: above.top() }.only(a.b, a.eq(below, below))
    }

    /// The side of `x * y` from `z`. If both are zeros, they must have the same sign.
    fn of_product(a: Algebra, x: Number, y: Number, z: Number) -> Self {
        Self::of_signs(a, [a.fused_mul_sub(x, y, z), a.fused_neg_mul_add(x, y, z)])
    }

    fn only(self, b: &Builder, condition: Value) -> Self {
        Self { below: b.and(self.below, condition), above: b.and(self.above, condition) }
    }

    fn swapped(self, b: &Builder, condition: Value) -> Self {
        Self { below: b.select(condition, self.above, self.below), above: b.select(condition, self.below, self.above) }
    }
}

/// What the nearest sum lacks (Dekker, 1971).
fn sum_error(a: Algebra, x: Number, y: Number) -> Number {
    let swaps = a.lt(a.abs(x), a.abs(y));
    let large = Number::select(a.b, swaps, y, x);
    let small = Number::select(a.b, swaps, x, y);
    a.sub(small, a.sub(a.add(x, y), large))
}

/// The side of `x * y + z` from `nearest`: the product is compared with `nearest - z`, held as two floats. Where the
/// first of those cannot decide, the product is so close to it that their difference is exact.
fn fused_side(a: Algebra, [x, y, z]: [Number; 3], nearest: Number) -> Side {
    let (b, constant) = (a.b, |value: f64| a.constant(x, value));
    let (least, digits) =
        if x.is_pair() { (f64::MIN_POSITIVE, f64::MANTISSA_DIGITS) } else { (f32::MIN_POSITIVE.into(), 24) };
    let growth = (1u128 << (2 * digits)) as f64;
    // A power of two keeps those differences from underflow and overflow.
    let is_tiny = a.lt(a.greater(a.abs(nearest), a.abs(z)), constant(least * growth));
    let is_huge = a.eq(a.abs(a.sub(nearest, z)), constant(f64::INFINITY));
    let scale = Number::select(b, is_tiny, constant(growth), Number::select(b, is_huge, constant(0.25), constant(1.0)));
    let scales_x = b.xor(a.lt(a.abs(x), a.abs(y)), is_huge);
    let scaled = a.mul(Number::select(b, scales_x, x, y), scale);
    let other = Number::select(b, scales_x, y, x);
    let sum = a.mul(nearest, scale);
    let taken = a.neg(a.mul(z, scale));
    let high = a.add(sum, taken);
    let low = sum_error(a, sum, taken);
    let low = Number::select(b, a.lt(constant(0.0), a.abs(low)), low, constant(0.0));
    let below = a.sub(a.fused_mul_sub(scaled, other, high), low);
    let above = a.sub(a.fused_neg_mul_add(scaled, other, high), a.sub(constant(0.0), low));
    Side::of_signs(a, [below, above]).only(b, b.and(a.ne(x, constant(0.0)), a.ne(y, constant(0.0))))
}

impl Rounding {
    /// What to add to the encoding of the nearest result, whose sign is the condition `negative`: -1, 0 or 1.
    fn step(self, b: &Builder, negative: Value, side: Side) -> Value {
        let (moves, shrinks) = match self {
            Self::Nearest => return b.word(0),
            Self::TowardZero => return b.sar(b.select(negative, side.above, side.below), 31),
            Self::Up => (side.above, negative),
            Self::Down => (side.below, b.not(negative)),
        };
        b.and(b.sar(moves, 31), b.or(b.sar(shrinks, 31), 1))
    }

    fn correct(self, b: &Builder, nearest: Number, side: impl FnOnce(Algebra) -> Side) -> Number {
        if self == Self::Nearest {
            return nearest;
        }
        let step = Word(self.step(b, nearest.top(), side(Algebra::new(b))));
        integer::add(b, nearest, integer::resize(b, step, nearest.is_pair(), true))
    }

    /// A double as a float.
    pub fn to_float(self, b: &Builder, x: [Value; 2]) -> Value {
        let nearest = b.double_to_float(x);
        self.correct(b, Word(nearest), |a| Side::of(a, Pair(x), Pair(b.float_to_double(nearest)))).low()
    }

    /// A float or a double as a half, held in a float.
    pub fn to_half(self, b: &Builder, x: Number) -> Value {
        let a = Algebra::new(b);
        let float = match (x, self) {
            (Word(x), _) => x,
            // Rounding to odd first keeps the second rounding correct (Boldo and Melquiond, 2008).
            (Pair(words), Self::Nearest) => {
                let cut = Self::TowardZero.to_float(b, words);
                b.or(cut, b.and(a.ne(Pair(b.float_to_double(cut)), x), 1))
            }
            (Pair(words), _) => self.to_float(b, words),
        };
        let nearest = b.round_to_half(float);
        if self == Self::Nearest {
            return nearest;
        }
        let step = self.step(b, nearest, Side::of(a, Word(float), Word(nearest)));
        b.half_to_float(b.iadd(b.float_to_half(float), step))
    }
}

impl Algebra<'_> {
    fn nearest(self) -> Self {
        Self { rounding: Rounding::Nearest, ..self }
    }

    fn upward(self) -> Self {
        Self { rounding: Rounding::Up, ..self }
    }

    /// `x + y`.
    pub fn add(self, x: Number, y: Number) -> Number {
        // The mirror image gives terms that cancel the sum -0, which this direction alone asks for.
        if self.rounding == Rounding::Down {
            return self.neg(self.upward().add(self.neg(x), self.neg(y)));
        }
        let side = |a: Algebra| Side::of(a, sum_error(a, x, y), a.constant(x, 0.0));
        self.rounding.correct(self.b, self.nearest_add(x, y), side)
    }

    /// `x - y`.
    pub fn sub(self, x: Number, y: Number) -> Number {
        if self.rounding == Rounding::Nearest { self.nearest_sub(x, y) } else { self.add(x, self.neg(y)) }
    }

    /// `x * y`.
    pub fn mul(self, x: Number, y: Number) -> Number {
        let product = self.nearest_mul(x, y);
        self.rounding.correct(self.b, product, |a| Side::of_product(a, x, y, product))
    }

    /// `x / y`.
    pub fn div(self, x: Number, y: Number) -> Number {
        let b = self.b;
        let quotient = self.nearest_div(x, y);
        self.rounding.correct(b, quotient, |a| Side::of_product(a, quotient, y, x).swapped(b, b.not(y.top())))
    }

    /// The square root.
    pub fn sqrt(self, x: Number) -> Number {
        let b = self.b;
        let root = self.nearest_sqrt(x);
        self.rounding.correct(b, root, |a| {
            let square = Side::of_product(a, root, root, x);
            Side { below: square.above, above: square.below }.only(b, a.ne(x, a.constant(x, 0.0)))
        })
    }

    /// `x * y + z`, rounded once.
    pub fn fused_mul_add(self, x: Number, y: Number, z: Number) -> Number {
        if self.rounding == Rounding::Down {
            return self.neg(self.upward().fused_mul_add(self.neg(x), y, self.neg(z)));
        }
        let sum = self.nearest_mul_add(x, y, z);
        self.rounding.correct(self.b, sum, |_| fused_side(self.nearest(), [x, y, z], sum))
    }

    /// `x * y - z`, rounded once.
    pub fn fused_mul_sub(self, x: Number, y: Number, z: Number) -> Number {
        match self.rounding {
            Rounding::Nearest => self.nearest_mul_sub(x, y, z),
            _ => self.fused_mul_add(x, y, self.neg(z)),
        }
    }

    /// `z - x * y`, rounded once.
    pub fn fused_neg_mul_add(self, x: Number, y: Number, z: Number) -> Number {
        match self.rounding {
            Rounding::Nearest => self.nearest_neg_mul_add(x, y, z),
            _ => self.fused_mul_add(self.neg(x), y, z),
        }
    }
}

//! Arithmetic on floats of 32 or 64 bits: the operations, signs, extremes and the parts of a float.

use super::Number::{self, Pair, Word};
use super::Rounding;
use super::bits::with_sign_of;
use super::fields::{EXPONENT_BIAS, MANTISSA_BITS};
use crate::ir::{self, Builder, Double, Value};

/// Emits arithmetic on floats and on doubles.
#[derive(Clone, Copy)]
pub struct Algebra<'a> {
    /// Where it goes.
    pub b: &'a Builder,
    /// Whether a product and a sum may share one rounding.
    pub fuses: bool,
    /// Whether -0 must count as less than 0, and infinities must not cancel where the plain formula keeps them.
    pub is_strict: bool,
    /// How results are rounded.
    pub rounding: Rounding,
}

/// `1 / sqrt(x)`, within 1.5 ULP.
pub fn inverse_sqrt(b: &Builder, x: Value) -> Value {
    Algebra::new(b).inverse_sqrt(Word(x)).low()
}

/// The bits of the fraction in the top word, and the bias of the exponent above them.
pub(super) fn encoding(x: Number) -> (u32, i32) {
    if x.is_pair() { (20, 1023) } else { (MANTISSA_BITS, EXPONENT_BIAS) }
}

macro_rules! operations {
    ($result:ty, $finish:expr; $($(#[$doc:meta])* $vis:vis fn $name:ident($($arg:ident),+) = $kind:ident::$float:ident, $double:ident;)+) => {$(
        $(#[$doc])*
        $vis fn $name(self, $($arg: Number),+) -> $result {
            $finish(self.emit(ir::Op::$kind(ir::$kind::$float), Double::$double, [$($arg),+]))
        }
    )+};
}

impl<'a> Algebra<'a> {
    /// Arithmetic that fuses, and rounds to the nearest.
    pub fn new(b: &'a Builder) -> Self {
        Self { b, fuses: true, is_strict: false, rounding: Rounding::Nearest }
    }

    fn emit<const N: usize>(self, float: ir::Op, double: Double, args: [Number; N]) -> Number {
        match args.iter().any(|arg| arg.is_pair()) {
            true => Pair(self.b.double(double, args.map(|arg| arg.pair(self.b)))),
            false => Word(self.b.emit(float, &args.map(Number::low))),
        }
    }

    operations! { Number, std::convert::identity;
        /// The square root.
        pub(super) fn nearest_sqrt(x) = Unary::Sqrt, Sqrt;
        /// Rounds down.
        pub fn floor(x) = Unary::Floor, Floor;
        /// Rounds up.
        pub fn ceil(x) = Unary::Ceil, Ceil;
        /// Rounds toward zero.
        pub fn trunc(x) = Unary::Trunc, Trunc;
        /// Rounds to the nearest whole number, ties to even.
        pub fn round(x) = Unary::Round, Round;
        /// `x + y`.
        pub(super) fn nearest_add(x, y) = Binary::FAdd, Add;
        /// `x - y`.
        pub(super) fn nearest_sub(x, y) = Binary::FSub, Sub;
        /// `x * y`.
        pub(super) fn nearest_mul(x, y) = Binary::FMul, Mul;
        /// `x / y`.
        pub(super) fn nearest_div(x, y) = Binary::FDiv, Div;
        /// `x` if it is less than `y`, else `y`.
        fn first_if_less(x, y) = Binary::FMin, Min;
        /// `x` if it is greater than `y`, else `y`.
        fn first_if_greater(x, y) = Binary::FMax, Max;
        /// `x * y + z`, rounded once.
        pub(super) fn nearest_mul_add(x, y, z) = Fused::MulAdd, MulAdd;
        /// `x * y - z`, rounded once.
        pub(super) fn nearest_mul_sub(x, y, z) = Fused::MulSub, MulSub;
        /// `z - x * y`, rounded once.
        pub(super) fn nearest_neg_mul_add(x, y, z) = Fused::NegMulAdd, NegMulAdd;
    }

    operations! { Value, Number::low;
        /// `x == y`; false for NaN.
        pub fn eq(x, y) = Binary::FEq, Eq;
        /// `x != y`; true for NaN.
        pub fn ne(x, y) = Binary::FNe, Ne;
        /// `x < y`; false for NaN.
        pub fn lt(x, y) = Binary::FLt, Lt;
        /// `x <= y`; false for NaN.
        pub fn le(x, y) = Binary::FLe, Le;
    }

    /// `value`, as wide as `like`.
    pub fn constant(self, like: Number, value: f64) -> Number {
        let bits = if like.is_pair() { value.to_bits() } else { (value as f32).to_bits().into() };
        Number::constant(self.b, like.is_pair(), bits)
    }

    /// `x * y + z`.
    pub fn mul_add(self, x: Number, y: Number, z: Number) -> Number {
        if self.fuses { self.fused_mul_add(x, y, z) } else { self.add(self.mul(x, y), z) }
    }

    /// `z - x * y`.
    pub fn neg_mul_add(self, x: Number, y: Number, z: Number) -> Number {
        if self.fuses { self.fused_neg_mul_add(x, y, z) } else { self.sub(z, self.mul(x, y)) }
    }

    /// `-x`.
    pub fn neg(self, x: Number) -> Number {
        x.with_top(self.b.fneg(x.top()))
    }

    /// `|x|`.
    pub fn abs(self, x: Number) -> Number {
        x.with_top(self.b.fabs(x.top()))
    }

    fn with_sign_of(self, magnitude: Number, source: Number) -> Number {
        magnitude.with_top(with_sign_of(self.b, magnitude.top(), source.top()))
    }

    fn zero_unless(self, mask: Value, x: Number) -> Number {
        x.map(|word| self.b.and(mask, word))
    }

    /// -1, 0 or 1.
    pub fn sign(self, x: Number) -> Number {
        self.zero_unless(self.ne(x, self.constant(x, 0.0)), self.with_sign_of(self.constant(x, 1.0), x))
    }

    /// `1 / sqrt(x)`, within 1.5 ULP.
    pub fn inverse_sqrt(self, x: Number) -> Number {
        self.div(self.constant(x, 1.0), self.sqrt(x))
    }

    /// Whether two zeros may meet whose signs matter.
    fn orders_zeros(self, operands: [Number; 2]) -> bool {
        let may_be_zero = |x: Number| self.b.constant(x.top()).is_none_or(|top| top << 1 == 0);
        self.is_strict && operands.into_iter().all(may_be_zero)
    }

    /// The minimum; `y` if either is NaN.
    pub fn lesser(self, x: Number, y: Number) -> Number {
        let b = self.b;
        let least = self.first_if_less(x, y);
        if self.orders_zeros([x, y]) { least.with_top(b.or(least.top(), b.and(self.eq(x, y), x.top()))) } else { least }
    }

    /// The maximum; `y` if either is NaN.
    pub fn greater(self, x: Number, y: Number) -> Number {
        let b = self.b;
        let most = self.first_if_greater(x, y);
        if self.orders_zeros([x, y]) { most.with_top(b.and(most.top(), b.or(self.ne(x, y), x.top()))) } else { most }
    }

    /// The angle of the point `(x, y)`, for floats.
    pub fn atan2(self, y: Value, x: Value) -> Value {
        let b = self.b;
        if !self.is_strict {
            return super::atan2(b, y, x);
        }
        // Two infinities lie on a diagonal.
        let is_diagonal = b.and(b.feq(b.fabs(x), f32::INFINITY), b.feq(b.fabs(y), f32::INFINITY));
        let [near_y, near_x] = [y, x].map(|c| b.select(is_diagonal, with_sign_of(b, 1f32, c), c));
        b.or(super::atan2(b, near_y, near_x), b.or(b.fne(x, x), b.fne(y, y)))
    }

    /// The minimum. Against a constant, NaN loses: shaders use that to clean up.
    pub fn min(self, x: Number, y: Number) -> Number {
        if x.known(self.b).is_some() { self.lesser(y, x) } else { self.lesser(x, y) }
    }

    /// The maximum. Against a constant, NaN loses.
    pub fn max(self, x: Number, y: Number) -> Number {
        if x.known(self.b).is_some() { self.greater(y, x) } else { self.greater(x, y) }
    }

    /// `x` between `low` and `high`; `low` for NaN.
    pub fn clamp(self, x: Number, low: Number, high: Number) -> Number {
        self.lesser(self.greater(x, low), high)
    }

    /// The minimum, where NaN always loses.
    pub fn min_number(self, x: Number, y: Number) -> Number {
        Number::select(self.b, self.ne(y, y), x, self.lesser(x, y))
    }

    /// The maximum, where NaN always loses.
    pub fn max_number(self, x: Number, y: Number) -> Number {
        Number::select(self.b, self.ne(y, y), x, self.greater(x, y))
    }

    /// The fraction and the whole part, both with the sign of `x`.
    pub fn modf(self, x: Number) -> (Number, Number) {
        let whole = self.trunc(x);
        (self.with_sign_of(self.zero_unless(self.ne(x, whole), self.sub(x, whole)), x), whole)
    }

    /// A significand of magnitude in [0.5, 1) and an integer exponent; zeros for zero and for a denormal.
    pub fn frexp(self, x: Number) -> (Number, Number) {
        let (b, (fraction_bits, bias)) = (self.b, encoding(x));
        let biased = b.shr(b.fabs(x.top()), fraction_bits);
        let is_normal = b.not(b.ieq(biased, 0));
        let significand = x.with_top(b.or(b.and(x.top(), (1 << fraction_bits) - 1), self.constant(x, 0.5).top()));
        (
            self.with_sign_of(self.zero_unless(is_normal, significand), x),
            Word(b.and(is_normal, b.isub(biased, bias - 1))),
        )
    }

    /// `x * 2^exponent`, in three steps, since the power alone may not be a float.
    pub fn ldexp(self, x: Number, exponent: Value) -> Number {
        let (b, (fraction_bits, bias)) = (self.b, encoding(x));
        let power = |exponent| self.constant(x, 0.0).with_top(b.shl(b.iadd(exponent, bias), fraction_bits));
        let mut rest = exponent;
        let parts = [(); 3].map(|()| {
            let part = b.sclamp(rest, 1 - bias, bias);
            rest = b.isub(rest, part);
            part
        });
        // The largest step comes last, so that only it can round.
        parts.into_iter().rfold(x, |x, part| self.mul(x, power(part)))
    }
}

//! Operations on one word, and the arithmetic of floats.

use super::lower::Lowerer;
use super::nans::{Form, SIGN};
use super::step::{OnOne, OnTwo, on_one, on_two, overwrite, read};
use crate::backend::native::machine::{Class, VReg};
use crate::ir::{Binary, Fused, Unary, Value};

const EXPONENT: u32 = 0x7f80_0000;
/// The least float that no signed word holds.
const TOO_LARGE: f32 = 2_147_483_648.0;

/// `fcvtn` from four floats, a form that the encoder lacks.
const NARROW_TO_HALVES: OnOne = |a, result, x| arm!(a; .u32 0x0e21_6800 | u32::from(x) << 5 | u32::from(result));

impl Lowerer<'_> {
    pub fn unary(&mut self, op: Unary, made: (Value, Form), half: usize, result: VReg) {
        let x = self.argument(made, 0, half);
        let (last, x): (OnOne, VReg) = match op {
            Unary::IsNegative => (|a, result, x| arm!(a; cmlt V(result).S4, V(x).S4, 0), x),
            Unary::Sqrt => (on_one!(fsqrt S4), x),
            Unary::Floor => (on_one!(frintm S4), x),
            Unary::Ceil => (on_one!(frintp S4), x),
            Unary::Trunc => (on_one!(frintz S4), x),
            Unary::Round => (on_one!(frintn S4), x),
            Unary::IntToFloat => (on_one!(scvtf S4), x),
            Unary::TruncToInt => return self.convert_to_int(on_one!(fcvtzs S4), made.0, x, result),
            Unary::RoundToInt => return self.convert_to_int(on_one!(fcvtns S4), made.0, x, result),
            Unary::HalfToFloat => (on_one!(fcvtl S4 H4), self.one(on_one!(xtn H4 S4), x)),
            Unary::FloatToHalf => (on_one!(uxtl S4 H4), self.one(NARROW_TO_HALVES, x)),
            Unary::RoundToHalf => (on_one!(fcvtl S4 H4), self.one(NARROW_TO_HALVES, x)),
            Unary::FlushDenormal => {
                let [exponent, sign] = [EXPONENT, SIGN].map(|bits| self.splat(bits));
                let is_normal = self.two(on_two!(cmtst S4), x, exponent);
                let kept = self.two(on_two!(orr B16), is_normal, sign);
                return self.two_into(result, on_two!(and B16), x, kept);
            }
            Unary::MaskToWord => unreachable!("a mask is its own word"),
        };
        self.one_into(result, last, x);
    }

    /// Arm saturates, and gives zero for a NaN.
    fn convert_to_int(&mut self, convert: OnOne, value: Value, x: VReg, result: VReg) {
        let range = self.ranges[self.function[value].args[0].index()];
        if range.is_some_and(|range| range.magnitude() < TOO_LARGE) {
            return self.one_into(result, convert, x);
        }
        let [limit, least] = [TOO_LARGE.to_bits(), SIGN].map(|bits| self.splat(bits));
        let fits = self.two(on_two!(fcmgt S4), limit, x);
        let saturated = self.one(convert, x);
        self.combine_into(result, on_two!(bif B16), saturated, [least, fits]);
    }

    /// An instruction that also reads its result, which starts as `first`.
    pub fn combine_into(&mut self, result: VReg, op: OnTwo, first: VReg, [x, y]: [VReg; 2]) {
        self.emit([read(x), read(y), overwrite(result, first)], move |a, [x, y, result]| op(a, result, x, y));
    }

    /// `FMin` or `FMax`, with the registers of its arguments.
    pub fn extreme(&mut self, op: Binary, value: Value, [x, y]: [VReg; 2], result: VReg) {
        let args = &self.function[value].args;
        let is_min = op == Binary::FMin;
        // Arm's own instructions differ for a signalling NaN, and where a zero meets the other zero.
        let losing_zero = if is_min { 0 } else { SIGN };
        let is_plain_bound = |word: u32| word != losing_zero && !f32::from_bits(word).is_nan();
        let is_quiet = self.nans.is_number(args[0]) || self.nans.own_form(args[0]) == Form::Flipped;
        if is_quiet && self.function.constant(args[1]).is_some_and(is_plain_bound) {
            return self.two_into(result, if is_min { on_two!(fminnm S4) } else { on_two!(fmaxnm S4) }, x, y);
        }
        let [greater, lesser] = if is_min { [y, x] } else { [x, y] };
        let takes_x = self.two(on_two!(fcmgt S4), greater, lesser);
        self.combine_into(result, on_two!(bsl B16), takes_x, [x, y]);
    }

    /// Whether `arg` would be flipped each time that `user` runs, and for nothing else.
    fn is_flipped_only_for(&self, arg: Value, user: Value) -> bool {
        let needs_flip = self.nans.own_form(arg) == Form::Plain && !self.nans.is_number(arg);
        let is_made_here = !self.function[arg].op.is_constant() && self.survey.home(arg) == self.survey.home(user);
        needs_flip && is_made_here && self.is_varying(arg) && self.survey.has_one_use(arg)
    }

    /// `fmls` and `fneg` would change the sign of a NaN, so they serve only for numbers, or to flip it.
    pub fn fused(&mut self, op: Fused, made: (Value, Form), half: usize, result: VReg) {
        let first = self.function[made.0].args[0];
        if op == Fused::MulAdd && self.is_flipped_only_for(first, made.0) {
            // `fmls` negates its first factor, which is the second half of flipping it.
            let plain = self.half(first, half);
            let [y, z] = [1, 2].map(|position| self.argument(made, position, half));
            let negated = self.negate_numbers(plain);
            return self.combine_into(result, on_two!(fmls S4), z, [negated, y]);
        }
        let is_number: [bool; 3] = std::array::from_fn(|i| self.nans.is_number(self.function[made.0].args[i]));
        let [x, y, z] = [0, 1, 2].map(|position| self.argument(made, position, half));
        let (op, factors, sum): (OnTwo, _, _) = match op {
            Fused::MulAdd => (on_two!(fmla S4), [x, y], z),
            Fused::MulSub => (on_two!(fmla S4), [x, y], self.negate_numbers(z)),
            Fused::NegMulAdd if is_number[0] => (on_two!(fmls S4), [x, y], z),
            Fused::NegMulAdd if is_number[1] => (on_two!(fmls S4), [y, x], z),
            Fused::NegMulAdd => (on_two!(fmla S4), [self.negate_numbers(x), y], z),
        };
        self.combine_into(result, op, sum, factors);
    }

    /// What `Builder::lerp` makes of flipped floats.
    pub fn lerp(&mut self, from: VReg, to: VReg, share: VReg) -> VReg {
        let change = self.two(on_two!(fsub S4), to, from);
        let result = self.vreg(Class::Vector);
        self.combine_into(result, on_two!(fmla S4), from, [change, share]);
        result
    }
}

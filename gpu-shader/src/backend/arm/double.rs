//! Operations on doubles, which take four registers, their *quarters*. Each operation flips its own NaNs, as `nans` explains.

use super::lower::Lowerer;
use super::step::{OnOne, OnTwo, on_one, on_two};
use crate::backend::native::machine::{Class, VReg};
use crate::ir::{Double, Op, Value};
use smallvec::SmallVec;

impl Lowerer<'_> {
    fn quarter(&mut self, double: Value, quarter: usize) -> VReg {
        match self.function.constant_bits(double) {
            Some(bits) => self.pooled(bytemuck::cast(bits.as_chunks::<2>().0[quarter])),
            None => self.ask(double, quarter),
        }
    }

    /// `-x`, but a NaN keeps its sign.
    fn negate_doubles(&mut self, x: VReg) -> VReg {
        let minus_one = self.pooled(bytemuck::cast([-1f64; 2]));
        self.two(on_two!(fmul D2), x, minus_one)
    }

    pub fn define_double(&mut self, value: Value) {
        let inst = &self.function[value];
        let Op::Double(op) = inst.op else { unreachable!("{:?} gives no double", inst.op) };
        for (quarter, result) in self.wanted[value.index()].vectors.into_iter().enumerate() {
            let Some(result) = result else { continue };
            let is_first = quarter % 2 == 0;
            match op {
                Double::Pack => {
                    let [low, high] = [0, 1].map(|word| self.half(inst.args[word], quarter / 2));
                    self.two_into(result, if is_first { on_two!(zip1 S4) } else { on_two!(zip2 S4) }, low, high);
                }
                Double::Widen => {
                    let floats = self.half(inst.args[0], quarter / 2);
                    self.one_into(result, if is_first { on_one!(fcvtl D2 S2) } else { on_one!(fcvtl2 D2 S4) }, floats);
                }
                _ => {
                    let args: SmallVec<[VReg; 3]> = inst.args.iter().map(|&arg| self.quarter(arg, quarter)).collect();
                    self.double_of_doubles(op, &args, result);
                }
            }
        }
    }

    fn double_of_doubles(&mut self, op: Double, args: &[VReg], result: VReg) {
        let rounding: OnOne = match op {
            Double::Floor => on_one!(frintm D2),
            Double::Ceil => on_one!(frintp D2),
            Double::Trunc => on_one!(frintz D2),
            Double::Round => on_one!(frintn D2),
            Double::Min | Double::Max => {
                let [greater, lesser] = if op == Double::Min { [args[1], args[0]] } else { [args[0], args[1]] };
                let takes_first = self.two(on_two!(fcmgt D2), greater, lesser);
                return self.combine_into(result, on_two!(bsl B16), takes_first, [args[0], args[1]]);
            }
            _ => {
                let flipped = self.flipped_arithmetic(op, args);
                let negated = self.negate_doubles(flipped);
                return self.one_into(result, on_one!(fneg D2), negated);
            }
        };
        self.one_into(result, rounding, args[0]);
    }

    fn flipped_arithmetic(&mut self, op: Double, plain: &[VReg]) -> VReg {
        let flip = |&arg: &VReg| {
            let negated = self.negate_doubles(arg);
            self.one(on_one!(fneg D2), negated)
        };
        let mut args: SmallVec<[VReg; 3]> = plain.iter().map(flip).collect();
        let on_two: OnTwo = match op {
            Double::Sqrt => return self.one(on_one!(fsqrt D2), args[0]),
            Double::Add => on_two!(fadd D2),
            Double::Sub => on_two!(fsub D2),
            Double::Mul => on_two!(fmul D2),
            Double::Div => on_two!(fdiv D2),
            _ => {
                match op {
                    Double::MulSub => args[2] = self.negate_doubles(args[2]),
                    Double::NegMulAdd => args[0] = self.negate_doubles(args[0]),
                    _ => {}
                }
                let result = self.vreg(Class::Vector);
                self.combine_into(result, on_two!(fmla D2), args[2], [args[0], args[1]]);
                return result;
            }
        };
        self.two(on_two, args[0], args[1])
    }

    /// A half of an operation that takes doubles, and gives a word or a mask.
    pub fn define_from_double(&mut self, op: Double, args: &[Value], half: usize, result: VReg) {
        let [first, second] = [2 * half, 2 * half + 1].map(|quarter| {
            let [x, y] = [args[0], args[args.len() - 1]].map(|arg| self.quarter(arg, quarter));
            match op {
                Double::Low | Double::High => x,
                Double::Narrow => self.one(on_one!(fcvtn S2 D2), x),
                Double::Eq => self.two(on_two!(fcmeq D2), x, y),
                Double::Lt => self.two(on_two!(fcmgt D2), y, x),
                Double::Le => self.two(on_two!(fcmge D2), y, x),
                _ => {
                    let is_equal = self.two(on_two!(fcmeq D2), x, y);
                    self.one(on_one!(mvn B16), is_equal)
                }
            }
        });
        let join: OnTwo = match op {
            Double::High => on_two!(uzp2 S4),
            Double::Narrow => on_two!(zip1 D2),
            _ => on_two!(uzp1 S4),
        };
        self.two_into(result, join, first, second);
    }
}

//! Operations on two words.

use super::lower::Lowerer;
use super::nans::{Form, SIGN};
use super::step::{Half, OnTwo, on_one, on_two, read, write};
use crate::backend::native::machine::VReg;
use crate::ir::{Binary, Value};
use std::array::from_fn;

/// What makes `PickBytes`' choices relative to each lane, as `tbl` counts from the start of a register.
const LANE_BYTES: Half = [0, 0x0404_0404, 0x0808_0808, 0x0c0c_0c0c];
const PICK_BITS: u32 = 0x8383_8383;
const LOW_BYTES: u32 = 0x00ff_00ff;

pub const LOOK_UP: OnTwo = |a, result, table, order| arm!(a; tbl V(result).B16, {V(table).B16 * 1}, V(order).B16);

impl Lowerer<'_> {
    pub fn binary(&mut self, op: Binary, made @ (value, _): (Value, Form), half: usize, result: VReg) {
        use Binary::*;
        let args = &self.function[value].args;
        let known = self.function.constant(args[1]);
        // Without its sign, a float is the same in both forms.
        let drops_sign = op == And && known.is_some_and(|kept| kept & SIGN == 0);
        let x = match drops_sign && !self.nans.origins(args[0]).are_mixed() {
            true => self.in_form(args[0], self.nans.own_form(args[0]), half),
            false => self.argument(made, 0, half),
        };
        match (op, known, self.constant_half(args[1], half)) {
            (IMul, Some(factor), _) if factor.is_power_of_two() => return self.shift(Shl, x, factor.ilog2(), result),
            (Shl | Shr | Sar, Some(count), _) => return self.shift(op, x, count % 32, result),
            (Xor, Some(SIGN), _) => return self.one_into(result, on_one!(fneg S4), x),
            (Xor, Some(u32::MAX), _) => return self.one_into(result, on_one!(mvn B16), x),
            (And, Some(0x7fff_ffff), _) => return self.one_into(result, on_one!(fabs S4), x),
            (Dot8, _, Some(weights)) => return self.dot_with_constant(x, weights, result),
            (PickBytes, _, Some(picks)) => {
                let order = self.pooled(from_fn(|lane| picks[lane] & PICK_BITS | LANE_BYTES[lane]));
                return self.two_into(result, LOOK_UP, x, order);
            }
            _ => {}
        }
        let y = self.argument(made, 1, half);
        let (last, x, y): (OnTwo, _, _) = match op {
            FAdd => (on_two!(fadd S4), x, y),
            FSub => (on_two!(fsub S4), x, y),
            FMul => (on_two!(fmul S4), x, y),
            FDiv => (on_two!(fdiv S4), x, y),
            FMin | FMax => return self.extreme(op, value, [x, y], result),
            FEq => (on_two!(fcmeq S4), x, y),
            FNe => {
                let is_equal = self.two(on_two!(fcmeq S4), x, y);
                return self.one_into(result, on_one!(mvn B16), is_equal);
            }
            FLt => (on_two!(fcmgt S4), y, x),
            FLe => (on_two!(fcmge S4), y, x),
            IAdd => (on_two!(add S4), x, y),
            ISub => (on_two!(sub S4), x, y),
            IMul => (on_two!(mul S4), x, y),
            UMulHigh => (on_two!(uzp2 S4), self.two(on_two!(umull D2 S2), x, y), self.two(on_two!(umull2 D2 S4), x, y)),
            And => (on_two!(and B16), x, y),
            AndNot => (on_two!(bic B16), y, x),
            Or => (on_two!(orr B16), x, y),
            Xor => (on_two!(eor B16), x, y),
            Shl => (on_two!(ushl S4), x, self.shift_count(args[1], y, false)),
            Shr => (on_two!(ushl S4), x, self.shift_count(args[1], y, true)),
            Sar => (on_two!(sshl S4), x, self.shift_count(args[1], y, true)),
            SMin => (on_two!(smin S4), x, y),
            SMax => (on_two!(smax S4), x, y),
            UMin => (on_two!(umin S4), x, y),
            UMax => (on_two!(umax S4), x, y),
            IEq => (on_two!(cmeq S4), x, y),
            SLt => (on_two!(cmgt S4), y, x),
            ULt => (on_two!(cmhi S4), y, x),
            Add16 => (on_two!(add H8), x, y),
            Sub16 => (on_two!(sub H8), x, y),
            Excess16 => (on_two!(uqsub H8), x, y),
            Mul16 => (on_two!(mul H8), x, y),
            MulFraction16 => (on_two!(sqrdmulh H8), x, y),
            Dot16 => (on_two!(addp S4), self.two(on_two!(smull S4 H4), x, y), self.two(on_two!(smull2 S4 H8), x, y)),
            Dot8 => {
                let raised = self.one(|a, result, x| arm!(a; shl V(result).H8, V(x).H8, 8), y);
                let weights = [raised, y].map(|y| self.one(|a, result, x| arm!(a; sshr V(result).H8, V(x).H8, 8), y));
                (on_two!(sqadd H8), self.weigh_bytes(x, 0, weights[0]), self.weigh_bytes(x, 1, weights[1]))
            }
            PickBytes => {
                let bits = self.splat(PICK_BITS);
                let starts = self.pooled(LANE_BYTES);
                let picks = self.two(on_two!(and B16), y, bits);
                (LOOK_UP, x, self.two(on_two!(orr B16), picks, starts))
            }
        };
        self.two_into(result, last, x, y);
    }

    fn shift(&mut self, op: Binary, x: VReg, count: u32, result: VReg) {
        self.emit([read(x), write(result)], move |a, [x, result]| match op {
            _ if op == Binary::Shl || count == 0 => arm!(a; shl V(result).S4, V(x).S4, count),
            Binary::Shr => arm!(a; ushr V(result).S4, V(x).S4, count),
            _ => arm!(a; sshr V(result).S4, V(x).S4, count),
        });
    }

    /// Arm shifts to the right by a negative count.
    fn shift_count(&mut self, value: Value, mut count: VReg, is_to_right: bool) -> VReg {
        if self.survey.facts[value.index()].max >= 32 {
            let low_bits = self.splat(31);
            count = self.two(on_two!(and B16), count, low_bits);
        }
        if is_to_right { self.one(on_one!(neg S4), count) } else { count }
    }

    /// The low or the high byte of each 16 bits.
    fn bytes_of(&mut self, x: VReg, byte: u32) -> VReg {
        if byte == 1 {
            return self.one(|a, result, x| arm!(a; ushr V(result).H8, V(x).H8, 8), x);
        }
        let low = self.splat(LOW_BYTES);
        self.two(on_two!(and B16), x, low)
    }

    fn weigh_bytes(&mut self, x: VReg, byte: u32, weights: VReg) -> VReg {
        let bytes = self.bytes_of(x, byte);
        self.two(on_two!(mul H8), bytes, weights)
    }

    /// Filters use `Dot8` to pick and scale one byte of each two.
    fn dot_with_constant(&mut self, x: VReg, weights: Half, result: VReg) {
        let of_byte = |byte: usize| -> Half {
            let pairs: [[i8; 2]; 8] = bytemuck::cast(weights);
            bytemuck::cast(pairs.map(|pair| i16::from(pair[byte])))
        };
        if let Some(unused) = (0..2).find(|&byte| of_byte(byte) == [0; _]) {
            let weights = self.pooled(of_byte(1 - unused));
            let bytes = self.bytes_of(x, 1 - unused as u32);
            return self.two_into(result, on_two!(mul H8), bytes, weights);
        }
        let [low, high] = [0, 1].map(|byte| {
            let weights = self.pooled(of_byte(byte));
            self.weigh_bytes(x, byte as u32, weights)
        });
        self.two_into(result, on_two!(sqadd H8), low, high);
    }
}

//! Lane-wise operations. The order of float operands decides which of two NaNs comes out, so it is changed only to save a load.

use super::lower::Lowerer;
use super::pairs::{Both, arguments};
use super::step::{Arg, Place, frame};
use crate::backend::native::machine::{Class, VReg};
use crate::ir::{Binary, Fused, LANES, Lanes, Op, ROW_BYTES, TRUE, Unary, Value};
use iced_x86::Code::{self, *};
use smallvec::SmallVec;
use std::array::from_fn;

/// What makes `PickBytes`' choices relative to each lane, as `vpshufb` counts from the start of a half.
const LANE_BYTES: Lanes = [0, 0x0404_0404, 0x0808_0808, 0x0c0c_0c0c, 0, 0x0404_0404, 0x0808_0808, 0x0c0c_0c0c];
const PICK_BITS: u32 = 0x8383_8383;

/// What `vpcmpud` takes for `<` and for `>=`.
const LESS: i32 = 1;
const NOT_LESS: i32 = 5;

/// One instruction: its code, its inputs, of which the last may be memory, and an immediate.
pub struct Form(pub Code, pub Option<VReg>, pub VReg, pub Option<i32>);

/// Which operand of `x * y + z` the instruction overwrites.
#[derive(Clone, Copy)]
pub enum Overwritten {
    X,
    Y,
    Z,
}

fn shifted(code: Code, x: VReg, count: u32) -> Form {
    Form(code, None, x, Some(count as i32))
}

impl Lowerer<'_> {
    /// Adds the step of a form, whose result is named after its inputs.
    pub fn add_form(&mut self, Form(code, first, last, immediate): Form, result: impl FnOnce(&mut Self) -> Arg) {
        let first = first.map(|first| self.read_vector(first));
        let needs_register =
            matches!(code, VEX_Vpslld_ymm_ymm_imm8 | VEX_Vpsrld_ymm_ymm_imm8 | VEX_Vpsrad_ymm_ymm_imm8);
        let last = if needs_register { self.read_vector(last) } else { self.read_any(last) };
        let args = [Some(result(self)), first, Some(last), immediate.map(Arg::Imm)];
        self.step(code, &args.into_iter().flatten().collect::<SmallVec<[Arg; 4]>>());
    }

    pub fn write_form(&mut self, result: VReg, form: Form) {
        self.add_form(form, |l| {
            let result = l.write(result);
            l.view(result)
        });
        self.commit();
    }

    fn read_vector(&mut self, vector: VReg) -> Arg {
        let place = self.read(vector);
        self.view(place)
    }

    /// The arguments of `x`, if `op` makes both its values.
    pub fn made_by(&self, x: Both, op: Op) -> Option<SmallVec<[Both; 3]>> {
        x.iter().all(|&value| self.function[value].op == op).then(|| arguments(self.function, x))
    }

    /// The word of `x`, if it is the same constant in every lane.
    fn known(&self, x: Both) -> Option<u32> {
        self.function.constant(x[0]).filter(|&word| self.function.constant(x[1]) == Some(word))
    }

    fn max(&self, x: Both) -> u32 {
        self.survey.facts[x[0].index()].max.max(self.survey.facts[x[1].index()].max)
    }

    pub fn compute(&mut self, form: Form) -> VReg {
        let result = self.vreg(Class::Vector);
        self.write_form(result, form);
        result
    }

    pub fn copy_of(&mut self, vector: VReg) -> VReg {
        self.compute(Form(VEX_Vmovaps_ymm_ymmm256, None, vector, None))
    }

    pub fn define_vector(&mut self, value: Value, result: VReg) {
        let inst = &self.function[value];
        match inst.op {
            Op::Double(op) => self.define_from_double(op, &inst.args, result),
            Op::Parameter(position) => {
                self.define_from(result, VEX_Vmovaps_ymm_ymmm256, Arg::Ymm, frame(u32::from(position) * ROW_BYTES));
            }
            Op::LoadHalves(_) => self.load_halves(&inst.args, result),
            _ => self.define_lanes([value; 2], result),
        }
    }

    /// An operation that has a form for eight lanes, and mostly one for sixteen.
    pub fn define_lanes(&mut self, both: Both, result: VReg) {
        let form = match (self.function[both[0]].op, arguments(self.function, both).as_slice()) {
            (Op::Unary(op @ (Unary::HalfToFloat | Unary::FloatToHalf | Unary::RoundToHalf)), &[x]) => {
                return self.convert_half(op, x, result);
            }
            (Op::Unary(op), &[x]) => self.unary(op, x),
            (Op::Binary(op), &[x, y]) => self.binary(op, x, y),
            (Op::Fused(op), &[x, y, z]) => {
                if let Some([factor, row]) =
                    [[x, y], [y, x]].into_iter().find(|[_, row]| self.can_stay_in_memory(row[0]))
                {
                    return self.fused_with_row(op, [factor[0], row[0], z[0]], result);
                }
                let shape = self.fused_shape([x[0], y[0], z[0]]);
                let args = [x, y, z].map(|arg| self.input(arg));
                return self.fused(fused_codes(op), shape, args, result);
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                return self.select([condition, if_true, if_false], result);
            }
            (Op::Permute, &[x, lane]) => return self.permute(x, lane, result),
            (op, _) => unreachable!("{op:?} has no vector form"),
        };
        self.write_form(result, form);
    }

    fn unary(&mut self, op: Unary, x: Both) -> Form {
        let (code, immediate) = match op {
            Unary::Sqrt => (VEX_Vsqrtps_ymm_ymmm256, None),
            Unary::Round => (VEX_Vroundps_ymm_ymmm256_imm8, Some(8)),
            Unary::Floor => (VEX_Vroundps_ymm_ymmm256_imm8, Some(9)),
            Unary::Ceil => (VEX_Vroundps_ymm_ymmm256_imm8, Some(10)),
            Unary::Trunc => (VEX_Vroundps_ymm_ymmm256_imm8, Some(11)),
            Unary::TruncToInt => (VEX_Vcvttps2dq_ymm_ymmm256, None),
            Unary::RoundToInt => (VEX_Vcvtps2dq_ymm_ymmm256, None),
            Unary::IntToFloat => (VEX_Vcvtdq2ps_ymm_ymmm256, None),
            Unary::FlushDenormal => return self.flush_denormal(x),
            Unary::IsNegative => (VEX_Vpsrad_ymm_ymm_imm8, Some(31)),
            Unary::HalfToFloat | Unary::FloatToHalf | Unary::RoundToHalf | Unary::MaskToWord => {
                unreachable!("{op:?} is not one instruction")
            }
        };
        Form(code, None, self.input(x), immediate)
    }

    fn flush_denormal(&mut self, x: Both) -> Form {
        let (x, exponent_bits, zero) = (self.input(x), self.pooled([0x7f80_0000; LANES]), self.pooled([0; LANES]));
        let exponent = self.compute(Form(VEX_Vpand_ymm_ymm_ymmm256, Some(x), exponent_bits, None));
        let is_denormal = self.compute(Form(VEX_Vpcmpeqd_ymm_ymm_ymmm256, Some(exponent), zero, None));
        let magnitude_bits = shifted(VEX_Vpsrld_ymm_ymm_imm8, is_denormal, 1);
        Form(VEX_Vpandn_ymm_ymm_ymmm256, Some(self.compute(magnitude_bits)), x, None)
    }

    fn convert_half(&mut self, op: Unary, x: Both, result: VReg) {
        if op == Unary::HalfToFloat && !self.is_operation_wide {
            return self.half_to_float_by_shuffles(x[0], result);
        }
        let x = self.input(x);
        let x = self.read_vector(x);
        let result = self.write(result);
        let narrow: fn(Place) -> Arg = if self.is_operation_wide { Arg::Ymm } else { Arg::Xmm };
        match op {
            Unary::HalfToFloat => self.step(EVEX_Vpmovdw_ymmm256_k1z_zmm, &[narrow(result), x]),
            _ => self.step(VEX_Vcvtps2ph_xmmm128_ymm_imm8, &[narrow(result), x, Arg::Imm(0)]),
        }
        let widen = if op == Unary::FloatToHalf { VEX_Vpmovzxwd_ymm_xmmm128 } else { VEX_Vcvtph2ps_ymm_xmmm128 };
        self.finish(widen, &[self.view(result), narrow(result)]);
    }

    fn half_to_float_by_shuffles(&mut self, x: Value, result: VReg) {
        let inst = &self.function[x];
        let is_high = inst.op == Op::Binary(Binary::Shr) && self.function.constant(inst.args[1]) == Some(16);
        let (x, skip) = if is_high { (inst.args[0], 0x0202_0202) } else { (x, 0) };
        let x = self.vector(x);
        let order = self.pooled(from_fn(|i| [0x0504_0100, 0x0d0c_0908][i % 2] + skip));
        let x = self.read(x);
        let order = self.read_any(order);
        let result = self.write(result);
        self.step(VEX_Vpshufb_ymm_ymm_ymmm256, &[Arg::Ymm(result), Arg::Ymm(x), order]);
        self.step(VEX_Vpermq_ymm_ymmm256_imm8, &[Arg::Ymm(result), Arg::Ymm(result), Arg::Imm(0b1000)]);
        self.finish(VEX_Vcvtph2ps_ymm_xmmm128, &[Arg::Ymm(result), Arg::Xmm(result)]);
    }

    pub fn binary(&mut self, op: Binary, x_value: Both, y_value: Both) -> Form {
        use Binary::*;
        let known = self.known(y_value);
        if let (Xor, Some(TRUE), Some(args)) = (op, known, self.made_by(x_value, Op::Binary(ULt))) {
            let [x, y] = [args[0], args[1]].map(|arg| self.input(arg));
            return self.is_at_least(x, y);
        }
        let x = self.input(x_value);
        match (op, known) {
            (IMul, Some(word)) if word.is_power_of_two() => {
                return shifted(VEX_Vpslld_ymm_ymm_imm8, x, word.ilog2());
            }
            (Shr, Some(count)) => return shifted(VEX_Vpsrld_ymm_ymm_imm8, x, count % 32),
            (Sar, Some(count)) => return shifted(VEX_Vpsrad_ymm_ymm_imm8, x, count % 32),
            (ULt, _) if self.is_operation_wide => {
                return Form(EVEX_Vpcmpud_kr_k1_ymm_ymmm256b32_imm8, Some(x), self.input(y_value), Some(LESS));
            }
            (ULt, Some(bound @ 1..)) if self.max(x_value) > i32::MAX as u32 => {
                let last = self.pooled([bound - 1; LANES]);
                let least = self.compute(Form(VEX_Vpminud_ymm_ymm_ymmm256, Some(x), last, None));
                return Form(VEX_Vpcmpeqd_ymm_ymm_ymmm256, Some(least), x, None);
            }
            _ => {}
        }
        if let (PickBytes, [Some(low), Some(high)]) = (op, y_value.map(|value| self.constant_lanes(value))) {
            let order = [low, high].map(|lanes| from_fn(|i| lanes[i] & PICK_BITS | LANE_BYTES[i]));
            return Form(VEX_Vpshufb_ymm_ymm_ymmm256, Some(x), self.pooled_halves(order), None);
        }
        let mut y = self.input(y_value);
        if matches!(op, Shl | Shr | Sar) && self.max(y_value) >= 32 {
            let low_bits = self.pooled([31; LANES]);
            y = self.compute(Form(VEX_Vpand_ymm_ymm_ymmm256, Some(y), low_bits, None));
        }
        let code = match op {
            FEq | FNe | FLt | FLe => {
                let predicate = [FEq, FLt, FLe].iter().position(|&other| other == op).unwrap_or(4);
                return Form(VEX_Vcmpps_ymm_ymm_ymmm256_imm8, Some(x), y, Some(predicate as i32));
            }
            ULt if (self.max(x_value) | self.max(y_value)) as i32 <= -1 => {
                let at_least = self.is_at_least(x, y);
                let at_least = self.compute(at_least);
                return Form(VEX_Vpxor_ymm_ymm_ymmm256, Some(at_least), self.pooled([TRUE; LANES]), None);
            }
            SLt | ULt => return Form(VEX_Vpcmpgtd_ymm_ymm_ymmm256, Some(y), x, None),
            UMulHigh => return self.umul_high(x, y),
            PickBytes => return self.pick_bytes(x, y),
            FAdd => VEX_Vaddps_ymm_ymm_ymmm256,
            FSub => VEX_Vsubps_ymm_ymm_ymmm256,
            FMul => VEX_Vmulps_ymm_ymm_ymmm256,
            FDiv => VEX_Vdivps_ymm_ymm_ymmm256,
            FMin => VEX_Vminps_ymm_ymm_ymmm256,
            FMax => VEX_Vmaxps_ymm_ymm_ymmm256,
            IAdd => VEX_Vpaddd_ymm_ymm_ymmm256,
            ISub => VEX_Vpsubd_ymm_ymm_ymmm256,
            IMul if self.max(x_value) | self.max(y_value) < 0x8000 => VEX_Vpmaddwd_ymm_ymm_ymmm256,
            IMul => VEX_Vpmulld_ymm_ymm_ymmm256,
            And => VEX_Vpand_ymm_ymm_ymmm256,
            AndNot => VEX_Vpandn_ymm_ymm_ymmm256,
            Or => VEX_Vpor_ymm_ymm_ymmm256,
            Xor => VEX_Vpxor_ymm_ymm_ymmm256,
            Shl => VEX_Vpsllvd_ymm_ymm_ymmm256,
            Shr => VEX_Vpsrlvd_ymm_ymm_ymmm256,
            Sar => VEX_Vpsravd_ymm_ymm_ymmm256,
            SMin => VEX_Vpminsd_ymm_ymm_ymmm256,
            SMax => VEX_Vpmaxsd_ymm_ymm_ymmm256,
            UMin => VEX_Vpminud_ymm_ymm_ymmm256,
            UMax => VEX_Vpmaxud_ymm_ymm_ymmm256,
            IEq => VEX_Vpcmpeqd_ymm_ymm_ymmm256,
            Add16 => VEX_Vpaddw_ymm_ymm_ymmm256,
            Sub16 => VEX_Vpsubw_ymm_ymm_ymmm256,
            Excess16 => VEX_Vpsubusw_ymm_ymm_ymmm256,
            Mul16 => VEX_Vpmullw_ymm_ymm_ymmm256,
            MulFraction16 => VEX_Vpmulhrsw_ymm_ymm_ymmm256,
            Dot8 => VEX_Vpmaddubsw_ymm_ymm_ymmm256,
            Dot16 => VEX_Vpmaddwd_ymm_ymm_ymmm256,
        };
        Form(code, Some(x), y, None)
    }

    /// Unsigned `x >= y`.
    fn is_at_least(&mut self, x: VReg, y: VReg) -> Form {
        if self.is_operation_wide {
            return Form(EVEX_Vpcmpud_kr_k1_ymm_ymmm256b32_imm8, Some(x), y, Some(NOT_LESS));
        }
        let greater = self.compute(Form(VEX_Vpmaxud_ymm_ymm_ymmm256, Some(x), y, None));
        Form(VEX_Vpcmpeqd_ymm_ymm_ymmm256, Some(greater), x, None)
    }

    fn umul_high(&mut self, x: VReg, y: VReg) -> Form {
        let odd = |l: &mut Self, x| l.compute(Form(VEX_Vmovshdup_ymm_ymmm256, None, x, None));
        let product = |l: &mut Self, x, y| l.compute(Form(VEX_Vpmuludq_ymm_ymm_ymmm256, Some(x), y, None));
        let even_products = product(self, x, y);
        let odd_x = odd(self, x);
        let odd_y = odd(self, y);
        Form(VEX_Vpblendd_ymm_ymm_ymmm256_imm8, Some(odd(self, even_products)), product(self, odd_x, odd_y), Some(0xaa))
    }

    fn pick_bytes(&mut self, x: VReg, y: VReg) -> Form {
        let (bits, starts) = (self.pooled([PICK_BITS; LANES]), self.pooled(LANE_BYTES));
        let choices = self.compute(Form(VEX_Vpand_ymm_ymm_ymmm256, Some(y), bits, None));
        let order = self.compute(Form(VEX_Vpor_ymm_ymm_ymmm256, Some(choices), starts, None));
        Form(VEX_Vpshufb_ymm_ymm_ymmm256, Some(x), order, None)
    }

    /// It is best to overwrite an operand that dies, and next best one that has to be loaded anyway.
    pub fn fused_shape(&self, [x, y, z]: [Value; 3]) -> Overwritten {
        match [x, y, z].map(|arg| self.dies_here(arg)) {
            [_, _, true] => Overwritten::Z,
            [true, _, _] if !self.is_from_afar(z) => Overwritten::X,
            [_, true, _] => Overwritten::Y,
            _ if self.is_from_afar(x) && !self.is_from_afar(z) => Overwritten::X,
            _ => Overwritten::Z,
        }
    }

    pub fn fused(
        &mut self,
        [over_x, over_y, over_z]: [Code; 3],
        shape: Overwritten,
        [x, y, z]: [VReg; 3],
        result: VReg,
    ) {
        let (code, target, second, last) = match shape {
            Overwritten::X => (over_x, x, z, y),
            Overwritten::Y => (over_y, y, x, z),
            Overwritten::Z => (over_z, z, x, y),
        };
        let second = self.read(second);
        let last = self.read_any(last);
        let result = self.overwrite(result, target);
        self.finish(code, &[self.view(result), self.view(second), last]);
    }

    /// `factor * row + sum`, where the row [can stay in memory](Self::can_stay_in_memory).
    fn fused_with_row(&mut self, op: Fused, [factor, row, sum]: [Value; 3], result: VReg) {
        let [over_factor, _, over_sum] = fused_codes(op);
        let (code, target, second) = match self.dies_here(factor) && !self.dies_here(sum) {
            true => (over_factor, factor, sum),
            false => (over_sum, sum, factor),
        };
        let [target, second] = [target, second].map(|arg| self.vector(arg));
        let load = &self.function[row].args;
        let row = self.uniform_address(load[0], load[1]);
        let second = self.read(second);
        let result = self.overwrite(result, target);
        self.finish(code, &[Arg::Ymm(result), Arg::Ymm(second), row]);
    }

    fn permute(&mut self, x: Both, lane: Both, result: VReg) {
        let x = self.input(x);
        let orders = lane.map(|lane| self.constant_lanes(lane).map(|lanes| lanes.map(|lane| lane % LANES as u32)));
        let form = match orders {
            [Some(order), other]
                if other == Some(order) && (0..4).all(|i| order[i] < 4 && order[i + 4] == order[i] + 4) =>
            {
                let picks = (0..4).map(|i| order[i] << (2 * i)).sum::<u32>();
                Form(VEX_Vpshufd_ymm_ymmm256_imm8, None, x, Some(picks as i32))
            }
            [Some(low), Some(high)] if self.is_operation_wide => {
                let order = self.pooled_halves([low, high.map(|lane| lane + LANES as u32)]);
                Form(VEX_Vpermd_ymm_ymm_ymmm256, Some(order), x, None)
            }
            [Some([0, 0, 0, 0, 0, 0, 0, 0]), _] => {
                let x = self.read(x);
                let result = self.write(result);
                return self.finish(VEX_Vpbroadcastd_ymm_xmmm32, &[Arg::Ymm(result), Arg::Xmm(x)]);
            }
            [Some([4, 5, 6, 7, 0, 1, 2, 3]), _] => Form(VEX_Vpermq_ymm_ymmm256_imm8, None, x, Some(0x4e)),
            _ => Form(VEX_Vpermd_ymm_ymm_ymmm256, Some(self.vector(lane[0])), x, None),
        };
        self.write_form(result, form);
    }
}

pub fn fused_codes(op: Fused) -> [Code; 3] {
    match op {
        Fused::MulAdd => {
            [VEX_Vfmadd132ps_ymm_ymm_ymmm256, VEX_Vfmadd213ps_ymm_ymm_ymmm256, VEX_Vfmadd231ps_ymm_ymm_ymmm256]
        }
        Fused::MulSub => {
            [VEX_Vfmsub132ps_ymm_ymm_ymmm256, VEX_Vfmsub213ps_ymm_ymm_ymmm256, VEX_Vfmsub231ps_ymm_ymm_ymmm256]
        }
        Fused::NegMulAdd => {
            [VEX_Vfnmadd132ps_ymm_ymm_ymmm256, VEX_Vfnmadd213ps_ymm_ymm_ymmm256, VEX_Vfnmadd231ps_ymm_ymm_ymmm256]
        }
    }
}

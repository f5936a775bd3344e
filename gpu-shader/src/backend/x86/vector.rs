//! Lane-wise operations in AVX2. Float operands are never swapped here: their order decides which NaN comes out.

use super::lower::Lowerer;
use super::step::{Arg, frame};
use crate::backend::native::machine::{Class, VReg};
use crate::ir::{Binary, Fused, LANES, Lanes, Op, ROW_BYTES, TRUE, Unary, Value, ballot};
use iced_x86::Code::{self, *};
use std::array::from_fn;

/// What makes `PickBytes`' choices relative to each lane, as `vpshufb` counts from the start of a half.
const LANE_BYTES: Lanes = [0, 0x0404_0404, 0x0808_0808, 0x0c0c_0c0c, 0, 0x0404_0404, 0x0808_0808, 0x0c0c_0c0c];
const PICK_BITS: u32 = 0x8383_8383;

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
    pub fn write_form(&mut self, result: VReg, Form(code, first, last, immediate): Form) {
        let first = first.map(|first| Arg::Ymm(self.read(first)));
        let needs_register =
            matches!(code, VEX_Vpslld_ymm_ymm_imm8 | VEX_Vpsrld_ymm_ymm_imm8 | VEX_Vpsrad_ymm_ymm_imm8);
        let last = if needs_register { Arg::Ymm(self.read(last)) } else { self.read_any(last) };
        let result = Arg::Ymm(self.write(result));
        let args = [Some(result), first, Some(last), immediate.map(Arg::Imm)];
        self.finish(code, &args.into_iter().flatten().collect::<smallvec::SmallVec<[Arg; 4]>>());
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
        let form = match (inst.op, inst.args.as_slice()) {
            (Op::Unary(op @ (Unary::HalfToFloat | Unary::FloatToHalf | Unary::RoundToHalf)), &[x]) => {
                return self.convert_half(op, x, result);
            }
            (Op::Unary(op), &[x]) => self.unary(op, x),
            (Op::Binary(op), &[x, y]) => self.binary(op, x, y),
            (Op::Fused(op), &[x, y, z]) => {
                let shape = self.fused_shape([x, y, z]);
                let args = [x, y, z].map(|arg| self.vector(arg));
                return self.fused(fused_codes(op), shape, args, result);
            }
            (Op::Double(op), args) => return self.define_from_double(op, args, result),
            (Op::Parameter(position), _) => {
                return self.define_from(
                    result,
                    VEX_Vmovaps_ymm_ymmm256,
                    Arg::Ymm,
                    frame(u32::from(position) * ROW_BYTES),
                );
            }
            (Op::Select, &[condition, if_true, if_false]) => return self.select(condition, if_true, if_false, result),
            (Op::Permute, &[x, lane]) => return self.permute(x, lane, result),
            (Op::LoadHalves(_), args) => return self.load_halves(args, result),
            (op, _) => unreachable!("{op:?} has no vector form"),
        };
        self.write_form(result, form);
    }

    fn unary(&mut self, op: Unary, x: Value) -> Form {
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
        Form(code, None, self.vector(x), immediate)
    }

    fn flush_denormal(&mut self, x: Value) -> Form {
        let (x, exponent_bits, zero) = (self.vector(x), self.pooled([0x7f80_0000; LANES]), self.pooled([0; LANES]));
        let exponent = self.compute(Form(VEX_Vpand_ymm_ymm_ymmm256, Some(x), exponent_bits, None));
        let is_denormal = self.compute(Form(VEX_Vpcmpeqd_ymm_ymm_ymmm256, Some(exponent), zero, None));
        let magnitude_bits = shifted(VEX_Vpsrld_ymm_ymm_imm8, is_denormal, 1);
        Form(VEX_Vpandn_ymm_ymm_ymmm256, Some(self.compute(magnitude_bits)), x, None)
    }

    fn convert_half(&mut self, op: Unary, x: Value, result: VReg) {
        if op != Unary::HalfToFloat {
            let x = self.vector(x);
            let x = self.read(x);
            let result = self.write(result);
            self.step(VEX_Vcvtps2ph_xmmm128_ymm_imm8, &[Arg::Xmm(result), Arg::Ymm(x), Arg::Imm(0)]);
            let widen = if op == Unary::FloatToHalf { VEX_Vpmovzxwd_ymm_xmmm128 } else { VEX_Vcvtph2ps_ymm_xmmm128 };
            return self.finish(widen, &[Arg::Ymm(result), Arg::Xmm(result)]);
        }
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

    fn binary(&mut self, op: Binary, x_value: Value, y_value: Value) -> Form {
        use Binary::*;
        let known = self.function.constant(y_value);
        if (op, known, self.function[x_value].op) == (Xor, Some(TRUE), Op::Binary(ULt)) {
            let [x, y] = [0, 1].map(|position| self.vector(self.function[x_value].args[position]));
            return self.is_at_least(x, y);
        }
        let x = self.vector(x_value);
        let max = |l: &Self, value: Value| l.facts[value.index()].max;
        match (op, known) {
            (IMul, Some(word)) if word.is_power_of_two() => {
                return shifted(VEX_Vpslld_ymm_ymm_imm8, x, word.ilog2());
            }
            (Shr, Some(count)) => return shifted(VEX_Vpsrld_ymm_ymm_imm8, x, count % 32),
            (Sar, Some(count)) => return shifted(VEX_Vpsrad_ymm_ymm_imm8, x, count % 32),
            (ULt, Some(bound @ 1..)) if max(self, x_value) > i32::MAX as u32 => {
                let last = self.pooled([bound - 1; LANES]);
                let least = self.compute(Form(VEX_Vpminud_ymm_ymm_ymmm256, Some(x), last, None));
                return Form(VEX_Vpcmpeqd_ymm_ymm_ymmm256, Some(least), x, None);
            }
            _ => {}
        }
        let mut y = self.vector(y_value);
        if matches!(op, Shl | Shr | Sar) && max(self, y_value) >= 32 {
            let low_bits = self.pooled([31; LANES]);
            y = self.compute(Form(VEX_Vpand_ymm_ymm_ymmm256, Some(y), low_bits, None));
        }
        let code = match op {
            FEq | FNe | FLt | FLe => {
                let predicate = [FEq, FLt, FLe].iter().position(|&other| other == op).unwrap_or(4);
                return Form(VEX_Vcmpps_ymm_ymm_ymmm256_imm8, Some(x), y, Some(predicate as i32));
            }
            ULt if (max(self, x_value) | max(self, y_value)) as i32 <= -1 => {
                let at_least = self.is_at_least(x, y);
                let at_least = self.compute(at_least);
                return Form(VEX_Vpxor_ymm_ymm_ymmm256, Some(at_least), self.pooled([TRUE; LANES]), None);
            }
            SLt | ULt => return Form(VEX_Vpcmpgtd_ymm_ymm_ymmm256, Some(y), x, None),
            UMulHigh => return self.umul_high(x, y),
            PickBytes => return self.pick_bytes(x, y, y_value),
            FAdd => VEX_Vaddps_ymm_ymm_ymmm256,
            FSub => VEX_Vsubps_ymm_ymm_ymmm256,
            FMul => VEX_Vmulps_ymm_ymm_ymmm256,
            FDiv => VEX_Vdivps_ymm_ymm_ymmm256,
            FMin => VEX_Vminps_ymm_ymm_ymmm256,
            FMax => VEX_Vmaxps_ymm_ymm_ymmm256,
            IAdd => VEX_Vpaddd_ymm_ymm_ymmm256,
            ISub => VEX_Vpsubd_ymm_ymm_ymmm256,
            IMul if max(self, x_value) | max(self, y_value) < 0x8000 => VEX_Vpmaddwd_ymm_ymm_ymmm256,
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

    fn pick_bytes(&mut self, x: VReg, y: VReg, y_value: Value) -> Form {
        let order = match self.constant_lanes(y_value) {
            Some(lanes) => self.pooled(from_fn(|i| lanes[i] & PICK_BITS | LANE_BYTES[i])),
            None => {
                let (bits, starts) = (self.pooled([PICK_BITS; LANES]), self.pooled(LANE_BYTES));
                let choices = self.compute(Form(VEX_Vpand_ymm_ymm_ymmm256, Some(y), bits, None));
                self.compute(Form(VEX_Vpor_ymm_ymm_ymmm256, Some(choices), starts, None))
            }
        };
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
        self.finish(code, &[Arg::Ymm(result), Arg::Ymm(second), last]);
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value, result: VReg) {
        let if_true = self.vector(if_true);
        let if_false = self.vector(if_false);
        if let Some(lanes) = self.constant_lanes(condition) {
            let chosen = Some(ballot(&lanes) as i32);
            return self.write_form(result, Form(VEX_Vblendps_ymm_ymm_ymmm256_imm8, Some(if_false), if_true, chosen));
        }
        let condition = self.vector(self.signs_of(condition));
        let if_false = self.read(if_false);
        let if_true = self.read_any(if_true);
        let condition = self.read(condition);
        let result = self.write(result);
        self.finish(
            VEX_Vblendvps_ymm_ymm_ymmm256_ymm,
            &[Arg::Ymm(result), Arg::Ymm(if_false), if_true, Arg::Ymm(condition)],
        );
    }

    fn permute(&mut self, x: Value, lane: Value, result: VReg) {
        let x = self.vector(x);
        let order = self.constant_lanes(lane).map(|lanes| lanes.map(|lane| lane % LANES as u32));
        let form = match order {
            Some([0, 0, 0, 0, 0, 0, 0, 0]) => {
                let x = self.read(x);
                let result = self.write(result);
                return self.finish(VEX_Vpbroadcastd_ymm_xmmm32, &[Arg::Ymm(result), Arg::Xmm(x)]);
            }
            Some(order) if (0..4).all(|i| order[i] < 4 && order[i + 4] == order[i] + 4) => Form(
                VEX_Vpshufd_ymm_ymmm256_imm8,
                None,
                x,
                Some((0..4).map(|i| order[i] << (2 * i)).sum::<u32>() as i32),
            ),
            Some([4, 5, 6, 7, 0, 1, 2, 3]) => Form(VEX_Vpermq_ymm_ymmm256_imm8, None, x, Some(0x4e)),
            _ => Form(VEX_Vpermd_ymm_ymm_ymmm256, Some(self.vector(lane)), x, None),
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

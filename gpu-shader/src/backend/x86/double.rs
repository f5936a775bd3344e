//! Operations on doubles, which take two registers.
//!
//! The first has lanes 0, 1, 4 and 5, and the second has the others. One shuffle that crosses no half then makes either
//! register from the words, and either word from the registers.

use super::lower::Lowerer;
use super::step::Arg;
use super::vector::Form;
use crate::backend::native::machine::{Class, VReg};
use crate::ir::{Double, Op, Value};
use iced_x86::Code::{self, *};
use std::array::from_fn;

/// What `vshufps` takes to pick the low words of doubles, and the high ones.
const LOW_WORDS: i32 = 0x88;
const HIGH_WORDS: i32 = 0xdd;
/// What `vpermq` takes to swap the two middle quarters of a register.
const SWAP_MIDDLE: i32 = 0xd8;

fn form_of(op: Double) -> (Code, Option<i32>) {
    match op {
        Double::Sqrt => (VEX_Vsqrtpd_ymm_ymmm256, None),
        Double::Round => (VEX_Vroundpd_ymm_ymmm256_imm8, Some(8)),
        Double::Floor => (VEX_Vroundpd_ymm_ymmm256_imm8, Some(9)),
        Double::Ceil => (VEX_Vroundpd_ymm_ymmm256_imm8, Some(10)),
        Double::Trunc => (VEX_Vroundpd_ymm_ymmm256_imm8, Some(11)),
        Double::Add => (VEX_Vaddpd_ymm_ymm_ymmm256, None),
        Double::Sub => (VEX_Vsubpd_ymm_ymm_ymmm256, None),
        Double::Mul => (VEX_Vmulpd_ymm_ymm_ymmm256, None),
        Double::Div => (VEX_Vdivpd_ymm_ymm_ymmm256, None),
        Double::Min => (VEX_Vminpd_ymm_ymm_ymmm256, None),
        Double::Max => (VEX_Vmaxpd_ymm_ymm_ymmm256, None),
        Double::Eq => (VEX_Vcmppd_ymm_ymm_ymmm256_imm8, Some(0)),
        Double::Lt => (VEX_Vcmppd_ymm_ymm_ymmm256_imm8, Some(1)),
        Double::Le => (VEX_Vcmppd_ymm_ymm_ymmm256_imm8, Some(2)),
        Double::Ne => (VEX_Vcmppd_ymm_ymm_ymmm256_imm8, Some(4)),
        _ => unreachable!("{op:?} takes more than one instruction"),
    }
}

fn fused_codes(op: Double) -> Option<[Code; 3]> {
    Some(match op {
        Double::MulAdd => {
            [VEX_Vfmadd132pd_ymm_ymm_ymmm256, VEX_Vfmadd213pd_ymm_ymm_ymmm256, VEX_Vfmadd231pd_ymm_ymm_ymmm256]
        }
        Double::MulSub => {
            [VEX_Vfmsub132pd_ymm_ymm_ymmm256, VEX_Vfmsub213pd_ymm_ymm_ymmm256, VEX_Vfmsub231pd_ymm_ymm_ymmm256]
        }
        Double::NegMulAdd => {
            [VEX_Vfnmadd132pd_ymm_ymm_ymmm256, VEX_Vfnmadd213pd_ymm_ymm_ymmm256, VEX_Vfnmadd231pd_ymm_ymm_ymmm256]
        }
        _ => return None,
    })
}

impl Lowerer<'_> {
    /// The two registers of a double, or of the pointers of all lanes.
    pub fn registers_of(&mut self, double: Value) -> [VReg; 2] {
        if let Some(bits) = self.function.constant_bits(double) {
            return [[0, 1, 4, 5], [2, 3, 6, 7]].map(|lanes| self.pooled(bytemuck::cast(lanes.map(|lane| bits[lane]))));
        }
        [
            self.ask(double, Class::Vector, |forms| &mut forms.vector),
            self.ask(double, Class::Vector, |forms| &mut forms.second),
        ]
    }

    /// An operation that is one instruction for each register.
    fn on_each_register(&mut self, op: Double, args: &[Value], results: [VReg; 2]) {
        let (code, immediate) = form_of(op);
        let first = (args.len() == 2).then(|| self.registers_of(args[0]));
        let last = self.registers_of(args[args.len() - 1]);
        for (half, result) in results.into_iter().enumerate() {
            self.write_form(result, Form(code, first.map(|first| first[half]), last[half], immediate));
        }
    }

    /// An operation that gives a double.
    pub fn define_double(&mut self, value: Value, results: [VReg; 2]) {
        let inst = &self.function[value];
        let Op::Double(op) = inst.op else { unreachable!("{:?} gives no double", inst.op) };
        if let Some(codes) = fused_codes(op) {
            let shape = self.fused_shape(from_fn(|i| inst.args[i]));
            let args: [[VReg; 2]; 3] = from_fn(|i| self.registers_of(inst.args[i]));
            return (0..2).for_each(|half| self.fused(codes, shape, args.map(|arg| arg[half]), results[half]));
        }
        match op {
            Double::Pack => {
                let [low, high] = [inst.args[0], inst.args[1]].map(|word| self.vector(word));
                self.write_form(results[0], Form(VEX_Vunpcklps_ymm_ymm_ymmm256, Some(low), high, None));
                self.write_form(results[1], Form(VEX_Vunpckhps_ymm_ymm_ymmm256, Some(low), high, None));
            }
            Double::Widen => self.widen(inst.args[0], results),
            _ => self.on_each_register(op, &inst.args, results),
        }
    }

    /// An operation that takes doubles, and gives a word or a mask.
    pub fn define_from_double(&mut self, op: Double, args: &[Value], result: VReg) {
        let [first, second] = match op {
            Double::Narrow => return self.narrow(args[0], result),
            Double::Low | Double::High => self.registers_of(args[0]),
            _ => {
                let masks = from_fn(|_| self.vreg(Class::Vector));
                self.on_each_register(op, args, masks);
                masks
            }
        };
        let words = if op == Double::High { HIGH_WORDS } else { LOW_WORDS };
        self.write_form(result, Form(VEX_Vshufps_ymm_ymm_ymmm256_imm8, Some(first), second, Some(words)));
    }

    fn widen(&mut self, x: Value, results: [VReg; 2]) {
        let x = self.vector(x);
        let floats = self.compute(Form(VEX_Vpermq_ymm_ymmm256_imm8, None, x, Some(SWAP_MIDDLE)));
        let floats = self.read(floats);
        let [first, second] = results.map(|result| self.write_early(result));
        self.step(VEX_Vextractf128_xmmm128_ymm_imm8, &[Arg::Xmm(second), Arg::Ymm(floats), Arg::Imm(1)]);
        self.step(VEX_Vcvtps2pd_ymm_xmmm128, &[Arg::Ymm(first), Arg::Xmm(floats)]);
        self.finish(VEX_Vcvtps2pd_ymm_xmmm128, &[Arg::Ymm(second), Arg::Xmm(second)]);
    }

    fn narrow(&mut self, x: Value, result: VReg) {
        let [first, second] = self.registers_of(x).map(|half| self.read_any(half));
        let result = self.write_early(result);
        let upper = self.temp(Class::Vector);
        self.step(VEX_Vcvtpd2ps_xmm_ymmm256, &[Arg::Xmm(result), first]);
        self.step(VEX_Vcvtpd2ps_xmm_ymmm256, &[Arg::Xmm(upper), second]);
        let result = Arg::Ymm(result);
        self.step(VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, &[result, result, Arg::Xmm(upper), Arg::Imm(1)]);
        self.finish(VEX_Vpermq_ymm_ymmm256_imm8, &[result, result, Arg::Imm(SWAP_MIDDLE)]);
    }
}

//! Uniform integers, pointers and conditions, in general registers.

use super::control::header;
use super::lower::Lowerer;
use super::step::{Arg, Place, RAX, RCX, frame};
use crate::backend::native::condition::{Condition, Test};
use crate::backend::native::frame::Header;
use crate::backend::native::machine::{Access, VReg};
use crate::ir::{Binary, LANES, Op, ROW_BYTES, TRUE, Unary, Value};
use gpu_core::memory::ZEROS;
use iced_x86::Code::{self, *};
use std::mem::offset_of;

impl Lowerer<'_> {
    pub fn read_scalar(&mut self, value: Value) -> Place {
        let vreg = self.scalar(value);
        self.read(vreg)
    }

    fn read_scalar_any(&mut self, value: Value) -> Place {
        let vreg = self.scalar(value);
        self.operand(vreg, Access::ReadAny)
    }

    /// `target op= y`, by the first code, or by the second if `y` is a constant.
    fn combine(&mut self, target: Place, (with_register, with_constant): (Code, Code), y: Value) {
        match self.function.constant(y) {
            Some(word) => self.step(with_constant, &[Arg::R32(target), Arg::Imm(word as i32)]),
            None => {
                let y = self.read_scalar_any(y);
                self.step(with_register, &[Arg::R32(target), Arg::R32(y)]);
            }
        }
    }

    fn compare(&mut self, op: Binary, x: Value, y: Value) -> Condition {
        let x = self.read_scalar(x);
        self.combine(x, (Cmp_r32_rm32, Cmp_rm32_imm32), y);
        let test = match op {
            Binary::IEq => Test::Equal,
            Binary::SLt | Binary::SMin | Binary::SMax => Test::Less,
            _ => Test::Below,
        };
        Condition { test, negated: false }
    }

    /// Adds the steps that put a uniform condition in the flags.
    pub fn set_flags(&mut self, condition: Value) -> Condition {
        if let Some(holds) = self.test_pair(condition) {
            return holds;
        }
        let inst = &self.function[condition];
        match (inst.op, inst.args.as_slice()) {
            (Op::Binary(Binary::Xor), &[x, y]) if self.function.constant(y) == Some(TRUE) => self.set_flags(x).not(),
            (Op::Binary(op @ (Binary::IEq | Binary::SLt | Binary::ULt)), &[x, y]) => self.compare(op, x, y),
            _ => {
                let word = Arg::R32(self.read_scalar(self.signs_of(condition)));
                self.step(Test_rm32_r32, &[word, word]);
                Condition { test: Test::Sign, negated: false }
            }
        }
    }

    /// Ends an instruction whose flags are set with `result = if condition { if_true } else { if_false }`.
    fn choose(&mut self, result: VReg, condition: Condition, if_true: Value, if_false: Value) {
        let if_true = self.read_scalar_any(if_true);
        let if_false = self.read_scalar_any(if_false);
        let result = Arg::R64(self.write_early(result));
        self.step(Mov_r64_rm64, &[result, Arg::R64(if_false)]);
        self.finish(condition.codes().1, &[result, Arg::R64(if_true)]);
    }

    pub fn define_scalar(&mut self, value: Value, result: VReg) {
        let inst = &self.function[value];
        match (inst.op, inst.args.as_slice()) {
            (Op::Binary(op), &[x, y]) => self.scalar_binary(op, x, y, result),
            (Op::Unary(Unary::IsNegative), &[x]) => {
                let x = self.scalar(x);
                let result = self.overwrite(result, x);
                self.finish(Sar_rm32_imm8, &[Arg::R32(result), Arg::Imm(31)]);
            }
            (Op::Select | Op::SelectPointer, &[condition, if_true, if_false]) => {
                let condition = self.set_flags(condition);
                self.choose(result, condition, if_true, if_false);
            }
            (Op::Ballot | Op::FirstLane, &[x]) => {
                let x = self.vector(self.signs_of(x));
                let x = self.read(x);
                let bits = Arg::R32(self.write(result));
                self.step(VEX_Vmovmskps_r32_ymm, &[bits, Arg::Ymm(x)]);
                if inst.op == Op::FirstLane {
                    self.step(Or_rm32_imm32, &[bits, Arg::Imm(1 << LANES)]);
                    self.step(Tzcnt_r32_rm32, &[bits, bits]);
                }
                self.commit();
            }
            (Op::Pointer, &[low, high]) => {
                let low = self.read_scalar_any(low);
                let high = self.read_scalar_any(high);
                let result = Arg::R64(self.write_early(result));
                self.step(Mov_r64_rm64, &[result, Arg::R64(high)]);
                self.step(Shl_rm64_imm8, &[result, Arg::Imm(32)]);
                self.finish(Or_r64_rm64, &[result, Arg::R64(low)]);
            }
            (Op::Offset, &[base, bytes]) => {
                let address = self.offset_address(base, bytes);
                let result = self.write(result);
                self.finish(Lea_r64_m, &[Arg::R64(result), address]);
            }
            (Op::LoadPointer(offset), &[base]) => {
                let base = self.read_scalar(base);
                let result = self.write(result);
                self.finish(Mov_r64_rm64, &[Arg::R64(result), Arg::Mem(base, None, offset as i32)]);
            }
            (Op::Subgroup, _) => self.define_from(result, Mov_r32_rm32, Arg::R32, header(offset_of!(Header, subgroup))),
            (Op::Private, _) => self.define_from(result, Lea_r64_m, Arg::R64, frame(self.links.frame.private)),
            (op, _) => {
                let source = self.memory_with(op);
                self.define_from(result, Mov_r64_rm64, Arg::R64, source);
            }
        }
    }

    /// Where the pointer is kept that `op` gives.
    fn memory_with(&mut self, op: Op) -> Arg {
        match op {
            Op::Argument => header(offset_of!(Header, argument)),
            Op::Table => header(offset_of!(Header, table)),
            Op::Zeroed => header(offset_of!(Header, zeroed)),
            Op::PointerParameter(position) => frame(u32::from(position) * ROW_BYTES),
            Op::Zeros => self.pooled_address(ZEROS.as_ptr().expose_provenance()),
            Op::Constants(position) => {
                self.pooled_address(self.function.storage.constants[position as usize].as_ptr().expose_provenance())
            }
            _ => unreachable!("{op:?} has no scalar form"),
        }
    }

    fn scalar_binary(&mut self, op: Binary, x: Value, y: Value, result: VReg) {
        use Binary::*;
        let codes = match (op, self.function.constant(y)) {
            (SMin | UMin | SMax | UMax, _) => {
                let less = self.compare(op, x, y);
                return self.choose(result, if matches!(op, SMin | UMin) { less } else { less.not() }, x, y);
            }
            (IEq | SLt | ULt, _) => {
                self.step(Mov_r32_imm32, &[Arg::R32(RAX), Arg::Imm(0)]);
                self.step(Mov_r32_imm32, &[Arg::R32(RCX), Arg::Imm(-1)]);
                let holds = self.compare(op, x, y);
                let result = self.write(result);
                self.step(holds.codes().1, &[Arg::R64(RAX), Arg::R64(RCX)]);
                return self.finish(Mov_r32_rm32, &[Arg::R32(result), Arg::R32(RAX)]);
            }
            (IAdd, Some(word)) => {
                let x = self.read_scalar(x);
                let result = self.write(result);
                return self.finish(Lea_r32_m, &[Arg::R32(result), Arg::Mem(x, None, word as i32)]);
            }
            (IMul, Some(word)) if !word.is_power_of_two() => {
                let x = self.read_scalar_any(x);
                let result = self.write(result);
                return self.finish(Imul_r32_rm32_imm32, &[Arg::R32(result), Arg::R32(x), Arg::Imm(word as i32)]);
            }
            (IMul | Shr | Sar, Some(word)) => {
                let (code, count) = match op {
                    IMul => (Shl_rm32_imm8, word.ilog2()),
                    Shr => (Shr_rm32_imm8, word % 32),
                    _ => (Sar_rm32_imm8, word % 32),
                };
                let x = self.scalar(x);
                let result = self.overwrite(result, x);
                return self.finish(code, &[Arg::R32(result), Arg::Imm(count as i32)]);
            }
            (Shl | Shr | Sar | AndNot, _) => {
                let code = match op {
                    Shl => VEX_Shlx_r32_rm32_r32,
                    Shr => VEX_Shrx_r32_rm32_r32,
                    Sar => VEX_Sarx_r32_rm32_r32,
                    _ => VEX_Andn_r32_r32_rm32,
                };
                let x = self.read_scalar(x);
                let y = self.read_scalar(y);
                let result = self.write(result);
                return self.finish(code, &[result, x, y].map(Arg::R32));
            }
            (IAdd, _) => (Add_r32_rm32, Add_rm32_imm32),
            (ISub, _) => (Sub_r32_rm32, Sub_rm32_imm32),
            (IMul, _) => (Imul_r32_rm32, INVALID),
            (And, _) => (And_r32_rm32, And_rm32_imm32),
            (Or, _) => (Or_r32_rm32, Or_rm32_imm32),
            (Xor, _) => (Xor_r32_rm32, Xor_rm32_imm32),
            _ => unreachable!("{op:?} has no scalar form"),
        };
        let x = self.scalar(x);
        let result = self.overwrite(result, x);
        self.combine(result, codes, y);
        self.commit();
    }
}

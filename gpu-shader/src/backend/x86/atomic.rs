//! Unchecked atomics of 32 and 64 bits, as a loop over the lanes of their mask.

use super::lower::Lowerer;
use super::step::{Arg, Place, RAX, RCX, RDX, Step};
use super::vector::Form;
use super::{HALF_LANES, REGISTER_LANES};
use crate::backend::native::machine::{Access, Class, VReg};
use crate::ir::{Atomic, AtomicOp, Memory, Ordering, TRUE, Value};
use iced_x86::Code::{self, *};
use smallvec::SmallVec;

/// An instruction for 32 bits and for 64.
type Codes = [Code; 2];

const MOV: Codes = [Mov_r32_rm32, Mov_r64_rm64];
const CMP: Codes = [Cmp_r32_rm32, Cmp_r64_rm64];
const COMPARE_EXCHANGE: Codes = [Cmpxchg_rm32_r32, Cmpxchg_rm64_r64];

/// Where the low word of a lane's number is, and the high word if it has one.
type Words = SmallVec<[Arg; 2]>;

/// The update of one lane.
#[derive(Clone, Copy)]
struct Update {
    is_wide: bool,
    memory: Memory,
    target: Arg,
    /// A register in which the high word of an operand is put together.
    spare: Option<Place>,
}

impl Update {
    fn code(self, codes: Codes) -> Code {
        codes[usize::from(self.is_wide)]
    }

    fn register(self, place: Place) -> Arg {
        if self.is_wide { Arg::R64(place) } else { Arg::R32(place) }
    }

    fn write(self, codes: Codes, source: Place) -> Step {
        let step = if self.memory == Memory::Shared { Step::Locked } else { Step::Plain };
        step(self.code(codes), [self.target, self.register(source)][..].into())
    }
}

impl Lowerer<'_> {
    /// The offsets come straight from their register: a load between the updates would wait for each one's address.
    fn add_in_all_lanes(&mut self, args: &[Value], memory: Memory) {
        let base = self.read_scalar(args[0]);
        let [offsets, operands] = [args[1], args[4]].map(|arg| self.vector(arg));
        let offsets = self.read(offsets);
        let operands = self.operand(operands, Access::ReadMemory);
        let is_uniform = !self.survey.uniformity.is_varying(args[4]);
        let upper = self.temp(Class::Vector);
        self.step(VEX_Vextractf128_xmmm128_ymm_imm8, &[Arg::Xmm(upper), Arg::Ymm(offsets), Arg::Imm(1)]);
        let step = if memory == Memory::Shared { Step::Locked } else { Step::Plain };
        for first in (0..REGISTER_LANES).step_by(2) {
            let half = Arg::Xmm(if first < HALF_LANES { offsets } else { upper });
            self.step(VEX_Vpextrq_rm64_xmm_imm8, &[Arg::R64(RCX), half, Arg::Imm(first as i32 / 2 % 2)]);
            self.step(Mov_r32_rm32, &[Arg::R32(RAX), Arg::R32(RCX)]);
            self.step(Shr_rm64_imm8, &[Arg::R64(RCX), Arg::Imm(32)]);
            for (lane, offset) in [(first, RAX), (first + 1, RCX)] {
                if lane == 0 || !is_uniform {
                    self.step(Mov_r32_rm32, &[Arg::R32(RDX), Arg::Lane(operands, lane as u8)]);
                }
                self.push_step(step(Add_rm32_r32, [Arg::Mem(base, Some((offset, 1)), 0), Arg::R32(RDX)][..].into()));
            }
        }
        self.commit();
    }

    pub fn atomic(&mut self, value: Value, atomic: Atomic) {
        let inst = &self.function[value];
        let args = &inst.args;
        let wanted = self.wanted_results(value);
        let is_wide = inst.results() == 2;
        let is_used = wanted.iter().any(Option::is_some);
        let is_whole = self.function.constant(args[3]) == Some(TRUE)
            && !self.survey.uniformity.is_scattered(self.function, args[0]);
        if !is_used && !is_wide && atomic.op == AtomicOp::Add && is_whole {
            return self.add_in_all_lanes(args, atomic.memory);
        }
        let mut number =
            |first: usize| -> Words { args[first..].iter().step_by(2).map(|&x| self.current_lane(x)).collect() };
        let operand = number(4);
        let comparand = (atomic.op == AtomicOp::CompareExchange).then(|| number(5));
        let olds: SmallVec<[VReg; 2]> =
            (0..inst.results()).filter(|_| is_used).map(|_| self.vreg(Class::Vector)).collect();
        self.each_lane(args, |l, base, offset| {
            let spare = is_wide.then(|| l.temp(Class::Scalar));
            let update = Update { is_wide, memory: atomic.memory, target: Arg::Mem(base, Some((offset, 1)), 0), spare };
            if atomic.op == AtomicOp::Add {
                l.load_lane(RAX, &operand, update);
                let codes = if is_used { [Xadd_rm32_r32, Xadd_rm64_r64] } else { [Add_rm32_r32, Add_rm64_r64] };
                l.push_step(update.write(codes, RAX));
            } else {
                l.swap_in(atomic, update, &operand, comparand);
            }
            for (word, &old) in olds.iter().enumerate() {
                if word == 1 {
                    l.step(Shr_rm64_imm8, &[Arg::R64(RAX), Arg::Imm(32)]);
                }
                let old = l.operand(old, Access::WriteMemory);
                l.step(Mov_rm32_r32, &[Arg::CurrentLane(old), Arg::R32(RAX)]);
            }
        });
        for (old, forms) in olds.into_iter().zip(wanted).filter_map(|(old, forms)| Some((old, forms?))) {
            let mask = self.vector(args[3]);
            let result = self.or_new(forms.vector, Class::Vector);
            self.write_form(result, Form(VEX_Vpand_ymm_ymm_ymmm256, Some(mask), old, None));
            self.spread_vector(result, forms);
        }
    }

    /// Updates one lane by compare and exchange, and leaves the old number in `rax`.
    fn swap_in(&mut self, atomic: Atomic, update: Update, operand: &[Arg], comparand: Option<Words>) {
        let new = self.temp(Class::Scalar);
        match &comparand {
            Some(comparand) => self.load_lane(RAX, comparand, update),
            None => self.step(update.code(MOV), &[update.register(RAX), update.target]),
        }
        self.push_step(Step::Label(2));
        self.load_lane(new, operand, update);
        self.combine_with_old(atomic.op, update, new);
        if comparand.is_some() {
            return self.push_step(update.write(COMPARE_EXCHANGE, new));
        }
        if atomic.memory != Memory::Shared {
            return self.push_step(update.write([Mov_rm32_r32, Mov_rm64_r64], new));
        }
        // A minimum or a maximum seldom changes, and then need not take the cache line from other threads.
        if atomic.ordering == Ordering::Relaxed {
            self.step(update.code(CMP), &[update.register(new), update.register(RAX)]);
            self.step(Je_rel32_64, &[Arg::Label(3)]);
        }
        self.push_step(update.write(COMPARE_EXCHANGE, new));
        self.step(Jne_rel32_64, &[Arg::Label(2)]);
        self.push_step(Step::Label(3));
    }

    fn load_lane(&mut self, target: Place, words: &[Arg], update: Update) {
        self.step(Mov_r32_rm32, &[Arg::R32(target), words[0]]);
        if let Some(spare) = update.spare {
            self.step(Mov_r32_rm32, &[Arg::R32(spare), words[1]]);
            self.step(Shl_rm64_imm8, &[Arg::R64(spare), Arg::Imm(32)]);
            self.step(Or_r64_rm64, &[Arg::R64(target), Arg::R64(spare)]);
        }
    }

    /// Turns the operand in `new` into the new number, given the old one in `rax`.
    fn combine_with_old(&mut self, op: AtomicOp, update: Update, new: Place) {
        let mut floats = |codes| self.combine_floats(op, update, codes, new);
        let steps: &[Codes] = match op {
            AtomicOp::Add => &[[Add_r32_rm32, Add_r64_rm64]],
            AtomicOp::And => &[[And_r32_rm32, And_r64_rm64]],
            AtomicOp::Or => &[[Or_r32_rm32, Or_r64_rm64]],
            AtomicOp::Xor => &[[Xor_r32_rm32, Xor_r64_rm64]],
            AtomicOp::SMin => &[CMP, [Cmovg_r32_rm32, Cmovg_r64_rm64]],
            AtomicOp::SMax => &[CMP, [Cmovl_r32_rm32, Cmovl_r64_rm64]],
            AtomicOp::UMin => &[CMP, [Cmova_r32_rm32, Cmova_r64_rm64]],
            AtomicOp::UMax => &[CMP, [Cmovb_r32_rm32, Cmovb_r64_rm64]],
            AtomicOp::Exchange | AtomicOp::CompareExchange => &[],
            AtomicOp::FAdd => return floats([VEX_Vaddss_xmm_xmm_xmmm32, VEX_Vaddsd_xmm_xmm_xmmm64]),
            AtomicOp::FMin => return floats([VEX_Vminss_xmm_xmm_xmmm32, VEX_Vminsd_xmm_xmm_xmmm64]),
            AtomicOp::FMax => return floats([VEX_Vmaxss_xmm_xmm_xmmm32, VEX_Vmaxsd_xmm_xmm_xmmm64]),
        };
        steps.iter().for_each(|&codes| self.step(update.code(codes), &[new, RAX].map(|place| update.register(place))));
    }

    fn combine_floats(&mut self, op: AtomicOp, update: Update, codes: Codes, new: Place) {
        let [result, operand] = [(); 2].map(|()| Arg::Xmm(self.temp(Class::Vector)));
        let new = update.register(new);
        let old = update.register(RAX);
        for (vector, source) in [(result, old), (operand, new)] {
            self.step(update.code([VEX_Vmovd_xmm_rm32, VEX_Vmovq_xmm_rm64]), &[vector, source]);
        }
        self.step(update.code(codes), &[result, result, operand]);
        self.step(update.code([VEX_Vmovd_rm32_xmm, VEX_Vmovq_rm64_xmm]), &[new, result]);
        if op != AtomicOp::FAdd {
            self.step(update.code([VEX_Vucomiss_xmm_xmmm32, VEX_Vucomisd_xmm_xmmm64]), &[operand, operand]);
            self.step(update.code([Cmovp_r32_rm32, Cmovp_r64_rm64]), &[new, old]);
        }
    }
}

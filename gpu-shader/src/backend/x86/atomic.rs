//! Unchecked atomics of 32 and 64 bits, as a loop over the lanes of their mask.

use super::lower::Lowerer;
use super::machine::{Arg, Place, RAX, RCX, RDX, Step, frame};
use super::memory::lane_of;
use crate::ir::{AtomicOp, LANES, Memory, TRUE, Value};
use iced_x86::Code::{self, *};
use regalloc2::RegClass;
use smallvec::SmallVec;

/// An instruction for 32 bits and for 64.
type Codes = [Code; 2];

const MOV: Codes = [Mov_r32_rm32, Mov_r64_rm64];
const CMP: Codes = [Cmp_r32_rm32, Cmp_r64_rm64];

/// The update of one lane.
#[derive(Clone, Copy)]
struct Update {
    is_wide: bool,
    memory: Memory,
    target: Arg,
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
        let (base, offsets, constant) = (self.scalar(args[0]), self.vector(args[1]), self.function.constant(args[4]));
        let operands = if constant.is_none() { self.row(args[4]) } else { 0 };
        let (base, offsets, upper) = (self.read(base), self.read_vector(offsets), self.temp(RegClass::Float));
        self.step(VEX_Vextractf128_xmmm128_ymm_imm8, &[Arg::Xmm(upper), Arg::Ymm(offsets), Arg::Imm(1)]);
        constant.into_iter().for_each(|word| self.step(Mov_r32_imm32, &[Arg::R32(RDX), Arg::Imm(word as i32)]));
        let step = if memory == Memory::Shared { Step::Locked } else { Step::Plain };
        for pair in 0..4 {
            let half = Arg::Xmm(if pair < 2 { offsets } else { upper });
            self.step(VEX_Vpextrq_rm64_xmm_imm8, &[Arg::R64(RCX), half, Arg::Imm(pair % 2)]);
            self.step(Mov_r32_rm32, &[Arg::R32(RAX), Arg::R32(RCX)]);
            self.step(Shr_rm64_imm8, &[Arg::R64(RCX), Arg::Imm(32)]);
            for (lane, offset) in [(2 * pair, RAX), (2 * pair + 1, RCX)] {
                if constant.is_none() {
                    self.step(Mov_r32_rm32, &[Arg::R32(RDX), frame(operands + 4 * lane)]);
                }
                self.push_step(step(Add_rm32_r32, [Arg::Mem(base, Some((offset, 1)), 0), Arg::R32(RDX)][..].into()));
            }
        }
        self.commit();
    }

    pub fn atomic(&mut self, atomic: Value, op: AtomicOp, memory: Memory) {
        let (inst, wanted) = (&self.function[atomic], self.wanted_results(atomic));
        let (args, is_wide, is_used) = (&inst.args, inst.results() == 2, wanted.iter().any(Option::is_some));
        if !is_used && !is_wide && op == AtomicOp::Add && self.function.constant(args[3]) == Some(TRUE) {
            return self.add_in_all_lanes(args, memory);
        }
        let mut rows =
            |first: usize| args[first..].iter().step_by(2).map(|&x| self.row(x)).collect::<SmallVec<[_; 2]>>();
        let (operand, comparand) = (rows(4), (op == AtomicOp::CompareExchange).then(|| rows(5)));
        let olds: SmallVec<[i32; 2]> = (0..inst.results()).filter(|_| is_used).map(|_| self.zeroed_row()).collect();
        self.each_lane(args, |l, base, offset| {
            let update = Update { is_wide, memory, target: Arg::Mem(base, Some((offset, 1)), 0) };
            let spare = is_wide.then(|| l.temp(RegClass::Int));
            if op == AtomicOp::Add {
                l.load_lane(RAX, &operand, spare);
                let codes = if is_used { [Xadd_rm32_r32, Xadd_rm64_r64] } else { [Add_rm32_r32, Add_rm64_r64] };
                l.push_step(update.write(codes, RAX));
            } else {
                let new = l.temp(RegClass::Int);
                match &comparand {
                    Some(comparand) => l.load_lane(RAX, comparand, spare),
                    None => l.step(update.code(MOV), &[update.register(RAX), update.target]),
                }
                l.push_step(Step::Label(2));
                l.load_lane(new, &operand, spare);
                l.combine_with_old(op, update, new);
                l.push_step(update.write([Cmpxchg_rm32_r32, Cmpxchg_rm64_r64], new));
                if comparand.is_none() {
                    l.step(Jne_rel32_64, &[Arg::Label(2)]);
                }
            }
            for (word, &row) in olds.iter().enumerate() {
                if word == 1 {
                    l.step(Shr_rm64_imm8, &[Arg::R64(RAX), Arg::Imm(32)]);
                }
                l.step(Mov_rm32_r32, &[lane_of(row), Arg::R32(RAX)]);
            }
        });
        for (row, forms) in olds.into_iter().zip(wanted).filter_map(|(row, forms)| Some((row, forms?))) {
            let vector = self.or_new(forms.vector, RegClass::Float);
            self.define_from(vector, VEX_Vmovaps_ymm_ymmm256, Arg::Ymm, frame(row));
            self.spread_vector(vector, forms);
        }
    }

    fn zeroed_row(&mut self) -> i32 {
        let (row, zeros) = (self.new_row(), self.pooled([0; LANES]));
        let zeros = self.read_vector(zeros);
        self.finish(VEX_Vmovaps_ymmm256_ymm, &[frame(row), Arg::Ymm(zeros)]);
        row
    }

    /// Loads the lane's number from one row, or from two by way of `spare`.
    fn load_lane(&mut self, target: Place, rows: &[i32], spare: Option<Place>) {
        self.step(Mov_r32_rm32, &[Arg::R32(target), lane_of(rows[0])]);
        if let Some(spare) = spare {
            self.step(Mov_r32_rm32, &[Arg::R32(spare), lane_of(rows[1])]);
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
        let [result, operand] = [(); 2].map(|()| Arg::Xmm(self.temp(RegClass::Float)));
        let (new, old) = (update.register(new), update.register(RAX));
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

//! Branches, calls, barriers, and the words with the watchdog.

use super::convention::ARGUMENTS;
use super::lower::Lowerer;
use super::step::{Arg, RAX, RBP, RCX, RDX, Step, frame};
use crate::Pulse;
use crate::backend::native::condition::Condition;
use crate::backend::native::frame::Header;
use crate::backend::native::machine::{Class, Item};
use crate::backend::native::switchboard::{Line, Switchboard};
use crate::ir::{LANES, Odds, Op, Ordering, ROW_BYTES, Signal, Type, Value};
use iced_x86::Code::*;
use std::mem::offset_of;

/// A field of the frame's header.
pub fn header(offset: usize) -> Arg {
    frame(offset as u32)
}

/// Goes on with the next subgroup. This one resumes at label `resume`; label 0 passes the turn on again.
pub fn switch_subgroup(resume: u8) -> [Step; 5] {
    let step = |code, args: &[Arg]| Step::Plain(code, args.into());
    [
        step(Lea_r64_m, &[Arg::R64(RAX), Arg::LabelAddress(resume)]),
        step(Mov_rm64_r64, &[header(offset_of!(Header, resume)), Arg::R64(RAX)]),
        Step::Label(0),
        step(Mov_r64_rm64, &[Arg::R64(RBP), header(offset_of!(Header, next))]),
        step(Jmp_rm64, &[header(offset_of!(Header, resume))]),
    ]
}

impl Lowerer<'_> {
    pub fn branch(&mut self, condition: Value, odds: Odds) {
        let condition = self.set_flags(condition);
        self.commit_deciding(condition, Item::If(odds));
    }

    fn flag(&self, flag: u32) -> Arg {
        frame(self.links.frame.flags + flag)
    }

    pub fn once(&mut self, flag: u32) {
        self.step(Cmp_rm8_imm8, &[self.flag(flag), Arg::Imm(0)]);
        self.commit_deciding(Condition::EQUAL, Item::Once);
        self.finish(Mov_rm8_imm8, &[self.flag(flag), Arg::Imm(1)]);
    }

    pub fn forget(&mut self, row: u32) {
        let zeros = self.pooled([0; LANES]);
        let zeros = self.read(zeros);
        self.finish(VEX_Vmovaps_ymmm256_ymm, &[self.flag(row * ROW_BYTES), Arg::Ymm(zeros)]);
    }

    pub fn end(&mut self, opener: Op) {
        if opener == (Op::Loop { watched: true }) {
            self.step(Mov_r64_rm64, &[Arg::R64(RAX), header(offset_of!(Header, stop))]);
            self.step(Cmp_rm8_imm8, &[Arg::Mem(RAX, None, 0), Arg::Imm(0)]);
            self.finish(Jne_rel32_64, &[Arg::Exit]);
        }
        self.push_item(Item::End);
    }

    pub fn signal(&mut self, signal: Signal) {
        self.step(Mov_r64_rm64, &[Arg::R64(RAX), header(offset_of!(Header, pulse))]);
        self.finish(Mov_rm8_imm8, &[Arg::Mem(RAX, None, Pulse::offset_of(signal) as i32), Arg::Imm(1)]);
    }

    /// The CPU keeps every weaker order by itself.
    pub fn fence(&mut self, ordering: Ordering) {
        if ordering == Ordering::Sequential {
            self.finish(Mfence, &[]);
        }
    }

    pub fn barrier(&mut self) {
        switch_subgroup(1).into_iter().for_each(|step| self.push_step(step));
        self.push_step(Step::Label(1));
        self.commit_clobbering();
    }

    /// The prologue leaves the stack aligned for a call, and `rbp` survives one.
    pub fn call_host(&mut self, addresses: [usize; 2], pointers: &[Value]) {
        let [first, second] = [pointers[0], pointers[1]].map(|pointer| self.read_scalar(pointer));
        let [function, context] = addresses.map(|address| self.pooled_address(address));
        self.step(Mov_r64_rm64, &[Arg::R64(RAX), Arg::R64(second)]);
        for (argument, source) in [(1, Arg::R64(first)), (2, Arg::R64(RAX)), (0, context)] {
            self.step(Mov_r64_rm64, &[Arg::R64(ARGUMENTS[argument]), source]);
        }
        self.step(Mov_r32_imm32, &[Arg::R32(ARGUMENTS[3]), Arg::Imm(1)]);
        self.step(VEX_Vzeroupper, &[]);
        self.step(Call_rm64, &[function]);
        self.commit_clobbering();
    }

    /// Stores each value in a row of the frame, from `first` on.
    pub fn pass_in_rows(&mut self, values: &[Value], first: u32) {
        for (row, &value) in (0..).zip(values) {
            let target = frame(first + row * ROW_BYTES);
            if self.function[value].ty == Type::Pointer {
                let pointer = self.read_scalar(value);
                self.finish(Mov_rm64_r64, &[target, Arg::R64(pointer)]);
            } else {
                let vector = self.vector(value);
                let vector = self.read(vector);
                self.finish(VEX_Vmovaps_ymmm256_ymm, &[target, Arg::Ymm(vector)]);
            }
        }
    }

    /// Adds the steps that leave the [`Line`] for a key in `rdx`. They use labels 0 to 2, and any register.
    fn find_line(&mut self, switchboard: &Switchboard, key: &[Value]) {
        let [low, high] = [key[0], key[1]].map(|word| Arg::R32(self.read_scalar(word)));
        let hash = self.pooled_address(Switchboard::HASH as usize);
        let table = self.pooled_address(switchboard.table());
        let own = self.pooled_address(std::ptr::from_ref(switchboard).expose_provenance());
        let connect = self.pooled_address((Switchboard::connect as *const ()).expose_provenance());
        let [key, slot, line] = [RAX, RCX, RDX].map(Arg::R64);
        let slot_bytes = size_of::<usize>() as u8;
        self.step(Mov_r32_rm32, &[Arg::R32(RAX), high]);
        self.step(Shl_rm64_imm8, &[key, Arg::Imm(32)]);
        self.step(Mov_r32_rm32, &[Arg::R32(RCX), low]);
        self.step(Or_r64_rm64, &[key, slot]);
        self.step(Mov_r64_rm64, &[slot, hash]);
        self.step(Imul_r64_rm64, &[slot, key]);
        self.step(Shr_rm64_imm8, &[slot, Arg::Imm((u64::BITS - Switchboard::HASH_BITS) as i32)]);
        self.step(Mov_r64_rm64, &[line, table]);
        self.step(Lea_r64_m, &[slot, Arg::Mem(RDX, Some((RCX, slot_bytes)), 0)]);

        self.push_step(Step::Label(0));
        self.step(Mov_r64_rm64, &[line, Arg::Mem(RCX, None, 0)]);
        self.step(Test_rm64_r64, &[line, line]);
        self.step(Je_rel32_64, &[Arg::Label(1)]);
        self.step(Cmp_r64_rm64, &[key, Arg::Mem(RDX, None, offset_of!(Line, key) as i32)]);
        self.step(Je_rel32_64, &[Arg::Label(2)]);
        self.step(Lea_r64_m, &[slot, Arg::Mem(RCX, None, slot_bytes.into())]);
        self.step(Jmp_rel32_64, &[Arg::Label(0)]);

        self.push_step(Step::Label(1));
        for (argument, source) in ARGUMENTS.into_iter().zip([own, key, Arg::R64(RBP)]) {
            self.step(Mov_r64_rm64, &[Arg::R64(argument), source]);
        }
        self.step(VEX_Vzeroupper, &[]);
        self.step(Call_rm64, &[connect]);
        self.step(Mov_r64_rm64, &[line, Arg::R64(RAX)]);
        self.step(Test_rm64_r64, &[line, line]);
        self.step(Je_rel32_64, &[Arg::Exit]);
        self.push_step(Step::Label(2));
    }

    pub fn call(&mut self, call: Value, callee: u16) {
        let callee_frame = self.links.frame.callee;
        let (key, parameters) = self.function[call].args.split_at(2);
        self.pass_in_rows(parameters, callee_frame);
        self.find_line(&self.links.callees[usize::from(callee)], key);
        self.step(Lea_r64_m, &[Arg::R64(RBP), frame(callee_frame)]);
        self.step(Call_rm64, &[Arg::Mem(RDX, None, offset_of!(Line, code) as i32)]);
        self.step(Lea_r64_m, &[Arg::R64(RBP), frame(callee_frame.wrapping_neg())]);
        self.commit_clobbering();
        for (row, forms) in (0..).zip(self.wanted_results(call)) {
            let Some(forms) = forms else { continue };
            let result = self.or_new(forms.vector, Class::Vector);
            self.define_from(result, VEX_Vmovaps_ymm_ymmm256, Arg::Ymm, frame(callee_frame + row * ROW_BYTES));
            self.spread_vector(result, forms);
        }
    }
}

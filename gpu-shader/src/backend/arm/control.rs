//! Branches, calls, barriers, and the words with the watchdog.

use super::assembler::{Assembler, FRAME};
use super::lower::Lowerer;
use super::step::{read, write};
use super::{HALF_BYTES, HALVES};
use crate::Pulse;
use crate::backend::native::condition::Condition;
use crate::backend::native::frame::Header;
use crate::backend::native::machine::{Item, VReg};
use crate::backend::native::switchboard::{Line, Switchboard};
use crate::ir::{Odds, Op, Ordering, ROW_BYTES, Signal, Type, Value};
use std::mem::offset_of;

const RESUME: u32 = offset_of!(Header, resume) as u32;
const NEXT: u32 = offset_of!(Header, next) as u32;

/// Goes on with the next subgroup. In its next turn this one resumes here, or else passes the turn on again.
pub fn switch_subgroup(a: &mut Assembler, resumes: bool) {
    if resumes {
        arm!(a; adr x9, >resume);
    } else {
        arm!(a; adr x9, >pass);
    }
    arm!(a; str x9, [X(FRAME), RESUME]; pass: ; ldr X(FRAME), [X(FRAME), NEXT]; ldr x9, [X(FRAME), RESUME]; br x9; resume:);
}

/// Leaves the [`Line`] for the key in `x1` in `x0`. It may change every register but the frame's and the pool's.
fn find_line(a: &mut Assembler, table: u64, switchboard: u64) {
    a.set(9, Switchboard::HASH);
    a.set(10, table);
    // The line is read through its slot, and so after it.
    arm!(a
        ; mul x9, x9, x1
        ; lsr x9, x9, u64::BITS - Switchboard::HASH_BITS
        ; add x10, x10, x9, lsl 3
        ; probe:
        ; ldr x0, [x10], 8
        ; cbz x0, >connect
        ; ldr x9, [x0, offset_of!(Line, key) as u32]
        ; cmp x9, x1
        ; b.ne <probe
        ; b >found
        ; connect:
        ; mov x2, X(FRAME)
    );
    a.set(0, switchboard);
    a.set(9, (Switchboard::connect as *const ()).expose_provenance() as u64);
    arm!(a; blr x9; cmp x0, 0);
    a.branch(Condition::EQUAL, a.exit);
    arm!(a; found:);
}

impl Lowerer<'_> {
    pub fn branch(&mut self, condition: Value, odds: Odds) {
        let comparison = self.test(condition);
        self.emit(comparison.operands.map(read), move |a, [x, y]| comparison.encode(a, x, y));
        self.decide(comparison.condition, Item::If(odds));
    }

    pub fn once(&mut self, flag: u32) {
        let offset = self.links.frame.flags + flag;
        self.emit([], move |a, []| {
            let (base, offset) = a.reach(FRAME, offset, 1);
            arm!(a; ldrb w9, [X(base), offset]; cmp w9, 0);
        });
        self.decide(Condition::EQUAL, Item::Once);
        self.emit([], move |a, []| {
            let (base, offset) = a.reach(FRAME, offset, 1);
            arm!(a; movz w9, 1; strb w9, [X(base), offset]);
        });
    }

    pub fn forget(&mut self, row: u32) {
        let zeros = self.splat(0);
        HALVES.into_iter().for_each(|half| self.store_row(self.links.frame.flags + row * ROW_BYTES, half, zeros));
    }

    pub fn end(&mut self, opener: Op) {
        if opener == (Op::Loop { watched: true }) {
            self.emit([], |a, []| {
                arm!(a; ldr x9, [X(FRAME), offset_of!(Header, stop) as u32]; ldrb w9, [x9]; cmp w9, 0);
                a.branch(Condition::EQUAL.not(), a.exit);
            });
        }
        self.push_item(Item::End);
    }

    pub fn signal(&mut self, signal: Signal) {
        let offset = Pulse::offset_of(signal) as u32;
        self.emit([], move |a, []| {
            arm!(a; ldr x9, [X(FRAME), offset_of!(Header, pulse) as u32]; movz w10, 1; strb w10, [x9, offset]);
        });
    }

    pub fn fence(&mut self, ordering: Ordering) {
        match ordering {
            Ordering::Relaxed => {}
            Ordering::Acquire => self.emit([], |a, []| arm!(a; dmb ishld)),
            _ => self.emit([], |a, []| arm!(a; dmb ish)),
        }
    }

    pub fn barrier(&mut self) {
        self.emit([], |a, []| switch_subgroup(a, true));
        self.clobber();
    }

    pub fn call_host(&mut self, [function, context]: [usize; 2], pointers: &[Value]) {
        let pointers = [pointers[0], pointers[1]].map(|pointer| read(self.scalar(pointer)));
        self.emit(pointers, move |a, [first, second]| {
            arm!(a; mov x9, X(second); mov x1, X(first); mov x2, x9; movz w3, 1);
            a.set(0, context as u64);
            a.set(9, function as u64);
            arm!(a; blr x9);
        });
        self.clobber();
    }

    /// Loads a half of the row that starts `row` bytes into the frame.
    pub fn load_row(&mut self, row: u32, half: usize, result: VReg) {
        self.emit([write(result)], move |a, [result]| {
            a.load(result, HALF_BYTES, FRAME, row + half as u32 * HALF_BYTES)
        });
    }

    pub fn store_row(&mut self, row: u32, half: usize, x: VReg) {
        self.emit([read(x)], move |a, [x]| a.store(x, HALF_BYTES, FRAME, row + half as u32 * HALF_BYTES));
    }

    /// Stores each value in a row of the frame, from `first` on.
    pub fn pass_in_rows(&mut self, values: &[Value], first: u32) {
        for (row, &value) in (first..).step_by(ROW_BYTES as usize).zip(values) {
            if self.function[value].ty == Type::Pointer {
                let pointer = self.scalar(value);
                self.emit([read(pointer)], move |a, [pointer]| a.store_pointer(pointer, FRAME, row));
                continue;
            }
            for half in HALVES {
                let x = self.half(value, half);
                self.store_row(row, half, x);
            }
        }
    }

    /// Takes the results of an instruction from the rows of the frame, from `first` on.
    pub fn take_from_rows(&mut self, value: Value, first: u32) {
        self.provide_results(value, |l, half, results| {
            for (row, result) in (first..).step_by(ROW_BYTES as usize).zip(results) {
                result.inspect(|&result| l.load_row(row, half, result));
            }
        });
    }

    pub fn call(&mut self, call: Value, callee: u16) {
        let callee_frame = self.links.frame.callee;
        let (key, parameters) = self.function[call].args.split_at(2);
        self.pass_in_rows(parameters, callee_frame);
        let switchboard: &Switchboard = &self.links.callees[usize::from(callee)];
        let table = switchboard.table() as u64;
        let switchboard = std::ptr::from_ref(switchboard).expose_provenance() as u64;
        let key = [key[0], key[1]].map(|word| read(self.scalar(word)));
        self.emit(key, move |a, [low, high]| {
            arm!(a; orr x1, X(low), X(high), lsl 32);
            find_line(a, table, switchboard);
            a.add(FRAME, FRAME, callee_frame);
            arm!(a; ldr x9, [x0, offset_of!(Line, code) as u32]; blr x9);
            a.set(9, callee_frame.into());
            arm!(a; sub X(FRAME), X(FRAME), x9);
            a.find_pool();
        });
        self.clobber();
        self.take_from_rows(call, callee_frame);
    }
}

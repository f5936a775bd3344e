//! Unchecked atomics of 32 and 64 bits, as a loop over the lanes of their mask.
//!
//! Each lane has its operand in `x13`, the old number in `x14`, the new one in `x15` and its comparand in `x16`. Numbers of
//! one word are zero-extended.

use super::HALVES;
use super::assembler::Assembler;
use super::lower::Lowerer;
use super::store::{OPERAND_ROWS, RESULT_ROWS};
use crate::ir::{Atomic, AtomicOp, Memory, Ordering, ROW_BYTES, Value};

const DEFAULT_NAN: [u64; 2] = [0xffc0_0000, 0xfff8 << 48];

impl Lowerer<'_> {
    pub fn atomic(&mut self, value: Value, atomic: Atomic) {
        let inst = &self.function[value];
        let words = u32::from(inst.results());
        let is_used = self.wanted_results(value).iter().any(Option::is_some);
        let results = self.links.frame.spills + RESULT_ROWS;
        // A lane outside the mask gets zero.
        for word in (0..words).filter(|_| is_used) {
            let zeros = self.splat(0);
            HALVES.into_iter().for_each(|half| self.store_row(results + word * ROW_BYTES, half, zeros));
        }
        self.each_lane(&inst.args, move |a| {
            let is_wide = words == 2;
            load_operand(a, 13, OPERAND_ROWS, is_wide);
            if atomic.op == AtomicOp::CompareExchange {
                load_operand(a, 16, OPERAND_ROWS + ROW_BYTES, is_wide);
            }
            update(a, atomic, is_wide);
            for word in (0..words).filter(|_| is_used) {
                arm!(a; lsr x15, x14, 32 * word; str w15, [x11, RESULT_ROWS + word * ROW_BYTES]);
            }
        });
        if atomic.ordering == Ordering::Sequential {
            self.fence(atomic.ordering);
        }
        self.take_from_rows(value, results);
    }
}

/// The high word lies two rows after the low one.
fn load_operand(a: &mut Assembler, register: u8, row: u32, is_wide: bool) {
    arm!(a; ldr W(register), [x11, row]);
    if is_wide {
        arm!(a; ldr w15, [x11, row + 2 * ROW_BYTES]; orr X(register), X(register), x15, lsl 32);
    }
}

fn update(a: &mut Assembler, atomic: Atomic, is_wide: bool) {
    let is_shared = atomic.memory == Memory::Shared;
    let is_ordered = atomic.ordering != Ordering::Relaxed;
    // A wild descriptor can give a base that is not aligned, for which an exclusive access would fault.
    match is_wide {
        _ if !is_shared => {}
        true => arm!(a; and x12, x12, !7u64),
        false => arm!(a; and x12, x12, !3u64),
    }
    arm!(a; again:);
    match (is_shared, is_ordered, is_wide) {
        (false, _, false) => arm!(a; ldr w14, [x12]),
        (false, _, true) => arm!(a; ldr x14, [x12]),
        (true, false, false) => arm!(a; ldxr w14, [x12]),
        (true, false, true) => arm!(a; ldxr x14, [x12]),
        (true, true, false) => arm!(a; ldaxr w14, [x12]),
        (true, true, true) => arm!(a; ldaxr x14, [x12]),
    }
    combine(a, atomic.op, is_wide);
    match (is_shared, is_ordered, is_wide) {
        (false, _, false) => arm!(a; str w15, [x12]),
        (false, _, true) => arm!(a; str x15, [x12]),
        (true, false, false) => arm!(a; stxr w17, w15, [x12]; cbnz w17, <again),
        (true, false, true) => arm!(a; stxr w17, x15, [x12]; cbnz w17, <again),
        (true, true, false) => arm!(a; stlxr w17, w15, [x12]; cbnz w17, <again),
        (true, true, true) => arm!(a; stlxr w17, x15, [x12]; cbnz w17, <again),
    }
}

/// What [`AtomicOp::apply`] computes.
fn combine(a: &mut Assembler, op: AtomicOp, is_wide: bool) {
    match (op, is_wide) {
        (AtomicOp::SMin | AtomicOp::SMax, false) => arm!(a; cmp w14, w13),
        (AtomicOp::SMin | AtomicOp::SMax | AtomicOp::UMin | AtomicOp::UMax, _) => arm!(a; cmp x14, x13),
        (AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax, _) => arm!(a; fmov d30, x14; fmov d31, x13),
        _ => {}
    }
    match op {
        AtomicOp::Add => arm!(a; add x15, x14, x13),
        AtomicOp::And => arm!(a; and x15, x14, x13),
        AtomicOp::Or => arm!(a; orr x15, x14, x13),
        AtomicOp::Xor => arm!(a; eor x15, x14, x13),
        AtomicOp::SMin => arm!(a; csel x15, x14, x13, lt),
        AtomicOp::SMax => arm!(a; csel x15, x14, x13, gt),
        AtomicOp::UMin => arm!(a; csel x15, x14, x13, lo),
        AtomicOp::UMax => arm!(a; csel x15, x14, x13, hi),
        AtomicOp::Exchange => arm!(a; mov x15, x13),
        AtomicOp::CompareExchange => arm!(a; cmp x14, x16; csel x15, x13, x14, eq),
        AtomicOp::FAdd => add_floats(a, is_wide),
        AtomicOp::FMin | AtomicOp::FMax => {
            let [lesser, greater] = if op == AtomicOp::FMin { [30, 31] } else { [31, 30] };
            compare_floats(a, lesser, greater, is_wide);
            arm!(a; csel x15, x14, x13, mi);
            compare_floats(a, 31, 31, is_wide);
            arm!(a; csel x15, x14, x15, vs);
        }
    }
}

fn compare_floats(a: &mut Assembler, x: u8, y: u8, is_wide: bool) {
    if is_wide { arm!(a; fcmp D(x), D(y)) } else { arm!(a; fcmp S(x), S(y)) }
}

/// A NaN is the old number or else the operand, made quiet, or else the default one of x86.
fn add_floats(a: &mut Assembler, is_wide: bool) {
    let default_nan = DEFAULT_NAN[usize::from(is_wide)];
    a.set(16, default_nan);
    a.set(17, 1 << default_nan.trailing_zeros());
    for (float, bits) in [(31, 13), (30, 14)] {
        compare_floats(a, float, float, is_wide);
        arm!(a; orr x15, X(bits), x17; csel x16, x15, x16, vs);
    }
    if is_wide {
        arm!(a; fadd d30, d30, d31);
    } else {
        arm!(a; fadd s30, s30, s31);
    }
    compare_floats(a, 30, 30, is_wide);
    arm!(a; fmov x15, d30; csel x15, x16, x15, vs);
}

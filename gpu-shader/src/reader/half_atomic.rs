//! Atomics on 16-bit floats, which no CPU has. The word around the half is exchanged until nothing has come between.

use super::layout::Layout;
use crate::ir::{Address, AtomicOp, Builder, Op, Ordering, Value};
use crate::math::{Algebra, Number};

fn apply(b: &Builder, op: AtomicOp, old: Value, operand: Value) -> Value {
    let [x, y] = [old, operand].map(Number::Word);
    match op {
        AtomicOp::FAdd => b.fadd(old, operand),
        AtomicOp::FMin => Algebra::new(b).min_number(x, y).low(),
        AtomicOp::FMax => Algebra::new(b).max_number(x, y).low(),
        _ => operand,
    }
}

/// The atomic in the lanes of `mask`. It gives the old value.
pub(super) fn emit(
    b: &Builder,
    (op, ordering): (AtomicOp, Ordering),
    (at, layout): (Address, Layout),
    mask: Value,
    operand: Value,
) -> Value {
    // Memory with no layout holds each half as a float of its own.
    let shift = matches!(layout, Layout::Explicit { .. }).then(|| b.shl(b.and(at.offset, 2), 3));
    let decode = |word: Value| shift.map_or(word, |shift| b.half_to_float(b.shr(word, shift)));
    let replace = |word: Value, x: Value| match shift {
        Some(shift) => b.or(b.and(word, b.not(b.shl(0xffff, shift))), b.shl(b.float_to_half(x), shift)),
        None => b.round_to_half(x),
    };
    // The other half of the word may lie past the limit. It is padding or a neighbour, and keeps its bits.
    let whole_word = Address { limit: b.iadd(at.limit, 2), ..at };
    let waiting = b.var(b.and(mask, b.fits(at, 2)));
    let seen = b.var(0);
    let result = b.var(0);
    b.scope(|exit| {
        b.emit(Op::Loop { watched: false }, &[]);
        let lanes = b.get(waiting);
        let expected = b.get(seen);
        let old = decode(expected);
        let replaced = replace(expected, apply(b, op, old, operand));
        let found = b.atomic(AtomicOp::CompareExchange, ordering, whole_word, lanes, [&[replaced], &[expected]])[0];
        b.set(result, b.select(lanes, old, b.get(result)));
        b.set(seen, found);
        let others = b.and_not(b.ieq(found, expected), lanes);
        b.break_if(b.none(others), exit);
        b.set(waiting, others);
        b.emit(Op::End, &[]);
    });
    b.get(result)
}

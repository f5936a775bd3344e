//! Turns the stores in which neighbouring lanes write neighbouring bytes, shorts or pairs into stores of words, which
//! the back end makes a row at a time rather than lane by lane.

use crate::ir::{Address, Builder, Function, Inst, LANES, Op, TRUE, Value};
use crate::passes::{Copier, Uniformity, optimize_shader};

/// Takes a resolved kernel.
pub(super) fn coalesce(function: Function) -> Function {
    if !function.insts.iter().any(|inst| contiguous_bytes(&function, inst).is_some()) {
        return function;
    }
    let (b, old) = (Builder::new(), optimize_shader(&function));
    let (mut copier, uniformity) = (Copier::new(&b, &old), Uniformity::of(&old));
    for (value, inst) in old.iter() {
        let is_affine = |_: &u32| old.split_constant(inst.args[1]).0.is_none_or(|rest| !uniformity.is_varying(rest));
        let (Op::Store { memory, .. }, Some(bytes)) = (inst.op, contiguous_bytes(&old, inst).filter(is_affine)) else {
            copier.copy(value, inst);
            continue;
        };
        let args = copier.args(inst);
        let at = Address { base: args[0], offset: args[1], limit: args[2], memory };
        match args[4..] {
            [low, high] => store_pairs(&b, at, args[3], [low, high]),
            _ => store_narrow(&b, at, bytes, args[3], args[4]),
        }
    }
    b.finish()
}

/// The size of a store other than of words, if that is also the constant step between its lanes.
fn contiguous_bytes(function: &Function, inst: &Inst) -> Option<u32> {
    let Op::Store { bytes: bytes @ (1 | 2 | 8), .. } = inst.op else { return None };
    let lanes = function.split_constant(inst.args[1]).1;
    lanes.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == bytes.into()).then_some(bytes.into())
}

fn store_pairs(b: &Builder, at: Address, mask: Value, [low, high]: [Value; 2]) {
    for first in [0, LANES as u32 / 2] {
        let spread = |x| b.permute(x, b.lanes(|lane| first + lane / 2));
        let words = b.select(b.lanes(|lane| lane << 31), spread(high), spread(low));
        let offset = b.iadd(at.offset, b.lanes(|lane| (8 * first).wrapping_sub(4 * lane)));
        b.store(Address { offset, ..at }, 4, spread(mask), &[words]);
    }
}

/// The first lane stores for all, if all store and are in range.
fn store_narrow(b: &Builder, at: Address, bytes: u32, mask: Value, x: Value) {
    let lanes_each = 4 / bytes;
    let fits = b.ult(at.offset, b.smax(b.isub(at.limit, bytes - 1), 0));
    let whole = || {
        let placed = b.shl(b.and(x, (1u32 << (8 * bytes)) - 1), b.lanes(|lane| lane % lanes_each * 8 * bytes));
        let joined =
            (1..=lanes_each / 2).fold(placed, |x, distance| b.or(x, b.permute(x, b.lanes(|lane| lane ^ distance))));
        let words: Vec<Value> = (0..2 * bytes).map(|word| b.permute(joined, word * lanes_each)).collect();
        b.store(at, LANES as u32 * bytes, b.lanes(|lane| if lane == 0 { TRUE } else { 0 }), &words);
        []
    };
    let each = || -> [Value; 0] {
        b.store(at, bytes, mask, &[x]);
        []
    };
    b.branch(b.all(b.and(mask, fits)), whole, each);
}

//! Replaces each `Op::Saturate` by a minimum that leaves an affine index affine, so that it keeps its single check.

use super::copier::rewrite;
use crate::ir::{Function, LANES, Op};

pub fn lower_saturation(old: &Function) -> Option<Function> {
    if !old.has(|op| matches!(op, Op::Saturate(_))) {
        return None;
    }
    Some(rewrite(old, |copier, at, inst| {
        let Op::Saturate(max) = inst.op else { return copier.copy(at, inst) };
        let b = copier.b;
        let lanes = old.split_constant(inst.args[0]).1;
        let highest = lanes.into_iter().max_by_key(|&lane| lane as i32).unwrap_or(0);
        let below = lanes.map(|lane| highest.wrapping_sub(lane));
        // The highest lane is negative only if all are, and all are too large if it is far enough past `max`.
        let (below, slack) = if below.iter().all(|&x| x <= max / 8) { (below, max / 8) } else { ([0; LANES], 0) };
        let index = copier.value(inst.args[0]);
        copier.replace(at, b.isub(b.umin(b.iadd(index, below), max + slack), below));
    }))
}

//! Replaces each `Op::Saturate` by a minimum that leaves an affine index affine, so that it keeps its single check.

use super::Copier;
use crate::ir::{Builder, Function, LANES, Op};

/// Gives nothing if there is none. The result needs `simplify`.
pub fn lower_saturation(old: &Function) -> Option<Function> {
    let b = old.insts.iter().any(|inst| matches!(inst.op, Op::Saturate(_))).then(Builder::new)?;
    let mut copier = Copier::new(&b, old);
    for (at, inst) in old.iter() {
        let Op::Saturate(max) = inst.op else {
            copier.copy(at, inst);
            continue;
        };
        let (index, lanes) = (copier.value(inst.args[0]), old.split_constant(inst.args[0]).1);
        let highest = lanes.into_iter().max_by_key(|&lane| lane as i32).unwrap_or(0);
        let below =
            Some(lanes.map(|lane| highest.wrapping_sub(lane))).filter(|below| below.iter().all(|&x| x <= max / 8));
        // The highest lane is negative only if all are, and all are too large if it is far enough past `max`.
        let (below, slack) = below.map_or(([0; LANES], 0), |below| (below, max / 8));
        copier.replace(at, b.isub(b.umin(b.iadd(index, below), max + slack), below));
    }
    Some(b.finish())
}

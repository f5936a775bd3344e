//! Drops each read of another lane from a value that is uniform anyway.
//!
//! That dissolves the loop of `Builder::for_each_distinct`, so an access through a uniform descriptor index costs
//! what any other does. So do the tests for neighbouring texels, where the coordinates are affine.

use super::copier::rewrite;
use super::uniformity::Uniformity;
use crate::ir::{Function, Inst, Op};

/// Before linking, it also keeps such a shader from counting as one whose quads affect each other.
pub fn drop_uniform_reads(old: &Function) -> Option<Function> {
    let uniformity = old.has(|op| op == Op::Permute).then(|| Uniformity::of(old))?;
    let is_needless = |inst: &Inst| inst.op == Op::Permute && !uniformity.is_varying(inst.args[0]);
    old.insts.iter().find(|inst| is_needless(inst))?;
    Some(rewrite(old, |copier, at, inst| match is_needless(inst) {
        true => copier.replace(at, copier.value(inst.args[0])),
        false => copier.copy(at, inst),
    }))
}

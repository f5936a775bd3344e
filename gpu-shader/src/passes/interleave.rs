//! Runs the two subgroups of a wide batch through one routine, instruction by instruction.
//!
//! A shader is mostly one long chain of dependent operations, longer than the CPU looks ahead, so a single subgroup
//! leaves the vector units idle. The two share control flow: a branch on "any lane" or "all lanes" asks both.

use super::copier::Copier;
use super::uniformity::Uniformity;
use crate::ir::{Binary, Builder, Function, Op, Value};

/// Takes a predicated function. `Op::Batch` tells the copies apart. No other use of a `Ballot`, no
/// `FirstLane` and no private memory may depend on it.
pub fn interleave(old: &Function) -> Option<Function> {
    let uniformity = old.has(|op| op == Op::Batch).then(|| Uniformity::of(old))?;
    let b = Builder::replacing(old);
    let mut copies = [Copier::in_place(&b, old), Copier::new(&b, old)];
    let mut is_shared = vec![false; old.var_types.len()];
    for (at, inst) in old.iter() {
        if let Op::Get(var) = inst.op {
            is_shared[var.index()] = !uniformity.is_varying(at);
        }
    }
    for (at, inst) in old.iter() {
        let shared = match inst.op {
            Op::Binary(Binary::IEq) if old[inst.args[0]].op == Op::Ballot => {
                let [first, second] = copies.each_ref().map(|copy| copy.value(old[inst.args[0]].args[0]));
                if old.constant(inst.args[1]) == Some(0) {
                    b.none(b.or(first, second))
                } else {
                    b.all(b.and(first, second))
                }
            }
            Op::Get(var) | Op::Set(var) if is_shared[var.index()] => copy_once(&mut copies[0], old, at),
            op if op.is_control() || matches!(op, Op::Barrier | Op::Signal(_)) => copy_once(&mut copies[0], old, at),
            Op::Batch => {
                (0..).zip(&mut copies).for_each(|(batch, copy)| copy.replace(at, b.word(batch)));
                continue;
            }
            _ => {
                copies.iter_mut().for_each(|copy| copy.copy(at, inst));
                continue;
            }
        };
        copies.iter_mut().for_each(|copy| copy.replace(at, shared));
    }
    Some(b.finish())
}

fn copy_once(copier: &mut Copier, old: &Function, at: Value) -> Value {
    copier.copy(at, &old[at]);
    copier.value(at)
}

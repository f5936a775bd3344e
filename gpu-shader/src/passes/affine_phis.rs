//! Takes the constant lanes out of a loop's counter, as in `for (i = own; i < n; i += size)`.
//!
//! The rest of such a counter is often uniform. An address made from it is then affine, and takes one check and one
//! vector access.

use super::copier::rewrite;
use super::structure::Phis;
use crate::ir::{Binary, Function, LANES, Lanes, Op, Value, Var};

/// How many sums may lie between a counter and its next value.
const MAX_STEPS: u32 = 4;

/// Whether `value` is `counter` plus or minus other things.
fn steps_from(function: &Function, value: Value, counter: Var, depth: u32) -> bool {
    let inst = &function[value];
    let from = |position: usize| depth > 0 && steps_from(function, inst.args[position], counter, depth - 1);
    match inst.op {
        Op::Get(var) => var == counter,
        Op::Binary(Binary::IAdd) => from(0) || from(1),
        Op::Binary(Binary::ISub) => from(0),
        _ => false,
    }
}

pub fn split_affine_phis(old: &Function) -> Option<Function> {
    let phis = old.has(Op::is_loop).then(|| Phis::of(old))?;
    let lanes_of = |var: usize| {
        let &[entry, back_edge] = &phis.sets[var][..] else { return None };
        let lanes = old.split_constant(old[entry].args[0]).1;
        let counts =
            old[phis.joins[var]].op.is_loop() && steps_from(old, old[back_edge].args[0], Var(var as u32), MAX_STEPS);
        (counts && lanes != [lanes[0]; LANES]).then_some(lanes)
    };
    let split: Vec<Option<Lanes>> = (0..old.var_types.len()).map(lanes_of).collect();
    split.iter().flatten().next()?;
    Some(rewrite(old, |copier, at, inst| {
        let b = copier.b;
        match inst.op {
            Op::Set(var) if split[var.index()].is_some() => {
                b.set(var, b.isub(copier.value(inst.args[0]), split[var.index()].unwrap_or_default()));
            }
            Op::Get(var) => copier.replace(at, b.iadd(b.get(var), split[var.index()].unwrap_or_default())),
            _ => copier.copy(at, inst),
        }
    }))
}

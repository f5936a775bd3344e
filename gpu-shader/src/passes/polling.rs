//! Finds whether a function may wait for what another invocation writes.

use super::structure::Phis;
use crate::ir::{Function, Op, StageOp, Value};
use smallvec::SmallVec;

/// Whether what a loop reads from memory that may change can steer a loop. It takes a function in phi form.
pub fn polls(function: &Function) -> bool {
    let partners = function.partners();
    let phis = Phis::of(function);
    let mut users = vec![SmallVec::<[Value; 2]>::new(); function.insts.len()];
    let mut is_in_loop = vec![false; function.insts.len()];
    let mut end_of_loops = 0;
    let mut work = Vec::new();
    for (at, inst) in function.iter() {
        if inst.op.is_loop() {
            end_of_loops = end_of_loops.max(partners[at.index()]);
        }
        is_in_loop[at.index()] = at.0 < end_of_loops;
        let sets = if let Op::Get(var) = inst.op { phis.sets[var.index()].as_slice() } else { &[] };
        inst.args.iter().chain(sets).for_each(|source| users[source.index()].push(at));
        match inst.op {
            _ if !is_in_loop[at.index()] || inst.op.is_pure() => {}
            Op::Host(_) => return true,
            Op::Load { .. } | Op::Atomic(_) | Op::Stage(StageOp::Image(_)) => work.push(at),
            _ => {}
        }
    }
    while let Some(at) = work.pop() {
        match function[at].op {
            Op::If(_) if is_in_loop[at.index()] => return true,
            // What an array holds is not followed. What is stored elsewhere comes back through a load.
            Op::WriteLocal(_) => return true,
            _ => work.extend(std::mem::take(&mut users[at.index()])),
        }
    }
    false
}

//! Finds the values that may differ between lanes, and the constructs in which lanes may part.
//!
//! A uniform value is the same in all eight lanes, inactive ones too. The other classes need no analysis: a value that
//! holds for a whole draw is hoisted out of the routine's loops, and the builder shapes an affine one as
//! `uniform + lanes`.

use super::Phis;
use crate::ir::{Function, Op, Value};
use smallvec::SmallVec;

pub struct Uniformity(Vec<bool>);

impl Uniformity {
    /// Analyses a linked function in phi form.
    pub fn of(function: &Function) -> Self {
        let dependents = dependents(function);
        let mut varying = vec![false; function.insts.len()];
        let is_source =
            |op| matches!(op, Op::Lanes(_) | Op::Active | Op::Atomic(..) | Op::LoadHalves(_) | Op::Double(_));
        let mut work: Vec<Value> = function.iter().filter(|(_, inst)| is_source(inst.op)).map(|(at, _)| at).collect();
        while let Some(at) = work.pop() {
            let inst = &function[at];
            let varies = inst.op != Op::Permute || inst.args.iter().all(|arg| varying[arg.index()]);
            if varies && !std::mem::replace(&mut varying[at.index()], true) {
                work.extend_from_slice(&dependents[at.index()]);
            }
        }
        Self(varying)
    }

    /// For a value, whether lanes may hold different words. For an `If` or a `Scope`, whether they may take different
    /// edges to its `End`, or the same edge at different times.
    pub fn is_varying(&self, value: Value) -> bool {
        self.0[value.index()]
    }
}

/// For each instruction, those that vary if it does.
fn dependents(function: &Function) -> Vec<SmallVec<[Value; 4]>> {
    let phis = Phis::of(function);
    let mut dependents = vec![SmallVec::new(); function.insts.len()];
    let mut open: Vec<Value> = Vec::new();
    for (at, inst) in function.iter() {
        if !matches!(inst.op, Op::Ballot | Op::FirstLane) {
            inst.args.iter().for_each(|arg| dependents[arg.index()].push(at));
        }
        match inst.op {
            op if op.opens() => open.push(at),
            Op::End => _ = open.pop(),
            Op::Break(label) => {
                let between = open.iter().rev().take_while(|&&opener| opener != label);
                between.for_each(|opener| dependents[opener.index()].push(label));
            }
            Op::Get(var) => {
                let (sets, join) = (&phis.sets[var.index()], phis.joins[var.index()]);
                sets.iter().for_each(|set| dependents[set.index()].push(at));
                if function[join].op == Op::Scope || sets.len() > 1 {
                    dependents[join.index()].push(at);
                }
            }
            _ => {}
        }
    }
    dependents
}

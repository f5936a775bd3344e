//! Finds the values that may differ between lanes, and the constructs in which lanes may part.
//!
//! A uniform value is the same in all lanes, inactive ones too. The builder shapes an affine one as `uniform + lanes`,
//! and `rates` finds how often either changes.

use super::structure::{Phis, escapes};
use crate::ir::{Function, Op, StageOp, Value};
use smallvec::SmallVec;

/// Whether a request of a shader has one answer for a whole draw or dispatch, if its arguments do.
fn is_of_draw(op: StageOp) -> bool {
    use StageOp::*;
    matches!(op, Descriptor(_) | Buffer(_) | BufferSize(_) | Texture(_) | Environment | LastDescriptor(_))
        || matches!(op, PushConstants | Builtin(crate::ir::Builtin::DrawIndex))
}

/// What tells the subgroups of a batch apart counts too, since they share their branches.
fn is_source(op: Op) -> bool {
    matches!(op, Op::Lanes(_) | Op::Active | Op::Atomic(_) | Op::LoadHalves(_) | Op::ReadLocal(_))
        || matches!(op, Op::Call { .. } | Op::Parameter(_) | Op::Batch)
        || matches!(op, Op::Stage(request) if !is_of_draw(request))
}

pub struct Uniformity(Vec<bool>);

impl Uniformity {
    /// Analyses a function in phi form.
    pub fn of(function: &Function) -> Self {
        let dependents = dependents(function);
        let mut varying = vec![false; function.insts.len()];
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

    /// Whether the base of an access may differ between lanes.
    pub fn is_scattered(&self, function: &Function, base: Value) -> bool {
        function[base].op == Op::Pointer && self.is_varying(base)
    }
}

/// For each instruction, those that vary if it does.
fn dependents(function: &Function) -> Vec<SmallVec<[Value; 4]>> {
    let phis = Phis::of(function);
    let mut dependents = vec![SmallVec::new(); function.insts.len()];
    for (construct, label) in escapes(function) {
        dependents[construct.index()].push(label);
    }
    for (at, inst) in function.iter() {
        if !matches!(inst.op, Op::Ballot | Op::FirstLane) {
            inst.args.iter().for_each(|arg| dependents[arg.index()].push(at));
        }
        if let Op::Get(var) = inst.op {
            let sets = &phis.sets[var.index()];
            let join = phis.joins[var.index()];
            sets.iter().for_each(|set| dependents[set.index()].push(at));
            if function[join].op == Op::Scope || sets.len() > 1 {
                dependents[join.index()].push(at);
            }
        }
    }
    dependents
}

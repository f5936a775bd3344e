//! Moves pure instructions to where they run least: out of loops, and into the branch that needs them.

use super::{reorder, sides};
use crate::ir::{Function, Memory, Op, Value};

fn is_movable(op: Op) -> bool {
    op.is_pure()
        && !op.is_constant()
        && !matches!(op, Op::Load { memory: Memory::Guarded, .. } | Op::LoadHalves(Memory::Guarded))
}

/// Keeps the order among instructions that go before the same anchor.
fn arrange(function: &Function, anchors: &[Value]) -> Function {
    let mut order: Vec<Value> = function.iter().map(|(at, _)| at).collect();
    order.sort_by_key(|&at| (anchors[at.index()], anchors[at.index()] == at));
    reorder(function, order.into_iter())
}

/// Puts each instruction before the outermost loop in which its arguments do not change.
pub fn hoist(function: &Function) -> Function {
    let partners = function.partners();
    let mut anchors: Vec<Value> = Vec::with_capacity(function.insts.len());
    let mut loops: Vec<Value> = Vec::new();
    for (at, inst) in function.iter() {
        let newest = inst.args.iter().map(|arg| anchors[arg.index()]).max().unwrap_or_default();
        let outermost = loops.get(loops.partition_point(|&start| start < newest));
        anchors.push(outermost.copied().filter(|_| is_movable(inst.op)).unwrap_or(at));
        match inst.op {
            Op::Loop { .. } => loops.push(at),
            Op::End if loops.last() == Some(&Value(partners[at.index()])) => _ = loops.pop(),
            _ => {}
        }
    }
    arrange(function, &anchors)
}

/// Puts each instruction whose uses all lie in one side of an `If` at the start of that side.
pub fn sink(function: &Function) -> Function {
    let (sides, count) = (sides(function), function.insts.len());
    let mut side_ends = vec![Value::default(); count];
    for (at, _) in function.iter() {
        // An `Else` or `End` stands outside the side that it ends, so a side's last instruction may be either.
        sides[at.index()].into_iter().for_each(|side| side_ends[side.index()] = at);
    }
    let mut anchors: Vec<Value> = function.iter().map(|(at, _)| at).collect();
    let mut uses: Vec<Option<(Value, Value)>> = vec![None; count];
    for (at, inst) in function.iter().rev() {
        if let Some((first, last)) = uses[at.index()].filter(|_| is_movable(inst.op)) {
            let (mut side, mut best) = (sides[first.index()], None);
            while let Some(start) = side.filter(|&start| start > at) {
                best = match function[start].op {
                    Op::Loop { .. } => None,
                    Op::If | Op::Else if last <= side_ends[start.index()] => best.or(Some(Value(start.0 + 1))),
                    _ => best,
                };
                side = sides[start.index()];
            }
            anchors[at.index()] = best.unwrap_or(at);
        }
        let place = anchors[at.index()];
        for arg in &inst.args {
            let (first, last) = uses[arg.index()].unwrap_or((place, place));
            uses[arg.index()] = Some((first.min(place), last.max(place)));
        }
    }
    arrange(function, &anchors)
}

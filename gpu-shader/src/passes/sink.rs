//! Puts each pure instruction whose uses all lie in one side of an `If` at the start of that side.

use super::rates::is_movable;
use super::structure::{move_to_anchors, sides};
use crate::ir::{Function, Op, Value};

/// An instruction stays where it is if its first use lies deeper than this, so that deep nests take linear time.
const MAX_DEPTH: usize = 32;

pub fn sink(function: &Function) -> Option<Function> {
    let sides = sides(function);
    let mut side_ends = vec![Value::default(); function.insts.len()];
    for (at, _) in function.iter() {
        // An `Else` or `End` stands outside the side that it ends, so a side's last instruction may be either.
        if let Some(side) = sides[at.index()] {
            side_ends[side.index()] = at;
        }
    }
    let best_place = |at: Value, first_use: Value, last_use: Value| {
        let around_first_use = std::iter::successors(sides[first_use.index()], |side| sides[side.index()]);
        let mut best = None;
        for (depth, start) in around_first_use.take_while(|&start| start > at).enumerate() {
            best = match function[start].op {
                _ if depth == MAX_DEPTH => return None,
                Op::Loop { .. } => None,
                Op::If(_) | Op::Else if last_use <= side_ends[start.index()] => best.or(Some(Value(start.0 + 1))),
                _ => best,
            };
        }
        best
    };
    let mut anchors: Vec<Value> = function.iter().map(|(at, _)| at).collect();
    // The first and the last use of each value. The first lies after the last until there is one.
    let mut uses = vec![(Value(u32::MAX), Value(0)); function.insts.len()];
    for (at, inst) in function.iter().rev() {
        let (first, last) = uses[at.index()];
        if first <= last && is_movable(inst.op) {
            anchors[at.index()] = best_place(at, first, last).unwrap_or(at);
        }
        let place = anchors[at.index()];
        for arg in &inst.args {
            let (first, last) = uses[arg.index()];
            uses[arg.index()] = (first.min(place), last.max(place));
        }
    }
    move_to_anchors(function, &anchors)
}

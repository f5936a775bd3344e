//! Puts each pure instruction before the outermost loop in which it does not change, but never outside its zone.

use super::rates::{CALL, for_each_movable};
use super::structure::move_to_anchors;
use crate::ir::{Function, Value};

pub fn hoist(function: &Function) -> Option<Function> {
    let mut anchors: Vec<Value> = function.iter().map(|(at, _)| at).collect();
    for_each_movable(function, |at, standing| {
        let depth = standing.rate.max(standing.zone.depth);
        anchors[at.index()] = standing.loops.get((depth - CALL) as usize).copied().unwrap_or(at);
    });
    move_to_anchors(function, &anchors)
}

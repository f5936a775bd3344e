//! Drops what no effect depends on, and moves the constants to the front.
//!
//! Loops always stay: one that never ends must reach the watchdog rather than vanish.

use super::structure::{Phis, Piece, assemble, sides};
use crate::ir::{Function, Op, Value};

pub fn remove_dead_code(function: &Function) -> Function {
    let sides = sides(function);
    let partners = function.partners();
    let phis = Phis::of(function);
    let mut live = vec![false; function.insts.len()];
    let is_root = |op: Op| op.has_effect() || matches!(op, Op::Loop { .. } | Op::Break(_));
    let mut work: Vec<Value> = function.iter().filter(|(_, inst)| is_root(inst.op)).map(|(at, _)| at).collect();
    while let Some(at) = work.pop() {
        if std::mem::replace(&mut live[at.index()], true) {
            continue;
        }
        let inst = &function[at];
        work.extend_from_slice(&inst.args);
        match inst.op {
            op if op.is_constant() => continue,
            op if op.opens() => live[partners[at.index()] as usize] = true,
            Op::Else => work.push(Value(partners[partners[at.index()] as usize])),
            Op::Get(var) => work.extend_from_slice(&phis.sets[var.index()]),
            _ => {}
        }
        work.extend(sides[at.index()]);
    }
    let kept = |constant: bool| {
        let live = &live;
        function
            .iter()
            .filter(move |(at, inst)| live[at.index()] && inst.op.is_constant() == constant)
            .map(|(at, _)| at)
    };
    assemble(function, kept(true).chain(kept(false)).map(Piece::Old))
}

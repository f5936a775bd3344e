//! Drops what no effect depends on, and moves the constants to the front.
//!
//! Loops always stay: one that never ends must reach the watchdog rather than vanish.

use super::structure::{Phis, renumber, sides};
use crate::ir::{Function, Op, Value};

fn find_live(function: &Function) -> Vec<bool> {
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
    live
}

/// It works in place, since a copy of a function takes longer to get its pages than to fill.
pub fn remove_dead_code(mut function: Function) -> Function {
    let live = find_live(&function);
    let mut moved = vec![Value::default(); live.len()];
    let mut constants = Vec::new();
    for (at, inst) in function.iter().filter(|(at, inst)| live[at.index()] && inst.op.is_constant()) {
        moved[at.index()] = Value(constants.len() as u32);
        constants.push(inst.clone());
    }
    let mut next = constants.len() as u32;
    let mut positions = 0..;
    function.insts.retain_mut(|inst| {
        let at = positions.next().expect("the range has no end");
        let stays = live[at] && !inst.op.is_constant();
        if stays {
            renumber(inst, &moved);
            moved[at] = Value(next);
            next += 1;
        }
        stays
    });
    function.insts.splice(..0, constants);
    function
}

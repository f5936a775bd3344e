//! Unrolls the loops whose few trips are known, inner ones first. Unrolled, their indices fold and their checks go.

use super::simplify::simplify_unrolling;
use super::structure::Phis;
use crate::ir::{Function, Inst, LANES, Op, StageOp, TRUE, Value};

/// Each round unrolls one level of a nest.
const MAX_ROUNDS: usize = 6;
const MAX_TRIPS: usize = 32;
/// The most instructions that one loop may become.
const LOOP_BUDGET: usize = 1200;
/// The most for a loop that indexes a local array, which may then need no memory.
const INDEXING_LOOP_BUDGET: usize = 4000;
/// Nothing unrolls in a function that has grown to this.
const FUNCTION_BUDGET: usize = 12_000;
/// About what an image instruction expands to.
const IMAGE_COST: usize = 100;

/// About how many instructions these become.
pub fn cost(insts: &[Inst]) -> usize {
    let cost = |op| if matches!(op, Op::Stage(StageOp::Image(_))) { IMAGE_COST } else { 1 };
    insts.iter().map(|inst| cost(inst.op)).sum()
}

/// The word of `value` while the loop's phis have the words in `known`.
fn evaluate(function: &Function, value: Value, known: &[(Value, u32)], depth: u32) -> Option<u32> {
    let inst = &function[value];
    let arg = |i: usize| Some([evaluate(function, inst.args[i], known, depth.checked_sub(1)?)?; LANES]);
    match inst.op {
        Op::Const(word) => Some(word),
        Op::Get(_) => known.iter().find(|(phi, _)| *phi == value).map(|&(_, word)| word),
        Op::Unary(op) => Some(op.eval(&arg(0)?)[0]),
        Op::Binary(op) => Some(op.eval(&arg(0)?, &arg(1)?)[0]),
        _ => None,
    }
}

/// The conditions that every trip tests, each with the truth value on which it leaves the loop at once.
fn exits(function: &Function, partners: &[u32], start: usize) -> Vec<(Value, bool)> {
    let leaves = |side: usize| {
        let first_control = function.insts[side + 1..].iter().find(|inst| inst.op.is_control());
        first_control.is_some_and(|inst| matches!(inst.op, Op::Break(label) if label.index() < start))
    };
    let mut exits = Vec::new();
    let mut at = start + 1;
    while at < partners[start] as usize {
        let inst = &function.insts[at];
        if inst.op.is_if() {
            let next =
                (at + 1..).find(|&i| function.insts[i].op.is_control()).filter(|&i| function.insts[i].op == Op::Else);
            exits.extend(leaves(at).then_some((inst.args[0], true)));
            exits.extend(next.is_some_and(leaves).then_some((inst.args[0], false)));
        }
        at = 1 + if inst.op.opens() { partners[at] as usize } else { at };
    }
    exits
}

fn trips(function: &Function, phis: &Phis, partners: &[u32], start: usize) -> Option<usize> {
    let exits = exits(function, partners, start);
    let incoming = |phi: Value, edge: usize| match function[phi].op {
        Op::Get(var) => phis.sets[var.index()].get(edge).map(|&set| function[set].args[0]),
        _ => None,
    };
    let header = (start as u32 + 1..).map(Value).map_while(|phi| Some((phi, incoming(phi, 0)?)));
    let counters = header.filter_map(|(phi, first)| Some((phi, function.constant(first)?)));
    let mut known: Vec<_> = counters.take(64).collect();
    for trip in 0..=MAX_TRIPS {
        let word = |value| evaluate(function, value, &known, 6);
        if exits.iter().any(|&(condition, leaves_on)| word(condition).is_some_and(|c| (c == TRUE) == leaves_on)) {
            return Some(trip.max(1));
        }
        known = known.iter().filter_map(|&(phi, _)| Some((phi, word(incoming(phi, 1)?)?))).collect();
    }
    None
}

/// The `Loop` instructions that are worth unrolling now, in order.
fn choose_loops(function: &Function) -> Vec<Value> {
    let partners = function.partners();
    let phis = Phis::of(function);
    let indexes = |inst: &Inst| {
        matches!(inst.op, Op::ReadLocal(_) | Op::WriteLocal(_)) && function.constant(inst.args[0]).is_none()
    };
    let mut size = cost(&function.insts);
    let mut chosen = Vec::new();
    for (start, _) in function.iter().rev().filter(|(_, inst)| inst.op.is_loop()) {
        let end = partners[start.index()] as usize;
        let body = &function.insts[start.index() + 1..end];
        let holds_chosen = chosen.last().is_some_and(|inner: &Value| inner.index() < end);
        if holds_chosen || body.len() > INDEXING_LOOP_BUDGET || body.iter().any(|inst| inst.op == Op::Barrier) {
            continue;
        }
        let Some(trips) = trips(function, &phis, &partners, start.index()) else { continue };
        let budget = match body.iter().any(indexes) {
            true => INDEXING_LOOP_BUDGET,
            // An atomic takes long to compile, and dwarfs the loop around it when it runs.
            false if body.iter().any(|inst| matches!(inst.op, Op::Atomic(_))) => continue,
            false => LOOP_BUDGET,
        };
        let unrolled = trips * cost(body);
        if unrolled <= budget && size + unrolled <= FUNCTION_BUDGET {
            size += unrolled;
            chosen.push(start);
        }
    }
    chosen.reverse();
    chosen
}

pub fn unroll(old: &Function) -> Option<Function> {
    let mut latest: Option<Function> = None;
    for _ in 0..MAX_ROUNDS {
        let function = latest.as_ref().unwrap_or(old);
        let loops = if function.has(Op::is_loop) { choose_loops(function) } else { Vec::new() };
        if loops.is_empty() {
            break;
        }
        latest = Some(simplify_unrolling(function, &loops));
    }
    latest
}

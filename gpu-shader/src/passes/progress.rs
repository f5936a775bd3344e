//! Adds the signals by which the watchdog tells long work from an endless loop.
//!
//! A batch that ends is progress beyond doubt. Two kinds of loop run long only because one thread does what a GPU
//! would share out, and so each of their trips counts as an advance:
//!
//! - A loop is *fed* if an atomic decides when it ends, as when persistent threads take items from a queue. It
//!   advances when that atomic changes memory, which a wait for a lock never does.
//! - A loop is *counted* if it steps an integer toward a bound. With a barrier inside, it holds back the end of every
//!   batch of its workgroup.
//!
//! Inside a loop of any other kind nothing is an advance, since that loop may never end.

use super::copier::Copier;
use super::structure::{Phis, escapes, sides};
use crate::ir::{Atomic, AtomicOp, Binary, Builder, Function, Inst, Memory, Op, Signal, TRUE, Value};
use rustc_hash::FxHashMap;

/// Takes a linked function.
pub fn signal_progress(old: &Function) -> Option<Function> {
    let b = old.has(|op| op == Op::Loop { watched: true }).then(|| Builder::replacing(old))?;
    let loops = Loops::of(old);
    let mut copier = Copier::in_place(&b, old);
    let mut open: Vec<OpenLoop> = Vec::new();
    let partners = old.partners();
    for (at, inst) in old.iter() {
        if inst.op == Op::End && open.last().is_some_and(|innermost| innermost.start.0 == partners[at.index()]) {
            let closed = open.pop().expect("a loop is open");
            closed.signal(&b, &copier, &loops);
            if let Some(outer) = open.last_mut() {
                outer.holds_watched |= closed.holds_watched;
                outer.holds_barrier |= closed.holds_barrier;
            }
        }
        copier.copy(at, inst);
        match (inst.op, open.last_mut()) {
            (Op::Loop { watched }, outer) => {
                let is_sure_to_end = !watched || loops.is_fed(at) || loops.steps.contains_key(&at);
                let inner = OpenLoop {
                    start: at,
                    is_in_shader: watched || outer.as_ref().is_some_and(|outer| outer.is_in_shader),
                    can_advance: is_sure_to_end && outer.is_none_or(|outer| outer.can_advance),
                    holds_watched: watched,
                    holds_barrier: false,
                };
                open.push(inner);
            }
            (Op::Barrier, Some(innermost)) => innermost.holds_barrier = true,
            (Op::Atomic(atomic), Some(innermost)) if innermost.can_advance && loops.steers[at.index()] => {
                signal_change(&b, atomic.op, &copier.args(inst), copier.value(at));
            }
            _ => {}
        }
    }
    Some(b.finish())
}

struct OpenLoop {
    start: Value,
    /// Whether it is a shader's loop, or lies in one.
    is_in_shader: bool,
    /// Whether it and all loops around it are ours, fed or counted.
    can_advance: bool,
    holds_watched: bool,
    holds_barrier: bool,
}

impl OpenLoop {
    /// Emits what the end of a trip says.
    fn signal(&self, b: &Builder, copier: &Copier, loops: &Loops) {
        if !self.is_in_shader && self.holds_watched {
            b.emit(Op::Signal(Signal::Finished), &[]);
        }
        if let Some(&step) = loops.steps.get(&self.start).filter(|_| self.can_advance && self.holds_barrier) {
            advance_if_any(b, b.and_not(b.ieq(copier.value(step), 0), b.active()));
        }
    }
}

fn advance_if_any(b: &Builder, lanes: Value) {
    b.when(b.any(lanes), || _ = b.emit(Op::Signal(Signal::Advanced), &[]));
}

/// Signals if the atomic that has just found `old` has changed its low word.
fn signal_change(b: &Builder, op: AtomicOp, args: &[Value], old: Value) {
    let mask = args[3];
    let operand = args[4];
    let comparand = args[5];
    let is_idle = match op {
        AtomicOp::Add => b.ieq(operand, 0),
        AtomicOp::CompareExchange => b.or(b.ieq(old, operand), b.not(b.ieq(old, comparand))),
        _ => b.ieq(old, operand),
    };
    advance_if_any(b, b.and_not(is_idle, mask));
}

/// Whether an atomic of this kind can take an item from a queue.
fn can_claim(inst: &Inst) -> bool {
    let Op::Atomic(Atomic { op, memory: Memory::Shared, .. }) = inst.op else { return false };
    matches!(op, AtomicOp::Add | AtomicOp::Exchange | AtomicOp::CompareExchange)
}

/// What is known of how the shader's loops end.
struct Loops {
    /// For each instruction, whether it depends on an atomic that can claim. A `Loop` does if one of its exits does.
    is_fed: Vec<bool>,
    /// For each instruction, whether it is such an atomic, and the exit of a loop depends on it.
    steers: Vec<bool>,
    /// The step of each counted loop.
    steps: FxHashMap<Value, Value>,
}

impl Loops {
    fn of(function: &Function) -> Self {
        let count = function.insts.len();
        let mut loops = Self { is_fed: vec![false; count], steers: vec![false; count], steps: find_steps(function) };
        if function.insts.iter().any(can_claim) {
            let edges = influences(function);
            let positions = |wanted: fn(&Inst) -> bool| (0..count).filter(move |&at| wanted(&function.insts[at]));
            loops.is_fed = reach(count, positions(can_claim), edges.iter().copied());
            let shader_loops = positions(|inst| inst.op == Op::Loop { watched: true });
            let decides = reach(count, shader_loops, edges.iter().map(|&(from, to)| (to, from)));
            positions(can_claim).for_each(|at| loops.steers[at] = decides[at]);
        }
        loops
    }

    fn is_fed(&self, start: Value) -> bool {
        self.is_fed[start.index()]
    }
}

/// Pairs of instructions of which the first may decide the second. One more node, after the last instruction, stands
/// for all private and workgroup memory.
fn influences(function: &Function) -> Vec<(usize, usize)> {
    let phis = Phis::of(function);
    let local_memory = function.insts.len();
    let place = |inst: &Inst| (inst.args[0], inst.args[1]);
    let claims = function.iter().filter(|(_, inst)| can_claim(inst));
    let claim_at: FxHashMap<_, _> = claims.map(|(at, inst)| (place(inst), at.index())).collect();
    let mut edges = Vec::new();
    // A condition around a `Break` decides the scope that it goes to, and so each loop that is left for that scope.
    for (construct, label) in escapes(function) {
        match function[construct].op {
            Op::If(_) => edges.push((construct.index(), label.index())),
            Op::Loop { .. } => edges.push((label.index(), construct.index())),
            _ => {}
        }
    }
    for (value, inst) in function.iter() {
        let at = value.index();
        edges.extend(inst.args.iter().map(|arg| (arg.index(), at)));
        match inst.op {
            Op::Get(var) => {
                edges.extend(phis.sets[var.index()].iter().map(|set| (set.index(), at)));
                let join = phis.joins[var.index()];
                if !matches!(function[join].op, Op::Loop { .. }) {
                    edges.push((join.index(), at));
                }
            }
            Op::Store { memory: Memory::Exclusive, .. } | Op::WriteLocal(_) => edges.push((at, local_memory)),
            Op::Load { memory: Memory::Exclusive, .. } | Op::ReadLocal(_) => edges.push((local_memory, at)),
            Op::Load { .. } => edges.extend(claim_at.get(&place(inst)).map(|&claim| (claim, at))),
            _ => {}
        }
    }
    edges
}

/// Which of the nodes from 0 to `last` can be reached from `starts`.
fn reach(last: usize, starts: impl Iterator<Item = usize>, edges: impl Iterator<Item = (usize, usize)>) -> Vec<bool> {
    let mut successors = vec![Vec::new(); last + 1];
    edges.for_each(|(from, to)| successors[from].push(to));
    let mut is_reached = vec![false; last + 1];
    let mut work: Vec<usize> = starts.collect();
    while let Some(node) = work.pop() {
        if !std::mem::replace(&mut is_reached[node], true) {
            work.extend(&successors[node]);
        }
    }
    is_reached
}

/// The step of each loop that orders one of its own counters against a bound on every trip, and may leave on that.
fn find_steps(function: &Function) -> FxHashMap<Value, Value> {
    let phis = Phis::of(function);
    let sides = sides(function);
    let step_of = |counter: Value, start: Value| {
        let counter = function.split_constant(counter).0?;
        let Op::Get(var) = function[counter].op else { return None };
        let &[_, back_edge] = &phis.sets[var.index()][..] else { return None };
        let next = &function[function[back_edge].args[0]];
        let steps = phis.joins[var.index()] == start && matches!(next.op, Op::Binary(Binary::IAdd | Binary::ISub));
        let position = next.args.iter().position(|&arg| arg == counter).filter(|_| steps)?;
        Some(next.args[1 - position])
    };
    let mut steps = FxHashMap::default();
    for (at, inst) in function.iter() {
        let Op::Break(label) = inst.op else { continue };
        let Some(test) = sides[at.index()].filter(|&side| function[side].op.is_if()) else { continue };
        let Some(start) = sides[test.index()] else { continue };
        if function[start].op != (Op::Loop { watched: true }) || label > start {
            continue;
        }
        let mut condition = &function[function[test].args[0]];
        if condition.op == Op::Binary(Binary::Xor) && function.constant(condition.args[1]) == Some(TRUE) {
            condition = &function[condition.args[0]];
        }
        if matches!(condition.op, Op::Binary(Binary::SLt | Binary::ULt)) {
            steps.extend(condition.args.iter().find_map(|&side| Some((start, step_of(side, start)?))));
        }
    }
    steps
}

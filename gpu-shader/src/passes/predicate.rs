//! Turns divergent control flow into masks, so that every branch that remains is uniform.
//!
//! Each side of a divergent `If`, and each divergent `Scope`, becomes a *region* with a mask of its own. A region is
//! entered only if a lane is in it, unless it is too cheap to skip, and is left as soon as none is.

use super::copier::Copier;
use super::structure::{Phis, escapes};
use super::uniformity::Uniformity;
use crate::ir::{Builder, Function, Inst, Odds, Op, TRUE, Value, Var};

/// Up to this many instructions cost less than the branch that would skip them.
const SPECULATION_BUDGET: usize = 16;
/// What a write to a local array counts for. With an empty mask it does no harm.
const LOCAL_WRITE_COST: usize = 8;
/// What a value counts for that lanes take out of a loop. It is merged in every trip, and holds a register throughout.
const LOOP_RESULT_COST: usize = 5;
/// In a row of cheap exits, as the cases of a switch are, only one in this many asks whether any lane is left.
const EXITS_FOR_A_TEST: u32 = 16;

struct Region {
    /// The divergent construct, and the start of this side of it.
    opener: Value,
    side: Value,
    mask: Var,
    /// The scope to break to when the mask is empty.
    exit: Value,
    /// Whether an `If` skips the region.
    guarded: bool,
    /// The lanes that have reached the construct's `End` already.
    arrived: Var,
}

struct Predicator<'a> {
    old: &'a Function,
    uniformity: &'a Uniformity,
    copier: Copier<'a>,
    b: &'a Builder,
    partners: Vec<u32>,
    phis: Phis,
    regions: Vec<Region>,
    /// The loops that are open.
    loops: Vec<Value>,
    /// The `Else` of each `If`.
    middles: Vec<Option<Value>>,
    /// Whether a `Break` leaves each construct for one further out.
    leaks: Vec<bool>,
    /// What each phi of a divergent construct starts with, so that an edge with the same has nothing to set.
    defaults: Vec<Option<Value>>,
    untested_exits: u32,
    speculate: bool,
}

/// Takes a linked function.
pub fn predicate(old: &Function, speculate: bool) -> Option<Function> {
    let uniformity = Uniformity::of(old);
    let needs_mask =
        |(at, inst): (Value, &Inst)| inst.op == Op::Active || (inst.op.opens() && uniformity.is_varying(at));
    if !old.iter().any(needs_mask) {
        return None;
    }
    let b = Builder::replacing(old);
    let mut leaks = vec![false; old.insts.len()];
    escapes(old).into_iter().for_each(|(construct, _)| leaks[construct.index()] = true);
    let partners = old.partners();
    let mut middles = vec![None; old.insts.len()];
    for (middle, _) in old.iter().filter(|(_, inst)| inst.op == Op::Else) {
        middles[partners[partners[middle.index()] as usize] as usize] = Some(middle);
    }
    let mut p = Predicator {
        old,
        uniformity: &uniformity,
        copier: Copier::in_place(&b, old),
        b: &b,
        partners,
        phis: Phis::of(old),
        regions: Vec::new(),
        loops: Vec::new(),
        middles,
        leaks,
        defaults: vec![None; old.var_types.len()],
        untested_exits: 0,
        speculate,
    };
    let mut at = Value(0);
    while let Some(inst) = old.insts.get(at.index()) {
        let opener = || Value(p.partners[if inst.op == Op::Else { p.partners[at.index()] } else { at.0 } as usize]);
        match inst.op {
            Op::If(_) | Op::Scope if uniformity.is_varying(at) => p.open(at),
            Op::Else if uniformity.is_varying(opener()) => at = p.other_side(at),
            Op::End if uniformity.is_varying(opener()) => p.close(at),
            Op::Break(label) if uniformity.is_varying(label) => p.leave(label),
            Op::Set(var) if uniformity.is_varying(p.phis.joins[var.index()]) => p.set(var, inst.args[0]),
            Op::Active => p.copier.replace(at, p.mask()),
            _ => p.copier.copy(at, inst),
        }
        match inst.op {
            Op::Loop { .. } => p.loops.push(at),
            Op::End => _ = p.loops.pop_if(|start| start.0 == p.partners[at.index()]),
            _ => {}
        }
        at.0 += 1;
    }
    drop(p);
    Some(b.finish())
}

impl Predicator<'_> {
    fn mask(&self) -> Value {
        self.regions.last().map_or_else(|| self.b.word(TRUE), |region| self.b.get(region.mask))
    }

    fn condition(&self, opener: Value) -> Value {
        self.copier.value(self.old[opener].args[0])
    }

    /// The `Else` of `opener`, if its side only sets phis.
    fn trivial_else(&self, opener: Value) -> Option<Value> {
        let side = |middle: &Value| &self.old.insts[middle.index() + 1..self.partners[opener.index()] as usize];
        self.middles[opener.index()].filter(|middle| side(middle).iter().all(|inst| matches!(inst.op, Op::Set(_))))
    }

    fn is_cheap(&self, side: Value) -> bool {
        let body = self.old.insts[side.index() + 1..].iter().take_while(|inst| !matches!(inst.op, Op::Else | Op::End));
        let leaves_loop =
            |inst: &Inst| matches!((inst.op, self.loops.last()), (Op::Break(label), Some(&inner)) if label < inner);
        let ends_loop = body.clone().take(SPECULATION_BUDGET).any(leaves_loop);
        let cost = |op: Op| match op {
            Op::Set(_) if ends_loop => LOOP_RESULT_COST,
            Op::Set(_) | Op::Break(_) | Op::Active => 0,
            Op::WriteLocal(_) => LOCAL_WRITE_COST,
            Op::Load { .. } | Op::LoadHalves(_) | Op::Bilinear => SPECULATION_BUDGET + 1,
            _ if op.is_pure() => 1,
            _ => SPECULATION_BUDGET + 1,
        };
        let mut total = 0;
        self.speculate
            && body.into_iter().all(|inst| {
                total += cost(inst.op);
                total <= SPECULATION_BUDGET
            })
    }

    /// The value from before `opener` that more than one edge gives to a phi, and most of them.
    fn commonest_source(&self, var: Var, opener: Value) -> Option<Value> {
        let sources = self.phis.sets[var.index()].iter().map(|&set| self.old[set].args[0]);
        let mut earlier: Vec<Value> = sources.filter(|&source| source < opener).collect();
        earlier.sort_unstable();
        earlier.chunk_by(Value::eq).filter(|same| same.len() > 1).max_by_key(|same| same.len()).map(|same| same[0])
    }

    /// Whether a few pure instructions after `end` lead to another cheap exit, which can then test for both.
    fn has_next_exit(&self, end: Value) -> bool {
        let following = self.old.insts[end.index() + 1..].iter().take(SPECULATION_BUDGET);
        let is_free = |op: Op| op.is_pure() && !matches!(op, Op::Load { .. } | Op::LoadHalves(_) | Op::Bilinear);
        let next = Value(end.0 + 1 + following.take_while(|inst| is_free(inst.op)).count() as u32);
        let is_exit = self.old.insts.get(next.index()).is_some_and(|inst| inst.op.is_if()) && self.leaks[next.index()];
        is_exit && self.uniformity.is_varying(next) && self.middles[next.index()].is_none() && self.is_cheap(next)
    }

    fn open(&mut self, opener: Value) {
        let b = self.b;
        let end = self.partners[opener.index()] as usize;
        for inst in &self.old.insts[end + 1..] {
            let Op::Get(var) = inst.op else { break };
            let default = self.commonest_source(var, opener).filter(|_| self.old[opener].op == Op::Scope);
            self.defaults[var.index()] = default;
            b.set(var, default.map_or_else(|| b.emit(Op::Undefined, &[]), |value| self.copier.value(value)));
        }
        if self.old[opener].op == Op::Scope {
            return self.enter(opener, opener, self.mask(), b.var(0));
        }
        let mut arrived = b.word(0);
        if let Some(middle) = self.trivial_else(opener) {
            // Setting these first puts the merge inside the first side, where it is skipped with the rest.
            (middle.0 + 1..end as u32).map(Value).for_each(|set| self.copier.copy(set, &self.old[set]));
        }
        if self.middles[opener.index()] == self.trivial_else(opener) {
            arrived = b.and_not(self.condition(opener), self.mask());
        }
        self.enter(opener, opener, b.and(self.mask(), self.condition(opener)), b.var(arrived));
    }

    fn enter(&mut self, opener: Value, side: Value, lanes: Value, arrived: Var) {
        let b = self.b;
        let mask = b.var(lanes);
        let odds = match self.old[opener].op {
            Op::If(_) if self.is_cheap(side) => None,
            Op::If(odds) if side == opener => Some(odds),
            Op::If(odds) => Some(odds.turned()),
            _ => None,
        };
        let guarded = odds.is_some();
        if let Some(odds) = odds {
            // That a side is likely for each lane does not make it rare that no lane is here at all.
            b.emit(Op::If(if odds == Odds::Likely { Odds::Even } else { odds }), &[b.any(lanes)]);
        }
        self.regions.push(Region { opener, side, mask, exit: b.emit(Op::Scope, &[]), guarded, arrived });
    }

    /// Ends the innermost region just before `at`.
    fn finish(&mut self, at: Value) -> Region {
        let b = self.b;
        let region = self.regions.pop().expect("a region is open");
        b.emit(Op::End, &[]);
        if region.guarded {
            b.emit(Op::End, &[]);
        }
        if !matches!(self.old.insts[at.index() - 1].op, Op::Break(_)) {
            b.set(region.arrived, b.or(b.get(region.arrived), b.get(region.mask)));
        }
        region
    }

    /// Gives the last instruction that is dealt with.
    fn other_side(&mut self, middle: Value) -> Value {
        let end = self.partners[middle.index()];
        if self.trivial_else(Value(self.partners[end as usize])).is_some() {
            return Value(end - 1);
        }
        let Region { opener, arrived, .. } = self.finish(middle);
        self.enter(opener, middle, self.b.and_not(self.condition(opener), self.mask()), arrived);
        middle
    }

    fn close(&mut self, end: Value) {
        let b = self.b;
        let closed = self.finish(end);
        let Some(outer) = self.regions.last().filter(|_| self.leaks[closed.opener.index()]) else { return };
        let lanes = b.get(closed.arrived);
        b.set(outer.mask, lanes);
        self.untested_exits += 1;
        if self.untested_exits == EXITS_FOR_A_TEST || !self.has_next_exit(end) {
            self.untested_exits = 0;
            b.when_with(Odds::Unknown, b.none(lanes), || _ = b.emit(Op::Break(outer.exit), &[]));
        }
    }

    fn leave(&mut self, label: Value) {
        let b = self.b;
        let innermost = &self.regions[self.regions.len() - 1];
        let target = &self.regions[self.regions.partition_point(|region| region.opener < label)];
        b.set(target.arrived, b.or(b.get(target.arrived), self.mask()));
        b.set(innermost.mask, 0);
        b.emit(Op::Break(innermost.exit), &[]);
    }

    fn set(&mut self, var: Var, x: Value) {
        let b = self.b;
        if self.defaults[var.index()] == Some(x) {
            return;
        }
        let x = self.copier.value(x);
        let join = self.phis.joins[var.index()];
        let lanes = match self.old[join].op {
            Op::Scope => self.mask(),
            _ if self.regions[self.regions.len() - 1].side == join => self.condition(join),
            _ => b.not(self.condition(join)),
        };
        b.set(var, b.select(lanes, x, b.get(var)));
    }
}

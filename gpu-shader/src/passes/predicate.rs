//! Turns divergent control flow into masks, so that every branch that remains is uniform.
//!
//! Each side of a divergent `If`, and each divergent `Scope`, becomes a *region* with a mask of its own. A region is
//! entered only if a lane is in it, unless it is too cheap to skip, and is left as soon as none is.

use super::{Copier, Phis, Uniformity};
use crate::ir::{Builder, Function, Op, TRUE, Value, Var};

/// Up to this many instructions cost less than the branch that would skip them.
const SPECULATION_BUDGET: usize = 16;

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
    copier: Copier<'a>,
    b: &'a Builder,
    partners: Vec<u32>,
    phis: Phis,
    regions: Vec<Region>,
    /// The `Else` of each `If`.
    middles: Vec<Option<Value>>,
    /// Whether a `Break` leaves each construct for one further out.
    leaks: Vec<bool>,
    speculate: bool,
}

/// Takes a linked function in phi form. The result needs `simplify`.
pub fn predicate(old: &Function, speculate: bool) -> Function {
    let (b, uniformity) = (Builder::new(), Uniformity::of(old));
    let (copier, partners, phis) = (Copier::new(&b, old), old.partners(), Phis::of(old));
    let (middles, leaks) = survey(old);
    let mut p = Predicator { old, copier, b: &b, partners, phis, regions: Vec::new(), middles, leaks, speculate };
    let mut at = Value(0);
    while let Some(inst) = old.insts.get(at.index()) {
        let opener = || Value(p.partners[if inst.op == Op::Else { p.partners[at.index()] } else { at.0 } as usize]);
        match inst.op {
            Op::If | Op::Scope if uniformity.is_varying(at) => p.open(at),
            Op::Else if uniformity.is_varying(opener()) => at = p.other_side(at),
            Op::End if uniformity.is_varying(opener()) => p.close(at),
            Op::Break(label) if uniformity.is_varying(label) => p.leave(label),
            Op::Set(var) if uniformity.is_varying(p.phis.joins[var.index()]) => p.set(var, inst.args[0]),
            Op::Active => p.copier.replace(at, p.mask()),
            _ => p.copier.copy(at, inst),
        }
        at.0 += 1;
    }
    drop(p);
    b.finish()
}

fn survey(function: &Function) -> (Vec<Option<Value>>, Vec<bool>) {
    let (mut middles, mut leaks) = (vec![None; function.insts.len()], vec![false; function.insts.len()]);
    let mut open: Vec<Value> = Vec::new();
    for (at, inst) in function.iter() {
        match inst.op {
            op if op.opens() => open.push(at),
            Op::Else => middles[open[open.len() - 1].index()] = Some(at),
            Op::End => _ = open.pop(),
            Op::Break(label) => open.iter().rev().take_while(|&&o| o != label).for_each(|o| leaks[o.index()] = true),
            _ => {}
        }
    }
    (middles, leaks)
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
        let cost = |op: Op| match op {
            Op::Set(_) | Op::Break(_) | Op::Active => 0,
            Op::Load { .. } | Op::LoadHalves(_) => SPECULATION_BUDGET + 1,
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

    fn open(&mut self, opener: Value) {
        let (b, end) = (self.b, self.partners[opener.index()] as usize);
        for inst in &self.old.insts[end + 1..] {
            let Op::Get(var) = inst.op else { break };
            b.set(var, b.emit(Op::Undefined, &[]));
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
        let (b, guarded) = (self.b, self.old[opener].op == Op::If && !self.is_cheap(side));
        let mask = b.var(lanes);
        if guarded {
            b.emit(Op::If, &[b.any(lanes)]);
        }
        self.regions.push(Region { opener, side, mask, exit: b.emit(Op::Scope, &[]), guarded, arrived });
    }

    /// Ends the innermost region just before `at`.
    fn finish(&mut self, at: Value) -> Region {
        let (b, region) = (self.b, self.regions.pop().expect("a region is open"));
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
        let (b, closed) = (self.b, self.finish(end));
        if let Some(outer) = self.regions.last().filter(|_| self.leaks[closed.opener.index()]) {
            let lanes = b.get(closed.arrived);
            b.set(outer.mask, lanes);
            b.break_if(b.none(lanes), outer.exit);
        }
    }

    fn leave(&mut self, label: Value) {
        let (b, innermost) = (self.b, &self.regions[self.regions.len() - 1]);
        let target = &self.regions[self.regions.partition_point(|region| region.opener < label)];
        b.set(target.arrived, b.or(b.get(target.arrived), self.mask()));
        b.set(innermost.mask, 0);
        b.emit(Op::Break(innermost.exit), &[]);
    }

    fn set(&mut self, var: Var, x: Value) {
        let (b, x, join) = (self.b, self.copier.value(x), self.phis.joins[var.index()]);
        let lanes = match self.old[join].op {
            Op::Scope => self.mask(),
            _ if self.regions[self.regions.len() - 1].side == join => self.condition(join),
            _ => b.not(self.condition(join)),
        };
        b.set(var, b.select(lanes, x, b.get(var)));
    }
}

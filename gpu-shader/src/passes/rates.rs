//! How often each value changes, and how far its instruction may move without leaving a branch that may not run.
//!
//! A *rate* is a depth in the nest that repeats a routine's code: the draw, the call, and then each loop. In a
//! fragment routine those loops are over primitives and over batches, and the shader's own lie inside them.
//!
//! A *zone* is a stretch of code that runs whenever its start does. One starts with each side of a branch whose odds
//! are unknown, and after each such branch that may break out. The body of a loop counts as running.

use crate::ir::{Function, Memory, Odds, Op, Value};

/// The rate of what holds for a whole draw.
pub const DRAW: u32 = 0;
/// The rate of what holds for a call, and the depth of all that is in no loop.
pub const CALL: u32 = 1;

#[derive(Clone, Copy)]
pub struct Zone {
    /// Its first instruction that is no phi.
    pub start: Value,
    /// The depth there.
    pub depth: u32,
    /// Whether it runs so seldom that nothing in it is worth moving.
    pub is_rare: bool,
}

/// Where an instruction that may move stands.
pub struct Standing<'a> {
    pub rate: u32,
    pub zone: Zone,
    /// The loops around it, the outermost first. What has the rate `r` does not change in those from `r - 1` on.
    pub loops: &'a [Value],
}

pub fn is_movable(op: Op) -> bool {
    let is_guarded =
        matches!(op, Op::Load { memory: Memory::Guarded, .. } | Op::LoadHalves(Memory::Guarded) | Op::Bilinear);
    op.is_pure() && !op.is_constant() && !is_guarded
}

/// An open construct.
struct Open {
    opener: Value,
    outer_zone: Zone,
    /// The outermost label that any `Break` inside goes to, and that one does which may or may not run.
    furthest_break: Value,
    furthest_doubt: Value,
}

struct Walk<'a> {
    function: &'a Function,
    zone: Zone,
    loops: Vec<Value>,
    open: Vec<Open>,
}

impl Walk<'_> {
    fn depth(&self) -> u32 {
        CALL + self.loops.len() as u32
    }

    fn start_zone_after(&mut self, at: Value, is_rare: bool) {
        let phis = self.function.insts[at.index() + 1..].iter().take_while(|inst| matches!(inst.op, Op::Get(_)));
        let start = Value(at.0 + 1 + phis.count() as u32);
        self.zone = Zone { start, depth: self.depth(), is_rare: is_rare || self.zone.is_rare };
    }

    /// Starts the side of an `If` whose odds, as those of a first side, are `odds`.
    fn start_side(&mut self, at: Value, odds: Odds) {
        if matches!(odds, Odds::Unknown | Odds::Unlikely) {
            self.start_zone_after(at, odds == Odds::Unlikely);
        }
    }

    fn close(&mut self, at: Value) {
        let mut closed = self.open.pop().expect("an End has an opener");
        self.zone = closed.outer_zone;
        match self.function[closed.opener].op {
            Op::Loop { .. } => _ = self.loops.pop(),
            Op::If(Odds::Unknown) => closed.furthest_doubt = closed.furthest_break,
            _ => {}
        }
        let stays_in_loop = self.loops.last().is_none_or(|&innermost| closed.furthest_doubt > innermost);
        if closed.furthest_doubt < closed.opener && stays_in_loop {
            self.start_zone_after(at, false);
        }
        if let Some(outer) = self.open.last_mut() {
            outer.furthest_break = outer.furthest_break.min(closed.furthest_break);
            outer.furthest_doubt = outer.furthest_doubt.min(closed.furthest_doubt);
        }
    }

    fn follow(&mut self, at: Value, op: Op) {
        if op.opens() {
            self.open.push(Open { opener: at, outer_zone: self.zone, furthest_break: at, furthest_doubt: at });
        }
        match (op, self.open.last_mut()) {
            (Op::Loop { .. }, _) => self.loops.push(at),
            (Op::If(odds), _) => self.start_side(at, odds),
            (Op::Else, Some(open)) => {
                self.zone = open.outer_zone;
                if let Op::If(odds) = self.function[open.opener].op {
                    self.start_side(at, odds.turned());
                }
            }
            (Op::Break(label), Some(open)) => open.furthest_break = open.furthest_break.min(label),
            (Op::End, _) => self.close(at),
            _ => {}
        }
    }
}

/// Shows `visit` each instruction that may move, in order.
pub fn for_each_movable(function: &Function, mut visit: impl FnMut(Value, Standing)) {
    // Only a routine with a table is told when a new draw begins.
    let lowest = if function.has(|op| op == Op::Table) { DRAW } else { CALL };
    let first = function.insts.iter().take_while(|inst| inst.op.is_constant()).count();
    let zone = Zone { start: Value(first as u32), depth: CALL, is_rare: false };
    let mut walk = Walk { function, zone, loops: Vec::new(), open: Vec::new() };
    let mut rates: Vec<u32> = Vec::with_capacity(function.insts.len());
    for (at, inst) in function.iter() {
        walk.follow(at, inst.op);
        rates.push(match inst.op {
            Op::Argument | Op::Parameter(_) | Op::PointerParameter(_) => CALL,
            op if op.is_constant() || is_movable(op) => {
                inst.args.iter().map(|arg| rates[arg.index()]).fold(lowest, u32::max)
            }
            _ => walk.depth(),
        });
        if is_movable(inst.op) {
            visit(at, Standing { rate: rates[at.index()], zone: walk.zone, loops: &walk.loops });
        }
    }
}

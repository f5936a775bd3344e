//! Reorders the arithmetic of a hot routine, so that its longest chain starts first and shorter ones fill that one's waits.
//!
//! A core looks only some dozens of instructions ahead, and two subgroups share those. So a square root that the source
//! names after a sine starts late, though it needs nothing of the sine. This is list scheduling, within each stretch of
//! pure arithmetic. What the two subgroups do for one instruction of the source moves as one *group*.

use super::structure::{Piece, assemble};
use crate::ir::{Binary, Function, Op, Unary, Value};
use std::cmp::Reverse;
use std::ops::Range;

/// How many groups the next is chosen from. Time is linear for that.
const WINDOW: usize = 48;
/// The clock counts instructions, of which a core starts this many in a cycle.
const TICKS_PER_CYCLE: u32 = 3;
/// How many more registers the groups that were moved ahead may take. With more, the spills cost what is gained.
const MAX_EXTRA_REGISTERS: i32 = 4;

/// About how many cycles pass until the result is there, if it is arithmetic.
fn latency(op: Op) -> Option<u32> {
    use {Binary::*, Unary::*};
    Some(match op {
        Op::Unary(Sqrt) => 18,
        Op::Binary(FDiv) => 12,
        Op::Fused(_) => 4,
        Op::Unary(MaskToWord) => 0,
        Op::Unary(IsNegative | FlushDenormal) => 1,
        Op::Unary(_) | Op::Binary(FAdd | FSub | FMul | IMul) | Op::Permute => 3,
        Op::Binary(_) | Op::Select => 1,
        _ if op.is_constant() => 0,
        _ => return None,
    })
}

struct Scheduler<'a> {
    function: &'a Function,
    /// The cycles from the start of each instruction to the end of its stretch.
    heights: Vec<u32>,
    /// The tick at which each result is there. It is none until the instruction has its place.
    ready: Vec<Option<u32>>,
    /// How many uses of each value have no place yet.
    uses: Vec<usize>,
    now: u32,
    order: Vec<Value>,
}

pub fn schedule(function: &Function) -> Option<Function> {
    if !function.storage.is_hot {
        return None;
    }
    let count = function.insts.len();
    let mut uses = vec![0; count];
    function.insts.iter().flat_map(|inst| &inst.args).for_each(|arg| uses[arg.index()] += 1);
    let order = Vec::with_capacity(count);
    let mut scheduler = Scheduler { function, heights: vec![0; count], ready: vec![None; count], uses, now: 0, order };
    let mut start = 0;
    for stretch in function.insts.chunk_by(|first, second| latency(first.op).and(latency(second.op)).is_some()) {
        let end = start + stretch.len() as u32;
        scheduler.find_heights(start..end);
        scheduler.place_stretch(start..end);
        start = end;
    }
    let order = scheduler.order;
    (!order.is_sorted()).then(|| assemble(function, order.into_iter().map(Piece::Old)))
}

impl Scheduler<'_> {
    fn cycles(&self, at: Value) -> u32 {
        latency(self.function[at].op).unwrap_or(0)
    }

    fn find_heights(&mut self, stretch: Range<u32>) {
        for at in stretch.clone().rev().map(Value) {
            self.heights[at.index()] += self.cycles(at);
            for arg in self.function[at].args.iter().filter(|arg| stretch.contains(&arg.0)) {
                self.heights[arg.index()] = self.heights[arg.index()].max(self.heights[at.index()]);
            }
        }
    }

    /// The tick at which a group could start, if all its arguments have their places.
    fn start(&self, group: &[Value]) -> Option<u32> {
        let mut args = group.iter().flat_map(|&at| &self.function[at].args).filter(|arg| !group.contains(arg));
        args.try_fold(self.now, |latest, arg| Some(latest.max(self.ready[arg.index()]?)))
    }

    /// How many more values are live after a group than before it.
    fn growth(&self, group: &[Value]) -> i32 {
        let of_one = |&at: &Value| {
            let args = &self.function[at].args;
            let is_last_use = |position: usize| {
                let arg = args[position];
                let own_uses = args[position..].iter().filter(|&&other| other == arg).count();
                !self.function[arg].op.is_constant() && self.uses[arg.index()] == own_uses
            };
            1 - (0..args.len()).filter(|&position| is_last_use(position)).count() as i32
        };
        group.iter().map(of_one).sum()
    }

    fn place(&mut self, at: Value) {
        let start = self.start(&[at]).expect("its arguments have their places");
        self.ready[at.index()] = Some(start + TICKS_PER_CYCLE * self.cycles(at));
        self.function[at].args.iter().for_each(|arg| self.uses[arg.index()] -= 1);
        if !self.function[at].op.is_constant() {
            self.now = start.max(self.now + 1);
        }
        self.order.push(at);
    }

    /// The position of the group that can start soonest, and of several the one with the most behind it.
    fn choose(&self, window: &[&[Value]], spare_registers: i32) -> usize {
        let rank = |(position, group): (usize, &&[Value])| {
            let start = self.start(group)?;
            let fits = position == 0 || self.growth(group) <= spare_registers.max(0);
            fits.then_some((start, Reverse(self.heights[group[0].index()]), position))
        };
        window.iter().enumerate().filter_map(rank).min().expect("the first needs nothing of the others").2
    }

    fn place_stretch(&mut self, stretch: Range<u32>) {
        let function = self.function;
        let (constants, others): (Vec<_>, Vec<_>) = stretch.map(Value).partition(|&at| function[at].op.is_constant());
        constants.into_iter().for_each(|at| self.place(at));
        let source = |at: Value| function[at].origin.map(|origin| origin.source());
        let are_twins = |&first: &Value, &second: &Value| {
            source(first).is_some() && source(first) == source(second) && !function[second].args.contains(&first)
        };
        let mut coming = others.chunk_by(are_twins);
        let mut window = Vec::new();
        // Each group that stands before an older one, with its growth.
        let mut ahead = Vec::<(Value, i32)>::new();
        loop {
            window.extend(coming.by_ref().take(WINDOW - window.len()));
            let Some(oldest) = window.first() else { return };
            ahead.retain(|(at, _)| *at > oldest[0]);
            // An old group that is passed over again and again would make this list grow without end.
            let is_overdue = ahead.len() >= WINDOW;
            let taken: i32 = ahead.iter().map(|(_, growth)| growth).sum();
            let position = if is_overdue { 0 } else { self.choose(&window, MAX_EXTRA_REGISTERS - taken) };
            let group = window.remove(position);
            ahead.push((group[0], self.growth(group)));
            group.iter().for_each(|&at| self.place(at));
        }
    }
}

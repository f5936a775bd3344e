//! Gathers what changes less often than it would run into *preambles*, at the start of each zone.
//!
//! A preamble runs the first time that its zone does, and again only once its rate has moved on: for what holds for a
//! draw, when the thread has turned to another draw. So the work of a branch that is never taken is never done, and
//! that of one which is taken is not repeated.

use super::rates::{CALL, DRAW, for_each_movable};
use super::structure::{Piece, assemble};
use crate::ir::{Function, Op, ROW_BYTES, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Fewer instructions are as quick to run again as a flag is to test.
const MIN_INSTRUCTIONS: usize = 3;

/// The start of a zone, and a rate.
type Key = (Value, u32);

struct Preamble {
    /// The loop whose start lowers its flag; none if a new draw does.
    renewed_by: Option<Value>,
    insts: Vec<Value>,
}

fn gather(function: &Function) -> (BTreeMap<Key, Preamble>, Vec<Value>) {
    let mut preambles: BTreeMap<Key, Preamble> = BTreeMap::new();
    let mut keys: Vec<Option<Key>> = vec![None; function.insts.len()];
    let mut leaves = Vec::new();
    for_each_movable(function, |at, standing| {
        let inst = &function[at];
        let is_repeated = standing.rate < standing.zone.depth && !standing.zone.is_rare;
        let key = match inst.op {
            // These are at hand everywhere.
            _ if inst.args.is_empty() => return leaves.push(at),
            // All the words of a load are kept together.
            Op::Part(_) => keys[inst.args[0].index()],
            _ => is_repeated.then_some((standing.zone.start, standing.rate)),
        };
        let Some(key) = key else { return };
        keys[at.index()] = Some(key);
        let renewed_by = (key.1 != DRAW).then(|| standing.loops[(key.1 - CALL) as usize]);
        preambles.entry(key).or_insert(Preamble { renewed_by, insts: Vec::new() }).insts.push(at);
    });
    (preambles, leaves)
}

/// Numbers the flags, so that those which are lowered together fill whole rows. Those of the draw come first.
#[derive(Default)]
struct Flags {
    of_preamble: FxHashMap<Key, u32>,
    rows_of_loop: FxHashMap<Option<Value>, std::ops::Range<u32>>,
    rows: u32,
}

impl Flags {
    fn new(preambles: &BTreeMap<Key, Preamble>) -> Self {
        let mut together: BTreeMap<Option<Value>, Vec<Key>> = BTreeMap::new();
        for (&key, preamble) in preambles.iter().filter(|(_, preamble)| preamble.insts.len() >= MIN_INSTRUCTIONS) {
            together.entry(preamble.renewed_by).or_default().push(key);
        }
        let mut flags = Self::default();
        for (renewed_by, keys) in together {
            let first_row = flags.rows;
            flags.rows += (keys.len() as u32).div_ceil(ROW_BYTES);
            flags.rows_of_loop.insert(renewed_by, first_row..flags.rows);
            flags.of_preamble.extend(keys.into_iter().zip(first_row * ROW_BYTES..));
        }
        flags
    }

    fn rows_lowered_by(&self, start: Option<Value>) -> std::ops::Range<u32> {
        self.rows_of_loop.get(&start).cloned().unwrap_or_default()
    }
}

/// This is the last pass: no builder can take its result.
pub fn make_preambles(old: &Function) -> Option<Function> {
    let (preambles, leaves) = gather(old);
    let flags = Some(Flags::new(&preambles)).filter(|flags| flags.rows > 0)?;
    let constants = old.iter().filter(|(_, inst)| inst.op.is_constant()).map(|(at, _)| at);
    let front: Vec<Value> = constants.chain(leaves).collect();
    let mut has_moved = vec![false; old.insts.len()];
    for at in front.iter().chain(preambles.values().flat_map(|preamble| &preamble.insts)) {
        has_moved[at.index()] = true;
    }

    let mut pieces: Vec<Piece> = front.into_iter().map(Piece::Old).collect();
    let mut waiting = preambles.iter().peekable();
    for (at, inst) in old.iter() {
        while let Some((key, preamble)) = waiting.next_if(|(key, _)| key.0 == at) {
            let flag = flags.of_preamble.get(key);
            pieces.extend(flag.map(|&flag| Piece::New(Op::Once(flag))));
            pieces.extend(preamble.insts.iter().copied().map(Piece::Old));
            pieces.extend(flag.map(|_| Piece::New(Op::End)));
        }
        if inst.op.is_loop() {
            pieces.extend(flags.rows_lowered_by(Some(at)).map(|row| Piece::New(Op::Forget(row))));
        }
        if !has_moved[at.index()] {
            pieces.push(Piece::Old(at));
        }
    }
    let mut function = assemble(old, pieces.into_iter());
    function.storage.flag_rows = flags.rows;
    function.storage.draw_flag_rows = flags.rows_lowered_by(None).end;
    Some(function)
}

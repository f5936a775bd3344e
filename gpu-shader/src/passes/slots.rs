//! What `simplify` carries across constructs, and which constructs have to carry each thing.
//!
//! A *slot* is a variable, or a value that is used outside its own construct.

use super::structure::sides;
use crate::ir::{Function, Op, Type, Unary, Value, Var};
use std::ops::Range;

const NONE: u32 = u32::MAX;
/// Types settle in two rounds, unless variables hand a word on round a loop.
const MAX_TYPING_ROUNDS: usize = 4;

pub struct Slots {
    of_value: Vec<u32>,
    pub types: Vec<Type>,
    pub first_write: Vec<u32>,
    /// The last position at which a read may still follow.
    pub last_read: Vec<u32>,
    /// For each opener, its part of `carried`.
    carried_by: Vec<Range<u32>>,
    carried: Vec<u32>,
}

impl Slots {
    pub fn of(function: &Function, partners: &[u32]) -> Self {
        let mut types = var_types(function);
        let of_value = value_slots(function, &mut types);
        let mut slots = Self {
            of_value,
            first_write: vec![NONE; types.len()],
            last_read: vec![0; types.len()],
            types,
            carried_by: vec![0..0; function.insts.len()],
            carried: Vec::new(),
        };
        let writes = slots.find_accesses(function, partners);
        slots.find_carried(function, &writes);
        slots
    }

    /// The slot of a value, if it has one.
    pub fn of_value(&self, value: Value) -> Option<u32> {
        Some(self.of_value[value.index()]).filter(|&slot| slot != NONE)
    }

    /// The slots that are written inside a construct, and that may bring a value into it or take one out.
    pub fn carried_by(&self, opener: u32) -> &[u32] {
        let range = &self.carried_by[opener as usize];
        &self.carried[range.start as usize..range.end as usize]
    }

    /// Gives the slot that each instruction writes.
    fn find_accesses(&mut self, function: &Function, partners: &[u32]) -> Vec<u32> {
        let mut write_counts = vec![0u32; function.var_types.len()];
        for inst in &function.insts {
            if let Op::Set(var) = inst.op {
                write_counts[var.index()] += 1;
            }
        }
        // Of a variable's two writes, the second changes nothing if it stores what was read after the first.
        let is_own_value = |var: Var, x: Value, first_write: u32| {
            write_counts[var.index()] == 2 && function[x].op == Op::Get(var) && x.0 > first_write
        };
        let mut writes = self.of_value.clone();
        let mut loops = Vec::new();
        for (Value(at), inst) in function.iter() {
            let mut read_var = NONE;
            match inst.op {
                Op::Get(var) => read_var = var.0,
                Op::Set(var) if is_own_value(var, inst.args[0], self.first_write[var.index()]) => {}
                Op::Set(var) => writes[at as usize] = var.0,
                Op::Loop { .. } => loops.push(at),
                Op::End if loops.last() == Some(&partners[at as usize]) => _ = loops.pop(),
                _ => {}
            }
            let reads = inst.args.iter().map(|arg| self.of_value[arg.index()]).chain([read_var]);
            for slot in reads.filter(|&slot| slot != NONE).map(|slot| slot as usize) {
                // A loop that starts after the first write may come round to this read again.
                let carrier = loops.get(loops.partition_point(|&start| start < self.first_write[slot]));
                let until = carrier.map_or(at, |&start| partners[start as usize]);
                self.last_read[slot] = self.last_read[slot].max(until);
            }
            if let Some(first_write) = self.first_write.get_mut(writes[at as usize] as usize) {
                *first_write = at.min(*first_write);
            }
        }
        writes
    }

    /// What a construct does not carry, none around it does. So the time goes with the number of phis, not the depth.
    fn find_carried(&mut self, function: &Function, writes: &[u32]) {
        let mut written: Vec<u32> = Vec::new();
        let mut open: Vec<(u32, usize)> = Vec::new();
        for (Value(at), inst) in function.iter() {
            if inst.op.opens() {
                open.push((at, written.len()));
            } else if inst.op == Op::End {
                let (start, outer) = open.pop().expect("an End has an opener");
                let crosses = |slot: &u32| {
                    let last_read = self.last_read[*slot as usize];
                    last_read > at || (last_read > start && self.first_write[*slot as usize] < start)
                };
                let mut own: Vec<u32> = written.drain(outer..).filter(crosses).collect();
                own.sort_unstable();
                own.dedup();
                let first = self.carried.len() as u32;
                self.carried.extend(&own);
                self.carried_by[start as usize] = first..self.carried.len() as u32;
                written.extend(own);
            } else if writes[at as usize] != NONE && !open.is_empty() {
                written.push(writes[at as usize]);
            }
        }
    }
}

/// Gives a slot to each value that is used outside its construct, and adds its type to `types`.
fn value_slots(function: &Function, types: &mut Vec<Type>) -> Vec<u32> {
    let sides = sides(function);
    let mut slots = vec![NONE; function.insts.len()];
    let mut is_open = vec![false; function.insts.len()];
    let mut open: Vec<Value> = Vec::new();
    for (at, inst) in function.iter() {
        for &arg in &inst.args {
            let is_outside = sides[arg.index()].is_some_and(|side| !is_open[side.index()]);
            if is_outside && slots[arg.index()] == NONE && !function[arg].op.is_constant() {
                slots[arg.index()] = types.len() as u32;
                types.push(function[arg].ty);
            }
        }
        if matches!(inst.op, Op::Else | Op::End) {
            is_open[open.pop().expect("a side is open").index()] = false;
        }
        if inst.op.opens() || inst.op == Op::Else {
            open.push(at);
            is_open[at.index()] = true;
        }
    }
    slots
}

/// The type of each variable. One for words that is only ever given masks becomes one for masks.
fn var_types(function: &Function) -> Vec<Type> {
    let mut types = vec![Type::Mask; function.var_types.len()];
    let mut is_mask = vec![false; function.insts.len()];
    let mut was_read = vec![false; types.len()];
    for _ in 0..MAX_TYPING_ROUNDS {
        let mut is_settled = true;
        was_read.fill(false);
        for (at, inst) in function.iter() {
            is_mask[at.index()] = match inst.op {
                Op::Unary(Unary::MaskToWord) => true,
                Op::Get(var) => {
                    was_read[var.index()] = true;
                    types[var.index()] == Type::Mask
                }
                Op::Set(var) => {
                    if !is_mask[inst.args[0].index()] && types[var.index()] == Type::Mask {
                        types[var.index()] = Type::Word;
                        is_settled &= !was_read[var.index()];
                    }
                    false
                }
                op if !op.passed_on().is_empty() => {
                    let mut args = inst.args.iter().enumerate();
                    args.all(|(position, arg)| !op.passed_on().contains(&position) || is_mask[arg.index()])
                }
                _ => function.is_mask(at),
            };
        }
        if is_settled {
            return types;
        }
    }
    function.var_types.clone()
}

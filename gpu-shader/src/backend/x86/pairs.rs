//! Finds the values of a wide function that fill a register of sixteen lanes.
//!
//! A *pair* is a value of the first subgroup and its counterpart in the second, which one instruction computes, where
//! the first stands. A *doubled* value has the same eight lanes in both halves, so it serves either subgroup.

use crate::backend::native::survey::{Survey, is_only_scalar, without_conversion};
use crate::ir::{Binary, Function, Inst, Op, Unary, Value};
use crate::passes::Phis;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A value for each half of a register.
pub type Both = [Value; 2];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Alone,
    Doubled,
    /// It is in the lower half, and this value in the upper.
    First(Value),
    Second(Value),
}

struct Search<'a> {
    function: &'a Function,
    phis: &'a Phis,
    roles: Vec<Role>,
}

/// The role of each value.
pub fn find_roles(function: &Function, survey: &Survey) -> Vec<Role> {
    let Survey { uniformity, phis, scalar_phis, .. } = survey;
    let mut search = Search { function, phis, roles: vec![Role::Alone; function.insts.len()] };
    // A loop may lead from a pair to a later phi, so these have to be known ahead.
    for (at, _) in function.iter().filter(|(_, inst)| matches!(inst.op, Op::Get(var) if scalar_phis[var.index()])) {
        search.roles[at.index()] = Role::Doubled;
    }
    // The instructions of the first subgroup that wait for their counterparts, by what they were copied from.
    let mut waiting: FxHashMap<u32, SmallVec<[Value; 2]>> = FxHashMap::default();
    let mut last_control = Value::default();
    for (at, inst) in function.iter() {
        let is_varying = uniformity.is_varying(at);
        if inst.op.is_control() || inst.op == Op::Barrier {
            last_control = at;
        } else if search.is_doubled(at, is_varying) {
            search.roles[at.index()] = Role::Doubled;
        } else if let Some(origin) = inst.origin.filter(|_| is_varying && has_wide_form(function, inst)) {
            let firsts = waiting.entry(origin.source()).or_default();
            firsts.retain(|first| *first > last_control);
            if !origin.is_of_second_subgroup() {
                firsts.push(at);
            } else if let Some(position) = firsts.iter().position(|&first| search.can_join([first, at])) {
                search.join([firsts.remove(position), at]);
            }
        }
    }
    search.part_lone_pairs();
    search.roles
}

/// Where `value` is computed.
pub fn place_of(function: &Function, roles: &[Role], value: Value) -> Value {
    let inst = &function[value];
    match (inst.op, roles[value.index()]) {
        (Op::Part(_), _) => inst.args[0],
        (_, Role::Second(first)) if !matches!(inst.op, Op::Get(_)) => first,
        _ => value,
    }
}

fn has_wide_form(function: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::Unary(Unary::MaskToWord) | Op::Binary(Binary::UMulHigh) => false,
        Op::Unary(_) | Op::Binary(_) | Op::Fused(_) | Op::Select => true,
        Op::Permute => function.constant_lanes(inst.args[1]).is_some(),
        _ => false,
    }
}

/// The arguments of two instructions with one operation.
pub fn arguments(function: &Function, both: Both) -> SmallVec<[Both; 3]> {
    let [first, second] = both.map(|value| function[value].args.iter());
    first.zip(second).map(|(&first, &second)| [first, second]).collect()
}

impl Search<'_> {
    fn role(&self, value: Value) -> Role {
        self.roles[without_conversion(self.function, value).index()]
    }

    fn is_doubled(&self, at: Value, is_varying: bool) -> bool {
        let inst = &self.function[at];
        match inst.op {
            Op::Load { .. } => !is_varying,
            Op::Part(_) => self.role(inst.args[0]) == Role::Doubled,
            op if op.is_constant() || is_only_scalar(inst) => true,
            _ => has_wide_form(self.function, inst) && inst.args.iter().all(|&arg| self.role(arg) == Role::Doubled),
        }
    }

    fn can_join(&self, [first, second]: Both) -> bool {
        let function = self.function;
        let is_ready = |&arg: &Value| {
            function[arg].op.is_constant() || place_of(function, &self.roles, without_conversion(function, arg)) < first
        };
        function[first].op == function[second].op && function[second].args.iter().all(is_ready)
    }

    /// Makes a pair, and pairs of the phis that lead to it.
    fn join(&mut self, both: Both) {
        let function = self.function;
        self.mark(both);
        let mut inputs = arguments(function, both);
        while let Some(input) = inputs.pop() {
            let input = input.map(|value| without_conversion(function, value));
            let [Op::Get(first), Op::Get(second)] = input.map(|value| function[value].op) else { continue };
            let are_free = input.iter().all(|&phi| self.role(phi) == Role::Alone);
            if first != second && are_free && self.phis.joins[first.index()] == self.phis.joins[second.index()] {
                self.mark(input);
                let sets = self.phis.sets[first.index()].iter().zip(&self.phis.sets[second.index()]);
                inputs.extend(sets.map(|(&first, &second)| [first, second].map(|set| function[set].args[0])));
            }
        }
    }

    fn mark(&mut self, [first, second]: Both) {
        self.roles[first.index()] = Role::First(second);
        self.roles[second.index()] = Role::Second(first);
    }

    /// Parts each pair that would have to be both put together and taken apart, which costs more than it saves.
    fn part_lone_pairs(&mut self) {
        let function = self.function;
        let mut feeds_pair = vec![false; function.insts.len()];
        for (at, inst) in function.iter() {
            if let (Op::Get(var), Role::First(_) | Role::Second(_)) = (inst.op, self.roles[at.index()]) {
                for &set in &self.phis.sets[var.index()] {
                    feeds_pair[without_conversion(function, function[set].args[0]).index()] = true;
                }
            }
        }
        for (first, _) in function.iter().rev().filter(|(_, inst)| !matches!(inst.op, Op::Get(_))) {
            let Role::First(second) = self.roles[first.index()] else { continue };
            let inputs = arguments(function, [first, second]);
            let is_in_one_register =
                |&[low, high]: &Both| low == high || self.role(low) == Role::First(without_conversion(function, high));
            if feeds_pair[first.index()] || feeds_pair[second.index()] || inputs.iter().all(is_in_one_register) {
                for &input in inputs.as_flattened() {
                    feeds_pair[without_conversion(function, input).index()] = true;
                }
            } else {
                self.roles[first.index()] = Role::Alone;
                self.roles[second.index()] = Role::Alone;
            }
        }
    }
}

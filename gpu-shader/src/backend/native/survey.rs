//! What every target has to know of a function before it selects instructions.

use crate::ir::{Binary, Facts, Function, Inst, Odds, Op, Type, Unary, Value};
use crate::passes::{Phis, Uniformity};
use rustc_hash::FxHashMap;

/// Whether `op` steps a counter, so that a uniform phi which it feeds belongs in a general register.
pub fn counts(op: Op) -> bool {
    use Binary::*;
    matches!(op, Op::Binary(IAdd | ISub | IMul | Shl | Shr | Sar | SMin | SMax | UMin | UMax))
}

pub fn is_only_scalar(inst: &Inst) -> bool {
    inst.ty == Type::Pointer || matches!(inst.op, Op::Ballot | Op::FirstLane | Op::Subgroup)
}

pub fn has_scalar_form(op: Op) -> bool {
    use Binary::*;
    counts(op)
        || matches!(
            op,
            Op::Select | Op::Unary(Unary::IsNegative) | Op::Binary(And | AndNot | Or | Xor | IEq | SLt | ULt)
        )
}

/// A mask is its own word.
pub fn without_conversion(function: &Function, value: Value) -> Value {
    if function[value].op == Op::Unary(Unary::MaskToWord) { function[value].args[0] } else { value }
}

pub struct Survey {
    pub uniformity: Uniformity,
    pub phis: Phis,
    pub facts: Vec<Facts>,
    /// For each variable, whether it lies in a general register, and its `Get`.
    pub scalar_phis: Vec<bool>,
    pub gets: Vec<Value>,
    /// Whether each instruction stands on the rare side of a branch.
    is_rare: Vec<bool>,
    /// The innermost loop or preamble around each instruction.
    homes: Vec<Value>,
    /// How often each value is used, up to many.
    uses: Vec<u8>,
    /// The first `Part` for each later word of an instruction. Repeats share its registers.
    parts: FxHashMap<(Value, u8), Value>,
}

impl Survey {
    pub fn of(function: &Function) -> Self {
        let mut survey = Self {
            uniformity: Uniformity::of(function),
            phis: Phis::of(function),
            facts: Vec::with_capacity(function.insts.len()),
            scalar_phis: vec![false; function.var_types.len()],
            gets: vec![Value::default(); function.var_types.len()],
            is_rare: rare_instructions(function),
            homes: find_homes(function),
            uses: count_uses(function),
            parts: FxHashMap::default(),
        };
        for (at, inst) in function.iter() {
            survey.facts.push(Facts::of(inst, &survey.facts));
            match inst.op {
                Op::Part(word) => _ = survey.parts.entry((inst.args[0], word)).or_insert(at),
                Op::Get(var) => {
                    let mut sources =
                        survey.phis.sets[var.index()].iter().map(|&set| function[function[set].args[0]].op);
                    survey.scalar_phis[var.index()] = !survey.uniformity.is_varying(at) && sources.any(counts);
                    survey.gets[var.index()] = at;
                }
                _ => {}
            }
        }
        survey
    }

    /// The value whose registers stand for `value`.
    pub fn canonical(&self, function: &Function, value: Value) -> Value {
        match function[value].op {
            Op::Part(word) => self.parts[&(function[value].args[0], word)],
            _ => without_conversion(function, value),
        }
    }

    /// The innermost loop or preamble around `value`.
    pub fn home(&self, value: Value) -> Value {
        self.homes[value.index()]
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.uses[value.index()] == 1
    }

    /// One word of an instruction that has several, if the function names it.
    pub fn result(&self, first: Value, word: u8) -> Option<Value> {
        if word == 0 { Some(first) } else { self.parts.get(&(first, word)).copied() }
    }

    /// Whether `value` is a uniform integer of the usual path, which should not pay for the vector that a rare `user` wants.
    pub fn is_spread_at_use(&self, function: &Function, value: Value, user: Value) -> bool {
        let is_count = counts(function[value].op) && !self.uniformity.is_varying(value);
        is_count && self.is_rare[user.index()] && !self.is_rare[value.index()]
    }
}

fn rare_instructions(function: &Function) -> Vec<bool> {
    // For each open construct, whether its present side is rare and whether its second will be.
    let mut open = vec![[false; 2]];
    let is_rare = |inst: &Inst| {
        let [outer, second] = open[open.len() - 1];
        match inst.op {
            Op::If(odds) => open.push([Odds::Unlikely, Odds::Likely].map(|rare| outer || odds == rare)),
            op if op.opens() => open.push([outer; 2]),
            Op::Else => *open.last_mut().expect("an Else is inside an If") = [second; 2],
            Op::End => _ = open.pop(),
            _ => {}
        }
        outer
    };
    function.insts.iter().map(is_rare).collect()
}

fn find_homes(function: &Function) -> Vec<Value> {
    let mut open = vec![Value::default()];
    let mut homes = Vec::with_capacity(function.insts.len());
    for (at, inst) in function.iter() {
        let home = open[open.len() - 1];
        homes.push(home);
        match inst.op {
            Op::Loop { .. } | Op::Once(_) => open.push(at),
            Op::If(_) | Op::Scope => open.push(home),
            Op::End => _ = open.pop(),
            _ => {}
        }
    }
    homes
}

fn count_uses(function: &Function) -> Vec<u8> {
    let mut uses = vec![0u8; function.insts.len()];
    for arg in function.insts.iter().flat_map(|inst| &inst.args) {
        uses[arg.index()] = uses[arg.index()].saturating_add(1);
    }
    uses
}

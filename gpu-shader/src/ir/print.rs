//! The text form of a function, for `TILEPIPE_DEBUG` and for tests. `parse` reads it back.
//!
//! Constants stand where they are used. Values and variables are numbered in the order in which they appear, so the
//! text does not change with what a pass has left unused.

use super::{Function, Odds, Op, StageOp, Type, Value, Var};
use rustc_hash::FxHashMap;
use std::fmt::{Display, Formatter, Result};

/// How an operation is spelt, where it names no value or variable.
pub(super) fn spelling(op: Op) -> String {
    match op {
        Op::Unary(op) => format!("{op:?}"),
        Op::Binary(op) => format!("{op:?}"),
        Op::Fused(op) => format!("{op:?}"),
        Op::Double(op) => format!("Double{op:?}"),
        Op::Stage(StageOp::Pointee { reach, alignment }) => format!("Pointee({reach},{alignment})"),
        Op::Stage(op) => format!("{op:?}"),
        Op::Load { bytes, memory } => format!("Load{bytes}({memory:?})"),
        Op::Store { bytes, memory } => format!("Store{bytes}({memory:?})"),
        Op::Atomic(atomic) => format!("Atomic{:?}({:?},{:?})", atomic.op, atomic.memory, atomic.ordering),
        Op::Call { callee, results, .. } => format!("Call{results}({callee})"),
        Op::If(Odds::Unknown) => "If".into(),
        Op::Loop { watched: true } => "Loop".into(),
        Op::Loop { watched: false } => "Loop(Bounded)".into(),
        Op::ReadLocal(local) => format!("ReadLocal({})", local.0),
        Op::WriteLocal(local) => format!("WriteLocal({})", local.0),
        Op::ClearLocal(local) => format!("ClearLocal({})", local.0),
        Op::DeclareLocal(local) => format!("DeclareLocal({})", local.0),
        op => format!("{op:?}"),
    }
}

fn literal(word: u32) -> String {
    let float = f32::from_bits(word);
    if word.wrapping_add(0x1_0000) < 0x2_0000 {
        (word as i32).to_string()
    } else if (1e-3..1e9).contains(&float.abs()) {
        format!("{float:?}")
    } else {
        format!("{word:#x}")
    }
}

struct Printer<'a> {
    function: &'a Function,
    values: FxHashMap<Value, usize>,
    vars: FxHashMap<Var, usize>,
}

impl Printer<'_> {
    fn value(&mut self, value: Value) -> String {
        match self.function.insts.get(value.index()).map(|inst| inst.op) {
            Some(Op::Const(word)) => literal(word),
            Some(Op::Lanes(lanes)) => format!("[{}]", lanes.map(literal).join(" ")),
            Some(Op::Undefined) => "undefined".into(),
            _ => {
                let next = self.values.len();
                format!("%{}", self.values.entry(value).or_insert(next))
            }
        }
    }

    fn var(&mut self, var: Var) -> String {
        let sign = if self.function.var_types.get(var.index()) == Some(&Type::Mask) { '?' } else { '$' };
        let next = self.vars.len();
        format!("{sign}{}", self.vars.entry(var).or_insert(next))
    }

    fn line(&mut self, at: Value) -> String {
        let inst = &self.function[at];
        let args: Vec<String> = inst.args.iter().map(|&arg| self.value(arg)).collect();
        let operation = match inst.op {
            Op::Get(var) => self.var(var),
            Op::Set(var) => format!("{} =", self.var(var)),
            Op::Break(label) => format!("Break {}", self.value(label)),
            op => spelling(op),
        };
        let text = if args.is_empty() { operation } else { format!("{operation} {}", args.join(", ")) };
        if inst.ty == Type::Nothing && inst.op != Op::Scope { text } else { format!("{} = {text}", self.value(at)) }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for words in &self.storage.locals {
            writeln!(f, "local {words}")?;
        }
        let mut printer = Printer { function: self, values: FxHashMap::default(), vars: FxHashMap::default() };
        let mut depth = 0usize;
        for (at, inst) in self.iter().filter(|(_, inst)| !inst.op.is_constant() && inst.op != Op::Nop) {
            depth = depth.saturating_sub(usize::from(matches!(inst.op, Op::Else | Op::End)));
            writeln!(f, "{:indent$}{}", "", printer.line(at), indent = 2 * depth)?;
            depth += usize::from(inst.op.opens() || inst.op == Op::Else);
        }
        Ok(())
    }
}

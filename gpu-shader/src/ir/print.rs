//! The text form of a function, for `TILEPIPE_DEBUG` and for tests.

use super::{Function, Op, Value};
use std::fmt::{Display, Formatter, Result};

impl Function {
    fn write_operand(&self, f: &mut Formatter, value: Value) -> Result {
        match self.insts.get(value.index()).map(|inst| inst.op) {
            Some(Op::Const(word)) if word.wrapping_add(0x1_0000) < 0x2_0000 => write!(f, "{}", word as i32),
            Some(Op::Const(word)) if (1e-6..1e9).contains(&f32::from_bits(word).abs()) => {
                write!(f, "{:?}", f32::from_bits(word))
            }
            Some(Op::Const(word)) => write!(f, "{word:#x}"),
            Some(Op::Lanes(lanes)) => write!(f, "{:?}", lanes.map(|word| word as i32)),
            Some(Op::Undefined) => write!(f, "undefined"),
            _ => write!(f, "%{}", value.0),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let mut depth = 0usize;
        for (value, inst) in self.iter().filter(|(_, inst)| !inst.op.is_constant() && inst.op != Op::Nop) {
            depth = depth.saturating_sub(usize::from(matches!(inst.op, Op::Else | Op::End)));
            write!(f, "{:1$}", "", 2 * depth)?;
            depth += usize::from(inst.op.opens() || inst.op == Op::Else);
            match inst.op {
                Op::Unary(op) => write!(f, "%{} = {op:?}", value.0),
                Op::Binary(op) => write!(f, "%{} = {op:?}", value.0),
                Op::Double(op) => write!(f, "%{} = Double{op:?}", value.0),
                Op::Fused(op) => write!(f, "%{} = {op:?}", value.0),
                Op::Stage(op) => write!(f, "%{} = {op:?}", value.0),
                Op::Load { bytes, memory } => write!(f, "%{} = Load{bytes} {memory:?}", value.0),
                Op::Store { bytes, memory } => write!(f, "Store{bytes} {memory:?}"),
                Op::Get(var) => write!(f, "%{} = ${}", value.0, var.0),
                Op::Set(var) => write!(f, "${} =", var.0),
                Op::Scope => write!(f, "Scope @{}", value.0),
                Op::Break(label) => write!(f, "Break @{}", label.0),
                Op::Loop { .. } => write!(f, "Loop"),
                op if op.is_control() => write!(f, "{op:?}"),
                op => write!(f, "%{} = {op:?}", value.0),
            }?;
            for (i, &arg) in inst.args.iter().enumerate() {
                f.write_str(if i == 0 { " " } else { ", " })?;
                self.write_operand(f, arg)?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

//! The passes, and the order in which they run.

mod dead_code;
mod interleave;
mod lower_memory;
mod place;
mod predicate;
mod progress;
mod saturate;
mod simplify;
mod uniform_reads;
mod uniformity;
mod unroll;

pub(crate) use uniformity::Uniformity;
pub(crate) use unroll::cost;

use crate::ir::{Builder, Function, Inst, Op, Value, validate};
use smallvec::SmallVec;

/// Each round can expose more to fold, or the next loop of a nest to unroll; real shaders settle in fewer than this.
const MAX_ROUNDS: usize = 6;

fn checked(function: Function, after: &str) -> Function {
    if cfg!(debug_assertions) {
        validate(&function, true).unwrap_or_else(|why| panic!("after {after}: {why}\n{function}"));
    }
    function
}

/// Simplifies into phi form, and goes on while that finds more.
fn settle(function: &Function) -> Function {
    let round = |function: &Function| {
        let (function, dissolved_loop) = simplify::simplify(function, &[]);
        (dead_code::remove_dead_code(&function), dissolved_loop)
    };
    let has_idle_phi =
        |f: &Function| f.insts.iter().any(|inst| matches!(inst.op, Op::Set(var) if f[inst.args[0]].op == Op::Get(var)));
    let ((mut function, mut dissolved_loop), mut rounds) = (round(function), 1);
    while dissolved_loop || (rounds < MAX_ROUNDS && has_idle_phi(&function)) {
        ((function, dissolved_loop), rounds) = (round(&function), rounds + 1);
    }
    checked(function, "simplify")
}

/// Cleans up a shader as the reader gives it, before it is linked to any pipeline.
pub fn optimize_shader(function: &Function) -> Function {
    let mut function = settle(function);
    for _ in 0..MAX_ROUNDS {
        let loops = unroll::choose_loops(&function);
        if loops.is_empty() {
            break;
        }
        function = settle(&simplify::simplify(&function, &loops).0);
    }
    saturate::lower_saturation(&function).map_or(function, |lowered| settle(&lowered))
}

/// Takes a linked routine to what back ends run: phi form, explicit masks, uniform branches, constants first.
pub fn prepare_routine(function: &Function, optimize: bool) -> Function {
    let mut function = settle(function);
    if let Some(shorter) = uniform_reads::drop_uniform_reads(&function) {
        function = settle(&shorter);
    }
    if let Some(signalling) = progress::signal_progress(&function) {
        function = settle(&signalling);
    }
    function = settle(&predicate::predicate(&function, optimize));
    if function.insts.iter().any(|inst| inst.op == Op::Batch) {
        function = settle(&interleave::interleave(&function));
    }
    if optimize {
        function = checked(place::hoist(&function), "hoist");
    }
    function
}

/// Turns the checks of a prepared routine into plain instructions, for the JIT.
pub(crate) fn expand_checks(function: &Function, optimize: bool) -> Function {
    let mut function = settle(&lower_memory::lower_memory(function, optimize));
    if optimize {
        function = checked(place::sink(&settle(&place::hoist(&function))), "sink");
    }
    function
}

/// Copies a function into a builder, instruction by instruction, so that a pass can replace some of them.
pub(crate) struct Copier<'a> {
    pub b: &'a Builder,
    values: Vec<Value>,
    first_var: u32,
}

impl<'a> Copier<'a> {
    pub fn new(b: &'a Builder, function: &Function) -> Self {
        let first_var = b.function().var_count;
        (0..function.var_count).for_each(|_| _ = b.fresh_var());
        b.reserve_private(function.private_bytes);
        Self { b, values: vec![Value::default(); function.insts.len()], first_var }
    }

    /// What stands for `old` in the copy.
    pub fn value(&self, old: Value) -> Value {
        self.values[old.index()]
    }

    pub fn args(&self, inst: &Inst) -> SmallVec<[Value; 8]> {
        inst.args.iter().map(|&arg| self.value(arg)).collect()
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        self.values[old.index()] = new;
    }

    pub fn copy(&mut self, old: Value, inst: &Inst) {
        let op = match inst.op {
            Op::Break(label) => Op::Break(self.value(label)),
            Op::Get(var) => Op::Get(crate::ir::Var(var.0 + self.first_var)),
            Op::Set(var) => Op::Set(crate::ir::Var(var.0 + self.first_var)),
            op => op,
        };
        self.values[old.index()] = self.b.emit(op, &self.args(inst));
    }
}

/// The instructions at `order`, renumbered.
fn reorder(function: &Function, order: impl Iterator<Item = Value>) -> Function {
    let mut moved = vec![Value::default(); function.insts.len()];
    let mut insts = Vec::with_capacity(function.insts.len());
    for old in order {
        let mut inst = function[old].clone();
        inst.args.iter_mut().for_each(|arg| *arg = moved[arg.index()]);
        if let Op::Break(label) = &mut inst.op {
            *label = moved[label.index()];
        }
        moved[old.index()] = Value(insts.len() as u32);
        insts.push(inst);
    }
    Function { insts, var_count: function.var_count, private_bytes: function.private_bytes }
}

/// For each instruction, the opener or `Else` that starts the side it stands in. An `Else` and an `End` stand where
/// their opener does.
fn sides(function: &Function) -> Vec<Option<Value>> {
    let mut open = Vec::new();
    let side = |(at, inst): (Value, &Inst)| {
        if matches!(inst.op, Op::Else | Op::End) {
            open.pop();
        }
        let side = open.last().copied();
        if inst.op.opens() || inst.op == Op::Else {
            open.push(at);
        }
        side
    };
    function.iter().map(side).collect()
}

/// The variables of a function in phi form.
pub(crate) struct Phis {
    /// The `Set`s of each variable, in order.
    pub sets: Vec<SmallVec<[Value; 2]>>,
    /// The opener of the construct at whose join each variable is read.
    pub joins: Vec<Value>,
}

impl Phis {
    pub fn of(function: &Function) -> Self {
        let count = function.var_count as usize;
        let mut phis = Self { sets: vec![SmallVec::new(); count], joins: vec![Value::default(); count] };
        let (partners, mut join) = (function.partners(), Value::default());
        for (at, inst) in function.iter() {
            match inst.op {
                Op::Loop { .. } => join = at,
                Op::End => join = Value(partners[at.index()]),
                Op::Get(var) => phis.joins[var.index()] = join,
                Op::Set(var) => phis.sets[var.index()].push(at),
                _ => {}
            }
        }
        phis
    }
}

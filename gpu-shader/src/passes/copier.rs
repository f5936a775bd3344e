//! Copies a function into a builder, instruction by instruction, so that a pass or a linker can replace some of them.

use crate::ir::{Builder, Function, Inst, Local, Op, Value, Var};
use smallvec::SmallVec;
use std::sync::Arc;

pub(crate) struct Copier<'a> {
    pub b: &'a Builder,
    values: Vec<Value>,
    /// The later words of each instruction that was replaced by several.
    parts: rustc_hash::FxHashMap<Value, SmallVec<[Value; 4]>>,
    first_var: u32,
    locals: std::ops::Range<u32>,
    constants: Vec<u32>,
    callees: Vec<u32>,
}

/// Where each of `more` lies in `all`, once it is there.
fn merge<T: ?Sized>(all: &mut Vec<Arc<T>>, more: &[Arc<T>]) -> Vec<u32> {
    let is_prefix = all.len() >= more.len() && all.iter().zip(more).all(|(x, y)| Arc::ptr_eq(x, y));
    let first = if is_prefix { 0 } else { all.len() as u32 };
    if !is_prefix {
        all.extend_from_slice(more);
    }
    (first..).take(more.len()).collect()
}

impl<'a> Copier<'a> {
    /// Gives the copy variables and locals of its own. The function of `b` has no private memory yet.
    pub fn new(b: &'a Builder, function: &Function) -> Self {
        let own = &function.storage;
        b.reserve_private(own.private_bytes);
        let mut copier = Self::in_place(b, function);
        b.with_storage(|storage| {
            let first_local = storage.locals.len() as u32;
            storage.locals.extend(&own.locals);
            copier.locals = first_local..storage.locals.len() as u32;
            copier.constants = merge(&mut storage.constants, &own.constants);
            copier.callees = merge(&mut storage.callees, &own.callees);
        });
        copier
    }

    /// For a builder that has the storage of `function` already.
    pub fn in_place(b: &'a Builder, function: &Function) -> Self {
        let first_var = b.function().var_types.len() as u32;
        function.var_types.iter().for_each(|&ty| _ = b.typed_var(ty));
        let storage = &function.storage;
        Self {
            b,
            values: vec![Value::default(); function.insts.len()],
            parts: Default::default(),
            first_var,
            locals: 0..storage.locals.len() as u32,
            constants: (0..storage.constants.len() as u32).collect(),
            callees: (0..storage.callees.len() as u32).collect(),
        }
    }

    /// Gives the locals the zeros with which an invocation starts.
    pub fn clear_locals(&self) {
        self.locals.clone().for_each(|local| _ = self.b.emit(Op::ClearLocal(Local(local)), &[]));
    }

    /// What stands for `old` in the copy.
    pub fn value(&self, old: Value) -> Value {
        self.values[old.index()]
    }

    pub fn args(&self, inst: &Inst) -> SmallVec<[Value; 8]> {
        let mut args = SmallVec::from_slice(&inst.args);
        args.iter_mut().for_each(|arg| *arg = self.value(*arg));
        args
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        self.values[old.index()] = new;
    }

    /// Replaces an instruction with any number of results. Copying a `Part` of it then gives one of these.
    pub fn replace_all(&mut self, old: Value, results: &[Value]) {
        if let Some(&first) = results.first() {
            self.replace(old, first);
        }
        if results.len() > 1 {
            self.parts.insert(old, results.into());
        }
    }

    /// Emits a pure value again, with all that it is made from, for a place that its first copy may not lead to.
    pub fn recompute(&self, function: &Function, old: Value) -> Value {
        let inst = &function[old];
        let args: SmallVec<[Value; 4]> = inst.args.iter().map(|&arg| self.recompute(function, arg)).collect();
        self.b.emit(inst.op, &args)
    }

    pub fn copy(&mut self, old: Value, inst: &Inst) {
        let op = match inst.op {
            Op::Part(word) if self.parts.contains_key(&inst.args[0]) => {
                return self.replace(old, self.parts[&inst.args[0]][usize::from(word)]);
            }
            Op::Break(label) => Op::Break(self.value(label)),
            Op::Get(var) => Op::Get(Var(var.0 + self.first_var)),
            Op::Set(var) => Op::Set(Var(var.0 + self.first_var)),
            Op::Constants(position) => Op::Constants(self.constants[position as usize]),
            Op::Call { callee, results, has_effect } => {
                Op::Call { callee: self.callees[usize::from(callee)] as u16, results, has_effect }
            }
            op => op.local().map_or(op, |local| op.with_local(Local(local.0 + self.locals.start))),
        };
        self.values[old.index()] = self.b.emit(op, &self.args(inst));
    }
}

/// A new function, for which `each` copies or replaces every instruction of `old`.
pub(super) fn rewrite(old: &Function, mut each: impl FnMut(&mut Copier, Value, &Inst)) -> Function {
    let b = Builder::replacing(old);
    let mut copier = Copier::in_place(&b, old);
    for (at, inst) in old.iter() {
        b.set_origin(inst.origin);
        each(&mut copier, at, inst);
    }
    b.finish()
}

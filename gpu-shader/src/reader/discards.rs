//! Which lanes are invocations whose effects count.

use super::usage::Usage;
use crate::ir::{Builder, Builtin, Output, StageOp, TRUE, Value, Var};

#[derive(Default)]
pub(super) struct Discards {
    /// Whether the fragment is not discarded, if it can be.
    alive: Option<Var>,
    /// Whether a fragment can run on after it is discarded.
    demotes: bool,
}

impl Discards {
    pub fn new(b: &Builder, usage: &Usage) -> Self {
        Self { alive: usage.discards.then(|| b.var(TRUE)), demotes: usage.demotes }
    }

    pub fn is_real(&self, b: &Builder) -> Value {
        let real = b.stage(StageOp::Builtin(Builtin::Real), &[]);
        self.alive.filter(|_| self.demotes).map_or(real, |alive| b.and(real, b.get(alive)))
    }

    /// Marks the active lanes as discarded.
    pub fn discard(&self, b: &Builder) {
        b.set(self.alive.expect("the look-ahead sees every discard"), 0);
    }

    /// Tells the pipeline which fragments are left.
    pub fn finish(&self, b: &Builder) {
        if let Some(alive) = self.alive {
            b.stage(StageOp::Output(Output::Alive), &[b.get(alive)]);
        }
    }
}

//! The passes, and the order in which they run.
//!
//! Each takes a function in phi form, and gives a new one or nothing if it found no work. `tests/passes` has a small
//! example of each.

mod affine_phis;
mod combine_atomics;
mod copier;
mod dead_code;
mod fold_tables;
mod forward_copies;
mod hoist;
mod interleave;
pub(crate) mod kernel;
mod lower_locals;
mod lower_memory;
mod merge_loads;
mod polling;
mod preambles;
mod predicate;
mod progress;
mod promote_locals;
mod rates;
mod schedule;
mod simplify;
mod sink;
mod slots;
mod structure;
#[cfg(test)]
mod tests;
mod uniform_reads;
mod uniformity;
mod unroll;

pub(crate) use copier::Copier;
pub(crate) use polling::polls;
pub(crate) use structure::Phis;
pub(crate) use uniformity::Uniformity;
pub(crate) use unroll::cost;

use crate::ir::{Function, validate};
use gpu_core::Result;
use kernel::spaces::Map;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// When a pass runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// On a kernel, which it makes a compute shader. Each of its passes may uncover work for those of `Shader`, so
    /// they run before it, and the two take turns until it finds none.
    Kernel,
    /// On a shader, before it is linked to any pipeline.
    Shader,
    /// On a linked routine. Afterwards masks are explicit and branches uniform, and the interpreter can run it.
    Routine,
    /// After that, for machine code. Afterwards no access has a check of its own.
    Machine,
}

/// What a pass leaves behind.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// Variables of any shape, and maybe more to fold: `simplify` follows.
    Loose,
    Phi,
}

/// Whether a pass runs with the fast paths turned off.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Always,
    ForSpeed,
}

#[derive(Clone, Copy)]
enum Run {
    /// The second argument says whether the fast paths are on.
    Any(fn(&Function, bool) -> Option<Function>),
    /// It needs to know the kernel's objects, and may find that they pass a limit.
    Objects(fn(&Function, &Map) -> Result<Option<Function>>),
}

struct Pass(Phase, &'static str, Need, Form, Run);

/// Each round of a kernel's pass follows pointers through one more level of variables.
const MAX_KERNEL_ROUNDS: usize = 8;

#[rustfmt::skip]
const PASSES: &[Pass] = {
    use {Form::*, Need::*, Phase::*, Run::*};
    &[
        Pass(Kernel,  "promote_variables",  Always,   Loose, Objects(kernel::promote_variables)),
        Pass(Kernel,  "resolve_pointers",   Always,   Loose, Objects(kernel::resolve_pointers)),

        Pass(Shader,  "simplify",           Always,   Phi,   Any(|f, _| Some(simplify::simplify(f)))),
        Pass(Shader,  "unroll",             Always,   Phi,   Any(|f, _| unroll::unroll(f))),
        Pass(Shader,  "fold_tables",        Always,   Loose, Any(|f, _| fold_tables::fold_tables(f))),
        Pass(Shader,  "forward_copies",     Always,   Loose, Any(|f, _| forward_copies::forward_copies(f))),
        Pass(Shader,  "promote_locals",     Always,   Loose, Any(|f, _| promote_locals::promote_locals(f))),
        // What an array held may bound a loop, or index another array.
        Pass(Shader,  "unroll",             Always,   Phi,   Any(|f, _| unroll::unroll(f))),
        Pass(Shader,  "fold_tables",        Always,   Loose, Any(|f, _| fold_tables::fold_tables(f))),
        Pass(Shader,  "promote_locals",     Always,   Loose, Any(|f, _| promote_locals::promote_locals(f))),
        Pass(Shader,  "drop_uniform_reads", Always,   Loose, Any(|f, _| uniform_reads::drop_uniform_reads(f))),
        Pass(Shader,  "split_affine_phis",  Always,   Loose, Any(|f, _| affine_phis::split_affine_phis(f))),

        Pass(Routine, "simplify",           Always,   Phi,   Any(|f, _| Some(simplify::simplify(f)))),
        Pass(Routine, "drop_uniform_reads", Always,   Loose, Any(|f, _| uniform_reads::drop_uniform_reads(f))),
        Pass(Routine, "signal_progress",    Always,   Loose, Any(|f, _| progress::signal_progress(f))),
        Pass(Routine, "predicate",          Always,   Loose, Any(predicate::predicate)),
        Pass(Routine, "interleave",         Always,   Loose, Any(|f, _| interleave::interleave(f))),
        Pass(Routine, "combine_atomics",    ForSpeed, Loose, Any(|f, _| combine_atomics::combine_atomics(f))),
        Pass(Routine, "lower_locals",       Always,   Loose, Any(|f, _| lower_locals::lower_locals(f))),
        // A checked load can move only while it is one instruction.
        Pass(Routine, "hoist",              ForSpeed, Phi,   Any(|f, _| hoist::hoist(f))),

        Pass(Machine, "merge_loads",        ForSpeed, Loose, Any(|f, _| merge_loads::merge_loads(f))),
        Pass(Machine, "lower_memory",       Always,   Loose, Any(lower_memory::lower_memory)),
        // Equal instructions from different branches meet where they are hoisted to.
        Pass(Machine, "hoist",              ForSpeed, Loose, Any(|f, _| hoist::hoist(f))),
        Pass(Machine, "sink",               ForSpeed, Phi,   Any(|f, _| sink::sink(f))),
        Pass(Machine, "make_preambles",     ForSpeed, Phi,   Any(|f, _| preambles::make_preambles(f))),
        Pass(Machine, "schedule",           ForSpeed, Phi,   Any(|f, _| schedule::schedule(f))),
    ]
};

static PRINTS: AtomicBool = AtomicBool::new(false);

/// From now on the process prints the IR on stderr after each pass that changes it.
pub fn print_after_each_pass() {
    PRINTS.store(true, Relaxed);
}

impl Pass {
    fn apply(&self, function: &Function, fast_paths: bool) -> Option<Function> {
        match *self {
            Pass(_, _, Need::ForSpeed, ..) if !fast_paths => None,
            Pass(.., Run::Any(run)) => run(function, fast_paths).map(|changed| self.finish(changed)),
            Pass(.., Run::Objects(_)) => None,
        }
    }

    fn apply_to_kernel(&self, function: &Function, map: &Map) -> Result<Option<Function>> {
        match self.4 {
            Run::Any(_) => Ok(self.apply(function, true)),
            Run::Objects(run) => Ok(run(function, map)?.map(|changed| self.finish(changed))),
        }
    }

    /// Brings what the pass made into phi form, and shows and checks it.
    fn finish(&self, mut function: Function) -> Function {
        let &Pass(_, name, _, form, _) = self;
        if form == Form::Loose {
            function = simplify::simplify(&function);
        }
        if PRINTS.load(Relaxed) {
            eprintln!("tilepipe: IR after {name}\n{function}");
        }
        if cfg!(debug_assertions) {
            validate(&function, true).unwrap_or_else(|why| panic!("after {name}: {why}\n{function}"));
        }
        function
    }
}

fn passes_of(phase: Phase) -> impl Iterator<Item = &'static Pass> {
    PASSES.iter().filter(move |pass| pass.0 == phase)
}

/// Runs the passes of one phase.
pub(crate) fn run(phase: Phase, function: &Function, fast_paths: bool) -> Function {
    let mut latest: Option<Function> = None;
    for pass in passes_of(phase) {
        latest = pass.apply(latest.as_ref().unwrap_or(function), fast_paths).or(latest);
    }
    latest.unwrap_or_else(|| function.clone())
}

/// Makes a compute shader of a kernel as the reader gives it.
pub(crate) fn run_on_kernel(kernel: &Function, map: &Map) -> Result<Function> {
    let mut function = run(Phase::Shader, kernel, true);
    for pass in passes_of(Phase::Kernel) {
        for _ in 0..MAX_KERNEL_ROUNDS {
            let Some(changed) = pass.apply_to_kernel(&function, map)? else { break };
            function = run(Phase::Shader, &changed, true);
        }
    }
    Ok(function)
}

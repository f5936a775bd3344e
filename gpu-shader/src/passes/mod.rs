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
mod preambles;
mod predicate;
mod progress;
mod promote_locals;
mod rates;
mod saturate;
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
pub(crate) use structure::Phis;
pub(crate) use uniformity::Uniformity;
pub(crate) use unroll::cost;

use crate::ir::{Function, validate};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// When a pass runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// On a shader as the reader gives it, or as [`kernel`] does, before it is linked to any pipeline.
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

/// The second argument says whether the fast paths are on.
type Run = fn(&Function, bool) -> Option<Function>;

struct Pass(Phase, &'static str, Need, Form, Run);

#[rustfmt::skip]
const PASSES: &[Pass] = {
    use {Form::*, Need::*, Phase::*};
    &[
        Pass(Shader,  "simplify",           Always,   Phi,   |f, _| Some(simplify::simplify(f))),
        Pass(Shader,  "unroll",             Always,   Phi,   |f, _| unroll::unroll(f)),
        Pass(Shader,  "fold_tables",        Always,   Loose, |f, _| fold_tables::fold_tables(f)),
        Pass(Shader,  "forward_copies",     Always,   Loose, |f, _| forward_copies::forward_copies(f)),
        Pass(Shader,  "promote_locals",     Always,   Loose, |f, _| promote_locals::promote_locals(f)),
        // What an array held may bound a loop, or index another array.
        Pass(Shader,  "unroll",             Always,   Phi,   |f, _| unroll::unroll(f)),
        Pass(Shader,  "fold_tables",        Always,   Loose, |f, _| fold_tables::fold_tables(f)),
        Pass(Shader,  "promote_locals",     Always,   Loose, |f, _| promote_locals::promote_locals(f)),
        Pass(Shader,  "split_affine_phis",  Always,   Loose, |f, _| affine_phis::split_affine_phis(f)),
        Pass(Shader,  "lower_saturation",   Always,   Loose, |f, _| saturate::lower_saturation(f)),

        Pass(Routine, "simplify",           Always,   Phi,   |f, _| Some(simplify::simplify(f))),
        Pass(Routine, "drop_uniform_reads", Always,   Loose, |f, _| uniform_reads::drop_uniform_reads(f)),
        Pass(Routine, "signal_progress",    Always,   Loose, |f, _| progress::signal_progress(f)),
        Pass(Routine, "predicate",          Always,   Loose, predicate::predicate),
        Pass(Routine, "interleave",         Always,   Loose, |f, _| interleave::interleave(f)),
        Pass(Routine, "combine_atomics",    ForSpeed, Loose, |f, _| combine_atomics::combine_atomics(f)),
        Pass(Routine, "lower_locals",       Always,   Loose, |f, _| lower_locals::lower_locals(f)),
        // A checked load can move only while it is one instruction.
        Pass(Routine, "hoist",              ForSpeed, Phi,   |f, _| hoist::hoist(f)),

        Pass(Machine, "lower_memory",       Always,   Loose, lower_memory::lower_memory),
        // Equal instructions from different branches meet where they are hoisted to.
        Pass(Machine, "hoist",              ForSpeed, Loose, |f, _| hoist::hoist(f)),
        Pass(Machine, "sink",               ForSpeed, Phi,   |f, _| sink::sink(f)),
        Pass(Machine, "make_preambles",     ForSpeed, Phi,   |f, _| preambles::make_preambles(f)),
    ]
};

static PRINTS: AtomicBool = AtomicBool::new(false);

/// From now on the process prints the IR on stderr after each pass that changes it.
pub fn print_after_each_pass() {
    PRINTS.store(true, Relaxed);
}

fn report(pass: &str, function: &Function) {
    if PRINTS.load(Relaxed) {
        eprintln!("tilepipe: IR after {pass}\n{function}");
    }
}

impl Pass {
    fn apply(&self, function: &Function, fast_paths: bool) -> Option<Function> {
        let &Pass(_, name, need, form, run) = self;
        if need == Need::ForSpeed && !fast_paths {
            return None;
        }
        let mut function = run(function, fast_paths)?;
        if form == Form::Loose {
            function = simplify::simplify(&function);
        }
        report(name, &function);
        if cfg!(debug_assertions) {
            validate(&function, true).unwrap_or_else(|why| panic!("after {name}: {why}\n{function}"));
        }
        Some(function)
    }
}

/// Runs the passes of one phase.
pub(crate) fn run(phase: Phase, function: &Function, fast_paths: bool) -> Function {
    let mut latest: Option<Function> = None;
    for pass in PASSES.iter().filter(|pass| pass.0 == phase) {
        latest = pass.apply(latest.as_ref().unwrap_or(function), fast_paths).or(latest);
    }
    latest.unwrap_or_else(|| function.clone())
}

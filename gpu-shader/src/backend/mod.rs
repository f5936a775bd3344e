//! The back ends, behind one boundary: a [`Routine`] is a linked function made ready to call.

mod interpreter;
#[cfg(all(target_arch = "x86_64", unix))]
mod x86;

use crate::ir::{Function, Lanes, Op};
use crate::passes;
use gpu_core::memory::OVERREAD_BYTES;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

/// What runs shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// Machine code: x86-64 with AVX2, FMA, F16C and BMI2.
    Jit,
    /// Eight lanes at a time, on any CPU, with the same results.
    Interpreter,
}

impl Backend {
    /// The fastest that this CPU can run.
    pub fn best() -> Self {
        #[cfg(all(target_arch = "x86_64", unix))]
        if x86::is_supported() {
            return Self::Jit;
        }
        Self::Interpreter
    }
}

/// How routines are compiled.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The back end. Where the JIT cannot run, the interpreter does.
    pub backend: Backend,
    /// Whether to take the fast paths. Results do not depend on it.
    pub optimize: bool,
    /// Prints each routine's IR on stderr.
    pub print_ir: bool,
    /// Prints each routine's machine code on stderr.
    pub print_code: bool,
    /// Lists each routine in `/tmp/perf-PID.map`, where `perf` looks for the names of generated code.
    pub perf_map: bool,
}

impl Options {
    /// Optimising, and silent.
    pub fn new(backend: Backend) -> Self {
        Self { backend, optimize: true, print_ir: false, print_code: false, perf_map: false }
    }
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
struct Row(Lanes);

/// How a watchdog sees that a thread's calls make progress.
#[derive(Default)]
#[repr(align(128))]
pub struct Pulse {
    /// Raised by a routine whenever it finishes a batch of a shader that has loops.
    pub beat: AtomicBool,
    /// The CPU-time clock of the thread while it is in a watched call, and otherwise zero.
    pub clock: AtomicI32,
    /// Whether the watchdog has stopped the device for this thread's sake.
    pub has_expired: AtomicBool,
}

/// For each instruction, whether it ends a loop of ours around a shader's loops, and so a batch.
fn batch_ends(function: &Function) -> Vec<bool> {
    // For each open construct: whether it is a loop of ours, lies in a shader's loop, and holds one.
    let mut open = vec![(false, false, false)];
    let ends_batch = |inst: &crate::ir::Inst| {
        let is_inside = open[open.len() - 1].1;
        match inst.op {
            Op::Loop { watched } => open.push((!watched, is_inside || watched, watched)),
            op if op.opens() => open.push((false, is_inside, false)),
            Op::End => {
                let (is_ours, is_inside, holds) = open.pop().expect("an End has an opener");
                open.last_mut().expect("the function is open").2 |= holds;
                return is_ours && holds && !is_inside;
            }
            _ => {}
        }
        false
    };
    function.insts.iter().map(ends_batch).collect()
}

/// A thread's working memory for calls. Routines keep nothing on the native stack, so none can overflow it.
#[derive(Default)]
pub struct Scratch {
    rows: Vec<Row>,
    /// Shared with the watchdog.
    pub pulse: Arc<Pulse>,
}

impl Scratch {
    fn rows(&mut self, count: usize) -> &mut [Row] {
        let padded = count + OVERREAD_BYTES.div_ceil(size_of::<Row>());
        if self.rows.len() < padded {
            self.rows.resize(padded, Row([0; _]));
        }
        &mut self.rows
    }
}

enum Code {
    Interpreted(interpreter::Program),
    #[cfg(all(target_arch = "x86_64", unix))]
    Native(x86::Program),
}

/// A compiled function.
pub struct Routine(Code);

impl Routine {
    /// Compiles a linked function. `name` labels it in debug output.
    pub fn new(function: &Function, name: &str, options: &Options) -> Self {
        let function = passes::prepare_routine(function, options.optimize);
        if options.print_ir {
            eprintln!("tilepipe: IR of {name}\n{function}");
        }
        #[cfg(all(target_arch = "x86_64", unix))]
        if options.backend == Backend::Jit && x86::is_supported() {
            match x86::Program::new(&passes::expand_checks(&function, options.optimize), name, options) {
                Ok(program) => return Self(Code::Native(program)),
                Err(error) => {
                    static WARNING: std::sync::Once = std::sync::Once::new();
                    WARNING.call_once(|| {
                        gpu_core::report::warn(&format!("no executable memory ({error}); using the interpreter"))
                    });
                }
            }
        }
        Self(Code::Interpreted(interpreter::Program::new(&function)))
    }

    /// Runs `subgroups` subgroups, in turn from barrier to barrier. Once `stop` is set, a shader's loop ends the call.
    ///
    /// # Safety
    /// `argument` is what the function's pointers and unchecked accesses expect.
    pub unsafe fn call(&self, argument: *const u8, subgroups: u32, scratch: &mut Scratch, stop: &AtomicBool) {
        if subgroups == 0 || stop.load(Ordering::Relaxed) {
            return;
        }
        // SAFETY: the caller's promise.
        unsafe {
            match &self.0 {
                Code::Interpreted(program) => program.call(argument, subgroups, scratch, stop),
                #[cfg(all(target_arch = "x86_64", unix))]
                Code::Native(program) => program.call(argument, subgroups, scratch, stop),
            }
        }
    }
}

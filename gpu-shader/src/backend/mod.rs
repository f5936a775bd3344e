//! The back ends, behind one boundary: a [`Routine`] is a linked function made ready to call.

mod frame;
mod interpreter;
mod pulse;
mod racy;
#[cfg(all(target_arch = "x86_64", unix))]
mod x86;

pub use frame::Frame;
pub use pulse::Pulse;

use crate::ir::{Function, Lanes};
use crate::passes;
use gpu_core::Result;
use gpu_core::memory::OVERREAD_BYTES;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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

/// A thread's working memory for calls. Routines keep nothing on the native stack, so none can overflow it.
#[derive(Default)]
pub struct Scratch {
    rows: Vec<Row>,
    /// Shared with the watchdog.
    pub pulse: Arc<Pulse>,
}

impl Scratch {
    fn rows(&mut self, count: usize) -> &mut [Row] {
        grown(&mut self.rows, count)
    }
}

/// At least `count` rows, padded as a span is.
#[inline]
fn grown(rows: &mut Vec<Row>, count: usize) -> &mut [Row] {
    let padded = count + OVERREAD_BYTES.div_ceil(size_of::<Row>());
    if rows.len() < padded {
        rows.resize(padded, Row([0; _]));
    }
    rows
}

enum Code {
    Interpreted(interpreter::Program),
    #[cfg(all(target_arch = "x86_64", unix))]
    Native(x86::Program),
}

/// A compiled function.
pub struct Routine(Code);

impl Routine {
    /// Compiles a linked function. `name` labels it in debug output. It fails if memory is short.
    pub fn new(function: &Function, name: &str, options: &Options) -> Result<Self> {
        crate::room::require_to_compile(function.insts.len(), options.backend)?;
        let function = passes::prepare_routine(function, options.optimize);
        if options.print_ir {
            eprintln!("tilepipe: IR of {name}\n{function}");
        }
        #[cfg(all(target_arch = "x86_64", unix))]
        if options.backend == Backend::Jit && x86::is_supported() {
            match x86::Program::new(&passes::expand_checks(&function, options.optimize), name, options) {
                Ok(program) => return Ok(Self(Code::Native(program))),
                Err(error) => {
                    static WARNING: std::sync::Once = std::sync::Once::new();
                    WARNING.call_once(|| {
                        gpu_core::report::warn(&format!("no executable memory ({error}); using the interpreter"))
                    });
                }
            }
        }
        Ok(Self(Code::Interpreted(interpreter::Program::new(&function))))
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

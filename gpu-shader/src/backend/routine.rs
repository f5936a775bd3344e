//! A linked function, made ready to call.

use super::call::{Call, Workspace};
use super::interpreter;
use super::library::Library;
#[cfg(has_jit)]
use super::native::target::Target;
use super::pulse::Pulse;
use super::style::Style;
#[cfg(has_jit)]
use super::{Host, native};
use crate::ir::{Function, Op};
use crate::passes;
use crate::passes::Phase;
use gpu_core::Result;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// What runs shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// Machine code: for x86-64 with AVX2, FMA, F16C and BMI2, or for 64-bit Arm.
    Jit,
    /// A subgroup at a time, on any CPU, with the same results.
    Interpreter,
}

impl Backend {
    /// The fastest that this CPU can run.
    pub fn best() -> Self {
        #[cfg(has_jit)]
        if Host::is_supported() {
            return Self::Jit;
        }
        Self::Interpreter
    }
}

/// How routines are compiled.
#[derive(Clone, Debug)]
pub struct Options {
    /// The back end. Where the JIT cannot run, the interpreter does.
    pub backend: Backend,
    /// How it compiles.
    pub style: Style,
    /// The pipeline that asks for the routine, whose name it carries in listings.
    pub pipeline: Option<String>,
    /// Where the routine finds what it calls.
    pub library: Arc<Library>,
}

impl Options {
    /// Optimising and silent, with a library of its own.
    pub fn new(backend: Backend) -> Self {
        Self { backend, style: Style { optimize: true, ..Style::default() }, pipeline: None, library: Arc::default() }
    }

    /// Whether two interleaved subgroups share their instructions, and so cost little more than one.
    pub fn has_wide_registers(&self) -> bool {
        #[cfg(has_jit)]
        if self.backend == Backend::Jit {
            return Host::has_wide_registers(self.style);
        }
        false
    }

    /// The cost of the longest shader that gains from being interleaved. Narrow registers run out far sooner.
    pub fn max_interleaved_cost(&self) -> usize {
        if self.has_wide_registers() { 16_000 } else { 4000 }
    }
}

/// A thread's working memory for calls. Routines keep next to nothing on the native stack, so none can overflow it.
#[derive(Default)]
pub struct Scratch {
    pub(super) workspace: Workspace,
    pub(super) has_job: bool,
    /// The routine and the table of the job's last call, whose preambles the frames still hold.
    pub(super) last_draw: Option<(u64, usize)>,
    /// Shared with the watchdog.
    pub pulse: Arc<Pulse>,
}

impl Scratch {
    /// From now until the next job begins, calls with the same table count as one draw: what a shader works out from
    /// that table, and from the memory that it leads to, is worked out once. Before any job, each call is a draw.
    pub fn begin_job(&mut self) {
        self.has_job = true;
        self.last_draw = None;
    }
}

pub(super) enum Code {
    Interpreted(interpreter::Program),
    #[cfg(has_jit)]
    Native(native::Program),
}

impl Code {
    #[cfg_attr(not(has_jit), expect(unused_variables, reason = "only machine code has a name"))]
    pub(super) fn new(function: &Function, name: &str, options: &Options) -> Self {
        let Options { style, ref library, .. } = *options;
        let families = function.storage.callees.iter();
        #[cfg(has_jit)]
        if options.backend == Backend::Jit && Host::is_supported() {
            let callees = families.clone().map(|family| library.native(family, style)).collect();
            match native::Program::new::<Host>(function, callees, name, style) {
                Ok(program) => return Self::Native(program),
                Err(error) => {
                    static WARNING: std::sync::Once = std::sync::Once::new();
                    WARNING.call_once(|| {
                        gpu_core::report::warn(&format!("no executable memory ({error}); using the interpreter"))
                    });
                }
            }
        }
        let callees = families.map(|family| library.interpreted(family, style)).collect();
        Self::Interpreted(interpreter::Program::new(function, callees))
    }
}

/// A compiled function.
pub struct Routine {
    pub(super) code: Code,
    /// No other routine has this number, not even one that comes to lie at the same address.
    pub(super) serial: u64,
    pub(super) frame_rows: usize,
    pub(super) zeroed_bytes: usize,
    pub(super) loop_cost: usize,
}

/// About how many machine instructions a function has from its first loop on.
pub(super) fn loop_cost(function: &Function) -> usize {
    /// An access of a varying address has a few instructions for each lane.
    const ACCESS_COST: usize = 20;
    let ops = function.insts.iter().map(|inst| inst.op).skip_while(|op| !op.is_loop());
    ops.map(|op| if matches!(op, Op::Load { .. } | Op::Store { .. }) { ACCESS_COST } else { 1 }).sum()
}

impl Routine {
    /// Compiles a linked function. `name` labels it in debug output. It fails if memory is short.
    pub fn new(function: &Function, name: &str, options: &Options) -> Result<Self> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        crate::room::require_to_compile(function.insts.len())?;
        let function = passes::run(Phase::Routine, function, options.style.optimize);
        let name = &options.pipeline.as_ref().map_or_else(|| name.into(), |pipeline| format!("{name} of {pipeline}"));
        options.style.list_ir(name, &function);
        let code = Code::new(&function, name, options);
        let frame_rows = match &code {
            Code::Interpreted(program) => program.frame_rows,
            #[cfg(has_jit)]
            Code::Native(program) => program.frame_rows,
        };
        let serial = SERIALS.fetch_add(1, Ordering::Relaxed);
        let zeroed_bytes = function.storage.zeroed_bytes as usize;
        Ok(Self { code, serial, frame_rows, zeroed_bytes, loop_cost: loop_cost(&function) })
    }

    /// About how many instructions one trip of its outermost loop takes.
    pub fn loop_cost(&self) -> usize {
        self.loop_cost
    }

    /// What runs it. That is the interpreter wherever the JIT cannot, whatever was asked for.
    pub fn backend(&self) -> Backend {
        if matches!(self.code, Code::Interpreted(_)) { Backend::Interpreter } else { Backend::Jit }
    }

    /// Calls a routine that has one subgroup and no table.
    ///
    /// # Safety
    /// As for [`Self::call`].
    pub unsafe fn call_plain(&self, argument: *const u8, scratch: &mut Scratch, stop: &AtomicBool) {
        // SAFETY: `argument` is what the function expects, and it reads no table.
        unsafe { self.call(argument, std::ptr::null(), 1, scratch, stop) }
    }

    /// Runs `subgroups` subgroups, in turn from barrier to barrier. Once `stop` is set, a shader's loop ends the call.
    /// If the call cannot have its memory, it sets `stop` and says so in its [`Pulse`].
    ///
    /// # Safety
    /// `argument` and `table` are what the function's pointers and unchecked accesses expect. Within a job of the
    /// scratch, a table does not change, and neither does the number of a routine's subgroups.
    pub unsafe fn call(
        &self,
        argument: *const u8,
        table: *const u8,
        subgroups: u32,
        scratch: &mut Scratch,
        stop: &AtomicBool,
    ) {
        if subgroups == 0 || stop.load(Ordering::Relaxed) {
            return;
        }
        let Scratch { workspace, has_job, last_draw, pulse } = scratch;
        let count = subgroups as usize;
        let Some((rows, zeroed)) = workspace.reserve(self.frame_rows * count, self.zeroed_bytes * count) else {
            return Call::give_up(stop, pulse);
        };
        let call = Call { argument, table, zeroed, zeroed_bytes: self.zeroed_bytes, stop, pulse };
        let draw = (self.serial, table.addr());
        #[cfg_attr(not(has_jit), expect(unused_variables, reason = "it has no preambles"))]
        let is_same_draw = last_draw.replace(draw) == Some(draw) && *has_job;
        // SAFETY: `argument` and `table` are what the function's pointers and unchecked accesses expect.
        unsafe {
            match &self.code {
                Code::Interpreted(program) => program.call(&call, subgroups, rows),
                #[cfg(has_jit)]
                Code::Native(program) => program.call(&call, subgroups, rows, is_same_draw),
            }
        }
        if self.zeroed_bytes > 0 && stop.load(Ordering::Relaxed) {
            workspace.distrust_zeros();
            *last_draw = None;
        }
    }
}

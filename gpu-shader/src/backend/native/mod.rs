//! Machine code for any [`Target`]: select, allocate registers, lay out, encode.

pub mod allocate;
pub(super) mod allocation;
mod assign;
#[cfg(debug_assertions)]
mod check;
pub mod condition;
mod draft;
pub mod frame;
mod graph;
mod joins;
pub mod layout;
mod liveness;
pub mod machine;
mod moves;
mod pressure;
mod registers;
mod slots;
pub mod survey;
pub mod switchboard;
pub mod target;
mod webs;

pub use switchboard::Switchboard;

use super::call::{Call, Row};
use super::style::Style;
use crate::ir::{Function, ROW_BYTES};
use crate::passes::{self, Phase};
use frame::{FrameLayout, Header, callee_bytes};
use gpu_core::os::code::CodePages;
use std::io::Write;
use std::sync::Arc;
use target::{Encoded, Kind, Links, Target};

type Entry = extern "C" fn(*mut Header, u32, *const u8);

pub struct Program {
    /// The constants and then the code.
    pages: CodePages,
    body: usize,
    entry: usize,
    exit: usize,
    pub frame_rows: usize,
    /// The rows of a frame whose flags say which preambles have run for the present draw.
    draw_flags: std::ops::Range<usize>,
    /// The code holds the addresses of these.
    _callees: Vec<Arc<Switchboard>>,
    _constants: Vec<Arc<[u32]>>,
}

/// Adds a line to the file where `perf` looks for the names of generated code.
fn announce_to_perf(pages: &[u8], name: &str) {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let line = format!("{:x} {:x} {}\n", pages.as_ptr().addr(), pages.len(), name.escape_debug());
    let file = std::fs::OpenOptions::new().create(true).append(true).open(&path);
    if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        eprintln!("tilepipe: cannot write {path}: {error}");
    }
}

impl Program {
    /// Compiles a function that has been through the passes for routines. It fails only if the system refuses pages.
    pub fn new<T: Target>(
        function: &Function,
        callees: Vec<Arc<Switchboard>>,
        name: &str,
        style: Style,
    ) -> std::io::Result<Self> {
        Self::compile::<T>(function, Kind::Routine, callees, name, style)
    }

    /// As [`Self::new`], for a member of a family. It also fails if its frame would not fit in that of a caller.
    pub fn callee<T: Target>(function: &Function, name: &str, style: Style) -> Option<Self> {
        let program = Self::compile::<T>(function, Kind::Callee, Vec::new(), name, style).ok()?;
        (program.frame_rows <= (callee_bytes(function.storage.is_wide) / ROW_BYTES) as usize).then_some(program)
    }

    /// Where a callee is called.
    pub fn address(&self) -> usize {
        self.code(self.body).expose_provenance()
    }

    fn compile<T: Target>(
        function: &Function,
        kind: Kind,
        callees: Vec<Arc<Switchboard>>,
        name: &str,
        style: Style,
    ) -> std::io::Result<Self> {
        let function = passes::run(Phase::Machine, function, style.optimize);
        let frame = FrameLayout::new(&function);
        let (selection, code) = T::select(&function, &Links { frame, callees: &callees }, style);
        let allocation = allocate::allocate(selection);
        let order = layout::lay_out(&allocation);
        let Encoded { bytes, body, entry, exit, unwinding, listing } =
            T::encode(&code, &allocation, &order, kind, style.print_code);
        if style.print_code {
            eprintln!("tilepipe: machine code of {name}\n{listing}");
        }

        let pages = CodePages::new(&bytes, unwinding)?;
        if style.perf_map {
            announce_to_perf(&pages, name);
        }
        let first_flag_row = (frame.flags / ROW_BYTES) as usize;
        Ok(Self {
            pages,
            body,
            entry,
            exit,
            frame_rows: allocation.frame_bytes.div_ceil(ROW_BYTES) as usize,
            draw_flags: first_flag_row..first_flag_row + function.storage.draw_flag_rows as usize,
            _callees: callees,
            _constants: function.storage.constants,
        })
    }

    fn code(&self, position: usize) -> *const u8 {
        self.pages[position..].as_ptr()
    }

    #[inline]
    fn header(call: &Call, subgroup: u32, resume: *const u8, next: *mut Header) -> Header {
        let Call { argument, table, stop, pulse, .. } = *call;
        Header { resume, next, stop, pulse, argument, table, zeroed: call.zeroed_of(subgroup), subgroup }
    }

    /// # Safety
    /// `frame` starts a ring of `subgroups` frames, and `start` is where its subgroup begins or resumes.
    unsafe fn enter(&self, frame: *mut Header, subgroups: u32, start: usize) {
        // SAFETY: the target has put code with this signature there.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(self.code(self.entry)) };
        entry(frame, subgroups, self.code(start));
    }

    /// Runs one subgroup up to its next barrier, and gives the position after that.
    ///
    /// # Safety
    /// As for `Routine::advance`; `rows` hold a frame.
    #[inline]
    pub unsafe fn advance(
        &self,
        call: &Call,
        rows: &mut [Row],
        position: Option<usize>,
        is_same_draw: bool,
    ) -> Option<usize> {
        if position.is_none() && !is_same_draw {
            rows[self.draw_flags.clone()].fill(Row::ZEROS);
        }
        let frame = rows.as_mut_ptr().cast::<Header>();
        // The ring gets one frame more, which resumes at the exit.
        let mut caller = Self::header(call, 0, self.code(self.exit), frame);
        // SAFETY: the rows hold the frame, and a position follows a barrier.
        let resume = unsafe {
            frame.write(Header { resume: std::ptr::null(), next: &raw mut caller, ..caller });
            self.enter(frame, 1, position.unwrap_or(self.body));
            (*frame).resume
        };
        (!resume.is_null()).then(|| resume.addr() - self.pages.as_ptr().addr())
    }

    /// With `is_same_draw`, the frames are as this program left them after a call with the same table.
    ///
    /// # Safety
    /// As for `Routine::call`; `rows` hold a frame for each subgroup, of which there is at least one.
    #[inline]
    pub unsafe fn call(&self, call: &Call, subgroups: u32, rows: &mut [Row], is_same_draw: bool) {
        if !is_same_draw && !self.draw_flags.is_empty() {
            let frames = rows.chunks_exact_mut(self.frame_rows).take(subgroups as usize);
            frames.for_each(|frame| frame[self.draw_flags.clone()].fill(Row::ZEROS));
        }
        let rows = rows.as_mut_ptr();
        let frame = |subgroup: u32| rows.wrapping_add(subgroup as usize * self.frame_rows).cast::<Header>();
        let body = self.code(self.body);
        for subgroup in 0..subgroups {
            let next = frame(if subgroup + 1 < subgroups { subgroup + 1 } else { 0 });
            // SAFETY: the rows hold this frame.
            unsafe { frame(subgroup).write(Self::header(call, subgroup, body, next)) };
        }
        // SAFETY: the ring is complete, and the rest is the caller's promise.
        unsafe { self.enter(frame(0), subgroups, self.body) };
    }
}

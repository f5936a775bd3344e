//! The JIT for x86-64 with AVX2: lower, allocate registers, encode.
//!
//! Each subgroup of a call has a frame, addressed by `rbp`: a [`Header`], private memory, values that live in memory,
//! and spills. A barrier saves where to resume and moves `rbp` on to the next frame of the ring, so a live value keeps
//! its class and costs one store and one load. `rax`, `rcx` and `rdx` are scratch.

mod allocate;
mod atomic;
mod double;
mod encode;
mod lower;
mod machine;
mod memory;
mod scalar;
mod vector;

use super::{Options, Pulse, Row, Scratch};
use crate::ir::Function;
use memmap2::{Mmap, MmapMut};
use std::io::Write;
use std::sync::atomic::AtomicBool;

pub fn is_supported() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("f16c")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
}

/// The start of a frame.
#[repr(C, align(32))]
struct Header {
    resume: *const u8,
    next: *mut Header,
    stop: *const AtomicBool,
    pulse: *const Pulse,
    argument: *const u8,
    subgroup: u32,
}

pub struct Program {
    /// The constants and then the code. Never writable and executable at once.
    pages: Mmap,
    entry: usize,
    body: usize,
    exit: usize,
    reentry: usize,
    pub frame_rows: usize,
}

impl Program {
    /// Compiles a prepared function whose checks are expanded. It fails only if the system refuses the pages.
    pub fn new(function: &Function, name: &str, options: &Options) -> std::io::Result<Self> {
        let code = lower::lower(function);
        let graph = allocate::Graph::new(code);
        let allocation = graph.allocate();
        let encoded = encode::encode(&graph, &allocation, options.print_code);
        if options.print_code {
            eprintln!("tilepipe: machine code of {name}\n{}", encoded.listing);
        }
        let mut pages = MmapMut::map_anon(encoded.bytes.len())?;
        pages.copy_from_slice(&encoded.bytes);
        let pages = pages.make_exec()?;
        if options.perf_map {
            let path = format!("/tmp/perf-{}.map", std::process::id());
            let line = format!("{:x} {:x} {}\n", pages.as_ptr().addr(), pages.len(), name.escape_debug());
            let file = std::fs::OpenOptions::new().create(true).append(true).open(&path);
            if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
                eprintln!("tilepipe: cannot write {path}: {error}");
            }
        }
        let frame_rows = encoded.frame_bytes.div_ceil(size_of::<Row>());
        let encode::Encoded { entry, body, exit, reentry, .. } = encoded;
        Ok(Self { pages, entry, body, exit, reentry, frame_rows })
    }

    /// The ring has one frame more, which resumes at the exit.
    ///
    /// # Safety
    /// As for `Routine::advance`; `rows` hold a frame.
    #[inline]
    pub unsafe fn advance(
        &self,
        argument: *const u8,
        rows: &mut [Row],
        position: Option<usize>,
        pulse: &Pulse,
        stop: &AtomicBool,
    ) -> Option<usize> {
        let (frame, code) = (rows.as_mut_ptr().cast::<Header>(), |at: usize| self.pages[at..].as_ptr());
        let mut caller = Header { resume: code(self.exit), next: frame, stop, pulse, argument, subgroup: 0 };
        // SAFETY: the rows hold the frame, `reentry` is code with this signature, and a position follows a barrier.
        let resume = unsafe {
            frame.write(Header { resume: std::ptr::null(), next: &raw mut caller, ..caller });
            let enter =
                std::mem::transmute::<*const u8, extern "sysv64" fn(*mut Header, u32, *const u8)>(code(self.reentry));
            enter(frame, 1, code(position.unwrap_or(self.body)));
            (*frame).resume
        };
        (!resume.is_null()).then(|| resume.addr() - self.pages.as_ptr().addr())
    }

    /// # Safety
    /// As for `Routine::call`; `subgroups` is not zero.
    pub unsafe fn call(&self, argument: *const u8, subgroups: u32, scratch: &mut Scratch, stop: &AtomicBool) {
        let rows = scratch.rows(self.frame_rows * subgroups as usize).as_mut_ptr();
        let frame = |subgroup: u32| rows.wrapping_add(subgroup as usize * self.frame_rows).cast::<Header>();
        let (resume, entry) = (self.pages[self.body..].as_ptr(), self.pages[self.entry..].as_ptr());
        // SAFETY: the scratch holds all frames, and `entry` is code with this signature.
        unsafe {
            for subgroup in 0..subgroups {
                let next = frame(if subgroup + 1 < subgroups { subgroup + 1 } else { 0 });
                frame(subgroup).write(Header { resume, next, stop, pulse: &*scratch.pulse, argument, subgroup });
            }
            std::mem::transmute::<*const u8, extern "sysv64" fn(*mut Header, u32)>(entry)(frame(0), subgroups);
        }
    }
}

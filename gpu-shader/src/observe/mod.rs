//! Watching a shader run: its prints, and the bad accesses that are otherwise harmless and silent.
//!
//! The reader puts a *site* before each instruction that can give a [`Finding`]. Where a real, active lane has one,
//! the shader leaves a few rows in private memory and calls [`Site::call`].

mod finding;
pub(crate) mod print;

pub use finding::{Access, Event, Finding, Invocation};

use crate::Stage;
use crate::ir::{LANES, Lanes};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// What is told about a running shader.
#[derive(Clone)]
pub struct Observer {
    /// Whether bad accesses are found. Prints always are.
    pub checks: bool,
    /// Gets every print, and the first bad access of each instruction, on the thread that runs the shader.
    pub sink: Arc<dyn Fn(Finding) + Send + Sync>,
}

/// Makes an event of the words of one lane.
pub(crate) type Decoder = Box<dyn Fn(&[u32]) -> Event + Send + Sync>;

/// A place in a shader that can give findings. Generated code holds its address.
pub(crate) struct Site {
    pub observer: Observer,
    /// The parts that are known before the shader runs.
    pub template: Finding,
    pub decode: Decoder,
    /// How many words `decode` takes.
    pub words: usize,
    pub has_reported: AtomicBool,
}

impl std::fmt::Debug for Site {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.template.fmt(f)
    }
}

impl Site {
    /// The rows before those that are decoded: the lanes that report, and three that name their invocations.
    pub const HEADER_ROWS: usize = 4;

    pub fn prints(&self) -> bool {
        matches!(self.template.event, Event::Print(_))
    }

    /// A `HostFunction`.
    ///
    /// # Safety
    /// `site` is a live `Site`, and `rows` are as many as it needs.
    pub unsafe extern "C" fn call(site: usize, rows: *mut u8, resource: *mut u8, _: bool) {
        // SAFETY: `site` is a live `Site`, and `rows` are as many as it needs.
        let (site, rows) = unsafe {
            let site = &*std::ptr::with_exposed_provenance::<Self>(site);
            (site, std::slice::from_raw_parts(rows.cast::<Lanes>(), Self::HEADER_ROWS + site.words))
        };
        let resource =
            if resource.cast_const() == gpu_core::memory::ZEROS.as_ptr().cast() { 0 } else { resource.addr() };
        // The panic hook has told of a sink that fails, and nothing may unwind into generated code.
        _ = catch_unwind(AssertUnwindSafe(|| site.report(rows, resource)));
    }

    fn report(&self, rows: &[Lanes], resource: usize) {
        for lane in (0..LANES).filter(|&lane| (rows[0][lane] as i32) < 0) {
            if !self.prints()
                && (self.has_reported.load(Ordering::Relaxed) || self.has_reported.swap(true, Ordering::Relaxed))
            {
                return;
            }
            let words: Vec<u32> = rows[1..].iter().map(|row| row[lane]).collect();
            let invocation = match self.template.stage {
                Stage::Vertex => Invocation::Vertex { index: words[0], instance: words[1] },
                Stage::Fragment => Invocation::Pixel([words[0], words[1]]),
                Stage::Compute | Stage::Task | Stage::Mesh => Invocation::Global([words[0], words[1], words[2]]),
                Stage::RayGeneration
                | Stage::Intersection
                | Stage::AnyHit
                | Stage::ClosestHit
                | Stage::Miss
                | Stage::Callable => Invocation::Global([words[0], words[1], words[2]]),
                Stage::TessellationControl | Stage::TessellationEvaluation | Stage::Geometry => {
                    Invocation::Primitive { id: words[0], invocation: words[1] }
                }
            };
            let event = (self.decode)(&words[Self::HEADER_ROWS - 1..]);
            (self.observer.sink)(Finding { event, invocation, resource, ..self.template.clone() });
        }
    }
}

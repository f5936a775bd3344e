//! The items of a task, and how threads claim them.

use crate::engine::{Engine, trace};
use crossbeam_utils::CachePadded;
use crossbeam_utils::sync::Unparker;
use parking_lot::Mutex;
use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

/// Does some of the work of an item, and says whether that has more.
pub type Step<'a, W> = dyn Fn(&mut W, u64) -> bool + Sync + 'a;

/// What the steps of a task have taken, in microseconds. It is measured only for a trace.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    pub work: f64,
    pub longest_step: f64,
}

pub struct Task<W> {
    /// No other task of the queue has it.
    pub id: u64,
    /// Only a thread that holds an unfinished item follows these.
    engine: *const Engine,
    step: *const Step<'static, W>,
    end: u64,
    next: CachePadded<AtomicU64>,
    unfinished: AtomicU64,
    /// It is told when the last item ends.
    owner: Unparker,
    phase: &'static str,
    pub timing: Mutex<Timing>,
    pub panic: Mutex<Option<Box<dyn Any + Send>>>,
}

// SAFETY: the pointers lead to values that are `Sync`.
unsafe impl<W> Send for Task<W> {}
// SAFETY: as for `Send`.
unsafe impl<W> Sync for Task<W> {}

impl<W> Task<W> {
    /// # Safety
    /// The engine and the step stay in place until the task [is done](Self::is_done).
    pub unsafe fn new(id: u64, engine: &Engine, step: &Step<W>, items: Range<u64>, owner: Unparker) -> Self {
        Self {
            id,
            engine,
            // SAFETY: only the lifetime changes, and the step is not used once the task is done.
            step: unsafe { std::mem::transmute::<*const Step<W>, *const Step<'static, W>>(step) },
            end: items.end,
            next: AtomicU64::new(items.start).into(),
            unfinished: AtomicU64::new(items.end - items.start),
            owner,
            phase: trace::phase(),
            timing: Mutex::default(),
            panic: Mutex::default(),
        }
    }

    /// How many items no thread has claimed.
    pub fn unclaimed(&self) -> u64 {
        self.end.saturating_sub(self.next.load(Relaxed))
    }

    /// Whether every item has ended. All that they wrote can then be seen.
    pub fn is_done(&self) -> bool {
        self.unfinished.load(Acquire) == 0
    }

    fn claim(&self) -> Option<u64> {
        Some(self.next.fetch_add(1, Relaxed)).filter(|&item| item < self.end)
    }

    /// Runs items until none is left to claim, or until one ends after which `goes_on` fails.
    pub fn help(&self, worker: &mut W, goes_on: impl Fn() -> bool) {
        let Some(mut item) = self.claim() else { return };
        let span = trace::span(self.phase);
        // SAFETY: this thread holds an item, which counts as unfinished until the end of this function.
        let (engine, step) = unsafe { (&*self.engine, &*self.step) };
        let mut finished = 1;
        let mut timing = Timing::default();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            while !engine.context.is_stopped() {
                let start = span.is_some().then(trace::now);
                let has_more = step(worker, item);
                if let Some(micros) = start.map(|start| trace::now() - start) {
                    timing = Timing { work: timing.work + micros, longest_step: timing.longest_step.max(micros) };
                }
                if !has_more {
                    let Some(next) = goes_on().then(|| self.claim()).flatten() else { break };
                    item = next;
                    finished += 1;
                }
            }
        }));
        if let Err(panic) = outcome {
            *self.panic.lock() = Some(panic);
            engine.stop();
        }
        if engine.context.is_stopped() {
            finished += self.end.saturating_sub(self.next.swap(self.end, Relaxed));
        }
        if let Some(_span) = span {
            let mut total = self.timing.lock();
            *total =
                Timing { work: total.work + timing.work, longest_step: total.longest_step.max(timing.longest_step) };
        }
        if self.unfinished.fetch_sub(finished, AcqRel) == finished {
            self.owner.unpark();
        }
    }
}

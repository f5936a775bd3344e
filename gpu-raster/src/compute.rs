//! Dispatches. Workgroups are claimed in order from one counter, since look-back scans wait for earlier ones.

use crate::arena::Cursor;
use crate::contention::Crew;
use crate::table::Table;
use crate::{Bindings, ComputePipeline, Executor, trace};
use gpu_core::limits::MAX_WORKGROUP_COUNT;
use gpu_core::memory::Allocation;
use gpu_core::{Error, Result};
use gpu_shader::reader::limits::MAX_WORKGROUP_FOOTPRINT;
use gpu_shader::routine::compute::Dispatch;
use std::ops::Range;

/// A dispatch of fewer instructions is over before another thread has woken.
const SMALL_DISPATCH: u64 = 200_000;
/// One claim takes workgroups of about this many instructions, so that threads seldom meet at the counter.
const CLAIM: u64 = 20_000;
/// Where loops make the work uneven, each thread gets at least this many claims, so that all finish together.
const CLAIMS_FOR_A_THREAD: u64 = 64;

fn calls_per_claim(pipeline: &ComputePipeline, total: u64, threads: u64) -> u64 {
    let shader = &pipeline.shader;
    // A claim starts by clearing all workgroup memory.
    let calls = (CLAIM + u64::from(shader.interface().workgroup_bytes)) / pipeline.workgroup_cost;
    match (shader.has_loops(), shader.never_waits()) {
        (false, _) => calls.max(1),
        (true, true) => calls.min(total / (threads * CLAIMS_FOR_A_THREAD)).max(1),
        (true, false) => 1,
    }
}

impl Executor {
    /// Runs `count` workgroups, numbered from `base`.
    ///
    /// # Safety
    /// See [`Executor`].
    pub unsafe fn dispatch(
        &mut self,
        pipeline: &ComputePipeline,
        bindings: &impl Bindings,
        base: [u32; 3],
        count: [u32; 3],
    ) -> Result<()> {
        if count.iter().any(|&groups| groups > MAX_WORKGROUP_COUNT) {
            return Err(Error::Invalid(format!(
                "a dispatch of {count:?} workgroups; the limit is {MAX_WORKGROUP_COUNT} each way"
            )));
        }
        // SAFETY: the caller's promise.
        unsafe { self.dispatch_any(pipeline, bindings, base, count) }
    }

    /// As [`Self::dispatch`], for any count whose product fits 64 bits.
    ///
    /// # Safety
    /// See [`Executor`].
    pub unsafe fn dispatch_any(
        &mut self,
        pipeline: &ComputePipeline,
        bindings: &impl Bindings,
        base: [u32; 3],
        count: [u32; 3],
    ) -> Result<()> {
        let _span = trace::named("workgroups", || format!("dispatch of {}, {count:?}", pipeline.label).into());
        self.arena.reset();
        let (table, classes) =
            Table::with_classes(&self.engine, Some(&pipeline.shader), bindings, &self.arena, &mut Cursor::default())?;
        let routine = pipeline.routine(&self.engine, classes, count.into_iter().map(u64::from).product())?;
        for worker in self.workers.iter_mut().filter(|worker| worker.workgroup_memory.is_none()) {
            worker.workgroup_memory = Some(Allocation::new(MAX_WORKGROUP_FOOTPRINT.into())?);
        }
        self.workers.iter_mut().for_each(|worker| worker.scratch.begin_job());
        let engine = &*self.engine;
        let total = routine.calls(count);
        let threads = self.workers.len() as u64;
        let per_claim = calls_per_claim(pipeline, total, threads);
        let mut run = |claims: Range<u64>, crew: Crew| {
            engine.for_each(&mut self.workers, claims.end - claims.start, crew == Crew::OneThread, |worker, step| {
                // The closure takes the whole table, which threads may share, and not its bare pointer.
                let whole: &Table = &table;
                let dispatch = Dispatch { table: whole.0, base, count };
                let claim = claims.start + step;
                let calls = claim * per_claim..total.min((claim + 1).saturating_mul(per_claim));
                let memory = worker.workgroup_memory.as_ref().expect("every worker was given some").span().start();
                // SAFETY: the memory is this worker's own, and the rest is the caller's promise.
                engine.shade(&pipeline.label, Some(&pipeline.shader), &mut worker.scratch, |scratch| unsafe {
                    routine.run(&dispatch, calls, memory, scratch, engine.stop_flag());
                });
            });
        };
        let claims = total.div_ceil(per_claim);
        let is_small = !pipeline.shader.has_loops() && total.saturating_mul(pipeline.workgroup_cost) < SMALL_DISPATCH;
        match &pipeline.contention {
            _ if is_small || threads == 1 => run(0..claims, Crew::OneThread),
            Some(contention) => contention.run(claims, threads, run),
            None => run(0..claims, Crew::AllThreads),
        }
        engine.directory().caches.drop_written(|_| false);
        engine.check()
    }
}

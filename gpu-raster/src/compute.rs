//! Dispatches. Workgroups are claimed in order from one counter, since look-back scans wait for earlier ones.

use crate::arena::Cursor;
use crate::table::Table;
use crate::{Bindings, ComputePipeline, Executor, trace};
use gpu_core::limits::MAX_WORKGROUP_COUNT;
use gpu_core::memory::Allocation;
use gpu_core::{Error, Result};
use gpu_shader::reader::limits::MAX_WORKGROUP_FOOTPRINT;
use gpu_shader::routine::compute::Workgroup;

/// A dispatch of fewer instructions is over before another thread has woken.
const SMALL_DISPATCH: u64 = 200_000;
/// One claim takes workgroups of about this many instructions, so that threads seldom meet at the counter.
const CLAIM: u64 = 20_000;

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
            Table::with_classes(Some(&pipeline.shader), bindings, &self.arena, &mut Cursor::default())?;
        let routine = pipeline.routine(&self.engine, classes)?;
        for worker in self.workers.iter_mut().filter(|worker| worker.workgroup_memory.is_none()) {
            worker.workgroup_memory = Some(Allocation::new(MAX_WORKGROUP_FOOTPRINT.into())?);
        }
        let ([across, down, deep], engine) = (count.map(u64::from), &*self.engine);
        let (total, per_claim) = (across * down * deep, (CLAIM / pipeline.workgroup_cost).max(1));
        let is_small = total.saturating_mul(pipeline.workgroup_cost) < SMALL_DISPATCH;
        engine.for_each(&mut self.workers, total.div_ceil(per_claim), is_small, |worker, claim| {
            let (table, memory) =
                (table, worker.workgroup_memory.as_ref().expect("every worker was given some").span());
            let memory = memory.clamped(0, pipeline.shader.interface().workgroup_bytes.into());
            for index in claim * per_claim..total.min((claim + 1) * per_claim) {
                let id = [index % across, index / across % down, index / (across * down)];
                let id = [0, 1, 2].map(|axis| base[axis].wrapping_add(id[axis] as u32));
                let workgroup = Workgroup { table: table.0, memory: memory.start(), id, count };
                // SAFETY: the memory is this worker's own, and the rest is the caller's promise.
                engine.shade(&pipeline.label, Some(&pipeline.shader), &mut worker.scratch, |scratch| unsafe {
                    // Even an empty fill costs 200 ns where libc makes it a masked store, to a page that nothing has touched.
                    if !memory.is_empty() {
                        memory.bytes_mut().fill(0);
                    }
                    routine.run(&workgroup, scratch, &engine.stop);
                });
            }
        });
        engine.check()?;
        // SAFETY: the caller's promise.
        unsafe { self.decode_written_blocks(|_| false) }
    }
}

//! Runs one queue's work.

use super::contention::Staff;
use super::dispatch::{ComputePipeline, Workgroups};
use super::job::Job;
use super::passes::Passes;
use super::transfer::{Blit, Bytes, Texels, Transfer};
use super::worker::Worker;
use crate::engine::{Engine, trace};
use crate::rays::{BindingTable, RayLaunch, RayPipeline};
use crate::schedule::{Job as _, Pace, Scheduler};
use gpu_core::arena::Arena;
use gpu_core::descriptor::Texture;
use gpu_core::footprint::{Addresses, Footprint};
use gpu_core::image::Surface;
use gpu_core::limits::{MAX_CAPTURE_BUFFERS, MAX_MESH_WORKGROUPS, MAX_WORKGROUP_COUNT};
use gpu_core::memory::Span;
use gpu_core::{Error, Result, vk};
use gpu_raster::{Capture, ClearValue, Draw, Finish, GraphicsPipeline, MeshGroups, Pass, Statistics, Target};
use gpu_shader::context::Bindings;
use std::sync::Arc;

/// Runs work on the calling thread and the engine's pool. A call may return before its work is done, but each sees all
/// that the earlier ones write.
///
/// The calling thread has the default floating-point control word: see [`gpu_core::float_mode`].
///
/// # Safety
/// Its `unsafe` methods all ask the same. Whatever a call names is alive, and nothing else writes it or reads what the
/// call writes, until [`Self::finish`] returns or the executor is dropped. A draw's `values`, `vertex_buffers` and push
/// constants are copied at once.
pub struct Executor {
    /// It comes first, so that its jobs end before anything else is dropped.
    scheduler: Scheduler<Job>,
    engine: Arc<Engine>,
    passes: Passes,
    /// For the tables of dispatches and launches.
    spare_arenas: Vec<Arena>,
}

#[cold]
fn wrong_draw(pipeline: &GraphicsPipeline) -> Error {
    let (has, draw) = if pipeline.draws_meshes() { ("a", "vertices") } else { ("no", "workgroups") };
    Error::Invalid(format!("{} has {has} mesh shader, and cannot draw {draw}", pipeline.label))
}

#[expect(clippy::missing_safety_doc, reason = "the type documents it once")]
impl Executor {
    /// Allocates next to nothing until there is work.
    pub fn new(engine: Arc<Engine>) -> Self {
        let worker = || {
            let worker = Worker::default();
            engine.watchdog.add(&worker.raster.scratch.pulse);
            worker
        };
        Self {
            scheduler: Scheduler::new(engine.clone(), worker),
            engine,
            passes: Passes::default(),
            spare_arenas: Vec::new(),
        }
    }

    /// Takes the jobs that have ended, and fails if one has or the engine is stopped.
    fn check(&mut self) -> Result<()> {
        let drawn = self.passes.check(&mut self.scheduler);
        for job in self.scheduler.ended.drain(..) {
            if let Job::Workgroups(workgroups) = job {
                self.spare_arenas.push(workgroups.arena);
            }
        }
        drawn.and(self.engine.check())
    }

    /// Marks the start of a queue's commands, for the trace.
    pub fn begin(&mut self) {
        self.scheduler.ledger.resume();
    }

    /// Waits for all the work so far, but for draws that wait in a pass.
    pub fn wait(&mut self) -> Result<()> {
        self.scheduler.wait_for_all();
        self.check()
    }

    /// As [`Self::wait`], at the end of a queue's commands.
    pub fn finish(&mut self) -> Result<()> {
        let result = self.wait();
        self.scheduler.ledger.note_end();
        result
    }

    /// Waits for the work that keeps the calling thread from reading `memory`, or also from writing it.
    #[inline]
    pub fn wait_for(&mut self, memory: Span, is_written: bool) {
        self.scheduler.wait_for_conflicts(|_| {
            let mut footprint = Footprint::default();
            footprint.add(memory.addresses(), is_written);
            footprint
        });
    }

    /// Waits for the work that writes any of `ranges`.
    pub fn wait_for_writers<I: IntoIterator<Item = Addresses>>(&mut self, ranges: impl FnOnce() -> I) {
        self.scheduler.wait_for_conflicts(|_| {
            let mut footprint = Footprint::default();
            ranges().into_iter().for_each(|range| footprint.add(range, false));
            footprint
        });
    }

    /// The most that the triangles and the vertices of one round have taken.
    pub fn peak_bin_bytes(&self) -> usize {
        self.passes.peak_bin_bytes
    }

    /// Drops what was decoded of the compressed blocks that work has written through a view.
    fn drop_written_blocks(&mut self, was_drawn_to: impl Fn(&Surface) -> bool) -> Result<()> {
        if self.engine.directory().caches.has_writers() {
            self.scheduler.wait_for_all();
            self.engine.directory().caches.drop_written(was_drawn_to);
        }
        self.check()
    }

    /// Begins one subpass. Input attachments are read from memory, through their descriptors.
    pub unsafe fn begin_pass(&mut self, pass: &Pass) -> Result<()> {
        self.passes.begin(&self.engine, pass).and(self.engine.check())
    }

    /// Adds a draw to the pass.
    pub unsafe fn draw(&mut self, draw: &Draw, bindings: &impl Bindings) -> Result<()> {
        // SAFETY: what the draw names stays in place until `finish`.
        unsafe { self.add(draw, None, bindings) }
    }

    /// Adds a draw whose pipeline has a mesh shader. What `draw` says of vertices and instances is ignored.
    pub unsafe fn draw_mesh(&mut self, draw: &Draw, groups: MeshGroups, bindings: &impl Bindings) -> Result<()> {
        let Some(count) = groups.total() else {
            return Err(Error::Invalid(format!(
                "a draw of {:?} workgroups; the limits are {MAX_WORKGROUP_COUNT} each way and {MAX_MESH_WORKGROUPS} in all",
                groups.count
            )));
        };
        // SAFETY: what the draw names stays in place until `finish`.
        unsafe { self.add(&Draw { indices: None, count, instances: 1, ..*draw }, Some(groups), bindings) }
    }

    #[inline(always)]
    unsafe fn add(&mut self, draw: &Draw, groups: Option<MeshGroups>, bindings: &impl Bindings) -> Result<()> {
        if draw.pipeline.draws_meshes() != groups.is_some() {
            return Err(wrong_draw(draw.pipeline));
        }
        // SAFETY: `finish` waits for all jobs, and what the draw names stays in place until then.
        unsafe { self.passes.draw((&self.engine, &mut self.scheduler), draw, groups, bindings) }
    }

    /// Makes the later draws of this pass add to `statistics`. A pass begins with none.
    pub unsafe fn count_into(&mut self, statistics: Option<&Statistics>) {
        self.passes.observers().statistics = statistics.map(Into::into);
    }

    /// Makes the later draws of this pass write their transform feedback outputs.
    pub unsafe fn begin_capture(&mut self, capture: Capture) -> Result<()> {
        // SAFETY: the earlier draws of the pass are vouched for until `finish`.
        unsafe { self.end_capture()? };
        self.passes.observers().captures = true;
        self.passes.capture = capture;
        Ok(())
    }

    /// Writes what the draws so far capture, and gives the offsets that they have reached.
    pub unsafe fn end_capture(&mut self) -> Result<[u32; MAX_CAPTURE_BUFFERS]> {
        if std::mem::take(&mut self.passes.observers().captures) {
            // SAFETY: the draws of the pass are vouched for until `finish`.
            unsafe { self.start_draws()? };
        }
        self.passes.capture.buffers = Default::default();
        Ok(self.passes.capture.offsets)
    }

    /// Clears part of an attachment of the pass, if the pass has it. Views take the place of the rectangle's layers.
    pub unsafe fn clear_attachment(&mut self, target: Target, value: ClearValue, rect: vk::ClearRect) -> Result<()> {
        // SAFETY: the pass is vouched for until `finish`.
        unsafe { self.passes.clear((&self.engine, &mut self.scheduler), target, value, rect) }
    }

    /// Whether some draws of the pass have yet to start.
    pub fn has_waiting_draws(&self) -> bool {
        self.passes.has_waiting_draws()
    }

    /// Starts the draws that wait, to store only the tiles that they touch; the pass goes on.
    pub unsafe fn start_draws(&mut self) -> Result<()> {
        // SAFETY: the pass is vouched for until `finish`.
        unsafe { self.passes.render(&self.engine, &mut self.scheduler, Finish::Touched) }
    }

    /// Starts the draws that wait, to store all attachments; the pass goes on. Does nothing outside a pass.
    pub unsafe fn flush(&mut self) -> Result<()> {
        if !self.passes.is_inside() {
            return Ok(());
        }
        // SAFETY: the pass is vouched for until `finish`.
        unsafe { self.passes.render(&self.engine, &mut self.scheduler, Finish::All) }
    }

    /// Ends the pass.
    pub unsafe fn end_pass(&mut self) -> Result<()> {
        // SAFETY: the pass is vouched for until `finish`.
        let targets = unsafe { self.passes.end(&self.engine, &mut self.scheduler)? };
        self.drop_written_blocks(|blocks| targets.writes(blocks))
    }

    /// Runs `count` workgroups, numbered from `base`.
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
        // SAFETY: what the dispatch names stays in place until `finish`.
        unsafe { self.dispatch_any(pipeline, bindings, base, count) }
    }

    /// As [`Self::dispatch`], for any count whose product fits 64 bits.
    pub unsafe fn dispatch_any(
        &mut self,
        pipeline: &ComputePipeline,
        bindings: &impl Bindings,
        base: [u32; 3],
        count: [u32; 3],
    ) -> Result<()> {
        let _span = trace::named("workgroups", || format!("dispatch of {}, {count:?}", pipeline.label).into());
        let Self { engine, scheduler, .. } = self;
        let arena = self.spare_arenas.pop().unwrap_or_default();
        // SAFETY: `finish` takes the job back, and what it names stays in place until then.
        let workgroups = unsafe { Workgroups::new(engine, pipeline, bindings, [base, count], arena)? };
        let pace = workgroups.pace();
        let job = Job::Workgroups(workgroups);
        match pipeline.contention.as_ref().filter(|_| pace == Pace::Shared && scheduler.threads() > 1) {
            // SAFETY: as above.
            None => unsafe { scheduler.start(job, pace) },
            // Its trials are timed, so nothing runs beside them.
            Some(contention) => {
                scheduler.wait_for_all();
                contention.run(job.items(), scheduler.threads() as u64, |claims, staff| {
                    let pace = if staff == Staff::OneThread { Pace::Alone } else { Pace::Shared };
                    scheduler.run(claims.end - claims.start, pace, &|worker, claim| {
                        // SAFETY: no other job is running, and each claim is in one range.
                        unsafe { job.run(engine, worker, claims.start + claim) };
                        false
                    });
                });
                scheduler.ended.push(job);
            }
        }
        self.drop_written_blocks(|_| false)
    }

    /// Runs the ray generation shader that `table` names for each point of `size`. Work is marked as running in the
    /// directory.
    pub unsafe fn trace_rays(
        &mut self,
        pipeline: &RayPipeline,
        bindings: &impl Bindings,
        table: &BindingTable,
        size: [u32; 3],
    ) -> Result<()> {
        // Its shaders reach their table and their scenes by address, and so may touch anything.
        self.wait()?;
        let _span = trace::named("rays", || format!("launch of {}, {size:?}", pipeline.label).into());
        let mut arena = self.spare_arenas.pop().unwrap_or_default();
        arena.reset();
        // SAFETY: work is marked as running, and the launch ends before this returns.
        let launch = unsafe { RayLaunch::new(&self.engine.context, pipeline, (bindings, &arena), table, size)? };
        let result = launch.map_or(Ok(()), |launch| {
            self.scheduler.run(launch.blocks(), Pace::Shared, &|Worker { raster, rays, .. }, block| {
                rays.run(&launch, &mut raster.scratch, block);
                false
            });
            launch.into_result()
        });
        self.spare_arenas.push(arena);
        result.and(self.drop_written_blocks(|_| false))
    }

    unsafe fn transfer(&mut self, transfer: Transfer) -> Result<()> {
        let pace = transfer.pace();
        // SAFETY: `finish` waits for the job, and its memory stays in place until then.
        unsafe { self.scheduler.start(Job::Transfer(transfer), pace) };
        self.check()
    }

    /// Copies bytes between spans of the same length.
    pub unsafe fn copy_buffer(&mut self, from: Span, to: Span) -> Result<()> {
        // SAFETY: both stay in place until `finish`.
        unsafe { self.transfer(Transfer::Bytes(to, Bytes::Copy(from))) }
    }

    /// Repeats a word.
    pub unsafe fn fill_buffer(&mut self, to: Span, word: u32) -> Result<()> {
        // SAFETY: the memory stays in place until `finish`.
        unsafe { self.transfer(Transfer::Bytes(to, Bytes::Word(word))) }
    }

    /// Copies between surfaces, in images or buffers, of the same extent, samples and texel size.
    pub unsafe fn copy_texels(&mut self, from: &Surface, to: &Surface) -> Result<()> {
        from.check_copy(to)?;
        // SAFETY: both stay in place until `finish`.
        unsafe { self.transfer(Transfer::Texels(*to, Texels::Copy(*from))) }
    }

    /// Sets every texel.
    pub unsafe fn clear_texels(&mut self, to: &Surface, value: ClearValue) -> Result<()> {
        // SAFETY: the memory stays in place until `finish`.
        unsafe { self.transfer(Transfer::clear(&self.engine.context, to, value)?) }
    }

    /// Scales and converts.
    pub unsafe fn blit(&mut self, blit: &Blit) -> Result<()> {
        // SAFETY: both sides stay in place until `finish`.
        Transfer::blit(&self.engine.context, blit)?.map_or(Ok(()), |transfer| unsafe { self.transfer(transfer) })
    }

    /// As [`Self::blit`], from the view of its source that `view` makes. That is told whether to have depth or layers.
    pub unsafe fn blit_from(&mut self, blit: &Blit, view: impl FnOnce(bool) -> Result<Texture>) -> Result<()> {
        // SAFETY: both sides stay in place until `finish`.
        Transfer::blit_from(&self.engine.context, blit, view)?
            .map_or(Ok(()), |transfer| unsafe { self.transfer(transfer) })
    }

    /// Averages the samples of `from` into `to`, which has the same extent and format.
    pub unsafe fn resolve(&mut self, from: &Surface, to: &Surface) -> Result<()> {
        // SAFETY: both stay in place until `finish`.
        unsafe { self.transfer(Transfer::resolve(&self.engine.context, from, to)?) }
    }
}

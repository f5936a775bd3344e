//! Hands draws and dispatches to the executor, with the state that is bound.

use super::Replayer;
use super::arguments::Source;
use super::bindings::Bound;
use crate::arguments::{BindPoint, DrawArgs, DrawKind};
use crate::command::CaptureCounters;
use crate::invalid;
use crate::launch::Launch;
use crate::shader_object::link;
use gpu_core::Result;
use gpu_core::limits::MAX_WORKGROUP_COUNT;
use gpu_core::memory::Span;
use gpu_raster::{Capture, Draw, Statistic};

/// # Safety
/// Each method asks what [`Replayer::run`] does.
#[allow(clippy::missing_safety_doc, reason = "the block documents it once")]
impl Replayer<'_> {
    #[inline]
    pub(super) unsafe fn draw(&mut self, (source, args): (Source, DrawArgs)) -> Result<()> {
        let (state, DrawArgs { first, count, vertex_offset, first_instance, instances, index }) =
            (&mut self.state, args);
        let pipeline = match state.graphics {
            Some(pipeline) => pipeline,
            None => state.graphics.insert(link(&state.shaders)?),
        };
        if count == 0 || instances == 0 || state.skips_work {
            return Ok(());
        }
        if self.timestamps.take_cut() {
            // SAFETY: the caller vouches for the pass and its earlier draws.
            unsafe { self.executor.start_draws()? };
            self.executor.wait()?;
            self.timestamps.read_clock();
        }
        let stages = match state.stages {
            Some(stages) => stages,
            None => state.stages.insert(pipeline.stages(&state.commanded, state.attributes)?),
        };
        if stages.reads_attachments && std::mem::take(&mut state.hides_clears) {
            // SAFETY: the caller vouches for the pass and its earlier draws.
            unsafe { self.executor.flush()? };
        }
        if state.values.is_none() {
            pipeline.more_viewports(&state.commanded, &mut self.more_viewports);
            state.values = Some(pipeline.values(&state.commanded));
        }
        let keeps_state = std::mem::replace(&mut state.is_as_at_last_draw, true);
        let Some(values) = &state.values else { unreachable!("they have just been set") };
        let draw = Draw {
            pipeline: stages,
            values,
            more_viewports: &self.more_viewports,
            vertex_buffers: &state.vertex_buffers,
            indices: matches!(source, Source::Indices).then_some(state.indices),
            first,
            count,
            vertex_offset,
            first_instance,
            instances,
            draw_index: index,
            occlusion: self.queries.occlusion,
            keeps_state,
        };
        let bound = Bound::at(BindPoint::Graphics, &self.sets, state);
        bound.wait_for_descriptors(&mut self.executor, self.monitor.engine.directory(), stages.maps_indirectly);
        // SAFETY: the caller's promise lasts to the end of the command buffer, and so of the pass.
        unsafe {
            match source {
                Source::Groups(groups) => self.executor.draw_mesh(&draw, groups, &bound),
                _ => self.executor.draw(&draw, &bound),
            }
        }
    }

    /// Makes those of `count` draws whose numbers lie inside `memory`.
    pub(super) unsafe fn draw_indirect(&mut self, kind: DrawKind, memory: Span, count: u32, stride: u32) -> Result<()> {
        self.executor.wait_for(memory, false);
        for index in 0..count {
            let Ok(numbers) = memory.range(u64::from(index) * u64::from(stride), kind.bytes() as u64) else { break };
            // SAFETY: the numbers lie inside a live buffer, and the work that writes it has been waited for.
            unsafe { self.draw(kind.read(numbers.bytes(), index))? };
        }
        Ok(())
    }

    pub(super) unsafe fn begin_capture(&mut self, counters: CaptureCounters) -> Result<()> {
        // SAFETY: the counters and the buffers stay live until the command buffer ends.
        unsafe {
            let offsets = counters.map(|counter| counter.map_or(0, |word| self.read::<1>(word)[0]));
            self.executor.begin_capture(Capture { buffers: self.state.capture_buffers, offsets })
        }
    }

    pub(super) unsafe fn end_capture(&mut self, counters: CaptureCounters) -> Result<()> {
        // SAFETY: the counters are live words, and other work on each is waited for first.
        unsafe {
            for (counter, offset) in counters.into_iter().zip(self.executor.end_capture()?) {
                if let Some(word) = counter {
                    self.executor.wait_for(word, true);
                    word.bytes_mut().copy_from_slice(&offset.to_ne_bytes());
                }
            }
        }
        Ok(())
    }

    pub(super) unsafe fn trace_rays(&mut self, launch: Launch) -> Result<()> {
        let Some(pipeline) = self.state.rays else { return invalid("a launch has no ray-tracing pipeline bound") };
        self.executor.wait()?;
        let bound = Bound::at(BindPoint::Rays, &self.sets, &self.state);
        // SAFETY: the caller's promise, and `run` marks the work as running.
        unsafe {
            launch
                .read(self.monitor.engine.directory())
                .and_then(|(table, size)| self.executor.trace_rays(pipeline, &bound, &table, size))
        }
    }

    pub(super) unsafe fn dispatch(&mut self, base: [u32; 3], count: [u32; 3]) -> Result<()> {
        let Some(pipeline) = self.state.compute else { return invalid("a dispatch has no compute pipeline bound") };
        if count.contains(&0) || self.state.skips_work {
            return Ok(());
        }
        if (0..3).any(|axis| base[axis].saturating_add(count[axis]) > MAX_WORKGROUP_COUNT) {
            return invalid(format!("{count:?} workgroups from {base:?} exceed the limit of {MAX_WORKGROUP_COUNT}"));
        }
        if let Some(statistics) = self.queries.statistics() {
            let sizes = count.into_iter().chain(pipeline.workgroup_size());
            statistics.add(Statistic::ComputeInvocations, sizes.map(u64::from).product());
        }
        let bound = Bound::at(BindPoint::Compute, &self.sets, &self.state);
        bound.wait_for_descriptors(&mut self.executor, self.monitor.engine.directory(), pipeline.maps_indirectly);
        // SAFETY: the pipeline and the sets stay in place until the command buffer ends.
        unsafe { self.executor.dispatch(pipeline, &bound, base, count) }
    }
}

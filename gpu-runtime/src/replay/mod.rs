//! Runs recorded commands on an [`Executor`], tracking the state that they bind.
//!
//! The executor keeps its work in order wherever memory could tell, so barriers need nothing. What is done here beside
//! it, such as reading the numbers of an indirect draw or raising an event, first waits for the work that it depends on.

mod arguments;
mod bindings;
mod generated;
mod queries;
mod state;
mod timestamps;
mod work;

use super::command::{Command, LargeCommand, Stream};
use super::execute::Executor;
use super::monitor::Monitor;
use super::query::write_results;
use super::resource::view_of_blocks;
use super::{CommandBuffer, DynamicValue, QueryKind, QueryPool, Ref};
use crate::arguments::{BindPoint, DrawArgs};
use arguments::{Source, mesh_draw, read_words};
use bindings::BoundSet;
use gpu_core::limits::MAX_DESCRIPTOR_SETS;
use gpu_core::memory::Span;
use gpu_core::{Result, vk};
use gpu_raster::{Indices, Load, Pass};
use queries::Queries;
use state::State;
use timestamps::Timestamps;

/// The references in here are dropped at the end of [`Replayer::run`], whose caller vouches for them.
pub(crate) struct Replayer<'a> {
    monitor: &'a Monitor,
    executor: Executor,
    state: State<'a>,
    /// By bind point.
    sets: [[BoundSet<'a>; MAX_DESCRIPTOR_SETS]; BindPoint::COUNT],
    /// Goes with `State::values`.
    more_viewports: Vec<(vk::Viewport, vk::Rect2D)>,
    /// Inside a pass, how many views it has; one without multiview.
    views: Option<u32>,
    queries: Queries<'a>,
    timestamps: Timestamps<'a>,
}

impl<'a> Replayer<'a> {
    pub fn new(monitor: &'a Monitor) -> Self {
        let (executor, state) = (Executor::new(monitor.engine.clone()), State::new());
        let (sets, more_viewports, queries) = Default::default();
        Self {
            monitor,
            executor,
            state,
            sets,
            more_viewports,
            views: None,
            queries,
            timestamps: Timestamps::new(monitor.epoch),
        }
    }

    /// Runs a primary command buffer to its end.
    ///
    /// # Safety
    /// All that the commands name is live and unchanged, and the host keeps off the memory that they use.
    pub unsafe fn run(&mut self, commands: &CommandBuffer) -> Result<()> {
        let _running = self.monitor.engine.directory().begin_work();
        self.executor.begin();
        // SAFETY: all that the commands name is live and unchanged, and the host keeps off the memory that they use.
        let result = unsafe { self.run_stream(Ref::from(&commands.stream).get()) };
        let result = result.and(self.executor.finish());
        self.state = State::new();
        self.sets.as_flattened_mut().iter_mut().for_each(BoundSet::unbind);
        // After a failure draws may still point at statistics, but the device is lost and never runs them.
        self.queries = Queries::default();
        self.timestamps.forget();
        result
    }

    /// # Safety
    /// As [`Self::run`].
    unsafe fn run_stream(&mut self, stream: &'a Stream) -> Result<()> {
        for command in &stream.commands {
            self.state.is_as_at_last_draw &= matches!(
                command,
                Command::Draw { .. }
                    | Command::DrawIndirect { .. }
                    | Command::PushConstants { .. }
                    | Command::BindVertexBuffer { .. }
                    | Command::BindIndexBuffer { .. }
            );
            // SAFETY: the caller vouches for every object and span in the stream, and recording checked their ranges.
            unsafe {
                match *command {
                    Command::BindGraphics(pipeline) => self.state.bind_graphics(pipeline.get()),
                    Command::BindShader(stage, shader) => {
                        self.state.bind_shader(stage, shader.map(|shader| shader.get()))
                    }
                    Command::BindSetMemory { point, index, layout, address } => {
                        let memory = self.monitor.engine.directory().resolve(address);
                        self.sets[point as usize][usize::from(index)].bind_memory(layout.get(), address, memory);
                        self.state.has_set_memory = true;
                    }
                    Command::BindHeap(kind, heap) => self.state.heaps[kind as usize] = heap,
                    Command::BindCompute(pipeline) => self.state.compute = Some(pipeline.get()),
                    Command::BindRays(pipeline) => self.state.rays = Some(pipeline.get()),
                    Command::BindSet { point, index, set, offsets } => {
                        self.sets[point as usize][usize::from(index)].bind(set.get(), stream.words(offsets));
                    }
                    Command::PushConstants { points, first_word, words } => {
                        let bytes: &[u8] = bytemuck::cast_slice(stream.words(words));
                        for (_, all) in (0..).zip(&mut self.state.push_constants).filter(|(i, _)| points >> i & 1 != 0)
                        {
                            all[first_word as usize * 4..][..bytes.len()].copy_from_slice(bytes);
                        }
                    }
                    Command::BindVertexBuffer { binding, memory } => {
                        self.state.vertex_buffers[usize::from(binding)] = memory;
                    }
                    Command::BindIndexBuffer { index_bytes, memory } => {
                        self.state.indices = Indices::new(memory, index_bytes.into());
                    }
                    Command::SetRestartIndex(index) => self.state.indices.restart = index,
                    Command::BindCaptureBuffer { index, memory } => {
                        self.state.capture_buffers[usize::from(index)] = memory
                    }
                    Command::BeginCondition { word, inverted } => {
                        self.state.skips_work = (self.read(word) == [0]) != inverted
                    }
                    Command::EndCondition => self.state.skips_work = false,
                    Command::Set(value) => self.state.set(value),
                    Command::SetAttributes { start, len } => {
                        (self.state.attributes, self.state.stages) = (&stream.attributes[start..][..len], None);
                    }
                    Command::Draw { indexed, args } => {
                        self.draw((if indexed { Source::Indices } else { Source::Vertices }, args))?
                    }
                    Command::DrawMesh(groups) => self.draw(mesh_draw(groups, 0))?,
                    Command::DrawIndirect { kind, memory, count, stride } => {
                        self.draw_indirect(kind, memory, count, stride)?
                    }
                    Command::Dispatch { base, count } => self.dispatch(base, count)?,
                    Command::DispatchIndirect(memory) => {
                        let count = self.read(memory);
                        self.dispatch([0; 3], count)?;
                    }
                    Command::CallKernel(call) => call.get().run(&mut self.executor)?,
                    Command::BeginPass(index) => self.begin_pass(&stream.passes[index], false)?,
                    Command::BeginRendering(index) => self.begin_pass(&stream.passes[index], true)?,
                    Command::EndPass => {
                        self.executor.end_pass()?;
                        self.views = None;
                        self.publish_queries()?;
                    }
                    Command::Flush => {
                        self.executor.flush()?;
                        self.state.hides_clears = false;
                        self.publish_queries()?;
                    }
                    Command::Barrier if self.monitor.engine.directory().has_aliases() => self.executor.wait()?,
                    Command::Barrier => {}
                    Command::SetEvent(event, is_raised) => {
                        self.executor.wait()?;
                        if is_raised { self.monitor.signal(|| event.get().signal()) } else { event.get().reset() }
                    }
                    Command::WaitEvent(event) => self.monitor.stall_until(|| event.get().is_signaled())?,
                    Command::BeginQuery { pool, index, stream } => {
                        pool.get().range(index, 1)?.try_for_each(|query| self.queries.begin(query, stream))?;
                        self.redirect_statistics();
                    }
                    Command::EndQuery(pool, index) => self.end_query(pool.get(), index)?,
                    Command::ResetQueries { pool, first, count } => pool.get().reset(first, count)?,
                    Command::Execute(secondary) => self.run_stream(secondary.get())?,
                    Command::Mark(index) => {
                        // A label is to show the time of the work inside it.
                        self.executor.wait()?;
                        stream.marks[index].reach();
                    }
                    Command::Large(index) => self.run_large(stream, &stream.large[index])?,
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// As [`Self::run`].
    #[inline(never)]
    unsafe fn run_large(&mut self, stream: &Stream, command: &LargeCommand) -> Result<()> {
        let _span = self.views.is_none().then(|| crate::trace::span("transfer"));
        // SAFETY: the caller vouches for every object and span, and recording checked that the sides match.
        unsafe {
            match *command {
                LargeCommand::DrawCounted { kind, memory, stride, count, max_count } => {
                    let [count] = self.read(count);
                    self.draw_indirect(kind, memory, count.min(max_count), stride)
                }
                LargeCommand::DrawCaptured { counter, start, stride, first_instance, instances } => {
                    let count = self.read::<1>(counter)[0].saturating_sub(start) / stride;
                    self.draw((Source::Vertices, DrawArgs { count, first_instance, instances, ..DrawArgs::default() }))
                }
                LargeCommand::TraceRays(launch) => self.trace_rays(launch),
                LargeCommand::Generated(layout, set, sequences) => {
                    self.run_sequences(layout.get(), set.map(|set| set.get()), sequences)
                }
                LargeCommand::CopyListed { list, count, stride, image } => {
                    self.copy_listed(list, count, stride, image.map(|image| image.get()))
                }
                LargeCommand::BeginCapture(counters) => self.begin_capture(counters),
                LargeCommand::EndCapture(counters) => self.end_capture(counters),
                LargeCommand::ClearAttachment(..) if self.state.skips_work => Ok(()),
                LargeCommand::ClearAttachment(target, value, rect) => {
                    self.executor.clear_attachment(target, value, rect)
                }
                LargeCommand::CopyBuffer { from, to } => self.executor.copy_buffer(from, to),
                LargeCommand::FillBuffer(to, word) => self.executor.fill_buffer(to, word),
                LargeCommand::UpdateBuffer(to, words) => {
                    self.executor.wait_for(to, true);
                    to.bytes_mut().copy_from_slice(bytemuck::cast_slice(stream.words(words)));
                    Ok(())
                }
                LargeCommand::CopyTexels { from, to } => self.executor.copy_texels(&from, &to),
                LargeCommand::ClearTexels(to, value) => self.executor.clear_texels(&to, value),
                LargeCommand::BlocksWritten(blocks, region) => {
                    // Pages are dropped only once their blocks are written, and nothing reads the old ones.
                    self.executor.wait_for(blocks.get().memory(), true);
                    blocks.get().written(region);
                    Ok(())
                }
                LargeCommand::BlitBlocks(blit, blocks, region) => self
                    .executor
                    .blit_from(&blit, |has_depth| view_of_blocks(blocks.get(), blit.from.format(), region, has_depth)),
                LargeCommand::Blit(blit) => self.executor.blit(&blit),
                LargeCommand::Resolve { from, to } => self.executor.resolve(&from, &to),
                LargeCommand::Structures(index) => {
                    self.executor.wait().and_then(|()| stream.structures[index].run(&self.monitor.engine))
                }
                LargeCommand::Measure { structure, property, pool, index } => {
                    self.executor.wait()?;
                    pool.get().range(index, 1).map(|queries| {
                        queries.for_each(|query| query.set(property.of(self.monitor.engine.directory(), structure)))
                    })
                }
                LargeCommand::CopyQueries { pool, first, count, to, stride, flags } => {
                    // Waiting could not help: every query that this queue has ended is available by now.
                    self.executor.wait_for(to, true);
                    write_results(pool.get().range(first, count)?, to.bytes_mut(), stride, flags);
                    Ok(())
                }
            }
        }
    }

    /// `may_be_read` says that input attachments may read what the pass clears.
    ///
    /// # Safety
    /// As [`Self::run`].
    unsafe fn begin_pass(&mut self, pass: &Pass, may_be_read: bool) -> Result<()> {
        self.views = Some(pass.view_mask.count_ones().max(1));
        let mut planes = pass.colors.iter().chain([&pass.depth, &pass.stencil]).flatten();
        self.state.hides_clears = may_be_read && planes.any(|plane| plane.load != Load::Keep);
        if self.state.commanded.switches.color_locations != Default::default() {
            self.state.set(DynamicValue::ColorLocations(Default::default()));
        }
        // SAFETY: the attachments stay in place until the command buffer ends.
        unsafe { self.executor.begin_pass(pass)? };
        self.timestamps.begin_pass();
        self.redirect_statistics();
        Ok(())
    }

    /// A query takes one slot for each view. The first gets the whole count.
    fn end_query(&mut self, pool: &'a QueryPool, index: u32) -> Result<()> {
        for query in pool.range(index, self.views.unwrap_or(1))? {
            self.queries.end(query);
            if query.kind == QueryKind::Timestamp {
                self.timestamps.add(query);
            }
        }
        if self.views.is_none() {
            self.publish_queries()?;
        } else if !self.executor.has_waiting_draws() && pool.kind() == QueryKind::Timestamp {
            self.executor.wait()?;
            self.timestamps.read_clock();
        }
        self.redirect_statistics();
        Ok(())
    }

    /// The words at the start of `memory`, once earlier work has written them.
    ///
    /// # Safety
    /// The memory is live, and has that many.
    unsafe fn read<const N: usize>(&mut self, memory: Span) -> [u32; N] {
        self.executor.wait_for(memory, false);
        // SAFETY: no job writes it any more.
        read_words(unsafe { memory.bytes() })
    }

    /// Every draw so far has started.
    fn publish_queries(&mut self) -> Result<()> {
        if self.queries.has_ended() {
            self.executor.wait()?;
            self.timestamps.read_clock();
            self.monitor.signal(|| self.queries.publish());
            self.redirect_statistics();
        }
        Ok(())
    }

    fn redirect_statistics(&mut self) {
        // SAFETY: they stay in place until they are published, when their draws have run.
        unsafe { self.executor.count_into(self.queries.statistics()) }
    }
}

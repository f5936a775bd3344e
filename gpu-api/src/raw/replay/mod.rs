//! Runs recorded commands on an [`Executor`], tracking the state that they bind.
//!
//! Only draws are deferred, and only until their pass is flushed. So outside a pass every earlier command is done,
//! and barriers, events and queries need no more than order.

mod bindings;

use super::command::{BindPoint, Command, DrawArgs, LargeCommand, Stream};
use super::query::{Query, write_results};
use super::queue::Queue;
use super::{CommandBuffer, ComputePipeline, GraphicsPipeline, QueryKind, QueryPool, Ref, Settings, invalid};
use bindings::{Bound, BoundSet};
use gpu_core::limits::{MAX_DESCRIPTOR_SETS, MAX_PUSH_CONSTANT_BYTES, MAX_VERTEX_BUFFERS, MAX_WORKGROUP_COUNT};
use gpu_core::memory::Span;
use gpu_core::state::{DynamicValues, VertexAttribute};
use gpu_core::{Result, vk};
use gpu_raster::{Draw, Executor, Indices};
use std::sync::atomic::Ordering::Relaxed;

/// The bound state but for descriptor sets. Each primary command buffer starts with a fresh one.
struct State<'a> {
    graphics: Option<&'a GraphicsPipeline>,
    compute: Option<&'a ComputePipeline>,
    /// By [`BindPoint`].
    push_constants: [[u8; MAX_PUSH_CONSTANT_BYTES]; 2],
    vertex_buffers: [Span; MAX_VERTEX_BUFFERS],
    indices: Indices,
    commanded: Settings,
    attributes: &'a [VertexAttribute],
    /// What the pipeline makes of those two, until any of the three changes.
    resolved: Option<(&'a gpu_raster::GraphicsPipeline, DynamicValues)>,
    occlusion: Option<&'a Query>,
}

impl State<'_> {
    fn new() -> Self {
        Self {
            graphics: None,
            compute: None,
            push_constants: [[0; _]; 2],
            vertex_buffers: [Span::EMPTY; _],
            indices: Indices { memory: Span::EMPTY, index_bytes: 4 },
            commanded: Settings::default(),
            attributes: &[],
            resolved: None,
            occlusion: None,
        }
    }
}

/// The references in here are dropped at the end of [`Replayer::run`], whose caller vouches for them.
pub(crate) struct Replayer<'a> {
    queue: &'a Queue,
    executor: Executor,
    state: State<'a>,
    /// By [`BindPoint`].
    sets: [[BoundSet<'a>; MAX_DESCRIPTOR_SETS]; 2],
    /// Goes with `State::resolved`.
    more_viewports: Vec<(vk::Viewport, vk::Rect2D)>,
    /// Inside a pass, how many views it has; one without multiview.
    views: Option<u32>,
    /// Queries that have ended, but whose draws may not have run.
    unpublished: Vec<(QueryKind, &'a Query)>,
}

impl<'a> Replayer<'a> {
    pub fn new(queue: &'a Queue) -> Self {
        let (executor, state) = (Executor::new(queue.engine.clone()), State::new());
        let (sets, more_viewports, unpublished) = Default::default();
        Self { queue, executor, state, sets, more_viewports, views: None, unpublished }
    }

    /// Runs a primary command buffer to its end.
    ///
    /// # Safety
    /// All that the commands name is live and unchanged, and the host keeps off the memory that they use.
    pub unsafe fn run(&mut self, commands: &CommandBuffer) -> Result<()> {
        let _running = gpu_core::address::Running::begin();
        // SAFETY: the caller's promise.
        let result = unsafe { self.run_stream(Ref::from(&commands.stream).get()) };
        self.state = State::new();
        self.sets.as_flattened_mut().iter_mut().for_each(BoundSet::unbind);
        self.unpublished.clear();
        result
    }

    /// # Safety
    /// As [`Self::run`].
    unsafe fn run_stream(&mut self, stream: &'a Stream) -> Result<()> {
        for command in &stream.commands {
            // SAFETY: the caller vouches for every object and span in the stream, and recording checked their ranges.
            unsafe {
                match *command {
                    Command::BindGraphics(pipeline) => {
                        (self.state.graphics, self.state.resolved) = (Some(pipeline.get()), None);
                    }
                    Command::BindCompute(pipeline) => self.state.compute = Some(pipeline.get()),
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
                        self.state.indices = Indices { memory, index_bytes: index_bytes.into() };
                    }
                    Command::Set(value) => {
                        self.state.commanded.set(value);
                        self.state.resolved = None;
                    }
                    Command::SetAttributes { start, len } => {
                        (self.state.attributes, self.state.resolved) = (&stream.attributes[start..][..len], None);
                    }
                    Command::Draw { indexed, args } => self.draw(indexed, args, 0)?,
                    Command::DrawIndirect { indexed, memory, count, stride } => {
                        self.draw_indirect(indexed, memory, count, stride)?
                    }
                    Command::Dispatch { base, count } => self.dispatch(base, count)?,
                    Command::DispatchIndirect(memory) => self.dispatch([0; 3], read_words(memory.bytes()))?,
                    Command::BeginPass(index) => {
                        self.views = Some(stream.passes[index].view_mask.count_ones().max(1));
                        self.executor.begin_pass(&stream.passes[index])?;
                    }
                    Command::EndPass => {
                        self.executor.end_pass()?;
                        self.views = None;
                        self.publish_queries();
                    }
                    Command::Flush => {
                        self.executor.flush()?;
                        self.publish_queries();
                    }
                    Command::SetEvent(event, true) => self.queue.signal(|| event.get().signal()),
                    Command::SetEvent(event, false) => event.get().reset(),
                    Command::WaitEvent(event) => self.queue.stall_until(|| event.get().is_signaled())?,
                    Command::BeginOcclusion(pool, index) => self.state.occlusion = pool.get().range(index, 1)?.first(),
                    Command::EndQuery(pool, index) => self.end_query(pool.get(), index)?,
                    Command::ResetQueries { pool, first, count } => pool.get().reset(first, count)?,
                    Command::Execute(secondary) => self.run_stream(secondary.get())?,
                    Command::Mark(index) => stream.marks[index].reach(),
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
        let _span = self.views.is_none().then(|| gpu_raster::trace::span("transfer"));
        // SAFETY: the caller vouches for every object and span, and recording checked that the sides match.
        unsafe {
            match *command {
                LargeCommand::DrawCounted { indexed, memory, stride, count, max_count } => {
                    self.draw_indirect(indexed, memory, read_words::<1>(count.bytes())[0].min(max_count), stride)
                }
                LargeCommand::ClearAttachment(target, value, rect) => {
                    self.executor.clear_attachment(target, value, rect)
                }
                LargeCommand::CopyBuffer { from, to } => self.executor.copy_buffer(from, to),
                LargeCommand::FillBuffer(to, word) => self.executor.fill_buffer(to, word),
                LargeCommand::UpdateBuffer(to, words) => {
                    to.bytes_mut().copy_from_slice(bytemuck::cast_slice(stream.words(words)));
                    Ok(())
                }
                LargeCommand::CopyTexels { from, to } => self.executor.copy_texels(&from, &to),
                LargeCommand::ClearTexels(to, value) => self.executor.clear_texels(&to, value),
                LargeCommand::Decode(decode) => self.executor.decode(&decode),
                LargeCommand::Blit(blit) => self.executor.blit(&blit),
                LargeCommand::Resolve { from, to } => self.executor.resolve(&from, &to),
                LargeCommand::CopyQueries { pool, first, count, to, stride, flags } => {
                    // Waiting could not help: every query that this queue has ended is available by now.
                    write_results(pool.get().range(first, count)?, to.bytes_mut(), stride, flags);
                    Ok(())
                }
            }
        }
    }

    /// # Safety
    /// As [`Self::run`].
    #[inline]
    unsafe fn draw(&mut self, indexed: bool, args: DrawArgs, draw_index: u32) -> Result<()> {
        let (state, DrawArgs { first, count, vertex_offset, first_instance, instances }) = (&mut self.state, args);
        let Some(pipeline) = state.graphics else { return invalid("a draw has no graphics pipeline bound") };
        if count == 0 || instances == 0 {
            return Ok(());
        }
        let (stages, values) = match &mut state.resolved {
            Some(resolved) => resolved,
            stale => {
                pipeline.more_viewports(&state.commanded, &mut self.more_viewports);
                stale.insert((pipeline.stages(&state.commanded, state.attributes)?, pipeline.values(&state.commanded)))
            }
        };
        let draw = Draw {
            pipeline: stages,
            values,
            more_viewports: &self.more_viewports,
            vertex_buffers: &state.vertex_buffers,
            indices: indexed.then_some(state.indices),
            first,
            count,
            vertex_offset,
            first_instance,
            instances,
            draw_index,
            occlusion: state.occlusion.map(|query| &query.value),
        };
        let bound = Bound::at(BindPoint::Graphics, &self.sets, &state.push_constants);
        // SAFETY: the caller's promise lasts to the end of the command buffer, and so of the pass.
        unsafe { self.executor.draw(&draw, &bound) }
    }

    /// Makes those of `count` draws whose numbers lie inside `memory`.
    ///
    /// # Safety
    /// As [`Self::run`].
    unsafe fn draw_indirect(&mut self, indexed: bool, memory: Span, count: u32, stride: u32) -> Result<()> {
        for index in 0..count {
            let Ok(numbers) =
                memory.range(u64::from(index) * u64::from(stride), DrawArgs::indirect_bytes(indexed) as u64)
            else {
                break;
            };
            // SAFETY: the caller's promise.
            unsafe { self.draw(indexed, indirect_draw(indexed, numbers.bytes()), index)? };
        }
        Ok(())
    }

    /// # Safety
    /// As [`Self::run`].
    unsafe fn dispatch(&mut self, base: [u32; 3], count: [u32; 3]) -> Result<()> {
        let Some(pipeline) = self.state.compute else { return invalid("a dispatch has no compute pipeline bound") };
        if count.contains(&0) {
            return Ok(());
        }
        if (0..3).any(|axis| base[axis].saturating_add(count[axis]) > MAX_WORKGROUP_COUNT) {
            return invalid(format!("{count:?} workgroups from {base:?} exceed the limit of {MAX_WORKGROUP_COUNT}"));
        }
        let bound = Bound::at(BindPoint::Compute, &self.sets, &self.state.push_constants);
        // SAFETY: the caller's promise.
        unsafe { self.executor.dispatch(pipeline, &bound, base, count) }
    }

    /// A query takes one slot for each view. The first gets the whole count.
    fn end_query(&mut self, pool: &'a QueryPool, index: u32) -> Result<()> {
        if pool.kind == QueryKind::Occlusion {
            self.state.occlusion = None;
        }
        self.unpublished.extend(pool.range(index, self.views.unwrap_or(1))?.iter().map(|query| (pool.kind, query)));
        if self.views.is_none() {
            self.publish_queries();
        }
        Ok(())
    }

    fn publish_queries(&mut self) {
        if self.unpublished.is_empty() {
            return;
        }
        let now = self.queue.epoch.elapsed().as_nanos() as u64;
        self.queue.signal(|| {
            for (kind, query) in self.unpublished.drain(..) {
                if kind == QueryKind::Timestamp {
                    query.value.store(now, Relaxed);
                }
                query.publish();
            }
        });
    }
}

fn read_words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    std::array::from_fn(|i| u32::from_ne_bytes(bytes.as_chunks().0[i]))
}

fn indirect_draw(indexed: bool, bytes: &[u8]) -> DrawArgs {
    if indexed {
        let [count, instances, first, vertex_offset, first_instance] = read_words(bytes);
        DrawArgs { first, count, vertex_offset: vertex_offset as i32, first_instance, instances }
    } else {
        let [count, instances, first, first_instance] = read_words(bytes);
        DrawArgs { first, count, vertex_offset: 0, first_instance, instances }
    }
}

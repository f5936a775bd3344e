//! Transform feedback.
//!
//! Where a primitive goes depends on how many came before it. So workers keep the captured words in the arena, under
//! its cap, and at the end of each round those are given their places in order and written in parallel.

use super::assemble::Assembly;
use super::work::Work;
use crate::capture_layout::{Field, Stream};
use crate::commands::Capture;
use crate::crew::Crew;
use crate::draws::DrawList;
use gpu_core::Result;
use gpu_core::arena::{BLOCK_BYTES, Cursor};
use gpu_core::limits::MAX_CAPTURE_BUFFERS;
use gpu_core::memory::Span;
use std::sync::atomic::Ordering::Relaxed;

/// The most words in a run. Small runs leave little of a block unused.
const RUN_WORDS: usize = BLOCK_BYTES / 32;
/// Fewer words than this are written before another thread has woken.
const SMALL_CAPTURE: usize = 1 << 16;

/// The captured words of some primitives in a row. They lie in an arena, and are not used after that is reset.
pub struct Run {
    draw: u32,
    stream: usize,
    primitives: u32,
    words: *const [u32],
}

// SAFETY: the words do not change once they are kept.
unsafe impl Send for Run {}
// SAFETY: as for `Send`.
unsafe impl Sync for Run {}

/// Collects what a chunk captures.
#[derive(Default)]
pub struct Captor {
    pub runs: Vec<Run>,
    words: Vec<u32>,
}

impl Captor {
    /// Keeps the captured words of one stream's primitives. `record_of` says which of `records` a vertex has.
    pub fn keep(
        &mut self,
        work: &Work,
        stream: usize,
        assembly: &Assembly,
        records: &[u32],
        record_of: impl Fn(u32) -> u32,
        cursor: &mut Cursor,
    ) -> Result<()> {
        let (layout, topology) = (&work.pipeline.capture, work.pipeline.topology);
        let (sources, corners) = (&layout.streams[stream].sources, topology.corners() as usize);
        let Some(most) = RUN_WORDS.checked_div(corners * sources.len()) else { return Ok(()) };
        for primitives in assembly.corners.as_chunks().0[..assembly.primitives].chunks(most) {
            self.words.clear();
            for &primitive in primitives {
                for &vertex in &topology.in_order(primitive)[..corners] {
                    let record = &records[record_of(vertex) as usize * layout.record_words..];
                    self.words.extend(sources.iter().map(|source| source.map_or(0, |word| record[word])));
                }
            }
            let words = cursor.copy(work.job.arena, &self.words)?;
            self.runs.push(Run { draw: work.piece.draw, stream, primitives: primitives.len() as u32, words });
        }
        Ok(())
    }
}

/// A run with its place.
struct Placed<'a> {
    run: &'a Run,
    stream: &'a Stream,
    /// How many of its vertices fit.
    vertices: usize,
    from: Capture,
}

impl<'a> Placed<'a> {
    /// Takes room for as many whole primitives as fit every buffer of the stream. One that is not bound is left out.
    fn new(run: &'a Run, draws: &'a DrawList, capture: &mut Capture) -> Self {
        let (state, from) = (draws.record(run.draw).1, *capture);
        let (stream, corners) = (&state.pipeline().capture.streams[run.stream], state.pipeline().topology.corners());
        let fed = (0..MAX_CAPTURE_BUFFERS).filter(|&i| stream.strides[i] > 0 && from.buffers[i] != Span::EMPTY);
        let room = |i: usize| (from.buffers[i].len() as u32).saturating_sub(from.offsets[i]) / stream.strides[i];
        let written = run.primitives.min(fed.clone().map(room).min().unwrap_or(0) / corners);
        fed.for_each(|i| capture.offsets[i] += written * corners * stream.strides[i]);
        if let Some(counts) = state.statistics().map(|statistics| &statistics.streams[run.stream]) {
            counts.written.fetch_add(written.into(), Relaxed);
            counts.needed.fetch_add(run.primitives.into(), Relaxed);
        }
        Self { run, stream, vertices: (written * corners) as usize, from }
    }

    /// # Safety
    /// The run's arena and the buffers are alive.
    unsafe fn write(&self) {
        // SAFETY: the run's arena and the buffers are alive.
        let (words, mut first) = (unsafe { &*self.run.words }, 0);
        for &Field { buffer, offset, words: count } in &self.stream.fields {
            let (start, stride) = (self.from.offsets[buffer] as usize + offset, self.stream.strides[buffer] as usize);
            // Vertices with no gap between them are one copy.
            let is_dense = self.stream.fields.len() == 1 && stride == 4 * count;
            let (copies, length) = if is_dense { (1, self.vertices * count) } else { (self.vertices, count) };
            for copy in 0..copies {
                let from = &words[copy * self.stream.sources.len() + first..][..length];
                let to = self.from.buffers[buffer].clamped((start + copy * stride) as u64, 4 * length as u64);
                // SAFETY: the caller's promise; `to` lies inside its buffer, and is no longer than `from`.
                unsafe { to.start().copy_from_nonoverlapping(from.as_ptr().cast(), to.len()) };
            }
            first += count;
        }
    }
}

/// Writes the runs of a round, which are in order, and moves the offsets past them.
///
/// # Safety
/// Their arena and the buffers are alive.
pub unsafe fn write_captured(crew: &mut impl Crew, draws: &DrawList, runs: &[Run], capture: &mut Capture) {
    let placed: Vec<_> = runs.iter().map(|run| Placed::new(run, draws, capture)).collect();
    let is_small = runs.iter().map(|run| run.words.len()).sum::<usize>() < SMALL_CAPTURE;
    let share = if is_small { placed.len() } else { 1 };
    crew.share(placed.len().div_ceil(share.max(1)), &|_, seat| {
        // SAFETY: the arena and the buffers are alive, and no two runs have the same place.
        placed[seat * share..][..share].iter().for_each(|run| unsafe { run.write() });
        false
    });
}

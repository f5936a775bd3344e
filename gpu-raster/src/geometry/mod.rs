//! The front end: from draws to triangles that are sorted into tiles.
//!
//! A pass's primitives are cut into chunks, a big draw into many and many small ones into one. A worker takes a chunk,
//! shades each distinct vertex once, rejects what covers nothing, clips what it must, and bins the rest into the
//! chunk's own lists. Only the vertices of surviving triangles are kept.

mod assemble;
mod bins;
mod chunker;
mod clip;
mod cull;
mod expand;
mod sink;

pub use assemble::Topology;
pub use bins::Chunk;
pub use chunker::Chunker;
pub use cull::{pixel_bounds, sample_reach};
pub use sink::{DRAW_BITS, MIRRORED, SOURCE_BITS};

use crate::Engine;
use crate::arena::{Arena, BLOCK_BYTES, Cursor};
use crate::counters::Counters;
use crate::draws::DrawList;
use crate::executor::Worker;
use assemble::Assembly;
use bins::Binner;
use chunker::Piece;
use cull::{Culler, Survivor};
use gpu_core::Result;
use gpu_core::limits::LANES;
use gpu_shader::Scratch;
use gpu_shader::routine::vertex::{VertexBatch, VertexInputs};
use parking_lot::Mutex;
use sink::{CHUNK_SHIFT, Sink};

/// The vertices of one piece, as the vertex routine leaves them.
#[derive(Default)]
struct Shaded {
    words: Vec<u32>,
    words_each: usize,
    positions: Vec<[f32; 4]>,
    point_sizes: Vec<f32>,
}

impl Shaded {
    #[inline]
    fn vertex(&self, index: u32) -> &[u32] {
        &self.words[index as usize * self.words_each..][..self.words_each]
    }
}

/// One thread's memory for chunks.
#[derive(Default)]
pub struct GeometryWorker {
    pieces: Vec<Piece>,
    assembly: Assembly,
    shaded: Shaded,
    survivors: Vec<Survivor>,
    binner: Binner,
    cursor: Cursor,
}

struct Job<'a> {
    engine: &'a Engine,
    draws: &'a DrawList,
    arena: &'a Arena,
    samples: u32,
}

/// Bins chunks, in order, until there are no more or the arena has reached the cap. They live as long as its contents.
pub fn bin(
    engine: &Engine,
    workers: &mut [Worker],
    arena: &Arena,
    chunker: &mut Chunker,
    samples: u32,
) -> Result<Vec<Chunk>> {
    let (job, threads) = (Job { engine, draws: chunker.draws, arena, samples }, chunker.estimated_chunks());
    // Each thread may open another block for the chunk that it holds.
    let cap =
        engine.config.bin_cap_bytes.saturating_sub(workers.len() * BLOCK_BYTES).max(engine.config.bin_cap_bytes / 2);
    let (chunker, results) = (Mutex::new((chunker, 0u32)), Mutex::new(Vec::new()));
    engine.share(workers, threads, |Worker { geometry, scratch, counters, .. }| {
        geometry.cursor = Cursor::default();
        geometry.assembly.forget();
        loop {
            let order = {
                let (chunker, claimed) = &mut *chunker.lock();
                let is_full = *claimed > SOURCE_BITS >> CHUNK_SHIFT || (*claimed > 0 && arena.used_bytes() >= cap);
                if is_full || engine.is_stopped() || !chunker.next_chunk(&mut geometry.pieces) {
                    return;
                }
                std::mem::replace(claimed, *claimed + 1)
            };
            if let Some(result) = geometry.chunk(&job, order, scratch, counters).transpose() {
                results.lock().push((order, result));
            }
        }
    });
    let mut results = results.into_inner();
    results.sort_unstable_by_key(|&(order, _)| order);
    results.into_iter().map(|(_, result)| result).collect()
}

impl GeometryWorker {
    fn chunk(
        &mut self,
        job: &Job,
        order: u32,
        scratch: &mut Scratch,
        counters: &mut Counters,
    ) -> Result<Option<Chunk>> {
        self.binner.clear();
        for i in 0..self.pieces.len() {
            let piece = self.pieces[i];
            self.assembly.assemble(job.draws, &piece, job.engine.config.fast_paths);
            counters.vertices += self.assembly.vertex_count as u64;
            counters.primitives += self.assembly.primitives as u64;
            if self.assembly.primitives > 0 {
                self.shade(job, &piece, scratch);
                // A routine that was stopped has left its vertices unwritten.
                job.engine.check()?;
                self.emit(job, &piece, order, counters)?;
            }
        }
        counters.binned += self.binner.count() as u64;
        self.binner.finish(job.arena, &mut self.cursor)
    }

    fn shade(&mut self, job: &Job, piece: &Piece, scratch: &mut Scratch) {
        let (record, state, shaded) =
            (&job.draws.records[piece.draw as usize], job.draws.state_of(piece.draw), &mut self.shaded);
        let room = self.assembly.vertex_count.next_multiple_of(LANES);
        shaded.words_each = state.pipeline().vertex_words();
        grow(&mut shaded.words, room * shaded.words_each);
        grow(&mut shaded.positions, room);
        grow(&mut shaded.point_sizes, room);
        let elements = record.elements;
        let inputs = VertexInputs {
            table: record.vertex_table.0,
            buffers: record.buffers,
            projection: state.projection,
            base_vertex: if elements.indices.is_some() { elements.vertex_offset as u32 } else { elements.first },
            base_instance: record.first_instance,
            draw_index: record.draw_index,
        };
        let batch = VertexBatch {
            inputs: &inputs,
            indices: self.assembly.vertices[..room].as_ptr(),
            vertices: shaded.words.as_mut_ptr(),
            positions: shaded.positions.as_mut_ptr(),
            point_sizes: shaded.point_sizes.as_mut_ptr(),
            count: self.assembly.vertex_count as u32,
            instance: record.first_instance.wrapping_add(piece.instance),
        };
        // SAFETY: every array has `room` entries, and the draw list keeps the table and the buffers alive.
        unsafe { state.vertex.run(&batch, scratch, &job.engine.stop) };
    }

    fn emit(&mut self, job: &Job, piece: &Piece, order: u32, counters: &mut Counters) -> Result<()> {
        let (state, assembly, shaded) = (job.draws.state_of(piece.draw), &self.assembly, &self.shaded);
        if state.fragment.is_none() {
            return Ok(());
        }
        let culler = Culler::new(state, job.samples);
        let mut sink = Sink {
            state,
            source: order << CHUNK_SHIFT | piece.draw,
            culler: &culler,
            arena: job.arena,
            cursor: &mut self.cursor,
            binner: &mut self.binner,
        };
        let corners = |primitive: usize| assembly.corners(primitive);
        match state.pipeline().topology.corners() {
            1 => (0..assembly.primitives).try_for_each(|i| expand::point(&mut sink, shaded, corners(i)[0])),
            2 => (0..assembly.primitives)
                .try_for_each(|i| expand::line(&mut sink, shaded, [corners(i)[0], corners(i)[1]])),
            _ => {
                let survivors = culler.survivors(assembly, shaded, job.engine.config.fast_paths, &mut self.survivors);
                sink.survivors(survivors, assembly, shaded, counters)
            }
        }
    }
}

/// Makes `items` at least `len` long. What it holds is left as it is.
#[inline]
fn grow<T: Clone + Default>(items: &mut Vec<T>, len: usize) {
    if items.len() < len {
        items.resize(len, T::default());
    }
}

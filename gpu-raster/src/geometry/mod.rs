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
mod line;
mod sink;
mod topology;

pub use bins::Chunk;
pub use chunker::Chunker;
pub use cull::{pixel_bounds, sample_reach};
pub use sink::{DRAW_BITS, MIRRORED, SOURCE_BITS};
pub use topology::Topology;

use crate::Engine;
use crate::arena::{Arena, BLOCK_BYTES, Cursor};
use crate::counters::Counters;
use crate::draws::DrawList;
use crate::executor::Worker;
use crate::pipeline::Shape;
use crate::tiles::Targets;
use assemble::Assembly;
use bins::Binner;
use chunker::Piece;
use cull::Survivor;
use gpu_core::Result;
use gpu_core::limits::LANES;
use gpu_shader::Scratch;
use gpu_shader::routine::vertex::{ClipDistances, Projection, Route, VertexBatch, VertexInputs};
use parking_lot::Mutex;
use sink::{CHUNK_SHIFT, Sink};
use smallvec::SmallVec;

/// The vertices of one piece, as the vertex routine leaves them. With an [`Assembly`], this is all that clipping,
/// culling and binning know of the stages before them.
#[derive(Default)]
struct Shaded {
    words: Vec<u32>,
    words_each: usize,
    positions: Vec<[f32; 4]>,
    /// These three hold something only for a pipeline that has a use for it.
    point_sizes: Vec<f32>,
    clip_distances: Vec<ClipDistances>,
    routes: Vec<Route>,
}

impl Shaded {
    #[inline]
    fn vertex(&self, index: u32) -> &[u32] {
        &self.words[index as usize * self.words_each..][..self.words_each]
    }
}

/// Where a shaded vertex is on the screen, in subpixels.
#[inline]
fn position(vertex: &[u32]) -> [i32; 2] {
    [vertex[0] as i32, vertex[1] as i32]
}

/// One thread's memory for chunks.
#[derive(Default)]
pub struct GeometryWorker {
    pieces: Vec<Piece>,
    assembly: Assembly,
    shaded: Shaded,
    projections: Vec<Projection>,
    survivors: Vec<Survivor>,
    /// How far the stipple pattern of the current strip has come.
    stippled_pixels: f64,
    binner: Binner,
    cursor: Cursor,
}

struct Job<'a> {
    engine: &'a Engine,
    draws: &'a DrawList,
    arena: &'a Arena,
    samples: u32,
    /// How many layers a primitive can choose from.
    layers: u32,
}

/// Bins chunks, in order, until there are no more or the arena has reached the cap. They live as long as its contents,
/// and come layer by layer.
pub fn bin(
    engine: &Engine,
    workers: &mut [Worker],
    arena: &Arena,
    chunker: &mut Chunker,
    targets: &Targets,
) -> Result<Vec<Chunk>> {
    let (samples, layers) = (targets.format.samples, if targets.has_views { 1 } else { targets.layers.len() as u32 });
    let (job, threads) = (Job { engine, draws: chunker.draws, arena, samples, layers }, chunker.estimated_chunks());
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
            match geometry.chunk(&job, order, scratch, counters) {
                Ok(chunks) if chunks.is_empty() => {}
                result => results.lock().push((order, result)),
            }
        }
    });
    let mut results = results.into_inner();
    results.sort_unstable_by_key(|&(order, _)| order);
    let mut chunks = Vec::with_capacity(results.len());
    results.into_iter().try_for_each(|(_, result)| result.map(|own| chunks.extend(own)))?;
    chunks.sort_by_key(|chunk| chunk.layer);
    Ok(chunks)
}

impl GeometryWorker {
    fn chunk(
        &mut self,
        job: &Job,
        order: u32,
        scratch: &mut Scratch,
        counters: &mut Counters,
    ) -> Result<SmallVec<[Chunk; 1]>> {
        self.binner.clear();
        self.stippled_pixels = 0.0;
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
        let ((record, state), shaded) = (job.draws.record(piece.draw), &mut self.shaded);
        let room = self.assembly.vertex_count.next_multiple_of(LANES);
        shaded.words_each = state.pipeline().vertex_words();
        grow(&mut shaded.words, room * shaded.words_each);
        grow(&mut shaded.positions, room);
        grow(&mut shaded.point_sizes, room);
        grow(&mut shaded.clip_distances, room);
        grow(&mut shaded.routes, room);
        let (elements, mut projections) = (record.elements, std::slice::from_ref(&state.projection));
        if record.viewports > 1 {
            let sides = record.side..record.side + u32::from(record.viewports);
            self.projections.clear();
            self.projections.extend(sides.map(|side| job.draws.state_of(side).projection));
            projections = &self.projections;
        }
        let inputs = VertexInputs {
            table: record.vertex_table.0,
            buffers: record.buffers,
            projections: projections.as_ptr(),
            viewports: projections.len() as u32,
            layers: job.layers,
            view: record.view.into(),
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
            clip_distances: shaded.clip_distances.as_mut_ptr(),
            routes: shaded.routes.as_mut_ptr(),
            records: std::ptr::null_mut(),
            count: self.assembly.vertex_count as u32,
            instance: record.first_instance.wrapping_add(piece.instance),
        };
        let (engine, pipeline) = (job.engine, state.pipeline());
        // SAFETY: every array has `room` entries, and the draw list keeps the table and the buffers alive.
        engine.shade(&pipeline.label, Some(&pipeline.vertex), scratch, |scratch| unsafe {
            state.vertex.run(&batch, scratch, &engine.stop)
        });
    }

    fn emit(&mut self, job: &Job, piece: &Piece, order: u32, counters: &mut Counters) -> Result<()> {
        let ((record, state), assembly, shaded) = (job.draws.record(piece.draw), &self.assembly, &self.shaded);
        let (pipeline, has_viewports) = (state.pipeline(), record.viewports > 1);
        if pipeline.state.rasterizer_discard || (state.fragment.is_none() && !has_viewports) {
            return Ok(());
        }
        let mut sink = Sink::new(job, order, record.side, &mut self.cursor, &mut self.binner);
        let (layered, routes) = (pipeline.picks_layer && job.layers > 1, &shaded.routes[..assembly.vertex_count]);
        sink.binner.set_layer(record.view.into());
        let shares_viewport = !has_viewports || routes.iter().all(|route| route.viewport == routes[0].viewport);
        if pipeline.shape == Shape::Triangles && shares_viewport {
            if has_viewports {
                sink.set_viewport(routes[0].viewport);
            }
            let survivors = sink.culler.survivors(assembly, shaded, job.engine.config.fast_paths, &mut self.survivors);
            return sink.survivors(survivors, assembly, shaded, layered, counters);
        }
        for primitive in 0..assembly.primitives as u32 {
            let corners = assembly.corners(primitive as usize);
            sink.primitive = assembly.first_primitive + primitive;
            if has_viewports {
                sink.set_viewport(routes[corners[0] as usize].viewport);
            }
            if layered {
                sink.binner.set_layer(routes[corners[0] as usize].layer.into());
            }
            if !pipeline.stipples_strips() || assembly.strip_heads.binary_search(&primitive).is_ok() {
                self.stippled_pixels = 0.0;
            }
            match (pipeline.topology.corners(), pipeline.shape) {
                (1, _) => expand::point(&mut sink, shaded, corners[0])?,
                (2, _) => expand::line(&mut sink, shaded, corners, &mut self.stippled_pixels)?,
                (_, Shape::Triangles) => clip::triangle(&mut sink, shaded, corners)?,
                _ => expand::outline(&mut sink, shaded, corners)?,
            }
        }
        Ok(())
    }
}

/// Makes `items` at least `len` long. What it holds is left as it is.
#[inline]
fn grow<T: Clone + Default>(items: &mut Vec<T>, len: usize) {
    if items.len() < len {
        items.resize(len, T::default());
    }
}

//! The front end: from draws to triangles that are sorted into tiles.
//!
//! A pass's primitives are cut into chunks, a big draw into many and many small ones into one. A worker takes a chunk,
//! shades each distinct vertex once, rejects what covers nothing, clips what it must, and bins the rest into the
//! chunk's own lists. Only the vertices of surviving triangles are kept.
//!
//! A chunk's size is bounded by what it may make, not by what it takes. Where a shader declares its most, as geometry and
//! mesh shaders do, that is a primitive's weight. Where it decides as it runs, it runs ahead in a `wave`.

mod assemble;
mod bins;
mod capture;
mod chunker;
mod clip;
mod cull;
mod expand;
mod line;
mod meshes;
mod order;
mod outlet;
mod patches;
mod sink;
mod strips;
mod tessellator;
mod topology;
mod wave;
mod work;

pub use bins::Chunk;
pub use capture::{CaptureLayout, write_captured};
pub use chunker::{CHUNK_PRIMITIVES, Chunker};
pub use cull::{pixel_bounds, sample_reach};
pub use meshes::PAYLOAD_WORD;
pub use sink::{DRAW_BITS, SOURCE_BITS};
pub use tessellator::Tessellator;
pub use topology::Topology;
pub use wave::Wave;

use crate::Engine;
use crate::arena::{Arena, BLOCK_BYTES, Cursor};
use crate::draws::DrawList;
use crate::executor::Worker;
use crate::tiles::Targets;
use assemble::Assembly;
use capture::Run;
use chunker::Piece;
use gpu_core::Result;
use gpu_core::memory::OVERREAD_BYTES;
use gpu_shader::Scratch;
use gpu_shader::routine::vertex::Projection;
use meshes::Meshes;
use outlet::Outlet;
use parking_lot::Mutex;
use patches::Patches;
use sink::CHUNK_SHIFT;
use smallvec::SmallVec;
use strips::Strips;
use work::{Shaded, Work};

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
    patches: Patches,
    strips: Strips,
    meshes: Meshes,
    outlet: Outlet,
}

pub struct Job<'a> {
    engine: &'a Engine,
    draws: &'a DrawList,
    arena: &'a Arena,
    samples: u32,
    /// How many layers a primitive can choose from.
    layers: u32,
}

/// Bins chunks, in order, until there are no more or the arena has reached the cap. They live as long as its contents,
/// and come layer by layer. With them comes what they have captured, in order.
pub fn bin(
    engine: &Engine,
    workers: &mut [Worker],
    arena: &Arena,
    chunker: &mut Chunker,
    wave: &mut Wave,
    targets: &Targets,
) -> Result<(Vec<Chunk>, Vec<Run>)> {
    let (samples, layers) = (targets.format.samples, if targets.has_views { 1 } else { targets.layers.len() as u32 });
    let job = Job { engine, draws: chunker.draws, arena, samples, layers };
    // Each thread may open another block for the chunk that it holds.
    let cap =
        engine.config.bin_cap_bytes.saturating_sub(workers.len() * BLOCK_BYTES).max(engine.config.bin_cap_bytes / 2);
    let is_over = |claimed: u32| {
        claimed > SOURCE_BITS >> CHUNK_SHIFT || (claimed > 0 && arena.used_bytes() >= cap) || engine.is_stopped()
    };
    for Worker { geometry, .. } in &mut *workers {
        geometry.outlet.cursor = Cursor::default();
        geometry.assembly.forget();
    }
    let (mut claimed, results) = (0, Mutex::new(Vec::new()));
    while !chunker.is_done() && !is_over(claimed) {
        if let Some(next) = chunker.begin_wave(wave) {
            wave.run(&job, workers, next)?;
        }
        let (threads, source) = (chunker.estimated_chunks(wave), Mutex::new((&mut *chunker, &mut claimed)));
        engine.share(workers, threads, |Worker { geometry, scratch, counters, .. }| {
            loop {
                let mut guard = source.lock();
                let (chunker, claimed) = &mut *guard;
                if is_over(**claimed) {
                    break;
                }
                let Some(stipple) = chunker.next_chunk(wave, &mut geometry.pieces) else { break };
                let order = std::mem::replace(*claimed, **claimed + 1);
                drop(guard);
                geometry.outlet.begin_chunk(order, stipple.start);
                match geometry.chunk(&job, wave, scratch) {
                    Ok((chunks, captured)) if chunks.is_empty() && captured.is_empty() => {}
                    result => results.lock().push((order, result)),
                }
                if stipple.runs_on {
                    source.lock().0.stippled_pixels = Some(geometry.outlet.stippled_pixels);
                    // The other workers have found no chunk and left, so the work is shared out anew.
                    break;
                }
            }
            counters.absorb(&mut geometry.outlet.counters);
        });
    }
    let mut results = results.into_inner();
    results.sort_unstable_by_key(|&(order, _)| order);
    let (mut chunks, mut captured) = (Vec::with_capacity(results.len()), Vec::new());
    for (_, result) in results {
        let (own, runs) = result?;
        chunks.extend(own);
        captured.extend(runs);
    }
    chunks.sort_by_key(|chunk| chunk.layer);
    Ok((chunks, captured))
}

impl GeometryWorker {
    fn chunk(&mut self, job: &Job, wave: &Wave, scratch: &mut Scratch) -> Result<(SmallVec<[Chunk; 1]>, Vec<Run>)> {
        let Self { pieces, assembly, shaded, projections, patches, strips, meshes, outlet } = self;
        for piece in &*pieces {
            let work = &mut Work::new(job, piece, projections, scratch);
            match work.pipeline.stages.as_deref() {
                Some(stages) if stages.mesh.is_some() => meshes.run(work, wave, outlet)?,
                Some(stages) if stages.tessellation.is_some() => patches.run(work, wave, shaded, strips, outlet)?,
                _ if !work.shade_vertices(assembly, shaded)? => {}
                Some(_) => strips.run(work, &shaded.records, assembly.whole_primitives(), outlet)?,
                None => outlet.take(work, assembly, shaded)?,
            }
        }
        outlet.counters.binned += outlet.binner.count() as u64;
        Ok((outlet.binner.finish(job.arena, &mut outlet.cursor)?, std::mem::take(&mut outlet.captor.runs)))
    }
}

/// Makes `items` at least `len` long, and pads them as a span is. What they hold is left as it is.
#[inline]
fn grow<T: Clone + Default>(items: &mut Vec<T>, len: usize) {
    let padded = len + OVERREAD_BYTES.div_ceil(size_of::<T>());
    if items.len() < padded {
        items.resize(padded, T::default());
    }
}

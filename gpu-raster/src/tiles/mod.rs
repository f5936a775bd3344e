//! The back end: one worker owns a tile at a time, so pixels need no lock.
//!
//! The worker brings the attachments into its tile buffer, reads each chunk's triangles in order, turns them into
//! quads, has the draw's routines test and shade those, and stores the attachments.

mod buffer;
mod coarse_depth;
mod coverage;
mod deferred;
mod painter;
mod quads;
mod targets;
mod worklist;

pub use coarse_depth::DepthOrder;
pub use targets::{Finish, Targets, slot};

use crate::Engine;
use crate::draws::DrawList;
use crate::executor::Worker;
use crate::geometry::Chunk;
use crate::rect::Rect;
use buffer::TileBuffer;
use deferred::Deferred;
use painter::Painter;
use quads::QuadList;
use targets::Visit;
use worklist::Worklist;

/// Up to this many tiles with nothing drawn in them are not worth another thread.
const SMALL_CLEAR: usize = 32;

/// One thread's memory for tiles.
#[derive(Default)]
pub struct TileWorker {
    buffer: TileBuffer,
    list: QuadList,
    deferred: Deferred,
    worklist: Worklist,
}

// SAFETY: the pointers in its lists are used up before a tile is finished.
unsafe impl Send for TileWorker {}

/// Draws the chunks, which are in the order of their layers, and leaves the attachments as `finish` asks.
pub fn draw(
    engine: &Engine,
    workers: &mut [Worker],
    targets: &Targets,
    draws: &DrawList,
    chunks: &[Chunk],
    finish: Finish,
) {
    let stages = draws.states.iter().filter_map(|state| state.fragment.as_ref());
    let (uses, writes) = stages.fold((0, 0), |(uses, writes), stage| (uses | stage.uses, writes | stage.writes));
    let grid = targets.area.tiles();
    let is_idle = targets.area.is_empty() || (targets.is_bare() && chunks.is_empty());
    let count = if is_idle { 0 } else { grid.area() * targets.layers.len() };
    workers.iter_mut().for_each(|worker| worker.tiles.deferred.forget_ids());
    engine.for_each(workers, count as u64, chunks.is_empty() && count <= SMALL_CLEAR, |worker, index| {
        let (layer, tile) = (targets.layers[index as usize / grid.area()], grid.point_at(index as usize % grid.area()));
        let Worker { tiles, scratch, counters, .. } = worker;
        let (start, mut worklist) = (engine.tile_costs.begin_tile(), std::mem::take(&mut tiles.worklist));
        let [first, end] = [layer, layer + 1].map(|layer| chunks.partition_point(|chunk| chunk.layer < layer));
        worklist.collect(&chunks[first..end], tile);
        let (uses, writes) = if worklist.triangles.is_empty() { (0, 0) } else { (uses, writes) };
        let visit = Visit { index: index as usize, layer, pixels: Rect::of_tile(tile), uses, writes, finish };
        targets.open(&visit, &mut tiles.buffer);
        // SAFETY: the chunks are borrowed, so their arena is as it was.
        unsafe { Painter::new(engine, draws, targets, &visit, tiles, scratch, counters).paint(&worklist.triangles) };
        tiles.worklist = worklist;
        targets.close(&visit, &mut tiles.buffer, scratch, engine.stop_flag());
        engine.tile_costs.end_tile(start, &targets.area, &visit.pixels);
    });
}

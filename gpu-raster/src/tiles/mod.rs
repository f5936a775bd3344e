//! The back end: one worker owns a tile at a time, so pixels need no lock.
//!
//! The worker brings the attachments into its tile buffer, reads each chunk's triangles in order, turns them into
//! quads, has the draw's routines test and shade those, and stores the attachments.

mod buffer;
mod coverage;
mod deferred;
mod painter;
mod quads;
mod targets;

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

/// Up to this many tiles with nothing drawn in them are not worth another thread.
const SMALL_CLEAR: usize = 32;

/// One thread's memory for tiles.
#[derive(Default)]
pub struct TileWorker {
    buffer: TileBuffer,
    list: QuadList,
    deferred: Deferred,
}

// SAFETY: the pointers in its lists are used up before a tile is finished.
unsafe impl Send for TileWorker {}

/// Draws the chunks, and leaves the attachments as `finish` asks.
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
    let count = if targets.area.is_empty() { 0 } else { grid.area() * targets.layers as usize };
    workers.iter_mut().for_each(|worker| worker.tiles.deferred.forget_ids());
    engine.for_each(workers, count as u64, chunks.is_empty() && count <= SMALL_CLEAR, |worker, index| {
        let (layer, tile) = (index as usize / grid.area(), grid.point_at(index as usize % grid.area()));
        let mut chunks = chunks.iter().filter(|chunk| layer == 0 && chunk.tiles.contains(tile));
        let first = chunks.find(|chunk| chunk.triangles_of(tile).next().is_some());
        let (uses, writes) = if first.is_some() { (uses, writes) } else { (0, 0) };
        let visit =
            Visit { index: index as usize, layer: layer as u32, pixels: Rect::of_tile(tile), uses, writes, finish };
        let Worker { tiles, scratch, counters, .. } = worker;
        targets.open(&visit, &mut tiles.buffer);
        if first.is_some() {
            Painter::new(engine, draws, &targets.format, tile, tiles, scratch, counters)
                .paint(first.into_iter().chain(chunks));
        }
        targets.close(&visit, &mut tiles.buffer, scratch, &engine.stop);
    });
}

//! One thread's turn at one tile.

use super::near_first::NearFirst;
use super::overwritten::overwritten;
use super::painter::{Canvas, Painter, Scene};
use super::worklist::Worklist;
use crate::bins::Bins;
use crate::bins::place::Place;
use crate::counters::Counters;
use crate::targets::Visit;
use gpu_shader::Scratch;

/// One thread's memory for tiles.
#[derive(Default)]
pub struct TileWorker {
    canvas: Canvas,
    worklist: Worklist,
    near_first: NearFirst,
}

// SAFETY: the pointers in its lists are used up before a tile is finished.
unsafe impl Send for TileWorker {}

impl TileWorker {
    pub fn begin_job(&mut self) {
        self.canvas.deferred.forget_ids();
    }

    /// Whether the bins have nothing for a tile.
    pub fn finds_nothing(&mut self, bins: &[Bins], place: Place) -> bool {
        self.worklist.is_empty(bins, place)
    }

    /// Loads a tile, draws what the bins have for it, and stores it.
    ///
    /// # Safety
    /// The arena of the bins is as they left it. The attachments are alive, and nothing else uses this tile of them.
    pub unsafe fn visit(
        &mut self,
        scene @ (context, targets, draws): Scene,
        (bins, place): (&[Bins], Place),
        mut visit: Visit,
        scratch: &mut Scratch,
        counters: &mut Counters,
    ) {
        // SAFETY: the arena holds the triangles.
        let triangles = unsafe { self.worklist.collect(bins, place) };
        if triangles.is_empty() {
            visit.uses = 0;
            visit.writes = 0;
        }
        // SAFETY: the arena holds their vertices too.
        visit.overwritten = unsafe { overwritten(targets, draws, triangles, &visit.pixels) };
        targets.open(&visit, &mut self.canvas.buffer);
        if !triangles.is_empty() {
            // SAFETY: the arena holds their vertices too.
            unsafe {
                let clusters = self.near_first.sort(draws, triangles);
                Painter::new(scene, &visit, &mut self.canvas, scratch, counters).paint(triangles, clusters);
            }
        }
        targets.close(&visit, &mut self.canvas.buffer, scratch, context.stop_flag());
    }
}

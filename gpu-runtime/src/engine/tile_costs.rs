//! Times each tile, for those who want to see where a frame goes.

use gpu_core::vk;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// One worker's turn at one tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TileCost {
    /// The pixels of the whole pass.
    pub render_area: vk::Rect2D,
    /// The pixels of the tile.
    pub pixels: vk::Rect2D,
    /// How long loading, drawing and storing it took.
    pub time: Duration,
}

/// Collects [`TileCost`]s while it is on.
#[derive(Default)]
pub struct TileCosts {
    is_on: AtomicBool,
    costs: Mutex<Vec<TileCost>>,
}

impl TileCosts {
    /// Turns it on.
    pub fn start(&self) {
        self.is_on.store(true, Ordering::Relaxed);
    }

    /// Turns it off, and gives what it has collected.
    pub fn finish(&self) -> Vec<TileCost> {
        self.is_on.store(false, Ordering::Relaxed);
        std::mem::take(&mut self.costs.lock())
    }

    pub(crate) fn begin_tile(&self) -> Option<Instant> {
        self.is_on.load(Ordering::Relaxed).then(Instant::now)
    }

    pub(crate) fn end_tile(&self, start: Option<Instant>, render_area: vk::Rect2D, pixels: vk::Rect2D) {
        if let Some(time) = start.map(|start| start.elapsed()) {
            self.costs.lock().push(TileCost { render_area, pixels, time });
        }
    }
}

//! What `TILEPIPE_DEBUG=counters` prints for each pass.

use std::fmt::{Display, Formatter, Result};
use std::time::Duration;

/// What was done for one pass.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "the line that is printed names them")]
pub struct Counters {
    pub draws: u64,
    pub vertices: u64,
    pub primitives: u64,
    pub clipped: u64,
    pub binned: u64,
    pub hidden: u64,
    pub tested_quads: u64,
    pub shaded_quads: u64,
    pub rounds: u64,
    pub tiles: u64,
    pub peak_bin_bytes: usize,
    pub geometry_time: Duration,
    pub tile_time: Duration,
}

impl Counters {
    /// Moves a worker's counts into these.
    pub fn absorb(&mut self, worker: &mut Self) {
        let worker = std::mem::take(worker);
        self.vertices += worker.vertices;
        self.primitives += worker.primitives;
        self.clipped += worker.clipped;
        self.binned += worker.binned;
        self.hidden += worker.hidden;
        self.tested_quads += worker.tested_quads;
        self.shaded_quads += worker.shaded_quads;
    }
}

impl Display for Counters {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Self { draws, vertices, primitives, clipped, binned, hidden, tested_quads, shaded_quads, rounds, .. } =
            self;
        write!(f, "{draws} draws, {vertices} vertices, {primitives} primitives, {clipped} clipped, {binned} binned, ")?;
        write!(
            f,
            "{hidden} hidden in a tile, {tested_quads} quads only tested, {shaded_quads} sent to shaders, {rounds} rounds, "
        )?;
        write!(
            f,
            "{} tiles visited, {} KiB of bins, geometry {:.2?}, tiles {:.2?}",
            self.tiles,
            self.peak_bin_bytes >> 10,
            self.geometry_time,
            self.tile_time
        )
    }
}

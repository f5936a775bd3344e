//! One thread's memory for drawing.

use crate::geometry::worker::GeometryWorker;
use crate::tiles::TileWorker;
use gpu_shader::Scratch;

/// What a thread keeps from job to job.
#[derive(Default)]
pub struct Worker {
    /// For calls of routines.
    pub scratch: Scratch,
    pub(crate) geometry: GeometryWorker,
    pub(crate) tiles: TileWorker,
}

impl Worker {
    /// Forgets all that it has learned of the memory of another job.
    pub fn begin_job(&mut self) {
        self.scratch.begin_job();
        self.geometry.begin_job();
        self.tiles.begin_job();
    }
}

//! One thread's memory, kept from task to task.

use crate::rays::RayWorker;
use crate::schedule;
use gpu_core::memory::Allocation;

#[derive(Default)]
pub struct Worker {
    /// Its `scratch` serves all routines.
    pub raster: gpu_raster::Worker,
    pub rays: RayWorker,
    pub workgroup_memory: Option<Allocation>,
}

impl schedule::Worker for Worker {
    fn begin_task(&mut self) {
        self.raster.begin_job();
        self.rays.begin_job();
    }
}

//! The kinds of work that go on while the queue's thread turns to later commands.

use super::dispatch::Workgroups;
use super::transfer::Transfer;
use super::worker::Worker;
use crate::engine::Engine;
use crate::schedule::{self, Pace, Scheduler};
use gpu_core::footprint::Footprint;
use gpu_raster::{Counters, Crew, Painting};
use parking_lot::Mutex;

/// The painting of one round.
pub struct Tiles {
    pub painting: Painting,
    /// It is none unless they are printed.
    pub counters: Option<Mutex<Counters>>,
}

#[expect(clippy::large_enum_variant, reason = "a box would cost each small job an allocation")]
pub enum Job {
    Tiles(Tiles),
    Workgroups(Workgroups),
    Transfer(Transfer),
}

impl schedule::Job for Job {
    type Worker = Worker;

    fn items(&self) -> u64 {
        match self {
            Self::Tiles(tiles) => tiles.painting.tile_count() as u64,
            Self::Workgroups(workgroups) => workgroups.claims(),
            Self::Transfer(transfer) => transfer.bands(),
        }
    }

    fn footprint(&self, engine: &Engine) -> Footprint {
        match self {
            Self::Tiles(tiles) => tiles.painting.footprint(engine.directory()),
            Self::Workgroups(workgroups) => workgroups.footprint(engine),
            Self::Transfer(transfer) => transfer.footprint(),
        }
    }

    unsafe fn run(&self, engine: &Engine, worker: &mut Worker, item: u64) {
        // SAFETY: the scheduler keeps conflicting jobs apart, and gives each item to one thread.
        unsafe {
            match self {
                Self::Tiles(Tiles { painting, counters: total }) => {
                    let start = engine.tile_costs.begin_tile();
                    let mut counters = Counters::default();
                    let pixels = painting.paint(&engine.context, &mut worker.raster, item as usize, &mut counters);
                    total.as_ref().inspect(|total| total.lock().absorb(&mut counters));
                    engine.tile_costs.end_tile(start, painting.targets().render_area(), pixels);
                }
                Self::Workgroups(workgroups) => workgroups.run(engine, worker, item),
                Self::Transfer(transfer) => transfer.run(engine, &mut worker.raster.scratch, item),
            }
        }
    }
}

impl Crew for Scheduler<Job> {
    type Worker = gpu_raster::Worker;

    fn threads(&self) -> usize {
        Scheduler::threads(self)
    }

    fn share(&mut self, seats: usize, step: &(dyn Fn(&mut gpu_raster::Worker, usize) -> bool + Sync)) {
        self.run(seats as u64, Pace::Shared, &|worker, seat| step(&mut worker.raster, seat as usize));
    }
}

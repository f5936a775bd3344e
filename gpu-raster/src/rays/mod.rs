//! Launches of ray-tracing pipelines.
//!
//! A worker takes a block of the launch, and runs its batches until each is suspended. It then serves all their rays
//! together, so that hits can be sorted by shader and run in full batches. Blocks do not depend on the threads.

mod blocks;
mod pipeline;
mod records;
mod table;
mod trace;
mod waves;

pub use gpu_ray::flags as ray_flags;
pub use gpu_shader::routine::rays::MAX_ATTRIBUTE_BYTES;
pub use pipeline::{Group, HitGroup, RayPipeline};
pub use table::{BindingTable, HANDLE_BYTES, TableRegion};
pub(crate) use waves::RayWorker;

use crate::arena::Cursor;
use crate::table::Table;
use crate::{Bindings, Engine, Executor, trace as profile};
use blocks::Blocks;
use gpu_core::{Error, Result};
use gpu_ray::Scenes;
use gpu_shader::Stage;
use gpu_shader::ir::LANES;
use gpu_shader::routine::rays::RayRoutine;
use gpu_shader::routine::resources::TextureClasses;
use std::sync::{Arc, OnceLock};
use table::Entries;

/// How deep traces nest. A ray of the ray generation shader has depth one.
pub const MAX_RECURSION_DEPTH: u32 = 31;
/// How deep callable shaders nest.
pub const MAX_CALL_DEPTH: u32 = 32;
/// The invocations of one launch.
pub const MAX_INVOCATIONS: u32 = 1 << 30;

type Resources = (Table, TextureClasses);

/// What all workers of a launch share.
struct Launch<'a> {
    engine: &'a Engine,
    pipeline: &'a RayPipeline,
    entries: Entries<'a>,
    scenes: Scenes<'a>,
    size: [u32; 3],
    /// The most batches that are suspended together at one depth.
    wave: usize,
    /// For each shader, its resources, and its routine once a ray has reached it.
    shaders: Vec<(Resources, OnceLock<Arc<RayRoutine>>)>,
    failure: OnceLock<Error>,
}

impl Launch<'_> {
    /// Compiles a shader if no ray has reached it yet, and gives its table.
    fn prepare(&self, shader: u32) -> Result<Table> {
        let ((table, classes), routine) = &self.shaders[shader as usize];
        if routine.get().is_none() {
            _ = routine.set(self.pipeline.routine(self.engine, shader, classes.clone(), self.size)?);
        }
        Ok(*table)
    }

    fn routine(&self, shader: u32) -> &RayRoutine {
        self.shaders[shader as usize].1.get().expect("a shader is prepared when its batch is seated")
    }

    fn is_over(&self) -> bool {
        self.engine.is_stopped() || self.failure.get().is_some()
    }
}

/// Refuses more than [`MAX_INVOCATIONS`].
pub fn check_launch_size(size: [u32; 3]) -> Result<()> {
    if size.iter().map(|&side| u128::from(side)).product::<u128>() > MAX_INVOCATIONS.into() {
        return Err(Error::Invalid(format!("a launch of {size:?} invocations; the limit is {MAX_INVOCATIONS}")));
    }
    Ok(())
}

impl Executor {
    /// Runs the ray generation shader that `table` names for each point of `size`.
    ///
    /// # Safety
    /// See [`Executor`]. Work is marked as running in the directory.
    pub unsafe fn trace_rays(
        &mut self,
        pipeline: &RayPipeline,
        bindings: &impl Bindings,
        table: &BindingTable,
        size: [u32; 3],
    ) -> Result<()> {
        check_launch_size(size)?;
        let _span = profile::named("rays", || format!("launch of {}, {size:?}", pipeline.label).into());
        let directory = self.engine.directory();
        // SAFETY: the caller has marked its work as running.
        let (entries, scenes) =
            unsafe { (Entries::new(directory, pipeline, table), Scenes::new(directory, self.engine.stop_flag())) };
        let Some(first) = entries.general(Stage::RayGeneration, 0) else { return Ok(()) };
        self.arena.reset();
        let (engine, mut cursor) = (&*self.engine, Cursor::default());
        let tables = pipeline
            .shaders
            .iter()
            .map(|shader| Table::with_classes(engine, Some(shader), bindings, &self.arena, &mut cursor));
        let shaders = tables.map(|table| Ok((table?, OnceLock::new()))).collect::<Result<_>>()?;
        let wave = if engine.config.fast_paths { pipeline.wave } else { 1 };
        let launch = Launch { engine, pipeline, entries, scenes, size, wave, shaders, failure: OnceLock::new() };
        let (blocks, shader) = (Blocks::new(size, wave * LANES), &pipeline.shaders[first.shader as usize]);
        engine.for_each(&mut self.workers, blocks.count(), false, |worker, block| {
            engine.shade(&pipeline.label, Some(shader), &mut worker.scratch, |scratch| {
                if let Err(error) = worker.rays.run_block(&launch, &scratch.pulse, first, blocks.points(block)) {
                    _ = launch.failure.set(error);
                }
            });
        });
        directory.caches.drop_written(|_| false);
        launch.failure.into_inner().map_or(engine.check(), Err)
    }
}

//! The engine itself.

use super::config::Config;
use super::pool::{self, Pool};
use super::supervision::Supervision;
use super::tile_costs::TileCosts;
use super::trace;
use super::watchdog::Watchdog;
use gpu_core::Result;
use gpu_core::directory::Directory;
use gpu_shader::context::Context;
use gpu_shader::environment::Environment;
use gpu_shader::{Options, Style};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// One device's engine. Its threads end with it.
pub struct Engine {
    /// The time that each tile takes, while that is asked for.
    pub tile_costs: TileCosts,
    pub(crate) config: Config,
    pub(crate) context: Context,
    pub(crate) watchdog: Arc<Watchdog>,
    pub(crate) pool: Pool,
}

impl Engine {
    /// An engine whose shaders reach the resources of `directory`. It starts no thread.
    pub fn new(mut config: Config, directory: Arc<Directory>) -> Arc<Self> {
        config.threads = config.threads.max(1);
        let Config { backend, fast_paths: optimize, keeps_to_avx2, print_ir, print_code, perf_map, .. } = config;
        let style = Style { optimize, keeps_to_avx2, print_ir, print_code, perf_map };
        let options = Options { backend, style, pipeline: None, library: Arc::default() };
        let environment = Environment::new(directory);
        let watchdog = Watchdog::new(config.timeout, environment.stop.clone());
        let mut context =
            Context::new(options, environment, config.warm_up_lists, Arc::new(Supervision(watchdog.clone())));
        context.unrestricted_depth = config.unrestricted_depth;
        let pool = Pool::new(config.threads - 1, config.owner);
        Arc::new(Self { tile_costs: TileCosts::default(), config, context, watchdog, pool })
    }

    /// The resources that its shaders reach.
    pub fn directory(&self) -> &Arc<Directory> {
        self.context.directory()
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Readies the calling thread, which is new, to run this engine's work.
    pub fn adopt_this_thread(&self) {
        pool::adopt_this_thread(self.config.owner);
    }

    /// Makes running shaders return, and all later work fail.
    pub fn stop(&self) {
        self.context.stop_flag().store(true, Relaxed);
    }

    /// Fails once the engine is stopped, with the watchdog's reason if it has one.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.context.check()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.watchdog.close();
    }
}

/// Acceleration structures are also built on a program's own threads, so they use the pool without a scheduler.
impl gpu_ray::Threads for Engine {
    fn share(&self, count: usize, work: &(dyn Fn() + Sync)) {
        let helpers = count.min(self.config.threads).saturating_sub(1);
        let Some(pool) = (helpers > 0).then(|| self.pool.get()).flatten() else { return work() };
        let phase = trace::phase();
        pool.in_place_scope(|scope| {
            for _ in 0..helpers {
                scope.spawn(|_| {
                    let _span = trace::span(phase);
                    work();
                });
            }
            work();
        });
    }

    fn is_plain(&self) -> bool {
        !self.config.fast_paths
    }
}

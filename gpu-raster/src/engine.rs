//! What the executors of one device share: the settings, the pool and the compiled routines.

use crate::cache::Routines;
use crate::{Config, TileCosts};
use gpu_core::image::BlockWriters;
use gpu_core::{Error, Result};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

/// One device's engine. Its threads start with the first job that is worth sharing, and end with it.
pub struct Engine {
    /// The time that each tile takes, while that is asked for.
    pub tile_costs: TileCosts,
    /// The views through which the blocks of compressed images can change.
    pub block_writers: BlockWriters,
    pub(crate) config: Config,
    pub(crate) routines: Routines,
    pub(crate) stop: AtomicBool,
    /// `None` inside where the system gave no threads: the caller then does all the work.
    pool: OnceLock<Option<ThreadPool>>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Engine {
    /// Starts no thread.
    pub fn new(mut config: Config) -> Arc<Self> {
        config.threads = config.threads.max(1);
        let (tile_costs, block_writers, routines, stop, pool, threads) = Default::default();
        Arc::new(Self { tile_costs, block_writers, config, routines, stop, pool, threads })
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Makes running shaders return, and all later work fail with [`Error::DeviceLost`].
    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_stopped() { Err(Error::DeviceLost("its work was stopped".into())) } else { Ok(()) }
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let spawn = |thread: rayon::ThreadBuilder| {
            let builder = std::thread::Builder::new().name(format!("tilepipe-{}", thread.index() + 1));
            self.threads.lock().push(builder.spawn(|| thread.run())?);
            Ok(())
        };
        let builder =
            || ThreadPoolBuilder::new().num_threads(self.config.threads - 1).start_handler(|_| reset_float_mode());
        self.pool.get_or_init(|| builder().spawn_handler(spawn).build().ok()).as_ref()
    }

    /// Runs `work` on this thread and on up to `threads - 1` others, each with a worker of its own.
    /// `work` takes jobs from a shared source until there are none, so it does not matter how many threads come.
    pub(crate) fn share<W: Send>(&self, workers: &mut [W], threads: usize, work: impl Fn(&mut W) + Sync) {
        let count = threads.clamp(1, workers.len());
        let (own, others) = workers[..count].split_first_mut().expect("there is a worker");
        match (!others.is_empty()).then(|| self.pool()).flatten() {
            None => work(own),
            Some(pool) => pool.in_place_scope(|scope| {
                others.iter_mut().for_each(|worker| scope.spawn(|_| work(worker)));
                work(own);
            }),
        }
    }

    /// Runs jobs 0 to `count - 1`, which are claimed in order. A small job stays on this thread: waking costs more.
    pub(crate) fn for_each<W: Send>(
        &self,
        workers: &mut [W],
        count: u64,
        is_small: bool,
        job: impl Fn(&mut W, u64) + Sync,
    ) {
        let next = AtomicU64::new(0);
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count && !self.is_stopped());
        let threads = if is_small { 1 } else { count.try_into().unwrap_or(usize::MAX) };
        self.share(workers, threads, |worker| std::iter::from_fn(claim).for_each(|index| job(worker, index)));
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        drop(self.pool.take());
        self.threads.get_mut().drain(..).for_each(|thread| _ = thread.join());
    }
}

/// Gives this thread the default floating-point control word. A new thread inherits its parent's, which the
/// application may have changed.
pub fn reset_float_mode() {
    // SAFETY: these are the values that Rust assumes.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("ldmxcsr [{}]", in(reg) &0x1f80u32, options(nostack, readonly));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("msr fpcr, xzr", options(nostack, nomem));
    }
}

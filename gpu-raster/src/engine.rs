//! What the executors of one device share: the settings, the pool and the compiled routines.

use crate::cache::Routines;
use crate::watchdog::Watchdog;
use crate::{Config, Label, TileCosts, threads, trace};
use gpu_core::directory::Directory;
use gpu_core::owner::Owner;
use gpu_core::{Error, Result, float_mode};
use gpu_shader::environment::Environment;
use gpu_shader::{Library, Options, Scratch, Shader, Style};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

const WORKER_STACK_BYTES: usize = 2 << 20;

/// One device's engine. Its threads start with the first job that is worth sharing, and end with it.
pub struct Engine {
    /// The time that each tile takes, while that is asked for.
    pub tile_costs: TileCosts,
    pub(crate) config: Config,
    pub(crate) routines: Routines,
    pub(crate) environment: Environment,
    library: Arc<Library>,
    pub(crate) watchdog: Arc<Watchdog>,
    /// `None` inside where the system gave no threads: the caller then does all the work.
    pool: OnceLock<Option<ThreadPool>>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

fn begin_work(owner: Option<Owner>) {
    float_mode::reset();
    owner.into_iter().for_each(Owner::adopt_this_thread);
}

impl Engine {
    /// An engine whose shaders reach the resources of `directory`. It starts no thread.
    pub fn new(mut config: Config, directory: Arc<Directory>) -> Arc<Self> {
        config.threads = config.threads.max(1);
        let environment = Environment::new(directory);
        Arc::new(Self {
            tile_costs: TileCosts::default(),
            routines: Routines::default(),
            watchdog: Watchdog::new(config.timeout, environment.stop.clone()),
            config,
            environment,
            library: Arc::default(),
            pool: OnceLock::new(),
            threads: Mutex::default(),
        })
    }

    /// The resources that its shaders reach.
    pub fn directory(&self) -> &Arc<Directory> {
        &self.environment.directory
    }

    pub(crate) fn shader_options(&self) -> Options {
        let Config { backend, fast_paths: optimize, print_ir, print_code, perf_map, .. } = self.config;
        let style = Style { optimize, print_ir, print_code, perf_map };
        Options { backend, style, pipeline: None, library: self.library.clone() }
    }

    /// The flag that makes running shaders return.
    pub(crate) fn stop_flag(&self) -> &AtomicBool {
        &self.environment.stop
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Readies the calling thread, which is new, to run this engine's work.
    pub fn adopt_this_thread(&self) {
        begin_work(self.config.owner);
    }

    /// Makes running shaders return, and all later work fail with [`Error::DeviceLost`].
    pub fn stop(&self) {
        self.stop_flag().store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop_flag().load(Ordering::Relaxed)
    }

    /// Fails once the engine is stopped, with the watchdog's reason if it has one.
    pub fn check(&self) -> Result<()> {
        let cause = || self.watchdog.verdict().unwrap_or_else(|| "its work was stopped".into());
        if self.is_stopped() { Err(Error::DeviceLost(cause())) } else { Ok(()) }
    }

    /// Makes one call of a routine that holds `shader`, under the watchdog and the profiler.
    #[inline(always)]
    pub(crate) fn shade(
        &self,
        pipeline: &Label,
        shader: Option<&Shader>,
        scratch: &mut Scratch,
        call: impl FnOnce(&mut Scratch),
    ) {
        let (start, watched) = (trace::is_on().then(trace::now), shader.filter(|shader| shader.has_loops()));
        if watched.is_some() {
            self.watchdog.enter(&scratch.pulse);
        }
        call(scratch);
        if let Some(shader) = watched {
            self.watchdog.leave(&scratch.pulse, || format!("the {shader} of {pipeline}"));
        }
        if let Some(start) = start {
            trace::charge(pipeline, start);
        }
    }

    fn pool(&self) -> Option<&ThreadPool> {
        self.pool.get_or_init(|| self.start_pool()).as_ref()
    }

    fn start_pool(&self) -> Option<ThreadPool> {
        let owner = self.config.owner;
        let spawn = |thread: rayon::ThreadBuilder| {
            let name = format!("tilepipe-{}", thread.index() + 1);
            let started = threads::spawn(&name, WORKER_STACK_BYTES, move || {
                begin_work(owner);
                thread.run();
            });
            self.threads.lock().push(started.map_err(std::io::Error::other)?);
            Ok(())
        };
        let pool = ThreadPoolBuilder::new().num_threads(self.config.threads - 1).spawn_handler(spawn).build();
        if pool.is_err() {
            // Those that did start are ending, and keep their stacks until they are joined.
            self.threads.lock().drain(..).for_each(|thread| _ = thread.join());
        }
        pool.ok()
    }

    /// Runs `own` on this thread and `other` on the pool, if there is one.
    pub(crate) fn join<A, B: Send>(&self, own: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
        let Some(pool) = (self.config.threads > 1).then(|| self.pool()).flatten() else { return (own(), other()) };
        let mut second = None;
        let first = pool.in_place_scope(|scope| {
            scope.spawn(|_| second = Some(other()));
            own()
        });
        (first, second.expect("a scope waits for its jobs"))
    }

    /// Runs `work` on this thread and on up to `threads - 1` others, each with a worker of its own.
    /// `work` takes jobs from a shared source until there are none, so it does not matter how many threads come.
    pub(crate) fn share<W: Send>(&self, workers: &mut [W], threads: usize, work: impl Fn(&mut W) + Sync) {
        let count = threads.clamp(1, workers.len());
        let (own, others) = workers[..count].split_first_mut().expect("there is a worker");
        match (!others.is_empty()).then(|| self.pool()).flatten() {
            None => work(own),
            Some(pool) => pool.in_place_scope(|scope| {
                let (phase, work) = (trace::phase(), &work);
                for worker in others {
                    scope.spawn(move |_| {
                        let _span = trace::span(phase);
                        work(worker);
                    });
                }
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
        self.watchdog.close();
        self.threads.get_mut().drain(..).for_each(|thread| _ = thread.join());
    }
}

//! The threads that help the queues. They start with the first job that is worth sharing.

use gpu_core::float_mode;
use gpu_core::os::threads;
use gpu_core::owner::Owner;
use parking_lot::Mutex;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};
use std::sync::OnceLock;
use std::thread::JoinHandle;

const STACK_BYTES: usize = 2 << 20;

/// Readies the calling thread, which is new, to work for a device.
pub fn adopt_this_thread(owner: Option<Owner>) {
    float_mode::reset();
    owner.into_iter().for_each(Owner::adopt_this_thread);
}

/// Dropping it joins its threads.
pub struct Pool {
    helpers: usize,
    owner: Option<Owner>,
    /// `None` inside where the system gave no threads: the queues then do all the work.
    started: OnceLock<Option<ThreadPool>>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Pool {
    pub fn new(helpers: usize, owner: Option<Owner>) -> Self {
        Self { helpers, owner, started: OnceLock::new(), threads: Mutex::default() }
    }

    /// The threads, if there are any.
    pub fn get(&self) -> Option<&ThreadPool> {
        self.started.get_or_init(|| (self.helpers > 0).then(|| self.start()).flatten()).as_ref()
    }

    fn start(&self) -> Option<ThreadPool> {
        let owner = self.owner;
        let spawn = |thread: ThreadBuilder| {
            let name = format!("tilepipe-{}", thread.index() + 1);
            let started = threads::spawn(&name, STACK_BYTES, threads::Start::Elsewhere, move || {
                adopt_this_thread(owner);
                thread.run();
            });
            self.threads.lock().push(started.map_err(std::io::Error::other)?);
            Ok(())
        };
        let pool = ThreadPoolBuilder::new().num_threads(self.helpers).spawn_handler(spawn).build();
        if pool.is_err() {
            // Those that did start are ending, and keep their stacks until they are joined.
            self.join();
        }
        pool.ok()
    }

    fn join(&self) {
        self.threads.lock().drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        drop(self.started.take());
        self.join();
    }
}

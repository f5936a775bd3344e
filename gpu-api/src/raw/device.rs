//! The device: the engine, its queue, and all that the host signals or waits for.

use super::query::{Query, write_results};
use super::queue::Queue;
use super::{Config, Directory, Fence, QueryPool, Semaphore, Submission, invalid};
use gpu_core::{Result, vk};
use gpu_raster::Engine;
use std::sync::Arc;
use std::time::Duration;

/// A software GPU with one queue. Dropping it abandons unfinished work and joins its threads.
pub struct Device {
    pub(super) queue: Arc<Queue>,
}

impl Device {
    /// A device. It starts no thread before its first work.
    pub fn new(config: Config) -> Result<Self> {
        Ok(Self { queue: Queue::new(Engine::new(config, Directory::new()?)) })
    }

    /// Where its buffers and views are entered.
    pub fn directory(&self) -> &Arc<Directory> {
        self.queue.engine.directory()
    }

    /// Queues a batch.
    ///
    /// # Safety
    /// All that the batch names, directly or through commands, sets, views and bound memory, has stayed in place since
    /// it was named. It stays so, with the host changing none of it and touching no memory that the batch writes, until
    /// the batch has signalled, a wait has reported the device lost, or the device is dropped.
    pub unsafe fn submit(&self, submission: Submission) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue.submit(submission) }
    }

    /// Sleeps until `is_done`, and says whether that came before the timeout.
    ///
    /// `is_done` is asked again after each batch and each signal, under a lock: it must not call the device.
    pub fn wait_until(&self, timeout: Duration, is_done: impl FnMut() -> bool) -> Result<bool> {
        self.queue.wait_until(timeout, is_done)
    }

    /// The timer of tiles.
    pub fn tile_costs(&self) -> &gpu_raster::TileCosts {
        &self.queue.engine.tile_costs
    }

    /// Sleeps until all submitted work is done.
    pub fn wait_idle(&self) -> Result<()> {
        self.queue.wait_idle()
    }

    /// Raises a fence or an event from the host.
    pub fn signal(&self, flag: &Fence) {
        self.queue.signal(|| flag.signal());
    }

    /// Signals a semaphore from the host.
    pub fn signal_semaphore(&self, semaphore: &Semaphore, value: u64) {
        self.queue.signal(|| semaphore.signal(value));
    }

    /// Gives the device up, with one message on stderr, for a failure that no call can return.
    pub fn lose(&self, cause: String) {
        self.queue.lose(cause);
    }

    /// Writes the results of `queries` to `out`, `stride` bytes apart, and says whether all were available.
    pub fn query_results(
        &self,
        pool: &QueryPool,
        queries: std::ops::Range<u32>,
        out: &mut [u8],
        stride: u64,
        flags: vk::QueryResultFlags,
    ) -> Result<bool> {
        let count = queries.len() as u32;
        let (queries, size) = (pool.range(queries.start, count)?, pool.results_size(count, stride, flags));
        if size > out.len() as u64 {
            return invalid(format!("{size} bytes of query results do not fit in {}", out.len()));
        }
        let timeout = if flags.contains(vk::QueryResultFlags::WAIT) { Duration::MAX } else { Duration::ZERO };
        self.wait_until(timeout, || queries.clone().all(Query::is_available))?;
        Ok(write_results(queries, out, stride, flags))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.queue.close();
    }
}

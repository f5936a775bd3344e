//! The device: the engine, its queues, and all that the host signals or waits for.

use crate::engine::{Config, Engine, TileCosts};
use crate::fallible::invalid;
use crate::monitor::{Monitor, QueueFamily, State, check_for_threads};
use crate::query::{Query, QueryPool, write_results};
use crate::queue::Queue;
use crate::structure::StructureCommand;
use crate::sync::{Fence, Semaphore};
use gpu_core::directory::Directory;
use gpu_core::memory::Allocation;
use gpu_core::{Result, vk};
use gpu_ray::{Property, Structure};
use std::sync::Arc;
use std::time::Duration;

/// A software GPU with a queue of each family. Dropping it abandons unfinished work and joins its threads.
pub struct Device {
    monitor: Arc<Monitor>,
    queues: [Arc<Queue>; QueueFamily::ALL.len()],
}

impl Device {
    /// A device. It starts no thread before its first work.
    pub fn new(config: Config) -> Result<Self> {
        let monitor = Monitor::new(Engine::new(config, Directory::new()?));
        Ok(Self { queues: QueueFamily::ALL.map(|family| Queue::new(family, monitor.clone())), monitor })
    }

    /// Where its buffers and views are entered.
    pub fn directory(&self) -> &Arc<Directory> {
        self.monitor.engine.directory()
    }

    /// Its queue of one family.
    pub fn queue(&self, family: QueueFamily) -> &Arc<Queue> {
        &self.queues[family as usize]
    }

    /// Sleeps until `is_done`, and says whether that came before the timeout.
    ///
    /// `is_done` is asked again after each batch and each signal, under a lock: it must not call the device.
    pub fn wait_until(&self, timeout: Duration, mut is_done: impl FnMut() -> bool) -> Result<bool> {
        self.monitor.wait_until(timeout, |_| is_done())
    }

    /// The timer of tiles.
    pub fn tile_costs(&self) -> &TileCosts {
        &self.monitor.engine.tile_costs
    }

    /// Sleeps until all submitted work is done.
    pub fn wait_idle(&self) -> Result<()> {
        self.monitor.wait_until(Duration::MAX, State::is_idle).map(drop)
    }

    /// Raises a fence or an event from the host.
    pub fn signal(&self, flag: &Fence) {
        self.monitor.signal(|| flag.signal());
    }

    /// Signals a semaphore from the host.
    pub fn signal_semaphore(&self, semaphore: &Semaphore, value: u64) {
        self.monitor.signal(|| semaphore.signal(value));
    }

    /// Notes that others may signal its fences and semaphores.
    pub fn expect_shared_payloads(&self) {
        self.monitor.change(|state| state.has_shared_payloads = true);
    }

    /// What a timestamp would be now.
    pub fn timestamp(&self) -> Duration {
        self.monitor.epoch.elapsed()
    }

    /// Has an idle thread supply the pages of memory that the program is about to fill.
    pub fn populate(&self, memory: &Arc<Allocation>) {
        /// The thread lets go of the kernel's locks, and of memory that was freed, after so many bytes.
        const STEP_BYTES: usize = 256 << 10;
        let Some(pool) = self.monitor.engine.pool.get() else { return };
        let len = memory.span().len();
        let memory = Arc::downgrade(memory);
        // The program most likely begins at the start, so the two meet somewhere between.
        pool.spawn(move || {
            for start in (0..len).step_by(STEP_BYTES).rev() {
                let Some(memory) = memory.upgrade() else { return };
                memory.populate(start..len.min(start + STEP_BYTES));
            }
        });
    }

    /// Gives the device up, with one message on stderr, for a failure that no call can return.
    pub fn lose(&self, cause: String) {
        self.monitor.lose(cause);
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

    /// Runs `command` now, with this thread and the pool.
    ///
    /// # Safety
    /// The places that it names are live.
    pub unsafe fn run_on_host(&self, command: &StructureCommand) -> Result<()> {
        // SAFETY: the places are live.
        unsafe { command.run(&self.monitor.engine) }
    }

    /// The value that `property` has now.
    pub fn measure(&self, structure: Structure, property: Property) -> u64 {
        let _running = self.directory().begin_work();
        // SAFETY: work is marked as running.
        unsafe { property.of(self.directory(), structure) }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if check_for_threads().is_err() {
            // Nothing is left to join, and no lock can be trusted.
            return std::mem::forget(self.queues.clone());
        }
        self.monitor.stop("it was destroyed".into(), |_| {});
        self.queues.iter().for_each(|queue| queue.close());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::submission::Submission;
    use gpu_core::Error;

    fn device() -> Device {
        Device::new(Config::from_env().unwrap()).unwrap()
    }

    fn submit(device: &Device, fill: impl FnOnce(&mut Submission)) -> Result<()> {
        let mut submission = Submission::default();
        fill(&mut submission);
        // SAFETY: each test declares its objects before its device, so they outlive the thread.
        unsafe { device.queue(QueueFamily::Graphics).submit(submission) }
    }

    #[test]
    fn an_empty_submission_needs_no_thread() {
        let (fence, semaphore) = (Fence::new(false), Semaphore::binary());
        let device = device();
        submit(&device, |batch| batch.signal(&semaphore, 0)).unwrap();
        submit(&device, |batch| {
            batch.wait(&semaphore, 0);
            batch.fence(&fence);
        })
        .unwrap();
        assert!(fence.is_signaled() && !semaphore.has_reached(0));
        assert!(!device.queue(QueueFamily::Graphics).has_thread());
    }

    #[test]
    fn a_timeline_wait_holds_back_later_submissions() {
        let (fence, timeline) = (Fence::new(false), Semaphore::timeline(1));
        let device = device();
        submit(&device, |batch| batch.wait(&timeline, 5)).unwrap();
        submit(&device, |batch| batch.fence(&fence)).unwrap();
        device.signal_semaphore(&timeline, 4);
        assert_eq!(device.wait_until(Duration::from_millis(20), || fence.is_signaled()), Ok(false));
        device.signal_semaphore(&timeline, 6);
        assert_eq!(device.wait_until(Duration::MAX, || fence.is_signaled()), Ok(true));
    }

    #[test]
    fn one_queue_goes_on_while_the_other_waits_for_it() {
        let fence = Fence::new(false);
        let semaphore = Semaphore::binary();
        let device = device();
        submit(&device, |batch| {
            batch.wait(&semaphore, 0);
            batch.fence(&fence);
        })
        .unwrap();
        let compute = device.queue(QueueFamily::Compute);
        compute.wait_idle().unwrap();
        assert!(!fence.is_signaled());
        let mut batch = Submission::default();
        batch.call(|| ());
        batch.signal(&semaphore, 0);
        // SAFETY: the semaphore outlives the device.
        unsafe { compute.submit(batch) }.unwrap();
        device.wait_idle().unwrap();
        assert!(fence.is_signaled());
    }

    #[test]
    fn a_panic_loses_the_device_and_ends_every_wait() {
        let device = device();
        submit(&device, |batch| batch.call(|| panic!("on purpose"))).unwrap();
        let lost = Error::DeviceLost("internal error: on purpose".into());
        assert_eq!(device.wait_until(Duration::MAX, || false), Err(lost.clone()));
        assert_eq!(submit(&device, |_| {}), Err(lost));
    }

    #[test]
    fn a_stalled_queue_is_joined_with_its_device() {
        let never = Semaphore::binary();
        let device = device();
        submit(&device, |batch| batch.wait(&never, 0)).unwrap();
        let queue = Arc::downgrade(device.queue(QueueFamily::Graphics));
        drop(device);
        assert_eq!(queue.strong_count(), 0);
    }
}

//! A queue: its submissions run in order on one thread, which starts with the first that has work.

use crate::fallible::catch_panic;
use crate::monitor::{Monitor, QueueFamily, check_for_threads, linger};
use crate::replay::Replayer;
use crate::submission::{Batch, Submission};
use gpu_core::os::threads;
use gpu_core::{Error, Result};
use parking_lot::{Condvar, Mutex};
use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

/// Shaders are compiled and run on the queue's thread.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    /// The queue whose thread this is. `thread::current` would leak its handle on the main thread of a C program.
    static SERVED: std::cell::Cell<*const Queue> = const { std::cell::Cell::new(std::ptr::null()) };
}

#[derive(Default)]
struct Inbox {
    pending: VecDeque<Batch>,
    thread: Option<JoinHandle<()>>,
    is_closed: bool,
}

/// One queue of a device.
pub struct Queue {
    family: QueueFamily,
    monitor: Arc<Monitor>,
    /// Whoever holds both locks takes the monitor's first.
    inbox: Mutex<Inbox>,
    submitted: Condvar,
}

impl Queue {
    pub(crate) fn new(family: QueueFamily, monitor: Arc<Monitor>) -> Arc<Self> {
        Arc::new(Self { family, monitor, inbox: Mutex::default(), submitted: Condvar::new() })
    }

    /// Queues a batch.
    ///
    /// # Safety
    /// All that the batch names, directly or through commands, sets, views and bound memory, has stayed in place since
    /// it was named. It stays so, with the host and the other queue changing none of it and touching no memory that the
    /// batch writes, until the batch has signalled, a wait has reported the device lost, or the device is dropped.
    pub unsafe fn submit(self: &Arc<Self>, submission: Submission) -> Result<()> {
        check_for_threads()?;
        let batch = Batch(submission);
        let mut state = self.monitor.lock();
        state.health()?;
        if batch.is_empty() && state.unfinished[self.family as usize] == 0 && batch.try_start() {
            batch.signal();
            self.monitor.wake();
            return Ok(());
        }
        let mut inbox = self.inbox.lock();
        if inbox.thread.is_none() {
            let queue = self.clone();
            let name = if self.family == QueueFamily::Graphics { "tilepipe-queue" } else { "tilepipe-queue2" };
            inbox.thread = Some(threads::spawn(name, STACK_BYTES, threads::Start::Anywhere, move || queue.serve())?);
        }
        inbox.pending.try_reserve(1).map_err(|_| Error::OutOfMemory(size_of::<Batch>() as u64))?;
        inbox.pending.push_back(batch);
        state.unfinished[self.family as usize] += 1;
        drop((inbox, state));
        self.submitted.notify_one();
        Ok(())
    }

    /// Sleeps until all that was submitted to it is done.
    pub fn wait_idle(&self) -> Result<()> {
        self.monitor.wait_until(Duration::MAX, |state| state.unfinished[self.family as usize] == 0).map(drop)
    }

    fn serve(&self) {
        let engine = &self.monitor.engine;
        engine.adopt_this_thread();
        SERVED.set(self);
        match catch_panic(|| self.run_batches()) {
            Ok(Ok(())) => {}
            // A worker that was stopped for another's sake may fail before that one has said what it was running.
            Ok(Err(Error::DeviceLost(own))) => match engine.check() {
                Err(Error::DeviceLost(cause)) => self.monitor.lose(cause),
                _ => self.monitor.lose(own),
            },
            Ok(Err(error)) => self.monitor.lose(error.to_string()),
            Err(panic) => self.monitor.lose(panic),
        }
        // The device is lost or closed, so nothing more is submitted.
        let abandoned = std::mem::take(&mut self.inbox.lock().pending);
        drop(abandoned);
        self.monitor.change(|state| state.unfinished[self.family as usize] = 0);
    }

    /// It is none once the queue is closed.
    fn next_batch(&self) -> Option<Batch> {
        let mut inbox = self.inbox.lock();
        let mut idle_since = None;
        while inbox.pending.is_empty() && !inbox.is_closed {
            if !linger(&mut inbox, &mut idle_since) {
                self.submitted.wait(&mut inbox);
            }
        }
        inbox.pending.pop_front()
    }

    fn run_batches(&self) -> Result<()> {
        let mut replayer = Replayer::new(&self.monitor);
        while let Some(mut batch) = self.next_batch() {
            self.monitor.stall_until(|| batch.try_start())?;
            batch.run(&mut replayer)?;
            // This is under the same lock as the signals, so that whoever sees the fence also finds the queue idle.
            self.monitor.change(|state| {
                state.unfinished[self.family as usize] -= 1;
                batch.signal();
            });
        }
        Ok(())
    }

    /// Joins the thread, once the monitor has stopped all work.
    pub(crate) fn close(&self) {
        let mut inbox = self.inbox.lock();
        inbox.is_closed = true;
        let thread = inbox.thread.take();
        drop(inbox);
        self.submitted.notify_one();
        if let Some(thread) = thread.filter(|_| !std::ptr::eq(SERVED.get(), self)) {
            let _ = thread.join();
        }
    }

    #[cfg(test)]
    pub(crate) fn has_thread(&self) -> bool {
        self.inbox.lock().thread.is_some()
    }
}

//! Where all waiting for a device is done.
//!
//! One lock guards the state of its queues, and every change that can end a wait is followed by a wake-up under it. A
//! waiter thus tests any condition that it likes under that lock and misses nothing.

use crate::engine::Engine;
use gpu_core::os::process::has_lost_its_threads;
use gpu_core::{Error, Result, report};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A thread polls for this long before it sleeps. Waking one takes about as long as a tiny job, and test suites make
/// thousands of those in a row.
const LINGER: Duration = Duration::from_micros(100);

/// A wait that takes no longer than this, with the time to wake up, is likely to be followed by others like it.
const SHORT_WAIT: Duration = Duration::from_micros(400);

/// A signal from another device or process wakes nobody here, so those who may wait for one look this often.
const SHARED_POLL: Duration = Duration::from_micros(500);

/// Lets other threads run for a moment, unless the polling that began at `since` has gone on long enough.
pub(crate) fn linger<T>(state: &mut MutexGuard<T>, since: &mut Option<Instant>) -> bool {
    let goes_on = since.get_or_insert_with(Instant::now).elapsed() < LINGER;
    if goes_on {
        MutexGuard::unlocked(state, std::thread::yield_now);
    }
    goes_on
}

/// Fails where the process has killed the threads that a caller would wait for.
pub(crate) fn check_for_threads() -> Result<()> {
    if has_lost_its_threads() { Err(Error::DeviceLost("the process is ending".into())) } else { Ok(()) }
}

/// A kind of queue. A device has one of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueFamily {
    /// For all work.
    Graphics,
    /// For dispatches, launches and transfers, beside the work of the other.
    Compute,
}

impl QueueFamily {
    /// All, in the order of their numbers in Vulkan.
    pub const ALL: [Self; 2] = [Self::Graphics, Self::Compute];
}

#[derive(Default)]
pub(crate) struct State {
    /// For each family, the batches that have been submitted and have not signalled.
    pub unfinished: [usize; QueueFamily::ALL.len()],
    /// Why no more work is done.
    lost: Option<String>,
    /// Whether the last wait of the program ended soon, so that polling would have paid.
    are_waits_short: bool,
    /// Whether any fence or semaphore is shared with others.
    pub has_shared_payloads: bool,
}

impl State {
    pub fn is_idle(&self) -> bool {
        self.unfinished.iter().all(|&batches| batches == 0)
    }

    pub fn health(&self) -> Result<()> {
        self.lost.as_ref().map_or(Ok(()), |cause| Err(Error::DeviceLost(cause.clone())))
    }
}

pub(crate) struct Monitor {
    pub engine: Arc<Engine>,
    /// The zero of timestamps.
    pub epoch: Instant,
    state: Mutex<State>,
    progressed: Condvar,
}

impl Monitor {
    pub fn new(engine: Arc<Engine>) -> Arc<Self> {
        Arc::new(Self { engine, epoch: Instant::now(), state: Mutex::default(), progressed: Condvar::new() })
    }

    /// Makes a change that ends no wait.
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Makes a change that may end waits.
    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.wake();
        result
    }

    /// Has all waiters look again.
    pub fn wake(&self) {
        self.progressed.notify_all();
    }

    /// As [`Self::change`], for what lies outside the state.
    pub fn signal(&self, change: impl FnOnce()) {
        self.change(|_| change());
    }

    /// Stops all work. Only the first cause is kept, and given to `announce` before any wait returns.
    pub fn stop(&self, cause: String, announce: impl FnOnce(&str)) {
        self.change(|state| {
            if state.lost.is_none() {
                announce(state.lost.insert(cause));
            }
        });
        self.engine.stop();
    }

    pub fn lose(&self, cause: String) {
        self.stop(cause, |cause| report::error(&Error::DeviceLost(cause.into())));
    }

    /// For a queue's own thread: waits until `is_done`, or fails once the device is lost.
    pub fn stall_until(&self, is_done: impl Fn() -> bool) -> Result<()> {
        let mut state = self.state.lock();
        loop {
            state.health()?;
            if is_done() {
                return Ok(());
            }
            self.sleep(&mut state, None);
        }
    }

    /// Sleeps until something may have changed, and says whether the deadline has passed.
    fn sleep(&self, state: &mut MutexGuard<State>, deadline: Option<Instant>) -> bool {
        let next_look = state.has_shared_payloads.then(|| Instant::now() + SHARED_POLL);
        match deadline.into_iter().chain(next_look).min() {
            Some(end) => self.progressed.wait_until(state, end).timed_out() && Some(end) == deadline,
            None => {
                self.progressed.wait(state);
                false
            }
        }
    }

    /// Sleeps until `is_done`, and says whether that came before the timeout.
    pub fn wait_until(&self, timeout: Duration, mut is_done: impl FnMut(&State) -> bool) -> Result<bool> {
        check_for_threads()?;
        let (mut state, mut deadline, mut expired) = (self.state.lock(), None, timeout.is_zero());
        let mut waiting_since: Option<Instant> = None;
        loop {
            // A loss is told only once the threads have let go, since the caller may free the memory next.
            if state.is_idle() {
                state.health()?;
            }
            let done = state.lost.is_none() && is_done(&state);
            if done || expired {
                waiting_since.inspect(|since| state.are_waits_short = since.elapsed() < SHORT_WAIT);
                return Ok(done);
            }
            let deadline = *deadline.get_or_insert_with(|| Instant::now().checked_add(timeout));
            waiting_since.get_or_insert_with(Instant::now);
            // While this thread polls, the threads that the queue wakes cannot have its CPU.
            if timeout <= LINGER || !state.are_waits_short || !linger(&mut state, &mut waiting_since) {
                expired = self.sleep(&mut state, deadline);
            }
        }
    }
}

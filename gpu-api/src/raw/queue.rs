//! The queue: submissions run in order on one thread, which starts with the first that has work.
//!
//! One lock guards the queue, and every change that can end a wait is followed by a wake-up under it. A waiter thus
//! tests any condition that it likes under that lock and misses nothing.

use super::replay::Replayer;
use super::{CommandBuffer, Fence, Level, Ref, Semaphore, catch_panic, invalid, report, trace};
use gpu_core::{Error, Result};
use gpu_raster::{Engine, threads};
use parking_lot::{Condvar, Mutex, MutexGuard};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Shaders are compiled and run on the queue's thread.
const STACK_BYTES: usize = 8 << 20;

/// A thread polls for this long before it sleeps. Waking one takes about as long as a tiny job, and test suites make
/// thousands of those in a row.
const LINGER: Duration = Duration::from_micros(100);

thread_local! {
    /// The queue whose thread this is. `thread::current` would leak its handle on the main thread of a C program.
    static SERVED: std::cell::Cell<*const Queue> = const { std::cell::Cell::new(std::ptr::null()) };
}

/// Lets other threads run for a moment, unless the polling that began at `since` has gone on long enough.
fn linger(state: &mut MutexGuard<State>, since: &mut Option<Instant>) -> bool {
    let goes_on = since.get_or_insert_with(Instant::now).elapsed() < LINGER;
    if goes_on {
        MutexGuard::unlocked(state, std::thread::yield_now);
    }
    goes_on
}

/// One batch of work: waits, then command buffers, then a call, then signals.
#[derive(Default)]
pub struct Submission {
    waits: SmallVec<[(Ref<Semaphore>, u64); 2]>,
    commands: SmallVec<[Ref<CommandBuffer>; 2]>,
    call: Option<Box<dyn FnOnce() + Send>>,
    signals: SmallVec<[(Ref<Semaphore>, u64); 2]>,
    fence: Option<Ref<Fence>>,
}

impl Submission {
    /// Holds the batch back until `semaphore` reaches `value`.
    pub fn wait(&mut self, semaphore: &Semaphore, value: u64) {
        self.waits.push((semaphore.into(), value));
    }

    /// Adds a finished primary command buffer.
    pub fn execute(&mut self, commands: &CommandBuffer) -> Result<()> {
        if commands.finished_level() != Some(Level::Primary) {
            return invalid("only a primary command buffer whose recording has ended well can be submitted");
        }
        if !commands.is_empty() {
            self.commands.push(commands.into());
        }
        Ok(())
    }

    /// Has the queue's thread run and drop `call` after the commands. Waiters are woken afterwards.
    pub fn call(&mut self, call: impl FnOnce() + Send + 'static) {
        self.call = Some(Box::new(call));
    }

    /// Raises `semaphore` to `value` at the end.
    pub fn signal(&mut self, semaphore: &Semaphore, value: u64) {
        self.signals.push((semaphore.into(), value));
    }

    /// Raises `fence` at the very end.
    pub fn fence(&mut self, fence: &Fence) {
        self.fence = Some(fence.into());
    }
}

/// A submission whose objects are vouched for until it has signalled.
struct Batch(Submission);

impl Batch {
    /// Takes the waits if all can be had. The queue's lock is held.
    fn try_start(&self) -> bool {
        // SAFETY: a batch's objects are live.
        let waits = || self.0.waits.iter().map(|&(semaphore, value)| (unsafe { semaphore.get() }, value));
        let ready = waits().all(|(semaphore, value)| semaphore.has_reached(value));
        if ready {
            waits().for_each(|(semaphore, _)| semaphore.end_wait());
        }
        ready
    }

    fn run(&mut self, replayer: &mut Replayer) -> Result<()> {
        for commands in &self.0.commands {
            // SAFETY: a batch's command buffers are live, with all that they name.
            unsafe { replayer.run(commands.get())? };
        }
        if let Some(call) = self.0.call.take() {
            call();
        }
        trace::flush();
        Ok(())
    }

    /// The queue's lock is held.
    fn signal(self) {
        // SAFETY: a batch's objects are live, and none is touched after its signal.
        unsafe {
            self.0.signals.iter().for_each(|&(semaphore, value)| semaphore.get().signal(value));
            self.0.fence.iter().for_each(|fence| fence.get().signal());
        }
    }
}

#[derive(Default)]
struct State {
    pending: VecDeque<Batch>,
    /// Whether the thread holds a batch.
    running: bool,
    /// Why no more work is done.
    lost: Option<String>,
    thread: Option<JoinHandle<()>>,
}

impl State {
    fn is_idle(&self) -> bool {
        !self.running && self.pending.is_empty()
    }

    fn health(&self) -> Result<()> {
        self.lost.as_ref().map_or(Ok(()), |cause| Err(Error::DeviceLost(cause.clone())))
    }
}

pub(crate) struct Queue {
    pub engine: Arc<Engine>,
    /// The zero of timestamps.
    pub epoch: Instant,
    state: Mutex<State>,
    /// Wakes the thread between batches.
    submitted: Condvar,
    /// Wakes all other waits.
    progressed: Condvar,
}

impl Queue {
    pub fn new(engine: Arc<Engine>) -> Arc<Self> {
        let (state, submitted, progressed) = Default::default();
        Arc::new(Self { engine, epoch: Instant::now(), state, submitted, progressed })
    }

    /// # Safety
    /// As [`super::Device::submit`].
    pub unsafe fn submit(self: &Arc<Self>, submission: Submission) -> Result<()> {
        let (batch, mut state) = (Batch(submission), self.state.lock());
        state.health()?;
        if batch.0.commands.is_empty() && batch.0.call.is_none() && state.is_idle() && batch.try_start() {
            batch.signal();
            self.progressed.notify_all();
            return Ok(());
        }
        if state.thread.is_none() {
            let queue = self.clone();
            state.thread = Some(threads::spawn("tilepipe-queue", STACK_BYTES, move || queue.serve())?);
        }
        state.pending.try_reserve(1).map_err(|_| Error::OutOfMemory(size_of::<Batch>() as u64))?;
        state.pending.push_back(batch);
        drop(state);
        self.submitted.notify_one();
        Ok(())
    }

    fn serve(&self) {
        self.engine.adopt_this_thread();
        // A worker that was stopped for another's sake may fail before that one has said what it was running.
        let run = || {
            self.run_batches().map_err(|error| {
                if let Error::DeviceLost(_) = error { self.engine.check().err().unwrap_or(error) } else { error }
            })
        };
        SERVED.set(self);
        match catch_panic(run) {
            Ok(Ok(())) => {}
            Ok(Err(Error::DeviceLost(cause))) | Err(cause) => self.lose(cause),
            Ok(Err(error)) => self.lose(error.to_string()),
        }
        let abandoned = self.change(|state| {
            state.running = true;
            std::mem::take(&mut state.pending)
        });
        drop(abandoned);
        self.change(|state| state.running = false);
    }

    fn run_batches(&self) -> Result<()> {
        let mut replayer = Replayer::new(self);
        let (mut state, mut idle_since) = (self.state.lock(), None);
        while state.lost.is_none() {
            let Some(mut batch) = state.pending.pop_front() else {
                if !linger(&mut state, &mut idle_since) {
                    self.submitted.wait(&mut state);
                }
                continue;
            };
            (state.running, idle_since) = (true, None);
            while !batch.try_start() {
                self.progressed.wait(&mut state);
                state.health()?;
            }
            MutexGuard::unlocked(&mut state, || batch.run(&mut replayer))?;
            // Under the same lock as the signals, so that whoever sees the fence also finds the queue idle.
            state.running = false;
            batch.signal();
            self.progressed.notify_all();
        }
        Ok(())
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.progressed.notify_all();
        result
    }

    /// Makes a change that may end waits.
    pub fn signal(&self, change: impl FnOnce()) {
        self.change(|_| change());
    }

    /// Stops all work. Only the first cause is kept, and given to `announce` before any wait returns.
    fn stop(&self, cause: String, announce: impl FnOnce(&str)) {
        self.change(|state| {
            if state.lost.is_none() {
                announce(state.lost.insert(cause));
            }
        });
        self.submitted.notify_one();
        self.engine.stop();
    }

    pub fn lose(&self, cause: String) {
        self.stop(cause, |cause| report(&Error::DeviceLost(cause.into())));
    }

    /// Abandons what is left and joins the thread.
    pub fn close(&self) {
        self.stop("it was destroyed".into(), |_| {});
        let thread = self.state.lock().thread.take();
        if let Some(thread) = thread.filter(|_| !std::ptr::eq(SERVED.get(), self)) {
            let _ = thread.join();
        }
    }

    /// For the queue's own thread: waits until `is_done` or the device is lost.
    pub fn stall_until(&self, is_done: impl Fn() -> bool) -> Result<()> {
        let mut state = self.state.lock();
        while !is_done() {
            state.health()?;
            self.progressed.wait(&mut state);
        }
        Ok(())
    }

    pub fn wait_until(&self, timeout: Duration, mut is_done: impl FnMut() -> bool) -> Result<bool> {
        self.wait_for_state(timeout, |_| is_done())
    }

    pub fn wait_idle(&self) -> Result<()> {
        self.wait_for_state(Duration::MAX, State::is_idle).map(drop)
    }

    fn wait_for_state(&self, timeout: Duration, mut is_done: impl FnMut(&State) -> bool) -> Result<bool> {
        let (mut state, mut deadline, mut expired) = (self.state.lock(), None, timeout.is_zero());
        let mut waiting_since = None;
        loop {
            // A loss is told only once the thread has let go, since the caller may free the memory next.
            if state.is_idle() {
                state.health()?;
            }
            let done = state.lost.is_none() && is_done(&state);
            if done || expired {
                return Ok(done);
            }
            match *deadline.get_or_insert_with(|| Instant::now().checked_add(timeout)) {
                _ if timeout > LINGER && linger(&mut state, &mut waiting_since) => {}
                Some(deadline) => expired = self.progressed.wait_until(&mut state, deadline).timed_out(),
                None => self.progressed.wait(&mut state),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raw::{Config, Device};

    fn device() -> Device {
        Device::new(Config::from_env().unwrap()).unwrap()
    }

    fn submit(device: &Device, fill: impl FnOnce(&mut Submission)) -> Result<()> {
        let mut submission = Submission::default();
        fill(&mut submission);
        // SAFETY: each test declares its objects before its device, so they outlive the thread.
        unsafe { device.submit(submission) }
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
        assert!(device.queue.state.lock().thread.is_none());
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
        let queue = Arc::downgrade(&device.queue);
        drop(device);
        assert_eq!(queue.strong_count(), 0);
    }
}

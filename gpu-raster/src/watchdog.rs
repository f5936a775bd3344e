//! Stops a device on which one batch or workgroup has used too much CPU time.
//!
//! CPU time rather than the wall clock, so that a busy or paused machine loses no device. The thread starts with the
//! first shader that has a loop, and sleeps for as long as none runs.

use gpu_shader::Pulse;
use parking_lot::{Condvar, Mutex};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

/// A batch is stopped at most two looks late.
const LOOKS_IN_A_LIMIT: u32 = 20;
const STACK_BYTES: usize = 256 << 10;

/// One worker, with the clock and the CPU time at which its batch was first seen.
struct Watched {
    pulse: Weak<Pulse>,
    since: Option<(libc::clockid_t, Duration)>,
}

#[derive(Default)]
struct State {
    workers: Vec<Watched>,
    thread: Option<JoinHandle<()>>,
    is_closed: bool,
    /// What ran for too long.
    culprit: Option<String>,
}

#[derive(Default)]
pub(crate) struct Watchdog {
    stop: Arc<AtomicBool>,
    limit: Duration,
    is_awake: AtomicBool,
    state: Mutex<State>,
    wake: Condvar,
}

fn own_clock() -> libc::clockid_t {
    thread_local!(static CLOCK: libc::clockid_t = {
        let mut clock = 0;
        // SAFETY: the thread is this one, and the result has a place.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        clock
    });
    CLOCK.with(|clock| *clock)
}

/// The time on `clock`, unless its thread has ended.
pub(crate) fn read_clock(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the result has a place, and a stale clock is an error.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0)
        .then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

impl Watchdog {
    /// It raises `stop`, which loops poll. A `limit` of zero is none.
    pub fn new(limit: Duration, stop: Arc<AtomicBool>) -> Arc<Self> {
        Arc::new(Self { limit, stop, ..Default::default() })
    }

    pub fn add(&self, pulse: &Arc<Pulse>) {
        let workers = &mut self.state.lock().workers;
        workers.retain(|worker| worker.pulse.strong_count() > 0);
        workers.push(Watched { pulse: Arc::downgrade(pulse), since: None });
    }

    /// Starts to watch a call on this thread.
    #[inline]
    pub fn enter(self: &Arc<Self>, pulse: &Pulse) {
        pulse.beat.store(true, Relaxed);
        // Ordered against `patrol`, so that either it sees this call or this sees it asleep.
        pulse.clock.store(own_clock(), SeqCst);
        if !self.is_awake.load(SeqCst) && !self.limit.is_zero() {
            self.rouse();
        }
    }

    /// Ends the watch. `shader` names what ran, and is called if that was stopped.
    #[inline]
    pub fn leave(&self, pulse: &Pulse, shader: impl FnOnce() -> String) {
        pulse.clock.store(0, Relaxed);
        if pulse.has_expired.load(Relaxed) {
            pulse.has_expired.store(false, Relaxed);
            self.state.lock().culprit = Some(shader());
        }
    }

    /// Why the watchdog stopped the device, if it did.
    pub fn verdict(&self) -> Option<String> {
        let (state, seconds) = (self.state.lock(), self.limit.as_secs_f64());
        let culprit = state.culprit.as_ref()?;
        Some(format!(
            "{culprit} used {seconds} s of CPU time on one batch or workgroup (TILEPIPE_TIMEOUT sets the limit)"
        ))
    }

    #[cold]
    fn rouse(self: &Arc<Self>) {
        let mut state = self.state.lock();
        self.is_awake.store(true, SeqCst);
        if state.thread.is_none() {
            let own = self.clone();
            match crate::threads::spawn("tilepipe-watch", STACK_BYTES, move || own.patrol()) {
                Ok(thread) => state.thread = Some(thread),
                Err(error) => {
                    gpu_core::report::warn(&format!("endless loops will not be stopped: no thread ({error})"))
                }
            }
        }
        self.wake.notify_one();
    }

    fn patrol(&self) {
        let mut state = self.state.lock();
        while !state.is_closed {
            self.is_awake.store(false, SeqCst);
            if self.look(&mut state) {
                self.is_awake.store(true, SeqCst);
                self.wake.wait_for(&mut state, self.limit / LOOKS_IN_A_LIMIT);
            } else {
                self.wake.wait(&mut state);
            }
        }
    }

    /// Says whether anything has run since the last look.
    fn look(&self, State { workers, culprit, .. }: &mut State) -> bool {
        let mut is_busy = false;
        for (pulse, since) in workers.iter_mut().filter_map(|w| Some((w.pulse.upgrade()?, &mut w.since))) {
            let (clock, has_beaten) = (pulse.clock.load(SeqCst), pulse.beat.swap(false, Relaxed));
            let now = (clock != 0).then(|| read_clock(clock)).flatten();
            is_busy |= has_beaten || now.is_some();
            match (*since, now) {
                (Some((same, start)), Some(now)) if same == clock && !has_beaten => {
                    if now.saturating_sub(start) >= self.limit && !self.stop.load(Relaxed) {
                        *culprit = Some("a shader".into());
                        pulse.has_expired.store(true, SeqCst);
                        self.stop.store(true, SeqCst);
                    }
                }
                _ => *since = now.map(|now| (clock, now)),
            }
        }
        is_busy
    }

    /// Joins the thread.
    pub fn close(&self) {
        let mut state = self.state.lock();
        state.is_closed = true;
        let thread = state.thread.take();
        drop(state);
        self.wake.notify_one();
        thread.into_iter().for_each(|thread| _ = thread.join());
    }
}

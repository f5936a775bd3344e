//! Stops a device on which one batch or workgroup has used too much CPU time without making progress.
//!
//! CPU time rather than the wall clock, so that a busy or paused machine loses no device. The thread starts with the
//! first shader that has a loop, and sleeps for as long as none runs.

use gpu_core::os::clock::{self, Clock};
use gpu_core::os::threads;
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

/// The limit where the user has set none.
const DEFAULT_LIMIT: Duration = Duration::from_secs(10);
/// About how many times as long the interpreter takes as machine code.
const INTERPRETER_SLOWNESS: u32 = 20;
/// A batch that keeps advancing is stopped after this many limits, since no sign of progress proves that it will end.
const LIMITS_WHILE_ADVANCING: u32 = 360;

/// The CPU times of a thread at which its present batch was first seen, and last seen to advance.
#[derive(Clone, Copy)]
struct Sighting {
    clock: Clock,
    began: Duration,
    advanced: Duration,
}

struct Watched {
    pulse: Weak<Pulse>,
    sighting: Option<Sighting>,
}

#[derive(Default)]
struct State {
    workers: Vec<Watched>,
    thread: Option<JoinHandle<()>>,
    is_closed: bool,
    /// What ran for too long.
    culprit: Option<String>,
    /// What it did.
    offence: String,
}

#[derive(Default)]
pub(crate) struct Watchdog {
    stop: Arc<AtomicBool>,
    limit: Duration,
    interpreter_limit: Duration,
    is_awake: AtomicBool,
    state: Mutex<State>,
    wake: Condvar,
}

impl Watchdog {
    /// It raises `stop`, which loops poll. A `timeout` of zero is no limit.
    pub fn new(timeout: Option<Duration>, stop: Arc<AtomicBool>) -> Arc<Self> {
        let limit = timeout.unwrap_or(DEFAULT_LIMIT);
        let interpreter_limit = timeout.unwrap_or(DEFAULT_LIMIT * INTERPRETER_SLOWNESS);
        Arc::new(Self { limit, interpreter_limit, stop, ..Default::default() })
    }

    pub fn add(&self, pulse: &Arc<Pulse>) {
        let workers = &mut self.state.lock().workers;
        workers.retain(|worker| worker.pulse.strong_count() > 0);
        workers.push(Watched { pulse: Arc::downgrade(pulse), sighting: None });
    }

    /// Starts to watch a call on this thread.
    #[inline]
    pub fn enter(self: &Arc<Self>, pulse: &Pulse) {
        pulse.beat.store(true, Relaxed);
        // Ordered against `patrol`, so that either it sees this call or this sees it asleep.
        pulse.clock.store(clock::of_this_thread(), SeqCst);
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

    /// Why the watchdog or a routine stopped the device, if one did.
    pub fn verdict(&self) -> Option<String> {
        let state = self.state.lock();
        if state.workers.iter().filter_map(|worker| worker.pulse.upgrade()).any(|pulse| pulse.lacks_memory.load(SeqCst))
        {
            return Some("the host has no memory for the variables of a shader".into());
        }
        let culprit = state.culprit.as_ref()?;
        Some(format!("{culprit} {} (TILEPIPE_TIMEOUT sets the limit)", state.offence))
    }

    #[cold]
    fn rouse(self: &Arc<Self>) {
        let mut state = self.state.lock();
        self.is_awake.store(true, SeqCst);
        if state.thread.is_none() {
            let own = self.clone();
            match threads::spawn("tilepipe-watch", STACK_BYTES, threads::Start::Anywhere, move || own.patrol()) {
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
    fn look(&self, state: &mut State) -> bool {
        let mut is_busy = false;
        for worker in &mut state.workers {
            let Some(pulse) = worker.pulse.upgrade() else { continue };
            let clock = pulse.clock.load(SeqCst);
            let has_beaten = pulse.beat.swap(false, Relaxed);
            let has_advanced = pulse.has_advanced.swap(false, Relaxed);
            let earlier = worker.sighting.take().filter(|earlier| earlier.clock == clock && !has_beaten);
            is_busy |= has_beaten;
            let Some(now) = (clock != 0).then(|| clock::read(clock)).flatten() else { continue };
            is_busy = true;
            let sighting = worker.sighting.insert(earlier.unwrap_or(Sighting { clock, began: now, advanced: now }));
            if has_advanced {
                sighting.advanced = now;
            }
            let offence = self.judge(*sighting, now, pulse.is_interpreted.load(Relaxed));
            if let Some(offence) = offence.filter(|_| !self.stop.load(Relaxed)) {
                state.culprit = Some("a shader".into());
                state.offence = offence;
                pulse.has_expired.store(true, SeqCst);
                self.stop.store(true, SeqCst);
            }
        }
        is_busy
    }

    /// What is wrong with a batch that is still running at the CPU time `now`, if anything is.
    fn judge(&self, sighting: Sighting, now: Duration, is_interpreted: bool) -> Option<String> {
        let limit = if is_interpreted { self.interpreter_limit } else { self.limit };
        let longest = limit.saturating_mul(LIMITS_WHILE_ADVANCING);
        if now.saturating_sub(sighting.advanced) >= limit {
            Some(format!("used {} s of CPU time on one batch or workgroup with no progress", limit.as_secs_f64()))
        } else if now.saturating_sub(sighting.began) >= longest {
            Some(format!("used {} s of CPU time on one batch or workgroup", longest.as_secs_f64()))
        } else {
            None
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn is_stopped(timeout: Option<u64>, is_interpreted: bool, [advanced, now]: [u64; 2]) -> bool {
        let watchdog = Watchdog::new(timeout.map(Duration::from_secs), Arc::default());
        let sighting = Sighting { clock: 1, began: Duration::ZERO, advanced: Duration::from_secs(advanced) };
        watchdog.judge(sighting, Duration::from_secs(now), is_interpreted).is_some()
    }

    #[test]
    fn only_the_default_limit_allows_for_the_interpreter() {
        assert_eq!([9, 10].map(|now| is_stopped(None, false, [0, now])), [false, true]);
        assert_eq!([199, 200].map(|now| is_stopped(None, true, [0, now])), [false, true]);
        assert_eq!([9, 10].map(|now| is_stopped(Some(10), true, [0, now])), [false, true]);
    }

    #[test]
    fn a_batch_that_advances_has_an_hour() {
        assert_eq!([3599, 3600].map(|now| is_stopped(None, false, [now - 1, now])), [false, true]);
    }
}

//! The clocks that the standard library lacks.

use std::time::Duration;

/// The number of a clock. That of a thread is never zero.
pub type Clock = i32;

/// The clock that counts the CPU time of the calling thread. Any thread can read it.
pub fn of_this_thread() -> Clock {
    thread_local!(static CLOCK: Clock = {
        let mut clock = 0;
        // SAFETY: the thread is this one, and the result has a place.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        clock
    });
    CLOCK.with(|clock| *clock)
}

/// The time on `clock`, unless its thread has ended.
pub fn read(clock: Clock) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the result has a place, and a stale clock is an error.
    let status = unsafe { libc::clock_gettime(clock, &mut time) };
    (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// A time that all processes share.
pub fn monotonic() -> Duration {
    read(libc::CLOCK_MONOTONIC).unwrap_or_default()
}

/// As [`monotonic`], with a rate that is never corrected.
pub fn monotonic_raw() -> Duration {
    read(libc::CLOCK_MONOTONIC_RAW).unwrap_or_default()
}

//! The clocks that the standard library lacks.

use crate::vk::TimeDomainKHR as Domain;
use std::time::Duration;

/// The number of the clock that counts a thread's CPU time. It is never zero.
pub type Clock = i32;

/// The clocks of the host that Vulkan has a name for.
pub const DOMAINS: &[Domain] = system::DOMAINS;

/// The clock of the calling thread. Any thread can read it.
pub fn of_this_thread() -> Clock {
    thread_local!(static CLOCK: Clock = system::of_this_thread());
    CLOCK.with(|clock| *clock)
}

/// The time on `clock`, unless its thread has ended.
pub fn read(clock: Clock) -> Option<Duration> {
    system::read(clock)
}

/// A time that all processes share.
pub fn monotonic() -> Duration {
    system::monotonic()
}

/// The time in one of the [`DOMAINS`], in the unit that Vulkan gives it.
pub fn ticks(domain: Domain) -> u64 {
    system::ticks(domain)
}

#[cfg(unix)]
mod system {
    use super::{Clock, Domain, Duration};

    pub const DOMAINS: &[Domain] = &[Domain::CLOCK_MONOTONIC, Domain::CLOCK_MONOTONIC_RAW];

    fn time_on(clock: libc::clockid_t) -> Option<Duration> {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the result has a place, and a stale clock is an error.
        let status = unsafe { libc::clock_gettime(clock, &mut time) };
        (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }

    pub fn monotonic() -> Duration {
        time_on(libc::CLOCK_MONOTONIC).unwrap_or_default()
    }

    pub fn ticks(domain: Domain) -> u64 {
        let clock =
            if domain == Domain::CLOCK_MONOTONIC_RAW { libc::CLOCK_MONOTONIC_RAW } else { libc::CLOCK_MONOTONIC };
        time_on(clock).unwrap_or_default().as_nanos() as u64
    }

    #[cfg(not(target_os = "macos"))]
    pub fn of_this_thread() -> Clock {
        let mut clock = 0;
        // SAFETY: the thread is this one, and the result has a place.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        clock
    }

    #[cfg(not(target_os = "macos"))]
    pub fn read(clock: Clock) -> Option<Duration> {
        time_on(clock)
    }

    #[cfg(target_os = "macos")]
    pub fn of_this_thread() -> Clock {
        // SAFETY: the thread is this one.
        unsafe { libc::pthread_mach_thread_np(libc::pthread_self()) }.cast_signed()
    }

    #[cfg(target_os = "macos")]
    pub fn read(clock: Clock) -> Option<Duration> {
        let mut count = libc::THREAD_BASIC_INFO_COUNT;
        // SAFETY: zeros are a valid result, which has the length that is given. A stale port is an error.
        let (status, info) = unsafe {
            let mut info: libc::thread_basic_info = std::mem::zeroed();
            let flavor = libc::THREAD_BASIC_INFO as libc::thread_flavor_t;
            (libc::thread_info(clock.cast_unsigned(), flavor, (&raw mut info).cast(), &mut count), info)
        };
        let span = |time: libc::time_value_t| Duration::new(time.seconds as u64, time.microseconds as u32 * 1000);
        (status == libc::KERN_SUCCESS).then(|| span(info.user_time) + span(info.system_time))
    }
}

#[cfg(windows)]
mod system {
    use super::{Clock, Domain, Duration};
    use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
    use windows_sys::Win32::Foundation::FILETIME;
    use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
    use windows_sys::Win32::System::Threading::{
        GetCurrentThreadId, GetThreadTimes, OpenThread, THREAD_QUERY_LIMITED_INFORMATION,
    };

    pub const DOMAINS: &[Domain] = &[Domain::QUERY_PERFORMANCE_COUNTER];

    pub fn ticks(_: Domain) -> u64 {
        let mut ticks = 0;
        // SAFETY: the result has a place.
        unsafe { QueryPerformanceCounter(&mut ticks) };
        ticks as u64
    }

    pub fn monotonic() -> Duration {
        let mut rate = 1;
        // SAFETY: the result has a place.
        unsafe { QueryPerformanceFrequency(&mut rate) };
        Duration::from_nanos((u128::from(ticks(DOMAINS[0])) * 1_000_000_000 / rate as u128) as u64)
    }

    pub fn of_this_thread() -> Clock {
        // SAFETY: it only reads a number.
        unsafe { GetCurrentThreadId() }.cast_signed()
    }

    pub fn read(clock: Clock) -> Option<Duration> {
        let [mut created, mut ended, mut in_kernel, mut in_user] = [FILETIME::default(); 4];
        // SAFETY: a stale number opens nothing, a handle that is opened is ours, and each result has a place.
        let status = unsafe {
            let thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, 0, clock.cast_unsigned());
            let thread = (!thread.is_null()).then(|| OwnedHandle::from_raw_handle(thread))?;
            GetThreadTimes(thread.as_raw_handle(), &mut created, &mut ended, &mut in_kernel, &mut in_user)
        };
        let nanos = |time: FILETIME| 100 * (u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime));
        (status != 0).then(|| Duration::from_nanos(nanos(in_kernel) + nanos(in_user)))
    }
}

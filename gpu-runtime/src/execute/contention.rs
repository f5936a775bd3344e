//! Finds the dispatches that one thread runs about as fast as many, or faster.
//!
//! A short shader that appends through one counter does little but wait for that cache line. Passing it between cores
//! took five times as long as the whole shader on one. No analysis can tell how often an atomic runs, or on how many
//! lines, so both ways are timed on the first claims of a dispatch. The order of atomics is all that this can change.

use parking_lot::Mutex;
use std::ops::Range;
use std::time::{Duration, Instant};

/// The claims of a trial, for each thread that takes part. They outlast the waking of the pool.
const TRIAL_CLAIMS: u64 = 24;
/// All threads may take at most this share of the time of one. A smaller gain is not worth their cores.
const MAX_SHARE: f64 = 0.8;
/// A verdict serves at most this many dispatches before it is tried again.
const MAX_TRUST: u32 = 64;

/// Who runs some claims.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Staff {
    #[default]
    AllThreads,
    OneThread,
}

#[derive(Clone, Copy, Default)]
struct Verdict {
    staff: Staff,
    /// How many dispatches it serves. That doubles whenever a trial agrees with it.
    trust: u32,
    served: u32,
}

/// What the dispatches of one pipeline have shown.
#[derive(Default)]
pub struct Contention(Mutex<Verdict>);

impl Contention {
    /// Has `run` make each of `claims` claims once, in order.
    pub fn run(&self, claims: u64, threads: u64, mut run: impl FnMut(Range<u64>, Staff)) {
        self.run_timed(claims, threads, |claims, staff| {
            let start = Instant::now();
            run(claims, staff);
            start.elapsed()
        });
    }

    fn run_timed(&self, claims: u64, threads: u64, mut run: impl FnMut(Range<u64>, Staff) -> Duration) {
        let mut verdict = *self.0.lock();
        let mut next = 0;
        let has_room_for_trial = claims >= TRIAL_CLAIMS * (2 * threads + 1);
        if verdict.served >= verdict.trust && has_room_for_trial {
            let mut time_of_a_claim = |count: u64, staff: Staff| {
                next += count;
                run(next - count..next, staff) / count as u32
            };
            let together = time_of_a_claim(TRIAL_CLAIMS * threads, Staff::AllThreads);
            let bar = time_of_a_claim(TRIAL_CLAIMS, Staff::OneThread).mul_f64(MAX_SHARE);
            // The system may have stopped a thread in the first trial, so a slow one is repeated.
            let is_contended = together > bar && time_of_a_claim(TRIAL_CLAIMS * threads, Staff::AllThreads) > bar;
            let staff = if is_contended { Staff::OneThread } else { Staff::AllThreads };
            let trust = if staff == verdict.staff { (2 * verdict.trust).clamp(2, MAX_TRUST) } else { 2 };
            verdict = Verdict { staff, trust, served: 0 };
        }
        verdict.served = verdict.served.saturating_add(1);
        *self.0.lock() = verdict;
        run(next..claims, verdict.staff);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The staff of the last claim, where a claim takes 10 ns on one thread and `together` on all.
    fn dispatch(contention: &Contention, together: u64) -> Staff {
        let mut done = 0;
        let mut last = Staff::AllThreads;
        contention.run_timed(1000, 4, |claims, staff| {
            assert_eq!(claims.start, done);
            done = claims.end;
            last = staff;
            Duration::from_nanos((claims.end - claims.start) * if staff == Staff::OneThread { 10 } else { together })
        });
        assert_eq!(done, 1000);
        last
    }

    #[test]
    fn the_faster_staff_runs_the_rest_and_a_change_is_noticed() {
        let contention = Contention::default();
        assert_eq!(dispatch(&contention, 7), Staff::AllThreads);
        for (together, best) in [(50, Staff::OneThread), (3, Staff::AllThreads), (10, Staff::OneThread)] {
            let choices: Vec<Staff> = (0..4 * MAX_TRUST).map(|_| dispatch(&contention, together)).collect();
            assert!(choices[MAX_TRUST as usize..].iter().all(|&staff| staff == best));
        }
    }
}

//! The clock that holds FIFO presentation to the display's rate, where the window system does not.
//!
//! It holds back the next acquire rather than the present: the queue goes on working, other threads can submit, and a
//! frame is shown as soon as it is drawn.

use std::time::{Duration, Instant};

pub struct Pace {
    period: Duration,
    next_turn: Instant,
}

impl Pace {
    pub fn new(period: Duration, now: Instant) -> Self {
        Self { period, next_turn: now }
    }

    /// When the next frame may begin.
    pub fn next_turn(&self) -> Instant {
        self.next_turn
    }

    /// Counts a frame presented at `now`. Turns that were missed are not made up for.
    pub fn advance(&mut self, now: Instant) {
        self.next_turn = (self.next_turn + self.period).max(now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When each frame begins, in milliseconds, on a display that refreshes every 10.
    fn starts(frame_times_ms: &[u64]) -> Vec<u128> {
        let zero = Instant::now();
        let (mut pace, mut now) = (Pace::new(Duration::from_millis(10), zero), zero);
        let frame = |&time_ms| {
            let start = now.max(pace.next_turn());
            now = start + Duration::from_millis(time_ms);
            pace.advance(now);
            (start - zero).as_millis()
        };
        frame_times_ms.iter().map(frame).collect()
    }

    #[test]
    fn quick_frames_keep_the_rate_without_drift() {
        assert_eq!(starts(&[1, 9, 3, 1]), [0, 10, 20, 30]);
    }

    #[test]
    fn slow_frames_never_wait_and_earn_no_burst() {
        assert_eq!(starts(&[12, 100, 1, 1, 1]), [0, 12, 112, 122, 132]);
    }
}

//! Writes the tasks of a queue into the trace, with what each has taken and what has waited for it.
//!
//! Each step has the time that the queue's thread has spent on its own since the step before. From those a reader can
//! tell the work and the span of a frame, and so how it would go on more cores.

use super::task::Timing;
use crate::engine::trace;

#[derive(Default)]
pub struct Ledger {
    /// Since when the queue's thread has worked on its own. It is none without a trace.
    alone_since: Option<f64>,
}

impl Ledger {
    /// The queue's thread goes on with work of its own.
    #[inline]
    pub fn resume(&mut self) {
        self.alone_since = trace::is_on().then(trace::now);
    }

    /// It turns to other things. This gives the microseconds since it resumed.
    #[inline]
    pub fn pause(&mut self) -> f64 {
        self.alone_since.take().map_or(0.0, |since| trace::now() - since)
    }

    pub fn note_start(&mut self, task: u64, items: u64) {
        if trace::is_on() {
            let serial = self.pause();
            trace::note_step("start", format_args!(r#""task":{task},"items":{items},"serial_us":{serial:.3}"#));
            self.resume();
        }
    }

    /// The queue's thread has waited for a task, after `serial` microseconds on its own.
    pub fn note_wait(&mut self, task: u64, serial: f64, Timing { work, longest_step }: Timing) {
        if trace::is_on() {
            let times = format!(r#""serial_us":{serial:.3},"work_us":{work:.3},"longest_us":{longest_step:.3}"#);
            trace::note_step("wait", format_args!(r#""task":{task},{times}"#));
            self.resume();
        }
    }

    /// The queue's thread has no more commands.
    pub fn note_end(&mut self) {
        if self.alone_since.is_some() {
            let serial = self.pause();
            trace::note_step("end", format_args!(r#""serial_us":{serial:.3}"#));
        }
    }
}

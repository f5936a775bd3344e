//! Predicts the time of a frame on any number of cores, from the steps of the scheduler in a trace.
//!
//! The queue's thread does its own work in order, and waits for tasks where the trace says that it did. Each task's work
//! is spread over all cores, but for its longest item. Memory bandwidth and contended atomics are not modelled.

use anyhow::{Context, Result};
use serde::Deserialize;
use std::collections::HashMap;

/// The microseconds that a sleeping thread takes to join a task.
const WAKE_MICROS: f64 = 30.0;

#[derive(Deserialize)]
struct Event {
    name: String,
    #[serde(default)]
    cat: String,
    #[serde(default)]
    args: Numbers,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Numbers {
    task: u64,
    /// What the queue's thread has done on its own since the last step.
    serial_us: f64,
    work_us: f64,
    longest_us: f64,
}

#[derive(Clone, Copy)]
enum Step {
    Start,
    Wait,
    End,
}

/// What the queue has done for one submission.
#[derive(Default)]
pub struct Frame {
    steps: Vec<(Step, Numbers)>,
    /// The numbers of the wait for each task, which has its times.
    tasks: HashMap<u64, Numbers>,
}

/// The submissions in the text of a trace.
pub fn frames(trace: &str) -> Result<Vec<Frame>> {
    let events: Vec<Event> = serde_json::from_str(trace).context("the trace")?;
    let mut frames = Vec::new();
    let mut frame = Frame::default();
    for Event { name, args, .. } in events.into_iter().filter(|event| event.cat == "schedule") {
        match name.as_str() {
            "start" => frame.steps.push((Step::Start, args)),
            "wait" => {
                frame.steps.push((Step::Wait, args));
                frame.tasks.insert(args.task, args);
            }
            _ => {
                frame.steps.push((Step::End, args));
                frames.push(std::mem::take(&mut frame));
            }
        }
    }
    Ok(frames)
}

impl Frame {
    /// Its microseconds on this many cores. One core gives its work, and infinitely many its span.
    pub fn micros(&self, cores: f64) -> f64 {
        // The share of the cores that are not the queue's own.
        let others = 1.0 - cores.recip();
        let mut now = 0.0;
        // When the cores will have done all that they have been given.
        let mut free_at = 0.0f64;
        let mut done_at = HashMap::new();
        for &(step, Numbers { task, serial_us, .. }) in &self.steps {
            free_at = free_at.max(now) + serial_us / cores;
            now += serial_us;
            match (step, self.tasks.get(&task)) {
                (Step::Start, Some(times)) => {
                    let begin = now + WAKE_MICROS * others;
                    free_at = free_at.max(begin) + times.work_us / cores;
                    // The last item to start is half done, on average, when the other cores run out of work.
                    let done = free_at + times.longest_us / 2.0 * others;
                    done_at.insert(task, done.max(begin + times.longest_us));
                }
                (Step::Wait, _) => now = done_at.get(&task).map_or(now, |&done| now.max(done)),
                _ => {}
            }
        }
        now.max(free_at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(steps: &[(&str, u64, f64)]) -> Frame {
        let event = |&(name, task, serial): &(&str, u64, f64)| {
            let args = serde_json::json!({"task": task, "serial_us": serial, "work_us": 8000.0, "longest_us": 100.0});
            serde_json::json!({"name": name, "cat": "schedule", "args": args})
        };
        frames(&serde_json::to_string(&steps.iter().map(event).collect::<Vec<_>>()).unwrap()).unwrap().remove(0)
    }

    #[test]
    fn one_core_takes_the_work_and_many_take_the_span() {
        let chain =
            frame(&[("start", 1, 500.0), ("wait", 1, 0.0), ("start", 2, 500.0), ("wait", 2, 0.0), ("end", 0, 0.0)]);
        assert_eq!(chain.micros(1.0), 17_000.0);
        assert_eq!(chain.micros(f64::INFINITY), 2.0 * (500.0 + WAKE_MICROS + 100.0));
    }

    #[test]
    fn serial_work_hides_behind_a_task_that_is_not_waited_for() {
        let beside = frame(&[("start", 1, 0.0), ("wait", 1, 1000.0), ("end", 0, 0.0)]);
        let after = frame(&[("start", 1, 0.0), ("wait", 1, 0.0), ("end", 0, 1000.0)]);
        assert_eq!(beside.micros(1.0), after.micros(1.0));
        assert!(beside.micros(4.0) + 700.0 < after.micros(4.0));
    }
}

//! The threads that a caller lends.

use std::sync::OnceLock;

/// Threads, each with a worker of its own.
pub trait Crew {
    /// One thread's memory.
    type Worker;

    /// The most threads that work at once.
    fn threads(&self) -> usize;

    /// For each seat below `seats`, calls `step` with its number until that gives false. One thread has a seat at a
    /// time, and any number of threads may come. It returns when all are done.
    fn share(&mut self, seats: usize, step: &(dyn Fn(&mut Self::Worker, usize) -> bool + Sync));
}

/// Runs two pieces of work side by side. What a crew has skipped because it was stopped runs afterwards.
pub(crate) fn join<A: Send + Sync, B: Send + Sync>(
    crew: &mut impl Crew,
    first: impl Fn() -> A + Sync,
    second: impl Fn() -> B + Sync,
) -> (A, B) {
    let results = (OnceLock::new(), OnceLock::new());
    crew.share(2, &|_, seat| {
        match seat {
            0 => _ = results.0.set(first()),
            _ => _ = results.1.set(second()),
        }
        false
    });
    (results.0.into_inner().unwrap_or_else(first), results.1.into_inner().unwrap_or_else(second))
}

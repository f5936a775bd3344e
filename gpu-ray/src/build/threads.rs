//! The threads that a build may use.

use parking_lot::Mutex;

/// Who does the work of a build.
pub trait Threads: Sync {
    /// Runs `work` on this thread and on up to `count - 1` others. It takes jobs until there are none.
    fn share(&self, count: usize, work: &(dyn Fn() + Sync));

    /// Whether to keep to the vector instructions that every CPU of the target has.
    fn is_plain(&self) -> bool;
}

/// The calling thread.
pub(super) struct Alone {
    pub(super) is_plain: bool,
}

impl Threads for Alone {
    fn share(&self, _: usize, work: &(dyn Fn() + Sync)) {
        work();
    }

    fn is_plain(&self) -> bool {
        self.is_plain
    }
}

/// The results of `work`, in the order of `jobs`.
pub(super) fn map<J: Send, R: Send>(threads: &dyn Threads, jobs: Vec<J>, work: impl Fn(J) -> R + Sync) -> Vec<R> {
    let count = jobs.len();
    if count <= 1 {
        return jobs.into_iter().map(work).collect();
    }
    let mut results: Vec<_> = jobs.iter().map(|_| None).collect();
    let waiting = Mutex::new(jobs.into_iter().zip(&mut results));
    threads.share(count, &|| {
        std::iter::from_fn(|| waiting.lock().next()).for_each(|(job, result)| *result = Some(work(job)));
    });
    results.into_iter().map(|result| result.expect("every job was taken")).collect()
}

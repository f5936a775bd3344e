//! Starts tasks and waits for them, on the queue's thread.

use super::board::{Board, Seat, Worker};
use super::ledger::Ledger;
use super::task::{Step, Task};
use crate::engine::{Engine, trace};
use crossbeam_utils::sync::Parker;
use gpu_core::footprint::Footprint;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Waking a thread costs about this much, so a task that is over sooner is best left to one.
const WAKE_TIME: Duration = Duration::from_micros(30);
/// The last items of a task are polled for this long before the queue's thread sleeps.
const POLL_TIME: Duration = Duration::from_micros(50);
/// More tasks than this gain nothing, and each has to be compared with the next.
const MAX_RUNNING: usize = 8;

/// When a task is shared with the pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Never.
    Alone,
    /// Once it has taken as long as waking a thread does.
    Tentative,
    /// At once.
    Shared,
}

/// Work that owns all that it needs, and so can go on while the queue's thread turns to later commands.
pub trait Job: Send + Sync + 'static {
    type Worker: Worker;

    fn items(&self) -> u64;

    /// All that it may touch.
    fn footprint(&self, engine: &Engine) -> Footprint;

    /// # Safety
    /// Nothing but its other items uses its footprint meanwhile, and each item is run once.
    unsafe fn run(&self, engine: &Engine, worker: &mut Self::Worker, item: u64);
}

struct Running<J: Job> {
    task: Arc<Task<J::Worker>>,
    /// The task points at this, which holds the other share of the job.
    step: Arc<dyn Send + Sync>,
    job: Arc<J>,
    footprint: Footprint,
}

/// Dropping it waits for its tasks.
pub struct Scheduler<J: Job> {
    engine: Arc<Engine>,
    board: Arc<Board<J::Worker>>,
    own: Box<Seat<J::Worker>>,
    parker: Parker,
    last_id: u64,
    /// In the order in which they started.
    running: Vec<Running<J>>,
    /// The jobs that have ended, for the caller to take.
    pub ended: Vec<J>,
    pub ledger: Ledger,
}

impl<J: Job> Scheduler<J> {
    /// `worker` makes the memory of each thread.
    pub fn new(engine: Arc<Engine>, worker: impl Fn() -> J::Worker) -> Self {
        Self {
            board: Board::new((1..engine.config.threads).map(|_| Seat::new(worker())).collect()),
            own: Seat::new(worker()),
            engine,
            parker: Parker::new(),
            last_id: 0,
            running: Vec::new(),
            ended: Vec::new(),
            ledger: Ledger::default(),
        }
    }

    pub fn threads(&self) -> usize {
        self.engine.config.threads
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// Begins a task on this thread, and gives the items that are left for sharing.
    fn begin(&mut self, items: u64, pace: Pace, step: &Step<J::Worker>) -> Range<u64> {
        self.last_id += 1;
        let Engine { context, pool, config, .. } = &*self.engine;
        let worker = self.own.worker_for(self.last_id);
        let start = (pace == Pace::Tentative && items > 2 && config.threads > 1).then(Instant::now);
        for item in 0..items {
            let is_due = pace == Pace::Shared || start.is_some_and(|start| item > 0 && start.elapsed() > WAKE_TIME);
            if is_due && pool.get().is_some() {
                return item..items;
            }
            while !context.is_stopped() && step(worker, item) {}
            if context.is_stopped() {
                break;
            }
        }
        items..items
    }

    /// Offers the rest of the task that was begun last.
    ///
    /// # Safety
    /// `step` stays in place until the task has been joined.
    unsafe fn share(&mut self, items: Range<u64>, step: &Step<J::Worker>, is_awaited: bool) -> Arc<Task<J::Worker>> {
        let count = items.end - items.start;
        // SAFETY: this scheduler holds the engine and joins every task, and the caller keeps the step in place.
        let task =
            Arc::new(unsafe { Task::new(self.last_id, &self.engine, step, items, self.parker.unparker().clone()) });
        self.ledger.note_start(task.id, count);
        if let Some(pool) = self.engine.pool.get() {
            self.board.post(pool, task.clone(), count - u64::from(is_awaited), is_awaited);
        }
        task
    }

    /// Helps until a task is done: with its own items, and then with those of any other.
    fn join(&mut self, task: &Task<J::Worker>) {
        let serial = self.ledger.pause();
        task.help(self.own.worker_for(task.id), || true);
        let mut idle_since = None;
        while !task.is_done() {
            if let Some(other) = idle_since.is_none().then(|| self.board.first_open()).flatten() {
                other.help(self.own.worker_for(other.id), || !task.is_done());
            } else if idle_since.get_or_insert_with(Instant::now).elapsed() < POLL_TIME {
                std::hint::spin_loop();
            } else {
                self.parker.park();
            }
        }
        self.ledger.note_wait(task.id, serial, *task.timing.lock());
        if let Some(panic) = task.panic.lock().take().filter(|_| !std::thread::panicking()) {
            std::panic::resume_unwind(panic);
        }
    }

    /// Calls `step` for each of some items until it gives false, and returns when all are done. It has no footprint: the
    /// caller has waited for whatever it conflicts with.
    pub fn run(&mut self, items: u64, pace: Pace, step: &Step<J::Worker>) {
        let left = self.begin(items, if items > 1 { pace } else { Pace::Alone }, step);
        if !left.is_empty() {
            // SAFETY: the task is joined here, and that does not return or unwind before it is done.
            let task = unsafe { self.share(left, step, true) };
            self.join(&task);
        }
    }

    /// Starts a job once the running ones that it conflicts with have ended. Its own end may come much later.
    ///
    /// # Safety
    /// All that the job names stays in place until it has ended. Nothing but jobs uses its footprint until then.
    pub unsafe fn start(&mut self, job: J, pace: Pace) {
        let mut footprint = None;
        self.wait_for_conflicts(|engine| footprint.insert(job.footprint(engine)).clone());
        if self.running.len() == MAX_RUNNING {
            self.end(0);
        }
        let engine = self.engine.clone();
        let left = self.begin(job.items(), pace, &|worker, item| {
            // SAFETY: no running job conflicts with this one, and `begin` gives each item once.
            unsafe { job.run(&engine, worker, item) };
            false
        });
        if left.is_empty() {
            return self.ended.push(job);
        }
        let footprint = footprint.unwrap_or_else(|| job.footprint(&engine));
        let job = Arc::new(job);
        let shared = job.clone();
        let step = Arc::new(move |worker: &mut J::Worker, item| {
            // SAFETY: as above, and later jobs that conflict with it wait for its end.
            unsafe { shared.run(&engine, worker, item) };
            false
        });
        // SAFETY: `running` keeps the step until `end` has joined the task.
        let task = unsafe { self.share(left, &*step, false) };
        self.running.push(Running { task, step, job, footprint });
    }

    fn end(&mut self, position: usize) {
        let Running { task, step, job, .. } = self.running.remove(position);
        self.join(&task);
        drop(step);
        self.ended.extend(Arc::into_inner(job));
    }

    fn end_each(&mut self, is_due: impl Fn(&Running<J>) -> bool) {
        while let Some(position) = self.running.iter().position(&is_due) {
            self.end(position);
        }
    }

    /// Takes note of the jobs that have ended by themselves. A trace is to show each dependence, so it leaves them.
    #[inline]
    pub fn collect(&mut self) {
        if !self.is_idle() && !trace::is_on() {
            self.end_each(|running| running.task.is_done());
        }
    }

    /// Waits for the jobs that conflict with a footprint, which is worked out only if any is running.
    #[inline]
    pub fn wait_for_conflicts(&mut self, footprint: impl FnOnce(&Engine) -> Footprint) {
        self.collect();
        if !self.is_idle() {
            let footprint = footprint(&self.engine);
            self.end_each(|running| running.footprint.conflicts_with(&footprint));
        }
    }

    /// Waits for the oldest job of which `is_wanted` holds, if one is running.
    pub fn wait_for_first(&mut self, is_wanted: impl Fn(&J) -> bool) {
        if let Some(position) = self.running.iter().position(|running| is_wanted(&running.job)) {
            self.end(position);
        }
    }

    pub fn wait_for_all(&mut self) {
        self.end_each(|_| true);
    }
}

impl<J: Job> Drop for Scheduler<J> {
    fn drop(&mut self) {
        self.wait_for_all();
    }
}

//! Where the pool's threads find the tasks of one queue.

use super::task::Task;
use crossbeam_utils::CachePadded;
use parking_lot::Mutex;
use rayon::ThreadPool;
use std::collections::VecDeque;
use std::sync::Arc;

/// One thread's memory.
pub trait Worker: Send + 'static {
    /// Forgets all that it has learned of the memory of another task.
    fn begin_task(&mut self);
}

/// A worker, and the task that it has worked for last.
pub struct Seat<W> {
    worker: CachePadded<W>,
    task: Option<u64>,
}

impl<W: Worker> Seat<W> {
    pub fn new(worker: W) -> Box<Self> {
        Box::new(Self { worker: worker.into(), task: None })
    }

    #[inline]
    pub fn worker_for(&mut self, task: u64) -> &mut W {
        if self.task.replace(task) != Some(task) {
            self.worker.begin_task();
        }
        &mut self.worker
    }
}

struct Notices<W> {
    /// The tasks that may have unclaimed items, the most urgent first.
    open: VecDeque<Arc<Task<W>>>,
    /// A thread of the pool takes one of these when it is called, and brings it back when it finds no task.
    free_seats: Vec<Box<Seat<W>>>,
}

impl<W> Notices<W> {
    fn first_open(&mut self) -> Option<Arc<Task<W>>> {
        self.open.retain(|task| task.unclaimed() > 0);
        self.open.front().cloned()
    }
}

pub struct Board<W>(Mutex<Notices<W>>);

impl<W: Worker> Board<W> {
    /// As many threads can help at once as there are seats.
    pub fn new(free_seats: Vec<Box<Seat<W>>>) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Notices { open: VecDeque::new(), free_seats })))
    }

    /// Offers a task, and calls up to `helpers` more threads. One that `is_awaited` goes before the others.
    pub fn post(self: &Arc<Self>, pool: &ThreadPool, task: Arc<Task<W>>, helpers: u64, is_awaited: bool) {
        let mut notices = self.0.lock();
        notices.open.retain(|task| task.unclaimed() > 0);
        if is_awaited {
            notices.open.push_front(task);
        } else {
            notices.open.push_back(task);
        }
        let kept = (notices.free_seats.len() as u64).saturating_sub(helpers);
        let called = notices.free_seats.split_off(kept as usize);
        drop(notices);
        for seat in called {
            let board = self.clone();
            pool.spawn(move || board.serve(seat));
        }
    }

    /// A task that has unclaimed items.
    pub fn first_open(&self) -> Option<Arc<Task<W>>> {
        self.0.lock().first_open()
    }

    fn serve(&self, mut seat: Box<Seat<W>>) {
        loop {
            let mut notices = self.0.lock();
            let Some(task) = notices.first_open() else { return notices.free_seats.push(seat) };
            drop(notices);
            task.help(seat.worker_for(task.id), || true);
        }
    }
}

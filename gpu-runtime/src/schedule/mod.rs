//! Shares the work of one queue among the threads.
//!
//! Work is a *task* of many *items*, which threads claim in order. The queue's thread starts tasks in the order of their
//! commands. It first waits for the running tasks whose footprints conflict with the new one, and helps while it waits.
//! So the tasks that run together are always independent, and no result depends on the threads.

mod board;
mod ledger;
mod scheduler;
mod task;

pub(crate) use board::Worker;
pub(crate) use scheduler::{Job, Pace, Scheduler};

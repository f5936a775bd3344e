//! Turns draws, dispatches, launches and transfers into tasks.

mod contention;
mod dispatch;
mod executor;
mod halving;
mod job;
mod passes;
mod transfer;
mod worker;

pub use dispatch::ComputePipeline;
pub use executor::Executor;
pub use transfer::Blit;

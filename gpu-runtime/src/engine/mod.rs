//! What the queues of one device share: the settings, the compiled routines, the threads and those who watch them.

mod config;
mod pool;
mod shared;
mod supervision;
mod tile_costs;
pub mod trace;
mod watchdog;

pub use config::Config;
pub use shared::Engine;
pub use tile_costs::{TileCost, TileCosts};

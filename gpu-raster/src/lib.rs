//! Runs draws, dispatches and transfers on a pool of threads.
//!
//! A pass is drawn in two parallel phases. `geometry` shades, culls, clips and bins chunks of primitives; `tiles`
//! then gives each tile to one worker, which reads the chunks in order. No result depends on who did what, or when.
//!
//! This crate is internal to tilepipe and has no stable interface. Programs use `gpu-api`.

mod arena;
mod cache;
mod commands;
mod compute;
mod config;
mod contention;
mod counters;
mod draws;
mod engine;
mod executor;
mod fragment_stage;
mod geometry;
mod heat;
mod label;
mod pipeline;
pub mod rays;
mod rect;
mod shaders;
mod simd;
mod stages;
mod statistics;
mod structures;
mod table;
pub mod threads;
mod tiers;
mod tile_costs;
mod tiles;
pub mod trace;
mod transfer;
mod watchdog;

pub use commands::*;
pub use config::Config;
pub use engine::Engine;
pub use executor::Executor;
pub use gpu_shader::Backend;
pub use label::Label;
pub use pipeline::{ComputePipeline, GraphicsPipeline};
pub use shaders::Shaders;
pub use statistics::{Statistic, Statistics, StreamCounts};
pub use tile_costs::{TileCost, TileCosts};

//! Draws: vertices in, pixels out.
//!
//! A [`DrawList`] is drawn in *rounds*. For each, [`Binning`] shades, culls, clips and sorts chunks of primitives into
//! tiles, and a [`Painting`] then gives each tile to one worker, which reads the chunks in order. The caller brings the
//! threads. No result depends on who did what, or when.
//!
//! This crate is internal to tilepipe and has no stable interface. Programs use `gpu-api`.

mod attachments;
mod binning;
mod bins;
mod bounds;
mod capture_layout;
mod commands;
mod counters;
mod crew;
mod depth_order;
mod draws;
mod fragment_stage;
mod geometry;
mod mesh_groups;
mod painting;
mod pipeline;
mod probe;
mod rect;
mod resolve;
mod shaders;
mod simd;
mod stages;
mod statistics;
mod stroke;
mod targets;
mod tessellator;
mod tiers;
mod tile_buffer;
mod tiles;
mod topology;
mod worker;

pub use attachments::{Attachment, ClearValue, Load, Pass, Target};
pub use binning::{Binning, Round};
pub use commands::{Capture, Draw, Indices};
pub use counters::Counters;
pub use crew::Crew;
pub use draws::{DrawList, Observers};
pub use geometry::wave::Wave;
pub use mesh_groups::MeshGroups;
pub use painting::Painting;
pub use pipeline::GraphicsPipeline;
pub use shaders::Shaders;
pub use statistics::{Statistic, Statistics, StreamCounts};
pub use targets::{Clear, Finish, Targets};
pub use worker::Worker;

//! Launches of ray-tracing pipelines.
//!
//! A worker takes a block of the launch, and runs its batches until each is suspended. It then serves all their rays
//! together. Rays that agree on a shader stay in their packet, and scattered ones are gathered into full batches.
//! Blocks do not depend on the threads.

mod blocks;
mod habits;
mod handle;
mod jobs;
mod launch;
mod limits;
mod packets;
mod pipeline;
mod seats;
mod table;
mod trace;
mod waves;

pub use gpu_ray::flags as ray_flags;
pub use gpu_shader::routine::rays::MAX_ATTRIBUTE_BYTES;
pub use handle::HANDLE_BYTES;
pub(crate) use launch::RayLaunch;
pub use limits::{MAX_CALL_DEPTH, MAX_INVOCATIONS, MAX_RECURSION_DEPTH, check_launch_size};
pub use pipeline::STAGES;
pub use pipeline::{Group, HitGroup, RayPipeline};
pub use table::{BindingTable, TableRegion};
pub(crate) use waves::RayWorker;

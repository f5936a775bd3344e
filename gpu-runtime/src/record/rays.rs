//! Records launches of rays.

use super::CommandBuffer;
use crate::command::{Command, LargeCommand};
use crate::launch::Launch;
use crate::rays::RayPipeline;
use gpu_core::Result;

impl CommandBuffer {
    /// Picks the pipeline of later launches.
    pub fn bind_ray_pipeline(&mut self, pipeline: &RayPipeline) -> Result<()> {
        self.stream.push(Command::BindRays(pipeline.into()))
    }

    /// Runs a ray generation shader for each point of a launch.
    pub fn trace_rays(&mut self, launch: Launch) -> Result<()> {
        self.outside_pass("a launch of rays")?;
        self.stream.push_large(LargeCommand::TraceRays(launch))
    }
}

//! Records launches of ray-tracing pipelines.

use super::Recorder;
use crate::hazard::Scope;
use crate::name::about;
use crate::raw::Launch;
use crate::raw::rays::check_launch_size;
use crate::{RayPipeline, Result};

impl Recorder {
    /// Runs the ray generation shader once for each point of `size`, up to 2^30 in all.
    ///
    /// The sets and push constants must serve every shader of the pipeline, whether or not a ray reaches it.
    pub fn trace_rays(&mut self, pipeline: &RayPipeline, size: [u32; 3]) -> Result<()> {
        self.device.check_owns(&pipeline.device, "the pipeline")?;
        check_launch_size(size)?;
        let (rays, mut scope) = (&pipeline.inner, Scope::default());
        about(&[&rays.name], || {
            rays.raw.shaders().iter().try_for_each(|shader| self.check_resources(shader, &mut scope))
        })?;
        self.recording.retain(rays);
        self.recording.commands.bind_ray_pipeline(&rays.raw)?;
        self.recording.commands.trace_rays(Launch::Direct { table: rays.table, size })
    }
}

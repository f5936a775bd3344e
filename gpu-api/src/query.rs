//! Queries: numbers that commands measure.

use crate::device::Guarded;
use crate::{Device, Result, ensure, raw, vk};
use std::fmt;
use std::sync::Arc;

/// The numbers of a result, with room for the longest.
pub(crate) type Numbers = [u64; 13];

/// A result of [`Recorder::timestamp`](crate::Recorder::timestamp), or of a `count_` method of
/// [`RenderPass`](crate::RenderPass). Each run of its command buffer measures anew.
#[derive(Clone)]
pub struct Query<T = u64> {
    pub(crate) device: Device,
    pub(crate) pool: Arc<Guarded<raw::QueryPool>>,
    pub(crate) decode: fn(Numbers) -> T,
}

impl<T> fmt::Debug for Query<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Query").finish_non_exhaustive()
    }
}

impl<T> Query<T> {
    /// The result of the last submission, once that is done.
    pub fn read(&self) -> Result<T> {
        let (mut numbers, flags) = (Numbers::default(), vk::QueryResultFlags::TYPE_64);
        let (bytes, stride) = (bytemuck::cast_slice_mut(&mut numbers), size_of::<Numbers>() as u64);
        let fetch = |pool: &raw::QueryPool| self.device.raw().query_results(pool, 0..1, bytes, stride, flags);
        ensure!(self.device.access(&self.pool, fetch)??, "a query is read before its command buffer is submitted");
        Ok((self.decode)(numbers))
    }
}

/// Each field with its place among the bits of [`vk::QueryPipelineStatisticFlags`].
macro_rules! statistics {
    ($(#[$doc:meta] $field:ident = $bit:literal,)+) => {
        /// The work of some draws, from [`RenderPass::count_work`](crate::RenderPass::count_work).
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct PipelineStatistics {
            $(#[$doc] pub $field: u64,)+
        }

        impl PipelineStatistics {
            pub(crate) fn decode(numbers: Numbers) -> Self {
                Self { $($field: numbers[$bit],)+ }
            }
        }
    };
}

statistics! {
    /// Vertices that were drawn.
    input_vertices = 0,
    /// Primitives, or patches, that those formed.
    input_primitives = 1,
    /// Invocations of vertex shaders.
    vertex_invocations = 2,
    /// Invocations of geometry shaders.
    geometry_invocations = 3,
    /// Primitives that geometry shaders made, in all streams.
    geometry_primitives = 4,
    /// Primitives that reached the rasterizer, before clipping and the culling of faces.
    rasterized_primitives = 5,
    /// Invocations of fragment shaders, those that the depth test then spares among them.
    fragment_invocations = 7,
    /// Patches that tessellation control shaders took.
    control_patches = 8,
    /// Invocations of tessellation evaluation shaders.
    evaluation_invocations = 9,
    /// Invocations of task shaders.
    task_invocations = 11,
    /// Invocations of mesh shaders.
    mesh_invocations = 12,
}

impl PipelineStatistics {
    /// With every flag, each number has the place of its bit.
    pub(crate) const FLAGS: vk::QueryPipelineStatisticFlags =
        vk::QueryPipelineStatisticFlags::from_raw((1 << (size_of::<Numbers>() / size_of::<u64>())) - 1);
}

/// The primitives of one vertex stream, from [`RenderPass::count_captured`](crate::RenderPass::count_captured).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CaptureCounts {
    /// Those that were captured.
    pub written: u64,
    /// Those that would have been, had there been room for all.
    pub needed: u64,
}

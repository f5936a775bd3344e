//! What draws count for queries.

use gpu_core::limits::MAX_STREAMS;
use gpu_core::state::FragmentSize;
use gpu_shader::routine::tile::Quad;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One count. The first thirteen are in the order of the bits of `VkQueryPipelineStatisticFlags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    /// Vertices that input assembly took.
    InputVertices,
    /// Primitives, or patches, that it made of them.
    InputPrimitives,
    /// Invocations of vertex shaders.
    VertexInvocations,
    /// Invocations of geometry shaders.
    GeometryInvocations,
    /// Primitives that geometry shaders made, in all streams.
    GeometryPrimitives,
    /// Primitives that reached clipping.
    ClippingInvocations,
    /// Primitives that left it. One that lies outside the view counts too, as Vulkan allows.
    ClippingPrimitives,
    /// Invocations of fragment shaders, those that an early depth test then spares among them.
    FragmentInvocations,
    /// Patches that control shaders took.
    ControlPatches,
    /// Invocations of evaluation shaders.
    EvaluationInvocations,
    /// Invocations of compute shaders. No draw counts this one.
    ComputeInvocations,
    /// Invocations of task shaders.
    TaskInvocations,
    /// Invocations of mesh shaders.
    MeshInvocations,
    /// Primitives that mesh shaders made.
    MeshPrimitives,
}

/// The primitives of one vertex stream.
#[derive(Debug, Default)]
pub struct StreamCounts {
    /// Those that the last stage before rasterization made, unless that is a mesh shader.
    pub generated: AtomicU64,
    /// Those that transform feedback wrote.
    pub written: AtomicU64,
    /// Those that it would have written, had there been room.
    pub needed: AtomicU64,
}

/// The counts of some draws. They are complete once those draws are flushed.
#[derive(Debug, Default)]
pub struct Statistics {
    /// By [`Statistic`].
    pub counts: [AtomicU64; Statistic::MeshPrimitives as usize + 1],
    /// By stream.
    pub streams: [StreamCounts; MAX_STREAMS],
}

impl Statistics {
    /// One count.
    pub fn get(&self, statistic: Statistic) -> u64 {
        self.counts[statistic as usize].load(Relaxed)
    }

    /// Adds to one count.
    pub fn add(&self, statistic: Statistic, count: u64) {
        self.counts[statistic as usize].fetch_add(count, Relaxed);
    }

    /// Counts the invocations of a fragment shader that these quads call for.
    #[cold]
    pub(crate) fn count_fragments(&self, quads: &[Quad], by_sample: bool, size: FragmentSize) {
        let pixels = |coverage: u32| (0..8).fold(0, |all, sample| all | coverage >> Quad::first_bit(sample)) & 0xf;
        let [width, height] = size.sides();
        let fragments = |pixels: u32| {
            let rows = if width == 2 { (pixels | pixels >> 1) & 0b0101 } else { pixels };
            if height == 2 { (rows | rows >> 2) & 0b0011 } else { rows }
        };
        let lanes = quads.iter().map(|quad| if by_sample { quad.coverage } else { fragments(pixels(quad.coverage)) });
        self.add(Statistic::FragmentInvocations, lanes.map(|lanes| u64::from(lanes.count_ones())).sum());
    }
}

//! Queries around the draws of a pass.

use super::RenderPass;
use crate::query::Numbers;
use crate::raw::QueryKind;
use crate::{CaptureCounts, PipelineStatistics, Query, Result, ensure};
use gpu_core::limits::MAX_STREAMS;

impl RenderPass<'_> {
    /// Counts the samples of `draws` that pass the depth and stencil tests.
    pub fn count_samples(&mut self, draws: impl FnOnce(&mut Self) -> Result<()>) -> Result<Query> {
        self.count("samples", (QueryKind::Occlusion, 0), |[samples, ..]| samples, draws)
    }

    /// Counts the primitives and the invocations of each stage in `draws`.
    pub fn count_work(&mut self, draws: impl FnOnce(&mut Self) -> Result<()>) -> Result<Query<PipelineStatistics>> {
        let kind = QueryKind::Statistics(PipelineStatistics::FLAGS);
        self.count("pipeline statistics", (kind, 0), PipelineStatistics::decode, draws)
    }

    /// Counts the primitives of `draws` that [`Self::capture`] takes from `stream`, which is 0 unless a geometry shader
    /// names others.
    pub fn count_captured(
        &mut self,
        stream: u32,
        draws: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Query<CaptureCounts>> {
        ensure!((stream as usize) < MAX_STREAMS, "stream {stream}; there are {MAX_STREAMS}");
        let decode = |[written, needed, ..]: Numbers| CaptureCounts { written, needed };
        self.count("the primitives of that stream", (QueryKind::Captured, stream), decode, draws)
    }

    fn count<T>(
        &mut self,
        what: &str,
        (kind, stream): (QueryKind, u32),
        decode: fn(Numbers) -> T,
        draws: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Query<T>> {
        ensure!(!self.counting.contains(&(kind, stream)), "{what} are already being counted");
        let query = self.recorder.new_query(kind, decode)?;
        self.commands().begin_query(&query.pool.value, 0, stream)?;
        self.counting.push((kind, stream));
        let result = draws(self);
        self.counting.pop();
        self.commands().end_query(&query.pool.value, 0)?;
        result.map(|()| query)
    }
}

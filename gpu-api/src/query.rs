//! Queries: single numbers that commands measure.

use crate::device::Guarded;
use crate::{Device, Result, ensure, raw, vk};
use std::fmt;
use std::sync::Arc;

/// A number from [`Recorder::timestamp`](crate::Recorder::timestamp) or
/// [`RenderPass::count_samples`](crate::RenderPass::count_samples). Each run of its command buffer measures anew.
#[derive(Clone)]
pub struct Query {
    pub(crate) device: Device,
    pub(crate) pool: Arc<Guarded<raw::QueryPool>>,
}

impl fmt::Debug for Query {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Query").finish_non_exhaustive()
    }
}

impl Query {
    /// The result of the last submission, once that is done.
    pub fn read(&self) -> Result<u64> {
        let (mut bytes, flags) = ([0; 8], vk::QueryResultFlags::TYPE_64);
        let fetch = |pool: &raw::QueryPool| self.device.raw().query_results(pool, 0..1, &mut bytes, 8, flags);
        ensure!(self.device.access(&self.pool, fetch)??, "a query is read before its command buffer is submitted");
        Ok(u64::from_le_bytes(bytes))
    }
}

//! Query pools, and the layout of their results.

use super::{invalid, try_collect};
use gpu_core::{Result, vk};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

/// What the queries of a pool measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueryKind {
    /// Samples that pass the depth and stencil tests.
    Occlusion,
    /// Nanoseconds since the device was made.
    Timestamp,
}

#[derive(Debug, Default)]
pub(crate) struct Query {
    pub value: AtomicU64,
    available: AtomicBool,
}

impl Query {
    pub fn reset(&self) {
        self.available.store(false, Release);
        self.value.store(0, Relaxed);
    }

    pub fn publish(&self) {
        self.available.store(true, Release);
    }

    pub fn is_available(&self) -> bool {
        self.available.load(Acquire)
    }
}

/// An array of queries.
#[derive(Debug)]
pub struct QueryPool {
    pub(crate) kind: QueryKind,
    queries: Vec<Query>,
}

impl QueryPool {
    /// `count` queries, none of them available.
    pub fn new(kind: QueryKind, count: u32) -> Result<Self> {
        Ok(Self { kind, queries: try_collect((0..count).map(|_| Query::default()))? })
    }

    /// The bytes that `count` results take, `stride` apart.
    pub fn results_size(count: u32, stride: u64, flags: vk::QueryResultFlags) -> u64 {
        let words = if flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY) { 2 } else { 1 };
        let last = words * word_bytes(flags) as u64;
        count.checked_sub(1).map_or(0, |before| stride.saturating_mul(before.into()).saturating_add(last))
    }

    /// Makes queries unavailable, from the host.
    pub fn reset(&self, first: u32, count: u32) -> Result<()> {
        self.range(first, count).map(|queries| queries.iter().for_each(Query::reset))
    }

    pub(crate) fn range(&self, first: u32, count: u32) -> Result<&[Query]> {
        match self.queries.get(first as usize..).and_then(|rest| rest.get(..count as usize)) {
            Some(queries) => Ok(queries),
            None => invalid(format!("{count} queries from {first} on, in a pool of {}", self.queries.len())),
        }
    }

    pub(crate) fn check(&self, kind: QueryKind, index: u32) -> Result<()> {
        if kind != self.kind {
            return invalid(format!("a pool of {:?} queries is used for {kind:?}", self.kind));
        }
        self.range(index, 1).map(drop)
    }
}

fn word_bytes(flags: vk::QueryResultFlags) -> usize {
    if flags.contains(vk::QueryResultFlags::TYPE_64) { 8 } else { 4 }
}

/// Writes the results to `out`, which has room for them, and says whether all were available.
pub(crate) fn write_results(queries: &[Query], out: &mut [u8], stride: u64, flags: vk::QueryResultFlags) -> bool {
    let (bytes, mut all_available) = (word_bytes(flags), true);
    for (index, query) in queries.iter().enumerate() {
        let mut put = |word: usize, value: u64| {
            out[index * stride as usize + word * bytes..][..bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
        };
        let available = query.is_available();
        if available || flags.contains(vk::QueryResultFlags::PARTIAL) {
            put(0, query.value.load(Relaxed));
        }
        if flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY) {
            put(1, available.into());
        }
        all_available &= available;
    }
    all_available
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unavailable_result_leaves_its_word_alone() {
        let pool = QueryPool::new(QueryKind::Occlusion, 2).unwrap();
        pool.queries[1].value.store(9, Relaxed);
        pool.queries[1].publish();
        let (mut words, flags) = ([7u32; 5], vk::QueryResultFlags::WITH_AVAILABILITY);
        assert_eq!(QueryPool::results_size(2, 12, flags), 20);
        assert!(!write_results(&pool.queries, bytemuck::cast_slice_mut(&mut words), 12, flags));
        assert_eq!(words, [7, 0, 7, 9, 1]);
    }
}

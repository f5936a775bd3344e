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
    /// One count for each flag, in the order of their bits.
    Statistics(vk::QueryPipelineStatisticFlags),
    /// The primitives of a stream that transform feedback wrote, and those that it would have, had there been room.
    Captured,
    /// The primitives that a stream was given.
    Generated,
    /// The primitives of mesh shaders.
    MeshPrimitives,
    /// A number that describes an acceleration structure.
    Structure(gpu_ray::Property),
}

impl QueryKind {
    /// How many numbers one result has.
    pub fn values(self) -> usize {
        match self {
            Self::Statistics(flags) => flags.as_raw().count_ones() as usize,
            Self::Captured => 2,
            _ => 1,
        }
    }
}

/// One query of a pool.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    pub kind: QueryKind,
    pub values: &'a [AtomicU64],
    available: &'a AtomicBool,
}

impl Query<'_> {
    fn reset(self) {
        self.available.store(false, Release);
        self.values.iter().for_each(|value| value.store(0, Relaxed));
    }

    /// Gives a query of one value its result.
    pub fn set(self, value: u64) {
        self.values[0].store(value, Relaxed);
    }

    pub fn publish(self) {
        self.available.store(true, Release);
    }

    pub fn is_available(self) -> bool {
        self.available.load(Acquire)
    }

    pub fn is(self, other: Query) -> bool {
        std::ptr::eq(self.available, other.available)
    }
}

/// An array of queries.
#[derive(Debug)]
pub struct QueryPool {
    kind: QueryKind,
    values: Vec<AtomicU64>,
    available: Vec<AtomicBool>,
}

impl QueryPool {
    /// `count` queries, none of them available.
    pub fn new(kind: QueryKind, count: u32) -> Result<Self> {
        let values = try_collect((0..count as usize * kind.values()).map(|_| AtomicU64::default()))?;
        Ok(Self { kind, values, available: try_collect((0..count).map(|_| AtomicBool::default()))? })
    }

    /// What they measure.
    pub fn kind(&self) -> QueryKind {
        self.kind
    }

    /// The bytes that `count` results take, `stride` apart.
    pub fn results_size(&self, count: u32, stride: u64, flags: vk::QueryResultFlags) -> u64 {
        let words = self.kind.values() + usize::from(flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY));
        let last = (words * word_bytes(flags)) as u64;
        count.checked_sub(1).map_or(0, |before| stride.saturating_mul(before.into()).saturating_add(last))
    }

    /// Makes queries unavailable, from the host.
    pub fn reset(&self, first: u32, count: u32) -> Result<()> {
        self.range(first, count).map(|queries| queries.for_each(Query::reset))
    }

    pub(crate) fn range(&self, first: u32, count: u32) -> Result<impl Iterator<Item = Query<'_>> + Clone> {
        let (kind, end) = (self.kind, first as usize + count as usize);
        if end > self.available.len() {
            return invalid(format!("{count} queries from {first} on, in a pool of {}", self.available.len()));
        }
        let values = move |index: usize| &self.values[index * kind.values()..][..kind.values()];
        Ok((first as usize..end).map(move |index| Query {
            kind,
            values: values(index),
            available: &self.available[index],
        }))
    }

    pub(crate) fn check(&self, for_timestamp: bool, index: u32) -> Result<()> {
        if for_timestamp != (self.kind == QueryKind::Timestamp) {
            let purpose = if for_timestamp { "a timestamp" } else { "counting" };
            return invalid(format!("a pool of {:?} queries is used for {purpose}", self.kind));
        }
        self.range(index, 1).map(drop)
    }
}

fn word_bytes(flags: vk::QueryResultFlags) -> usize {
    if flags.contains(vk::QueryResultFlags::TYPE_64) { 8 } else { 4 }
}

/// Writes the results to `out`, which has room for them, and says whether all were available.
pub(crate) fn write_results<'a>(
    queries: impl Iterator<Item = Query<'a>>,
    out: &mut [u8],
    stride: u64,
    flags: vk::QueryResultFlags,
) -> bool {
    let (bytes, mut all_available) = (word_bytes(flags), true);
    for (index, query) in queries.enumerate() {
        let mut put = |word: usize, value: u64| {
            out[index * stride as usize + word * bytes..][..bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
        };
        let available = query.is_available();
        if available || flags.contains(vk::QueryResultFlags::PARTIAL) {
            query.values.iter().enumerate().for_each(|(word, value)| put(word, value.load(Relaxed)));
        }
        if flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY) {
            put(query.values.len(), available.into());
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
        pool.values[1].store(9, Relaxed);
        pool.range(1, 1).unwrap().for_each(Query::publish);
        let (mut words, flags) = ([7u32; 5], vk::QueryResultFlags::WITH_AVAILABILITY);
        assert_eq!(pool.results_size(2, 12, flags), 20);
        assert!(!write_results(pool.range(0, 2).unwrap(), bytemuck::cast_slice_mut(&mut words), 12, flags));
        assert_eq!(words, [7, 0, 7, 9, 1]);
    }
}

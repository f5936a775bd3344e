//! The queries that are under way while commands run.
//!
//! A draw adds to one set of statistics, however many queries are active. A new set starts whenever one of them begins
//! or ends, and each is shared out once its draws have run. So a query inside a pass does not flush it.

use crate::query::Query;
use crate::{QueryKind, invalid};
use gpu_core::Result;
use gpu_raster::{Statistic, Statistics};
use smallvec::SmallVec;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

const MAX_ACTIVE: usize = 64;

/// Queries, each with its vertex stream.
type Counting<'a> = SmallVec<[(Query<'a>, u8); 2]>;

#[derive(Default)]
pub(super) struct Queries<'a> {
    pub occlusion: Option<&'a AtomicU64>,
    counting: Counting<'a>,
    /// Draws hold the address of each box.
    stretches: Vec<(Box<Statistics>, Counting<'a>)>,
    /// Queries that have ended, but whose draws may not have run.
    ended: Vec<Query<'a>>,
}

fn share(statistics: &Statistics, query: Query, stream: u8) {
    let add = |(value, count): (&AtomicU64, &AtomicU64)| _ = value.fetch_add(count.load(Relaxed), Relaxed);
    let (values, stream) = (query.values.iter(), &statistics.streams[usize::from(stream)]);
    match query.kind {
        QueryKind::Statistics(flags) => {
            let asked = (0..).zip(&statistics.counts).filter(|(bit, _)| flags.as_raw() >> bit & 1 != 0);
            values.zip(asked.map(|(_, count)| count)).for_each(add);
        }
        QueryKind::Captured => values.zip([&stream.written, &stream.needed]).for_each(add),
        QueryKind::Generated => values.zip([&stream.generated]).for_each(add),
        QueryKind::MeshPrimitives => values.zip([&statistics.counts[Statistic::MeshPrimitives as usize]]).for_each(add),
        QueryKind::Occlusion | QueryKind::Timestamp | QueryKind::Structure(_) => {}
    }
}

impl<'a> Queries<'a> {
    /// What work adds to now.
    pub fn statistics(&self) -> Option<&Statistics> {
        self.stretches.last().filter(|_| !self.counting.is_empty()).map(|stretch| &*stretch.0)
    }

    fn start_stretch(&mut self) {
        if !self.counting.is_empty() {
            self.stretches.push((Box::default(), self.counting.clone()));
        }
    }

    /// Zink has several queries of one kind active at once, though Vulkan allows only one.
    pub fn begin(&mut self, query: Query<'a>, stream: u8) -> Result<()> {
        if query.kind == QueryKind::Occlusion {
            self.occlusion = query.values.first();
        } else if self.counting.len() == MAX_ACTIVE {
            return invalid(format!("more than {MAX_ACTIVE} queries are active at once"));
        } else {
            self.counting.push((query, stream));
            self.start_stretch();
        }
        Ok(())
    }

    pub fn end(&mut self, query: Query<'a>) {
        if query.kind == QueryKind::Occlusion {
            self.occlusion = None;
        }
        if let Some(position) = self.counting.iter().position(|counting| counting.0.is(query)) {
            self.counting.remove(position);
            self.start_stretch();
        }
        self.ended.push(query);
    }

    pub fn has_ended(&self) -> bool {
        !self.ended.is_empty()
    }

    /// Makes the ended queries available. Every draw so far has run, and later ones are told of `statistics` anew.
    pub fn publish(&mut self) {
        for (statistics, queries) in self.stretches.drain(..) {
            queries.into_iter().for_each(|(query, stream)| share(&statistics, query, stream));
        }
        self.start_stretch();
        self.ended.drain(..).for_each(Query::publish);
    }
}

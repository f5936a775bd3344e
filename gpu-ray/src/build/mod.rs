//! Builds and updates structures. The bytes are the same on any number of threads.
//!
//! Working memory is our own, 32 bytes for each primitive: the application's scratch buffer could change under us.

mod fit;
mod split;
mod threads;
mod topology;

pub use threads::Threads;

use crate::input::Source;
use crate::tree::{Id, Tree};
use crate::{Geometry, Kind, Structure};
use fit::{Plan, fit};
use gpu_core::directory::Directory;
use gpu_core::{Error, Result};
use split::{Effort, Piece};
use threads::{Alone, map};

/// The primitives that one job reads. A build of no more stays on one thread.
const JOB_PRIMITIVES: usize = 1 << 13;

/// The build or the update of one structure.
#[derive(Clone, Debug)]
pub struct Build {
    /// What all the geometries are.
    pub kind: Kind,
    /// The input.
    pub geometries: Vec<Geometry>,
    /// For an update, the structure whose shape is kept. If that does not match the input, a new one is built.
    pub source: Option<Structure>,
    /// Where the result goes.
    pub target: Structure,
    /// Whether a quicker build is worth slower rays.
    pub is_hasty: bool,
}

impl Build {
    fn primitives(&self) -> u64 {
        self.geometries.iter().map(|geometry| u64::from(geometry.range.primitive_count)).sum()
    }

    /// Fails unless the geometries go together.
    pub fn check(&self) -> Result<()> {
        let (count, kind) = (self.geometries.len(), self.kind);
        let limit = if kind == Kind::Instances { 1 } else { Structure::MAX_GEOMETRIES as usize };
        let cause = match self.geometries.iter().map(|geometry| geometry.shape.kind()).find(|&other| other != kind) {
            Some(other) => format!("an acceleration structure of {kind:?} is given {other:?}"),
            None if count > limit => format!("{count} geometries of {kind:?} in one structure; the limit is {limit}"),
            None => return Ok(()),
        };
        Err(Error::Invalid(cause))
    }

    /// Runs `builds`, which do not depend on each other. Small ones run side by side.
    ///
    /// # Safety
    /// Work is marked as running in `directory`, and all places are live.
    pub unsafe fn run_all(builds: &[Self], directory: &Directory, threads: &dyn Threads) -> Result<()> {
        let (small, large): (Vec<_>, Vec<_>) =
            builds.iter().partition(|build| build.primitives() <= JOB_PRIMITIVES as u64);
        let alone = Alone { is_plain: threads.is_plain() };
        let is_worth_sharing = small.iter().map(|build| build.primitives() + 16).sum::<u64>() > JOB_PRIMITIVES as u64;
        // SAFETY: work is marked as running in `directory`, and all places are live.
        let run = |build: &Self, threads: &dyn Threads| unsafe { build.run(directory, threads) };
        let results = map(if is_worth_sharing { threads } else { &alone }, small, |build| run(build, &alone));
        results.into_iter().chain(large.into_iter().map(|build| run(build, threads))).collect()
    }

    /// # Safety
    /// As [`Self::run_all`].
    unsafe fn run(&self, directory: &Directory, threads: &dyn Threads) -> Result<()> {
        self.check()?;
        // SAFETY: work is marked as running, and all the places of the build are live.
        let (sources, room, earlier) = unsafe {
            let sources: Vec<_> = self.geometries.iter().map(|geometry| Source::new(directory, geometry)).collect();
            (sources, self.target.bytes(directory), self.source.and_then(|source| Tree::open(source.bytes(directory))))
        };
        let (kind, count) = (self.kind, self.primitives());
        if let Some(earlier) = earlier.filter(|tree| tree.kind == kind && u64::from(tree.items) == count)
            && let Some(tree) = Tree::create(room, kind, earlier.items, earlier.nodes)
        {
            if room.start() != earlier.bytes().start() {
                room.copy_from(earlier.bytes());
            }
            fit(threads, &tree, &sources, None);
            return Ok(());
        }
        let too_small = || {
            let (needed, given) = (kind.max_size(count), room.len());
            Error::Invalid(format!(
                "an acceleration structure of {count} {kind:?} needs {needed} bytes, and has {given}"
            ))
        };
        if kind.max_size(count) > room.len() {
            return Err(too_small());
        }
        let mut pieces = gather(threads, &sources, count as usize)?;
        let effort = Effort { samples: if self.is_hasty { 24 } else { 256 }, leaf_bits: kind.leaf_size().ilog2() };
        let links = topology::arrange(threads, &mut pieces, effort);
        let tree = Tree::create(room, kind, count as u32, links.len() as u32).ok_or_else(too_small)?;
        fit(threads, &tree, &sources, Some(Plan { links: &links, pieces: &pieces }));
        Ok(())
    }
}

/// The `count` primitives of all `sources`, in order.
fn gather(threads: &dyn Threads, sources: &[Source], count: usize) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    pieces.try_reserve_exact(count).map_err(|_| Error::OutOfMemory((count * size_of::<Piece>()) as u64))?;
    let (mut rest, mut jobs) = (&mut pieces.spare_capacity_mut()[..count], Vec::new());
    for (geometry, source) in (0..).zip(sources) {
        let own = rest.split_off_mut(..source.count as usize).expect("the count is the sum of all");
        jobs.extend(
            (0..).step_by(JOB_PRIMITIVES).zip(own.chunks_mut(JOB_PRIMITIVES)).map(|job| (geometry, source, job)),
        );
    }
    let alone = Alone { is_plain: threads.is_plain() };
    map(if count > JOB_PRIMITIVES { threads } else { &alone }, jobs, |(geometry, source, (first, places))| {
        for (primitive, place) in (first..).zip(places) {
            place.write(Piece::new(source.bounds(primitive), Id::new(primitive, geometry, source.is_opaque)));
        }
    });
    assert!(rest.is_empty());
    // SAFETY: the jobs have written every piece.
    unsafe { pieces.set_len(count) };
    Ok(pieces)
}

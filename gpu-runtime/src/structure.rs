//! Commands on acceleration structures, which the queue or the host runs.

use crate::engine::{Engine, trace};
use crate::fallible::invalid;
use crate::query::{QueryKind, QueryPool};
use gpu_core::Result;
use gpu_core::directory::Directory;
use gpu_ray::{Build, Property, Range, Transfer};

/// Work on acceleration structures.
#[derive(Clone, Debug)]
pub enum StructureCommand {
    /// Builds and updates that do not depend on each other.
    Build(Vec<Build>),
    /// A build whose ranges are read when it runs.
    BuildIndirect {
        /// All but the ranges.
        build: Build,
        /// The device address of the first range.
        ranges: u64,
        /// The bytes from one to the next.
        stride: u32,
    },
    /// A copy.
    Transfer(Transfer),
}

fn read_range(directory: &Directory, address: u64) -> Result<Range> {
    let span = directory.resolve(address).range(0, size_of::<Range>() as u64)?;
    // SAFETY: work is running, so the memory stays in place.
    let [primitive_count, primitive_offset, first_vertex, transform_offset] =
        unsafe { span.start().cast::<[u32; 4]>().read_unaligned() };
    Ok(Range { primitive_count, primitive_offset, first_vertex, transform_offset })
}

impl StructureCommand {
    pub(super) fn check(&self) -> Result<()> {
        match self {
            Self::Build(builds) => builds.iter().try_for_each(Build::check),
            Self::BuildIndirect { build, .. } => build.check(),
            Self::Transfer(_) => Ok(()),
        }
    }

    /// # Safety
    /// The places that the command names are live.
    #[inline(never)]
    pub(super) unsafe fn run(&self, engine: &Engine) -> Result<()> {
        let directory = engine.directory();
        let _running = directory.begin_work();
        let _span = trace::span("acceleration structures");
        // SAFETY: the caller's promise, and work is marked as running.
        unsafe {
            match self {
                Self::Build(builds) => Build::run_all(builds, directory, engine),
                Self::BuildIndirect { build, ranges, stride } => {
                    let mut build = build.clone();
                    for (index, geometry) in (0..).zip(&mut build.geometries) {
                        geometry.range = read_range(directory, ranges.wrapping_add(index * u64::from(*stride)))?;
                    }
                    Build::run_all(&[build], directory, engine)
                }
                Self::Transfer(transfer) => transfer.run(directory),
            }
        }
    }
}

impl QueryPool {
    /// What it asks of structures.
    pub(super) fn property(&self) -> Result<Property> {
        match self.kind() {
            QueryKind::Structure(property) => Ok(property),
            kind => invalid(format!("a pool of {kind:?} queries is used for an acceleration structure")),
        }
    }
}

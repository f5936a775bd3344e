//! Binding tables. They lie in memory that shaders can write, so a handle is only an index, checked at each use.
//!
//! An entry outside its buffer, a damaged handle, and a group of the wrong kind all stand for no shader.

use super::handle::{HANDLE_BYTES, Name};
use super::pipeline::{Group, HitGroup, RayPipeline};
use gpu_core::directory::Directory;
use gpu_core::memory::Span;
use gpu_shader::Stage;

/// The entries of one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TableRegion {
    /// The device address of the first.
    pub address: u64,
    /// The bytes from one to the next.
    pub stride: u64,
}

/// Where a launch finds its shaders. An entry is a handle, and then any data for the shaders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BindingTable {
    /// The device address of the entry of the ray generation shader.
    pub generation: u64,
    /// The miss shaders.
    pub miss: TableRegion,
    /// The hit groups.
    pub hit: TableRegion,
    /// The callable shaders.
    pub callable: TableRegion,
}

/// A shader that a table names.
#[derive(Clone, Copy)]
pub(super) struct Callee {
    pub shader: u32,
    /// The low word of the address of its data.
    pub table_offset: u32,
    /// Whether it cannot share a batch with other entries of the same shader.
    pub is_alone: bool,
}

/// A table whose memory has been found.
pub(super) struct Entries<'a> {
    pipeline: &'a RayPipeline,
    regions: [(TableRegion, Span); 4],
}

impl<'a> Entries<'a> {
    /// # Safety
    /// Work is marked as running in `directory` while this is in use.
    pub unsafe fn new(directory: &Directory, pipeline: &'a RayPipeline, table: &BindingTable) -> Self {
        let regions = [TableRegion { address: table.generation, stride: 0 }, table.miss, table.callable, table.hit];
        Self { pipeline, regions: regions.map(|region| (region, directory.resolve(region.address))) }
    }

    fn region(&self, stage: Stage) -> &(TableRegion, Span) {
        &self.regions[match stage {
            Stage::RayGeneration => 0,
            Stage::Miss => 1,
            Stage::Callable => 2,
            _ => 3,
        }]
    }

    /// The high word of the addresses of a stage's entries.
    pub fn slot(&self, stage: Stage) -> u32 {
        (self.region(stage).0.address >> 32) as u32
    }

    #[inline]
    fn entry(&self, stage: Stage, index: u64) -> Option<(Group, u32)> {
        let (region, memory) = self.region(stage);
        let offset = index.checked_mul(region.stride)?;
        let start =
            Some(memory.clamped(offset, size_of::<Name>() as u64)).filter(|start| start.len() == size_of::<Name>())?;
        // SAFETY: the bytes are in range, and stay in place while work runs.
        let name = unsafe { start.start().cast::<Name>().read_unaligned() };
        Some((self.pipeline.group(name)?, (region.address + offset) as u32 + HANDLE_BYTES as u32))
    }

    #[inline]
    fn callee(&self, shader: u32, table_offset: u32) -> Callee {
        Callee { shader, table_offset, is_alone: self.pipeline.habits[shader as usize].has_own_tables }
    }

    #[inline]
    pub fn general(&self, stage: Stage, index: u32) -> Option<Callee> {
        let (Group::General(shader), table_offset) = self.entry(stage, index.into())? else { return None };
        (self.pipeline.shaders[shader as usize].stage() == stage).then(|| self.callee(shader, table_offset))
    }

    /// The shader that `pick` takes from a hit group.
    #[inline]
    pub fn of_hit(&self, index: u32, pick: impl FnOnce(HitGroup) -> Option<u32>) -> Option<Callee> {
        let (Group::Hit(group), table_offset) = self.entry(Stage::ClosestHit, index.into())? else { return None };
        Some(self.callee(pick(group)?, table_offset))
    }
}

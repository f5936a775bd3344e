//! Ray-tracing pipelines. Each has a binding table of its own, which is written once and can be bound as nothing else.

use crate::name::Name;
use crate::raw::rays::{self, BindingTable, Group, HANDLE_BYTES, HitGroup, MAX_RECURSION_DEPTH, TableRegion};
use crate::raw::{self, Stage};
use crate::{Device, Result, Shader, ensure};
use bytemuck::NoUninit;
use rustc_hash::FxHashMap;
use std::fmt;
use std::sync::Arc;

const MAX_DATA_BYTES: usize = 4096;
/// What messages call each list of groups, and the stages that its groups may have.
const LISTS: [(&str, &[Stage]); 4] = [
    ("ray generation", &[Stage::RayGeneration]),
    ("miss", &[Stage::Miss]),
    ("hit", &[Stage::ClosestHit, Stage::AnyHit, Stage::Intersection]),
    ("callable", &[Stage::Callable]),
];

/// An entry of a binding table: shaders, and their data. A [`Shader`] converts to one, and the default has no shader.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ShaderGroup {
    shaders: Vec<Shader>,
    data: Vec<u8>,
}

impl ShaderGroup {
    /// A group of one shader.
    pub fn new(shader: &Shader) -> Self {
        Self::default().with(shader)
    }

    /// Adds a shader. A hit group may have one each of the closest-hit, any-hit and intersection stages.
    pub fn with(mut self, shader: &Shader) -> Self {
        self.shaders.push(shader.clone());
        self
    }

    /// The shader record, of up to 4096 bytes, which its shaders read as their `shaderRecordEXT` buffer.
    pub fn data<T: NoUninit>(self, data: &T) -> Self {
        Self { data: bytemuck::bytes_of(data).into(), ..self }
    }

    fn check(&self, name: fmt::Arguments, stages: &[Stage]) -> Result<()> {
        let given = self.data.len();
        ensure!(given <= MAX_DATA_BYTES, "{name} has {given} bytes of data; the limit is {MAX_DATA_BYTES}");
        for (index, Shader(shader, _)) in self.shaders.iter().enumerate() {
            let (stage, needed) = (shader.stage(), shader.interface().record_bytes);
            ensure!(stages.contains(&stage), "the {shader} does not belong in {name}");
            ensure!(
                self.shaders[..index].iter().all(|other| other.0.stage() != stage),
                "{name} has two {stage} shaders"
            );
            ensure!(given >= needed as usize, "the {shader} reads {needed} bytes of data, but {name} has {given}");
        }
        Ok(())
    }
}

impl From<&Shader> for ShaderGroup {
    fn from(shader: &Shader) -> Self {
        Self::new(shader)
    }
}

/// The shaders of a [`RayPipeline`]. The groups of each kind are numbered from 0, in the order in which they are added.
///
/// A ray or a call that picks a number past the last runs no shader.
#[derive(Clone, Debug)]
#[must_use]
pub struct RayPipelineDesc {
    /// As in [`LISTS`].
    lists: [Vec<ShaderGroup>; 4],
    max_recursion_depth: u32,
}

impl RayPipelineDesc {
    /// Starts from the ray generation shader.
    pub fn new(generation: impl Into<ShaderGroup>) -> Self {
        let lists = [vec![generation.into()], Vec::new(), Vec::new(), Vec::new()];
        Self { lists, max_recursion_depth: MAX_RECURSION_DEPTH }
    }

    /// Adds a miss shader. A ray names the one that it wants.
    pub fn miss(mut self, group: impl Into<ShaderGroup>) -> Self {
        self.lists[1].push(group.into());
        self
    }

    /// Adds a hit group. A hit takes the one at the sum of its instance's [offset](crate::Instance::record_offset), its
    /// ray's offset, and the index of its geometry times its ray's stride.
    pub fn hit(mut self, group: impl Into<ShaderGroup>) -> Self {
        self.lists[2].push(group.into());
        self
    }

    /// Adds a callable shader.
    pub fn callable(mut self, group: impl Into<ShaderGroup>) -> Self {
        self.lists[3].push(group.into());
        self
    }

    /// How deep rays may nest: 1 if only the ray generation shader traces, and by default the limit of 31. A deeper ray
    /// loses the device.
    pub fn max_recursion_depth(self, max_recursion_depth: u32) -> Self {
        Self { max_recursion_depth, ..self }
    }

    fn check(&self) -> Result<()> {
        let depth = self.max_recursion_depth;
        ensure!(depth <= MAX_RECURSION_DEPTH, "a recursion depth of {depth}; the limit is {MAX_RECURSION_DEPTH}");
        ensure!(!self.lists[0][0].shaders.is_empty(), "the pipeline has no ray generation shader");
        for (list, (kind, stages)) in self.lists.iter().zip(LISTS) {
            (0..).zip(list).try_for_each(|(index, group)| group.check(format_args!("{kind} group {index}"), stages))?;
        }
        Ok(())
    }

    /// The distinct shaders, and the groups of all lists in a row. Groups that share a shader then share its batches.
    fn number_shaders(&self) -> (Vec<&Shader>, Vec<Group>) {
        let (mut shaders, mut numbers) = (Vec::new(), FxHashMap::default());
        for shader in self.lists.iter().flatten().flat_map(|group| &group.shaders) {
            // Shaders of two stages are equal if their code is.
            numbers.entry((shader.0.stage(), &shader.0)).or_insert_with(|| {
                shaders.push(shader);
                shaders.len() as u32 - 1
            });
        }
        let lower = |group: &ShaderGroup| {
            let of =
                |stage| group.shaders.iter().find(|one| one.0.stage() == stage).map(|one| numbers[&(stage, &one.0)]);
            let [closest, any, intersection] = [Stage::ClosestHit, Stage::AnyHit, Stage::Intersection].map(of);
            let general = [Stage::RayGeneration, Stage::Miss, Stage::Callable].into_iter().find_map(of);
            general.map_or(Group::Hit(HitGroup { closest, any, intersection }), Group::General)
        };
        (shaders, self.lists.iter().flatten().map(lower).collect())
    }
}

pub(crate) struct Rays {
    pub raw: rays::RayPipeline,
    pub name: Name,
    pub table: BindingTable,
    _memory: Vec<raw::Buffer>,
}

/// Ray-tracing shaders with their binding table, ready for [`trace_rays`](crate::Recorder::trace_rays).
#[derive(Clone)]
pub struct RayPipeline {
    pub(crate) device: Device,
    pub(crate) inner: Arc<Rays>,
}

impl RayPipeline {
    /// Gives it and its clones a label, which errors, the sanitizer and the trace show.
    #[must_use]
    pub fn labelled(self, label: &str) -> Self {
        self.inner.name.set(label);
        self.inner.raw.label.rename(Some(label.into()));
        self
    }
}

impl fmt::Debug for RayPipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("RayPipeline").finish_non_exhaustive()
    }
}

/// The entries of `list`, whose groups have the numbers from `first` on, and their stride.
fn write_region(
    device: &Device,
    pipeline: &rays::RayPipeline,
    list: &[ShaderGroup],
    first: u32,
) -> Result<(raw::Buffer, u64)> {
    let stride = HANDLE_BYTES + list.iter().map(|group| group.data.len()).max().unwrap_or(0).next_multiple_of(16);
    let size = stride * list.len();
    ensure!(u32::try_from(size).is_ok(), "{} groups of {stride} bytes pass the limit of 4 GiB", list.len());
    let mut bytes = raw::try_collect(std::iter::repeat_n(0, size))?;
    for ((number, group), entry) in (first..).zip(list).zip(bytes.chunks_mut(stride)) {
        entry[..HANDLE_BYTES].copy_from_slice(&pipeline.handle(number)?);
        entry[HANDLE_BYTES..][..group.data.len()].copy_from_slice(&group.data);
    }
    Ok((raw::Buffer::over(device.directory(), &raw::Memory::holding(&bytes)?.into(), true)?, stride as u64))
}

impl Device {
    /// A ray-tracing pipeline, if each group has shaders of its kind and the data that they read.
    pub fn create_ray_pipeline(&self, desc: &RayPipelineDesc) -> Result<RayPipeline> {
        desc.check()?;
        let (label, (shaders, groups)) = (raw::Label::default(), desc.number_shaders());
        let code = shaders.iter().map(|one| one.for_pipeline(self.shader_reader(), &label)).collect::<Result<_>>()?;
        let raw = rays::RayPipeline::new(label, code, groups, &[], 0)?.limit_recursion(desc.max_recursion_depth);
        let (mut regions, mut memory, mut first) = ([TableRegion::default(); 4], Vec::new(), 0);
        for (region, list) in regions.iter_mut().zip(&desc.lists).filter(|(_, list)| !list.is_empty()) {
            let (entries, stride) = write_region(self, &raw, list, first)?;
            *region = TableRegion { address: entries.address(), stride };
            memory.push(entries);
            first += list.len() as u32;
        }
        let [generation, miss, hit, callable] = regions;
        let table = BindingTable { generation: generation.address, miss, hit, callable };
        Ok(RayPipeline {
            device: self.clone(),
            inner: Rays { raw, name: Name::new("pipeline"), table, _memory: memory }.into(),
        })
    }
}

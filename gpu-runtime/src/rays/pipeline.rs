//! Ray-tracing pipelines: shaders, and the groups that a binding table picks them by.

use super::habits::Habits;
use super::handle::{HANDLE_BYTES, Name};
use super::limits::MAX_RECURSION_DEPTH;
use super::packets::HEADER_ROWS;
use gpu_core::{Error, Result, vk};
use gpu_shader::context::{Cache, Context, Heat, Label};
use gpu_shader::ir::{LANES, Lanes};
use gpu_shader::routine::rays::RayRoutine;
use gpu_shader::routine::resources::TextureClasses;
use gpu_shader::{Options, Shader, Stage};
use rustc_hash::FxHashMap;
use std::num::NonZeroU64;
use std::sync::Arc;

/// The batches of a block: enough to fill batches from scattered hits, and few enough to stay in cache.
const MAX_WAVE: usize = 32;
/// Large payloads or private memory make a wave smaller, so that it takes about this much.
const WAVE_BYTES: usize = 1 << 20;

/// The shaders that run for a hit, each by its position in the pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct HitGroup {
    /// The closest-hit shader.
    pub closest: Option<u32>,
    /// The any-hit shader.
    pub any: Option<u32>,
    /// The intersection shader, which only boxes run.
    pub intersection: Option<u32>,
}

/// What one entry of a binding table can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    /// A ray generation, miss or callable shader, by its position in the pipeline.
    General(u32),
    /// The shaders of a hit.
    Hit(HitGroup),
}

/// The shaders of a launch. It also serves as a library for others.
pub struct RayPipeline {
    /// What messages call it.
    pub label: Label,
    pub(super) shaders: Vec<Shader>,
    groups: Vec<Group>,
    /// One for each group.
    names: Vec<Name>,
    /// Where the groups of each library start.
    libraries: FxHashMap<u64, u32>,
    /// The flags that every ray gets.
    pub(super) ray_flags: u32,
    pub(super) max_recursion_depth: u32,
    /// Whether a walk may have to stop for a shader.
    pub(super) has_candidates: bool,
    pub(super) habits: Vec<Habits>,
    pub(super) attribute_words: usize,
    /// The rows from one packet to the next.
    pub(super) stride: usize,
    /// The batches of a block.
    pub(super) wave: usize,
    heats: Vec<Heat<1>>,
    routines: Cache<(u32, TextureClasses), RayRoutine>,
}

fn check_group(group: Group, shaders: &[Shader]) -> Result<()> {
    let missing = |index| Error::Invalid(format!("a shader group names shader {index} of {}", shaders.len()));
    let shader = |index: u32| shaders.get(index as usize).ok_or_else(|| missing(index));
    match group {
        Group::General(index) => match shader(index)?.stage() {
            Stage::RayGeneration | Stage::Miss | Stage::Callable => Ok(()),
            stage => Err(Error::Invalid(format!("a {stage} shader cannot be a group of its own"))),
        },
        Group::Hit(HitGroup { closest, any, intersection }) => {
            let parts = [(closest, Stage::ClosestHit), (any, Stage::AnyHit), (intersection, Stage::Intersection)];
            parts.into_iter().try_for_each(|(index, stage)| index.map_or(Ok(()), |i| shader(i)?.check_stage(stage)))
        }
    }
}

impl RayPipeline {
    /// Numbers the shaders and groups of `libraries` after its own. Every ray gets `ray_flags` besides its own.
    pub fn new(
        label: Label,
        mut shaders: Vec<Shader>,
        mut groups: Vec<Group>,
        libraries: &[&Self],
        ray_flags: u32,
    ) -> Result<Self> {
        if let Some(shader) = shaders.iter().find(|shader| !shader.stage().is_of_rays()) {
            return Err(Error::Invalid(format!("a ray-tracing pipeline has a {shader}")));
        }
        let mut names: Vec<Name> = (0..groups.len() as u32).map(|number| Name::new(number, 0)).collect();
        let mut starts = FxHashMap::default();
        for library in libraries {
            starts.extend(library.libraries.iter().map(|(&id, &start)| (id, groups.len() as u32 + start)));
            let renumbered = |name: &Name| Name::new(name.number + groups.len() as u32, 0);
            names.extend(library.names.iter().map(|name| if name.library == 0 { renumbered(name) } else { *name }));
            let moved = |index: u32| index + shaders.len() as u32;
            groups.extend(library.groups.iter().map(|&group| match group {
                Group::General(index) => Group::General(moved(index)),
                Group::Hit(HitGroup { closest, any, intersection }) => {
                    let [closest, any, intersection] = [closest, any, intersection].map(|index| index.map(moved));
                    Group::Hit(HitGroup { closest, any, intersection })
                }
            }));
            shaders.extend_from_slice(&library.shaders);
        }
        groups.iter().try_for_each(|&group| check_group(group, &shaders))?;
        let most = |of: fn(&Shader) -> u32| shaders.iter().map(of).max().unwrap_or(0);
        let payload_words = most(|shader| shader.interface().payload_bytes) as usize / 4;
        let attribute_words = most(|shader| shader.interface().attribute_words) as usize;
        // An odd number of cache lines, of two rows each, spreads the packets over all sets.
        let stride = 2 * ((HEADER_ROWS + payload_words).div_ceil(2) | 1);
        let batch_bytes = stride * size_of::<Lanes>() + most(Shader::private_bytes) as usize;
        Ok(Self {
            label,
            groups,
            names,
            libraries: starts,
            ray_flags,
            max_recursion_depth: MAX_RECURSION_DEPTH,
            has_candidates: shaders.iter().any(|shader| matches!(shader.stage(), Stage::AnyHit | Stage::Intersection)),
            habits: shaders.iter().map(|shader| Habits::of(shader, payload_words, attribute_words)).collect(),
            attribute_words,
            stride,
            wave: 1 << (WAVE_BYTES / batch_bytes).clamp(1, MAX_WAVE).ilog2(),
            heats: shaders.iter().map(|_| Heat::default()).collect(),
            shaders,
            routines: Cache::default(),
        })
    }

    /// Makes its own groups keep their handles in pipelines that link it. Libraries with the same `id` must be alike.
    #[must_use]
    pub fn into_library(mut self, id: NonZeroU64) -> Self {
        self.names.iter_mut().filter(|name| name.library == 0).for_each(|name| name.library = id.get());
        self.libraries.insert(id.get(), 0);
        self
    }

    #[inline]
    pub(super) fn group(&self, name: Name) -> Option<Group> {
        let start = if name.library == 0 { 0 } else { *self.libraries.get(&name.library)? };
        self.groups.get(start as usize + name.number as usize).copied().filter(|_| name.is_marked())
    }

    /// Makes a ray that nests deeper than `depth` lose the device.
    #[must_use]
    pub fn limit_recursion(self, depth: u32) -> Self {
        Self { max_recursion_depth: depth.min(MAX_RECURSION_DEPTH), ..self }
    }

    /// Its shaders, with those of its libraries.
    pub fn shaders(&self) -> &[Shader] {
        &self.shaders
    }

    /// What an entry of a binding table starts with, to name `group`.
    pub fn handle(&self, group: u32) -> Result<[u8; HANDLE_BYTES]> {
        let missing = || Error::Invalid(format!("shader group {group}; there are {}", self.groups.len()));
        self.names.get(group as usize).map(|name| name.handle()).ok_or_else(missing)
    }

    pub(super) fn routine(
        &self,
        context: &Context,
        index: u32,
        classes: TextureClasses,
        size: [u32; 3],
    ) -> Result<Arc<RayRoutine>> {
        let shader = &self.shaders[index as usize];
        let batches = size.into_iter().map(u64::from).product::<u64>() / LANES as u64;
        let classes = self.heats[index as usize].admit_one(classes, batches * shader.cost() as u64);
        self.routines.get((index, classes), |(_, classes)| {
            let compile = |options: &Options| RayRoutine::new(shader, classes, options);
            context.routine(&context.routines.rays, &self.label, (shader, &(), classes), compile)
        })
    }
}

/// The stages of a ray-tracing pipeline.
pub const STAGES: vk::ShaderStageFlags = {
    use vk::ShaderStageFlags as Stage;
    let of_hits = Stage::INTERSECTION_KHR.as_raw() | Stage::ANY_HIT_KHR.as_raw() | Stage::CLOSEST_HIT_KHR.as_raw();
    Stage::from_raw(of_hits | Stage::RAYGEN_KHR.as_raw() | Stage::MISS_KHR.as_raw() | Stage::CALLABLE_KHR.as_raw())
};

//! Sorts a module into its sections, checks its capabilities and finds the entry point.

use super::decorations::DecorationTable;
use super::parse::{self, IdMap, Instruction};
use crate::interface::Stage;
use gpu_core::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{AddressingModel, Capability, ExecutionModel, Op};

pub(super) struct Module<'a> {
    pub bound: u32,
    /// The `OpEntryPoint` that was asked for.
    pub entry_point: Instruction<'a>,
    /// The function that it names.
    pub entry_function: u32,
    /// The variables that it lists.
    pub entry_variables: &'a [u32],
    /// The execution modes of all entry points.
    pub modes: Vec<Instruction<'a>>,
    pub decorations: DecorationTable,
    /// Types, constants and global variables.
    pub declarations: Vec<Instruction<'a>>,
    /// The instructions of all functions.
    pub code: Vec<Instruction<'a>>,
    /// Whether the lanes of a subgroup may pick different elements of an array of images or samplers.
    pub has_non_uniform_indices: bool,
    /// The ids of the instruction set that prints.
    pub printf_sets: FxHashSet<u32>,
    /// Whether it is of OpenCL's flavour.
    pub is_kernel: bool,
    names: IdMap<Instruction<'a>>,
    /// The ids of `GLSL.std.450`.
    glsl_sets: IdMap<()>,
    /// The names of the instruction sets that we lack.
    other_sets: FxHashMap<u32, String>,
}

/// An `OpEntryPoint`, and the variables that it lists.
type EntryPoint<'a> = (Instruction<'a>, &'a [u32]);

impl<'a> Module<'a> {
    pub fn new(words: &'a [u32], stage: Stage, entry: &str) -> Result<Self> {
        Self::sorted(words, &|preamble| find_entry_point(preamble, stage, entry), &mut |_| Ok(false))
    }

    /// `find` picks the entry point from all that comes before the functions. `take` sees each of those instructions
    /// first, and says whether it has dealt with it.
    pub fn sorted(
        words: &'a [u32],
        find: &dyn Fn(&[Instruction<'a>]) -> Result<EntryPoint<'a>>,
        take: &mut dyn FnMut(Instruction) -> Result<bool>,
    ) -> Result<Self> {
        let bound = parse::id_bound(words)?;
        crate::room::require_to_parse(words.len(), bound)?;
        let mut code = parse::instructions(words)?;
        let first_function = code.iter().position(|inst| inst.op == Op::Function).unwrap_or(code.len());
        let preamble: Vec<_> = code.drain(..first_function).collect();
        let (entry_point, entry_variables) = find(&preamble)?;
        let mut module = Self {
            bound,
            entry_point,
            entry_function: entry_point.word(1)?,
            entry_variables,
            modes: Vec::new(),
            decorations: DecorationTable::new(bound),
            declarations: Vec::with_capacity(preamble.len()),
            code,
            has_non_uniform_indices: false,
            printf_sets: FxHashSet::default(),
            is_kernel: false,
            names: IdMap::new(bound),
            glsl_sets: IdMap::new(bound),
            other_sets: FxHashMap::default(),
        };
        for inst in preamble {
            if !inst.blame(take(inst))? {
                inst.blame(module.sort(inst))?;
            }
        }
        Ok(module)
    }

    fn sort(&mut self, inst: Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Capability => self.add_capability(inst.word(0)?)?,
            Op::MemoryModel => match inst.enumerant(0, "addressing model", AddressingModel::from_u32)? {
                AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64 => {}
                other => unsupported!("the addressing model {other:?}"),
            },
            Op::ExtInstImport => match inst.string(1)?.0.as_str() {
                "GLSL.std.450" => self.glsl_sets.insert(inst.word(0)?, ())?,
                parse::PRINTF_SET => _ = self.printf_sets.insert(inst.word(0)?),
                // Only an instruction from another set is refused.
                other => _ = self.other_sets.insert(inst.word(0)?, other.into()),
            },
            Op::ExecutionMode | Op::ExecutionModeId => self.modes.push(inst),
            Op::Name => self.names.insert(inst.word(0)?, inst)?,
            Op::Decorate | Op::MemberDecorate | Op::GroupDecorate | Op::GroupMemberDecorate => {
                self.decorations.add(inst)?
            }
            Op::DecorateId | Op::MemberDecorateIdEXT => self.decorations.add(inst)?,
            // An extension matters only through the capabilities and instructions that it brings.
            Op::Extension | Op::EntryPoint | Op::DecorationGroup => {}
            Op::DecorateString | Op::MemberDecorateString | Op::MemberName | Op::String | Op::ModuleProcessed => {}
            Op::Source | Op::SourceContinued | Op::SourceExtension => {}
            _ => self.declarations.push(inst),
        }
        Ok(())
    }

    fn add_capability(&mut self, number: u32) -> Result<()> {
        let Some(capability) = Capability::from_u32(number) else { unsupported!("the capability {number}") };
        // An index into a heap need not say that it varies.
        self.has_non_uniform_indices |=
            matches!(capability, Capability::ShaderNonUniform | Capability::DescriptorHeapEXT);
        check_capability(capability)
    }

    /// The debug name of `id`, unless it is empty.
    pub fn name(&self, id: u32) -> Option<String> {
        Some(self.names.get(id)?.string(1).ok()?.0).filter(|name| !name.is_empty())
    }

    /// The ids of 64-bit integers, which a switch needs to know before any type is read.
    pub fn long_integers(&self) -> FxHashSet<u32> {
        let is_long = |inst: &&Instruction| inst.op == Op::TypeInt && inst.operands.get(1) == Some(&64);
        let types: FxHashSet<u32> = self.declarations.iter().filter(is_long).map(|inst| inst.operands[0]).collect();
        let values = self.declarations.iter().chain(&self.code).filter(|inst| !inst.op.is_type());
        values
            .filter_map(|inst| inst.operands.first_chunk())
            .filter(|[ty, _]| types.contains(ty))
            .map(|&[_, id]| id)
            .collect()
    }

    /// Fails unless `id` is `GLSL.std.450`.
    pub fn require_glsl_set(&self, id: u32) -> Result<()> {
        if let Some(name) = self.other_sets.get(&id) {
            unsupported!("the instruction set {name:?}");
        }
        ensure!(self.glsl_sets.get(id).is_some(), "%{id} is no instruction set");
        Ok(())
    }
}

fn find_entry_point<'a>(preamble: &[Instruction<'a>], stage: Stage, entry: &str) -> Result<EntryPoint<'a>> {
    use ExecutionModel::*;
    let models: &[ExecutionModel] = match stage {
        Stage::Vertex => &[Vertex],
        Stage::Fragment => &[Fragment],
        Stage::Compute => &[GLCompute],
        Stage::TessellationControl => &[TessellationControl],
        Stage::TessellationEvaluation => &[TessellationEvaluation],
        Stage::Geometry => &[Geometry],
        Stage::Task => &[TaskEXT, TaskNV],
        Stage::Mesh => &[MeshEXT, MeshNV],
        Stage::RayGeneration => &[RayGenerationKHR],
        Stage::Intersection => &[IntersectionKHR],
        Stage::AnyHit => &[AnyHitKHR],
        Stage::ClosestHit => &[ClosestHitKHR],
        Stage::Miss => &[MissKHR],
        Stage::Callable => &[CallableKHR],
    };
    for &inst in preamble.iter().filter(|inst| inst.op == Op::EntryPoint) {
        let (name, variables) = inst.blame(inst.string(2))?;
        if models.iter().any(|&model| inst.operands[0] == model as u32) && name == entry {
            return Ok((inst, variables));
        }
    }
    invalid!("the module has no {stage:?} entry point called {entry:?}")
}

fn check_capability(capability: Capability) -> Result<()> {
    use Capability::*;
    match capability {
        Matrix | Shader | DerivativeControl | DrawParameters | DeviceGroup | DemoteToHelperInvocation => {}
        Int8 | Int16 | Int64 | Float16 | Float64 | Int64Atomics | AtomicFloat32AddEXT | AtomicFloat64AddEXT => {}
        AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT | AtomicFloat16AddEXT | AtomicFloat16MinMaxEXT => {}
        DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ => {}
        FloatControls2 | ComputeDerivativeGroupQuadsKHR | ComputeDerivativeGroupLinearKHR => {}
        FragmentShaderPixelInterlockEXT | FragmentShaderSampleInterlockEXT | FragmentShaderShadingRateInterlockEXT => {}
        StorageBuffer16BitAccess
        | UniformAndStorageBuffer16BitAccess
        | StoragePushConstant16
        | StorageInputOutput16 => {}
        StorageBuffer8BitAccess | UniformAndStorageBuffer8BitAccess | StoragePushConstant8 => {}
        VariablePointers | VariablePointersStorageBuffer | PhysicalStorageBufferAddresses => {}
        WorkgroupMemoryExplicitLayoutKHR | WorkgroupMemoryExplicitLayout8BitAccessKHR => {}
        WorkgroupMemoryExplicitLayout16BitAccessKHR | SubgroupBallotKHR | SubgroupVoteKHR => {}
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {}
        ExpectAssumeKHR | ShaderClockKHR => {}
        VulkanMemoryModel | VulkanMemoryModelDeviceScope => {}
        ClipDistance | CullDistance | SampleRateShading | InterpolationFunction | SampleMaskPostDepthCoverage => {}
        MultiView | MultiViewport | ShaderLayer | ShaderViewportIndex | ShaderViewportIndexLayerEXT => {}
        Geometry | GeometryPointSize | GeometryStreams | TransformFeedback => {}
        Tessellation | TessellationPointSize | MeshShadingEXT | MeshShadingNV => {}
        MinLod | StencilExportEXT | ShaderNonUniform | RuntimeDescriptorArray => {}
        InputAttachmentArrayDynamicIndexing | InputAttachmentArrayNonUniformIndexing => {}
        UniformTexelBufferArrayDynamicIndexing | UniformTexelBufferArrayNonUniformIndexing => {}
        StorageTexelBufferArrayDynamicIndexing | StorageTexelBufferArrayNonUniformIndexing => {}
        UniformBufferArrayNonUniformIndexing | StorageBufferArrayNonUniformIndexing => {}
        SampledImageArrayNonUniformIndexing | StorageImageArrayNonUniformIndexing => {}
        UniformBufferArrayDynamicIndexing | StorageBufferArrayDynamicIndexing => {}
        SampledImageArrayDynamicIndexing | StorageImageArrayDynamicIndexing => {}
        Sampled1D | Image1D | SampledBuffer | ImageBuffer | SampledCubeArray | ImageCubeArray | InputAttachment => {}
        RayQueryKHR | RayTracingKHR | RayTraversalPrimitiveCullingKHR | RayCullMaskKHR => {}
        RayTracingPositionFetchKHR | RayQueryPositionFetchKHR => {}
        Int64ImageEXT | SparseResidency => {}
        ImageQuery | ImageGatherExtended | StorageImageMultisample | ImageMSArray | StorageImageExtendedFormats => {}
        StorageImageReadWithoutFormat | StorageImageWriteWithoutFormat => {}
        GroupNonUniform | GroupNonUniformVote | GroupNonUniformArithmetic | GroupNonUniformBallot => {}
        GroupNonUniformShuffle | GroupNonUniformShuffleRelative | GroupNonUniformClustered | GroupNonUniformQuad => {}
        GroupNonUniformRotateKHR | QuadControlKHR | CooperativeMatrixKHR | ReplicatedCompositesEXT => {}
        CooperativeMatrixConversionsNV | CooperativeMatrixPerElementOperationsNV | CooperativeMatrixReductionsNV => {}
        UntypedPointersKHR | DescriptorHeapEXT | FragmentBarycentricKHR | FragmentShadingRateKHR => {}
        // Compilers declare these for code that the entry point never reaches. Each use of one is an instruction, a
        // builtin or a mode, which is refused by its own name.
        FragmentDensityEXT | FragmentFullyCoveredEXT | Groups | Linkage => {}
        other => unsupported!("the capability {other:?}"),
    }
    Ok(())
}

//! A shader that is read and optimised, and what its pipeline needs to know about it.

use crate::interface::{Interface, Interpolation, Placement, Stage};
use crate::ir::{
    Array, Atomic, Builtin, Carried, Function, ImageArgs, ImageKind, ImageOp, Inst, LANES, Lanes, Memory, Op, Output,
    QUAD_LANES, StageOp,
};
use crate::observe::{Observer, Site};
use crate::passes::Phase;
use crate::pixel::host::Host;
use crate::{passes, reader};
use gpu_core::Result;
use gpu_core::footprint::{EVERYWHERE, Footprint};
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

/// A shader with more instructions that sample would be slow to compile, and too long for the instruction cache, with
/// all of them expanded in place.
const MAX_INLINED_SAMPLES: usize = 64;

/// An image and a sampler that are used together, as entries of `Interface::bindings`, each with its array element
/// if that is constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TextureUse {
    pub image: (u16, Option<u32>),
    pub sampler: Option<(u16, Option<u32>)>,
}

impl TextureUse {
    pub fn of(function: &Function, op: ImageOp, args: &ImageArgs) -> Self {
        let sampler = op.sampler.map(|binding| (binding, function.constant(args.sampler_element)));
        Self { image: (op.image, function.constant(args.image_element)), sampler }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Data {
    pub stage: Stage,
    pub name: String,
    pub function: Function,
    pub interface: Interface,
    /// Those whose instructions may be expanded in place.
    pub textures: Vec<TextureUse>,
    /// The Rust that the function calls.
    pub host: Option<Arc<Host>>,
    /// The sites that it calls.
    sites: Vec<Arc<Site>>,
    inputs: Vec<Carried>,

    /// The words of records that it reads, and those that it writes.
    pub reads: Vec<(Array, Output)>,
    pub writes: Vec<(Array, Output)>,
    has_effects: bool,
    /// The entries of `Interface::bindings` that it writes, or none if that cannot be told.
    written_bindings: Option<Vec<u16>>,
    /// Whether it calls Rust that may have effects of its own, such as a message.
    calls_out: bool,
    has_loops: bool,
    /// Whether a loop reads what another invocation may write.
    polls: bool,
    crosses_quads: bool,
    reads_coverage: bool,
    cost: usize,
    hash: u64,
}

fn written_bindings(function: &Function) -> Option<Vec<u16>> {
    let mut written = Vec::new();
    for inst in &function.insts {
        match inst.op {
            Op::Stage(StageOp::Image(op)) if inst.op.has_effect() => written.push(op.image),
            Op::Store { memory: Memory::Shared, .. } | Op::Atomic(Atomic { memory: Memory::Shared, .. }) => {
                let Op::Stage(StageOp::Buffer(binding)) = function[inst.args[0]].op else { return None };
                written.push(binding);
            }
            _ => {}
        }
    }
    written.sort_unstable();
    written.dedup();
    Some(written)
}

/// One entry point, read, checked and specialized. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Shader(pub(crate) Arc<Data>);

/// Shaders are equal if they compile to the same code.
impl PartialEq for Shader {
    fn eq(&self, Self(other): &Self) -> bool {
        Arc::ptr_eq(&self.0, other) || (self.0.function == other.function && self.0.interface == other.interface)
    }
}

impl Eq for Shader {}

impl std::fmt::Display for Shader {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} shader {:?}", self.0.stage, self.0.name)
    }
}

impl Hash for Shader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash.hash(state);
    }
}

impl Shader {
    /// Reads the entry point `entry`. `specialization` pairs a constant's id with its value.
    pub fn from_spirv(words: &[u32], stage: Stage, entry: &str, specialization: &[(u32, u64)]) -> Result<Self> {
        Self::from_spirv_with(words, stage, entry, specialization, reader::Bounds::Safe)
    }

    /// As [`Self::from_spirv`], with a choice of bounds.
    pub fn from_spirv_with(
        words: &[u32],
        stage: Stage,
        entry: &str,
        specialization: &[(u32, u64)],
        bounds: reader::Bounds,
    ) -> Result<Self> {
        let (function, interface) = reader::read_with(words, stage, entry, specialization, bounds)?;
        Ok(Self::from_ir(stage, entry, &function, interface))
    }

    /// As [`Self::from_spirv_with`], for a shader that tells `observer` what it does. One that has nothing to tell is
    /// the same as without an observer.
    pub fn observed(
        words: &[u32],
        stage: Stage,
        entry: &str,
        specialization: &[(u32, u64)],
        bounds: reader::Bounds,
        observer: &Observer,
    ) -> Result<Self> {
        let (function, interface, sites) =
            reader::translate(words, stage, entry, specialization, bounds, Some(observer))?;
        Ok(Self::from_ir(stage, entry, &function, interface).with_sites(sites))
    }

    /// This new shader, with the sites that it calls.
    pub(crate) fn with_sites(mut self, sites: Vec<Arc<Site>>) -> Self {
        let data = Arc::get_mut(&mut self.0).expect("the shader is new");
        data.has_effects |= sites.iter().any(|site| site.prints());
        data.sites = sites;
        self
    }

    /// Takes a function as the reader gives it.
    pub fn from_ir(stage: Stage, name: &str, function: &Function, interface: Interface) -> Self {
        Self::assemble(stage, name, function, interface, None)
    }

    pub(crate) fn assemble(
        stage: Stage,
        name: &str,
        function: &Function,
        interface: Interface,
        host: Option<Arc<Host>>,
    ) -> Self {
        let function = passes::run(Phase::Shader, function, true);
        let mut textures = Vec::new();
        let mut inputs = Vec::new();
        let mut reads = Vec::new();
        let mut writes = Vec::new();
        let mut has_effects = false;
        let mut samples = 0;
        let mut crosses_quads = false;
        let mut placements =
            interface.inputs.iter().map(|varying| varying.placement).chain(interface.weight_placements);
        let mut reads_coverage = placements.any(|placement| placement == Placement::Centroid);
        for inst in &function.insts {
            match inst.op {
                Op::Stage(StageOp::Builtin(Builtin::Real | Builtin::SampleMask | Builtin::CentroidOffset(_))) => {
                    reads_coverage = true;
                }
                Op::Stage(StageOp::Output(output)) => writes.push((Array::VerticesOut, output)),
                Op::Stage(StageOp::Read(array, word)) => reads.push((array, word)),
                Op::Stage(StageOp::Write(array, first)) => {
                    writes.extend(first.onwards().take(inst.args.len() - 2).map(|word| (array, word)));
                }
                Op::Stage(StageOp::Image(op)) => {
                    textures.extend(
                        (!op.is_scattered).then(|| TextureUse::of(&function, op, &ImageArgs::from_slice(&inst.args))),
                    );
                    samples += usize::from(op.sampler.is_some());
                    has_effects |= inst.op.has_effect();
                }
                Op::Stage(op) => inputs.extend(Carried::read_by(op)),
                Op::Store { memory: Memory::Shared, .. } | Op::Atomic(Atomic { memory: Memory::Shared, .. }) => {
                    has_effects = true
                }
                Op::Ballot | Op::FirstLane => crosses_quads = true,
                Op::Permute => {
                    let stays = |lanes: Lanes| {
                        (0..).zip(lanes).all(|(own, lane)| lane % LANES as u32 / QUAD_LANES == own / QUAD_LANES)
                    };
                    crosses_quads |= !function.constant_lanes(inst.args[1]).is_some_and(stays);
                }
                _ => {}
            }
        }
        textures.retain(|texture| texture.sampler.is_none() || samples <= MAX_INLINED_SAMPLES);
        textures.sort_unstable();
        textures.dedup();
        inputs.sort_unstable();
        inputs.dedup();
        for words in [&mut reads, &mut writes] {
            words.sort_unstable();
            words.dedup();
        }
        let name = name.into();
        let hash = rustc_hash::FxBuildHasher.hash_one(&function.insts);
        // A walk is a loop too, and so is a tree of traces.
        let is_walk = |inst: &Inst| {
            matches!(inst.op, Op::Host(_)) && function[inst.args[1]].op == Op::Stage(StageOp::Environment)
        };
        let polls = stage.is_of_rays() || passes::polls(&function);
        let has_loops = stage.is_of_rays() || function.insts.iter().any(|inst| inst.op.is_loop() || is_walk(inst));
        Self(Arc::new(Data {
            has_loops,
            polls,
            written_bindings: written_bindings(&function),
            calls_out: function.has(|op| matches!(op, Op::Host(_))),
            cost: passes::cost(&function.insts),
            stage,
            name,
            function,
            interface,
            textures,
            host,
            sites: Vec::new(),
            inputs,
            reads,
            writes,
            has_effects,
            crosses_quads,
            reads_coverage,
            hash,
        }))
    }

    /// This fragment shader, for a pipeline whose vertices carry its `PrimitiveId` as [`Carried::PrimitiveId`].
    pub fn carrying_primitive_id(&self) -> Self {
        let counted = Op::Stage(StageOp::Builtin(Builtin::PrimitiveId));
        if !self.0.function.insts.iter().any(|inst| inst.op == counted) {
            return self.clone();
        }
        let mut data = Data::clone(&self.0);
        for inst in data.function.insts.iter_mut().filter(|inst| inst.op == counted) {
            inst.op = Op::Stage(StageOp::Builtin(Builtin::CarriedPrimitiveId));
        }
        data.inputs.push(Carried::PrimitiveId);
        data.inputs.sort_unstable();
        Self(Arc::new(data))
    }

    /// This shader, with its view index taken from the index of the device, which is zero.
    pub fn with_view_index_of_device(&self) -> Self {
        let mut data = Data::clone(&self.0);
        let view_index = Op::Stage(StageOp::Builtin(Builtin::ViewIndex));
        for inst in data.function.insts.iter_mut().filter(|inst| inst.op == view_index) {
            inst.op = Op::Const(0);
        }
        Self(Arc::new(data))
    }

    /// The stage.
    #[inline]
    pub fn stage(&self) -> Stage {
        self.0.stage
    }

    /// The declared inputs and outputs, and the resources.
    pub fn interface(&self) -> &Interface {
        &self.0.interface
    }

    /// The inputs that are really read, in the order in which vertices carry them.
    pub fn used_inputs(&self) -> &[Carried] {
        &self.0.inputs
    }

    /// How an input of a fragment shader is interpolated, and where.
    pub fn interpolation(&self, input: Carried) -> (Interpolation, Placement) {
        let declared = self.0.interface.inputs.iter().find(|varying| Carried::Slot(varying.slot) == input);
        let builtin = match input {
            Carried::Slot(_) | Carried::PointCoord(_) => Interpolation::Linear,
            Carried::ClipDistance(_) | Carried::CullDistance(_) => Interpolation::Perspective,
            Carried::Layer | Carried::ViewportIndex | Carried::PrimitiveId => Interpolation::Flat,
            Carried::AtCorner(..) | Carried::Reserved => Interpolation::Flat,
            Carried::Weight(_) => return (Interpolation::Perspective, self.0.interface.weight_placements[0]),
            Carried::ScreenWeight(_) => return (Interpolation::Linear, self.0.interface.weight_placements[1]),
        };
        declared.map_or((builtin, Placement::Centre), |varying| (varying.interpolation, varying.placement))
    }

    /// Whether the shader writes this output.
    pub fn writes(&self, output: Output) -> bool {
        self.0.writes.iter().any(|&(_, word)| word == output)
    }

    /// Whether it may write through this entry of `Interface::bindings`.
    pub(crate) fn writes_binding(&self, index: usize) -> bool {
        self.0.written_bindings.as_ref().is_none_or(|written| written.binary_search(&(index as u16)).is_ok())
    }

    /// Adds the memory that it may reach through no descriptor.
    pub(crate) fn add_unbound_memory(&self, footprint: &mut Footprint) {
        if self.0.calls_out || self.0.interface.uses_device_addresses {
            footprint.add(EVERYWHERE, self.0.calls_out || self.0.written_bindings.is_none());
        }
    }

    /// Adds all that it may read or write, whatever is bound.
    pub fn add_any_memory(&self, footprint: &mut Footprint) {
        self.add_unbound_memory(footprint);
        if !self.0.interface.bindings.is_empty() {
            footprint.add(EVERYWHERE, self.has_effects());
        }
    }

    /// Fails unless it is a shader of `stage`.
    pub fn check_stage(&self, stage: Stage) -> Result<()> {
        match self.stage() {
            found if found == stage => Ok(()),
            found => Err(gpu_core::Error::Invalid(format!("a {found:?} shader is given as the {stage:?} stage"))),
        }
    }

    /// Whether it reads input attachments.
    pub fn reads_attachments(&self) -> bool {
        self.0.function.has(|op| op == Op::Stage(StageOp::Builtin(Builtin::AttachmentLayer)))
    }

    /// Whether it reads or writes the mask of samples.
    pub fn uses_sample_mask(&self) -> bool {
        self.writes(Output::SampleMask)
            || self.0.function.has(|op| op == Op::Stage(StageOp::Builtin(Builtin::SampleMask)))
    }

    /// Whether it writes buffers or images, or prints.
    pub fn has_effects(&self) -> bool {
        self.0.has_effects
    }

    /// Whether it has an atomic on memory that other threads can reach.
    pub fn has_shared_atomics(&self) -> bool {
        self.0.function.has(|op| match op {
            Op::Atomic(atomic) => atomic.memory == Memory::Shared,
            Op::Stage(StageOp::Image(image)) => matches!(image.kind, ImageKind::Atomic(_)),
            _ => false,
        })
    }

    /// The invocations of one workgroup.
    pub fn invocations(&self) -> u32 {
        self.0.interface.workgroup_size.iter().product()
    }

    /// The subgroups of one workgroup.
    pub fn subgroups(&self) -> u32 {
        self.invocations().div_ceil(LANES as u32)
    }

    /// Whether a lane's result may depend on the other quad of its batch.
    pub fn crosses_quads(&self) -> bool {
        self.0.crosses_quads
    }

    /// Whether two batches can share one pass through the code.
    pub fn can_interleave(&self) -> bool {
        // Gathers and scatters keep the CPU busy enough, so a shader with local arrays would gain nothing.
        let storage = &self.0.function.storage;
        !self.0.crosses_quads && storage.private_bytes == 0 && storage.locals.is_empty()
    }

    /// Whether a result may depend on which samples are covered.
    pub fn reads_coverage(&self) -> bool {
        self.0.reads_coverage
    }

    /// Whether it has a loop, so that [`Self::cost`] says little.
    pub fn has_loops(&self) -> bool {
        self.0.has_loops
    }

    /// Whether no invocation can wait for another workgroup.
    pub fn never_waits(&self) -> bool {
        !self.0.polls || self.0.interface.ignores_others
    }

    /// Whether it calls Rust, whose time [`Self::cost`] does not tell.
    pub fn calls_out(&self) -> bool {
        self.0.calls_out
    }

    /// A rough count of the instructions that a batch runs.
    pub fn cost(&self) -> usize {
        self.0.cost
    }
}

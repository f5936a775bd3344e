//! Reads one entry point of a SPIR-V module into the IR.
//!
//! - Composites become lists of words and every call is inlined. Pointers and images stay symbolic until an access.
//! - Any input gives valid IR or an error. Operands are checked as far as that needs: this is no full validator.
//! - Only types are walked recursively, and every step counts against a limit.

/// Returns `Error::Invalid` with this cause.
macro_rules! invalid {
    ($($cause:tt)+) => { return Err(gpu_core::Error::Invalid(format!($($cause)+))) };
}

/// Returns `Error::Unsupported` with this name.
macro_rules! unsupported {
    ($($name:tt)+) => { return Err(gpu_core::Error::Unsupported(format!($($name)+))) };
}

/// Returns `Error::Invalid` unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($cause:tt)+) => { if !$condition { invalid!($($cause)+) } };
}

mod access;
mod addresses;
mod arithmetic;
mod atomic;
mod budget;
mod builtins;
mod checks;
mod clock;
mod composite;
mod control;
mod conversions;
mod declarations;
mod decorations;
mod discards;
mod emit;
mod floats;
mod functions;
mod glsl;
mod image;
mod items;
pub mod kernel;
mod layout;
pub mod limits;
mod locals;
mod mesh;
mod modes;
mod module;
mod numbers;
mod parse;
mod pieces;
mod pointer;
mod pool;
mod ports;
mod ray_query;
mod ray_stages;
mod records;
mod sites;
mod source;
mod subgroup;
mod types;
mod usage;
mod variables;
mod varyings;
mod workgroup;

use crate::interface::{Interface, Stage};
use crate::ir::{Builder, Function};
use crate::observe::{Observer, Site};
use gpu_core::Result;
use parse::{IdMap, Instruction};
use spirv::Op;
use std::sync::Arc;

/// What an access outside a buffer may do. It never leaves the buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounds {
    /// An offset that passes 32 bits may wrap, and reach some other part of the buffer.
    Safe,
    /// Nothing, as `robustBufferAccess2` asks. This costs an instruction or two for each index.
    Exact,
}

/// The IR and the interface of the entry point called `entry`.
///
/// `specialization` pairs a `SpecId` with the bits of its value.
pub fn read(words: &[u32], stage: Stage, entry: &str, specialization: &[(u32, u64)]) -> Result<(Function, Interface)> {
    read_with(words, stage, entry, specialization, Bounds::Safe)
}

/// As [`read`], with a choice of bounds.
pub fn read_with(
    words: &[u32],
    stage: Stage,
    entry: &str,
    specialization: &[(u32, u64)],
    bounds: Bounds,
) -> Result<(Function, Interface)> {
    translate(words, stage, entry, specialization, bounds, None).map(|(function, interface, _)| (function, interface))
}

/// Also gives the sites of the observer, which must outlive all code that is made from the function.
pub(crate) fn translate(
    words: &[u32],
    stage: Stage,
    entry: &str,
    specialization: &[(u32, u64)],
    bounds: Bounds,
    observer: Option<&Observer>,
) -> Result<(Function, Interface, Vec<Arc<Site>>)> {
    let module = module::Module::new(words, stage, entry)?;
    let builder = Builder::new();
    let mut reader = Reader::new(&builder, &module, stage, bounds);
    if let Some(observer) = observer.filter(|observer| observer.checks || !module.printf_sets.is_empty()) {
        reader.observation = Some(sites::Observation::new(words, entry, observer)?);
        reader.bounds = if observer.checks { Bounds::Exact } else { bounds };
    }
    reader.apply_float_modes()?;
    reader.declare_types_and_constants(specialization)?;
    reader.apply_fast_math_defaults()?;
    reader.apply_execution_modes()?;
    let functions = functions::Functions::new(&module)?;
    reader.usage = usage::Usage::new(&reader, &functions)?;
    reader.declare_globals()?;
    reader.discards = discards::Discards::new(&builder, &reader.usage);
    reader.emitter = (stage == Stage::Geometry).then(|| emit::Emitter::new(&builder, &reader.cells));
    control::inline_entry_point(&mut reader, &functions, &mut Reader::execute)?;
    reader.write_outputs();
    reader.interface.ignores_lanes = !reader
        .cells
        .iter()
        .any(|cell| matches!(cell, variables::Cell::Builtin(builtin, _) if builtins::names_lane(*builtin)));
    reader.interface.ignores_others = !reader.usage.synchronizes && !module.decorations.has_coherent;
    reader.return_payload()?;
    reader.discards.finish(&builder);
    reader.interface.uses_device_addresses = reader.uses_device_addresses.get();
    let interface = reader.interface;
    let sites = reader.observation.map(sites::Observation::into_sites);
    let cells = reader.cells;
    let mut function = builder.finish();
    if stage == Stage::Geometry {
        emit::drop_unstored_outputs(&mut function, &cells);
    }
    Ok((function, interface, sites.unwrap_or_default()))
}

/// What is known while a module is translated. Each part keeps its own state.
struct Reader<'a> {
    b: &'a Builder,
    module: &'a module::Module<'a>,
    stage: Stage,
    bounds: Bounds,
    interface: Interface,
    budget: budget::Budget,
    types: types::Types,
    usage: usage::Usage,
    /// What each id stands for. An id inside a function is bound again each time that the function is inlined.
    items: IdMap<items::Item>,
    pool: pool::Pool,
    /// The words of all variables that are not in memory.
    cells: Vec<variables::Cell>,
    locals: locals::Locals,
    workgroup_memory: workgroup::WorkgroupMemory,
    clock: clock::Clock,
    discards: discards::Discards,
    emitter: Option<emit::Emitter>,
    floats: floats::Floats,
    rays: ray_stages::Rays,
    observation: Option<sites::Observation<'a>>,
    /// Whether a pointer or an acceleration structure has been made from a device address.
    uses_device_addresses: std::cell::Cell<bool>,
}

impl<'a> Reader<'a> {
    fn new(b: &'a Builder, module: &'a module::Module<'a>, stage: Stage, bounds: Bounds) -> Self {
        Self {
            b,
            module,
            stage,
            bounds,
            interface: Default::default(),
            budget: Default::default(),
            types: Default::default(),
            usage: Default::default(),
            items: IdMap::new(module.bound),
            pool: Default::default(),
            cells: Vec::new(),
            locals: Default::default(),
            workgroup_memory: Default::default(),
            clock: Default::default(),
            discards: Default::default(),
            emitter: None,
            floats: Default::default(),
            rays: Default::default(),
            observation: None,
            uses_device_addresses: Default::default(),
        }
    }

    fn charge(&mut self, steps: usize) -> Result<()> {
        self.budget.charge(steps, self.b.size(), self.pool.end() as usize)
    }

    fn require_stage(&self, stage: Stage, what: impl std::fmt::Display) -> Result<()> {
        ensure!(self.stage == stage, "{what} belongs to the {stage:?} stage, not to {:?}", self.stage);
        Ok(())
    }

    /// Translates an instruction that does not change the flow of control.
    fn execute(&mut self, inst: Instruction) -> Result<()> {
        self.observation.iter_mut().for_each(|observation| observation.at = inst.at);
        if self.has_checks() {
            self.check(inst)?;
        }
        match inst.op {
            Op::Variable => self.declare_local(inst),
            Op::Undef => self.define_zero(inst),
            Op::Load => self.load_instruction(inst),
            Op::Store => self.store_instruction(inst),
            Op::CopyMemory => self.copy_memory(inst),
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(inst),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.access_chain(inst),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.compare_pointers(inst),
            Op::ArrayLength => self.array_length(inst),
            Op::AssumeTrueKHR => Ok(()),
            Op::ReadClockKHR => {
                let time = self.clock.read(self.b);
                self.define(inst, &time)
            }
            // One worker shades the fragments of a pixel in order, and never two of them in one batch.
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => {
                self.require_stage(Stage::Fragment, "an interlock")
            }
            Op::ExpectKHR => self.copy(inst, inst.word(2)?),
            Op::ExtInst if self.module.printf_sets.contains(&inst.word(2)?) => self.print(inst),
            Op::ExtInst => self.extended(inst),
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(inst),
            Op::DemoteToHelperInvocation => self.discard(),
            Op::IsHelperInvocationEXT => self.define(inst, &[self.b.not(self.is_real())]),
            Op::EmitVertex | Op::EndPrimitive | Op::EmitStreamVertex | Op::EndStreamPrimitive => self.emit(inst),
            Op::EmitMeshTasksEXT | Op::SetMeshOutputsEXT | Op::WritePackedPrimitiveIndices4x8NV => {
                self.mesh_instruction(inst)
            }
            Op::TraceRayKHR | Op::ExecuteCallableKHR => self.call_shader(inst),
            Op::ConvertUToAccelerationStructureKHR => {
                self.uses_device_addresses.set(true);
                self.define(inst, &self.vector::<2>(inst.word(2)?)?)
            }
            _ if ray_query::is_ray_query(inst) => self.ray_query(inst),
            Op::ImageTexelPointer => self.texel_pointer(inst),
            _ if inst.is_in(Op::SampledImage, Op::ImageQuerySamples) => self.image_instruction(inst),
            _ if inst.is_in(Op::DPdx, Op::FwidthCoarse) => self.derivative(inst),
            _ if atomic::is_atomic(inst) => self.atomic(inst),
            _ if inst.is_in(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => self.subgroup(inst),
            op if subgroup::successor(op).is_some() => self.subgroup(inst),
            _ => self.evaluate(inst),
        }
    }

    /// Translates an instruction whose result depends on its operands alone.
    fn evaluate(&mut self, inst: Instruction) -> Result<()> {
        match inst.op {
            Op::CopyLogical | Op::Select => self.composite(inst),
            Op::Bitcast => self.bitcast(inst),
            Op::ConvertPtrToU | Op::ConvertUToPtr => self.convert(inst),
            _ if inst.is_in(Op::VectorExtractDynamic, Op::Transpose) => self.composite(inst),
            _ if inst.is_in(Op::ConvertFToU, Op::FConvert) => self.convert(inst),
            _ => self.arithmetic(inst),
        }
    }
}

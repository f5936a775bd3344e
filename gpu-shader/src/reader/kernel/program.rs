//! A module of kernels, and the steps from one of them to a shader.

use super::signature::Signature;
use super::state::{Kernel, Variant};
use super::{conversions, declarations, flow, groups, integers, reals, uses};
use crate::Shader;
use crate::interface::{Resource, ResourceKind, Stage};
use crate::ir::Builder;
use crate::observe::Observer;
use crate::passes::kernel::spaces;
use crate::passes::kernel::spaces::FIRST_BUFFER_ELEMENT;
use crate::passes::run_on_kernel;
use crate::reader::functions::Functions;
use crate::reader::parse::Instruction;
use crate::reader::sites::Observation;
use crate::reader::state::Reader;
use crate::reader::{Bounds, control};
use gpu_core::Result;
use gpu_core::limits::MAX_WORKGROUP_INVOCATIONS;
use spirv::{ExecutionMode, Op};
use std::ops::Range;
use std::sync::Arc;

/// A module of kernels, with the memory that they share.
pub struct Program {
    pub(super) words: Vec<u32>,
    pub(super) specialization: Vec<(u32, u64)>,
    /// Whether pointers have 64 bits rather than 32.
    pub is_wide: bool,
    /// Its entry points.
    pub kernels: Vec<Signature>,
    /// The contents of its constant variables.
    pub constants: Arc<[u8]>,
    /// The first contents of its global variables.
    pub globals: Vec<u8>,
    /// The bytes of each of those that has a name.
    pub global_names: Vec<(String, Range<u32>)>,
}

/// One variant of a kernel.
///
/// The shader's one binding is an array of buffers: the values of the arguments after the [`RangeValues`], the
/// constants, the globals, and from [`FIRST_BUFFER_ELEMENT`] on one for each parameter that is a buffer. If the values
/// fit into the push constants, they must be there too.
pub struct Compiled {
    /// The code.
    pub shader: Shader,
    /// Whether the kernel can tell how its range is cut into work-groups.
    pub sees_groups: bool,
    /// The local memory that its variables and arguments ask for.
    pub local_bytes: u32,
}

impl Program {
    /// Reads all but the code. `specialization` pairs a `SpecId` with the bits of its value.
    pub fn read(words: &[u32], specialization: &[(u32, u64)]) -> Result<Self> {
        let (module, is_wide) = declarations::sort(words, 0)?;
        let builder = Builder::new();
        let mut kernel = Kernel::default();
        let mut reader = Reader::new(&builder, &module, Stage::Compute, Bounds::Safe);
        kernel.map.is_wide = is_wide;
        kernel.declare_module(&mut reader, specialization)?;
        Ok(Self {
            kernels: kernel.signatures(&mut reader, words)?,
            words: words.into(),
            specialization: specialization.into(),
            is_wide,
            constants: kernel.map.constants,
            globals: kernel.scope.globals,
            global_names: kernel.scope.global_names,
        })
    }

    /// Translates entry `index` of [`Self::kernels`]. `observer` gets its prints and its bad accesses.
    pub fn compile(&self, index: usize, variant: &Variant, observer: &Observer) -> Result<Compiled> {
        let signature = &self.kernels[index];
        let items = variant.local_size.into_iter().fold(1, u32::saturating_mul);
        ensure!(
            (1..=MAX_WORKGROUP_INVOCATIONS).contains(&items),
            "a work-group of {:?} is not within the limit of 1 to {MAX_WORKGROUP_INVOCATIONS} work-items",
            variant.local_size
        );
        let (module, is_wide) = declarations::sort(&self.words, index)?;
        let mut functions = Functions::new(&module)?;
        flow::refuse_recursion(&module, &functions)?;
        flow::plan(&mut functions)?;

        let builder = Builder::new();
        let mut kernel = Kernel { uses: uses::Uses::of(&module, &functions), ..Kernel::default() };
        let mut reader = Reader::new(&builder, &module, Stage::Compute, Bounds::Safe);
        (kernel.map.is_wide, kernel.map.value_bytes) = (is_wide, signature.value_bytes);
        (reader.interface.workgroup_size, reader.interface.modes) = (variant.local_size, signature.modes.clone());
        reader.observation = Some(Observation::new(&self.words, &signature.name, observer)?);
        reader.floats.be_strict(signature.mode(ExecutionMode::ContractionOff).is_none());
        reader.apply_float_modes()?;
        kernel.declare_module(&mut reader, &self.specialization)?;
        reader.apply_fast_math_defaults()?;

        kernel.declare_builtins(&mut reader, variant)?;
        kernel.bind_arguments(&mut reader, signature, variant, functions.all[functions.reachable[0]].parameters)?;
        builder.emit(crate::ir::Op::If(crate::ir::Odds::Even), &[kernel.is_in_range(&reader, variant)?]);
        control::inline_entry_point(&mut reader, &functions, &mut |reader, inst| kernel.execute(reader, inst))?;
        builder.emit(crate::ir::Op::End, &[]);

        let sites = reader.observation.take().map(Observation::into_sites);
        let mut interface = std::mem::take(&mut reader.interface);
        let map = spaces::Map { has_overlap: variant.has_overlap, ..kernel.map };
        let sees_groups = kernel.uses.sees_groups;
        let function = run_on_kernel(&builder.finish(), &map)?;
        let count = FIRST_BUFFER_ELEMENT + signature.parameters.iter().filter(|p| p.kind.is_buffer()).count() as u32;
        let kind = ResourceKind::StorageBuffer;
        interface.bindings = vec![Resource { name: None, set: 0, binding: 0, count, kind, min_bytes: 0, image: None }];
        interface.workgroup_bytes = map.local_bytes;
        interface.push_constant_bytes = if map.pushes_values() { signature.value_bytes } else { 0 };
        let shader = Shader::from_ir(Stage::Compute, &signature.name, &function, interface);
        Ok(Compiled {
            shader: shader.with_sites(sites.unwrap_or_default()),
            sees_groups: sees_groups || map.local_bytes > 0,
            local_bytes: map.asked_local_bytes,
        })
    }
}

impl Kernel<'_> {
    /// Translates an instruction that does not change the flow of control.
    pub(super) fn execute(&mut self, r: &mut Reader, inst: Instruction) -> Result<()> {
        r.observation.iter_mut().for_each(|observation| observation.at = inst.at);
        match inst.op {
            Op::Variable => self.declare_private(r, inst),
            Op::FunctionParameter => self.copy_if_by_value(r, inst),
            Op::Load => self.load_instruction(r, inst),
            Op::Store => self.store_instruction(r, inst),
            Op::CopyMemory | Op::CopyMemorySized => self.copy_instruction(r, inst),
            Op::LifetimeStart | Op::LifetimeStop | Op::LoopMerge | Op::SelectionMerge | Op::LoopControlINTEL => Ok(()),
            Op::ExtInst => self.extended(r, inst),
            Op::ControlBarrier | Op::MemoryBarrier | Op::GroupWaitEvents => groups::barrier(r, inst),
            Op::GroupAsyncCopy => self.async_copy(r, inst),
            Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => self.atomic_flag(r, inst),
            _ if crate::reader::opcodes::is_atomic(inst) => self.atomic(r, inst),
            _ if inst.is_in(Op::GroupAll, Op::GroupSMax) => self.group(r, inst),
            _ if inst.is_in(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => r.subgroup(inst),
            Op::Undef | Op::AssumeTrueKHR | Op::ExpectKHR => r.execute(inst),
            _ => self.evaluate(r, inst),
        }
    }

    /// Translates an instruction whose result depends on its operands alone.
    pub(super) fn evaluate(&mut self, r: &mut Reader, inst: Instruction) -> Result<()> {
        match inst.op {
            _ if inst.is_in(Op::AccessChain, Op::PtrAccessChain) => self.access_chain(r, inst),
            Op::InBoundsPtrAccessChain => self.access_chain(r, inst),
            Op::ConvertPtrToU | Op::ConvertUToPtr | Op::Bitcast => self.cast(r, inst),
            Op::PtrCastToGeneric | Op::GenericCastToPtr => self.cast(r, inst),
            Op::GenericCastToPtrExplicit | Op::GenericPtrMemSemantics => self.query_pointer(r, inst),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.compare_pointers(r, inst),
            Op::SizeOf => {
                let bytes = self.layouts.of(self.pointer(r, inst.word(2)?)?.ty).bytes;
                r.define(inst, &[r.b.word(bytes)])
            }
            Op::SatConvertSToU | Op::SatConvertUToS => conversions::convert(r, inst),
            _ if inst.is_in(Op::ConvertFToU, Op::FConvert) => conversions::convert(r, inst),
            _ if inst.is_in(Op::IsFinite, Op::Unordered) => reals::classify(r, inst),
            Op::FRem | Op::FMod => self.remainder(r, inst),
            Op::BitwiseOr => integers::or(r, inst),
            _ => r.evaluate(inst),
        }
    }
}

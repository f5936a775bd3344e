//! Reads what comes before the functions: capabilities, types, constants and the variables of the whole program.

use super::state::Kernel;
use crate::passes::kernel::spaces::{Map, Space};
use crate::reader::layout::Layout;
use crate::reader::limits::MAX_VALUE_WORDS;
use crate::reader::module::Module;
use crate::reader::parse::{self, Instruction};
use crate::reader::pieces::runs;
use crate::reader::state::Reader;
use crate::reader::types::{Kind, TypeId};
use gpu_core::Result;
use smallvec::SmallVec;
use spirv::{AddressingModel, Capability, ExecutionModel, Op, StorageClass};

/// The entry points of the Kernel model.
pub(super) fn entry_points(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    let preamble = parse::cut(words).map_while(Result::ok).take_while(|inst| inst.op != Op::Function);
    preamble.filter(|inst| inst.op == Op::EntryPoint && inst.operands.first() == Some(&(ExecutionModel::Kernel as u32)))
}

/// The module with kernel `index` as its entry point, and whether its pointers have 64 bits.
pub(super) fn sort(words: &[u32], index: usize) -> Result<(Module<'_>, bool)> {
    let mut is_wide = None;
    let find = |_: &[Instruction]| match entry_points(words).nth(index) {
        Some(inst) => Ok((inst, &[][..])),
        None => invalid!("the module has no Kernel entry point"),
    };
    let mut module = Module::sorted(words, &find, &mut |inst| {
        match inst.op {
            Op::Capability => check_capability(inst.word(0)?)?,
            Op::MemoryModel => match inst.enumerant(0, "addressing model", AddressingModel::from_u32)? {
                model @ (AddressingModel::Physical32 | AddressingModel::Physical64) => {
                    is_wide = Some(model == AddressingModel::Physical64);
                }
                other => unsupported!("a kernel with the addressing model {other:?}"),
            },
            Op::ExtInstImport => match inst.string(1)?.0.as_str() {
                "OpenCL.std" => {}
                other => unsupported!("the instruction set {other:?} in a kernel"),
            },
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    module.is_kernel = true;
    // A function that is only declared matters only if it is called.
    let functions = module.code.split_inclusive(|inst| inst.op == Op::FunctionEnd);
    module.code = functions.filter(|code| code.iter().any(|inst| inst.op == Op::Label)).flatten().copied().collect();
    let Some(is_wide) = is_wide else { invalid!("the module has no OpMemoryModel") };
    Ok((module, is_wide))
}

fn check_capability(number: u32) -> Result<()> {
    use Capability::*;
    let Some(capability) = Capability::from_u32(number) else { unsupported!("the capability {number}") };
    let feature = match capability {
        Addresses | Linkage | Kernel | GenericPointer | Vector16 | Float16Buffer | Groups | SubgroupDispatch => None,
        Int8 | Int16 | Int64 | Float16 | Float64 | Int64Atomics | BitInstructions | ExpectAssumeKHR => None,
        AtomicFloat32AddEXT | AtomicFloat64AddEXT | AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => None,
        DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ => None,
        GroupNonUniform | GroupNonUniformVote | GroupNonUniformArithmetic | GroupNonUniformBallot => None,
        GroupNonUniformShuffle | GroupNonUniformShuffleRelative | GroupNonUniformClustered => None,
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked | FloatControls2 => None,
        RoundToInfinityINTEL | FloatingPointModeINTEL | VectorComputeINTEL | OptNoneEXT => None,
        KernelAttributesINTEL | FPGAKernelAttributesINTEL | UnstructuredLoopControlsINTEL => None,
        Pipes | PipeStorage => Some("pipes"),
        DeviceEnqueue => Some("device-side enqueue"),
        ImageBasic | ImageReadWrite | ImageMipmap | LiteralSampler | Sampled1D | Image1D | SampledBuffer
        | ImageBuffer => Some("images and samplers"),
        other => unsupported!("the capability {other:?} in a kernel"),
    };
    match feature {
        Some(feature) => unsupported!("{feature} in a kernel (the capability {capability:?})"),
        None => Ok(()),
    }
}

impl<'a> Kernel<'a> {
    pub(super) fn declare_module(&mut self, r: &mut Reader<'a>, specialization: &[(u32, u64)]) -> Result<()> {
        for &inst in &r.module.declarations {
            inst.blame(self.declare(r, inst, specialization))?;
            r.items.seal();
        }
        self.map.constants = std::mem::take(&mut self.scope.constants).into();
        Ok(())
    }

    fn declare(&mut self, r: &mut Reader, inst: Instruction<'a>, specialization: &[(u32, u64)]) -> Result<()> {
        match inst.op {
            Op::Variable => self.declare_global(r, inst),
            Op::SpecConstantOp => {
                let op = inst.enumerant(2, "opcode", Op::from_u32)?;
                let operands: SmallVec<[u32; 8]> = inst.operands[..2].iter().chain(inst.rest(3)).copied().collect();
                self.evaluate(r, Instruction { op, at: inst.at, operands: &operands })
            }
            Op::Undef | Op::ConstantNull | Op::ConstantComposite | Op::SpecConstantComposite
                if r.types[r.result_type(inst)?].words > MAX_VALUE_WORDS =>
            {
                self.scope.tables.insert(inst.word(1)?, inst);
                Ok(())
            }
            op if op.is_type() || op == Op::TypeForwardPointer => self.declare_type(r, inst),
            _ => r.declare(inst, specialization),
        }
    }

    fn declare_type(&mut self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let id = inst.word(0)?;
        match inst.op {
            // Copies end before they return, so an event holds nothing.
            Op::TypeEvent => {
                let operands = [id, if self.map.is_wide { 64 } else { 32 }, 0];
                r.declare_type(Instruction { op: Op::TypeInt, at: inst.at, operands: &operands })?;
            }
            Op::TypeOpaque => r.declare_type(Instruction { op: Op::TypeVoid, ..inst })?,
            Op::TypePipe | Op::TypeReserveId | Op::TypePipeStorage => {
                unsupported!("pipes in a kernel (Op{:?})", inst.op)
            }
            Op::TypeQueue | Op::TypeDeviceEvent => unsupported!("device-side enqueue in a kernel (Op{:?})", inst.op),
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
                unsupported!("images and samplers in a kernel (Op{:?})", inst.op)
            }
            Op::TypeMatrix | Op::TypeRuntimeArray => invalid!("a kernel has no such type"),
            _ => r.declare_type(inst)?,
        }
        let ty = r.type_named(id)?;
        self.layouts.add(r, ty, self.map.is_wide);
        Ok(())
    }

    /// Constant and global variables lie in the same places for all kernels, which may hand on pointers to them.
    fn declare_global(&mut self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let b = r.b;
        let id = inst.word(1)?;
        let ty = r.pointee(inst)?;
        let extent = self.layouts.of(ty);
        let space = match inst.enumerant(2, "storage class", StorageClass::from_u32)? {
            StorageClass::Input => return Ok(()),
            StorageClass::Workgroup if !self.uses.is_used(id) => return r.define_zero(inst),
            StorageClass::Workgroup => return r.define(inst, &self.map.add_local(b, extent.bytes, extent.alignment)?),
            StorageClass::UniformConstant => Space::Constants,
            StorageClass::CrossWorkgroup => Space::Globals,
            other => unsupported!("a program-scope variable of the storage class {other:?}"),
        };
        let is_constant = space == Space::Constants;
        let mut memory = std::mem::take(if is_constant { &mut self.scope.constants } else { &mut self.scope.globals });
        // The host reads a global variable as a buffer, which it may also pass to a kernel.
        let alignment = extent.alignment.max(if is_constant { 1 } else { 16 });
        let place = Map::place(space, memory.len() as u32, extent.bytes, alignment)?;
        memory.resize(place.end as usize, 0);
        if let Some(&initializer) = inst.operands.get(3) {
            self.fill(r, initializer, ty, &mut memory[place.start as usize..])?;
        }
        *(if is_constant { &mut self.scope.constants } else { &mut self.scope.globals }) = memory;
        self.scope.global_names.extend(r.module.name(id).filter(|_| !is_constant).map(|name| (name, place.clone())));
        r.define(inst, &self.map.add(b, space, place))
    }

    /// Writes the constant `id`, of the type `ty`, to the start of `bytes`, which are zeros and are enough.
    fn fill(&self, r: &mut Reader, id: u32, ty: TypeId, bytes: &mut [u8]) -> Result<()> {
        let Some(&table) = self.scope.tables.get(&id) else {
            let placement = self.layouts.place(r, ty)?;
            let words = self.stored_words(r.b, &placement, r.words_of(id)?)?;
            for run in runs(&placement.pieces, true) {
                let Some(packed) =
                    run.pack(r.b, &words).iter().map(|&word| r.b.constant(word)).collect::<Option<Vec<_>>>()
                else {
                    invalid!("%{id} is not constant")
                };
                let target = bytes.iter_mut().skip(run.offset() as usize).take(run.bytes() as usize);
                target.zip(packed.into_iter().flat_map(u32::to_le_bytes)).for_each(|(to, from)| *to = from);
            }
            return Ok(());
        };
        for (index, &part) in (0..).zip(table.rest(2)) {
            let part_type = r.types.part(ty, index)?.0;
            let offset = match &r.types[ty].kind {
                Kind::Struct(structure) => Layout::BLOCK.member(&structure.members[index as usize])?.0,
                _ => index * self.layouts.of(part_type).bytes,
            };
            r.charge(1)?;
            self.fill(r, part, part_type, &mut bytes[offset as usize..])?;
        }
        Ok(())
    }
}

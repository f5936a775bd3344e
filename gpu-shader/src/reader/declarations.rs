//! Reads what comes before the functions: types, and constants with their specialization.

use super::items::{Data, Item};
use super::parse::Instruction;
use super::state::Reader;
use super::types::{Kind, TypeId};
use crate::ir::TRUE;
use crate::math::Number;
use gpu_core::Result;
use gpu_core::descriptor::heap::HeapKind;
use smallvec::SmallVec;
use spirv::Op;

impl Reader<'_> {
    pub(super) fn declare_types_and_constants(&mut self, specialization: &[(u32, u64)]) -> Result<()> {
        for &inst in &self.module.declarations {
            inst.blame(self.declare(inst, specialization))?;
            self.items.seal();
        }
        self.pool.end_constants();
        Ok(())
    }

    pub(super) fn declare(&mut self, inst: Instruction, specialization: &[(u32, u64)]) -> Result<()> {
        match inst.op {
            Op::Variable | Op::UntypedVariableKHR => Ok(()),
            Op::ConstantSizeOfEXT => {
                let is_sampler = matches!(self.types[self.type_named(inst.word(2)?)?].kind, Kind::Sampler);
                let heap = if is_sampler { HeapKind::Samplers } else { HeapKind::Resources };
                self.define_numbers(inst, &[Number::Word(self.b.word(heap.descriptor_bytes()))])
            }
            Op::Undef | Op::ConstantNull => self.null_constant(inst),
            Op::ConstantTrue | Op::ConstantFalse | Op::Constant => self.scalar_constant(inst, &[]),
            Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstant => {
                self.scalar_constant(inst, specialization)
            }
            Op::ConstantComposite | Op::SpecConstantComposite => self.composite_constant(inst),
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => self.composite_constant(inst),
            Op::SpecConstantOp => self.constant_operation(inst),
            op if op.is_type() || matches!(op, Op::TypeForwardPointer | Op::TypeBufferEXT) => self.declare_type(inst),
            op if op.is_constant() => unsupported!("Op{op:?}"),
            _ => invalid!("it is outside all functions"),
        }
    }

    /// Binds a constant whose words the caller adds next, and gives their number.
    fn begin_constant(&mut self, inst: Instruction, ty: TypeId) -> Result<usize> {
        let count = self.types[ty].words as usize;
        ensure!(self.types[ty].is_data, "its type is not plain data");
        self.budget.charge_constant(count)?;
        self.bind(inst, Item::Data(Data { ty, start: self.pool.end(), factors: None }))?;
        Ok(count)
    }

    fn null_constant(&mut self, inst: Instruction) -> Result<()> {
        let ty = self.result_type(inst)?;
        if !self.types[ty].is_data {
            return self.define_zero(inst);
        }
        let count = self.begin_constant(inst, ty)?;
        self.pool.push(std::iter::repeat_n(self.b.word(0), count));
        Ok(())
    }

    fn composite_constant(&mut self, inst: Instruction) -> Result<()> {
        let parts = inst.rest(2).iter().map(|&part| self.data(part)).collect::<Result<Vec<Data>>>()?;
        let once: usize = parts.iter().map(|part| self.types[part.ty].words as usize).sum();
        let expected = self.begin_constant(inst, self.result_type(inst)?)?;
        let repeats = self.repeats(inst, once)?;
        let found = once * repeats;
        ensure!(found == expected, "the result has {found} components, but its type has {expected}");
        for &Data { ty, start, .. } in std::iter::repeat_n(&parts, repeats).flatten() {
            self.pool.repeat(start, self.types[ty].words);
        }
        Ok(())
    }

    fn scalar_constant(&mut self, inst: Instruction, specialization: &[(u32, u64)]) -> Result<()> {
        let spec_id = self.module.decorations.of(inst.word(1)?).spec_id;
        let given = specialization.iter().find(|(id, _)| Some(*id) == spec_id).map(|&(_, bits)| bits);
        let numeric = self.numeric(self.result_type(inst)?)?;
        let bits = match inst.op {
            Op::Constant | Op::SpecConstant => given.map_or_else(|| inst.literal(2, numeric.words()), Ok)?,
            op => {
                let default = matches!(op, Op::ConstantTrue | Op::SpecConstantTrue);
                if given.map_or(default, |bits| bits != 0) { TRUE.into() } else { 0 }
            }
        };
        self.define(inst, &numeric.literal(self.b, bits).words())
    }

    /// The builder folds constants, so the operation is translated like any other.
    fn constant_operation(&mut self, inst: Instruction) -> Result<()> {
        let op = inst.enumerant(2, "opcode", Op::from_u32)?;
        let operands: SmallVec<[u32; 8]> = inst.operands[..2].iter().chain(inst.rest(3)).copied().collect();
        self.evaluate(Instruction { op, at: inst.at, operands: &operands })
    }
}

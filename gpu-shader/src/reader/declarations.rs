//! Reads what comes before the functions: types, and constants with their specialization.

use super::Reader;
use super::parse::Instruction;

use crate::ir::TRUE;
use gpu_core::Result;

use smallvec::SmallVec;
use spirv::Op;

impl Reader<'_> {
    pub(super) fn declare_types_and_constants(&mut self, specialization: &[(u32, u64)]) -> Result<()> {
        for &inst in &self.module.declarations {
            inst.blame(self.declare(inst, specialization))?;
            self.items.seal();
        }
        Ok(())
    }

    pub(super) fn declare(&mut self, inst: Instruction, specialization: &[(u32, u64)]) -> Result<()> {
        match inst.op {
            Op::Variable => Ok(()),
            Op::Undef | Op::ConstantNull => self.define_zero(inst),
            Op::ConstantTrue | Op::ConstantFalse | Op::Constant => self.scalar_constant(inst, &[]),
            Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstant => {
                self.scalar_constant(inst, specialization)
            }
            Op::ConstantComposite | Op::SpecConstantComposite => self.construct(inst),
            Op::SpecConstantOp => self.constant_operation(inst),
            op if op.is_type() || op == Op::TypeForwardPointer => self.declare_type(inst),
            op if op.is_constant() => unsupported!("Op{op:?}"),
            _ => invalid!("it is outside all functions"),
        }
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

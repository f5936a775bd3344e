//! Reads what comes before the functions: types, constants with their specialization, and execution modes.

use super::Reader;
use super::parse::Instruction;
use crate::interface::Stage;
use crate::ir::TRUE;
use gpu_core::Result;
use gpu_core::limits::MAX_WORKGROUP_INVOCATIONS;
use smallvec::SmallVec;
use spirv::{BuiltIn, ExecutionMode, Op};

impl Reader<'_> {
    pub(super) fn declare_types_and_constants(&mut self, specialization: &[(u32, u64)]) -> Result<()> {
        for &inst in &self.module.declarations {
            inst.blame(self.declare(inst, specialization))?;
            self.items.seal();
        }
        Ok(())
    }

    fn declare(&mut self, inst: Instruction, specialization: &[(u32, u64)]) -> Result<()> {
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

    pub(super) fn apply_execution_modes(&mut self) -> Result<()> {
        let module = self.module;
        for &inst in module.modes.iter().filter(|inst| inst.operands.first() == Some(&module.entry_function)) {
            inst.blame(self.apply_mode(inst))?;
        }
        if self.stage != Stage::Compute {
            return Ok(());
        }
        for &inst in &module.declarations {
            if let (Op::ConstantComposite | Op::SpecConstantComposite, &[_, id, x, y, z]) = (inst.op, inst.operands)
                && module.decorations.of(id).builtin == Some(BuiltIn::WorkgroupSize)
            {
                self.interface.workgroup_size = inst.blame(self.constant_size([x, y, z]))?;
            }
        }
        module.entry_point.blame(check_workgroup_size(self.interface.workgroup_size))
    }

    fn apply_mode(&mut self, inst: Instruction) -> Result<()> {
        use ExecutionMode::*;
        let number = inst.word(1)?;
        let Some(mode) = ExecutionMode::from_u32(number) else { unsupported!("the execution mode {number}") };
        match mode {
            LocalSize | LocalSizeId => {
                self.require_stage(Stage::Compute, "a workgroup size")?;
                let size = [inst.word(2)?, inst.word(3)?, inst.word(4)?];
                self.interface.workgroup_size = if mode == LocalSize { size } else { self.constant_size(size)? };
            }
            EarlyFragmentTests => self.interface.early_fragment_tests = true,
            PostDepthCoverage => self.interface.post_depth_coverage = true,
            SignedZeroInfNanPreserve => self.keeps_infinities = true,
            // These ask for what always holds.
            DenormPreserve | RoundingModeRTE => {}
            // The first is our only convention. The others promise things that change no result.
            OriginUpperLeft | DepthReplacing | DepthGreater | DepthLess | DepthUnchanged => {}
            StencilRefReplacingEXT => {}
            other => unsupported!("the execution mode {other:?}"),
        }
        Ok(())
    }

    fn constant_size(&self, [x, y, z]: [u32; 3]) -> Result<[u32; 3]> {
        Ok([self.constant(x)?, self.constant(y)?, self.constant(z)?])
    }
}

fn check_workgroup_size(size: [u32; 3]) -> Result<()> {
    let invocations = size.into_iter().fold(1, u32::saturating_mul);
    ensure!(invocations > 0, "the workgroup size {size:?} is empty or missing");
    ensure!(
        invocations <= MAX_WORKGROUP_INVOCATIONS,
        "the workgroup size {size:?} passes the limit of {MAX_WORKGROUP_INVOCATIONS} invocations"
    );
    Ok(())
}

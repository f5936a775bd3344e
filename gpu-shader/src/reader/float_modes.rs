//! Applies the execution modes and the decorations that control floats.

use super::floats::{FloatControls, rounding_mode};
use super::parse::Instruction;
use super::state::Reader;
use crate::interface::Scalar;
use crate::math::Algebra;
use gpu_core::Result;
use spirv::{ExecutionMode, FPFastMathMode};

impl<'a> Reader<'a> {
    /// The execution modes of the entry point.
    pub(super) fn own_modes(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        let module = self.module;
        module.modes.iter().copied().filter(|inst| inst.operands.first() == Some(&module.entry_function))
    }

    /// These come before the constants, since they also hold for operations on specialization constants.
    pub(super) fn apply_float_modes(&mut self) -> Result<()> {
        self.own_modes().try_for_each(|inst| inst.blame(self.floats.apply(inst)))
    }

    /// These name types and constants. If there is one, a type that has none allows nothing.
    pub(super) fn apply_fast_math_defaults(&mut self) -> Result<()> {
        let is_default = |inst: &Instruction| inst.operands.get(1) == Some(&(ExecutionMode::FPFastMathDefault as u32));
        if self.own_modes().any(|inst| is_default(&inst)) {
            self.floats.0.iter_mut().for_each(|controls| controls.liberties = FPFastMathMode::NONE);
        }
        self.own_modes().filter(is_default).try_for_each(|inst| inst.blame(self.apply_fast_math_default(inst)))
    }

    pub(super) fn apply_fast_math_default(&mut self, inst: Instruction) -> Result<()> {
        let numeric = self.numeric(self.type_named(inst.word(2)?)?)?;
        let flags = self.constant(inst.word(3)?)?;
        ensure!(numeric.scalar == Scalar::Float, "%{} is no float type", inst.word(2)?);
        self.floats.of_width_mut(numeric.bits)?.liberties = FPFastMathMode::from_bits_truncate(flags);
        Ok(())
    }

    /// The controls of the instruction's result type, as its decorations change them.
    pub(super) fn controls(&self, inst: Instruction) -> Result<FloatControls> {
        let numeric = self.types[self.result_type(inst)?].numeric;
        let decorations = self.module.decorations.of(inst.word(1)?);
        let mut controls = numeric.map_or(FloatControls::DEFAULT, |numeric| self.floats.of(numeric));
        controls.liberties = decorations.fast_math.map_or(controls.liberties, FPFastMathMode::from_bits_truncate);
        if decorations.no_contraction {
            controls.liberties.remove(FPFastMathMode::ALLOW_CONTRACT);
        }
        controls.rounding = decorations.rounding_mode.map_or(Ok(controls.rounding), rounding_mode)?;
        Ok(controls)
    }

    /// Arithmetic on floats, as the instruction wants it.
    pub(super) fn algebra(&self, inst: Instruction) -> Result<Algebra<'a>> {
        Ok(self.controls(inst)?.algebra(self.b))
    }
}

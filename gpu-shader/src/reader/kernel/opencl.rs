//! Sorts the extended instructions of `OpenCL.std` by subject.

use super::state::Kernel;
use super::{integers, vectors};
use crate::reader::parse::Instruction;
use crate::reader::state::Reader;
use gpu_core::Result;
use spirv::OpenclStd100Op as Cl;

impl Kernel<'_> {
    pub(super) fn extended(&mut self, r: &mut Reader, inst: Instruction) -> Result<()> {
        match inst.enumerant(3, "instruction of OpenCL.std", Cl::from_u32)? {
            Cl::prefetch => Ok(()),
            Cl::printf => self.printf(r, inst),
            op if op <= Cl::fast_normalize => self.real_function(r, inst, op),
            op if (Cl::vloadn..=Cl::vstorea_halfn_r).contains(&op) => self.vector_access(r, inst, op),
            op @ (Cl::shuffle | Cl::shuffle2 | Cl::bitselect | Cl::select) => vectors::choose(r, inst, op),
            op => r.define_numbers(inst, &integers::function(r, inst, op)?),
        }
    }
}

//! Hands each instruction to the part that translates it.

use super::image::is_sparse;
use super::opcodes::{is_atomic, is_ray_query};
use super::parse::Instruction;
use super::state::Reader;
use super::subgroup;
use crate::interface::Stage;
use gpu_core::Result;
use spirv::Op;

impl Reader<'_> {
    /// Translates an instruction that does not change the flow of control.
    pub(super) fn execute(&mut self, inst: Instruction) -> Result<()> {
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
            Op::ArrayLength => self.array_length(inst, self.pointer(inst.word(2)?)?, inst.word(3)?),
            Op::UntypedArrayLengthKHR => self.array_length(inst, self.base_of(inst)?, inst.word(4)?),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => self.access_chain(inst),
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => self.access_chain(inst),
            Op::CopyMemorySized => self.copy_bytes(inst),
            Op::BufferPointerEXT => self.buffer_in_heap(inst),
            Op::CooperativeMatrixLoadKHR => self.load_cooperative(inst),
            Op::CooperativeMatrixStoreKHR => self.store_cooperative(inst),
            Op::CooperativeMatrixMulAddKHR => self.multiply_cooperative(inst),
            Op::CooperativeMatrixTransposeNV => self.transpose_cooperative(inst),
            // The lanes hold every use of a matrix alike.
            Op::CooperativeMatrixConvertNV => self.define_numbers(inst, &self.numbers(inst.word(2)?, None)?),
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => self.quad_vote(inst),
            Op::GroupNonUniformRotateKHR => self.subgroup(inst),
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
            _ if is_ray_query(inst) => self.ray_query(inst),
            Op::ImageTexelPointer | Op::UntypedImageTexelPointerEXT => self.texel_pointer(inst),
            _ if inst.is_in(Op::SampledImage, Op::ImageQuerySamples) || is_sparse(inst) => self.image_instruction(inst),
            _ if inst.is_in(Op::DPdx, Op::FwidthCoarse) => self.derivative(inst),
            _ if is_atomic(inst) => self.atomic(inst),
            _ if inst.is_in(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => self.subgroup(inst),
            op if subgroup::successor(op).is_some() => self.subgroup(inst),
            _ => self.evaluate(inst),
        }
    }

    /// Translates an instruction whose result depends on its operands alone.
    pub(super) fn evaluate(&mut self, inst: Instruction) -> Result<()> {
        match inst.op {
            Op::CopyLogical | Op::Select | Op::CompositeConstructReplicateEXT => self.composite(inst),
            Op::Bitcast if self.is_logical_pointer(self.result_type(inst)?) => self.cast_pointer(inst),
            Op::Bitcast => self.bitcast(inst),
            Op::CooperativeMatrixLengthKHR => self.cooperative_length(inst),
            Op::ConvertPtrToU | Op::ConvertUToPtr => self.convert(inst),
            _ if inst.is_in(Op::VectorExtractDynamic, Op::Transpose) => self.composite(inst),
            _ if inst.is_in(Op::ConvertFToU, Op::FConvert) => self.convert(inst),
            _ => self.arithmetic(inst),
        }
    }
}

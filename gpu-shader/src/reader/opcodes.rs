//! Families of instructions that several parts have to know.

use super::parse::Instruction;
use gpu_core::Result;
use spirv::MemoryAccess;
use spirv::Op;

pub(super) fn is_atomic(inst: Instruction) -> bool {
    inst.is_in(Op::AtomicLoad, Op::AtomicXor)
        || matches!(inst.op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

pub(super) fn is_ray_query(inst: Instruction) -> bool {
    inst.is_in(Op::RayQueryInitializeKHR, Op::RayQueryGetIntersectionTypeKHR)
        || inst.is_in(Op::RayQueryGetRayTMinKHR, Op::RayQueryGetIntersectionWorldToObjectKHR)
        || inst.op == Op::RayQueryGetIntersectionTriangleVertexPositionsKHR
}

/// The pointer to the query that such an instruction works on.
pub(super) fn query_of(inst: Instruction) -> Result<u32> {
    let has_result = !inst.is_in(Op::RayQueryInitializeKHR, Op::RayQueryConfirmIntersectionKHR);
    inst.word(if has_result { 2 } else { 0 })
}

/// Whether a load with these memory operands must see the stores of others.
pub(super) fn sees_others(operands: &[u32]) -> bool {
    let flags = MemoryAccess::VOLATILE | MemoryAccess::NON_PRIVATE_POINTER;
    operands.first().is_some_and(|access| access & flags.bits() != 0)
}

/// Which operand of an access chain, an array's length or a texel's pointer is the base. A type may come before it.
pub(super) fn base_operand(inst: Instruction) -> usize {
    let is_untyped_chain = matches!(
        inst.op,
        Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR
    );
    if is_untyped_chain || matches!(inst.op, Op::UntypedArrayLengthKHR | Op::UntypedImageTexelPointerEXT) {
        3
    } else {
        2
    }
}

/// The id of the function that an instruction calls, if it calls one.
pub(super) fn callee_of(inst: Instruction) -> Option<u32> {
    let operand = match inst.op {
        Op::FunctionCall => 2,
        Op::CooperativeMatrixPerElementOpNV => 3,
        Op::CooperativeMatrixReduceNV => 4,
        _ => return None,
    };
    inst.operands.get(operand).copied()
}

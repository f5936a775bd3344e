//! Atomics and barriers.
//!
//! An atomic in the IR is ordered with all other accesses, so scopes and semantics only decide whether a barrier needs
//! a fence.

use super::Reader;
use super::parse::Instruction;
use super::pointer::Place;
use crate::ir::{self, AtomicOp, ImageKind, Value};
use gpu_core::Result;
use spirv::{MemorySemantics, Op, Scope};

impl Reader<'_> {
    pub(super) fn atomic(&mut self, inst: Instruction) -> Result<()> {
        let (b, zero) = (self.b, self.b.word(0));
        let pointer = self.pointer(inst.word(if inst.op == Op::AtomicStore { 0 } else { 2 })?)?;
        ensure!(self.types[pointer.ty].words == 1, "the pointer is not to a scalar");
        let old = match (inst.op, &pointer.place) {
            (Op::AtomicLoad, &Place::Texel(texel)) => self.access_texel(texel, ImageKind::Read, [zero; 2])?,
            (Op::AtomicLoad, _) => self.load(&pointer.coherent())?[0],
            (Op::AtomicStore, &Place::Texel(texel)) => {
                return self.access_texel(texel, ImageKind::Write, [self.scalar(inst.word(3)?)?, zero]).map(drop);
            }
            (Op::AtomicStore, _) => return self.store(&pointer, &[self.scalar(inst.word(3)?)?]),
            (_, &Place::Texel(texel)) => {
                let (op, operands) = self.atomic_operation(inst)?;
                self.access_texel(texel, ImageKind::Atomic(op), operands)?
            }
            (_, &Place::Memory(at)) => {
                let (op, [operand, comparand]) = self.atomic_operation(inst)?;
                let mask = self.write_mask(at.memory)?;
                self.access(at, 1, |address, lanes| {
                    smallvec::smallvec![b.atomic(op, address, self.among(at, mask, lanes), operand, comparand)]
                })[0]
            }
            _ => invalid!("the pointer is not to a buffer, an image or workgroup memory"),
        };
        self.define(inst, &[old])
    }

    /// The operation, with its operand and its comparand.
    fn atomic_operation(&self, inst: Instruction) -> Result<(AtomicOp, [Value; 2])> {
        let b = self.b;
        let operand = |index| self.scalar(inst.word(index)?);
        let (op, value) = match inst.op {
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                return Ok((AtomicOp::CompareExchange, [operand(6)?, operand(7)?]));
            }
            Op::AtomicIIncrement => (AtomicOp::Add, b.word(1)),
            Op::AtomicIDecrement => (AtomicOp::Add, b.word(u32::MAX)),
            Op::AtomicISub => (AtomicOp::Add, b.isub(0, operand(5)?)),
            Op::AtomicIAdd => (AtomicOp::Add, operand(5)?),
            Op::AtomicExchange => (AtomicOp::Exchange, operand(5)?),
            Op::AtomicSMin => (AtomicOp::SMin, operand(5)?),
            Op::AtomicUMin => (AtomicOp::UMin, operand(5)?),
            Op::AtomicSMax => (AtomicOp::SMax, operand(5)?),
            Op::AtomicUMax => (AtomicOp::UMax, operand(5)?),
            Op::AtomicAnd => (AtomicOp::And, operand(5)?),
            Op::AtomicOr => (AtomicOp::Or, operand(5)?),
            Op::AtomicXor => (AtomicOp::Xor, operand(5)?),
            other => unsupported!("Op{other:?}"),
        };
        Ok((op, [value, b.word(0)]))
    }

    pub(super) fn barrier(&mut self, inst: Instruction) -> Result<()> {
        let waits = inst.op == Op::ControlBarrier;
        let operand = |index: usize| self.constant(inst.word(index)?);
        let (scope, semantics) = (operand(usize::from(waits))?, operand(usize::from(waits) + 1)?);
        // One thread runs a whole workgroup, so only a wider scope has anything to order.
        let is_local = matches!(Scope::from_u32(scope), Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation));
        let shared = MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY;
        if !is_local && semantics & shared.bits() != 0 {
            self.b.emit(ir::Op::Fence, &[]);
        }
        if waits && operand(0)? == Scope::Workgroup as u32 && self.subgroup_count() > 1 {
            self.b.emit(ir::Op::Barrier, &[]);
        }
        Ok(())
    }
}

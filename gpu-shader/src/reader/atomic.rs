//! Atomics and barriers.

use super::half_atomic;
use super::parse::Instruction;
use super::pointer::{Place, Pointer};
use super::state::Reader;
use crate::interface::{Scalar, Stage};
use crate::ir::{self, AtomicOp, ImageKind, Ordering};
use crate::math::{Number, integer};
use gpu_core::Result;
use smallvec::smallvec;
use spirv::{MemorySemantics, Op, Scope};

impl Reader<'_> {
    pub(super) fn atomic(&mut self, inst: Instruction) -> Result<()> {
        self.atomic_through(inst, &self.accessed(inst, if inst.op == Op::AtomicStore { 0 } else { 2 })?.coherent())
    }

    pub(super) fn atomic_through(&mut self, inst: Instruction, pointer: &Pointer) -> Result<()> {
        let b = self.b;
        let loads = inst.op == Op::AtomicLoad;
        let stores = inst.op == Op::AtomicStore;
        let numeric = self.numeric(pointer.ty)?;
        ensure!(self.types[pointer.ty].words as usize == numeric.words(), "the pointer is not to a scalar");
        let is_half =
            (numeric.scalar, numeric.bits) == (Scalar::Float, 16) && matches!(pointer.place, Place::Memory(_));
        if numeric.bits < 32 && !is_half {
            unsupported!("an atomic of {} bits", numeric.bits);
        }
        let (op, operands) = self.atomic_operation(inst, Number::constant(b, numeric.is_pair(), 0))?;
        let ordering = self.ordering(inst.word(if stores { 2 } else { 4 })?);
        let old = match pointer.place {
            Place::Texel(texel) => {
                let kind = match inst.op {
                    Op::AtomicLoad if !numeric.is_pair() => ImageKind::Read,
                    Op::AtomicStore if !numeric.is_pair() => ImageKind::Write,
                    _ => ImageKind::Atomic(op),
                };
                // An image instruction has no ordering of its own.
                self.fence(ordering);
                let old = self.access_texel(texel, kind, operands.map(|x| x.pair(b)))?;
                self.fence(ordering);
                old[..numeric.words()].into()
            }
            // A plain access is atomic, but only word by word.
            _ if loads && !numeric.is_pair() => {
                let words = self.load(pointer)?;
                self.fence(if ordering == Ordering::Relaxed { ordering } else { Ordering::Acquire });
                words
            }
            _ if stores && !numeric.is_pair() && ordering != Ordering::Sequential => {
                self.fence(ordering);
                return self.store(pointer, &operands[0].words());
            }
            Place::Memory(at) => {
                let writers = if loads { b.word(ir::TRUE) } else { self.writers(at.memory)? };
                let [operand, comparand] = operands.map(|number| number.words());
                self.access(at, numeric.words(), |address, lanes| {
                    let lanes = b.and(lanes, writers);
                    match is_half {
                        true => {
                            smallvec![half_atomic::emit(b, (op, ordering), (address, at.layout), lanes, operand[0])]
                        }
                        false => b.atomic(op, ordering, address, lanes, [&operand, &comparand]),
                    }
                })
            }
            _ => invalid!("the pointer is not to a buffer, an image or workgroup memory"),
        };
        if stores { Ok(()) } else { self.define(inst, &old) }
    }

    /// What the memory semantics `id` ask for. Vulkan has no sequential order, and takes it for the next weaker one.
    pub(super) fn ordering(&self, id: u32) -> Ordering {
        let strongest = if self.module.is_kernel { Ordering::Sequential } else { Ordering::AcquireRelease };
        let Ok(bits) = self.constant(id) else { return strongest };
        let has = |semantics: MemorySemantics| bits & semantics.bits() != 0;
        match (has(MemorySemantics::ACQUIRE), has(MemorySemantics::RELEASE)) {
            _ if has(MemorySemantics::SEQUENTIALLY_CONSISTENT) => strongest,
            _ if has(MemorySemantics::ACQUIRE_RELEASE) => Ordering::AcquireRelease,
            (true, true) => Ordering::AcquireRelease,
            (true, false) => Ordering::Acquire,
            (false, true) => Ordering::Release,
            (false, false) => Ordering::Relaxed,
        }
    }

    pub(super) fn fence(&self, ordering: Ordering) {
        if ordering != Ordering::Relaxed {
            self.b.emit(ir::Op::Fence(ordering), &[]);
        }
    }

    /// The operation, with its operand and its comparand, which are as wide as `zero`.
    fn atomic_operation(&self, inst: Instruction, zero: Number) -> Result<(AtomicOp, [Number; 2])> {
        let b = self.b;
        let operand =
            |index| self.number(inst.word(index)?, None).map(|x| integer::resize(b, x, zero.is_pair(), false));
        let (op, value) = match inst.op {
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                return Ok((AtomicOp::CompareExchange, [operand(6)?, operand(7)?]));
            }
            Op::AtomicLoad => (AtomicOp::Add, zero),
            Op::AtomicStore => (AtomicOp::Exchange, operand(3)?),
            Op::AtomicIIncrement => (AtomicOp::Add, integer::constant(b, zero, 1)),
            Op::AtomicIDecrement => (AtomicOp::Add, integer::constant(b, zero, u64::MAX)),
            Op::AtomicISub => (AtomicOp::Add, integer::neg(b, operand(5)?)),
            Op::AtomicIAdd => (AtomicOp::Add, operand(5)?),
            Op::AtomicExchange => (AtomicOp::Exchange, operand(5)?),
            Op::AtomicSMin => (AtomicOp::SMin, operand(5)?),
            Op::AtomicUMin => (AtomicOp::UMin, operand(5)?),
            Op::AtomicSMax => (AtomicOp::SMax, operand(5)?),
            Op::AtomicUMax => (AtomicOp::UMax, operand(5)?),
            Op::AtomicAnd => (AtomicOp::And, operand(5)?),
            Op::AtomicOr => (AtomicOp::Or, operand(5)?),
            Op::AtomicXor => (AtomicOp::Xor, operand(5)?),
            Op::AtomicFAddEXT => (AtomicOp::FAdd, operand(5)?),
            Op::AtomicFMinEXT => (AtomicOp::FMin, operand(5)?),
            Op::AtomicFMaxEXT => (AtomicOp::FMax, operand(5)?),
            other => unsupported!("Op{other:?}"),
        };
        Ok((op, [value, zero]))
    }

    pub(super) fn barrier(&mut self, inst: Instruction) -> Result<()> {
        let waits = inst.op == Op::ControlBarrier;
        let operand = |index: usize| self.constant(inst.word(index)?);
        let scope = operand(usize::from(waits))?;
        let semantics = operand(usize::from(waits) + 1)?;
        // One thread runs a whole workgroup, so only a wider scope has anything to order.
        let is_local = matches!(Scope::from_u32(scope), Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation));
        let shared = MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY;
        if !is_local && semantics & shared.bits() != 0 {
            // Older compilers name no order here, and mean both ways.
            let ordering = self.ordering(inst.word(usize::from(waits) + 1)?);
            self.fence(if ordering == Ordering::Relaxed { Ordering::AcquireRelease } else { ordering });
        }
        // Each invocation of a patch is in a subgroup of its own.
        let has_others = self.subgroup_count() > 1 || self.stage == Stage::TessellationControl;
        if waits && operand(0)? == Scope::Workgroup as u32 && has_others {
            self.b.emit(ir::Op::Barrier, &[]);
        }
        Ok(())
    }
}

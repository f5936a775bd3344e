//! Untyped pointers. The instruction that uses one says what it points at.

use super::opcodes::base_operand;
use super::parse::Instruction;
use super::pointer::{Location, Place, Pointer, Region};
use super::state::Reader;
use super::types::{Kind, TypeId};
use super::words::Words;
use crate::ir::Address;
use gpu_core::Result;
use spirv::Op;

impl Reader<'_> {
    /// The same place, taken to hold a value of `ty`.
    fn retyped(&self, pointer: Pointer, ty: TypeId) -> Result<Pointer> {
        let (element, _) = self.types.innermost(ty);
        let is_array_of_blocks = element != ty && self.types.is_block(element);
        Ok(match pointer.place {
            Place::Memory(Location {
                region: region @ (Region::Buffer(_) | Region::AnyBuffer { .. }), memory, ..
            }) if is_array_of_blocks && self.heap_element(&pointer).is_none() => {
                Pointer { ty, place: Place::Buffers(region, memory) }
            }
            Place::Buffers(region, memory) if !is_array_of_blocks => self.start_of_buffer(ty, region, memory),
            Place::Memory(_) | Place::Buffers(..) | Place::Handle(_) | Place::Texel(_) => Pointer { ty, ..pointer },
            _ => invalid!("an untyped pointer points at something that has no explicit layout"),
        })
    }

    /// The pointer `id`. If it is untyped, it points at what `ty` gives.
    pub(super) fn pointer_to(&self, id: u32, ty: impl FnOnce() -> Result<TypeId>) -> Result<Pointer> {
        let pointer = self.pointer(id)?;
        if self.types.is_untyped(pointer.ty) { self.retyped(pointer, ty()?) } else { Ok(pointer) }
    }

    /// The base of an access chain or the like, with the type that the instruction gives it, if it gives one.
    pub(super) fn base_of(&self, inst: Instruction) -> Result<Pointer> {
        let base = base_operand(inst);
        let pointer = self.pointer(inst.word(base)?)?;
        if base == 2 { Ok(pointer) } else { self.retyped(pointer, self.type_named(inst.word(2)?)?) }
    }

    /// The pointer that operand `index` of a load, a store, a copy or an atomic names.
    pub(super) fn accessed(&self, inst: Instruction, index: usize) -> Result<Pointer> {
        self.pointer_to(inst.word(index)?, || match inst.op {
            Op::Store => Ok(self.data(inst.word(1)?)?.ty),
            Op::AtomicStore => Ok(self.data(inst.word(3)?)?.ty),
            Op::CopyMemory => Ok(self.pointer(inst.word(1 - index)?)?.ty),
            _ => self.result_type(inst),
        })
    }

    /// Whether `ty` is a pointer that is no number.
    pub(super) fn is_logical_pointer(&self, ty: TypeId) -> bool {
        matches!(self.types[ty].kind, Kind::Pointer(_) | Kind::Address(_)) && self.types[ty].numeric.is_none()
    }

    /// `OpBitcast` between such pointers.
    pub(super) fn cast_pointer(&mut self, inst: Instruction) -> Result<()> {
        let pointer = self.pointer(inst.word(2)?)?;
        let ty = self.pointee(inst)?;
        self.bind_pointer(inst, if self.types.is_untyped(ty) { pointer } else { self.retyped(pointer, ty)? })
    }

    /// `OpCopyMemorySized`.
    pub(super) fn copy_bytes(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let location = |index: usize| match self.pointer(inst.word(index)?)?.place {
            Place::Memory(at) => Ok(at),
            _ => invalid!("bytes are copied from or to something that has no explicit layout"),
        };
        let (target, source) = (location(0)?, location(1)?);
        let size = self.number(inst.word(2)?, Some(false))?.low();
        let step = b.constant(size).map_or(1, |size| 1 << size.trailing_zeros().min(4));
        let writers = self.writers(target.memory)?;
        self.access(source, 0, |from, _| {
            self.access(target, 0, |to, _| {
                // Nothing is written past the limit, so the loop ends there.
                b.for_each_distinct(&[b.umin(size, to.limit)], 0, |size, lanes| {
                    b.repeat(0, size[0], step, |done| {
                        let [from, to] = [from, to].map(|at| Address { offset: b.iadd(at.offset, done), ..at });
                        b.store(to, step, b.and(lanes, writers), &b.load(from, step));
                    });
                    Words::new()
                })
            })
        });
        Ok(())
    }
}

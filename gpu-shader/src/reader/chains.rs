//! Access chains, which step from a pointer to a part of what it points at.

use super::Bounds;
use super::handles::Handle;
use super::layout::Layout;
use super::opcodes::base_operand;
use super::parse::Instruction;
use super::pointer::{Choice, Location, Place, Pointer, Region};
use super::state::Reader;
use super::types::{Kind, Sequence, Shape, TypeId};
use crate::ir::{Memory, Value};
use crate::math;
use gpu_core::Result;
use smallvec::{SmallVec, smallvec};
use spirv::Op;

impl Reader<'_> {
    /// A pointer to one block, or to an array of blocks that starts at `region`.
    pub(super) fn buffer_pointer(&self, ty: TypeId, region: Region, memory: Memory) -> Pointer {
        match self.types[ty].kind {
            Kind::Struct(_) => self.start_of_buffer(ty, region, memory),
            _ => Pointer { ty, place: Place::Buffers(region, memory) },
        }
    }

    pub(super) fn start_of_buffer(&self, ty: TypeId, region: Region, memory: Memory) -> Pointer {
        Pointer { ty, place: Place::Memory(Location::new(region, self.b.word(0), Layout::BLOCK, memory)) }
    }

    pub(super) fn access_chain(&mut self, inst: Instruction) -> Result<()> {
        use Op::{InBoundsPtrAccessChain, PtrAccessChain, UntypedInBoundsPtrAccessChainKHR, UntypedPtrAccessChainKHR};
        let base = base_operand(inst);
        let mut pointer = self.base_of(inst)?;
        let steps = matches!(
            inst.op,
            PtrAccessChain | InBoundsPtrAccessChain | UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR
        );
        if steps {
            pointer = self.step(pointer, inst.word(base)?, self.index(inst.word(base + 1)?)?)?;
        }
        for &index in inst.rest(base + 1 + usize::from(steps)) {
            pointer = match self.types[pointer.ty].kind {
                Kind::Struct(_) => self.member_pointer(pointer, self.constant(index)?)?,
                Kind::Sequence(sequence) => self.element_pointer(pointer.place, sequence, self.index(index)?)?,
                _ => invalid!("%{index} indexes something that is no composite"),
            };
            if let Place::Cells(choices) = &pointer.place {
                self.charge(choices.len())?;
            }
        }
        self.bind_pointer(inst, pointer)
    }

    /// Moves the pointer `id` along the array that it points into.
    pub(super) fn step(&self, pointer: Pointer, id: u32, count: Value) -> Result<Pointer> {
        let (b, Place::Memory(at)) = (self.b, pointer.place) else { invalid!("%{id} does not point into memory") };
        let moved = match at.region {
            Region::Buffer(_) | Region::AnyBuffer { .. } if self.types.is_block(pointer.ty) => {
                Location { region: at.region.with_element(|element| b.iadd(element, count)), ..at }
            }
            _ if b.constant(count) == Some(0) => at,
            _ => Location { offset: b.iadd(at.offset, b.imul(count, self.stride_of(id)?)), ..at },
        };
        Ok(Pointer { ty: pointer.ty, place: Place::Memory(moved) })
    }

    pub(super) fn member_pointer(&self, pointer: Pointer, index: u32) -> Result<Pointer> {
        let Kind::Struct(structure) = &self.types[pointer.ty].kind else { invalid!("it points at no struct") };
        let Some(member) = structure.members.get(index as usize) else { invalid!("the struct has no member {index}") };
        let place = match pointer.place {
            Place::Cells(mut choices) => {
                choices.iter_mut().for_each(|choice| choice.first_cell += member.first_word);
                Place::Cells(choices)
            }
            Place::Local(local, first) => Place::Local(local, self.b.iadd(first, member.first_word)),
            Place::Memory(at) => {
                let (offset, layout) = at.layout.member(member)?;
                Place::Memory(Location { offset: self.b.iadd(at.offset, offset), layout, ..at })
            }
            _ => invalid!("a descriptor has no members"),
        };
        Ok(Pointer { ty: member.ty, place })
    }

    pub(super) fn element_pointer(&self, place: Place, sequence: Sequence, index: Value) -> Result<Pointer> {
        let b = self.b;
        let ty = sequence.element;
        let narrow = |element| b.iadd(b.imul(element, sequence.count), index);
        let place = match place {
            Place::Records(first_cell) => return Ok(self.record_pointer(ty, first_cell, index)),
            Place::Cells(choices) => Place::Cells(self.narrow_choices(&choices, sequence, index)),
            Place::Local(local, first) => {
                Place::Local(local, b.iadd(first, b.imul(b.umin(index, sequence.count - 1), self.types[ty].words)))
            }
            Place::Memory(at) => {
                let (stride, layout) = at.layout.elements(&self.types, sequence)?;
                let is_table = matches!(at.region, Region::Table { .. });
                let index = if is_table { b.umin(index, sequence.count - 1) } else { index };
                let offset = b.iadd(at.offset, b.imul(index, stride));
                Place::Memory(Location { offset, layout, unwrapped: self.unwrapped(at, index, stride), ..at })
            }
            Place::Handle(handle) => Place::Handle(Handle { element: narrow(handle.element), ..handle }),
            Place::Buffers(region, memory) => return Ok(self.buffer_pointer(ty, region.with_element(narrow), memory)),
            Place::Texel(_) => invalid!("a texel has no elements"),
        };
        Ok(Pointer { ty, place })
    }

    /// Where bounds are exact, an index that is far too large must not wrap back into its buffer.
    pub(super) fn unwrapped(&self, at: Location, index: Value, stride: u32) -> Option<Value> {
        let b = self.b;
        if self.bounds == Bounds::Safe || !matches!(at.region, Region::Buffer(_) | Region::AnyBuffer { .. }) {
            return None;
        }
        // This many whole elements lie below 2^32. No buffer has the last byte, which keeps the count in a word.
        let count = |start: u32| (((1 << 32) - u64::from(start.max(1))) / u64::from(stride.max(1))) as u32;
        let own = match b.constant(at.offset) {
            Some(start) => b.ult(index, count(start)),
            None if b.constant(index) == Some(0) => return at.unwrapped,
            None => {
                let last_byte = b.iadd(b.imul(index, stride), stride.saturating_sub(1));
                b.and(b.ult(index, count(0)), b.ult(at.offset, b.not(last_byte)))
            }
        };
        Some(at.unwrapped.map_or(own, |earlier| b.and(earlier, own)))
    }

    pub(super) fn narrow_choices(&self, choices: &[Choice], sequence: Sequence, index: Value) -> SmallVec<[Choice; 1]> {
        let b = self.b;
        let words = self.types[sequence.element].words;
        let candidates = match b.constant(index) {
            // Elements without words may be countless, and are all alike.
            _ if words == 0 => 0..1,
            Some(known) if known < sequence.count => known..known + 1,
            Some(_) => 0..1,
            None => 0..sequence.count,
        };
        let narrow = |choice: &Choice, element: u32| Choice {
            condition: b.and(choice.condition, b.ieq(index, element)),
            first_cell: choice.first_cell + element * words,
            ..*choice
        };
        choices.iter().flat_map(|choice| candidates.clone().map(move |element| narrow(choice, element))).collect()
    }

    pub(super) fn array_length(&mut self, inst: Instruction, block: Pointer, member: u32) -> Result<()> {
        let b = self.b;
        let array = self.member_pointer(block, member)?;
        let (Place::Memory(at), Some(sequence)) = (array.place, self.types.sequence(array.ty, Shape::RuntimeArray))
        else {
            invalid!("the member is no run-time array in a buffer")
        };
        let (stride, _) = at.layout.elements(&self.types, sequence)?;
        let limit = self.access(at, 1, |address, _| smallvec![address.limit])[0];
        let bytes = b.isub(b.umax(limit, at.offset), at.offset);
        self.define_numbers(inst, &[math::Number::Word(math::udiv(b, bytes, b.word(stride)))])
    }
}

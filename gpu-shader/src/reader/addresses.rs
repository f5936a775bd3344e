//! Pointers as data: variable pointers and device addresses. `AddressType` gives their words.
//!
//! The words are never trusted. They only choose a range of memory, and an offset that is checked against it.

use super::handles::Handle;
use super::items::Item;
use super::layout::Layout;
use super::parse::Instruction;
use super::pointer::{Location, Place, Pointer, Region};
use super::state::Reader;
use super::types::{AddressType, Kind};
use super::words::Words;
use crate::interface::ResourceKind;
use crate::ir::{Memory, TRUE, Value};
use crate::math::{self, Number};
use gpu_core::Result;
use smallvec::smallvec;
use spirv::{Op, StorageClass};

impl Reader<'_> {
    /// Makes `pointer` the result of the instruction. It stays symbolic as well, since words hold no layout.
    pub(super) fn bind_pointer(&mut self, inst: Instruction, mut pointer: Pointer) -> Result<()> {
        if let Ok(pointee) = self.pointee(inst)
            && self.types.is_untyped(pointee)
        {
            pointer.ty = pointee;
        }
        let is_data = matches!(self.types[self.result_type(inst)?].kind, Kind::Address(_));
        let item = match self.encode_pointer(&pointer).filter(|_| is_data) {
            Some(words) => Item::Address(pointer, self.make_data(inst, &words)?),
            None => Item::Pointer(pointer),
        };
        self.bind(inst, item)
    }

    fn encode_pointer(&self, pointer: &Pointer) -> Option<Words> {
        let b = self.b;
        let (region, offset, unwrapped) = match pointer.place {
            Place::Memory(at) => (at.region, at.offset, at.unwrapped),
            Place::Buffers(region, _) => (region, b.word(0), None),
            _ => return None,
        };
        // A pointer whose offset has wrapped names no buffer.
        let unless_wrapped = |source: Value| unwrapped.map_or(source, |lanes| b.and(lanes, source));
        Some(match region {
            Region::Device { slot } => smallvec![offset, slot],
            Region::Workgroup { .. } => smallvec![offset, b.word(1), b.word(0)],
            Region::Buffer(handle) => {
                smallvec![offset, unless_wrapped(b.word(u32::from(handle.binding) + 1)), handle.element]
            }
            Region::AnyBuffer { source, element } => smallvec![offset, unless_wrapped(source), element],
            Region::Table { .. } | Region::PushConstants { .. } | Region::Shared { .. } | Region::Pointee { .. } => {
                return None;
            }
        })
    }

    fn address_type(&self, id: u32) -> Result<AddressType> {
        match self.data(id).map(|data| &self.types[data.ty].kind) {
            Ok(&Kind::Address(address)) => Ok(address),
            _ => invalid!("%{id} is no pointer"),
        }
    }

    pub(super) fn decode_pointer(&self, id: u32) -> Result<Pointer> {
        let (AddressType { pointee: ty, class, .. }, words) = (self.address_type(id)?, self.words_of(id)?);
        let mut layout = Layout::BLOCK;
        let mut memory = Memory::Shared;
        let region = match class {
            StorageClass::PhysicalStorageBuffer => {
                self.uses_device_addresses.set(true);
                Region::Device { slot: words[1] }
            }
            StorageClass::Workgroup => {
                self.require_workgroups("workgroup memory")?;
                (layout, memory) = (self.workgroup_memory.layout(), Memory::Exclusive);
                Region::Workgroup { end: self.interface.workgroup_bytes }
            }
            _ => {
                let is_buffer = |&binding: &u32| {
                    self.interface
                        .bindings
                        .get(binding as usize)
                        .is_some_and(|resource| resource.kind == ResourceKind::StorageBuffer)
                };
                let region = match self.b.constant(words[1]).map(|source| source.wrapping_sub(1)).filter(is_buffer) {
                    Some(binding) => Region::Buffer(Handle { binding: binding as u16, element: words[2] }),
                    None => Region::AnyBuffer { source: words[1], element: words[2] },
                };
                if self.types.is_block(self.types.innermost(ty).0) {
                    return Ok(self.buffer_pointer(ty, region, memory));
                }
                region
            }
        };
        Ok(Pointer { ty, place: Place::Memory(Location::new(region, words[0], layout, memory)) })
    }

    /// The distance between the elements that the pointer `id` moves along.
    pub(super) fn stride_of(&self, id: u32) -> Result<u32> {
        let AddressType { pointee, class, array_stride } = self.address_type(id)?;
        match (class, self.workgroup_memory.layout(), array_stride) {
            (StorageClass::Workgroup, Layout::Packed { word_stride }, _) => {
                Ok(self.types[pointee].words.saturating_mul(word_stride))
            }
            _ => Ok(array_stride.unwrap_or(self.types[pointee].bytes)),
        }
    }

    /// `OpPtrEqual`, `OpPtrNotEqual` and `OpPtrDiff`.
    pub(super) fn compare_pointers(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let x = self.operand(inst, 2)?;
        let y = self.operand(inst, 3)?;
        let equal = x.iter().zip(&y).fold(b.word(TRUE), |all, (&x, &y)| b.and(all, b.ieq(x, y)));
        let result = match inst.op {
            Op::PtrEqual => equal,
            Op::PtrNotEqual => b.not(equal),
            // An untyped pointer has no stride, and counts bytes.
            _ => math::sdiv(b, b.isub(x[0], y[0]), b.word(self.stride_of(inst.word(2)?)?.max(1))),
        };
        self.define_numbers(inst, &[Number::Word(result)])
    }
}

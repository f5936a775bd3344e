//! Gives private variables and the arguments of a kernel their places.

use super::memory::Pointer;
use super::state::{Kernel, Variant};
use super::{FIRST_BUFFER_ELEMENT, ParameterKind, RangeValues, Signature};
use crate::ir::{StageOp, Value};
use crate::passes::kernel::spaces::{BIAS, Buffer, Space, reach};
use crate::reader::cells::Cell;
use crate::reader::items::Item;
use crate::reader::parse::Instruction;
use crate::reader::state::Reader;
use crate::reader::types::{Kind, TypeId};
use crate::reader::words::Words;
use gpu_core::Result;

/// The largest variable that goes straight into IR variables. Others get there later if they can.
const MAX_CELL_WORDS: u32 = 64;
/// The alignment of the largest type, which a local argument may be cast to.
const MAX_ALIGNMENT: u32 = 128;

impl Kernel<'_> {
    /// The private variable of the instruction's result.
    fn variable(&mut self, r: &Reader, inst: Instruction, ty: TypeId) -> Result<Pointer> {
        let extent = self.layouts.of(ty);
        let variables = &mut self.map.variables;
        let index = *self.variables.entry(inst.word(1)?).or_insert_with(|| {
            variables.push(extent.bytes);
            variables.len() as u32 - 1
        });
        let words = [r.b.word(BIAS), r.b.stage(StageOp::Variable(index), &[])];
        Ok(Pointer { ty, words, reach: reach::PRIVATE, alignment: extent.alignment })
    }

    pub(super) fn declare_private(&mut self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let initial = inst.operands.get(3).map(|&id| r.words_of(id).map(Words::from_slice)).transpose()?;
        self.declare_with(r, inst, initial.as_deref())
    }

    /// Declares a variable of a work-item's own.
    pub(super) fn declare_with(&mut self, r: &mut Reader, inst: Instruction, initial: Option<&[Value]>) -> Result<()> {
        let b = r.b;
        let ty = r.pointee(inst)?;
        if self.uses.is_passed(inst.word(1)?) || r.types[ty].words > MAX_CELL_WORDS {
            let pointer = self.variable(r, inst, ty)?;
            initial.into_iter().try_for_each(|words| self.store(r, pointer, words))?;
            return r.define(inst, &pointer.words);
        }
        let pointer = r.cell_pointer(ty, r.cells.len());
        r.charge(r.types[ty].words as usize)?;
        r.cells.extend((0..r.types[ty].words).map(|_| Cell::Local(b.var(0))));
        initial.into_iter().try_for_each(|words| r.store(&pointer, words))?;
        r.bind(inst, Item::Pointer(pointer))
    }

    /// A function may change a struct that it takes by value, so it gets a copy.
    pub(super) fn copy_if_by_value(&mut self, r: &mut Reader, parameter: Instruction) -> Result<()> {
        if !r.module.decorations.of(parameter.word(1)?).by_value {
            return Ok(());
        }
        self.bind_copy(r, parameter, self.pointer(r, parameter.word(1)?)?)
    }

    fn bind_copy(&mut self, r: &mut Reader, parameter: Instruction, source: Pointer) -> Result<()> {
        let copy = self.variable(r, parameter, source.ty)?;
        self.copy(r, copy, source, r.b.word(self.layouts.of(source.ty).bytes))?;
        r.define(parameter, &copy.words)
    }

    pub(super) fn bind_arguments(
        &mut self,
        r: &mut Reader,
        signature: &Signature,
        variant: &Variant,
        parameters: &[Instruction],
    ) -> Result<()> {
        let b = r.b;
        let count = signature.parameters.len();
        ensure!(parameters.len() == count && variant.arguments.len() == count, "the kernel takes {count} arguments");
        let [mut value, tag] = self.map.add(b, Space::Values, 0..signature.value_bytes);
        value = b.iadd(value, size_of::<RangeValues>() as u32);
        let mut elements = FIRST_BUFFER_ELEMENT..;
        for ((&inst, parameter), &argument) in parameters.iter().zip(&signature.parameters).zip(&variant.arguments) {
            match parameter.kind {
                ParameterKind::Local => r.define(inst, &self.map.add_local(b, argument, MAX_ALIGNMENT)?)?,
                ParameterKind::Value(bytes) => {
                    let ty = r.result_type(inst)?;
                    let source = Pointer { ty, words: [value, tag], reach: reach::CONSTANT, alignment: 4 };
                    if let Kind::Address(address) = r.types[ty].kind {
                        self.bind_copy(r, inst, Pointer { ty: address.pointee, ..source })?;
                    } else {
                        let words = inst.blame(self.load(r, source))?;
                        r.define(inst, &words)?;
                    }
                    value = b.iadd(value, bytes);
                }
                kind => {
                    let reach = if kind == ParameterKind::Global { reach::GLOBAL } else { reach::CONSTANT };
                    let element = elements.next().expect("the range is endless");
                    r.define(inst, &self.map.add_buffer(b, Buffer { address: argument, element, reach }))?;
                }
            }
        }
        Ok(())
    }
}

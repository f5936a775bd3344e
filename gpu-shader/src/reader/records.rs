//! The inputs and outputs that lie in records: those of tessellation shaders, a geometry shader's inputs, a mesh
//! shader's outputs, and the inputs that a fragment shader has for each vertex. The outermost index of such a variable
//! picks the record, and the others pick among its cells.

use super::cells::Cell;
use super::decorations::Decorations;
use super::pointer::{Choice, Place, Pointer};
use super::state::Reader;
use super::types::{Shape, TypeId};
use super::words::Words;
use crate::interface::Stage;
use crate::ir::{Array, Builtin, Output, StageOp, TRUE, Value};
use gpu_core::Result;
use smallvec::smallvec;
use spirv::BuiltIn;

impl Reader<'_> {
    /// The array that holds an input or an output with these decorations, if one does.
    pub(super) fn array_of(&self, decorations: Decorations, is_output: bool) -> Option<Array> {
        use BuiltIn::*;
        let (of_vertex, of_patch, of_primitive) = match decorations.builtin {
            None => (true, decorations.patch, decorations.per_primitive),
            Some(Position | PointSize | ClipDistance | CullDistance) => (true, false, false),
            Some(TessLevelOuter | TessLevelInner) => (false, true, false),
            Some(_) => (false, false, true),
        };
        match (self.stage, is_output) {
            (Stage::TessellationControl, true) if of_patch => Some(Array::PatchOut),
            (Stage::TessellationEvaluation, false) if of_patch => Some(Array::PatchIn),
            (Stage::Mesh, true) if of_primitive => Some(Array::PrimitivesOut),
            (Stage::TessellationControl | Stage::Mesh, true) => Some(Array::VerticesOut),
            (Stage::TessellationControl | Stage::TessellationEvaluation | Stage::Geometry, false) if of_vertex => {
                Some(Array::VerticesIn)
            }
            (Stage::Fragment, false) if decorations.per_vertex => Some(Array::VerticesIn),
            _ => None,
        }
    }

    /// A pointer to the cells from `first_cell` on in the record `element`.
    pub(super) fn record_pointer(&self, ty: TypeId, first_cell: u32, element: Value) -> Pointer {
        Pointer { ty, place: Place::Cells(smallvec![Choice { condition: self.b.word(TRUE), first_cell, element }]) }
    }

    /// One word of the record `element`. For a fragment, vertices carry a word for each corner.
    pub(super) fn read_record(&self, array: Array, word: Output, element: Value) -> Value {
        let b = self.b;
        let (Stage::Fragment, Output::Slot(slot)) = (self.stage, word) else {
            return b.stage(StageOp::Read(array, word), &[element]);
        };
        let at = |corner: u8| b.stage(StageOp::Builtin(Builtin::AtCorner(slot, corner)), &[]);
        b.select(b.ieq(element, 0), at(0), b.select(b.ieq(element, 1), at(1), at(2)))
    }

    /// A pointer to each element of an array of records.
    fn each_record(&mut self, ty: TypeId, first_cell: u32) -> Result<Vec<Pointer>> {
        let Some(array) = self.types.sequence(ty, Shape::Array) else { invalid!("the records are no array") };
        self.charge(array.count as usize)?;
        Ok((0..array.count).map(|index| self.record_pointer(array.element, first_cell, self.b.word(index))).collect())
    }

    pub(super) fn load_records(&mut self, ty: TypeId, first_cell: u32) -> Result<Words> {
        let mut words = Words::new();
        for record in self.each_record(ty, first_cell)? {
            words.extend(self.load(&record)?);
        }
        Ok(words)
    }

    pub(super) fn store_records(&mut self, ty: TypeId, first_cell: u32, words: &[Value]) -> Result<()> {
        let records = self.each_record(ty, first_cell)?;
        let parts = words.chunks((words.len() / records.len()).max(1));
        records.iter().zip(parts).try_for_each(|(record, words)| self.store(record, words))
    }

    /// Writes as many of `words` as one operation can, if `cell` is in a record that goes out, and gives their number.
    pub(super) fn write_record(&self, cell: usize, choice: &Choice, words: &[Value]) -> Option<usize> {
        let Cell::Record(array @ (Array::VerticesOut | Array::PatchOut | Array::PrimitivesOut), first) =
            self.cells[cell]
        else {
            return None;
        };
        let run = self.cells[cell..].iter().zip(first.onwards()).take(words.len().min(4));
        let count = run
            .take_while(|&(cell, next)| matches!(*cell, Cell::Record(a, word) if (a, word) == (array, next)))
            .count();
        let b = self.b;
        let words = &words[..count];
        b.stage(
            StageOp::Write(array, first),
            &[&[choice.element, b.and(b.active(), choice.condition)], words].concat(),
        );
        Some(count)
    }

    /// Lets the first invocation, which runs before the others, store the initializer of an output that they share.
    pub(super) fn initialize_shared_output(&mut self, pointer: &Pointer, initial: &[Value]) -> Result<()> {
        let b = self.b;
        if initial.iter().all(|&word| b.constant(word) == Some(0)) {
            return Ok(());
        }
        let own = if self.stage.has_workgroups() { BuiltIn::LocalInvocationIndex } else { BuiltIn::InvocationId };
        let is_first = b.ieq(self.builtin_input(own, 0)?, 0);
        let mut result = Ok(());
        b.when(is_first, || result = self.store(pointer, initial));
        result
    }
}

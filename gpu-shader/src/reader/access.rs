//! Loads and stores through symbolic pointers. IR pointers are made here, at each access, and never kept.

use super::cells::Cell;
use super::items::Item;
use super::opcodes::sees_others;
use super::parse::Instruction;
use super::pieces::{Pieces, runs};
use super::pointer::{Choice, Location, Place, Pointer, Region};
use super::state::Reader;
use super::types::{Kind, TypeId};
use super::words::Words;
use crate::environment::Lookup;
use crate::interface::{ResourceKind, Stage};
use crate::ir::{Address, Memory, Op, StageOp, Value};
use crate::math::Number;
use gpu_core::Result;
use smallvec::smallvec;

impl Pointer {
    /// The same pointer, for an access that must see the stores of others.
    pub(super) fn coherent(mut self) -> Self {
        if let Place::Memory(Location { region: Region::Buffer(_), memory, .. }) = &mut self.place {
            *memory = Memory::Shared;
        }
        self
    }

    /// The same pointer, for a load with these memory operands.
    pub(super) fn with_access(self, operands: &[u32]) -> Self {
        if sees_others(operands) { self.coherent() } else { self }
    }
}

impl Reader<'_> {
    /// `keys` are the region's, made uniform.
    pub(super) fn address(&self, at: Location, keys: &[Value]) -> Address {
        let b = self.b;
        let (base, limit) = match at.region {
            Region::Table { start, end } => (b.emit(start, &[]), b.word(end)),
            Region::Workgroup { end } => (b.stage(StageOp::Workgroup, &[]), b.word(end)),
            Region::Shared { shared, end } => (b.stage(StageOp::Shared(shared), &[]), b.word(end)),
            Region::PushConstants { end } => (b.stage(StageOp::PushConstants, &[]), b.word(end)),
            Region::Buffer(handle) => b.buffer(handle.binding, keys[0]),
            Region::AnyBuffer { .. } => self.any_buffer_span(keys[0], keys[1]),
            Region::Device { slot } => Lookup::new(b, b.stage(StageOp::Environment, &[])).addressed(slot),
            Region::Pointee { reach, tag } => (b.stage(StageOp::Pointee { reach, alignment: 4 }, &[tag]), b.word(0)),
        };
        let limit = at.unwrapped.map_or(limit, |lanes| b.and(lanes, limit));
        Address { base, offset: at.offset, limit, memory: at.memory }
    }

    fn any_buffer_span(&self, source: Value, element: Value) -> (Value, Value) {
        let b = self.b;
        let buffers =
            (0u16..).zip(&self.interface.bindings).filter(|(_, resource)| resource.kind == ResourceKind::StorageBuffer);
        buffers.fold((b.emit(Op::Zeros, &[]), b.word(0)), |others, (binding, _)| {
            let is_meant = b.ieq(source, u32::from(binding) + 1);
            let (base, limit) = b.buffer(binding, element);
            (b.emit(Op::SelectPointer, &[is_meant, base, others.0]), b.select(is_meant, limit, others.1))
        })
    }

    /// Runs `body` for each range of memory that the active lanes mean. Slang leaves out `NonUniform` where an index
    /// varies, so no index of a buffer is trusted to be uniform.
    pub(super) fn access(&self, at: Location, results: usize, body: impl FnOnce(Address, Value) -> Words) -> Words {
        let body = |keys: &[Value], lanes| body(self.address(at, keys), lanes);
        match at.region {
            Region::Buffer(handle) => self.b.for_each_distinct(&[handle.element], results, body),
            Region::AnyBuffer { source, element } => self.b.for_each_distinct(&[source, element], results, body),
            _ => body(&[], self.b.active()),
        }
    }

    /// A value that the shader promises to be the same in all active lanes, in a form that shows it.
    pub(super) fn uniform(&self, x: Value) -> Value {
        if self.b.constant(x).is_some() { x } else { self.b.first_of(x, self.b.active()) }
    }

    /// Whether the lane is an invocation whose effects count.
    pub(super) fn is_real(&self) -> Value {
        self.discards.is_real(self.b)
    }

    /// Marks the active lanes as discarded.
    pub(super) fn discard(&mut self) -> Result<()> {
        self.require_stage(Stage::Fragment, "discarding")?;
        self.discards.discard(self.b);
        Ok(())
    }

    /// The active lanes that write to memory of this kind.
    pub(super) fn write_mask(&self, memory: Memory) -> Result<Value> {
        Ok(self.b.and(self.b.active(), self.writers(memory)?))
    }

    /// The lanes that write to memory of this kind if they are active.
    pub(super) fn writers(&self, memory: Memory) -> Result<Value> {
        match memory {
            Memory::Exclusive => Ok(self.b.word(crate::ir::TRUE)),
            Memory::Shared => Ok(self.is_real()),
            Memory::Constant | Memory::Guarded => invalid!("it writes to memory that is read-only"),
        }
    }

    pub(super) fn load_instruction(&mut self, inst: Instruction) -> Result<()> {
        let pointer = self.accessed(inst, 2)?;
        if let Some(handle) = self.descriptor_at(&pointer) {
            if let Kind::Scene = self.types[pointer.ty].kind {
                return self.define(inst, &self.load_structure(handle));
            }
            return self.bind(inst, Item::Handles(self.load_handles(pointer.ty, handle)?));
        }
        let words = self.load(&pointer.with_access(inst.rest(3)))?;
        self.define(inst, &words)
    }

    pub(super) fn store_instruction(&mut self, inst: Instruction) -> Result<()> {
        if self.locals.is_table(inst.word(0)?) {
            return Ok(());
        }
        self.store_value(&self.accessed(inst, 0)?, inst.word(1)?)
    }

    pub(super) fn copy_memory(&mut self, inst: Instruction) -> Result<()> {
        let source = self.accessed(inst, 1)?;
        let words = self.load(&if inst.rest(2).is_empty() { source } else { source.coherent() })?;
        self.store(&self.accessed(inst, 0)?, &words)
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Words> {
        let b = self.b;
        let count = self.types.value_words(pointer.ty)?;
        match &pointer.place {
            Place::Cells(choices) => {
                self.charge(choices.len() * count)?;
                let words = (0..count).map(|word| self.read_choices(choices, word)).collect::<Result<Words>>()?;
                // Inputs arrive with 32 bits.
                let is_input =
                    matches!(self.cells.get(choices[0].first_cell as usize), Some(Cell::Input(_) | Cell::Record(..)));
                Ok(match self.types[pointer.ty].numeric.filter(|numeric| is_input && numeric.bits < 32) {
                    Some(narrow) => words.into_iter().map(|word| narrow.fit(b, Number::Word(word)).low()).collect(),
                    None => words,
                })
            }
            &Place::Local(local, first) => Ok(self.load_local(local, first, count)),
            &Place::Records(first_cell) => self.load_records(pointer.ty, first_cell),
            &Place::Memory(at) => {
                let pieces = self.pieces(pointer.ty, at)?;
                Ok(self.access(at, count, |address, _| {
                    let mut words: Words = smallvec![at.offset; count];
                    for run in runs(&pieces, false) {
                        let start = Address { offset: b.iadd(at.offset, run.offset()), ..address };
                        run.unpack(b, &b.load(start, run.bytes()), &mut words);
                    }
                    words
                }))
            }
            _ => invalid!("the pointer cannot be loaded from"),
        }
    }

    pub(super) fn store(&mut self, pointer: &Pointer, words: &[Value]) -> Result<()> {
        let b = self.b;
        let count = self.types.value_words(pointer.ty)?;
        ensure!(words.len() == count, "it stores {} components where {count} belong", words.len());
        match &pointer.place {
            Place::Cells(choices) => {
                self.charge(choices.len() * count)?;
                for choice in choices {
                    let mut done = 0;
                    while done < count {
                        let cell = choice.first_cell as usize + done;
                        done += match self.write_record(cell, choice, &words[done..]) {
                            Some(written) => written,
                            None => self.write_cell(cell, choice.condition, words[done]).map(|()| 1)?,
                        };
                    }
                }
            }
            &Place::Local(local, first) => {
                self.charge(count)?;
                self.store_local(local, first, words);
            }
            &Place::Records(first_cell) => self.store_records(pointer.ty, first_cell, words)?,
            &Place::Memory(at) => {
                let pieces = self.pieces(pointer.ty, at)?;
                let writers = self.writers(at.memory)?;
                self.access(at, 0, |address, lanes| {
                    for run in runs(&pieces, true) {
                        let start = Address { offset: b.iadd(at.offset, run.offset()), ..address };
                        b.store(start, run.bytes(), b.and(lanes, writers), &run.pack(b, words));
                    }
                    Words::new()
                });
            }
            _ => invalid!("the pointer cannot be stored to"),
        }
        Ok(())
    }

    /// The pieces of a value in the order of memory, so that a row-major matrix is read row by row.
    pub(super) fn pieces(&mut self, ty: TypeId, at: Location) -> Result<Pieces> {
        self.charge(self.types[ty].nodes as usize)?;
        let mut pieces = self.types.pieces(ty, at.layout)?;
        pieces.sort_by_key(|piece| piece.offset);
        Ok(pieces)
    }

    fn read_choices(&self, choices: &[Choice], word: usize) -> Result<Value> {
        let read = |choice: &Choice| self.read_cell(self.cells[choice.first_cell as usize + word], choice.element);
        let pick = |others, choice: &Choice| Ok(self.b.select(choice.condition, read(choice)?, others));
        choices[1..].iter().try_fold(read(&choices[0])?, pick)
    }

    fn read_cell(&self, cell: Cell, element: Value) -> Result<Value> {
        match cell {
            Cell::Local(var) | Cell::Output { var, .. } => Ok(self.b.get(var)),
            Cell::Input(slot) => {
                self.check_attribute(slot / 4);
                Ok(self.b.stage(StageOp::Input(slot), &[]))
            }
            Cell::Record(array, word) => Ok(self.read_record(array, word, element)),
            Cell::Builtin(builtin, component) => self.builtin_input(builtin, component),
            Cell::Unsupported(builtin) => unsupported!("the builtin {builtin:?}"),
        }
    }

    fn write_cell(&mut self, cell: usize, condition: Value, word: Value) -> Result<()> {
        let b = self.b;
        let var = match &mut self.cells[cell] {
            Cell::Local(var) => *var,
            Cell::Output { var, is_stored, .. } => {
                *is_stored = true;
                *var
            }
            Cell::Input(_) | Cell::Builtin(..) | Cell::Record(..) => invalid!("it writes to an input"),
            Cell::Unsupported(builtin) => unsupported!("the builtin {builtin:?}"),
        };
        let is_certain = b.constant(condition) == Some(crate::ir::TRUE);
        b.set(var, if is_certain { word } else { b.select(condition, word, b.get(var)) });
        Ok(())
    }
}

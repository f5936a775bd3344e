//! Loads and stores through symbolic pointers. IR pointers are made here, at each access, and never kept.

use super::Reader;
use super::items::{Item, Words};
use super::parse::Instruction;
use super::pointer::{Choice, Location, Place, Pointer, Region};
use super::types::TypeId;
use super::variables::Cell;
use crate::interface::Stage;
use crate::ir::{Address, Builtin, Memory, Op, StageOp, Value};
use gpu_core::Result;
use gpu_core::descriptor::Descriptor;
use smallvec::{SmallVec, smallvec};
use spirv::MemoryAccess;
use std::mem::offset_of;

/// Up to four words of a value that follow one another in memory.
struct Run {
    offset: u32,
    /// Their positions in the value.
    words: SmallVec<[u32; 4]>,
}

impl Pointer {
    /// The same pointer, for an access that must see the stores of others.
    pub(super) fn coherent(mut self) -> Self {
        if let Place::Memory(Location { region: Region::Buffer(_), memory, .. }) = &mut self.place {
            *memory = Memory::Shared;
        }
        self
    }
}

impl Reader<'_> {
    /// `keys` are the region's, made uniform.
    pub(super) fn address(&self, at: Location, keys: &[Value]) -> Address {
        let b = self.b;
        let (base, limit) = match at.region {
            Region::Private { end } => (b.emit(Op::Private, &[]), b.word(end)),
            Region::Workgroup { end } => (b.stage(StageOp::Workgroup, &[]), b.word(end)),
            Region::PushConstants { end } => (b.stage(StageOp::PushConstants, &[]), b.word(end)),
            Region::Buffer(handle) => {
                b.span_field(b.stage(StageOp::Descriptor(handle.binding), keys), offset_of!(Descriptor, buffer))
            }
        };
        Address { base, offset: at.offset, limit, memory: at.memory }
    }

    /// Runs `body` for each range of memory that the active lanes mean, as [`Self::for_each_element`] does.
    pub(super) fn access(&self, at: Location, results: usize, body: impl FnOnce(Address, Value) -> Words) -> Words {
        let body = |keys: &[Value], lanes| body(self.address(at, keys), lanes);
        match at.region {
            Region::Buffer(handle) => self.for_each_element(&[handle.element], results, body),
            _ => body(&[], self.b.active()),
        }
    }

    /// [`Builder::for_each_distinct`](crate::ir::Builder::for_each_distinct) for elements of arrays of descriptors.
    /// It needs no loop in a module whose indices must be uniform.
    pub(super) fn for_each_element(
        &self,
        elements: &[Value],
        results: usize,
        body: impl FnOnce(&[Value], Value) -> Words,
    ) -> Words {
        if self.module.has_non_uniform_indices {
            return self.b.for_each_distinct(elements, results, body);
        }
        body(&elements.iter().map(|&element| self.uniform(element)).collect::<Words>(), self.b.active())
    }

    /// A value that the shader promises to be the same in all active lanes, in a form that shows it.
    pub(super) fn uniform(&self, x: Value) -> Value {
        if self.b.constant(x).is_some() { x } else { self.b.first_of(x, self.b.active()) }
    }

    /// Whether the lane is an invocation whose effects count.
    pub(super) fn is_real(&self) -> Value {
        let real = self.b.stage(StageOp::Builtin(Builtin::Real), &[]);
        self.alive.filter(|_| self.usage.demotes).map_or(real, |alive| self.b.and(real, self.b.get(alive)))
    }

    /// Marks the active lanes as discarded.
    pub(super) fn discard(&mut self) -> Result<()> {
        self.require_stage(Stage::Fragment, "discarding")?;
        self.b.set(self.alive.expect("the look-ahead sees every discard"), 0);
        Ok(())
    }

    /// The lanes that write to memory of this kind.
    pub(super) fn write_mask(&self, memory: Memory) -> Result<Value> {
        match memory {
            Memory::Exclusive => Ok(self.b.active()),
            Memory::Shared => Ok(self.b.and(self.b.active(), self.is_real())),
            Memory::Constant | Memory::Guarded => invalid!("it writes to memory that is read-only"),
        }
    }

    /// The lanes of a write's `mask` that take part in one round of [`Self::access`].
    pub(super) fn among(&self, at: Location, mask: Value, lanes: Value) -> Value {
        let has_rounds = self.module.has_non_uniform_indices && matches!(at.region, Region::Buffer(_));
        if has_rounds { self.b.and(mask, lanes) } else { mask }
    }

    pub(super) fn load_instruction(&mut self, inst: Instruction) -> Result<()> {
        let mut pointer = self.pointer(inst.word(2)?)?;
        if let Place::Handle(handle) = pointer.place {
            return self.bind(inst, Item::Handles(self.load_handles(pointer.ty, handle)?));
        }
        let sees_others = MemoryAccess::VOLATILE | MemoryAccess::NON_PRIVATE_POINTER;
        if inst.operands.get(3).is_some_and(|access| access & sees_others.bits() != 0) {
            pointer = pointer.coherent();
        }
        let words = self.load(&pointer)?;
        self.define(inst, &words)
    }

    pub(super) fn store_instruction(&mut self, inst: Instruction) -> Result<()> {
        if self.tables.contains(&inst.word(0)?) {
            return Ok(());
        }
        let words = Words::from_slice(self.words_of(inst.word(1)?)?);
        self.store(&self.pointer(inst.word(0)?)?, &words)
    }

    pub(super) fn copy_memory(&mut self, inst: Instruction) -> Result<()> {
        let words = self.load(&self.pointer(inst.word(1)?)?)?;
        self.store(&self.pointer(inst.word(0)?)?, &words)
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Words> {
        let (b, count) = (self.b, self.types.value_words(pointer.ty)?);
        match &pointer.place {
            Place::Cells(choices) => {
                self.charge(choices.len() * count)?;
                (0..count).map(|word| self.read_choices(choices, word)).collect()
            }
            &Place::Memory(at) => {
                let runs = self.runs(pointer.ty, at)?;
                Ok(self.access(at, count, |address, _| {
                    let mut words: Words = smallvec![at.offset; count];
                    for run in runs {
                        let start = Address { offset: b.iadd(at.offset, run.offset), ..address };
                        let loaded = b.load(start, 4 * run.words.len() as u32);
                        run.words.iter().zip(loaded).for_each(|(&position, word)| words[position as usize] = word);
                    }
                    words
                }))
            }
            _ => invalid!("the pointer cannot be loaded from"),
        }
    }

    pub(super) fn store(&mut self, pointer: &Pointer, words: &[Value]) -> Result<()> {
        let (b, count) = (self.b, self.types.value_words(pointer.ty)?);
        ensure!(words.len() == count, "it stores {} components where {count} belong", words.len());
        match &pointer.place {
            Place::Cells(choices) => {
                self.charge(choices.len() * count)?;
                for choice in choices {
                    for (cell, &word) in (choice.first_cell as usize..).zip(words) {
                        self.write_cell(cell, choice.condition, word)?;
                    }
                }
            }
            &Place::Memory(at) => {
                let (runs, mask) = (self.runs(pointer.ty, at)?, self.write_mask(at.memory)?);
                self.access(at, 0, |address, lanes| {
                    for run in runs {
                        let stored: Words = run.words.iter().map(|&position| words[position as usize]).collect();
                        let start = Address { offset: b.iadd(at.offset, run.offset), ..address };
                        b.store(start, 4 * stored.len() as u32, self.among(at, mask, lanes), &stored);
                    }
                    Words::new()
                });
            }
            _ => invalid!("the pointer cannot be stored to"),
        }
        Ok(())
    }

    /// The accesses that cover a value, in the order of memory, so that a row-major matrix is read row by row.
    fn runs(&mut self, ty: TypeId, at: Location) -> Result<SmallVec<[Run; 4]>> {
        self.charge(self.types[ty].nodes as usize)?;
        let mut offsets = SmallVec::new();
        self.types.word_offsets(ty, at.layout, 0, &mut offsets)?;
        let mut order: SmallVec<[(u32, u32); 16]> = offsets.into_iter().zip(0..).collect();
        order.sort_unstable();
        let contiguous = order.chunk_by(|x, y| y.0 - x.0 == 4).flat_map(|words| words.chunks(4));
        Ok(contiguous.map(|run| Run { offset: run[0].0, words: run.iter().map(|word| word.1).collect() }).collect())
    }

    fn read_choices(&self, choices: &[Choice], word: usize) -> Result<Value> {
        let read = |choice: &Choice| self.read_cell(self.cells[choice.first_cell as usize + word]);
        let pick = |others, choice: &Choice| Ok(self.b.select(choice.condition, read(choice)?, others));
        choices[1..].iter().try_fold(read(&choices[0])?, pick)
    }

    fn read_cell(&self, cell: Cell) -> Result<Value> {
        match cell {
            Cell::Local(var) | Cell::Output { var, .. } => Ok(self.b.get(var)),
            Cell::Input(slot) => Ok(self.b.stage(StageOp::Input(slot), &[])),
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
            Cell::Input(_) | Cell::Builtin(..) => invalid!("it writes to an input"),
            Cell::Unsupported(builtin) => unsupported!("the builtin {builtin:?}"),
        };
        let is_certain = b.constant(condition) == Some(crate::ir::TRUE);
        b.set(var, if is_certain { word } else { b.select(condition, word, b.get(var)) });
        Ok(())
    }
}

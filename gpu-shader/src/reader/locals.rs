//! Variables of the Function and the Private class.
//!
//! One that only ever holds a constant is a table, which all invocations share. One that is indexed is a local array
//! of the IR, which the passes turn into variables if its indices become constant. Any other is variables at once.

use super::cells::Cell;
use super::items::{Data, Item};
use super::layout::Layout;
use super::limits::MAX_PRIVATE_BYTES;
use super::parse::Instruction;
use super::pointer::{Location, Place, Pointer, Region};
use super::state::Reader;
use super::types::{Shape, TypeId};
use super::words::Words;
use crate::ir::{self, Local, Memory, Value, WORD_BYTES};
use gpu_core::Result;
use spirv::StorageClass;

/// A larger variable is in memory even if nothing indexes it, since each of its words could become a phi.
const MAX_CELL_WORDS: u32 = 1024;
/// A larger constant is stored by a loop that copies it from its table.
const MAX_SPELLED_WORDS: u32 = 64;

impl Reader<'_> {
    pub(super) fn declare_local(&mut self, inst: Instruction) -> Result<()> {
        let id = inst.word(1)?;
        let ty = self.pointee(inst)?;
        if !self.usage.is_used(id) {
            return Ok(());
        }
        if !self.types[ty].is_data {
            unsupported!("a local variable that holds a descriptor or a pointer to local memory");
        }
        // A few selects pick the component of a vector sooner than memory would.
        let is_indexed = self.usage.is_indexed(id)? && self.types.sequence(ty, Shape::Vector).is_none();
        let pointer = if !is_indexed && self.types[ty].words <= MAX_CELL_WORDS {
            self.declare_cells(inst, ty)?
        } else if let Some(constant) = self.only_value(inst)? {
            self.locals.table_variables.insert(id);
            Pointer { ty, place: Place::Memory(self.table(constant)?) }
        } else {
            self.declare_array(inst, ty)?
        };
        self.bind(inst, Item::Pointer(pointer))
    }

    fn declare_cells(&mut self, inst: Instruction, ty: TypeId) -> Result<Pointer> {
        let b = self.b;
        let words = self.types.value_words(ty)?;
        let queries = self.declare_queries(inst.word(1)?, ty)?;
        let initial = if queries.is_empty() { self.initializer(inst, words)? } else { queries };
        self.charge(words)?;
        let first_cell = self.cells.len();
        let initial_word = |word: usize| initial.get(word).copied().unwrap_or(b.word(0));
        self.cells.extend((0..words).map(|word| Cell::Local(b.var(initial_word(word)))));
        Ok(self.cell_pointer(ty, first_cell))
    }

    fn declare_array(&mut self, inst: Instruction, ty: TypeId) -> Result<Pointer> {
        let b = self.b;
        let id = inst.word(1)?;
        let words = self.types[ty].words;
        let locals = &mut self.locals;
        let local = *locals.arrays.entry((id, words)).or_insert_with(|| {
            locals.words = locals.words.saturating_add(words);
            b.local(words)
        });
        let fits = locals.words <= MAX_PRIVATE_BYTES / WORD_BYTES;
        ensure!(fits, "private memory passes the limit of {MAX_PRIVATE_BYTES} bytes");
        b.emit(ir::Op::DeclareLocal(local), &[]);

        let pointer = Pointer { ty, place: Place::Local(local, b.word(0)) };
        let queries = self.declare_queries(id, ty)?;
        match inst.operands.get(3) {
            _ if !queries.is_empty() => self.store(&pointer, &queries)?,
            Some(&initial) if self.is_null(initial)? => _ = b.emit(ir::Op::ClearLocal(local), &[]),
            Some(&initial) => self.store_value(&pointer, initial)?,
            None => {}
        }
        Ok(pointer)
    }

    fn is_null(&mut self, id: u32) -> Result<bool> {
        self.charge(self.words_of(id)?.len() / 16)?;
        Ok(self.words_of(id)?.iter().all(|&word| self.b.constant(word) == Some(0)))
    }

    /// `id` as data, if the module declares it as a constant.
    fn declared_constant(&self, id: u32) -> Option<Data> {
        self.data(id).ok().filter(|data| self.pool.is_constant(data.start))
    }

    /// The constant that is all that a variable ever holds. To index a constant, glslang copies it to such a variable.
    fn only_value(&mut self, inst: Instruction) -> Result<Option<Data>> {
        let id = inst.word(1)?;
        let is_own =
            matches!(StorageClass::from_u32(inst.word(2)?), Some(StorageClass::Function | StorageClass::Private));
        let value = match inst.operands.get(3) {
            Some(&initial) => (!self.usage.is_written(id)?).then_some(initial),
            None => self.usage.only_constant(id),
        };
        let words = self.types[self.pointee(inst)?].words;
        Ok(value.and_then(|id| self.declared_constant(id)).filter(|data| is_own && self.types[data.ty].words == words))
    }

    /// The start of the one copy of a constant.
    fn table(&mut self, constant: Data) -> Result<Location> {
        let b = self.b;
        let count = self.types[constant.ty].words;
        let region = match self.locals.tables.get(&(constant.start, count)) {
            Some(&region) => region,
            None => {
                self.budget.charge_constant(count as usize)?;
                let values = self.pool.get(constant.start, count);
                let words: Vec<u32> = values.iter().map(|&value| b.constant(value).unwrap_or(0)).collect();
                Region::Table { start: b.constants(&words), end: count * WORD_BYTES }
            }
        };
        self.locals.tables.insert((constant.start, count), region);
        Ok(Location::new(region, b.word(0), Layout::WORDS, Memory::Constant))
    }

    /// Stores the value `id`.
    pub(super) fn store_value(&mut self, pointer: &Pointer, id: u32) -> Result<()> {
        let b = self.b;
        let count = self.types[pointer.ty].words;
        let is_large = |data: &Data| self.types[data.ty].words == count && count > MAX_SPELLED_WORDS;
        let (Place::Local(local, first), Some(constant)) =
            (&pointer.place, self.declared_constant(id).filter(is_large))
        else {
            self.types.value_words(pointer.ty)?;
            return self.store(pointer, &Words::from_slice(self.words_of(id)?));
        };
        let table = self.table(constant)?;
        b.repeat(0, count, 1, |word| {
            let at = self.address(Location { offset: b.imul(word, WORD_BYTES), ..table }, &[]);
            b.write_local(*local, b.iadd(*first, b.umin(word, count - 1)), b.load(at, WORD_BYTES)[0]);
        });
        Ok(())
    }

    pub(super) fn load_local(&self, local: Local, first: Value, count: usize) -> Words {
        (0..count as u32).map(|word| self.b.read_local(local, self.b.iadd(first, word))).collect()
    }

    pub(super) fn store_local(&self, local: Local, first: Value, words: &[Value]) {
        (0u32..).zip(words).for_each(|(word, &x)| self.b.write_local(local, self.b.iadd(first, word), x));
    }
}

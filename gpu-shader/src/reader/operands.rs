//! Looks up what the ids of an instruction stand for, and defines its result.

use super::items::{Data, Item};
use super::parse::Instruction;
use super::pointer::Pointer;
use super::state::Reader;
use super::types::TypeId;
use super::words::Words;
use crate::ir::Value;
use gpu_core::Result;
use smallvec::smallvec;

/// The most words in an operand of arithmetic: a 4x4 matrix of doubles.
pub(super) const MAX_OPERAND_WORDS: usize = 32;

impl Reader<'_> {
    pub(super) fn item(&self, id: u32) -> Result<&Item> {
        let Some(item) = self.items.get(id) else { invalid!("%{id} is not defined here") };
        Ok(item)
    }

    pub(super) fn type_named(&self, id: u32) -> Result<TypeId> {
        let &Item::Type(ty) = self.item(id)? else { invalid!("%{id} is no type") };
        Ok(ty)
    }

    pub(super) fn result_type(&self, inst: Instruction) -> Result<TypeId> {
        self.type_named(inst.word(0)?)
    }

    pub(super) fn data(&self, id: u32) -> Result<Data> {
        let &(Item::Data(data) | Item::Address(_, data)) = self.item(id)? else { invalid!("%{id} is not plain data") };
        Ok(data)
    }

    pub(super) fn pointer(&self, id: u32) -> Result<Pointer> {
        match self.item(id)? {
            Item::Pointer(pointer) | Item::Address(pointer, _) => Ok(pointer.clone()),
            _ => self.decode_pointer(id),
        }
    }

    pub(super) fn words_of(&self, id: u32) -> Result<&[Value]> {
        let data = self.data(id)?;
        Ok(self.pool.get(data.start, self.types[data.ty].words))
    }

    /// The words of the scalar, vector or matrix that operand `index` names. There is at least one.
    pub(super) fn operand(&self, inst: Instruction, index: usize) -> Result<Words> {
        let id = inst.word(index)?;
        let words = self.words_of(id)?;
        ensure!((1..=MAX_OPERAND_WORDS).contains(&words.len()), "%{id} is no scalar, vector or matrix");
        Ok(Words::from_slice(words))
    }

    /// The `N` words of `id`.
    pub(super) fn vector<const N: usize>(&self, id: u32) -> Result<[Value; N]> {
        let words = self.words_of(id)?;
        let Ok(vector) = words.try_into() else { invalid!("%{id} has {} components, not {N}", words.len()) };
        Ok(vector)
    }

    pub(super) fn scalar(&self, id: u32) -> Result<Value> {
        Ok(self.vector::<1>(id)?[0])
    }

    pub(super) fn constant(&self, id: u32) -> Result<u32> {
        let Some(bits) = self.number(id, None)?.known(self.b) else { invalid!("%{id} is not constant") };
        Ok(bits.try_into().unwrap_or(u32::MAX))
    }

    /// Keeps `words` as a value of the instruction's result type.
    pub(super) fn make_data(&mut self, inst: Instruction, words: &[Value]) -> Result<Data> {
        let ty = self.result_type(inst)?;
        let expected = self.types.value_words(ty)?;
        ensure!(words.len() == expected, "the result has {} components, but its type has {expected}", words.len());
        self.charge(words.len())?;
        let start = self.pool.end();
        self.pool.push(words.iter().copied());
        Ok(Data { ty, start, factors: None })
    }

    pub(super) fn bind(&mut self, inst: Instruction, item: Item) -> Result<()> {
        self.items.insert(inst.word(1)?, item)
    }

    /// Makes `words` the result of the instruction.
    pub(super) fn define(&mut self, inst: Instruction, words: &[Value]) -> Result<()> {
        let data = self.make_data(inst, words)?;
        self.bind(inst, Item::Data(data))
    }

    /// A null value. It also stands for an undefined one, which keeps results the same everywhere.
    pub(super) fn define_zero(&mut self, inst: Instruction) -> Result<()> {
        let ty = self.result_type(inst)?;
        if !self.types[ty].is_data {
            // Optimisers leave such values behind unused. A use finds that the id is not defined.
            return Ok(());
        }
        let zeros: Words = smallvec![self.b.word(0); self.types.value_words(ty)?];
        self.define(inst, &zeros)
    }
}

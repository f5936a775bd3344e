//! The words of all data, one value after another. A part of a composite is a range of the whole, and so is no copy.

use crate::ir::Value;

#[derive(Default)]
pub(super) struct Pool {
    words: Vec<Value>,
    /// How many of them, from the first on, belong to the module's constants.
    constant_words: u32,
}

impl Pool {
    /// Where the next value will start.
    pub fn end(&self) -> u32 {
        self.words.len() as u32
    }

    pub fn get(&self, start: u32, count: u32) -> &[Value] {
        &self.words[start as usize..][..count as usize]
    }

    pub fn push(&mut self, words: impl IntoIterator<Item = Value>) {
        self.words.extend(words);
    }

    /// Adds words that it has already.
    pub fn repeat(&mut self, start: u32, count: u32) {
        self.words.extend_from_within(start as usize..(start + count) as usize);
    }

    /// Says that all words so far are those of constants.
    pub fn end_constants(&mut self) {
        self.constant_words = self.end();
    }

    pub fn is_constant(&self, start: u32) -> bool {
        start < self.constant_words
    }
}

//! The records in which vertices, patches and primitives travel from one stage to the next.
//!
//! A record is the words that somebody reads, padded to 16 bytes, so that eight lanes move four words with one
//! transposition. A word that a record lacks reads as zero, and a write to it is dropped.

use super::link::Outputs;
use crate::Shader;
use crate::ir::{Address, Array, Builder, Memory, Output, TRUE, Value};

/// Which word of a record holds each output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Record(Vec<Output>);

impl Record {
    /// How many tessellation levels the record of a patch starts with: four outer, then two inner.
    pub const LEVELS: usize = 6;

    /// The distance from one record to the next.
    pub fn words(&self) -> usize {
        self.0.len().next_multiple_of(4)
    }

    /// The word that holds `output`.
    pub fn position(&self, output: Output) -> Option<usize> {
        self.0.binary_search(&output).ok()
    }

    pub(super) fn outputs(&self) -> &[Output] {
        &self.0
    }

    /// Where a word of record `index` is. Our own code keeps the index in range.
    fn address(&self, b: &Builder, base: Value, index: Value, word: usize, memory: Memory) -> Address {
        b.trusted(base, b.iadd(b.imul(index, 4 * self.words() as u32), 4 * word as u32), memory)
    }

    /// Reads a record that does not change. The loads of the four words of a group merge into one.
    pub(super) fn load(&self, b: &Builder, base: Value, index: Value, output: Output) -> Value {
        let load = |word: usize| b.load(self.address(b, base, index, word & !3, Memory::Constant), 16)[word % 4];
        self.position(output).map_or(b.word(0), load)
    }

    /// Reads a record that the routine writes.
    pub(super) fn load_back(&self, b: &Builder, base: Value, index: Value, output: Output) -> Value {
        let load = |word| b.load(self.address(b, base, index, word, Memory::Exclusive), 4)[0];
        self.position(output).map_or(b.word(0), load)
    }

    /// Stores a whole record in the lanes of `mask`.
    pub(super) fn store(&self, b: &Builder, base: Value, index: Value, mask: Value, outputs: &Outputs) {
        let mut words: Vec<Value> = self.0.iter().map(|output| *outputs.get(output).unwrap_or(&b.word(0))).collect();
        words.resize(self.words(), b.word(0));
        self.store_words(b, base, index, mask, 0, &words);
    }

    /// Stores `words` as the outputs from `first` on, in the lanes of `mask`.
    pub(super) fn store_run(
        &self,
        b: &Builder,
        base: Value,
        index: Value,
        mask: Value,
        first: Output,
        words: &[Value],
    ) {
        // The outputs are in order, so those that the record has are adjacent.
        let kept = first.onwards().zip(words).filter_map(|(output, &x)| Some((self.position(output)?, x)));
        let (positions, words): (Vec<usize>, Vec<Value>) = kept.unzip();
        self.store_words(b, base, index, mask, positions.first().copied().unwrap_or(0), &words);
    }

    fn store_words(&self, b: &Builder, base: Value, index: Value, mask: Value, first: usize, words: &[Value]) {
        if b.constant(mask) == Some(0) {
            return;
        }
        let store = |mask: Value| {
            for (word, group) in (first..).step_by(4).zip(words.chunks(4)) {
                b.store(self.address(b, base, index, word, Memory::Exclusive), 4 * group.len() as u32, mask, group);
            }
            []
        };
        // Only a store of whole groups in all lanes is a transposition.
        b.branch(if words.len() < 4 { b.word(0) } else { b.all(mask) }, || store(b.word(TRUE)), || store(mask));
    }
}

impl Shader {
    /// The words that it reads of the records in `array`.
    pub fn reads(&self, array: Array) -> impl Iterator<Item = Output> {
        self.0.reads.iter().filter(move |read| read.0 == array).map(|read| read.1)
    }

    /// The record of one of its output arrays: what it writes there of `wanted`, what it reads back, and the levels of
    /// a patch.
    pub fn record(&self, array: Array, wanted: impl IntoIterator<Item = Output>) -> Record {
        let written = wanted.into_iter().filter(|&output| self.0.writes.binary_search(&(array, output)).is_ok());
        let levels = Output::Level(0).onwards().take(if array == Array::PatchOut { Record::LEVELS } else { 0 });
        let mut outputs: Vec<Output> = written.chain(self.reads(array)).chain(levels).collect();
        outputs.sort_unstable();
        outputs.dedup();
        Record(outputs)
    }
}

/// Clears `count` records, so that a word which a shader leaves unwritten is the same on every run.
///
/// # Safety
/// `records` has room for them.
pub(super) unsafe fn clear(records: *mut u32, record: &Record, count: u32) {
    // SAFETY: `records` has room for `count` of them.
    unsafe { records.write_bytes(0, record.words() * count as usize) }
}

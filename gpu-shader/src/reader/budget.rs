//! Counts the work of reading a module, and refuses one that takes too much or grows too large.

use super::limits::{MAX_CONSTANT_WORDS, MAX_INSTRUCTIONS, MAX_STEPS};
use crate::room;
use gpu_core::Result;

/// This many words of data take about the memory of one instruction.
const WORDS_FOR_AN_INSTRUCTION: usize = 16;

#[derive(Default)]
pub(super) struct Budget {
    steps: usize,
    constant_words: usize,
    /// How many instructions there is known to be room for.
    room: usize,
}

impl Budget {
    /// Counts `steps` more, with this many instructions and words of data built so far.
    pub fn charge(&mut self, steps: usize, instructions: usize, words: usize) -> Result<()> {
        self.steps += steps;
        ensure!(self.steps <= MAX_STEPS, "inlining passes the limit of {MAX_STEPS} steps");
        ensure!(instructions <= MAX_INSTRUCTIONS, "inlining passes the limit of {MAX_INSTRUCTIONS} operations");
        let size = instructions + words / WORDS_FOR_AN_INSTRUCTION;
        if size >= self.room {
            self.room = 2 * size.max(1024);
            room::require_to_build(self.room)?;
        }
        Ok(())
    }

    /// Counts the words of a constant, which have a limit of their own.
    pub fn charge_constant(&mut self, words: usize) -> Result<()> {
        self.constant_words = self.constant_words.saturating_add(words);
        ensure!(
            self.constant_words <= MAX_CONSTANT_WORDS,
            "the constants pass the limit of {MAX_CONSTANT_WORDS} words"
        );
        room::require_for_constant(words)
    }
}

//! A scalar of one or two words.

use crate::ir::{Builder, Value};
use smallvec::{SmallVec, smallvec};

/// An integer or a float. The operands of one operation have the same width; a word among pairs is zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// Up to 32 bits.
    Word(Value),
    /// The low and the high word of 64 bits.
    Pair([Value; 2]),
}

use Number::{Pair, Word};

impl Number {
    /// From its one or two words.
    pub fn from_words(words: &[Value]) -> Self {
        if let &[low, high] = words { Pair([low, high]) } else { Word(words[0]) }
    }

    /// The reverse of [`Self::from_words`].
    pub fn words(self) -> SmallVec<[Value; 2]> {
        match self {
            Word(x) => smallvec![x],
            Pair(words) => words.into(),
        }
    }

    /// A constant of 64 bits, or of the low 32 of them.
    pub fn constant(b: &Builder, is_pair: bool, bits: u64) -> Self {
        if is_pair { Pair([bits, bits >> 32].map(|word| b.word(word as u32))) } else { Word(b.word(bits as u32)) }
    }

    /// Its bits, if they are the same constant in every lane.
    pub fn known(self, b: &Builder) -> Option<u64> {
        self.words().into_iter().rev().try_fold(0, |high, word| Some(high << 32 | u64::from(b.constant(word)?)))
    }

    /// Whether it has 64 bits.
    pub fn is_pair(self) -> bool {
        matches!(self, Pair(_))
    }

    /// The least significant word.
    pub fn low(self) -> Value {
        let (Word(low) | Pair([low, _])) = self;
        low
    }

    /// The word with the sign.
    pub fn top(self) -> Value {
        let (Word(top) | Pair([_, top])) = self;
        top
    }

    /// The same, with another word for [`Self::top`].
    pub fn with_top(self, top: Value) -> Self {
        if self.is_pair() { Pair([self.low(), top]) } else { Word(top) }
    }

    /// Its words once zero-extended to 64 bits.
    pub fn pair(self, b: &Builder) -> [Value; 2] {
        if let Pair(words) = self { words } else { [self.low(), b.word(0)] }
    }

    /// `each` of every word.
    pub fn map(self, each: impl Fn(Value) -> Value) -> Self {
        if let Pair(words) = self { Pair(words.map(each)) } else { Word(each(self.low())) }
    }

    /// `each` of the corresponding words.
    pub fn zip(self, b: &Builder, other: Self, each: impl Fn(Value, Value) -> Value) -> Self {
        if let (Word(x), Word(y)) = (self, other) {
            return Word(each(x, y));
        }
        Pair([0, 1].map(|word| each(self.pair(b)[word], other.pair(b)[word])))
    }

    /// `if_true` where `condition` holds, and `if_false` elsewhere.
    pub fn select(b: &Builder, condition: Value, if_true: Self, if_false: Self) -> Self {
        if_true.zip(b, if_false, |x, y| b.select(condition, x, y))
    }
}

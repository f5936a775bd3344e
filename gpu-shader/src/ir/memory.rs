//! Memory accesses in the IR. An access carries its own limit, so that its safety can be seen where it stands.

use super::{Builder, Op, Operand, Value};
use smallvec::SmallVec;

/// The limit of an access whose offsets our own code has kept in range, and below 2^31, in every lane that counts:
/// all lanes of a load, and the lanes in the mask of a store.
pub const UNCHECKED: u32 = u32::MAX;

/// Who may change the memory behind an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// Nobody while the routine runs, so loads may be merged and hoisted.
    Constant,
    /// As `Constant`, but only the branches around the load make its address valid, so it is never hoisted.
    Guarded,
    /// Only this thread: private and workgroup memory, and tiles. Atomics need no lock.
    Exclusive,
    /// Any thread.
    Shared,
}

/// What an atomic makes of the old word and its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// The sum.
    Add,
    /// The bits in both.
    And,
    /// The bits in either.
    Or,
    /// The bits in just one.
    Xor,
    /// The signed minimum.
    SMin,
    /// The signed maximum.
    SMax,
    /// The unsigned minimum.
    UMin,
    /// The unsigned maximum.
    UMax,
    /// The operand.
    Exchange,
    /// The operand, if the old word equals the comparand.
    CompareExchange,
}

impl AtomicOp {
    /// The word that replaces `old`.
    pub fn apply(self, old: u32, operand: u32, comparand: u32) -> u32 {
        match self {
            Self::Add => old.wrapping_add(operand),
            Self::And => old & operand,
            Self::Or => old | operand,
            Self::Xor => old ^ operand,
            Self::SMin => (old as i32).min(operand as i32) as u32,
            Self::SMax => (old as i32).max(operand as i32) as u32,
            Self::UMin => old.min(operand),
            Self::UMax => old.max(operand),
            Self::CompareExchange if old != comparand => old,
            Self::Exchange | Self::CompareExchange => operand,
        }
    }
}

/// Where each lane accesses memory.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// A pointer.
    pub base: Value,
    /// Bytes from `base`, in each lane.
    pub offset: Value,
    /// The uniform number of bytes behind `base`, below 2^31, or [`UNCHECKED`].
    pub limit: Value,
    /// Who may change them.
    pub memory: Memory,
}

impl Builder {
    /// An address that our own code keeps in range.
    pub fn trusted(&self, base: Value, offset: impl Operand, memory: Memory) -> Address {
        Address { base, offset: offset.value(self), limit: self.word(UNCHECKED), memory }
    }

    /// The words that hold `bytes` bytes, 1 to 16. What follows them in the last word is arbitrary.
    pub fn load(&self, at: Address, bytes: u32) -> SmallVec<[Value; 4]> {
        let first = self.emit(Op::Load { bytes: bytes as u8, memory: at.memory }, &[at.base, at.offset, at.limit]);
        (0..bytes.div_ceil(4)).map(|word| self.part(first, word as usize)).collect()
    }

    /// Result `word` of an instruction that has several.
    pub fn part(&self, first: Value, word: usize) -> Value {
        if word == 0 { first } else { self.emit(Op::Part(word as u8), &[first]) }
    }

    /// Stores the first `bytes` bytes of `words` in the lanes of `mask`.
    pub fn store(&self, at: Address, bytes: u32, mask: impl Operand, words: &[Value]) {
        let mut args: SmallVec<[Value; 8]> = [at.base, at.offset, at.limit, mask.value(self)].into_iter().collect();
        args.extend_from_slice(words);
        self.emit(Op::Store { bytes: bytes as u8, memory: at.memory }, &args);
    }

    /// An atomic on a word in the lanes of `mask`. The two low bits of the offset are ignored.
    pub fn atomic(&self, op: AtomicOp, at: Address, mask: Value, operand: Value, comparand: Value) -> Value {
        let offset = self.and(at.offset, !3u32);
        self.emit(Op::Atomic(op, at.memory), &[at.base, offset, at.limit, mask, operand, comparand])
    }

    /// Four words from each of two uniform addresses, each a pointer and an offset.
    pub fn load_halves(&self, [low, high]: [(Value, Value); 2], memory: Memory) -> Value {
        self.emit(Op::LoadHalves(memory), &[low.0, low.1, high.0, high.1])
    }

    /// Stores lanes 0 to 3 and 4 to 7 of `x` at two uniform addresses.
    pub fn store_halves(&self, [low, high]: [(Value, Value); 2], x: Value) {
        self.emit(Op::StoreHalves, &[low.0, low.1, high.0, high.1, x]);
    }

    /// The address of eight words in a row, from the uniform `offset` on, which our own code keeps in range.
    pub fn row(&self, base: Value, offset: impl Operand, memory: Memory) -> Address {
        self.trusted(base, self.iadd(offset, self.lanes(|lane| 4 * lane)), memory)
    }

    /// The word `offset` bytes into a structure of ours that does not change.
    pub fn field(&self, base: Value, offset: usize) -> Value {
        self.load(self.trusted(base, offset as u32, Memory::Constant), 4)[0]
    }

    /// The pointer `offset` bytes into a structure of ours that does not change.
    pub fn pointer_field(&self, base: Value, offset: usize) -> Value {
        self.emit(Op::LoadPointer(offset as u32), &[base])
    }

    /// The pointer `bytes` bytes past `base`.
    pub fn offset(&self, base: Value, bytes: impl Operand) -> Value {
        self.emit(Op::Offset, &[base, bytes.value(self)])
    }

    /// The start and the length of the `Span` that lies `offset` bytes into a structure of ours.
    pub fn span_field(&self, base: Value, offset: usize) -> (Value, Value) {
        use gpu_core::memory::Span;
        (self.pointer_field(base, offset + Span::START_OFFSET), self.field(base, offset + Span::LEN_OFFSET))
    }
}

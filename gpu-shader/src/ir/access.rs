//! Builds accesses to memory.

use super::lanes::word_offsets;
use super::memory::{Atomic, AtomicOp, Memory, Ordering, UNCHECKED};
use super::{Builder, Local, Op, Operand, Value, WORD_BYTES};
use smallvec::SmallVec;

/// Where each lane accesses memory.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// A pointer.
    pub base: Value,
    /// Bytes from `base`, in each lane.
    pub offset: Value,
    /// The number of bytes behind `base` that each lane may use, or [`UNCHECKED`].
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

    /// An atomic in the lanes of `mask`, on numbers of one word, or of a low and a high word. It gives as many words.
    ///
    /// The offset is rounded down to a word, or in shared memory to the size of the number.
    pub fn atomic(
        &self,
        op: AtomicOp,
        ordering: Ordering,
        at: Address,
        mask: Value,
        [operand, comparand]: [&[Value]; 2],
    ) -> SmallVec<[Value; 4]> {
        let alignment = if at.memory == Memory::Shared { WORD_BYTES * operand.len() as u32 } else { WORD_BYTES };
        let offset = self.and(at.offset, !(alignment - 1));
        let mut args = SmallVec::<[Value; 8]>::from_slice(&[at.base, offset, at.limit, mask]);
        args.extend(operand.iter().zip(comparand).flat_map(|(&x, &y)| [x, y]));
        let first = self.emit(Op::Atomic(Atomic { op, memory: at.memory, ordering }), &args);
        (0..operand.len()).map(|word| self.part(first, word)).collect()
    }

    /// The lanes in which `bytes` bytes at an address do not pass its limit.
    pub fn fits(&self, at: Address, bytes: u32) -> Value {
        if self.constant(at.limit) == Some(UNCHECKED) {
            return self.word(super::TRUE);
        }
        self.ult(at.offset, self.isub(self.umax(at.limit, bytes - 1), bytes - 1))
    }

    /// Word `index` of a local array.
    pub fn read_local(&self, local: Local, index: Value) -> Value {
        self.emit(Op::ReadLocal(local), &[index])
    }

    /// Sets word `index` of a local array in the active lanes.
    pub fn write_local(&self, local: Local, index: Value, x: Value) {
        self.emit(Op::WriteLocal(local), &[index, self.active(), x]);
    }

    /// The words of a quad from each of two uniform addresses, each a pointer and an offset.
    pub fn load_halves(&self, [low, high]: [(Value, Value); 2], memory: Memory) -> Value {
        self.emit(Op::LoadHalves(memory), &[low.0, low.1, high.0, high.1])
    }

    /// See [`Op::Bilinear`]. The rows have the same base.
    pub fn bilinear(&self, [upper, lower]: [Address; 2], [across, down]: [Value; 2]) -> [Value; 4] {
        let first = self.emit(Op::Bilinear, &[upper.base, upper.offset, lower.offset, across, down]);
        std::array::from_fn(|word| self.part(first, word))
    }

    /// Stores the two quads of `x` at two uniform addresses.
    pub fn store_halves(&self, [low, high]: [(Value, Value); 2], x: Value) {
        self.emit(Op::StoreHalves, &[low.0, low.1, high.0, high.1, x]);
    }

    /// The address of a row, from the uniform `offset` on, which our own code keeps in range.
    pub fn row(&self, base: Value, offset: impl Operand, memory: Memory) -> Address {
        self.trusted(base, self.iadd(offset, word_offsets()), memory)
    }

    /// The word `offset` bytes into a structure of ours that does not change.
    pub fn field(&self, base: Value, offset: usize) -> Value {
        self.load(self.trusted(base, offset as u32, Memory::Constant), 4)[0]
    }

    /// The pointer `offset` bytes into a structure of ours that does not change.
    pub fn pointer_field(&self, base: Value, offset: usize) -> Value {
        self.emit(Op::LoadPointer(offset as u32), &[base])
    }

    /// The pointer with this low and this high word.
    pub fn pointer(&self, words: &[Value]) -> Value {
        self.emit(Op::Pointer, words)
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

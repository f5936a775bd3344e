//! Accesses to private variables, which are kept word by word: in IR variables, or in rows of memory that hold the same
//! word of all lanes. An index that all lanes share thus takes one vector load.

use super::origins::Access;
use super::rewriting::Words;
use crate::ir::{Address, Builder, Inst, LANES, Memory, Op, ROW_BYTES, Value, Var};
use smallvec::smallvec;

#[derive(Clone, Copy)]
pub(super) enum Private<'a> {
    /// Every offset is constant.
    Vars(&'a [Var]),
    /// The rows of `words` words, from the byte `start` of [`Op::Private`] on.
    Rows { start: u32, words: u32 },
}

impl Private<'_> {
    /// Reserves rows that hold zeros, and gives their start.
    pub fn reserve_rows(b: &Builder, words: u32) -> u32 {
        let start = b.reserve_private(words * ROW_BYTES);
        if words > 0 {
            b.repeat(start, start + words * ROW_BYTES, ROW_BYTES, |row| {
                b.store(b.row(b.emit(Op::Private, &[]), row, Memory::Exclusive), 4, crate::ir::TRUE, &[b.word(0)]);
            });
        }
        start
    }

    /// `offset` is a multiple of 4, so each lane stays in its own column.
    fn address(b: &Builder, start: u32, words: u32, offset: Value) -> Address {
        let base = b.offset(b.emit(Op::Private, &[]), start);
        let limit = b.word(words * ROW_BYTES);
        let offset = b.iadd(b.imul(offset, LANES as u32), b.lanes(|lane| 4 * lane));
        Address { base, offset, limit, memory: Memory::Exclusive }
    }

    fn var<'v>(b: &Builder, vars: &'v [Var], offset: Value) -> Option<&'v Var> {
        vars.get(b.constant(offset)? as usize / 4)
    }

    fn read(self, b: &Builder, offset: Value) -> Value {
        match self {
            Self::Vars(vars) => Self::var(b, vars, offset).map_or(b.word(0), |&var| b.get(var)),
            Self::Rows { start, words } => b.load(Self::address(b, start, words, offset), 4)[0],
        }
    }

    fn write(self, b: &Builder, offset: Value, x: Value) {
        match self {
            Self::Vars(vars) => Self::var(b, vars, offset).into_iter().for_each(|&var| b.set(var, x)),
            Self::Rows { start, words } => b.store(Self::address(b, start, words, offset), 4, b.active(), &[x]),
        }
    }

    pub fn load(self, b: &Builder, offset: Value, alignment: u32, bytes: u32) -> Words {
        let mut words: Words = smallvec![b.word(0); bytes.div_ceil(4) as usize];
        for part in parts(b, offset, alignment, bytes) {
            let bits = b.and(b.shr(self.read(b, part.word), part.shift), part.mask);
            let word = &mut words[part.first as usize / 4];
            *word = b.or(*word, b.shl(bits, 8 * (part.first % 4)));
        }
        words
    }

    pub fn store(self, b: &Builder, offset: Value, alignment: u32, bytes: u32, words: &[Value]) {
        for part in parts(b, offset, alignment, bytes) {
            let bits = b.and(b.shr(words[part.first as usize / 4], 8 * (part.first % 4)), part.mask);
            let kept = match part.mask {
                u32::MAX => b.word(0),
                mask => b.and_not(b.shl(mask, part.shift), self.read(b, part.word)),
            };
            self.write(b, part.word, b.or(kept, b.shl(bits, part.shift)));
        }
    }
}

/// Bytes of an access that lie in one word.
struct Part {
    /// The first of them in the access.
    first: u32,
    /// The offset of the word, and their first bit there.
    word: Value,
    shift: Value,
    /// As many low bits as they have.
    mask: u32,
}

fn parts(b: &Builder, offset: Value, alignment: u32, bytes: u32) -> impl Iterator<Item = Part> {
    let known = 1 << b.facts(offset).zeros.min(2);
    let unit = if b.constant(offset).is_some() { known } else { alignment.max(known) };
    let offset = b.and(offset, !(unit - 1));
    (0..bytes).step_by(unit as usize).map(move |first| {
        let at = b.iadd(offset, first);
        let mask = u32::MAX >> (32 - 8 * unit.min(bytes - first));
        Part { first, word: b.and(at, !3u32), shift: b.imul(b.and(at, 3), 8), mask }
    })
}

/// What an access that reaches nothing gives.
pub fn zeros(b: &Builder, inst: &Inst) -> Words {
    smallvec![b.word(0); inst.results().into()]
}

/// OpenCL defines no atomics on private memory.
pub fn access_private(
    b: &Builder,
    private: Private,
    offset: Value,
    access: Access,
    inst: &Inst,
    args: &[Value],
) -> Words {
    match inst.op {
        Op::Load { bytes, .. } => return private.load(b, offset, access.alignment, bytes.into()),
        Op::Store { bytes, .. } => private.store(b, offset, access.alignment, bytes.into(), &args[4..]),
        _ => {}
    }
    zeros(b, inst)
}

//! Replaces each checked access by the cheapest test that its address allows, and an unchecked access.
//!
//! | Offset | Test |
//! |---|---|
//! | known to be in range | none |
//! | uniform | one comparison, which swaps in a pointer to zeros |
//! | affine, or found contiguous at run time | one comparison for all lanes, with the general case behind a branch |
//! | any other | a mask |

use super::copier::{Copier, rewrite};
use super::uniformity::Uniformity;
use crate::ir::{Address, AtomicOp, Builder, Function, Inst, LANES, Lanes, Memory, Odds, Op, TRUE, UNCHECKED};
use crate::ir::{Value, word_offsets};
use smallvec::SmallVec;

/// The widest spread of an affine offset's lanes, in bytes.
const MAX_SPREAD: u32 = 1 << 24;

#[derive(Clone, Copy)]
enum Shape {
    Uniform,
    /// A uniform offset plus these, the lowest of which is 0.
    Affine(Value, Lanes),
    Varying,
}

struct Access<'a> {
    b: &'a Builder,
    at: Address,
    bytes: u32,
    shape: Shape,
    optimize: bool,
}

/// Takes a predicated function.
pub fn lower_memory(old: &Function, optimize: bool) -> Option<Function> {
    let uniformity = Uniformity::of(old);
    Some(rewrite(old, |copier, value, inst| {
        let access = |bytes: u8, memory| Access::new(copier, (old, &uniformity), inst, bytes.into(), memory, optimize);
        let results = match inst.op {
            Op::Load { bytes, memory } => access(bytes, memory).load(),
            Op::Store { bytes, memory } => {
                let args = copier.args(inst);
                return access(bytes, memory).store(args[3], &args[4..]);
            }
            Op::Atomic(atomic) => access(inst.atomic_bytes(), atomic.memory).atomic(inst, &copier.args(inst)),
            _ => return copier.copy(value, inst),
        };
        copier.replace_all(value, &results);
    }))
}

impl<'a> Access<'a> {
    fn new(
        copier: &Copier<'a>,
        (old, uniformity): (&Function, &Uniformity),
        inst: &Inst,
        bytes: u32,
        memory: Memory,
        optimize: bool,
    ) -> Self {
        let b = copier.b;
        let args = copier.args(inst);
        let (rest, lanes) = old.split_constant(inst.args[1]);
        let lowest = lanes.into_iter().min_by_key(|&lane| lane as i32).unwrap_or(0);
        let spread = lanes.map(|lane| lane.wrapping_sub(lowest));
        let shape = if !optimize || rest.is_some_and(|rest| uniformity.is_varying(rest)) {
            Shape::Varying
        } else if spread == [0; LANES] {
            Shape::Uniform
        } else if spread.iter().all(|&lane| lane < MAX_SPREAD) {
            Shape::Affine(b.iadd(rest.map_or(b.word(0), |rest| copier.value(rest)), lowest), spread)
        } else {
            Shape::Varying
        };
        Self { b, at: Address { base: args[0], offset: args[1], limit: args[2], memory }, bytes, shape, optimize }
    }

    fn is_proved(&self) -> bool {
        let end = self.b.facts(self.at.offset).max.saturating_add(self.bytes);
        self.b.constant(self.at.limit).is_some_and(|limit| limit == UNCHECKED || (self.optimize && end <= limit))
    }

    /// Whether `bytes` bytes at `offset` are in range.
    fn fits(&self, offset: Value, bytes: u32) -> Value {
        let b = self.b;
        if self.is_proved() { b.word(TRUE) } else { b.fits(Address { offset, ..self.at }, bytes) }
    }

    fn lanes_in_range(&self) -> Value {
        self.fits(self.at.offset, self.bytes)
    }

    /// A uniform condition, and the affine address that may be used unchecked where it holds.
    fn affine(&self) -> Option<(Value, Address)> {
        let b = self.b;
        let (first, spread, holds) = match self.shape {
            Shape::Affine(first, spread) => (first, spread, b.word(TRUE)),
            Shape::Varying if self.optimize && self.bytes == 4 && !self.is_proved() => {
                let first = b.permute(self.at.offset, 0);
                (first, word_offsets(), b.all(b.ieq(self.at.offset, b.iadd(first, word_offsets()))))
            }
            _ => return None,
        };
        let fits = self.fits(first, spread.into_iter().max()? + self.bytes);
        let memory = if self.at.memory == Memory::Constant { Memory::Guarded } else { self.at.memory };
        Some((b.and(holds, fits), b.trusted(self.at.base, b.iadd(first, spread), memory)))
    }

    fn load(&self) -> SmallVec<[Value; 4]> {
        let Self { b, at, bytes, .. } = *self;
        if self.is_proved() {
            return b.load(b.trusted(at.base, at.offset, at.memory), bytes);
        }
        if let Shape::Uniform = self.shape {
            let choice = [self.lanes_in_range(), b.offset(at.base, at.offset), b.emit(Op::Zeros, &[])];
            return b.load(b.trusted(b.emit(Op::SelectPointer, &choice), 0, at.memory), bytes);
        }
        let masked = || {
            let fits = self.lanes_in_range();
            let words = b.load(b.trusted(at.base, b.and(at.offset, fits), at.memory), bytes);
            words.into_iter().map(|word| b.and(word, fits)).collect()
        };
        match self.affine() {
            Some((holds, affine)) => b.branch_with(self.odds(), holds, || b.load(affine, bytes), masked),
            None => masked(),
        }
    }

    fn store(&self, mask: Value, words: &[Value]) {
        let Self { b, at, bytes, .. } = *self;
        let masked = || -> [Value; 0] {
            b.store(b.trusted(at.base, at.offset, at.memory), bytes, b.and(mask, self.lanes_in_range()), words);
            []
        };
        let Some((holds, affine)) = self.affine() else {
            masked();
            return;
        };
        // An unchecked store promises nothing about the lanes outside its mask.
        let can_merge = at.memory == Memory::Exclusive
            && bytes == 4
            && b.constant(at.limit) != Some(UNCHECKED)
            && !matches!(self.shape, Shape::Affine(_, spread) if spread != word_offsets());
        let whole = || {
            match can_merge {
                true => b.store(affine, 4, TRUE, &[b.select(mask, words[0], b.load(affine, 4)[0])]),
                false => b.store(affine, bytes, TRUE, words),
            }
            []
        };
        if can_merge || b.constant(mask) == Some(TRUE) {
            b.branch_with(self.odds(), holds, whole, masked);
        } else {
            b.branch(b.and(holds, b.all(mask)), whole, masked);
        }
    }

    fn atomic(&self, inst: &Inst, args: &[Value]) -> SmallVec<[Value; 4]> {
        let b = self.b;
        let mask = b.and(args[3], self.lanes_in_range());
        let atomic = |mask| {
            let first = b.emit(inst.op, &[&[args[0], args[1], b.word(UNCHECKED), mask], &args[4..]].concat());
            (0..inst.results()).map(|word| b.part(first, word.into())).collect()
        };
        // Counting is common, and a whole subgroup of it needs no loop.
        let counts =
            self.optimize && self.bytes == 4 && matches!(inst.op, Op::Atomic(atomic) if atomic.op == AtomicOp::Add);
        let is_whole = if counts { b.all(mask) } else { b.word(0) };
        b.branch(is_whole, || atomic(b.word(TRUE)), || atomic(mask))
    }

    /// An affine access is seldom out of range, but nothing says whether another is contiguous.
    fn odds(&self) -> Odds {
        if let Shape::Affine(..) = self.shape { Odds::Likely } else { Odds::Even }
    }
}

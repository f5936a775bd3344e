//! Replaces each checked access by the cheapest test that its address allows, and an unchecked access.
//!
//! | Offset | Test |
//! |---|---|
//! | known to be in range | none |
//! | uniform | one comparison, which swaps in a pointer to zeros |
//! | affine, or found contiguous at run time | one comparison for all lanes, with the general case behind a branch |
//! | any other | a mask |
//!
//! A limit that is no constant may pass 2^31. The offset under one is thus never left as a sum with a constant.

use super::copier::{Copier, rewrite};
use super::uniformity::Uniformity;
use crate::ir::{Address, AtomicOp, Binary, Builder, Function, Inst, LANES, Lanes, Memory, Odds, Op, TRUE, UNCHECKED};
use crate::ir::{Origin, Unary, Value, word_offsets};
use smallvec::SmallVec;

/// The widest spread of an affine offset's lanes, in bytes.
const MAX_SPREAD: u32 = 1 << 24;

type Words = SmallVec<[Value; 4]>;

#[derive(Clone, Copy)]
enum Shape {
    Uniform,
    /// A uniform offset plus these, the lowest of which is 0.
    Affine(Value, Lanes),
    Varying,
    /// Each lane has a base and a limit of its own.
    Scattered,
}

struct Access<'a> {
    b: &'a Builder,
    at: Address,
    bytes: u32,
    shape: Shape,
    /// A uniform limit, and a uniform condition under which all lanes have it.
    common_limit: (Value, Value),
    optimize: bool,
    origin: Option<Origin>,
}

/// The uniform part and the spread of an affine value.
fn affine_parts(copier: &Copier, (old, uniformity): (&Function, &Uniformity), value: Value) -> Option<(Value, Lanes)> {
    let (rest, lanes) = old.split_constant(value);
    let lowest = lanes.into_iter().min_by_key(|&lane| lane as i32).unwrap_or(0);
    let spread = lanes.map(|lane| lane.wrapping_sub(lowest));
    let is_affine =
        rest.is_none_or(|rest| !uniformity.is_varying(rest)) && spread.iter().all(|&lane| lane < MAX_SPREAD);
    is_affine.then(|| (copier.b.iadd(rest.map_or(copier.b.word(0), |rest| copier.value(rest)), lowest), spread))
}

/// A uniform condition that holds only if `mask` does in all lanes. For an affine index it needs no vector.
fn holds_everywhere(copier: &Copier, (old, uniformity): (&Function, &Uniformity), mask: Value) -> Value {
    let b = copier.b;
    if old[mask].op == Op::Binary(Binary::ULt)
        && let Some(bound) = old.constant(old[mask].args[1])
        && let Some((first, spread)) = affine_parts(copier, (old, uniformity), old[mask].args[0])
    {
        return b.ult(first, bound.saturating_sub(spread.into_iter().fold(0, u32::max)));
    }
    b.all(copier.value(mask))
}

/// See [`Access::common_limit`]. Exact bounds make a limit zero in the lanes whose index is too large.
fn common_limit(copier: &Copier, (old, uniformity): (&Function, &Uniformity), limit: Value) -> (Value, Value) {
    let b = copier.b;
    let own = copier.value(limit);
    if !uniformity.is_varying(limit) {
        return (own, b.word(TRUE));
    }
    if let (Op::Binary(Binary::And), &[x, y]) = (old[limit].op, old[limit].args.as_slice()) {
        for [lanes, common] in [[x, y], [y, x]] {
            if old[lanes].op == Op::Unary(Unary::MaskToWord) && !uniformity.is_varying(common) {
                return (copier.value(common), holds_everywhere(copier, (old, uniformity), old[lanes].args[0]));
            }
        }
    }
    let first = b.permute(own, 0);
    (first, b.all(b.ieq(own, first)))
}

/// The same load for the second subgroup of a batch, if it comes next.
fn counterpart(function: &Function, load: Value) -> Option<&Inst> {
    let (inst, next) = (&function[load], function.insts.get(load.index() + 1)?);
    let is_same = inst.op == next.op && inst.origin?.source() == next.origin?.source();
    (is_same && !next.args.contains(&load)).then_some(next)
}

/// Two loads that each have a fast side share one branch, so that what follows can work on both at once.
fn load_both(accesses: [Access; 2]) -> [Words; 2] {
    let [Some(first), Some(second)] = accesses.each_ref().map(Access::fast_load) else {
        return accesses.each_ref().map(Access::load);
    };
    let b = accesses[0].b;
    let fast = || accesses.iter().zip([first.1, second.1]).flat_map(|(access, at)| b.load(at, access.bytes)).collect();
    let masked = || accesses.iter().flat_map(Access::load_masked).collect::<Vec<_>>();
    let words = b.branch_with(accesses[0].odds(), b.and(first.0, second.0), fast, masked);
    let (first, second) = words.split_at(words.len() / 2);
    [first.into(), second.into()]
}

/// Takes a predicated function.
pub fn lower_memory(old: &Function, optimize: bool) -> Option<Function> {
    let uniformity = Uniformity::of(old);
    let mut loaded = None;
    Some(rewrite(old, |copier, value, inst| {
        let access_of =
            |inst, bytes: u8, memory| Access::new(copier, (old, &uniformity), inst, bytes.into(), memory, optimize);
        let access = |bytes, memory| access_of(inst, bytes, memory);
        let results = match inst.op {
            Op::Load { .. } if loaded.is_some() => loaded.take().unwrap_or_default(),
            Op::Load { bytes, memory } => match counterpart(old, value) {
                Some(next) => {
                    let [first, second] = load_both([inst, next].map(|inst| access_of(inst, bytes, memory)));
                    loaded = Some(second);
                    first
                }
                None => access(bytes, memory).load(),
            },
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
        let shape = match affine_parts(copier, (old, uniformity), inst.args[1]) {
            _ if uniformity.is_scattered(old, inst.args[0]) => Shape::Scattered,
            _ if !optimize => Shape::Varying,
            Some((_, spread)) if spread == [0; LANES] && !uniformity.is_varying(inst.args[2]) => Shape::Uniform,
            Some((first, spread)) => Shape::Affine(first, spread),
            None => Shape::Varying,
        };
        let at = Address { base: args[0], offset: args[1], limit: args[2], memory };
        Self {
            b,
            at,
            bytes,
            shape,
            common_limit: common_limit(copier, (old, uniformity), inst.args[2]),
            optimize,
            origin: inst.origin,
        }
    }

    fn is_proved(&self) -> bool {
        let end = self.b.facts(self.at.offset).max.saturating_add(self.bytes);
        self.b.constant(self.at.limit).is_some_and(|limit| limit == UNCHECKED || (self.optimize && end <= limit))
    }

    fn fits(&self, at: Address, bytes: u32) -> Value {
        if self.is_proved() { self.b.word(TRUE) } else { self.b.fits(at, bytes) }
    }

    fn lanes_in_range(&self) -> Value {
        self.fits(self.at, self.bytes)
    }

    /// The first lane's base, and the lanes that have the same.
    fn common_base(&self) -> (Value, Value) {
        let b = self.b;
        let Shape::Scattered = self.shape else { return (self.at.base, b.word(TRUE)) };
        let words = b.inst(self.at.base).args;
        let firsts = [0, 1].map(|half| b.permute(words[half], 0));
        (b.pointer(&firsts), b.and(b.ieq(words[0], firsts[0]), b.ieq(words[1], firsts[1])))
    }

    /// A uniform condition, and the affine address that may be used unchecked where it holds.
    fn affine(&self) -> Option<(Value, Address)> {
        let b = self.b;
        let (base, has_base) = self.common_base();
        let (first, spread, is_affine) = match self.shape {
            Shape::Affine(first, spread) => (first, spread, b.word(TRUE)),
            Shape::Varying | Shape::Scattered if self.optimize && self.bytes == 4 && !self.is_proved() => {
                let first = b.permute(self.at.offset, 0);
                let is_in_row = b.ieq(self.at.offset, b.iadd(first, word_offsets()));
                (first, word_offsets(), b.all(b.and(has_base, is_in_row)))
            }
            _ => return None,
        };
        let (limit, has_limit) = self.common_limit;
        let fits = self.fits(Address { offset: first, limit, ..self.at }, spread.into_iter().max()? + self.bytes);
        let memory = if self.at.memory == Memory::Constant { Memory::Guarded } else { self.at.memory };
        let address = match b.constant(limit) {
            Some(_) => b.trusted(base, b.iadd(first, spread), memory),
            None => b.trusted(b.offset(base, first), spread, memory),
        };
        Some((b.and(b.and(is_affine, has_limit), fits), address))
    }

    /// An address that every lane may load from, and the lanes in which it is the access's own or reads the same.
    fn in_range(&self) -> (Address, Value) {
        let Self { b, at, bytes, .. } = *self;
        let has_one_range = self.common_limit.0 == at.limit && !matches!(self.shape, Shape::Scattered);
        if !self.optimize || !has_one_range {
            let fits = self.lanes_in_range();
            return (b.trusted(at.base, b.and(at.offset, fits), at.memory), fits);
        }
        let base = b.emit(Op::SelectPointer, &[b.ult(at.limit, bytes), b.emit(Op::Zeros, &[]), at.base]);
        let offset = b.umin(at.offset, b.isub(b.umax(at.limit, bytes), bytes));
        (b.trusted(base, offset, at.memory), b.ieq(offset, at.offset))
    }

    /// As [`Self::affine`], for a load that needs a branch.
    fn fast_load(&self) -> Option<(Value, Address)> {
        self.b.set_origin(self.origin);
        if self.is_proved() || matches!(self.shape, Shape::Uniform) { None } else { self.affine() }
    }

    fn load_masked(&self) -> Words {
        self.b.set_origin(self.origin);
        let (safe, fits) = self.in_range();
        self.b.load(safe, self.bytes).into_iter().map(|word| self.b.and(word, fits)).collect()
    }

    fn load(&self) -> Words {
        let Self { b, at, bytes, .. } = *self;
        match (self.fast_load(), self.shape) {
            (Some((holds, affine)), _) => {
                b.branch_with(self.odds(), holds, || b.load(affine, bytes), || self.load_masked())
            }
            _ if self.is_proved() => b.load(b.trusted(at.base, at.offset, at.memory), bytes),
            (None, Shape::Uniform) => {
                let choice = [self.lanes_in_range(), b.offset(at.base, at.offset), b.emit(Op::Zeros, &[])];
                b.load(b.trusted(b.emit(Op::SelectPointer, &choice), 0, at.memory), bytes)
            }
            (None, _) => self.load_masked(),
        }
    }

    fn store(&self, mask: Value, words: &[Value]) {
        let Self { b, at, bytes, .. } = *self;
        let store = |mask: Value| -> [Value; 0] {
            b.store(b.trusted(at.base, at.offset, at.memory), bytes, mask, words);
            []
        };
        // A whole subgroup is scattered with no loop.
        let masked = || {
            let mask = b.and(mask, self.lanes_in_range());
            let is_whole = if self.optimize && matches!(self.shape, Shape::Varying) { b.all(mask) } else { b.word(0) };
            b.branch(is_whole, || store(b.word(TRUE)), || store(mask))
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

    fn atomic(&self, inst: &Inst, args: &[Value]) -> Words {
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
        let lane_by_lane = || b.branch(is_whole, || atomic(b.word(TRUE)), || atomic(mask));
        // No other thread sees such a row, and no two lanes meet in it.
        let is_own_row = self.at.memory == Memory::Exclusive
            && matches!(self.shape, Shape::Affine(first, spread) if spread == word_offsets() && b.facts(first).zeros >= 2);
        let Some((holds, row)) = (counts && is_own_row).then(|| self.affine()).flatten() else { return lane_by_lane() };
        let at_once = || {
            let old = b.load(row, 4);
            b.store(row, 4, TRUE, &[b.iadd(old[0], args[4])]);
            old
        };
        b.branch(b.and(holds, b.all(args[3])), at_once, lane_by_lane)
    }

    /// An affine access is seldom out of range, but nothing says whether another is contiguous.
    fn odds(&self) -> Odds {
        if let Shape::Affine(..) = self.shape { Odds::Likely } else { Odds::Even }
    }
}

//! Makes one atomic of those in which all the lanes of a subgroup work on one address.
//!
//! Each lane still gets the number that it would have found had the lanes taken turns. An operation that is
//! associative is scanned across the lanes. Any other is applied lane by lane in registers, and swapped in at once.

use super::copier::rewrite;
use super::uniformity::Uniformity;
use crate::ir::{Address, Atomic, AtomicOp, Binary, Builder, Function, LANES, Memory, Op, TRUE, UNCHECKED, Value};
use crate::math::{Algebra, Number, integer, lanes};
use smallvec::SmallVec;

type Words = SmallVec<[Value; 4]>;

/// An atomic whose lanes all have one offset that is in range.
struct Combined<'a> {
    b: &'a Builder,
    atomic: Atomic,
    at: Address,
    /// It holds in at least one lane.
    mask: Value,
    operand: Number,
    comparand: Number,
}

/// The number with which `op` changes nothing, if it is associative.
fn identity(op: AtomicOp, is_pair: bool) -> Option<u64> {
    let signed_max = if is_pair { i64::MAX as u64 } else { i32::MAX as u64 };
    match op {
        AtomicOp::Add | AtomicOp::Or | AtomicOp::Xor | AtomicOp::UMax => Some(0),
        AtomicOp::And | AtomicOp::UMin => Some(u64::MAX),
        AtomicOp::SMin => Some(signed_max),
        AtomicOp::SMax => Some(!signed_max),
        _ => None,
    }
}

/// What [`AtomicOp::apply`] computes, as IR.
fn apply(b: &Builder, op: AtomicOp, old: Number, operand: Number, comparand: Number) -> Number {
    let floats = Algebra::new(b);
    let unless_nan = |keeps_old: Value| Number::select(b, b.or(keeps_old, floats.ne(operand, operand)), old, operand);
    match op {
        AtomicOp::Add => integer::add(b, old, operand),
        AtomicOp::And => old.zip(b, operand, |x, y| b.and(x, y)),
        AtomicOp::Or => old.zip(b, operand, |x, y| b.or(x, y)),
        AtomicOp::Xor => old.zip(b, operand, |x, y| b.xor(x, y)),
        AtomicOp::SMin => integer::smin(b, old, operand),
        AtomicOp::SMax => integer::smax(b, old, operand),
        AtomicOp::UMin => integer::umin(b, old, operand),
        AtomicOp::UMax => integer::umax(b, old, operand),
        AtomicOp::Exchange => operand,
        AtomicOp::CompareExchange => Number::select(b, integer::eq(b, old, comparand), operand, old),
        AtomicOp::FAdd => add_keeping_old_nan(floats, old, operand),
        AtomicOp::FMin => unless_nan(floats.lt(old, operand)),
        AtomicOp::FMax => unless_nan(floats.lt(operand, old)),
    }
}

/// The builder may swap the terms of a sum, which would change which of two NaNs comes out.
fn add_keeping_old_nan(floats: Algebra, old: Number, operand: Number) -> Number {
    let b = floats.b;
    floats.add(old, Number::select(b, floats.ne(old, old), old, operand))
}

impl Combined<'_> {
    /// One atomic for all lanes, which gives each of them the old number.
    fn once(&self, op: AtomicOp, operand: Number, comparand: Number) -> Number {
        let b = self.b;
        let first_lane = b.lanes(|lane| if lane == 0 { TRUE } else { 0 });
        let old = b.atomic(op, self.atomic.ordering, self.at, first_lane, [&operand.words(), &comparand.words()]);
        lanes::permute(b, Number::from_words(&old), |_| 0)
    }

    fn scanned(&self, identity: Number) -> Number {
        let b = self.b;
        let combine = |x, y| apply(b, self.atomic.op, x, y, y);
        let up_to_own = lanes::scan(b, Number::select(b, self.mask, self.operand, identity), identity, combine);
        let total = lanes::permute(b, up_to_own, |_| LANES as u32 - 1);
        combine(self.once(self.atomic.op, total, identity), lanes::shift_up(b, up_to_own, 1, identity))
    }

    /// What each lane finds if the first finds `old`, and what the last leaves.
    fn take_turns(&self, old: Number) -> (Number, Number) {
        let b = self.b;
        let mut found = old;
        let mut current = old;
        for turn in 0..LANES as u32 {
            let own = |x| lanes::permute(b, x, |_| turn);
            found = Number::select(b, b.lanes(|lane| if lane == turn { TRUE } else { 0 }), current, found);
            let next = apply(b, self.atomic.op, current, own(self.operand), own(self.comparand));
            current = Number::select(b, b.permute(self.mask, turn), next, current);
        }
        (found, current)
    }

    fn swapped(&self) -> Number {
        let b = self.b;
        let bytes = 4 * self.operand.words().len() as u32;
        let expected: SmallVec<[_; 2]> = b.load(self.at, bytes).into_iter().map(|word| b.var(word)).collect();
        let found: SmallVec<[_; 2]> = expected.iter().map(|_| b.var(0)).collect();
        b.scope(|done| {
            b.emit(Op::Loop { watched: false }, &[]);
            let old = Number::from_words(&expected.iter().map(|&var| b.get(var)).collect::<Words>());
            let (olds, new) = self.take_turns(old);
            found.iter().zip(olds.words()).for_each(|(&var, word)| b.set(var, word));
            let seen = self.once(AtomicOp::CompareExchange, new, old);
            b.break_if(b.any(integer::eq(b, seen, old)), done);
            expected.iter().zip(seen.words()).for_each(|(&var, word)| b.set(var, word));
            b.emit(Op::End, &[]);
        });
        Number::from_words(&found.iter().map(|&var| b.get(var)).collect::<Words>())
    }

    fn emit(&self) -> Words {
        let b = self.b;
        let olds = match identity(self.atomic.op, self.operand.is_pair()) {
            Some(bits) => self.scanned(integer::constant(b, self.operand, bits)),
            None => self.swapped(),
        };
        olds.words().into_iter().map(|word| b.and(self.mask, word)).collect()
    }
}

/// Whether `mask` holds in one lane at most, as it does after `subgroupElect` or a test of the invocation's number.
fn picks_one_lane(function: &Function, uniformity: &Uniformity, mask: Value, depth: u32) -> bool {
    let is_uniform = |value: Value| !uniformity.is_varying(value);
    let differs_in_all_lanes = |value: Value| {
        let (rest, lanes) = function.split_constant(value);
        rest.is_none_or(is_uniform) && lanes.is_sorted_by(|a, b| a < b)
    };
    match (function[mask].op, function[mask].args.as_slice()) {
        (Op::Lanes(lanes), _) => crate::ir::ballot(&lanes).count_ones() == 1,
        (Op::Binary(Binary::IEq), &[x, y]) => {
            (differs_in_all_lanes(x) && is_uniform(y)) || (is_uniform(x) && differs_in_all_lanes(y))
        }
        (Op::Binary(Binary::And), both) if depth > 0 => {
            both.iter().any(|&side| picks_one_lane(function, uniformity, side, depth - 1))
        }
        _ => false,
    }
}

/// Takes a predicated function.
pub fn combine_atomics(old: &Function) -> Option<Function> {
    let uniformity = old.has(|op| matches!(op, Op::Atomic(_))).then(|| Uniformity::of(old))?;
    Some(rewrite(old, |copier, value, inst| {
        let Op::Atomic(atomic) = inst.op else { return copier.copy(value, inst) };
        let is_scattered = uniformity.is_scattered(old, inst.args[0]);
        let is_uniform = !is_scattered && !uniformity.is_varying(inst.args[1]);
        let is_affine =
            !is_scattered && old.split_constant(inst.args[1]).0.is_none_or(|rest| !uniformity.is_varying(rest));
        // Without a lock, an atomic costs little more than the test for one address would.
        let gains_nothing = !is_uniform && (is_affine || atomic.memory != Memory::Shared);
        if gains_nothing || picks_one_lane(old, &uniformity, inst.args[3], 3) {
            return copier.copy(value, inst);
        }
        let b = copier.b;
        let args = copier.args(inst);
        let number = |first: usize| Number::from_words(&args[first..].iter().copied().step_by(2).collect::<Words>());
        let at = Address { base: args[0], offset: args[1], limit: args[2], memory: atomic.memory };
        let mask = b.and(args[3], b.fits(at, inst.atomic_bytes().into()));
        let mut is_elsewhere = b.word(0);
        let mut of_first = |x: Value| {
            let first = if is_uniform { x } else { b.first_of(x, mask) };
            is_elsewhere = b.or(is_elsewhere, b.not(b.ieq(x, first)));
            first
        };
        let offset = of_first(at.offset);
        let base = match is_scattered {
            true => b.pointer(&b.inst(at.base).args.into_iter().map(&mut of_first).collect::<Words>()),
            false => at.base,
        };
        let unchecked = Address { limit: b.word(UNCHECKED), ..at };
        // An atomic rounds its own offset, and this one is rounded already.
        let at = b.trusted(b.offset(base, offset), 0, atomic.memory);
        let combined = Combined { b, atomic, at, mask, operand: number(4), comparand: number(5) };
        let apart = || match is_uniform {
            true => (0..inst.results()).map(|_| b.word(0)).collect(),
            false => b.atomic(atomic.op, atomic.ordering, unchecked, mask, [&number(4).words(), &number(5).words()]),
        };
        let is_one_address = b.none(b.and(is_elsewhere, mask));
        copier.replace_all(value, &b.branch(b.and(b.any(mask), is_one_address), || combined.emit(), apart));
    }))
}

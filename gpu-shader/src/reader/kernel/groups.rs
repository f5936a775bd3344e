//! What the work-items of a group do together: barriers, copies, votes, reductions and scans.

use super::memory::count_up;
use super::state::Kernel;
use crate::ir::{self, Address, LANES, Memory, StageOp, TRUE, Value};
use crate::math::Number;
use crate::math::lanes::{reduce, scan, shift_up};
use crate::reader::arithmetic::signedness;
use crate::reader::parse::Instruction;
use crate::reader::state::Reader;
use crate::reader::subgroup::{combiner, identity};
use crate::reader::words::Words;
use gpu_core::Result;
use gpu_core::limits::MAX_WORKGROUP_INVOCATIONS;
use spirv::{BuiltIn, GroupOperation, Op, Scope};

/// A word for each subgroup.
const PLANE_BYTES: u32 = 4 * MAX_WORKGROUP_INVOCATIONS / LANES as u32;

/// The instruction that does the same in a subgroup.
fn in_subgroup(op: Op) -> Op {
    match op {
        Op::GroupAll => Op::GroupNonUniformAll,
        Op::GroupAny => Op::GroupNonUniformAny,
        Op::GroupIAdd => Op::GroupNonUniformIAdd,
        Op::GroupFAdd => Op::GroupNonUniformFAdd,
        Op::GroupFMin => Op::GroupNonUniformFMin,
        Op::GroupUMin => Op::GroupNonUniformUMin,
        Op::GroupSMin => Op::GroupNonUniformSMin,
        Op::GroupFMax => Op::GroupNonUniformFMax,
        Op::GroupUMax => Op::GroupNonUniformUMax,
        Op::GroupSMax => Op::GroupNonUniformSMax,
        _ => Op::GroupNonUniformBroadcast,
    }
}

fn is_subgroup(r: &Reader, scope: u32) -> bool {
    r.constant(scope).is_ok_and(|scope| scope == Scope::Subgroup as u32)
}

fn wait_for_group(r: &Reader) {
    if r.subgroup_count() > 1 {
        r.b.emit(ir::Op::Barrier, &[]);
    }
}

/// A scope that is not constant, as in code that was not optimised, counts as the widest.
pub(super) fn barrier(r: &Reader, inst: Instruction) -> Result<()> {
    // One thread runs a whole work-group, so only a wider scope has anything to order.
    let memory = r.constant(inst.word(usize::from(inst.op == Op::ControlBarrier))?).ok().and_then(Scope::from_u32);
    if !matches!(memory, Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation)) {
        let ordering = if inst.op == Op::GroupWaitEvents {
            ir::Ordering::Relaxed
        } else {
            r.ordering(inst.word(inst.operands.len() - 1)?)
        };
        r.fence(if ordering == ir::Ordering::Relaxed { ir::Ordering::AcquireRelease } else { ordering });
    }
    if inst.op != Op::MemoryBarrier && !is_subgroup(r, inst.word(0)?) {
        wait_for_group(r);
    }
    Ok(())
}

impl Kernel<'_> {
    /// Each work-item copies its share at once, so the wait is a barrier.
    pub(super) fn async_copy(&self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let b = r.b;
        let target = self.pointer(r, inst.word(3)?)?;
        let source = self.pointer(r, inst.word(4)?)?;
        let count = r.index(inst.word(5)?)?;
        let stride = r.index(inst.word(6)?)?;
        let bytes = self.layouts.of(r.numeric(target.ty).map(|_| target.ty)?).bytes;
        ensure!(!is_subgroup(r, inst.word(2)?), "its scope is not Workgroup");
        let first = r.builtin_input(BuiltIn::LocalInvocationIndex, 0)?;
        let items = r.interface.workgroup_size.iter().product();
        // Counting rounds rather than elements keeps the addresses affine.
        count_up(b, [b.word(0), count], items, |start| {
            let index = b.iadd(start, first);
            let element = |pointer: super::memory::Pointer| {
                let is_local = pointer.reach == crate::passes::kernel::spaces::reach::LOCAL;
                pointer.moved(b, if is_local { index } else { b.imul(index, stride) }, bytes)
            };
            b.when(b.ult(index, count), || {
                self.check_copy(r, element(target), element(source), b.word(bytes));
                element(target).copy_from(b, element(source), bytes);
            });
        });
        r.define_zero(inst)
    }

    /// Lets each subgroup, or one work-item, `put` words where all can then `take` them.
    fn exchange<R>(&mut self, r: &Reader, put: impl FnOnce(Address), take: impl FnOnce(Address) -> R) -> Result<R> {
        let start = match self.exchange {
            Some(start) => start,
            None => *self.exchange.insert(self.map.reserve_local(2 * PLANE_BYTES, 4)?.start),
        };
        let b = r.b;
        let memory = Memory::Exclusive;
        let at = Address {
            base: b.stage(StageOp::Workgroup, &[]),
            offset: b.word(start),
            limit: b.word(start + 2 * PLANE_BYTES),
            memory,
        };
        put(at);
        wait_for_group(r);
        let result = take(at);
        wait_for_group(r);
        Ok(result)
    }

    pub(super) fn group(&mut self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let op = in_subgroup(inst.op);
        if is_subgroup(r, inst.word(2)?) {
            return r.subgroup(Instruction { op, ..inst });
        }
        let (op, operation, operand) = match inst.op {
            Op::GroupBroadcast => return self.broadcast(r, inst),
            Op::GroupAll => (Op::GroupNonUniformLogicalAnd, GroupOperation::Reduce, 3),
            Op::GroupAny => (Op::GroupNonUniformLogicalOr, GroupOperation::Reduce, 3),
            _ => (op, inst.enumerant(3, "group operation", GroupOperation::from_u32)?, 4),
        };
        let id = inst.word(operand)?;
        let numbers = r.numbers(id, signedness(op))?.into_iter().map(|x| self.combine(r, inst, (op, operation), id, x));
        let numbers = numbers.collect::<Result<Vec<_>>>()?;
        r.define_numbers(inst, &numbers)
    }

    /// Reduces or scans `x`, a component of `id`, over the work-group.
    fn combine(
        &mut self,
        r: &Reader,
        inst: Instruction,
        (op, operation): (Op, GroupOperation),
        id: u32,
        x: Number,
    ) -> Result<Number> {
        let b = r.b;
        let a = r.algebra(inst)?;
        let lanes = LANES as u32;
        let (combine, identity) =
            (combiner(op).expect("each of these combines"), identity(a, op, x, r.numeric_of(id)?));
        let x = Number::select(b, b.active(), x, identity);
        let subgroup = r.builtin_input(BuiltIn::SubgroupId, 0)?;
        let combine = |x, y| combine(a, x, y);
        // What the own subgroup adds, and how many others do.
        let (own, others) = match operation {
            GroupOperation::Reduce => (identity, b.word(r.subgroup_count())),
            GroupOperation::InclusiveScan => (scan(b, x, identity, combine), subgroup),
            GroupOperation::ExclusiveScan => (scan(b, shift_up(b, x, 1, identity), identity, combine), subgroup),
            other => unsupported!("the group operation {other:?} in a work-group"),
        };
        let word_of = |at: Address, subgroup: Value, plane: u32| Address {
            offset: b.iadd(b.iadd(at.offset, plane * PLANE_BYTES), b.imul(subgroup, 4)),
            ..at
        };
        let put = |at| {
            let first_lane = b.lanes(|lane| if lane == 0 { TRUE } else { 0 });
            for (plane, word) in (0..).zip(reduce(b, x, lanes, combine).words()) {
                b.store(word_of(at, subgroup, plane), 4, first_lane, &[word]);
            }
        };
        let take = |at| {
            let sums = (0..r.subgroup_count()).step_by(LANES).fold(identity, |sums, first| {
                let subgroups = b.lanes(|lane| first + lane);
                let planes = 0..x.words().len() as u32;
                let words: Words = planes.map(|plane| b.load(word_of(at, subgroups, plane), 4)[0]).collect();
                combine(sums, Number::select(b, b.ult(subgroups, others), Number::from_words(&words), identity))
            });
            combine(reduce(b, sums, lanes, combine), own)
        };
        self.exchange(r, put, take)
    }

    fn broadcast(&mut self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let b = r.b;
        let words = r.operand(inst, 3)?;
        let mut is_source = r.b.active();
        let ids = r.numbers(inst.word(4)?, None)?;
        for (axis, id) in (0..).zip(&ids) {
            let builtin = if ids.len() == 1 { BuiltIn::LocalInvocationIndex } else { BuiltIn::LocalInvocationId };
            is_source = b.and(is_source, b.ieq(r.builtin_input(builtin, axis)?, id.low()));
        }
        let word_of = |at: Address, index: usize| Address { offset: b.iadd(at.offset, 4 * index as u32), ..at };
        let put = |at| (0..words.len()).for_each(|index| b.store(word_of(at, index), 4, is_source, &[words[index]]));
        let take = |at| (0..words.len()).map(|index| b.load(word_of(at, index), 4)[0]).collect::<Words>();
        let words = self.exchange(r, put, take)?;
        r.define(inst, &words)
    }
}

//! Puts local arrays in memory, where the same word of all lanes is one row. An index that all lanes share then takes
//! one vector access, and no index can leave its array.
//!
//! A small array lies in private memory, and is cleared whole. A large one lies in memory that holds zeros between
//! calls. A variable follows the highest word written to it, and only the rows up to that one are cleared.

use super::copier::rewrite;
use super::uniformity::Uniformity;
use crate::ir::{Address, Builder, Function, Inst, Memory, Op, ROW_BYTES, TRUE, Value, Var, word_offsets};
use crate::math::lanes::highest;

/// Up to this many rows are quicker to clear than to keep track of.
const MAX_SMALL_ROWS: u32 = 32;
/// One trip of the loop that clears takes this many rows.
const ROWS_PER_TRIP: u32 = 4;

struct Array {
    base: Op,
    start: u32,
    words: u32,
    /// A row of the same memory where lanes outside a mask store zeros, so that a scatter needs no branch.
    spare_row: u32,
    /// In a large array, the highest word that may not be zero.
    mark: Option<Var>,
}

fn reserve_zeroed(b: &Builder, rows: u32) -> u32 {
    b.with_storage(|storage| {
        let start = storage.zeroed_bytes;
        storage.zeroed_bytes += rows * ROW_BYTES;
        start
    })
}

impl Array {
    fn new(b: &Builder, words: u32) -> Self {
        if words <= MAX_SMALL_ROWS {
            let start = b.reserve_private((words + 1) * ROW_BYTES);
            return Self { base: Op::Private, start, words, spare_row: start + words * ROW_BYTES, mark: None };
        }
        let spare_row = reserve_zeroed(b, 1);
        let start = reserve_zeroed(b, words.next_multiple_of(ROWS_PER_TRIP));
        Self { base: Op::Zeroed, start, words, spare_row, mark: Some(b.var(0)) }
    }

    fn address(&self, b: &Builder, index: Value) -> Address {
        b.row(b.emit(self.base, &[]), b.iadd(b.imul(index, ROW_BYTES), self.start), Memory::Exclusive)
    }

    fn write(&self, b: &Builder, index: Value, is_uniform: bool, mask: Value, x: Value) {
        let at = self.address(b, index);
        if is_uniform {
            b.store(at, 4, TRUE, &[b.select(mask, x, b.load(at, 4)[0])]);
        } else {
            let offset = b.select(mask, at.offset, b.iadd(self.spare_row, word_offsets()));
            b.store(Address { offset, ..at }, 4, TRUE, &[b.and(mask, x)]);
        }
    }

    fn clear(&self, b: &Builder) {
        let clear_row = |index: Value| b.store(self.address(b, index), 4, TRUE, &[b.word(0)]);
        let Some(mark) = self.mark else {
            return (0..self.words).for_each(|index| clear_row(b.word(index)));
        };
        let end = b.iadd(highest(b, b.get(mark)), 1);
        b.repeat(0, end, ROWS_PER_TRIP, |first| (0..ROWS_PER_TRIP).for_each(|row| clear_row(b.iadd(first, row))));
        b.set(mark, 0);
    }
}

/// Whether the next write is to a later word of the same element, and so raises the mark for this one too.
fn is_followed_up(function: &Function, at: Value, inst: &Inst) -> bool {
    let later = function.insts[at.index() + 1..].iter().take(16).take_while(|next| !next.op.is_control());
    let Some(next) = later.into_iter().find(|next| next.op.local().is_some()) else { return false };
    let element = |inst: &Inst| function.split_constant(inst.args[0]);
    // The caller knows that this index lies in its array, so a small step from it cannot wrap round.
    let is_later =
        || element(next).1.iter().zip(element(inst).1).all(|(&later, own)| later.wrapping_sub(own) < 1 << 20);
    next.op == inst.op && next.args[1] == inst.args[1] && element(next).0 == element(inst).0 && is_later()
}

/// Takes a predicated function.
pub fn lower_locals(old: &Function) -> Option<Function> {
    if old.storage.locals.is_empty() {
        return None;
    }
    let uniformity = Uniformity::of(old);
    let mut arrays: Vec<Array> = Vec::new();
    Some(rewrite(old, |copier, at, inst| {
        let b = copier.b;
        if at.index() == 0 {
            let sizes = b.with_storage(|storage| std::mem::take(&mut storage.locals));
            arrays.extend(sizes.into_iter().map(|words| Array::new(b, words)));
        }
        let args = copier.args(inst);
        match inst.op {
            Op::ReadLocal(local) => {
                let array = &arrays[local.index()];
                copier.replace(at, b.load(array.address(b, b.umin(args[0], array.words - 1)), 4)[0]);
            }
            Op::WriteLocal(local) => {
                let array = &arrays[local.index()];
                let index = b.umin(args[0], array.words - 1);
                let is_uniform = !uniformity.is_varying(inst.args[0]);
                array.write(b, index, is_uniform, args[1], args[2]);
                let is_covered = index == args[0] && is_followed_up(old, at, inst);
                if let Some(mark) = array.mark.filter(|_| !is_covered) {
                    b.set(mark, b.umax(b.get(mark), if is_uniform { index } else { b.and(args[1], index) }));
                }
            }
            Op::ClearLocal(local) => arrays[local.index()].clear(b),
            Op::DeclareLocal(_) => {}
            _ => copier.copy(at, inst),
        }
        if at.index() + 1 == old.insts.len() {
            arrays.iter().filter(|array| array.mark.is_some()).for_each(|array| array.clear(b));
        }
    }))
}

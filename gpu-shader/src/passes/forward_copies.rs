//! Reads a local array that is only a copy of constant memory from that memory, so that the copy is never made.
//!
//! Compilers make such a copy when an array of a uniform buffer is assigned or passed by value.

use super::copier::rewrite;
use crate::ir::{Address, Binary, Function, Inst, LANES, Memory, Op, StageOp, Value, WORD_BYTES};

/// How many instructions may lie between a pointer or a limit and what the pipeline gives.
const MAX_DEPTH: u32 = 4;

/// The base and the limit of a range of memory.
type Source = [Value; 2];

/// What is known of one array.
#[derive(Clone, Default)]
struct Mirror {
    source: Option<Source>,
    /// Where in the source each word comes from.
    offsets: Vec<Option<u32>>,
    is_spoiled: bool,
}

/// Where a read finds its word: at `first + element * stride`.
#[derive(Clone, Copy)]
struct Forward {
    element: Option<Value>,
    first: u32,
    stride: u32,
}

/// Whether `value` is the same wherever it is worked out.
fn is_fixed(function: &Function, value: Value, depth: u32) -> bool {
    let inst = &function[value];
    let is_steady = matches!(inst.op, Op::Const(_) | Op::LoadPointer(_) | Op::Load { memory: Memory::Constant, .. })
        || matches!(inst.op, Op::Stage(StageOp::Buffer(_) | StageOp::BufferSize(_) | StageOp::PushConstants));
    is_steady && inst.args.iter().all(|&arg| depth > 0 && is_fixed(function, arg, depth - 1))
}

/// The constant memory and the offset that `word` was loaded from.
fn origin(function: &Function, word: Value) -> Option<(Source, u32)> {
    let (load, part) = match function[word].op {
        Op::Part(part) => (&function[function[word].args[0]], part),
        _ => (&function[word], 0),
    };
    let Op::Load { memory: Memory::Constant, bytes } = load.op else { return None };
    let source = [load.args[0], load.args[2]];
    let is_usable = bytes.is_multiple_of(WORD_BYTES as u8) && source.iter().all(|&x| is_fixed(function, x, MAX_DEPTH));
    let offset = function.constant(load.args[1])?.checked_add(u32::from(part) * WORD_BYTES)?;
    is_usable.then_some((source, offset))
}

impl Mirror {
    fn note_write(&mut self, function: &Function, write: &Inst, words: u32) -> Option<()> {
        let index = function.constant(write.args[0]).filter(|&index| index < words)?;
        let (source, offset) = origin(function, write.args[2])?;
        self.offsets.resize(words as usize, None);
        let agrees = *self.source.get_or_insert(source) == source
            && *self.offsets[index as usize].get_or_insert(offset) == offset;
        agrees.then_some(())
    }

    /// A read's index is a constant, or `element * words + constant` with the element kept in range.
    fn forward(&self, function: &Function, index: Value) -> Option<Forward> {
        let (scaled, lanes) = function.split_constant(index);
        let word = Some(lanes[0]).filter(|&word| lanes == [word; LANES])? as usize;
        let first = (*self.offsets.get(word)?)?;
        let Some(scaled) = scaled else { return Some(Forward { element: None, first, stride: 0 }) };
        let factor = |value: Value, op| {
            function.constant(*function[value].args.get(1).filter(|_| function[value].op == Op::Binary(op))?)
        };
        let (element, words) =
            factor(scaled, Binary::IMul).map_or((scaled, 1), |words| (function[scaled].args[0], words));
        let last = factor(element, Binary::UMin)?;
        let offset_of = |element: u32| *self.offsets.get(word + element as usize * words as usize)?;
        let stride = offset_of(last.min(1))?.checked_sub(first)?;
        let is_even =
            (0..=last).all(|element| offset_of(element) == Some(first.wrapping_add(element.wrapping_mul(stride))));
        is_even.then_some(Forward { element: Some(element), first, stride })
    }
}

fn survey(function: &Function) -> Vec<Mirror> {
    let sizes = &function.storage.locals;
    let mut copies = vec![Mirror::default(); sizes.len()];
    for inst in &function.insts {
        let Some(local) = inst.op.local() else { continue };
        let copy = &mut copies[local.index()];
        copy.is_spoiled = copy.is_spoiled
            || match inst.op {
                Op::WriteLocal(_) => copy.note_write(function, inst, sizes[local.index()]).is_none(),
                op => matches!(op, Op::ClearLocal(_)),
            };
    }
    copies
}

/// An array whose reads have all gone is dropped by `promote_locals`.
pub fn forward_copies(old: &Function) -> Option<Function> {
    let copies = survey(old);
    copies.iter().find(|copy| !copy.is_spoiled && copy.source.is_some())?;
    Some(rewrite(old, |copier, at, inst| {
        let found = match inst.op {
            Op::ReadLocal(local) => Some(&copies[local.index()]).filter(|copy| !copy.is_spoiled),
            _ => None,
        };
        let found = found.and_then(|copy| copy.source.zip(copy.forward(old, inst.args[0])));
        let Some((source, Forward { element, first, stride })) = found else { return copier.copy(at, inst) };
        let b = copier.b;
        let [base, limit] = source.map(|x| copier.recompute(old, x));
        let offset = b.iadd(b.imul(element.map_or(b.word(0), |element| copier.value(element)), stride), first);
        copier.replace(at, b.load(Address { base, offset, limit, memory: Memory::Constant }, WORD_BYTES)[0]);
    }))
}

//! Replaces each load from a table of constants, at an offset that has become constant, by its words.

use super::copier::rewrite;
use crate::ir::{Function, Inst, Op, Value, WORD_BYTES};
use smallvec::SmallVec;

fn known_words<'a>(function: &'a Function, inst: &Inst) -> Option<&'a [u32]> {
    let Op::Load { bytes, .. } = inst.op else { return None };
    let Op::Constants(table) = function[inst.args[0]].op else { return None };
    let offset = function.constant(inst.args[1]).filter(|offset| offset.is_multiple_of(WORD_BYTES))?;
    let fits = offset.checked_add(bytes.into())? <= function.constant(inst.args[2])?;
    let words = function.storage.constants[table as usize].get((offset / WORD_BYTES) as usize..)?;
    words.get(..inst.results().into()).filter(|_| fits)
}

pub fn fold_tables(old: &Function) -> Option<Function> {
    if old.storage.constants.is_empty() || old.insts.iter().all(|inst| known_words(old, inst).is_none()) {
        return None;
    }
    Some(rewrite(old, |copier, at, inst| {
        let Some(words) = known_words(old, inst) else { return copier.copy(at, inst) };
        let words: SmallVec<[Value; 4]> = words.iter().map(|&word| copier.b.word(word)).collect();
        copier.replace_all(at, &words);
    }))
}

//! Turns each local array whose indices are all constant into variables, and drops those that nothing reads.

use super::copier::rewrite;
use crate::ir::{Function, Local, Op, Var};
use std::collections::{BTreeMap, BTreeSet};

/// With more words in use, an array would make too many phis.
const MAX_PROMOTED_WORDS: usize = 1024;

#[derive(Default)]
struct Usage {
    is_read: bool,
    is_indexed: bool,
    words_read: BTreeSet<u32>,
}

enum Fate {
    Stays(Local),
    /// A variable for each word that is read.
    Promoted(BTreeMap<u32, Var>),
}

fn survey(function: &Function) -> Vec<Usage> {
    let sizes = &function.storage.locals;
    let mut all: Vec<Usage> = sizes.iter().map(|_| Usage::default()).collect();
    for inst in &function.insts {
        let (Op::ReadLocal(local) | Op::WriteLocal(local)) = inst.op else { continue };
        let usage = &mut all[local.index()];
        let index = function.constant(inst.args[0]);
        usage.is_indexed |= index.is_none();
        if inst.op == Op::ReadLocal(local) {
            usage.is_read = true;
            usage.words_read.extend(index.map(|index| index.min(sizes[local.index()] - 1)));
        }
    }
    all
}

pub fn promote_locals(old: &Function) -> Option<Function> {
    let usages = survey(old);
    let stays = |usage: &Usage| usage.is_read && (usage.is_indexed || usage.words_read.len() > MAX_PROMOTED_WORDS);
    if usages.iter().all(stays) {
        return None;
    }
    let sizes = &old.storage.locals;
    let mut fates: Vec<Fate> = Vec::new();
    Some(rewrite(old, |copier, at, inst| {
        let b = copier.b;
        if at.index() == 0 {
            b.with_storage(|storage| storage.locals.clear());
            fates.extend(usages.iter().zip(sizes).map(|(usage, &words)| match stays(usage) {
                true => Fate::Stays(b.local(words)),
                false => Fate::Promoted(usage.words_read.iter().map(|&word| (word, b.var(0))).collect()),
            }));
        }
        let Some(local) = inst.op.local() else { return copier.copy(at, inst) };
        let args = copier.args(inst);
        let vars = match &fates[local.index()] {
            Fate::Stays(renumbered) => return copier.replace(at, b.emit(inst.op.with_local(*renumbered), &args)),
            Fate::Promoted(vars) => vars,
        };
        let indexed = || vars.get(&old.constant(inst.args[0])?.min(sizes[local.index()] - 1)).copied();
        match inst.op {
            Op::ReadLocal(_) => copier.replace(at, b.get(indexed().expect("each word that is read has a variable"))),
            Op::WriteLocal(_) => {
                let Some(var) = indexed() else { return };
                let is_masked = old[inst.args[1]].op != Op::Active;
                b.set(var, if is_masked { b.select(args[1], args[2], b.get(var)) } else { args[2] });
            }
            _ => vars.values().for_each(|&var| b.set(var, 0)),
        }
    }))
}

//! The names of a module's specialization constants.

use super::parse;
use gpu_core::Result;
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

/// The name and the `SpecId` of each constant that has both.
pub fn named_constants(words: &[u32]) -> Result<Vec<(String, u32)>> {
    let mut names = FxHashMap::default();
    let mut constants = Vec::new();
    for inst in parse::cut(words) {
        let inst = inst?;
        match (inst.op, inst.operands) {
            (Op::Name, &[target, ..]) => _ = names.insert(target, inst.string(1)?.0),
            (Op::Decorate, &[target, decoration, id]) if decoration == Decoration::SpecId as u32 => {
                constants.push((target, id))
            }
            _ => {}
        }
    }
    Ok(constants.into_iter().filter_map(|(target, id)| Some((names.remove(&target)?, id))).collect())
}

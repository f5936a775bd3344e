//! Moves a kernel's private variables into IR variables, and folds its loads of constants, where offsets are constant.

use super::origins::{Access, Origin, Origins};
use super::private::{Private, access_private};
use super::rewriting::{Words, rewrite};
use super::spaces::{BIAS, Map, Space};
use crate::ir::{Builder, Function, Inst, MAX_INSTRUCTIONS, Op, Value, Var};
use crate::passes::Copier;
use gpu_core::Result;
use rustc_hash::FxHashMap;

/// The largest variable that becomes IR variables.
const MAX_PROMOTED_BYTES: u32 = 1024;

/// The words of a load from constant memory at a constant offset.
fn known_load(b: &Builder, map: &Map, access: Access, inst: &Inst, low: Value) -> Option<Words> {
    let (Op::Load { bytes, .. }, object) = (inst.op, access.object(map)?) else { return None };
    let contents = &(object.space == Space::Constants).then_some(&map.constants)?[object.start as usize..]
        [..object.bytes as usize];
    let loaded = contents.get((b.constant(low)? ^ BIAS) as usize..)?.get(..bytes.into())?;
    Some(
        loaded
            .chunks(4)
            .map(|bytes| b.word(bytes.iter().rfold(0, |high, &byte| high << 8 | u32::from(byte))))
            .collect(),
    )
}

/// Moves into IR variables what needs no memory, if anything does.
pub fn promote_variables(old: &Function, map: &Map) -> Result<Option<Function>> {
    let b = Builder::new();
    let origins = Origins::of(old, map);
    let mut needs_memory: Vec<bool> = map.variables.iter().map(|&bytes| bytes > MAX_PROMOTED_BYTES).collect();
    let (mut is_used, mut has_known_load) = (vec![false; map.variables.len()], false);
    for (inst, access) in old.insts.iter().filter_map(|inst| Some((inst, origins.access(inst)?))) {
        let offset = old.constant(inst.args[1]);
        if let Origin::Variable(index) = access.origin {
            is_used[index as usize] = true;
            needs_memory[index as usize] |= offset.is_none() || origins.escapes[index as usize];
        }
        has_known_load |= offset.is_some_and(|low| known_load(&b, map, access, inst, b.word(low)).is_some());
    }
    let copier = Copier::new(&b, old);
    let promoted = (0..is_used.len()).filter(|&index| is_used[index] && !needs_memory[index]);
    let vars_of = |index: usize| (0..map.variables[index].div_ceil(4)).map(|_| b.var(0)).collect();
    let promoted = promoted.take_while(|_| b.size() <= MAX_INSTRUCTIONS);
    let vars: FxHashMap<u32, Vec<Var>> = promoted.map(|index| (index as u32, vars_of(index))).collect();
    if vars.is_empty() && !has_known_load {
        return Ok(None);
    }
    rewrite(&b, copier, (old, &origins), |inst, access, args| match access?.origin {
        Origin::Variable(index) => {
            Some(access_private(&b, Private::Vars(vars.get(&index)?), b.iadd(args[1], BIAS), access?, inst, args))
        }
        _ => known_load(&b, map, access?, inst, args[1]),
    })?;
    Ok(Some(b.finish()))
}

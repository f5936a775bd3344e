//! Copies a kernel with its accesses replaced.

use super::origins::{Access, Origins};
use crate::ir::{Builder, Function, Inst, MAX_INSTRUCTIONS, Value};
use crate::passes::copier::Copier;
use gpu_core::{Error, Result};
use smallvec::SmallVec;

pub(super) type Words = SmallVec<[Value; 4]>;

/// Copies `old`, but with the results of `replace`, which gets the new arguments, for each access that it takes.
pub(super) fn rewrite(
    b: &Builder,
    mut copier: Copier,
    (old, origins): (&Function, &Origins),
    mut replace: impl FnMut(&Inst, Option<Access>, &[Value]) -> Option<Words>,
) -> Result<()> {
    for (at, inst) in old.iter() {
        match replace(inst, origins.access(inst), &copier.args(inst)) {
            Some(words) => copier.replace_all(at, &words),
            None => copier.copy(at, inst),
        }
        if b.size() > MAX_INSTRUCTIONS {
            return Err(Error::Invalid(format!("the kernel passes the limit of {MAX_INSTRUCTIONS} operations")));
        }
    }
    Ok(())
}

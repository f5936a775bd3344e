//! The passes that make a compute shader of a kernel.
//!
//! Private variables that are only reached at constant offsets become IR variables. That can show the origin of the
//! pointers which they held, and let loops unroll. Then each access gets its memory.

mod origins;
mod private;
mod promote;
mod resolve;
pub mod spaces;

pub(super) use promote::promote_variables;
pub(super) use resolve::resolve_pointers;

use crate::ir::{Builder, Function, Inst, MAX_INSTRUCTIONS, Value};
use gpu_core::{Error, Result};
use origins::{Access, Origins};
use smallvec::SmallVec;

type Words = SmallVec<[Value; 4]>;

/// Copies `old`, but with the results of `replace`, which gets the new arguments, for each access that it takes.
fn rewrite(
    b: &Builder,
    mut copier: super::Copier,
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

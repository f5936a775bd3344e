//! The passes that make a compute shader of a kernel. They need the [`Map`](spaces::Map) of its objects, and may refuse
//! it, so they stand beside the list of the others and come before it.

mod origins;
mod private;
mod promote;
mod resolve;
pub mod spaces;

use super::{Phase, report, run};
use crate::ir::{Builder, Function, Inst, MAX_INSTRUCTIONS, Value};
use gpu_core::{Error, Result};
use origins::{Access, Origins};
use smallvec::SmallVec;

/// Each round follows pointers through one more level of variables.
const MAX_ROUNDS: usize = 8;

type Words = SmallVec<[Value; 4]>;

/// Takes a kernel as the reader gives it.
///
/// Private variables that are only reached at constant offsets become IR variables. That can show the origin of the
/// pointers which they held, and let loops unroll, so it is repeated. Then each access gets its memory.
pub fn make_shader(kernel: &Function, map: &spaces::Map, has_overlap: bool) -> Result<Function> {
    let mut function = run(Phase::Shader, kernel, true);
    for _ in 0..MAX_ROUNDS {
        let Some(promoted) = promote::promote_variables(&function, map)? else { break };
        report("promote_variables", &promoted);
        function = run(Phase::Shader, &promoted, true);
    }
    resolve::resolve_pointers(&function, map, has_overlap).inspect(|shader| report("resolve_pointers", shader))
}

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

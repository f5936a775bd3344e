//! The functions that the routines of one device share. Each is compiled when a call first asks for it.

use super::interpreter;
use super::style::Style;
#[cfg(has_jit)]
use super::{Host, native};
use crate::ir::{Family, Function};
use crate::passes::{self, Phase};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

/// The compiled members of one family, for one back end.
pub(super) struct Members<P> {
    family: Arc<Family>,
    style: Style,
    made: Mutex<FxHashMap<[u32; 2], Member<P>>>,
}

/// A failure to compile is kept too, since it ends the device's work.
type Member<P> = Arc<OnceLock<Option<Arc<P>>>>;

impl<P> Members<P> {
    /// Only a thread that needs the very member which another is compiling waits for it.
    fn get(&self, key: [u32; 2], compile: impl FnOnce(&Function, &str) -> Option<P>) -> Option<Arc<P>> {
        let make = || {
            let function = (self.family.make)(key);
            crate::room::require_to_compile(function.insts.len()).ok()?;
            let name = format!("{} for {key:08x?}", self.family.name);
            let function = passes::run(Phase::Routine, &function, self.style.optimize);
            self.style.list_ir(&name, &function);
            compile(&function, &name).map(Arc::new)
        };
        let place = self.made.lock().entry(key).or_default().clone();
        // Generated code is waiting below, and no panic can unwind through it.
        place.get_or_init(|| catch_unwind(AssertUnwindSafe(make)).ok().flatten()).clone()
    }
}

impl interpreter::Callee for Members<interpreter::Program> {
    fn member(&self, key: [u32; 2]) -> Option<Arc<interpreter::Program>> {
        self.get(key, |function, _| Some(interpreter::Program::new(function, Vec::new())))
    }
}

/// The families of one back end, by their name and whether they take the fast paths.
type Shelf<T> = Mutex<FxHashMap<(String, bool), Arc<T>>>;

/// All that the routines of one device call.
#[derive(Default)]
pub struct Library {
    interpreted: Shelf<Members<interpreter::Program>>,
    #[cfg(has_jit)]
    native: Shelf<native::Switchboard>,
}

impl std::fmt::Debug for Library {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Library").finish_non_exhaustive()
    }
}

impl Library {
    pub(super) fn interpreted(&self, family: &Arc<Family>, style: Style) -> Arc<dyn interpreter::Callee> {
        let new = || Arc::new(Members { family: family.clone(), style, made: Mutex::default() });
        self.interpreted.lock().entry((family.name.clone(), style.optimize)).or_insert_with(new).clone()
    }

    #[cfg(has_jit)]
    pub(super) fn native(&self, family: &Arc<Family>, style: Style) -> Arc<native::Switchboard> {
        let new = || {
            let members = Members { family: family.clone(), style, made: Mutex::default() };
            let compile = move |function: &Function, name: &str| native::Program::callee::<Host>(function, name, style);
            native::Switchboard::new(move |key| {
                let member = members.get(key, compile)?;
                Some((member.address(), member))
            })
        };
        self.native.lock().entry((family.name.clone(), style.optimize)).or_insert_with(new).clone()
    }
}

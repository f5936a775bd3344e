//! What is known while a module is translated.

use super::bounds::Bounds;
use super::cells::{Cell, Locals};
use super::emitter::Emitter;
use super::parse::IdMap;
use super::rays::Rays;
use super::{budget, clock, discards, floats, items, module, pool, sites, types, usage, workgroup};
use crate::interface::{Interface, Stage};
use crate::ir::Builder;
use gpu_core::Result;
use rustc_hash::FxHashMap;

/// What is known while a module is translated. Each part keeps its own state.
pub(super) struct Reader<'a> {
    pub(super) b: &'a Builder,
    pub(super) module: &'a module::Module<'a>,
    pub(super) stage: Stage,
    pub(super) bounds: Bounds,
    pub(super) interface: Interface,
    pub(super) budget: budget::Budget,
    pub(super) types: types::Types,
    pub(super) usage: usage::Usage,
    /// What each id stands for. An id inside a function is bound again each time that the function is inlined.
    pub(super) items: IdMap<items::Item>,
    pub(super) pool: pool::Pool,
    /// The words of all variables that are not in memory.
    pub(super) cells: Vec<Cell>,
    pub(super) locals: Locals,
    pub(super) workgroup_memory: workgroup::WorkgroupMemory,
    pub(super) clock: clock::Clock,
    pub(super) discards: discards::Discards,
    pub(super) emitter: Option<Emitter>,
    pub(super) floats: floats::Floats,
    pub(super) rays: Rays,
    /// The rows and the columns of each type of cooperative matrix.
    pub(super) cooperative_sizes: FxHashMap<types::TypeId, [u32; 2]>,
    pub(super) observation: Option<sites::Observation<'a>>,
    /// Whether a pointer or an acceleration structure has been made from a device address.
    pub(super) uses_device_addresses: std::cell::Cell<bool>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(b: &'a Builder, module: &'a module::Module<'a>, stage: Stage, bounds: Bounds) -> Self {
        Self {
            b,
            module,
            stage,
            bounds,
            interface: Default::default(),
            budget: Default::default(),
            types: Default::default(),
            usage: Default::default(),
            items: IdMap::new(module.bound),
            pool: Default::default(),
            cells: Vec::new(),
            locals: Default::default(),
            workgroup_memory: Default::default(),
            clock: Default::default(),
            discards: Default::default(),
            emitter: None,
            floats: Default::default(),
            rays: Default::default(),
            cooperative_sizes: Default::default(),
            observation: None,
            uses_device_addresses: Default::default(),
        }
    }

    pub(super) fn charge(&mut self, steps: usize) -> Result<()> {
        self.budget.charge(steps, self.b.size(), self.pool.end() as usize)
    }

    pub(super) fn require_stage(&self, stage: Stage, what: impl std::fmt::Display) -> Result<()> {
        ensure!(self.stage == stage, "{what} belongs to the {stage:?} stage, not to {:?}", self.stage);
        Ok(())
    }
}

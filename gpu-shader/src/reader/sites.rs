//! Emits the calls by which a shader tells its observer of prints and bad accesses.

use super::source::Source;
use crate::ir::Value;
use crate::observe::{Access, Event, Observer, Site};
use gpu_core::Result;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::mem::Discriminant;
use std::sync::Arc;

/// The most words in the arguments of one print.
pub(super) const MAX_PRINTED_WORDS: usize = 1024;

/// What a finding is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Unknown,
    Variable(u32),
    /// An entry of `Interface::bindings`.
    Binding(u16),
    /// The attribute at this location, whose fetch is one access however many instructions read it.
    Attribute(u8),
    /// What a kernel reaches in this way. A copy does two things.
    Object(Access),
}

/// The instruction, the subject, the kind of event and its number of words. Inlined copies share one site.
type Key = (u32, Subject, Discriminant<Event>, usize);

pub(super) struct Observation<'a> {
    pub observer: &'a Observer,
    /// How each pointer was reached.
    pub trails: FxHashMap<u32, Trail>,
    /// The word of the instruction that is being translated.
    pub at: u32,
    pub(super) entry: &'a str,
    pub(super) source: Source<'a>,
    pub(super) sites: RefCell<FxHashMap<Key, Arc<Site>>>,
    /// The offset and the size of the private memory that all sites use.
    pub(super) rows: Cell<(u32, u32)>,
}

impl<'a> Observation<'a> {
    pub fn new(words: &'a [u32], entry: &'a str, observer: &'a Observer) -> Result<Self> {
        let (trails, sites, rows) = Default::default();
        Ok(Self { observer, trails, at: 0, entry, source: Source::new(words)?, sites, rows })
    }

    /// What the generated code points at.
    pub fn into_sites(self) -> Vec<Arc<Site>> {
        self.sites.into_inner().into_values().collect()
    }
}

/// An event that some lanes may have.
pub(super) struct Report<'a> {
    pub subject: Subject,
    pub lanes: Value,
    /// A pointer to the start of the resource.
    pub resource: Option<Value>,
    pub words: &'a [Value],
}

/// How a pointer was reached.
#[derive(Clone, Copy)]
pub(super) struct Trail {
    pub(super) variable: u32,
    /// Whether an index has passed a declared size, with the first such index and size.
    pub(super) overrun: [Value; 3],
    /// The index into a run-time array.
    pub(super) element: Option<Value>,
}

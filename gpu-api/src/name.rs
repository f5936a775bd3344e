//! The labels that a program gives its objects, as messages show them.

use crate::{Error, Result};
use parking_lot::Mutex;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, Weak};

#[derive(Debug)]
struct Naming {
    kind: &'static str,
    label: Mutex<Option<String>>,
}

/// The identity of one object, which its clones, slices and views share.
///
/// It is displayed as the end of a message: nothing if the object has no label, and else such as ` (buffer "heights")`.
#[derive(Clone, Debug)]
pub(crate) struct Name(Arc<Naming>);

impl Name {
    pub fn new(kind: &'static str) -> Self {
        Self(Arc::new(Naming { kind, label: Mutex::default() }))
    }

    pub fn set(&self, label: &str) {
        *self.0.label.lock() = Some(label.into());
    }

    fn text(&self) -> Option<String> {
        self.0.label.lock().as_ref().map(|label| format!("{} {label:?}", self.0.kind))
    }

    /// Adds the label to an error of misuse that does not have it yet.
    pub fn blame(&self, error: Error) -> Error {
        match error {
            Error::Invalid(cause) if !cause.contains(&self.to_string()) => Error::Invalid(format!("{cause}{self}")),
            other => other,
        }
    }
}

/// Runs a command, and blames its error on the objects that it was given.
pub(crate) fn about<T>(names: &[&Name], command: impl FnOnce() -> Result<T>) -> Result<T> {
    command().map_err(|error| names.iter().fold(error, |error, name| name.blame(error)))
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.text().map_or(Ok(()), |text| write!(f, " ({text})"))
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

struct Place {
    addresses: Range<usize>,
    /// The addresses are the object's for as long as this lives.
    memory: Weak<dyn Send + Sync>,
    name: Name,
}

/// Where the labelled resources of a device lie, since the sanitizer knows only addresses.
#[derive(Default)]
pub(crate) struct Places(Mutex<Vec<Place>>);

impl Places {
    pub fn add(&self, addresses: Range<usize>, memory: Weak<dyn Send + Sync>, name: Name) {
        let mut places = self.0.lock();
        if places.len() == places.capacity() {
            places.retain(|place| place.memory.strong_count() > 0);
            let alive = places.len();
            places.reserve(alive);
        }
        places.push(Place { addresses, memory, name });
    }

    pub fn name_at(&self, address: usize) -> Option<String> {
        let holds = |place: &&Place| place.addresses.contains(&address) && place.memory.strong_count() > 0;
        self.0.lock().iter().find(holds)?.name.text()
    }
}

//! What messages and traces call a pipeline.

use parking_lot::Mutex;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A pipeline's name, which its program may give it at any time. Clones share it.
#[derive(Clone, Debug)]
pub struct Label(Arc<(u64, Mutex<Option<String>>)>);

impl Default for Label {
    /// Pipelines are numbered from 1, in the order in which the process makes them.
    fn default() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new((COUNT.fetch_add(1, Relaxed) + 1, Mutex::default())))
    }
}

impl Label {
    /// Gives it a name, or takes its name away.
    pub fn rename(&self, name: Option<String>) {
        *self.0.1.lock() = name;
    }

    /// Its number, which no other has.
    pub fn number(&self) -> u64 {
        self.0.0
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &*self.0.1.lock() {
            Some(name) => write!(f, "pipeline {name:?}"),
            None => write!(f, "pipeline {}", self.number()),
        }
    }
}

//! What few programs attach to objects, and so lies beside them. A handle is an address, so it names one object in the
//! whole process.

use parking_lot::{Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A value for each of some handles.
pub struct SideTable<T> {
    entries: Mutex<BTreeMap<u64, T>>,
    /// Spares the other programs a lock for each object that they destroy.
    is_used: AtomicBool,
}

impl<T> SideTable<T> {
    pub const fn new() -> Self {
        Self { entries: Mutex::new(BTreeMap::new()), is_used: AtomicBool::new(false) }
    }

    pub fn lock(&self) -> MutexGuard<'_, BTreeMap<u64, T>> {
        self.is_used.store(true, Relaxed);
        self.entries.lock()
    }

    /// Changes the entry of `object`, if it has one.
    #[inline]
    pub fn change(&self, object: u64, change: impl FnOnce(&mut T)) {
        if self.is_used.load(Relaxed)
            && let Some(entry) = self.entries.lock().get_mut(&object)
        {
            change(entry);
        }
    }

    /// Drops the entry of an object that is being destroyed, since a later one may get its address.
    #[inline]
    pub fn forget(&self, object: u64) {
        if self.is_used.load(Relaxed) {
            self.entries.lock().remove(&object);
        }
    }
}

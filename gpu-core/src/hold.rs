//! Keeps what a descriptor points at in place after its owner has destroyed it.
//!
//! A partially bound set may go on naming a destroyed view or freed memory, as long as no shader uses that element.
//! But hoisted loads read ahead of a branch, and a wild index can pick any element. Such a set therefore holds
//! what it names, which it finds here by address.

use parking_lot::RwLock;
use std::any::Any;
use std::collections::BTreeMap;
use std::ops::{Deref, Range};
use std::sync::{Arc, Weak};

/// Keeps one object in place.
pub type Hold = Arc<dyn Any + Send + Sync>;

type Unheld = Weak<dyn Any + Send + Sync>;

/// By the first of each object's addresses: the end of them, and the object.
static LISTED: RwLock<BTreeMap<usize, (usize, Unheld)>> = RwLock::new(BTreeMap::new());

/// Owns an object, which [`find`] gives out until this is dropped.
#[derive(Debug)]
pub struct Listed<T> {
    object: Arc<T>,
    start: usize,
}

impl<T: Any + Send + Sync> Listed<T> {
    /// Lists `object` under its own address.
    pub fn new(object: T) -> Self {
        let object = Arc::new(object);
        let start = Arc::as_ptr(&object).addr();
        Self::at(start..start + 1, object)
    }

    /// Lists `object` under `addresses`, which it owns.
    pub fn at(addresses: Range<usize>, object: Arc<T>) -> Self {
        let weak: Weak<T> = Arc::downgrade(&object);
        LISTED.write().insert(addresses.start, (addresses.end, weak));
        Self { object, start: addresses.start }
    }

    /// Another owner of the object.
    pub fn share(&self) -> Arc<T> {
        self.object.clone()
    }

    /// Whether anything else keeps the object in place.
    pub fn is_held(&self) -> bool {
        Arc::strong_count(&self.object) > 1
    }
}

impl<T> Deref for Listed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T> Drop for Listed<T> {
    fn drop(&mut self) {
        LISTED.write().remove(&self.start);
    }
}

/// The listed object that `address` belongs to.
pub fn find<T>(address: *const T) -> Option<Hold> {
    let listed = LISTED.read();
    let (_, (end, object)) = listed.range(..=address.addr()).next_back()?;
    (address.addr() < *end).then(|| object.upgrade())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hold_outlives_the_owner_but_no_new_one_is_given() {
        let owner = Listed::new(7u32);
        let address = &raw const *owner;
        let hold = find(address).unwrap();
        assert!(owner.is_held() && find(address.wrapping_add(1)).is_none());
        drop(owner);
        assert_eq!((hold.downcast_ref(), find(address).is_none()), (Some(&7u32), true));
    }
}

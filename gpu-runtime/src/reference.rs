//! Addresses of objects that someone else keeps alive.

use std::ptr::NonNull;

/// The address of an object, which owns nothing.
pub(crate) struct Ref<T>(NonNull<T>);

// SAFETY: a `Ref` only ever yields `&T`.
unsafe impl<T: Sync> Send for Ref<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Ref<T> {}

impl<T> Clone for Ref<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ref<T> {}

impl<T> PartialEq for Ref<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> From<&T> for Ref<T> {
    fn from(object: &T) -> Self {
        Self(object.into())
    }
}

impl<T> Ref<T> {
    /// # Safety
    /// The object has not moved, and lives through `'a`.
    pub(crate) unsafe fn get<'a>(self) -> &'a T {
        // SAFETY: the address came from a reference, to an object that is still there.
        unsafe { self.0.as_ref() }
    }
}

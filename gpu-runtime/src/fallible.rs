//! Failures as errors: of an allocation, of a rule, and of our own code.

use gpu_core::{Error, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `work`, and gives the text of its panic if it has one.
#[inline]
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> std::result::Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = gpu_core::panic_text(&*panic);
        format!("internal error: {}", text.unwrap_or("a panic"))
    })
}

/// Collects `items`. A refused allocation is an error, so this serves wherever the application picks the length.
pub fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    reserve(&mut all, items.len())?;
    all.extend(items);
    Ok(all)
}

/// As [`try_collect`], for items that may fail.
pub fn try_collect_results<T>(items: impl ExactSizeIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    reserve(&mut all, items.len())?;
    for item in items {
        all.push(item?);
    }
    Ok(all)
}

/// As `Box::new`, but a refused allocation is an error.
pub(crate) fn try_box<T>(value: T) -> Result<Box<T>> {
    let mut place = Vec::new();
    place.try_reserve_exact(1).map_err(|_| Error::OutOfMemory(size_of::<T>() as u64))?;
    place.push(value);
    let slice = Box::into_raw(place.into_boxed_slice());
    // SAFETY: a slice of one value is laid out as that value.
    Ok(unsafe { Box::from_raw(slice.cast::<T>()) })
}

/// Adds `item`, and gives its index. A refused allocation is an error.
#[inline]
pub(crate) fn try_push<T>(items: &mut Vec<T>, item: T) -> Result<usize> {
    reserve(items, 1)?;
    items.push(item);
    Ok(items.len() - 1)
}

#[inline]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| Error::OutOfMemory(((items.len() + more) * size_of::<T>()) as u64))
}

#[cold]
pub(crate) fn invalid<T>(cause: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(cause.into()))
}

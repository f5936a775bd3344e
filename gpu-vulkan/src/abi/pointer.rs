//! Arrays, results and `pNext` chains behind the application's pointers.

use super::shim::Arg;
use crate::error::Result;
use ash::vk;
use std::ffi::c_void;

/// Where a result goes. It may be uninitialized.
pub struct Out<T>(*mut T);

impl<T> Arg for Out<T> {
    type Abi = *mut T;

    unsafe fn from_abi(pointer: *mut T) -> Self {
        Self(pointer)
    }
}

impl<T> Out<T> {
    pub fn set(self, value: T) {
        // SAFETY: only a shim makes an `Out`, from a pointer that valid usage lets us write.
        unsafe { self.0.write(value) }
    }
}

impl<H: super::Handle> Out<H> {
    /// Hands a new object to the application.
    pub fn create(self, allocator: super::Allocator, object: H::Target) -> Result {
        H::create(allocator, object).map(|handle| self.set(handle))
    }
}

/// # Safety
/// `start` is null or leads to `count` values that live through `'a`.
#[inline]
pub unsafe fn array<'a, T>(start: *const T, count: u32) -> &'a [T] {
    // SAFETY: `start` is not null here, and so leads to `count` live values.
    if count == 0 || start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count as usize) } }
}

/// An array of results, each set to its default.
///
/// # Safety
/// `start` has room for `count` values, and nothing else uses it during `'a`.
pub unsafe fn out_array<'a, T: Default>(start: *mut T, count: u32) -> &'a mut [T] {
    if count == 0 {
        return &mut [];
    }
    // SAFETY: there is room for `count` values, and each is written before the slice is made.
    unsafe {
        (0..count as usize).for_each(|index| start.add(index).write(T::default()));
        std::slice::from_raw_parts_mut(start, count as usize)
    }
}

/// Answers a call that asks either how many items there are, or for the first `count` of them.
///
/// # Safety
/// `out` is null or has room for `count` values.
pub unsafe fn enumerate<T: Copy>(items: &[T], count: &mut u32, out: *mut T) -> vk::Result {
    // SAFETY: `out` is null or has room for `count` values.
    unsafe { enumerate_with(items, count, out, |place, item| *place = item) }
}

/// As [`enumerate`], for structures of which `fill` sets a part.
///
/// # Safety
/// As [`enumerate`].
pub unsafe fn enumerate_with<T: Copy, U: Copy>(
    items: &[T],
    count: &mut u32,
    out: *mut U,
    fill: impl Fn(&mut U, T),
) -> vk::Result {
    if out.is_null() {
        *count = items.len() as u32;
        return vk::Result::SUCCESS;
    }
    *count = (*count).min(items.len() as u32);
    for (index, item) in items[..*count as usize].iter().enumerate() {
        // SAFETY: `index` is below the count that `out` has room for.
        fill(unsafe { &mut *out.add(index) }, *item);
    }
    if (*count as usize) < items.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
}

/// The type and the address of each structure of a chain.
///
/// # Safety
/// `next` is null or starts a chain that stays valid while the result is used.
pub unsafe fn chain(mut next: *const c_void) -> impl Iterator<Item = (vk::StructureType, *const c_void)> {
    std::iter::from_fn(move || {
        // SAFETY: every structure of a chain starts with this header.
        let header = unsafe { next.cast::<vk::BaseInStructure>().as_ref() }?;
        Some((header.s_type, std::mem::replace(&mut next, header.p_next.cast())))
    })
}

/// # Safety
/// `next` is null or starts a valid chain.
unsafe fn find<T: vk::TaggedStructure>(next: *const c_void) -> *const T {
    // SAFETY: `next` is null or starts a valid chain.
    unsafe { chain(next) }.find(|link| link.0 == T::STRUCTURE_TYPE).map_or(std::ptr::null(), |link| link.1.cast())
}

/// The structure of type `T` in an input chain.
///
/// # Safety
/// `next` is null or starts a valid chain that lives through `'a`.
pub unsafe fn extension<'a, T: vk::TaggedStructure>(next: *const c_void) -> Option<&'a T> {
    // SAFETY: the caller's promise, and the tag names the type.
    unsafe { find::<T>(next).as_ref() }
}

/// Overwrites the structure of `value`'s type in an output chain, if there is one, and keeps its link.
///
/// # Safety
/// `next` is null or starts a valid, writable chain.
pub unsafe fn fill_extension<T: vk::TaggedStructure>(next: *mut c_void, value: T) {
    // SAFETY: the caller's promise, and the tag names the type.
    unsafe {
        let place = find::<T>(next).cast_mut();
        if !place.is_null() {
            let header = place.cast::<vk::BaseOutStructure>();
            let link = (*header).p_next;
            place.write(value);
            (*header).p_next = link;
        }
    }
}

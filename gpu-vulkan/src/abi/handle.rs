//! Handles. Each is the address of an object, whose type one table gives.
//!
//! Any thread may use most objects at any time, so a handle gives only `&`. The two exceptions are [`Exclusive`] and
//! [`Bindable`], whose lists follow the `externsync` attributes of Vulkan's registry.

use super::allocator::{Allocator, release};
use super::shim::Arg;
use crate::error::Result;
use ash::vk;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicUsize;

/// The first field of a dispatchable object, which the loader overwrites with its dispatch table.
#[repr(transparent)]
pub struct LoaderWord(AtomicUsize);

impl Default for LoaderWord {
    fn default() -> Self {
        const ICD_LOADER_MAGIC: usize = 0x01CD_C0DE;
        Self(ICD_LOADER_MAGIC.into())
    }
}

/// A Vulkan handle type of this driver.
pub trait Handle: vk::Handle + Copy {
    /// What it points to.
    type Target;

    /// Moves `object` to memory of its own.
    fn create(allocator: Allocator, object: Self::Target) -> Result<Self> {
        let scope = match Self::TYPE {
            vk::ObjectType::INSTANCE => vk::SystemAllocationScope::INSTANCE,
            vk::ObjectType::DEVICE => vk::SystemAllocationScope::DEVICE,
            _ => vk::SystemAllocationScope::OBJECT,
        };
        Ok(Self::from_raw(allocator.place(object, scope)?.expose_provenance() as u64))
    }

    #[inline]
    fn address(self) -> *mut Self::Target {
        std::ptr::with_exposed_provenance_mut(self.as_raw() as usize)
    }

    /// # Safety
    /// The handle is live through `'a`.
    #[inline]
    unsafe fn get<'a>(self) -> &'a Self::Target {
        // SAFETY: the address is that of an object which `create` placed, and the caller keeps it live.
        unsafe { &*self.address() }
    }

    /// # Safety
    /// The handle is null, or live through `'a`.
    unsafe fn optional<'a>(self) -> Option<&'a Self::Target> {
        // SAFETY: a handle that is not null is the address of an object which the caller keeps live.
        unsafe { self.address().as_ref() }
    }

    /// # Safety
    /// The handle is null, or live and never used again.
    unsafe fn destroy(self) {
        if !self.is_null() {
            forget_handle(self.as_raw());
            // SAFETY: `create` placed one object here, and the caller gives it up.
            unsafe { release(self.address()) };
        }
    }
}

/// A handle that the application must synchronize for every command that takes it as a parameter or allocates from it.
/// The queue reads a command buffer only while it is pending, when no such command is allowed.
pub trait Exclusive: Handle {
    /// # Safety
    /// The handle is live, and nothing else uses it during `'a`.
    #[inline]
    unsafe fn get_mut<'a>(self) -> &'a mut Self::Target {
        // SAFETY: the caller keeps the object alive, and all others off it.
        unsafe { &mut *self.address() }
    }
}

/// A handle that the application must synchronize only while it binds memory to it.
pub trait Bindable: Handle {
    /// # Safety
    /// The current command binds memory to this handle, and `'a` ends with it.
    unsafe fn get_for_binding<'a>(self) -> &'a mut Self::Target {
        // SAFETY: the application keeps its other threads off the object, and ours never follow a handle.
        unsafe { &mut *self.address() }
    }
}

/// Drops what is attached to a handle that is being destroyed.
#[inline]
pub fn forget_handle(handle: u64) {
    super::attached::WORDS.forget(handle);
    super::attached::RESOURCES.forget(handle);
}

/// A handle that is a parameter of the current call, and so is live. Only a shim makes one.
pub struct Object<H>(H);

impl<H: Handle> Arg for Object<H> {
    type Abi = H;

    #[inline]
    unsafe fn from_abi(handle: H) -> Self {
        Self(handle)
    }
}

impl<H: Handle> Deref for Object<H> {
    type Target = H::Target;

    #[inline]
    fn deref(&self) -> &H::Target {
        // SAFETY: valid usage keeps a parameter live for the call.
        unsafe { self.0.get() }
    }
}

impl<H: Exclusive> DerefMut for Object<H> {
    #[inline]
    fn deref_mut(&mut self) -> &mut H::Target {
        // SAFETY: the application keeps its other threads off a parameter of this type.
        unsafe { self.0.get_mut() }
    }
}

/// The handler of every `vkDestroy*` that has a parent.
pub fn destroy<Parent, H: Handle>(_: Parent, object: Object<H>, _: Allocator) {
    // SAFETY: an application never uses a handle after it has destroyed it.
    unsafe { object.0.destroy() }
}

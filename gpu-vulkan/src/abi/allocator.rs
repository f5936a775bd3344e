//! Where the object behind a handle lives: on the heap, or in memory from the application's callbacks.

use super::shim::Arg;
use crate::error::Result;
use ash::vk;
use std::alloc::Layout;
use std::ffi::c_void;

/// The allocation callbacks of one command, if it has any.
#[derive(Clone, Copy)]
pub struct Allocator<'a>(Option<&'a vk::AllocationCallbacks<'a>>);

impl<'a> Arg for Allocator<'a> {
    type Abi = *const vk::AllocationCallbacks<'a>;

    unsafe fn from_abi(callbacks: Self::Abi) -> Self {
        // SAFETY: the pointer is null, or leads to callbacks that last through the command.
        Self(unsafe { callbacks.as_ref() })
    }
}

/// An object keeps its own way to be freed, since some programs give callbacks only when they create or destroy it.
#[repr(C)]
struct Placed<T> {
    object: T,
    free: vk::PFN_vkFreeFunction,
    user_data: *mut c_void,
}

impl Allocator<'_> {
    /// The heap.
    pub const NONE: Self = Self(None);

    /// Moves `object` to new memory.
    pub(super) fn place<T>(self, object: T, scope: vk::SystemAllocationScope) -> Result<*mut T> {
        let layout = Layout::new::<Placed<T>>();
        let given = self.0.and_then(|all| Some((all.pfn_allocation?, all.pfn_free?, all.p_user_data)));
        // SAFETY: the layout is never empty, and the application's callback takes any size and alignment.
        let (memory, free, user_data) = unsafe {
            match given {
                Some((allocate, free, data)) => {
                    (allocate(data, layout.size(), layout.align(), scope), Some(free), data)
                }
                None => (std::alloc::alloc(layout).cast(), None, std::ptr::null_mut()),
            }
        };
        if memory.is_null() {
            return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY.into());
        }
        // SAFETY: the memory is new, and has the layout of this type.
        unsafe { memory.cast::<Placed<T>>().write(Placed { object, free, user_data }) };
        Ok(memory.cast())
    }
}

/// Drops an object, and frees its memory.
///
/// # Safety
/// [`Allocator::place`] gave `object`, which is never used again.
pub(super) unsafe fn release<T>(object: *mut T) {
    let placed = object.cast::<Placed<T>>();
    // SAFETY: the object is the first field of a `Placed`, whose memory goes back where it came from.
    unsafe {
        object.drop_in_place();
        match (*placed).free {
            Some(free) => free((*placed).user_data, placed.cast()),
            None => std::alloc::dealloc(placed.cast(), Layout::new::<Placed<T>>()),
        }
    }
}

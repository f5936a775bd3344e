//! The layer that, like Vulkan, retains nothing. The driver and the safe API both stand on it.
//!
//! Objects name each other by address. Creating and recording are safe, since they only note addresses and check
//! ranges; [`Device::submit`] is where the caller vouches that all of them are still in place.

mod command;
mod descriptor;
mod device;
mod dynamic_states;
mod kernel;
mod pipeline;
mod query;
mod queue;
pub mod rays;
mod reader;
mod record;
mod render_pass;
mod rendering;
mod replay;
mod resource;
mod set_layout;
mod settings;
mod structure;
mod switches;
mod sync;

pub use command::{BindPoint, DrawArgs, DrawKind};
pub use descriptor::{DescriptorSet, Element, Resource};
pub use device::Device;
pub use dynamic_states::DynamicStates;
pub use gpu_core::descriptor::Sampler;
pub use gpu_core::directory::Directory;
pub use gpu_core::memory::{Allocation as Memory, Backing};
pub use gpu_core::report::error as report;
pub use gpu_raster::{Backend, ClearValue, ComputePipeline, Config, Label, MeshGroups, Shaders, trace};
pub use gpu_shader::reader::Bounds;
pub use gpu_shader::{Shader, Stage};
pub use kernel::KernelCall;
pub use pipeline::GraphicsPipeline;
pub use query::{QueryKind, QueryPool};
pub use queue::Submission;
pub use reader::ShaderReader;
pub use record::{CommandBuffer, Level};
pub use render_pass::{AttachmentDesc, Framebuffer, RenderPass, SubpassDesc};
pub use rendering::{Rendering, RenderingAttachment};
pub use resource::{Buffer, BufferView, Image, ImageView};
pub use set_layout::{BindingDesc, SetLayout};
pub use settings::{DynamicValue, Settings};
pub use structure::StructureCommand;
pub use switches::Switches;
pub use sync::{Event, Fence, Semaphore};

use gpu_core::{Error, Result};

use std::panic::{AssertUnwindSafe, catch_unwind};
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

impl<T> From<&T> for Ref<T> {
    fn from(object: &T) -> Self {
        Self(object.into())
    }
}

impl<T> Ref<T> {
    /// # Safety
    /// The object has not moved, and lives through `'a`.
    pub(crate) unsafe fn get<'a>(self) -> &'a T {
        // SAFETY: the caller's promise.
        unsafe { self.0.as_ref() }
    }
}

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
pub fn try_box<T>(value: T) -> Result<Box<T>> {
    let mut place = Vec::new();
    place.try_reserve_exact(1).map_err(|_| Error::OutOfMemory(size_of::<T>() as u64))?;
    place.push(value);
    let slice = Box::into_raw(place.into_boxed_slice());
    // SAFETY: a slice of one value is laid out as that value.
    Ok(unsafe { Box::from_raw(slice.cast::<T>()) })
}

/// Adds `item`, and gives its index. A refused allocation is an error.
#[inline]
fn try_push<T>(items: &mut Vec<T>, item: T) -> Result<usize> {
    reserve(items, 1)?;
    items.push(item);
    Ok(items.len() - 1)
}

#[inline]
fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| Error::OutOfMemory(((items.len() + more) * size_of::<T>()) as u64))
}

#[cold]
fn invalid<T>(cause: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(cause.into()))
}

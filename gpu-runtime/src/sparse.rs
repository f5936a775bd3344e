//! Binds memory to parts of sparse resources. Such a resource is address space, whose pages are exchanged.

use crate::resource::Image;
use gpu_core::Result;
use gpu_core::memory::{Allocation, Backing};
use std::sync::Arc;

/// One change of pages.
pub struct SparseBind {
    /// The address space of the resource.
    pub target: Arc<Allocation>,
    /// Where the change starts in it.
    pub offset: u64,
    /// How many bytes change.
    pub size: u64,
    /// The new pages, or none for zeros.
    pub source: Option<Backing>,
    /// The resource, if it is an image.
    pub image: Option<Image>,
}

impl SparseBind {
    /// # Safety
    /// No work uses the bytes that change.
    pub(crate) unsafe fn run(&self) -> Result<()> {
        // SAFETY: the backing keeps the source in place, and no work holds a reference to the target's bytes.
        unsafe { self.target.replace(self.offset, self.size, self.source.as_ref().map(|source| source.span))? };
        self.image.iter().for_each(Image::forget_decoded);
        Ok(())
    }
}

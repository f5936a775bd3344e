//! Buffers and images, as their handles have them.

use super::padding::Padding;
use crate::error::Result;
use gpu_core::descriptor::{Descriptor, ViewDesc};
use gpu_core::memory::SPARSE_BLOCK_BYTES;
use gpu_runtime::{self as raw, Directory, ImageView, Memory, Resource};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// The address space for a sparse resource of `size` bytes.
pub(super) fn sparse_space(size: u64) -> Result<Arc<Memory>> {
    Ok(Memory::reserved(size.next_multiple_of(SPARSE_BLOCK_BYTES))?.into())
}

pub struct Buffer {
    pub(super) raw: raw::Buffer,
    /// The address space of a sparse one, to which it is bound from the start.
    pub sparse: Option<Arc<Memory>>,
    /// What it needs behind its bytes in the program's own memory.
    pub(super) padding: Padding,
}

pub struct Image {
    raw: raw::Image,
    /// As for a buffer.
    pub sparse: Option<Arc<Memory>>,
    pub(super) padding: Padding,
    /// The views that descriptors in heaps have named.
    views: Mutex<HashMap<ViewDesc, ImageView>>,
}

impl From<raw::Image> for Image {
    fn from(raw: raw::Image) -> Self {
        Self { raw, sparse: None, padding: Padding::FOR_SHADERS, views: Mutex::default() }
    }
}

impl Image {
    /// The descriptor of a view that lives as long as the image does. It shows only the slices that `desc` names.
    pub fn lasting_view(&self, directory: &Arc<Directory>, desc: &ViewDesc) -> Result<Descriptor> {
        let mut views = self.views.lock();
        if !views.contains_key(desc) {
            views.insert(*desc, ImageView::new(directory, &self.raw, desc)?);
        }
        Ok(Resource::StorageImage(&views[desc]).descriptor())
    }
}

macro_rules! stands_for {
    ($($name:ident),*) => {$(
        impl Deref for $name {
            type Target = raw::$name;

            #[inline]
            fn deref(&self) -> &raw::$name {
                &self.raw
            }
        }

        impl DerefMut for $name {
            fn deref_mut(&mut self) -> &mut raw::$name {
                &mut self.raw
            }
        }
    )*};
}

stands_for!(Buffer, Image);

//! Buffers and images, as their handles have them.

use super::padding::Padding;
use crate::error::{Error, Result};
use crate::physical::formats;
use ash::vk;
use gpu_core::descriptor::{Descriptor, ViewDesc};
use gpu_core::format::Format;
use gpu_core::image::ImageDesc;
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

pub fn new_image(info: &vk::ImageCreateInfo) -> Result<raw::Image> {
    let (format, flags) = (Format::new(info.format)?, formats::unsupported_flags(info.flags));
    if !flags.is_empty() {
        return Err(Error::unsupported(format!("an image with the flags {flags:?}")));
    }
    if formats::image_features(format, info.tiling).is_empty() {
        return Err(Error::unsupported(format!("an image of format {format:?} with the tiling {:?}", info.tiling)));
    }
    let usage = info.usage & !formats::image_usages(format, info.flags);
    if !usage.is_empty() && !info.flags.contains(vk::ImageCreateFlags::EXTENDED_USAGE) {
        return Err(Error::unsupported(format!("an image of format {format:?} with the usage {usage:?}")));
    }
    let desc = ImageDesc {
        format,
        extent: [info.extent.width, info.extent.height, info.extent.depth],
        levels: info.mip_levels,
        layers: info.array_layers,
        samples: info.samples.as_raw(),
        linear: info.tiling == vk::ImageTiling::LINEAR,
    };
    Ok(raw::Image::with_flags(info.image_type, desc, info.flags)?)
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

//! Compressed images, and the boxes of blocks that transfers name in them.

use super::budget::Budget;
use super::decoded::Decoded;
use super::layout::ImageLayout;
use crate::format::Format;
use crate::memory::{Backing, Span};
use crate::{Error, Result};
use parking_lot::Mutex;
use std::sync::Arc;

/// The blocks of a bound image, with what they have been decoded to. Images that alias each other share one.
pub struct Blocks {
    pub(super) layout: ImageLayout,
    memory: Backing,
    budget: Arc<Budget>,
    /// By [`Format::is_block_variant`]. Each is made for the first view or blit that reads it.
    decodings: Mutex<[Option<Arc<Decoded>>; 2]>,
}

impl std::fmt::Debug for Blocks {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "the blocks of {:?}", self.memory)
    }
}

impl Blocks {
    pub(super) fn new(layout: &ImageLayout, memory: &Backing, budget: &Arc<Budget>) -> Self {
        Self { layout: layout.clone(), memory: memory.clone(), budget: budget.clone(), decodings: Mutex::default() }
    }

    /// Where they lie.
    pub fn memory(&self) -> Span {
        self.memory.span
    }

    /// The texels that a view of `format` reads.
    pub fn decoded(&self, format: Format) -> Result<Arc<Decoded>> {
        let own = self.layout.desc().format;
        if format.codec() != own.codec() {
            return Err(Error::Invalid(format!("this image of {own:?} cannot be read as {format:?}")));
        }
        match &mut self.decodings.lock()[usize::from(format.is_block_variant())] {
            Some(decoded) => Ok(decoded.clone()),
            vacant => Ok(vacant.insert(Decoded::new(&self.layout, &self.memory, format, &self.budget)?).clone()),
        }
    }

    /// Forgets what a box of blocks was decoded to. Whatever writes blocks calls this afterwards.
    pub fn written(&self, region: BlockRegion) {
        let decodings = self.decodings.lock().clone();
        decodings.iter().flatten().for_each(|decoded| decoded.drop_pages(region.level, region.offset, region.extent));
    }
}

/// A box of blocks that lies in its image. Its third axis is depth or layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockRegion {
    /// The mip level.
    pub level: u32,
    /// The first block.
    pub offset: [u32; 3],
    /// How many there are along each axis.
    pub extent: [u32; 3],
}

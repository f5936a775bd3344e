//! What a device knows of all its compressed images.

use super::blocks::Blocks;
use super::budget::Budget;
use super::layout::ImageLayout;
use super::surface::Surface;
use super::writer::BlockWriter;
use crate::Result;
use crate::memory::Backing;
use crate::os::host_bytes;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// Decoded texels may take this part of the machine's memory.
const SHARE_OF_MEMORY: u64 = 4;

/// The caches of decoded texels of one device.
pub struct Caches {
    budget: Arc<Budget>,
    /// By the address of their first byte.
    images: Mutex<HashMap<usize, Vec<Weak<Blocks>>>>,
    /// This spares nearly every program the lock of `writers`.
    has_writers: AtomicBool,
    writers: Mutex<Vec<Weak<BlockWriter>>>,
}

impl Default for Caches {
    fn default() -> Self {
        Self::new(host_bytes().unwrap_or(u64::MAX) / SHARE_OF_MEMORY)
    }
}

impl Caches {
    /// Past `limit` bytes, the oldest are dropped. With zero there are none, and each texel is decoded when it is read.
    pub fn new(limit: u64) -> Self {
        Self {
            budget: Arc::new(Budget::new(limit)),
            images: Mutex::default(),
            has_writers: AtomicBool::new(false),
            writers: Mutex::default(),
        }
    }

    /// About how many bytes they take now.
    pub fn used_bytes(&self) -> u64 {
        self.budget.used()
    }

    /// The blocks of a compressed image that is bound to `memory`.
    pub fn blocks(&self, layout: &ImageLayout, memory: &Backing) -> Arc<Blocks> {
        let mut images = self.images.lock();
        if images.len() == images.capacity() {
            images.retain(|_, aliases| aliases.iter().any(|blocks| blocks.strong_count() > 0));
            // Room to grow keeps these sweeps rare.
            let live = images.len();
            images.reserve(live);
        }
        let aliases = images.entry(memory.span.start().addr()).or_default();
        aliases.retain(|blocks| blocks.strong_count() > 0);
        aliases.iter().filter_map(Weak::upgrade).find(|blocks| blocks.layout == *layout).unwrap_or_else(|| {
            let blocks = Arc::new(Blocks::new(layout, memory, &self.budget));
            aliases.push(Arc::downgrade(&blocks));
            blocks
        })
    }

    /// Watches a view of `surface` while the result lives. That is some slices of one level of `blocks`, whole.
    pub fn writer(
        &self,
        blocks: Arc<Blocks>,
        level: u32,
        first_slice: u32,
        surface: Surface,
    ) -> Result<Arc<BlockWriter>> {
        let writer = Arc::new(BlockWriter::new(blocks, level, first_slice, surface)?);
        let mut writers = self.writers.lock();
        writers.retain(|writer| writer.strong_count() > 0);
        writers.push(Arc::downgrade(&writer));
        self.has_writers.store(true, Relaxed);
        Ok(writer)
    }

    /// Whether any view of blocks has been made, so that [`Self::drop_written`] may have work.
    pub fn has_writers(&self) -> bool {
        self.has_writers.load(Relaxed)
    }

    /// Drops the pages that shaders have written since the last call, and those of each surface that `was_drawn_to`.
    pub fn drop_written(&self, was_drawn_to: impl Fn(&Surface) -> bool) {
        if self.has_writers() {
            self.writers.lock().iter().filter_map(Weak::upgrade).for_each(|writer| writer.settle(&was_drawn_to));
        }
    }
}

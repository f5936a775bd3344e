//! Keeps the decoded planes of compressed images up to date.

use super::Surface;
use crate::format::Format;
use crate::{Error, Result};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// From a position or an extent in blocks to one in texels.
pub(super) fn texels_of(format: Format, [x, y, z]: [u32; 3]) -> [u32; 3] {
    [x * format.block()[0], y * format.block()[1], z]
}

/// Blocks, and the texels that they decode to.
#[derive(Clone, Copy, Debug)]
pub struct Decode {
    blocks: Surface,
    texels: Surface,
}

impl Decode {
    /// `texels` has the decoded format of `blocks`, and room for whole blocks.
    pub fn new(blocks: Surface, texels: Surface) -> Result<Self> {
        let format = blocks.format();
        if (texels.format(), texels.extent()) != (format.decoded(), texels_of(format, blocks.extent())) {
            return Err(Error::Invalid(format!("{blocks:?} does not decode to {texels:?}")));
        }
        Ok(Self { blocks, texels })
    }

    /// The blocks.
    pub fn blocks(&self) -> &Surface {
        &self.blocks
    }

    /// The part for the box of `extent` blocks at `offset`.
    pub fn region(&self, offset: [u32; 3], extent: [u32; 3]) -> Result<Self> {
        let (blocks, format) = (self.blocks.region(offset, extent)?, self.blocks.format());
        Ok(Self { blocks, texels: self.texels.region(texels_of(format, offset), texels_of(format, extent))? })
    }

    /// Decodes one row of blocks.
    ///
    /// # Safety
    /// The image's memory is live, and nothing else uses the rows of the image that this one lies in.
    pub unsafe fn run_row(&self, y: u32, slice: u32) {
        let (format, pitch) = (self.blocks.format(), self.texels.row_pitch() as usize);
        let first = self.texels.row(y * format.block()[1], slice);
        let start = (first.start().addr() - self.texels.memory().start().addr()) as u64;
        let rows = self.texels.memory().clamped(start, ((format.block()[1] as usize - 1) * pitch + first.len()) as u64);
        // SAFETY: the caller's promise; the two lie in different planes.
        unsafe { format.decode_blocks(self.blocks.row(y, slice).bytes(), rows.bytes_mut(), pitch) }
    }
}

/// A view whose texels are the blocks of a compressed image, so that a shader or a pass can write them.
#[derive(Debug)]
pub struct BlockWriter {
    /// Set by generated code that writes through the view.
    pub(crate) written: AtomicU32,
    decodes: Vec<Decode>,
}

impl BlockWriter {
    /// For a view of the blocks of `decodes`.
    pub fn new(decodes: Vec<Decode>) -> Arc<Self> {
        Arc::new(Self { written: AtomicU32::new(0), decodes })
    }
}

/// The live [`BlockWriter`]s of a device.
#[derive(Default)]
pub struct BlockWriters {
    /// Spares nearly every program the lock.
    is_used: AtomicBool,
    all: Mutex<Vec<Weak<BlockWriter>>>,
}

impl BlockWriters {
    /// Watches `writer` while it lives.
    pub fn add(&self, writer: &Arc<BlockWriter>) {
        let mut all = self.all.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|writer| writer.strong_count() > 0);
        all.push(Arc::downgrade(writer));
        self.is_used.store(true, Relaxed);
    }

    /// What must run for the views that shaders have written since the last call, or whose surface `was_drawn_to`.
    pub fn take_stale(&self, was_drawn_to: impl Fn(&Surface) -> bool) -> Vec<Decode> {
        if !self.is_used.load(Relaxed) {
            return Vec::new();
        }
        let all = self.all.lock().unwrap_or_else(PoisonError::into_inner);
        let is_stale = |writer: &Arc<BlockWriter>| {
            writer.written.swap(0, Relaxed) != 0 || writer.decodes.iter().any(|decode| was_drawn_to(&decode.blocks))
        };
        all.iter().filter_map(Weak::upgrade).filter(is_stale).flat_map(|writer| writer.decodes.clone()).collect()
    }
}

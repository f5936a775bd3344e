//! Lays out workgroup memory. It starts as zeros, which is the only initializer that it may have.

use super::layout::Layout;
use super::limits::MAX_WORKGROUP_FOOTPRINT;
use super::types::{Kind, Type};
use gpu_core::Result;
use gpu_core::limits::MAX_WORKGROUP_BYTES;
use std::ops::Range;

/// That of the widest number.
const BLOCK_ALIGNMENT: u32 = 8;

#[derive(Default)]
pub(super) struct WorkgroupMemory {
    /// It is none until there is a block.
    blocks_are_apart: Option<bool>,
    /// The bytes that count against the limit. Narrow numbers take more than that outside blocks.
    declared_bytes: u32,
    /// The end of the last variable.
    pub end: u32,
}

impl WorkgroupMemory {
    /// The layout behind a pointer whose variable is not known. A module has blocks only, or none.
    pub fn layout(&self) -> Layout {
        if self.blocks_are_apart.is_some() { Layout::BLOCK } else { Layout::WORDS }
    }

    /// Gives a variable its bytes and its layout. A block shares those of the others unless it `is_apart`.
    pub fn declare(&mut self, ty: &Type, is_apart: bool) -> Result<(Range<u32>, Layout)> {
        ensure!(ty.is_data, "workgroup memory holds only plain data");
        let (bytes, layout) = match &ty.kind {
            Kind::Struct(block) if block.is_block => {
                if self.blocks_are_apart.replace(is_apart) == Some(!is_apart) {
                    unsupported!("workgroup memory with some blocks that are aliased and some that are not");
                }
                let start = if is_apart { self.end.next_multiple_of(BLOCK_ALIGNMENT) } else { 0 };
                let end = start.saturating_add(block.explicit_bytes);
                self.declared_bytes = self.declared_bytes.max(end);
                (start..end, Layout::BLOCK)
            }
            _ => {
                self.declared_bytes = self.declared_bytes.saturating_add(ty.bytes);
                let start = self.end.next_multiple_of(4);
                (start..start.saturating_add(ty.words.saturating_mul(4)), Layout::WORDS)
            }
        };
        let fits = self.declared_bytes <= MAX_WORKGROUP_BYTES && bytes.end <= MAX_WORKGROUP_FOOTPRINT;
        ensure!(fits, "workgroup memory passes the limit of {MAX_WORKGROUP_BYTES} bytes");
        self.end = self.end.max(bytes.end);
        Ok((bytes, layout))
    }
}

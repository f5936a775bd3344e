//! What a program has attached to its handles.

use super::SideTable;
use gpu_core::memory::Span;
use std::collections::BTreeMap;

/// An object's words, by slot.
pub static WORDS: SideTable<BTreeMap<u64, u64>> = SideTable::new();

/// Buffers and images.
pub static RESOURCES: SideTable<Resource> = SideTable::new();

/// All that a message needs of a named buffer or image. Workers ask for it, and must not follow the handle: the
/// application may be binding the object.
pub struct Resource {
    pub(crate) kind: &'static str,
    pub(crate) name: String,
    pub(crate) memory: Span,
}

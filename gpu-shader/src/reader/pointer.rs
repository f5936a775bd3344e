//! Symbolic pointers, and the access chains that move them.

use super::handles::{Handle, Texel};
use super::layout::Layout;
use super::types::TypeId;
use crate::ir::{self, Local, Memory, Shared, Value};
use smallvec::SmallVec;

#[derive(Clone)]
pub(super) struct Pointer {
    /// What it points at.
    pub ty: TypeId,
    pub place: Place,
}

/// One of the places in `Reader::cells` that a pointer may mean.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub condition: Value,
    pub first_cell: u32,
    /// The record, for cells that are in one.
    pub element: Value,
}

#[derive(Clone)]
pub(super) enum Place {
    /// At least one choice. If none holds, a load reads the first and a store does nothing.
    Cells(SmallVec<[Choice; 1]>),
    /// An array of records, each of which has the cells from this one on.
    Records(u32),
    /// A local array, from the word at this index on.
    Local(Local, Value),
    Memory(Location),
    /// An image or a sampler, or an array of them.
    Handle(Handle),
    /// An array of blocks.
    Buffers(Region, Memory),
    Texel(Texel),
}

#[derive(Clone, Copy)]
pub(super) struct Location {
    pub region: Region,
    /// Bytes from the start of the region.
    pub offset: Value,
    pub layout: Layout,
    pub memory: Memory,
    /// Where bounds are exact, the lanes in which no index has carried `offset` past 32 bits.
    pub unwrapped: Option<Value>,
}

impl Location {
    pub fn new(region: Region, offset: Value, layout: Layout, memory: Memory) -> Self {
        Self { region, offset, layout, memory, unwrapped: None }
    }
}

/// A range of memory. `end` is that of the variable.
#[derive(Clone, Copy)]
pub(super) enum Region {
    /// A constant of the module.
    Table {
        start: ir::Op,
        end: u32,
    },
    Workgroup {
        end: u32,
    },
    PushConstants {
        end: u32,
    },
    Shared {
        shared: Shared,
        end: u32,
    },
    Buffer(Handle),
    /// The storage buffer that a variable pointer names.
    AnyBuffer {
        source: Value,
        element: Value,
    },
    /// What the high word of a device address names.
    Device {
        slot: Value,
    },
    /// What the tag of a kernel's pointer names.
    Pointee {
        reach: u8,
        tag: Value,
    },
}

impl Region {
    /// Another buffer of the same array.
    pub(super) fn with_element(self, step: impl FnOnce(Value) -> Value) -> Self {
        match self {
            Self::Buffer(handle) => Self::Buffer(Handle { element: step(handle.element), ..handle }),
            Self::AnyBuffer { source, element } => Self::AnyBuffer { source, element: step(element) },
            other => other,
        }
    }
}

//! The plain arguments of commands.

use gpu_core::{Error, Result, vk};

/// The kind of pipeline that descriptor sets are bound for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindPoint {
    /// Draws.
    Graphics,
    /// Dispatches.
    Compute,
    /// Launches of rays.
    Rays,
}

impl BindPoint {
    pub(crate) const COUNT: usize = 3;
}

/// The numbers of one draw.
#[derive(Clone, Copy, Debug, Default)]
pub struct DrawArgs {
    /// The first vertex or index.
    pub first: u32,
    /// How many of them.
    pub count: u32,
    /// Added to every index.
    pub vertex_offset: i32,
    /// The first instance.
    pub first_instance: u32,
    /// How many instances.
    pub instances: u32,
    /// Its position among the draws of its command.
    pub index: u32,
}

/// Which numbers an indirect draw reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrawKind {
    /// A `VkDrawIndirectCommand`.
    Vertices,
    /// A `VkDrawIndexedIndirectCommand`.
    Indices,
    /// Three counts of task or mesh workgroups.
    Groups,
    /// One count of them, and the first.
    GroupRange,
}

impl DrawKind {
    /// The size of one draw's numbers.
    pub fn bytes(self) -> usize {
        match self {
            Self::Vertices => size_of::<vk::DrawIndirectCommand>(),
            Self::Indices => size_of::<vk::DrawIndexedIndirectCommand>(),
            Self::Groups => size_of::<vk::DrawMeshTasksIndirectCommandEXT>(),
            Self::GroupRange => size_of::<vk::DrawMeshTasksIndirectCommandNV>(),
        }
    }
}

/// The bytes of one index.
#[inline]
pub(crate) fn index_bytes(index_type: vk::IndexType) -> Result<u8> {
    match index_type {
        vk::IndexType::UINT8_KHR => Ok(1),
        vk::IndexType::UINT16 => Ok(2),
        vk::IndexType::UINT32 => Ok(4),
        other => Err(Error::Unsupported(format!("the index type {other:?}"))),
    }
}

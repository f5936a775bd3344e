//! The numbers of a launch of rays, in a command or in memory.

use crate::fallible::invalid;
use crate::rays::{BindingTable, TableRegion};
use gpu_core::directory::Directory;
use gpu_core::{Result, vk};

/// Where a launch gets its shaders and its size.
#[derive(Clone, Copy, Debug)]
pub enum Launch {
    /// From the command.
    Direct {
        /// The shaders.
        table: BindingTable,
        /// The invocations along each axis.
        size: [u32; 3],
    },
    /// The size is in memory.
    Sized {
        /// The shaders.
        table: BindingTable,
        /// The device address of three words.
        size: u64,
    },
    /// Both are in a `VkTraceRaysIndirectCommand2KHR` at this device address.
    Indirect(u64),
}

/// # Safety
/// Any bits are a `T`, and work is marked as running in `directory`.
unsafe fn read_at<T>(directory: &Directory, address: u64) -> Result<T> {
    match directory.resolve(address) {
        // SAFETY: the bytes are in range, and the rest is the caller's promise.
        memory if memory.len() >= size_of::<T>() => Ok(unsafe { memory.start().cast::<T>().read_unaligned() }),
        _ => invalid(format!("the numbers of a launch at {address:#x} are in no buffer")),
    }
}

impl Launch {
    /// # Safety
    /// Work is marked as running in `directory`.
    pub(super) unsafe fn read(self, directory: &Directory) -> Result<(BindingTable, [u32; 3])> {
        let all: vk::TraceRaysIndirectCommand2KHR = match self {
            Self::Direct { table, size } => return Ok((table, size)),
            // SAFETY: work is marked as running in `directory`.
            Self::Sized { table, size } => return Ok((table, unsafe { read_at(directory, size) }?)),
            // SAFETY: work is marked as running in `directory`.
            Self::Indirect(address) => unsafe { read_at(directory, address) }?,
        };
        let region = |address, stride| TableRegion { address, stride };
        let table = BindingTable {
            generation: all.raygen_shader_record_address,
            miss: region(all.miss_shader_binding_table_address, all.miss_shader_binding_table_stride),
            hit: region(all.hit_shader_binding_table_address, all.hit_shader_binding_table_stride),
            callable: region(all.callable_shader_binding_table_address, all.callable_shader_binding_table_stride),
        };
        Ok((table, [all.width, all.height, all.depth]))
    }
}

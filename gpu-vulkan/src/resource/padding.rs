//! Generated code may read a little past the end of a resource. The driver's memory has room for that, but an imported
//! host pointer has none, so a resource that may be bound to one asks for more bytes.

use crate::abi::extension;
use crate::error::{Error, Result};
use ash::vk::{self, ExternalMemoryHandleTypeFlags as Kinds};
use gpu_core::memory::OVERREAD_BYTES;

#[derive(Clone, Copy)]
pub struct Padding {
    is_needed: bool,
    may_be_foreign: bool,
}

impl Padding {
    pub const FOR_SHADERS: Self = Self { is_needed: true, may_be_foreign: false };

    /// # Safety
    /// `info` has a valid chain.
    pub unsafe fn of_buffer(info: &vk::BufferCreateInfo, usage: vk::BufferUsageFlags) -> Self {
        // SAFETY: `info.p_next` starts a valid chain.
        let external = unsafe { extension::<vk::ExternalMemoryBufferCreateInfo>(info.p_next) };
        let copies = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        Self {
            is_needed: !copies.contains(usage),
            may_be_foreign: external.is_some_and(|info| info.handle_types.contains(Kinds::HOST_ALLOCATION_EXT)),
        }
    }

    /// # Safety
    /// `info` has a valid chain.
    pub unsafe fn of_image(info: &vk::ImageCreateInfo) -> Self {
        // SAFETY: `info.p_next` starts a valid chain.
        let external = unsafe { extension::<vk::ExternalMemoryImageCreateInfo>(info.p_next) };
        let may_be_foreign = external.is_some_and(|info| info.handle_types.contains(Kinds::HOST_ALLOCATION_EXT));
        Self { is_needed: true, may_be_foreign }
    }

    /// The memory to ask for, for a resource of `size` bytes.
    pub fn added_to(self, size: u64) -> u64 {
        if self.is_needed && self.may_be_foreign { size.saturating_add(OVERREAD_BYTES as u64) } else { size }
    }

    /// Fails unless the resource can have `size` bytes at `offset` of `memory`.
    pub fn check(self, memory: &gpu_runtime::Memory, offset: u64, size: u64) -> Result {
        let has_room = memory.span().range(offset, size.saturating_add(OVERREAD_BYTES as u64)).is_ok();
        if self.is_needed && memory.is_foreign() && !has_room {
            return Err(Error::invalid(format!(
                "a resource in an imported host pointer needs the {OVERREAD_BYTES} bytes behind it that its requirements include"
            )));
        }
        Ok(())
    }
}

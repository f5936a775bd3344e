//! Memory and buffers. All memory is mapped and coherent, always.

use crate::abi::{Allocator, Bindable, Handle, Object, Out, array, extension, fill_extension};
use crate::debug::names;
use crate::error::{Error, Result};
use ash::vk;
use gpu_core::memory::{ALIGNMENT, Backing, Span};
use gpu_runtime::{Buffer, Memory};
use std::ffi::c_void;
use std::sync::Arc;

pub struct DeviceMemory {
    bytes: Arc<Memory>,
}

impl DeviceMemory {
    pub fn span(&self) -> Span {
        self.bytes.span()
    }

    pub fn backing(&self) -> Backing {
        self.bytes.clone().into()
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // A resource that outlives its memory should keep only the addresses.
        if Arc::strong_count(&self.bytes) > 1 {
            // SAFETY: an application ends all use of the bytes before it frees them.
            unsafe { self.bytes.discard() };
        }
    }
}

pub fn allocate_memory(
    _: vk::Device,
    info: &vk::MemoryAllocateInfo,
    _: Allocator,
    out: Out<vk::DeviceMemory>,
) -> Result {
    if info.memory_type_index != 0 {
        return Err(Error::invalid(format!("memory type {}; there is only type 0", info.memory_type_index)));
    }
    if info.allocation_size > crate::physical::limits::heap_bytes() {
        return Err(gpu_core::Error::OutOfMemory(info.allocation_size).into());
    }
    out.create(DeviceMemory { bytes: Arc::new(Memory::with_headroom(info.allocation_size)?) })
}

pub fn map_memory(
    _: vk::Device,
    memory: Object<vk::DeviceMemory>,
    offset: u64,
    size: u64,
    _: vk::MemoryMapFlags,
    out: Out<*mut c_void>,
) -> Result {
    let range = memory.span().range(offset, if size == vk::WHOLE_SIZE { 0 } else { size });
    out.set(range.map_err(|error| Error::new(vk::Result::ERROR_MEMORY_MAP_FAILED, error))?.start().cast());
    Ok(())
}

pub fn unmap_memory(_: vk::Device, _: vk::DeviceMemory) {}

pub fn synchronize_mapped_ranges(_: vk::Device, _: u32, _: *const vk::MappedMemoryRange) -> Result {
    Ok(())
}

pub fn memory_commitment(_: vk::Device, memory: Object<vk::DeviceMemory>, out: Out<u64>) {
    out.set(memory.span().len() as u64);
}

/// The size is a multiple of the alignment, since programs take `n` times the size to hold `n` aligned resources.
pub fn requirements(size: u64) -> vk::MemoryRequirements {
    let alignment = ALIGNMENT as u64;
    vk::MemoryRequirements { size: size.next_multiple_of(alignment), alignment, memory_type_bits: 1 }
}

pub unsafe fn create_buffer(_: vk::Device, info: &vk::BufferCreateInfo, _: Allocator, out: Out<vk::Buffer>) -> Result {
    if !info.flags.is_empty() {
        return Err(Error::unsupported(format!("a buffer with the flags {:?}", info.flags)));
    }
    // SAFETY: `info.p_next` starts a valid chain.
    let wide = unsafe { extension::<vk::BufferUsageFlags2CreateInfoKHR>(info.p_next) };
    let usage = wide.map_or(info.usage, |wide| vk::BufferUsageFlags::from_raw(wide.usage.as_raw() as u32));
    let is_addressed = usage.intersects(
        vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS | vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR,
    );
    out.create(Buffer::new(info.size, is_addressed)?)
}

pub fn buffer_requirements(_: vk::Device, buffer: Object<vk::Buffer>, out: Out<vk::MemoryRequirements>) {
    out.set(requirements(buffer.size()));
}

pub unsafe fn buffer_requirements2(
    _: vk::Device,
    info: &vk::BufferMemoryRequirementsInfo2,
    out: &mut vk::MemoryRequirements2,
) {
    // SAFETY: `out.p_next` starts a valid, writable chain, and `info.buffer` is live.
    unsafe {
        out.memory_requirements = requirements(info.buffer.get().size());
        fill_extension(out.p_next, vk::MemoryDedicatedRequirements::default());
    }
}

pub fn bind_buffer(
    device: Object<vk::Device>,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    memory_offset: u64,
) -> Result {
    bind_buffers(device, 1, &vk::BindBufferMemoryInfo { buffer, memory, memory_offset, ..Default::default() })
}

pub fn bind_buffers(device: Object<vk::Device>, count: u32, infos: *const vk::BindBufferMemoryInfo) -> Result {
    // SAFETY: `infos` has `count` elements, each with live memory and a buffer that this command binds.
    unsafe {
        for info in array(infos, count) {
            let buffer = info.buffer.get_for_binding();
            buffer.bind(device.raw().directory(), &info.memory.get().backing(), info.memory_offset)?;
            names::note_memory(info.buffer, buffer.memory());
        }
    }
    Ok(())
}

pub unsafe fn device_buffer_requirements(
    _: vk::Device,
    info: &vk::DeviceBufferMemoryRequirements,
    out: &mut vk::MemoryRequirements2,
) {
    // SAFETY: the description of the buffer is not optional, and `out` has a valid, writable chain.
    unsafe {
        out.memory_requirements = requirements((*info.p_create_info).size);
        fill_extension(out.p_next, vk::MemoryDedicatedRequirements::default());
    }
}

pub unsafe fn buffer_address(_: vk::Device, info: &vk::BufferDeviceAddressInfo) -> u64 {
    // SAFETY: `info.buffer` is live.
    unsafe { info.buffer.get() }.address()
}

/// Addresses cannot be captured and replayed, for which the answer is zero.
pub fn capture_address<Info>(_: vk::Device, _: *const Info) -> u64 {
    0
}

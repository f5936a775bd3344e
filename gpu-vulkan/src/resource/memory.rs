//! Memory and buffers. All memory is mapped and coherent, always.

use super::objects::{Buffer, sparse_space};
use super::padding::Padding;
use crate::abi::{Allocator, Bindable, Handle, Object, Out, array, extension, fill_extension};
use crate::debug::names;
use crate::error::{Error, Result};
use crate::physical::memory::{ALLOCATED_BYTES, MEMORY_TYPES, SHARED_TYPE};
use ash::vk;
use gpu_core::memory::{ALIGNMENT, Backing, SPARSE_BLOCK_BYTES, Span};
use gpu_core::os::pages;
use gpu_runtime::{self as raw, Memory};
use std::ffi::c_void;
use std::fs::File;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

const ALL_TYPES: u32 = (1 << MEMORY_TYPES) - 1;
/// Memory of such a size that one buffer fills is taken for an upload once it is mapped whole, and gets its pages at
/// once. Larger ones are mostly heaps, of which a program may never touch much.
const UPLOAD_BYTES: RangeInclusive<usize> = 512 << 10..=32 << 20;

pub struct DeviceMemory {
    pub(super) bytes: Arc<Memory>,
    /// The file of memory that is exported or imported.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux shares memory"))]
    pub file: Option<File>,
    /// Whether a buffer has been bound that fills it, since it was last mapped.
    is_one_buffer: AtomicBool,
}

impl DeviceMemory {
    fn new(bytes: Memory, file: Option<File>) -> Self {
        ALLOCATED_BYTES.fetch_add(bytes.span().len() as u64, Relaxed);
        Self { bytes: bytes.into(), file, is_one_buffer: AtomicBool::new(false) }
    }

    pub fn span(&self) -> Span {
        self.bytes.span()
    }

    /// Whether `part` is all of it, but for padding.
    fn is_filled_by(&self, part: Span) -> bool {
        part.len() + 2 * ALIGNMENT >= self.span().len()
    }

    pub fn backing(&self) -> Backing {
        self.bytes.clone().into()
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        ALLOCATED_BYTES.fetch_sub(self.span().len() as u64, Relaxed);
        // A resource that outlives its memory should keep only the addresses.
        if Arc::strong_count(&self.bytes) > 1 {
            // SAFETY: an application ends all use of the bytes before it frees them.
            unsafe { self.bytes.discard() };
        }
    }
}

/// # Safety
/// `fd` is an open descriptor, which the driver owns if this succeeds.
unsafe fn import(device: &raw::Device, fd: i32, size: u64) -> Result<DeviceMemory> {
    let accept = |file| Ok(DeviceMemory::new(Memory::of_file(&file, size).map_err(std::io::Error::other)?, Some(file)));
    // SAFETY: the descriptor is negative or open, and the application gives it up.
    let memory = unsafe { pages::import(fd, accept) };
    memory
        .inspect(|_| device.directory().allow_aliases())
        .map_err(|error| Error::new(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE, error))
}

fn check_host_pointer(kind: vk::ExternalMemoryHandleTypeFlags, pointer: *const c_void) -> Result {
    let is_aligned = !pointer.is_null() && pointer.addr().is_multiple_of(ALIGNMENT);
    if kind == vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT && is_aligned {
        return Ok(());
    }
    let cause = format!("{kind:?} at {pointer:?} is no host allocation at a multiple of {ALIGNMENT} bytes");
    Err(Error::new(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE, cause))
}

pub fn host_pointer_properties(
    _: vk::Device,
    kind: vk::ExternalMemoryHandleTypeFlags,
    pointer: *const c_void,
    out: &mut vk::MemoryHostPointerPropertiesEXT,
) -> Result {
    out.memory_type_bits = ALL_TYPES & !(1 << SHARED_TYPE);
    check_host_pointer(kind, pointer)
}

pub unsafe fn allocate_memory(
    device: Object<vk::Device>,
    info: &vk::MemoryAllocateInfo,
    allocator: Allocator,
    out: Out<vk::DeviceMemory>,
) -> Result {
    let size = info.allocation_size;
    if info.memory_type_index >= MEMORY_TYPES {
        return Err(Error::invalid(format!("memory type {}; there are {MEMORY_TYPES}", info.memory_type_index)));
    }
    if size > crate::physical::limits::heap_bytes() {
        return Err(gpu_core::Error::OutOfMemory(size).into());
    }
    // SAFETY: `info.p_next` starts a valid chain.
    let (imported, exported) = unsafe {
        (extension::<vk::ImportMemoryFdInfoKHR>(info.p_next), extension::<vk::ExportMemoryAllocateInfo>(info.p_next))
    };
    if let Some(imported) = imported.filter(|imported| !imported.handle_type.is_empty()) {
        // SAFETY: the application gives an open descriptor.
        return out.create(allocator, unsafe { import(device.raw(), imported.fd, size) }?);
    }
    // SAFETY: `info.p_next` starts a valid chain.
    let host = unsafe { extension::<vk::ImportMemoryHostPointerInfoEXT>(info.p_next) };
    if let Some(host) = host.filter(|host| !host.handle_type.is_empty()) {
        check_host_pointer(host.handle_type, host.p_host_pointer)?;
        // SAFETY: the application keeps the bytes while they are in use, and each binding checks for padding.
        let bytes = unsafe { Memory::foreign(host.p_host_pointer.cast(), size as usize) };
        return out.create(allocator, DeviceMemory::new(bytes, None));
    }
    let is_exported = exported.is_some_and(|exported| !exported.handle_types.is_empty());
    if !is_exported && info.memory_type_index != SHARED_TYPE {
        return out.create(allocator, DeviceMemory::new(Memory::with_headroom(size)?, None));
    }
    let file = pages::new_file(size).map_err(|error| {
        Error::new(vk::Result::ERROR_TOO_MANY_OBJECTS, format!("no file for shared memory: {error}"))
    })?;
    out.create(allocator, DeviceMemory::new(Memory::of_file(&file, size)?, is_exported.then_some(file)))
}

pub fn map_memory(
    device: Object<vk::Device>,
    memory: Object<vk::DeviceMemory>,
    offset: u64,
    size: u64,
    _: vk::MemoryMapFlags,
    out: Out<*mut c_void>,
) -> Result {
    out.set(mapped(device.raw(), &memory, offset, size)?);
    Ok(())
}

pub unsafe fn map_memory2(device: Object<vk::Device>, info: &vk::MemoryMapInfoKHR, out: Out<*mut c_void>) -> Result {
    // SAFETY: the memory is live.
    out.set(mapped(device.raw(), unsafe { info.memory.get() }, info.offset, info.size)?);
    Ok(())
}

fn mapped(device: &raw::Device, memory: &DeviceMemory, offset: u64, size: u64) -> Result<*mut c_void> {
    let range = memory.span().range(offset, if size == vk::WHOLE_SIZE { 0 } else { size });
    let start = range.map_err(|error| Error::new(vk::Result::ERROR_MEMORY_MAP_FAILED, error))?.start();
    let is_upload =
        memory.is_filled_by(memory.span().clamped(offset, size)) && UPLOAD_BYTES.contains(&memory.span().len());
    if memory.is_one_buffer.swap(false, Relaxed) && is_upload {
        device.populate(&memory.bytes);
    }
    Ok(start.cast())
}

pub fn unmap_memory(_: vk::Device, _: vk::DeviceMemory) {}

pub fn unmap_memory2(_: vk::Device, _: *const vk::MemoryUnmapInfoKHR) -> Result {
    Ok(())
}

/// There is no other memory to move an allocation to.
pub fn set_priority(_: vk::Device, _: vk::DeviceMemory, _priority: f32) {}

pub fn synchronize_mapped_ranges(_: vk::Device, _: u32, _: *const vk::MappedMemoryRange) -> Result {
    Ok(())
}

pub fn memory_commitment(_: vk::Device, memory: Object<vk::DeviceMemory>, out: Out<u64>) {
    out.set(memory.span().len() as u64);
}

/// The size is a multiple of the alignment, since programs take `n` times the size to hold `n` aligned resources.
pub fn requirements(size: u64, is_sparse: bool) -> vk::MemoryRequirements {
    let (alignment, memory_type_bits) = match is_sparse {
        true => (SPARSE_BLOCK_BYTES, 1 << SHARED_TYPE),
        false => (ALIGNMENT as u64, ALL_TYPES),
    };
    vk::MemoryRequirements { size: size.next_multiple_of(alignment), alignment, memory_type_bits }
}

/// # Safety
/// `out` has a valid, writable chain.
pub(super) unsafe fn set_requirements(size: u64, is_sparse: bool, out: &mut vk::MemoryRequirements2) {
    out.memory_requirements = requirements(size, is_sparse);
    // SAFETY: `out.p_next` starts a valid, writable chain.
    unsafe { fill_extension(out.p_next, vk::MemoryDedicatedRequirements::default()) }
}

fn is_sparse(info: &vk::BufferCreateInfo) -> bool {
    info.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING)
}

/// # Safety
/// `info` has a valid chain.
unsafe fn usage_and_padding(info: &vk::BufferCreateInfo) -> (vk::BufferUsageFlags, Padding) {
    // SAFETY: `info.p_next` starts a valid chain.
    unsafe {
        let wide = extension::<vk::BufferUsageFlags2CreateInfoKHR>(info.p_next);
        let usage = wide.map_or(info.usage, |wide| vk::BufferUsageFlags::from_raw(wide.usage.as_raw() as u32));
        (usage, Padding::of_buffer(info, usage))
    }
}

pub unsafe fn create_buffer(
    device: Object<vk::Device>,
    info: &vk::BufferCreateInfo,
    allocator: Allocator,
    out: Out<vk::Buffer>,
) -> Result {
    use vk::BufferCreateFlags as Flags;
    let unknown = info.flags & !(Flags::SPARSE_BINDING | Flags::SPARSE_RESIDENCY | Flags::SPARSE_ALIASED);
    if !unknown.is_empty() {
        return Err(Error::unsupported(format!("a buffer with the flags {unknown:?}")));
    }
    // SAFETY: `info` has a valid chain.
    let (usage, padding) = unsafe { usage_and_padding(info) };
    let is_addressed = usage.intersects(
        vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS | vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR,
    );
    let mut buffer = Buffer { raw: raw::Buffer::new(info.size, is_addressed)?, sparse: None, padding };
    if is_sparse(info) {
        let space = sparse_space(info.size)?;
        buffer.bind(device.raw().directory(), &space.clone().into(), 0)?;
        buffer.sparse = Some(space);
    }
    out.create(allocator, buffer)
}

pub fn buffer_requirements(_: vk::Device, buffer: Object<vk::Buffer>, out: Out<vk::MemoryRequirements>) {
    out.set(requirements(buffer.padding.added_to(buffer.size()), buffer.sparse.is_some()));
}

pub unsafe fn buffer_requirements2(
    _: vk::Device,
    info: &vk::BufferMemoryRequirementsInfo2,
    out: &mut vk::MemoryRequirements2,
) {
    // SAFETY: `out.p_next` starts a valid, writable chain, and `info.buffer` is live.
    unsafe {
        let buffer = info.buffer.get();
        set_requirements(buffer.padding.added_to(buffer.size()), buffer.sparse.is_some(), out);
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
        bind_each(
            array(infos, count),
            |info| info.p_next,
            |info| {
                let buffer = info.buffer.get_for_binding();
                let memory = info.memory.get();
                buffer.padding.check(&memory.bytes, info.memory_offset, buffer.size())?;
                buffer.bind(device.raw().directory(), &memory.backing(), info.memory_offset)?;
                let part = memory.span().clamped(info.memory_offset, buffer.size());
                memory.is_one_buffer.store(memory.is_filled_by(part), Relaxed);
                names::note_memory(info.buffer, buffer.memory());
                Ok(())
            },
        )
    }
}

/// Tries every binding, and tells each that asks how it went. The first that fails gives the code.
///
/// # Safety
/// `chain` gives a valid chain.
pub(super) unsafe fn bind_each<Info>(
    infos: &[Info],
    chain: fn(&Info) -> *const c_void,
    bind: impl Fn(&Info) -> Result,
) -> Result {
    let mut result = Ok(());
    for info in infos {
        let code = bind(info).map_or_else(Error::report, |()| vk::Result::SUCCESS);
        // SAFETY: the chain is valid, and a request for the status has a place for it.
        unsafe { extension::<vk::BindMemoryStatusKHR>(chain(info)).inspect(|status| status.p_result.write(code)) };
        result = result.and(code.result());
    }
    Ok(result?)
}

pub unsafe fn device_buffer_requirements(
    _: vk::Device,
    info: &vk::DeviceBufferMemoryRequirements,
    out: &mut vk::MemoryRequirements2,
) {
    // SAFETY: the description of the buffer is not optional, and `out` has a valid, writable chain.
    unsafe {
        let buffer = &*info.p_create_info;
        set_requirements(usage_and_padding(buffer).1.added_to(buffer.size), is_sparse(buffer), out);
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

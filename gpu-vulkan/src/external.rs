//! Memory, fences and semaphores that other devices and processes share. Each descriptor is that of a file in memory.

use crate::abi::{Handle, Object, Out};
use crate::error::{Error, Result};
use ash::vk;
use gpu_core::os::pages;
use gpu_runtime::Payload;

fn refused(cause: impl ToString) -> Error {
    Error::new(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE, cause)
}

fn too_many(cause: impl ToString) -> Error {
    Error::new(vk::Result::ERROR_TOO_MANY_OBJECTS, cause)
}

pub unsafe fn export_memory(_: vk::Device, info: &vk::MemoryGetFdInfoKHR, out: Out<i32>) -> Result {
    // SAFETY: the memory is live.
    let file = unsafe { info.memory.get() }.file.as_ref();
    let file = file.ok_or_else(|| Error::invalid("memory is exported that was not allocated for it"))?;
    out.set(pages::export(file).map_err(too_many)?);
    Ok(())
}

/// Only opaque descriptors are imported, and those have no properties to ask for.
pub fn memory_properties(
    _: vk::Device,
    kind: vk::ExternalMemoryHandleTypeFlags,
    _fd: i32,
    _: *mut vk::MemoryFdPropertiesKHR,
) -> Result {
    Err(refused(format!("memory cannot be imported from {kind:?}")))
}

fn export(device: &gpu_runtime::Device, payload: &Payload, out: Out<i32>) -> Result {
    device.expect_shared_payloads();
    out.set(payload.export().map_err(too_many)?);
    Ok(())
}

/// # Safety
/// `fd` is negative or open, and the driver owns it if this succeeds.
unsafe fn import(device: &gpu_runtime::Device, payload: &Payload, fd: i32, is_temporary: bool) -> Result {
    device.expect_shared_payloads();
    // SAFETY: the descriptor is negative or open, and the application gives it up.
    unsafe { pages::import(fd, |file| payload.import(file, is_temporary).map_err(std::io::Error::other)) }
        .map_err(refused)
}

pub unsafe fn export_fence(device: Object<vk::Device>, info: &vk::FenceGetFdInfoKHR, out: Out<i32>) -> Result {
    // SAFETY: the fence is live.
    export(device.raw(), unsafe { &info.fence.get().payload }, out)
}

pub unsafe fn import_fence(device: Object<vk::Device>, info: &vk::ImportFenceFdInfoKHR) -> Result {
    // SAFETY: the fence is live, and the application gives an open descriptor.
    unsafe {
        import(device.raw(), &info.fence.get().payload, info.fd, info.flags.contains(vk::FenceImportFlags::TEMPORARY))
    }
}

pub unsafe fn export_semaphore(device: Object<vk::Device>, info: &vk::SemaphoreGetFdInfoKHR, out: Out<i32>) -> Result {
    // SAFETY: the semaphore is live.
    export(device.raw(), unsafe { &info.semaphore.get().payload }, out)
}

pub unsafe fn import_semaphore(device: Object<vk::Device>, info: &vk::ImportSemaphoreFdInfoKHR) -> Result {
    let is_temporary = info.flags.contains(vk::SemaphoreImportFlags::TEMPORARY);
    // SAFETY: the semaphore is live, and the application gives an open descriptor.
    unsafe { import(device.raw(), &info.semaphore.get().payload, info.fd, is_temporary) }
}

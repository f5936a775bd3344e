//! Command pools. Each buffer has its own storage, so a pool only tracks its buffers.

use super::CommandBuffer;
use crate::abi::{Allocator, Exclusive, Handle, Object, Out, array, out_array};
use crate::error::Result;
use ash::vk;
use std::collections::HashSet;

/// The owner of some command buffers.
#[derive(Default)]
pub struct CommandPool(HashSet<vk::CommandBuffer>);

impl CommandPool {
    fn free(&mut self, buffers: &[vk::CommandBuffer]) {
        // SAFETY: the pool owned each buffer that it removes.
        buffers.iter().filter(|buffer| self.0.remove(buffer)).for_each(|buffer| unsafe { buffer.destroy() });
    }
}

impl Drop for CommandPool {
    fn drop(&mut self) {
        // SAFETY: the pool owns its buffers.
        self.0.drain().for_each(|buffer| unsafe { buffer.destroy() });
    }
}

pub fn create(_: vk::Device, _: &vk::CommandPoolCreateInfo, allocator: Allocator, out: Out<vk::CommandPool>) -> Result {
    out.create(allocator, CommandPool::default())
}

pub unsafe fn reset(_: vk::Device, pool: Object<vk::CommandPool>, flags: vk::CommandPoolResetFlags) -> Result {
    let release_storage = flags.contains(vk::CommandPoolResetFlags::RELEASE_RESOURCES);
    // SAFETY: no other thread and no pending work uses the pool's buffers.
    pool.0.iter().for_each(|buffer| unsafe { buffer.get_mut() }.reset(release_storage));
    Ok(())
}

pub fn trim(_: vk::Device, mut pool: Object<vk::CommandPool>, _: vk::CommandPoolTrimFlags) {
    pool.0.shrink_to_fit();
}

pub unsafe fn allocate(
    device: Object<vk::Device>,
    info: &vk::CommandBufferAllocateInfo,
    out: *mut vk::CommandBuffer,
) -> Result {
    // SAFETY: the application keeps other threads off the pool, and `out` has room for all the buffers.
    let (pool, out) = unsafe { (info.command_pool.get_mut(), out_array(out, info.command_buffer_count)) };
    pool.0.try_reserve(out.len()).map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
    let result = out.iter_mut().try_for_each(|buffer| {
        *buffer = Handle::create(Allocator::NONE, CommandBuffer::new(device.raw().directory().clone(), info.level))?;
        pool.0.insert(*buffer);
        Ok(())
    });
    if result.is_err() {
        pool.free(out);
        out.fill(vk::CommandBuffer::null());
    }
    result
}

pub unsafe fn free(_: vk::Device, mut pool: Object<vk::CommandPool>, count: u32, buffers: *const vk::CommandBuffer) {
    // SAFETY: `buffers` has `count` elements.
    pool.free(unsafe { array(buffers, count) });
}

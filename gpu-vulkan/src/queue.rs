//! Submission to a queue.

use crate::abi::{Handle, Object, array, extension};
use crate::error::Result;
use crate::resource::sparse;
use ash::vk;
use gpu_runtime::Submission;
use std::ffi::c_void;

/// # Safety
/// `info` follows valid usage.
unsafe fn submission(info: &vk::SubmitInfo) -> Result<Submission> {
    // SAFETY: `info` has a valid chain and its counts of semaphores and command buffers, all live.
    unsafe {
        let waits = array(info.p_wait_semaphores, info.wait_semaphore_count);
        let mut batch = between(waits, array(info.p_signal_semaphores, info.signal_semaphore_count), info.p_next);
        for commands in array(info.p_command_buffers, info.command_buffer_count) {
            batch.execute(commands.get().raw())?;
        }
        Ok(batch)
    }
}

/// A batch with these semaphores, whose values a chain may give.
///
/// # Safety
/// The semaphores are live, and `next` is null or starts a valid chain.
unsafe fn between(waits: &[vk::Semaphore], signals: &[vk::Semaphore], next: *const c_void) -> Submission {
    let mut batch = Submission::default();
    // SAFETY: the semaphores are live, and the arrays of the chain have their counts of values.
    unsafe {
        let timeline = extension::<vk::TimelineSemaphoreSubmitInfo>(next).copied().unwrap_or_default();
        let values = |start, count| array::<u64>(start, count).iter().copied().chain(std::iter::repeat(0));
        let awaited = values(timeline.p_wait_semaphore_values, timeline.wait_semaphore_value_count);
        waits.iter().zip(awaited).for_each(|(semaphore, value)| batch.wait(semaphore.get(), value));
        let signalled = values(timeline.p_signal_semaphore_values, timeline.signal_semaphore_value_count);
        signals.iter().zip(signalled).for_each(|(semaphore, value)| batch.signal(semaphore.get(), value));
    }
    batch
}

/// # Safety
/// `info` follows valid usage.
unsafe fn sparse_submission(info: &vk::BindSparseInfo) -> Result<Submission> {
    // SAFETY: `info` has a valid chain, each of its arrays has its count of elements, and all that they name is live.
    unsafe {
        let waits = array(info.p_wait_semaphores, info.wait_semaphore_count);
        let mut batch = between(waits, array(info.p_signal_semaphores, info.signal_semaphore_count), info.p_next);
        sparse::binds(info)?.into_iter().for_each(|bind| batch.bind(bind));
        Ok(batch)
    }
}

/// # Safety
/// `info` follows valid usage.
unsafe fn submission2(info: &vk::SubmitInfo2) -> Result<Submission> {
    let mut batch = Submission::default();
    // SAFETY: `info` has its counts of semaphores and command buffers, all live.
    unsafe {
        for wait in array(info.p_wait_semaphore_infos, info.wait_semaphore_info_count) {
            batch.wait(wait.semaphore.get(), wait.value);
        }
        for commands in array(info.p_command_buffer_infos, info.command_buffer_info_count) {
            batch.execute(commands.command_buffer.get().raw())?;
        }
        for signal in array(info.p_signal_semaphore_infos, info.signal_semaphore_info_count) {
            batch.signal(signal.semaphore.get(), signal.value);
        }
    }
    Ok(batch)
}

/// # Safety
/// The arguments follow valid usage, which also keeps all that a batch names in place until it has signalled.
unsafe fn submit_all<Info>(
    queue: Object<vk::Queue>,
    infos: &[Info],
    read: unsafe fn(&Info) -> Result<Submission>,
    fence: vk::Fence,
) -> Result {
    // SAFETY: the application keeps all that a batch names in place, and off the host, until it has signalled.
    unsafe {
        // All are checked first, so that a failed call submits nothing.
        let earlier =
            infos[..infos.len().saturating_sub(1)].iter().map(|info| read(info)).collect::<Result<Vec<_>>>()?;
        let mut last = infos.last().map(|info| read(info)).transpose()?.unwrap_or_default();
        if let Some(fence) = fence.optional() {
            last.fence(fence);
        }
        Ok(earlier.into_iter().chain([last]).try_for_each(|batch| queue.raw.submit(batch))?)
    }
}

pub unsafe fn submit(queue: Object<vk::Queue>, count: u32, infos: *const vk::SubmitInfo, fence: vk::Fence) -> Result {
    // SAFETY: `infos` has `count` batches, and the fence is null or live.
    unsafe { submit_all(queue, array(infos, count), submission, fence) }
}

pub unsafe fn submit2(queue: Object<vk::Queue>, count: u32, infos: *const vk::SubmitInfo2, fence: vk::Fence) -> Result {
    // SAFETY: `infos` has `count` batches, and the fence is null or live.
    unsafe { submit_all(queue, array(infos, count), submission2, fence) }
}

pub fn wait_idle(queue: Object<vk::Queue>) -> Result {
    Ok(queue.raw.wait_idle()?)
}

pub unsafe fn bind_sparse(
    queue: Object<vk::Queue>,
    count: u32,
    infos: *const vk::BindSparseInfo,
    fence: vk::Fence,
) -> Result {
    queue.device.directory().allow_aliases();
    // SAFETY: `infos` has `count` batches, and the fence is null or live.
    unsafe { submit_all(queue, array(infos, count), sparse_submission, fence) }
}

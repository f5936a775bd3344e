//! Devices, and submission to their one queue.

use crate::abi::{Allocator, Handle, LoaderWord, Object, Out, array};
use crate::error::{Error, Result};
use crate::{extensions, offer, physical};
use ash::vk;
use gpu_api::raw::{self, Submission};
use std::ffi::CStr;
use std::sync::Arc;

#[repr(C)]
pub struct Device {
    loader: LoaderWord,
    queue: Queue,
    pub extensions: Vec<&'static CStr>,
}

#[repr(C)]
pub struct Queue {
    loader: LoaderWord,
    pub device: Arc<raw::Device>,
}

impl Device {
    pub fn raw(&self) -> &Arc<raw::Device> {
        &self.queue.device
    }

    fn queue(&self, family: u32, index: u32) -> vk::Queue {
        let address = if (family, index) == (0, 0) { (&raw const self.queue).expose_provenance() } else { 0 };
        vk::Handle::from_raw(address as u64)
    }
}

pub fn create(_: vk::PhysicalDevice, info: &vk::DeviceCreateInfo, _: Allocator, out: Out<vk::Device>) -> Result {
    let failed = |cause: String| Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, cause);
    // SAFETY: valid usage.
    let (extensions, queues) = unsafe {
        physical::features::enable(info)?;
        let names = extensions::enable(
            offer::device_extensions(),
            info.pp_enabled_extension_names,
            info.enabled_extension_count,
        );
        (names?, array(info.p_queue_create_infos, info.queue_create_info_count))
    };
    if let Some(asked) = queues.iter().find(|asked| asked.queue_family_index > 0 || asked.queue_count > 1) {
        let (count, family) = (asked.queue_count, asked.queue_family_index);
        return Err(failed(format!("{count} queues of family {family} are asked for; there is one, of family 0")));
    }
    let config = raw::Config::from_env().map_err(|error| failed(error.to_string()))?;
    let queue = Queue { loader: Default::default(), device: Arc::new(raw::Device::new(config)) };
    out.create(Device { loader: Default::default(), queue, extensions })
}

pub fn destroy(device: vk::Device, _: Allocator) {
    // SAFETY: valid usage.
    unsafe { device.destroy() }
}

pub fn queue(device: Object<vk::Device>, family: u32, index: u32, out: Out<vk::Queue>) {
    out.set(device.queue(family, index));
}

pub fn queue2(device: Object<vk::Device>, info: &vk::DeviceQueueInfo2, out: Out<vk::Queue>) {
    let queue = device.queue(info.queue_family_index, info.queue_index);
    out.set(if info.flags.is_empty() { queue } else { vk::Queue::null() });
}

pub fn peer_memory_features(
    _: vk::Device,
    _heap: u32,
    _local: u32,
    _remote: u32,
    out: Out<vk::PeerMemoryFeatureFlags>,
) {
    use vk::PeerMemoryFeatureFlags as Flags;
    out.set(Flags::COPY_SRC | Flags::COPY_DST | Flags::GENERIC_SRC | Flags::GENERIC_DST);
}

pub fn wait_idle(device: Object<vk::Device>) -> Result {
    Ok(device.raw().wait_idle()?)
}

pub fn queue_wait_idle(queue: Object<vk::Queue>) -> Result {
    Ok(queue.device.wait_idle()?)
}

/// # Safety
/// `info` follows valid usage.
unsafe fn submission(info: &vk::SubmitInfo) -> Result<Submission> {
    let mut batch = Submission::default();
    // SAFETY: the caller's promise.
    unsafe {
        array(info.p_wait_semaphores, info.wait_semaphore_count).iter().for_each(|s| batch.wait(s.get(), 0));
        for commands in array(info.p_command_buffers, info.command_buffer_count) {
            batch.execute(commands.get().raw())?;
        }
        array(info.p_signal_semaphores, info.signal_semaphore_count).iter().for_each(|s| batch.signal(s.get(), 0));
    }
    Ok(batch)
}

pub fn submit(queue: Object<vk::Queue>, count: u32, infos: *const vk::SubmitInfo, fence: vk::Fence) -> Result {
    // SAFETY: valid usage, which also keeps all that a batch names in place until it has signalled.
    unsafe {
        let nothing = vk::SubmitInfo::default();
        let (last, earlier) = array(infos, count).split_last().unwrap_or((&nothing, &[]));
        // All are checked first, so that a failed call submits nothing.
        let earlier = earlier.iter().map(|info| submission(info)).collect::<Result<Vec<_>>>()?;
        let mut last = submission(last)?;
        if let Some(fence) = fence.optional() {
            last.fence(fence);
        }
        Ok(earlier.into_iter().chain([last]).try_for_each(|batch| queue.device.submit(batch))?)
    }
}

pub fn bind_sparse(_: Object<vk::Queue>, _: u32, _: *const vk::BindSparseInfo, _: vk::Fence) -> Result {
    Err(Error::unsupported("sparse binding"))
}

//! Devices and their queues.

use crate::abi::{Allocator, Handle, LoaderWord, Object, Out, array, extension};
use crate::error::{Error, Result};
use crate::{extensions, offer, physical};
use ash::{ext, vk};
use gpu_runtime::{self as raw, QueueFamily};
use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::ffi::CStr;
use std::sync::Arc;

/// Shader objects bring the commands of these extensions with them.
const STATE_OF_SHADER_OBJECTS: [&CStr; 4] = [
    ext::extended_dynamic_state::NAME,
    ext::extended_dynamic_state2::NAME,
    ext::extended_dynamic_state3::NAME,
    ext::vertex_input_dynamic_state::NAME,
];

#[repr(C)]
pub struct Device {
    loader: LoaderWord,
    /// One for each family.
    queues: [Queue; QueueFamily::ALL.len()],
    /// The extensions whose commands can be looked up, of the device and of its instance.
    pub extensions: Vec<&'static CStr>,
    /// The minor version whose core commands can be looked up.
    pub minor_version: u32,
    pub shaders: Arc<raw::ShaderReader>,
    /// The indices of the custom border colours that are registered.
    pub border_indices: Mutex<BTreeSet<u32>>,
}

#[repr(C)]
pub struct Queue {
    loader: LoaderWord,
    pub device: Arc<raw::Device>,
    pub raw: Arc<raw::Queue>,
}

impl Device {
    pub fn raw(&self) -> &Arc<raw::Device> {
        &self.queues[0].device
    }

    /// For a call that returns nothing, losing the device is the only way for its failure to reach the application.
    pub fn settle(&self, outcome: gpu_core::Result<()>) {
        if let Err(error) = outcome {
            self.raw().lose(error.to_string());
        }
    }

    fn queue(&self, family: u32, index: u32) -> vk::Queue {
        let queue = self.queues.get(family as usize).filter(|_| index == 0);
        let address = queue.map_or(0, |queue| std::ptr::from_ref(queue).expose_provenance());
        vk::Handle::from_raw(address as u64)
    }
}

pub unsafe fn create(
    physical: Object<vk::PhysicalDevice>,
    info: &vk::DeviceCreateInfo,
    allocator: Allocator,
    out: Out<vk::Device>,
) -> Result {
    let failed = |cause: String| Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, cause);
    // SAFETY: `info` has a valid chain, and as many extensions and queues as their counts say.
    let (features, mut extensions, queues) = unsafe {
        let features = physical::features::enable(info)?;
        let names = extensions::enable(
            offer::device_extensions(),
            info.pp_enabled_extension_names,
            info.enabled_extension_count,
        );
        (features, names?, array(info.p_queue_create_infos, info.queue_create_info_count))
    };
    let families = QueueFamily::ALL.len() as u32;
    if let Some(asked) = queues.iter().find(|asked| asked.queue_family_index >= families || asked.queue_count > 1) {
        let (count, family) = (asked.queue_count, asked.queue_family_index);
        return Err(failed(format!(
            "{count} queues of family {family} are asked for; there is one each, of families 0 and 1"
        )));
    }
    // SAFETY: each queue has a valid chain.
    let mut priorities = queues
        .iter()
        .filter_map(|asked| unsafe { extension::<vk::DeviceQueueGlobalPriorityCreateInfoKHR>(asked.p_next) });
    if let Some(asked) = priorities
        .find(|asked| asked.global_priority != physical::PRIORITY && features.contains(&"global_priority_query"))
    {
        return Err(failed(format!(
            "a queue of the priority {:?} is asked for; all have {:?}",
            asked.global_priority,
            physical::PRIORITY
        )));
    }
    extensions.extend(&physical.instance_extensions);
    if extensions.contains(&ext::shader_object::NAME) {
        extensions.extend(STATE_OF_SHADER_OBJECTS);
    }
    let mut config = raw::Config::from_env().map_err(|error| failed(error.to_string()))?;
    config.unrestricted_depth = extensions.contains(&ext::depth_range_unrestricted::NAME);
    let mut shaders = raw::ShaderReader::new(&config);
    shaders.allows_null = features.contains(&"null_descriptor");
    shaders.name_resource = Box::new(crate::debug::names::resource_at);
    let device = Arc::new(raw::Device::new(config)?);
    let queue =
        |family| Queue { loader: Default::default(), device: device.clone(), raw: device.queue(family).clone() };
    let queues = QueueFamily::ALL.map(queue);
    // Programs do call commands of versions that they never asked for, so only this feature makes the look-up strict.
    let minor_version = if features.contains(&"maintenance5") { physical.version.usable_minor() } else { u32::MAX };
    shaders.bounds = if features.contains(&"robust_buffer_access2") { raw::Bounds::Exact } else { raw::Bounds::Safe };
    out.create(
        allocator,
        Device {
            loader: Default::default(),
            queues,
            extensions,
            minor_version,
            shaders: shaders.into(),
            border_indices: Mutex::default(),
        },
    )
}

pub unsafe fn destroy(device: vk::Device, _: Allocator) {
    // SAFETY: an application never uses a device after it has destroyed it.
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

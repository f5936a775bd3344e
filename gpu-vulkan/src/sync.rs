//! Fences, semaphores and events, as the host sees them.

use crate::abi::{Allocator, Handle, Object, Out, array, extension};
use crate::error::Result;
use ash::vk;
use gpu_runtime::{Event, Fence, Semaphore};
use std::time::Duration;

pub unsafe fn create_fence(
    _: vk::Device,
    info: &vk::FenceCreateInfo,
    allocator: Allocator,
    out: Out<vk::Fence>,
) -> Result {
    let mut fence = Fence::new(info.flags.contains(vk::FenceCreateFlags::SIGNALED));
    // SAFETY: `info.p_next` starts a valid chain.
    if unsafe { extension::<vk::ExportFenceCreateInfo>(info.p_next) }
        .is_some_and(|export| !export.handle_types.is_empty())
    {
        fence.payload.make_exportable()?;
    }
    out.create(allocator, fence)
}

pub unsafe fn reset_fences(_: vk::Device, count: u32, fences: *const vk::Fence) -> Result {
    // SAFETY: `fences` has `count` elements, and each handle is live.
    unsafe { array(fences, count).iter().for_each(|fence| fence.get().reset()) };
    Ok(())
}

pub fn fence_status(device: Object<vk::Device>, fence: Object<vk::Fence>) -> Result<vk::Result> {
    let signaled = device.raw().wait_until(Duration::ZERO, || fence.is_signaled())?;
    Ok(if signaled { vk::Result::SUCCESS } else { vk::Result::NOT_READY })
}

pub unsafe fn wait_for_fences(
    device: Object<vk::Device>,
    count: u32,
    fences: *const vk::Fence,
    wait_all: vk::Bool32,
    timeout_ns: u64,
) -> Result<vk::Result> {
    // SAFETY: `fences` has `count` elements, and each handle is live.
    let states = || unsafe { array(fences, count).iter().map(|fence| fence.get().is_signaled()) };
    wait_for(&device, wait_all != vk::FALSE, timeout_ns, states)
}

/// Waits until all of `states`, or any, are true.
fn wait_for<I: Iterator<Item = bool>>(
    device: &crate::device::Device,
    all: bool,
    timeout_ns: u64,
    states: impl Fn() -> I,
) -> Result<vk::Result> {
    let is_done = || if all { states().all(|up| up) } else { states().any(|up| up) };
    let done = device.raw().wait_until(Duration::from_nanos(timeout_ns), is_done)?;
    Ok(if done { vk::Result::SUCCESS } else { vk::Result::TIMEOUT })
}

pub unsafe fn create_semaphore(
    _: vk::Device,
    info: &vk::SemaphoreCreateInfo,
    allocator: Allocator,
    out: Out<vk::Semaphore>,
) -> Result {
    // SAFETY: `info.p_next` starts a valid chain.
    let kind = unsafe { extension::<vk::SemaphoreTypeCreateInfo>(info.p_next) };
    let timeline = kind.filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE);
    let mut semaphore = timeline.map_or_else(Semaphore::binary, |timeline| Semaphore::timeline(timeline.initial_value));
    // SAFETY: `info.p_next` starts a valid chain.
    if unsafe { extension::<vk::ExportSemaphoreCreateInfo>(info.p_next) }
        .is_some_and(|export| !export.handle_types.is_empty())
    {
        semaphore.payload.make_exportable()?;
    }
    out.create(allocator, semaphore)
}

pub fn semaphore_value(device: Object<vk::Device>, semaphore: Object<vk::Semaphore>, out: Out<u64>) -> Result {
    out.set(semaphore.value());
    Ok(device.raw().wait_until(Duration::ZERO, || true).map(drop)?)
}

pub unsafe fn wait_for_semaphores(
    device: Object<vk::Device>,
    info: &vk::SemaphoreWaitInfo,
    timeout_ns: u64,
) -> Result<vk::Result> {
    // SAFETY: `info.p_semaphores` has `info.semaphore_count` elements, `info.p_values` has `info.semaphore_count`
    // elements, and each handle is live.
    let states = || unsafe {
        let (semaphores, values) =
            (array(info.p_semaphores, info.semaphore_count), array(info.p_values, info.semaphore_count));
        semaphores.iter().zip(values).map(|(semaphore, &value)| semaphore.get().has_reached(value))
    };
    wait_for(&device, !info.flags.contains(vk::SemaphoreWaitFlags::ANY), timeout_ns, states)
}

pub unsafe fn signal_semaphore(device: Object<vk::Device>, info: &vk::SemaphoreSignalInfo) -> Result {
    // SAFETY: `info.semaphore` is live.
    device.raw().signal_semaphore(unsafe { info.semaphore.get() }, info.value);
    Ok(())
}

pub fn create_event(_: vk::Device, _: &vk::EventCreateInfo, allocator: Allocator, out: Out<vk::Event>) -> Result {
    out.create(allocator, Event::new(false))
}

pub fn event_status(device: Object<vk::Device>, event: Object<vk::Event>) -> Result<vk::Result> {
    let signaled = device.raw().wait_until(Duration::ZERO, || event.is_signaled())?;
    Ok(if signaled { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET })
}

pub fn set_event(device: Object<vk::Device>, event: Object<vk::Event>) -> Result {
    device.raw().signal(&event);
    Ok(())
}

pub fn reset_event(_: vk::Device, event: Object<vk::Event>) -> Result {
    event.reset();
    Ok(())
}

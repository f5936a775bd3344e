//! `vkQueuePresentKHR`.
//!
//! Where the window system allows it, the queue's thread shows an image after the work before it, while the application
//! records its next frame. Elsewhere the call waits for that work and shows the image itself.

use super::Showing;
use super::swapchain::Frames;
use crate::abi::{Handle, Object, array, extension};
use crate::error::Result;
use ash::vk;
use gpu_runtime::{self as raw, Fence, Submission};
use std::sync::Arc;
use std::time::Duration;

/// One swapchain's part of a present.
struct Request {
    frames: Arc<Frames>,
    index: u32,
    id: u64,
    showing: Showing,
    is_within_present: bool,
}

/// # Safety
/// `info` follows valid usage.
unsafe fn requests(info: &vk::PresentInfoKHR) -> Result<Vec<Request>> {
    let (next, count) = (info.p_next, info.swapchain_count);
    // SAFETY: `next` starts a valid chain, whose arrays have an element for each swapchain.
    unsafe {
        let ids = extension::<vk::PresentIdKHR>(next).map(|ids| array(ids.p_present_ids, ids.swapchain_count));
        let modes = extension::<vk::SwapchainPresentModeInfoEXT>(next).map(|modes| array(modes.p_present_modes, count));
        let regions = extension::<vk::PresentRegionsKHR>(next).map(|regions| array(regions.p_regions, count));
        let request = |(position, (swapchain, &index)): (usize, (&vk::SwapchainKHR, _))| {
            let (swapchain, region) = (swapchain.get(), nth(regions, position).unwrap_or_default());
            let damage = array(region.p_rectangles, region.rectangle_count);
            Ok(Request {
                showing: swapchain.begin_present(index, nth(modes, position), damage)?,
                frames: swapchain.frames.clone(),
                index,
                id: nth(ids, position).unwrap_or(0),
                is_within_present: swapchain.abilities.shows_within_present,
            })
        };
        array(info.p_swapchains, count)
            .iter()
            .zip(array(info.p_image_indices, count))
            .enumerate()
            .map(request)
            .collect()
    }
}

fn nth<T: Copy>(items: Option<&[T]>, position: usize) -> Option<T> {
    items?.get(position).copied()
}

/// # Safety
/// The work that draws the images is done.
unsafe fn show(requests: Vec<Request>) {
    for Request { frames, index, id, showing, .. } in requests {
        // SAFETY: the queue has finished drawing the image, and the application does not own it again yet.
        unsafe { frames.show(index, id, &showing) };
    }
}

/// # Safety
/// As [`raw::Queue::submit`], and the work that draws the images is done once `batch` is.
unsafe fn show_after(device: &raw::Device, mut batch: Submission, requests: Vec<Request>) -> Result {
    let (drawn, shown) = (Fence::new(false), Fence::new(false));
    batch.fence(&drawn);
    // SAFETY: the caller's promise, and the fence stays until it is signalled or the device is lost.
    unsafe {
        device.queue(raw::QueueFamily::Graphics).submit(batch)?;
        device.wait_until(Duration::MAX, || drawn.is_signaled())?;
        show(requests);
    }
    // This wakes the threads that wait for the presents' ids.
    device.signal(&shown);
    Ok(())
}

pub unsafe fn present(queue: Object<vk::Queue>, info: &vk::PresentInfoKHR) -> Result<vk::Result> {
    let (mut batch, mut result) = (Submission::default(), vk::Result::SUCCESS);
    // SAFETY: all that `info` names is live, and the work that draws an image is queued before its present.
    unsafe {
        array(info.p_wait_semaphores, info.wait_semaphore_count).iter().for_each(|s| batch.wait(s.get(), 0));
        let requests = requests(info)?;
        if requests.iter().any(|request| request.is_within_present) {
            show_after(&queue.device, batch, requests)?;
        } else {
            batch.call(move || show(requests));
            queue.raw.submit(batch)?;
        }
        let fences = extension::<vk::SwapchainPresentFenceInfoEXT>(info.p_next);
        for fence in fences.map_or(&[][..], |fences| array(fences.p_fences, fences.swapchain_count)) {
            let mut batch = Submission::default();
            fence.optional().inspect(|fence| batch.fence(fence));
            queue.raw.submit(batch)?;
        }
        for (position, swapchain) in array(info.p_swapchains, info.swapchain_count).iter().enumerate() {
            let status = swapchain.get().status();
            if !info.p_results.is_null() {
                info.p_results.add(position).write(status);
            }
            result = std::cmp::max_by_key(result, status, |&code| severity(code));
        }
    }
    Ok(result)
}

/// The specification ranks the results of several swapchains so.
fn severity(code: vk::Result) -> u8 {
    match code {
        vk::Result::SUCCESS => 0,
        vk::Result::SUBOPTIMAL_KHR => 1,
        vk::Result::ERROR_OUT_OF_DATE_KHR => 2,
        _ => 3,
    }
}

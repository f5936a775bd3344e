//! Swapchains. Images are drawn straight into the window system's frames.
//!
//! A present runs on the queue's thread, after the work before it, while the application records its next frame. What
//! it learns, such as a new window size, is told by the next acquire or present.

use super::surface::{self, FORMATS, PRESENT_MODES};
use super::{Frame, FrameShape};
use crate::abi::{Allocator, Handle, Object, Out, array, enumerate};
use crate::error::{Error, Result};
use ash::vk;
use gpu_api::raw::{self, Image, Submission};
use gpu_core::format::Format;
use gpu_core::image::ImageDesc;
use gpu_core::memory::Span;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// What pending presents share with their swapchain.
struct Frames {
    /// Each with whether it can be acquired.
    frames: Vec<(Box<dyn Frame>, AtomicBool)>,
    extent: vk::Extent2D,
    /// Why the swapchain has to be replaced.
    failure: OnceLock<vk::Result>,
}

impl Frames {
    fn status(&self) -> Result {
        self.failure.get().map_or(Ok(()), |code| Err((*code).into()))
    }

    fn frame(&self, index: u32) -> Result<&dyn Frame> {
        let missing = || Error::invalid(format!("image {index} of a swapchain with {}", self.frames.len()));
        self.frames.get(index as usize).map(|(frame, _)| &**frame).ok_or_else(missing)
    }

    /// # Safety
    /// Nothing writes the image meanwhile.
    unsafe fn present(&self, index: u32) {
        let (frame, is_free) = &self.frames[index as usize];
        // SAFETY: the caller's promise.
        match unsafe { frame.show() } {
            Ok(extent) if extent == self.extent => {}
            Ok(_) => _ = self.failure.set(vk::Result::ERROR_OUT_OF_DATE_KHR),
            Err(error) => _ = self.failure.get_or_init(|| error.report()),
        }
        is_free.store(true, Release);
    }
}

pub struct Swapchain {
    device: Arc<raw::Device>,
    frames: Arc<Frames>,
    /// The application's handles are their addresses.
    images: Box<[Image]>,
}

impl Swapchain {
    /// The memory of one image.
    pub fn memory(&self, index: u32) -> Result<Span> {
        Ok(self.frames.frame(index)?.memory())
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // The application may close its connection next. A lost device has dropped its presents too.
        let _ = self.device.wait_until(Duration::MAX, || Arc::strong_count(&self.frames) == 1);
    }
}

pub fn create(
    device: Object<vk::Device>,
    info: &vk::SwapchainCreateInfoKHR,
    _: Allocator,
    out: Out<vk::SwapchainKHR>,
) -> Result {
    let unsupported = |what: String| Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, what + " is not supported");
    let format = vk::SurfaceFormatKHR { format: info.image_format, color_space: info.image_color_space };
    // SAFETY: valid usage, which also keeps the connection open while the swapchain lives.
    let window = unsafe { surface::window(info.surface) }?;
    if !FORMATS.contains(&format) {
        return Err(unsupported(format!("a swapchain of {format:?}")));
    } else if !PRESENT_MODES.contains(&info.present_mode) {
        return Err(unsupported(format!("the present mode {:?}", info.present_mode)));
    } else if !info.flags.is_empty() {
        return Err(unsupported(format!("a swapchain with the flags {:?}", info.flags)));
    } else if !window.is_presentable()? {
        return Err(unsupported("the window's pixel format".into()));
    }
    let extent = info.image_extent;
    let desc = ImageDesc {
        format: Format::new(info.image_format)?,
        extent: [extent.width, extent.height, 1],
        levels: 1,
        layers: 1,
        samples: 1,
        linear: false,
    };
    let mut image = Image::new(vk::ImageType::TYPE_2D, desc)?;
    let shape = FrameShape { extent, row_pitch_bytes: image.layout().level(vk::ImageAspectFlags::COLOR, 0)?.row_pitch };
    let (mut frames, mut images) = (Vec::new(), Vec::new());
    for _ in 0..info.min_image_count {
        let frame = window.create_frame(shape)?;
        image.bind(frame.memory(), 0)?;
        images.push(image.clone());
        frames.push((frame, AtomicBool::new(true)));
    }
    let frames = Arc::new(Frames { frames, extent, failure: OnceLock::new() });
    out.create(Swapchain { device: device.raw().clone(), frames, images: images.into() })
}

pub fn images(
    _: vk::Device,
    swapchain: Object<vk::SwapchainKHR>,
    count: &mut u32,
    out: *mut vk::Image,
) -> Result<vk::Result> {
    let handle = |image: &Image| vk::Handle::from_raw(std::ptr::from_ref(image).expose_provenance() as u64);
    let handles: Vec<_> = swapchain.images.iter().map(handle).collect();
    // SAFETY: valid usage.
    Ok(unsafe { enumerate(&handles, count, out) })
}

pub fn acquire(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    out: Out<u32>,
) -> Result<vk::Result> {
    acquire2(device, &vk::AcquireNextImageInfoKHR { swapchain, timeout, semaphore, fence, ..Default::default() }, out)
}

pub fn acquire2(_: vk::Device, info: &vk::AcquireNextImageInfoKHR, out: Out<u32>) -> Result<vk::Result> {
    // SAFETY: valid usage.
    let (Swapchain { device, frames, .. }, semaphore, fence) =
        unsafe { (info.swapchain.get(), info.semaphore.optional(), info.fence.optional()) };
    let first_free = || frames.frames.iter().position(|(_, is_free)| is_free.load(Acquire));
    device.wait_until(Duration::from_nanos(info.timeout), || first_free().is_some())?;
    frames.status()?;
    let Some(index) = first_free() else {
        return Ok(if info.timeout == 0 { vk::Result::NOT_READY } else { vk::Result::TIMEOUT });
    };
    frames.frames[index].1.store(false, Release);
    semaphore.inspect(|semaphore| device.signal_semaphore(semaphore, 0));
    fence.inspect(|fence| device.signal(fence));
    out.set(index as u32);
    Ok(vk::Result::SUCCESS)
}

pub fn present(queue: Object<vk::Queue>, info: &vk::PresentInfoKHR) -> Result {
    let (mut batch, mut shown, mut result) = (Submission::default(), Vec::new(), Ok(()));
    // SAFETY: valid usage, under which the work that draws an image is queued before its present.
    unsafe {
        array(info.p_wait_semaphores, info.wait_semaphore_count).iter().for_each(|s| batch.wait(s.get(), 0));
        let indices = array(info.p_image_indices, info.swapchain_count);
        for (position, (swapchain, &index)) in
            array(info.p_swapchains, info.swapchain_count).iter().zip(indices).enumerate()
        {
            let frames = &swapchain.get().frames;
            frames.frame(index)?;
            shown.push((frames.clone(), index));
            if !info.p_results.is_null() {
                info.p_results.add(position).write(frames.failure.get().copied().unwrap_or(vk::Result::SUCCESS));
            }
            result = result.and(frames.status());
        }
        batch.call(move || shown.iter().for_each(|(frames, index)| frames.present(*index)));
        queue.device.submit(batch)?;
    }
    result
}

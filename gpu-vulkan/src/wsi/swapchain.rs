//! Swapchains, and the acquiring of their images. Images are drawn straight into the window system's frames.
//!
//! Every acquire asks for the window's size. Once that has changed, the swapchain is out of date. One that never had
//! its window's size is only suboptimal, or an application that insists on a size would make swapchains for ever.
//!
//! A frame may take longer than any timeout that was chosen for a GPU. An acquire that has waited in vain therefore
//! hands out an image whose present is still queued, and signals its semaphore and fence in the queue's order.

use super::pace::Pace;
use super::surface::{self, FORMATS, PRESENT_MODES};
use super::{Abilities, Frame, FrameShape, Showing, Window};
use crate::abi::{Allocator, Handle, Object, Out, array, enumerate, forget_handle};
use crate::error::{Error, Result};
use crate::resource;
use ash::vk;
use gpu_core::memory::Backing;
use gpu_runtime::{self as raw, Fence, Image, Semaphore, Submission};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

struct Slot {
    frame: Box<dyn Frame>,
    /// From its acquire until it is presented or released.
    is_acquired: AtomicBool,
    /// Its presents that have yet to be shown.
    queued_presents: AtomicU32,
}

impl Slot {
    fn is_queued(&self) -> bool {
        self.queued_presents.load(Acquire) > 0
    }
}

/// What pending presents share with their swapchain.
pub(super) struct Frames {
    slots: Vec<Slot>,
    window: Arc<dyn Window>,
    /// The highest id of a present that has been shown.
    shown_id: AtomicU64,
    /// Why the swapchain has to be replaced.
    failure: OnceLock<vk::Result>,
}

impl Frames {
    fn slot(&self, index: u32) -> Result<&Slot> {
        let missing = || Error::invalid(format!("image {index} of a swapchain with {}", self.slots.len()));
        self.slots.get(index as usize).ok_or_else(missing)
    }

    /// The next image from `first` on that the application does not have, and that `suits`.
    fn find(&self, first: usize, suits: impl Fn(&Slot) -> bool) -> Option<usize> {
        let is_candidate = |slot: &Slot| !slot.is_acquired.load(Acquire) && suits(slot);
        (first..self.slots.len()).chain(0..first).find(|&index| is_candidate(&self.slots[index]))
    }

    /// Keeps the first failure, so that its message is printed once.
    fn fail(&self, error: Error) -> Error {
        (*self.failure.get_or_init(|| error.report())).into()
    }

    /// Shows an image that [`Swapchain::begin_present`] has accepted.
    ///
    /// # Safety
    /// Nothing writes the image meanwhile.
    pub unsafe fn show(&self, index: u32, id: u64, showing: &Showing) {
        let slot = &self.slots[index as usize];
        // SAFETY: nothing writes the frame's image while it is shown.
        let _ = unsafe { slot.frame.show(showing) }.map_err(|error| self.fail(error));
        self.shown_id.fetch_max(id, AcqRel);
        slot.queued_presents.fetch_sub(1, AcqRel);
    }
}

/// What acquires and presents change.
struct Progress {
    mode: vk::PresentModeKHR,
    pace: Option<Pace>,
    /// Images take turns, as some applications wait to have seen them all.
    next_index: usize,
    has_presented: bool,
}

pub struct Swapchain {
    device: Arc<raw::Device>,
    pub(super) abilities: Abilities,
    pub(super) frames: Arc<Frames>,
    /// The application's handles are their addresses.
    images: Box<[Image]>,
    /// The window's size when the swapchain was made.
    window_extent: Option<vk::Extent2D>,
    is_suboptimal: bool,
    progress: Mutex<Progress>,
}

fn is_paced(mode: vk::PresentModeKHR) -> bool {
    matches!(mode, vk::PresentModeKHR::FIFO | vk::PresentModeKHR::FIFO_RELAXED)
}

impl Swapchain {
    /// The memory of one image.
    pub fn memory(&self, index: u32) -> Result<Backing> {
        Ok(self.frames.slot(index)?.frame.memory())
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What an acquire or a present returns.
    pub(super) fn status(&self) -> vk::Result {
        let success = if self.is_suboptimal { vk::Result::SUBOPTIMAL_KHR } else { vk::Result::SUCCESS };
        self.frames.failure.get().copied().unwrap_or(success)
    }

    fn health(&self) -> Result {
        self.frames.failure.get().map_or(Ok(()), |code| Err((*code).into()))
    }

    /// Counts a present, which may change the mode, and says how its image is to be shown.
    pub(super) fn begin_present(
        &self,
        index: u32,
        mode: Option<vk::PresentModeKHR>,
        damage: &[vk::RectLayerKHR],
    ) -> Result<Showing> {
        let slot = self.frames.slot(index)?;
        slot.queued_presents.fetch_add(1, AcqRel);
        slot.is_acquired.store(false, Release);
        let progress = &mut *self.progress();
        progress.mode = mode.unwrap_or(progress.mode);
        if let Some(pace) = progress.pace.as_mut().filter(|_| is_paced(progress.mode)) {
            pace.advance(Instant::now());
        }
        let is_first = !std::mem::replace(&mut progress.has_presented, true);
        Ok(Showing { is_paced: is_paced(progress.mode), damage: if is_first { Vec::new() } else { damage.into() } })
    }

    /// An image that neither the application, the queue nor the window system is using.
    fn wait_for_image(&self, deadline: Instant) -> Result<Option<usize>> {
        let first = self.progress().next_index;
        let is_shown = |slot: &Slot| !slot.is_queued();
        let free = || self.frames.find(first, |slot| is_shown(slot) && !slot.frame.is_held());
        let timeout = deadline.saturating_duration_since(Instant::now());
        if self.device.wait_until(timeout, || self.frames.find(first, is_shown).is_some())? {
            self.frames.window.listen(deadline, &|| free().is_some()).map_err(|error| self.frames.fail(error))?;
        }
        Ok(free())
    }

    /// Sleeps until the display is ready for another frame, and says whether that came before the deadline.
    fn wait_for_turn(&self, deadline: Instant) -> bool {
        let Some(turn) = self.progress().pace.as_ref().map(Pace::next_turn) else { return true };
        std::thread::sleep(turn.min(deadline).saturating_duration_since(Instant::now()));
        turn <= Instant::now()
    }

    /// Picks an image, and raises `semaphore` and `fence` once it may be drawn to.
    ///
    /// # Safety
    /// Both stay in place until they are raised.
    unsafe fn acquire(
        &self,
        timeout: Duration,
        semaphore: Option<&Semaphore>,
        fence: Option<&Fence>,
    ) -> Result<Option<u32>> {
        self.health()?;
        let deadline = Instant::now() + timeout;
        let mut index = self.wait_for_image(deadline)?;
        // A program that only polls expects a refusal, and has nothing else to hold it back.
        if index.is_none() && !timeout.is_zero() {
            index = self.frames.find(self.progress().next_index, |slot| !slot.frame.is_held());
        }
        let Some(index) = index.filter(|_| self.wait_for_turn(deadline)) else { return Ok(None) };
        let slot = &self.frames.slots[index];
        // This is read first, since asking for the size waits only for the frames that were shown before.
        let is_queued = slot.is_queued();
        if self.frames.window.extent().map_err(|error| self.frames.fail(error))? != self.window_extent {
            self.frames.fail(vk::Result::ERROR_OUT_OF_DATE_KHR.into());
        }
        self.health()?;
        if is_queued {
            // SAFETY: the caller keeps both in place.
            unsafe { self.signal_after_presents(semaphore, fence)? };
        } else {
            semaphore.inspect(|semaphore| self.device.signal_semaphore(semaphore, 0));
            fence.inspect(|fence| self.device.signal(fence));
        }
        slot.is_acquired.store(true, Release);
        self.progress().next_index = index + 1;
        Ok(Some(index as u32))
    }

    /// Has the queue raise `semaphore` and `fence` when the window system has read all that is presented so far.
    ///
    /// # Safety
    /// Both stay in place until they are raised.
    unsafe fn signal_after_presents(&self, semaphore: Option<&Semaphore>, fence: Option<&Fence>) -> Result {
        let mut batch = Submission::default();
        let frames = self.frames.clone();
        batch.call(move || {
            if let Err(error) = frames.window.extent() {
                frames.fail(error);
            }
        });
        semaphore.inspect(|semaphore| batch.signal(semaphore, 0));
        fence.inspect(|fence| batch.fence(fence));
        // SAFETY: the batch names nothing else, and the caller keeps both in place.
        Ok(unsafe { self.device.queue(raw::QueueFamily::Graphics).submit(batch) }?)
    }
}

fn handle_of(image: &Image) -> u64 {
    std::ptr::from_ref(image).expose_provenance() as u64
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // The application may close its connection next. A lost device has dropped its presents too.
        let _ = self.device.wait_until(Duration::MAX, || Arc::strong_count(&self.frames) == 1);
        self.images.iter().for_each(|image| forget_handle(handle_of(image)));
    }
}

fn check(info: &vk::SwapchainCreateInfoKHR) -> Result {
    let format = vk::SurfaceFormatKHR { format: info.image_format, color_space: info.image_color_space };
    let flags = info.flags & !surface::SWAPCHAIN_FLAGS;
    let unsupported = if !FORMATS.contains(&format) {
        format!("{format:?}")
    } else if !PRESENT_MODES.contains(&info.present_mode) {
        format!("the present mode {:?}", info.present_mode)
    } else if !flags.is_empty() {
        format!("the flags {flags:?}")
    } else {
        return Ok(());
    };
    Err(Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, format!("a swapchain with {unsupported} is not supported")))
}

/// An unbound image, made as the application would make one to alias it.
fn model_image(info: &vk::SwapchainCreateInfoKHR) -> Result<Image> {
    let mut image = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(info.image_format)
        .extent(info.image_extent.into())
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(info.image_usage);
    if info.flags.contains(vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT) {
        image.flags = vk::ImageCreateFlags::MUTABLE_FORMAT;
    }
    // The surface's usages hold for all its formats, so they are not checked against this one.
    image.flags |= vk::ImageCreateFlags::EXTENDED_USAGE;
    resource::new_image(&image)
}

pub unsafe fn create(
    device: Object<vk::Device>,
    info: &vk::SwapchainCreateInfoKHR,
    allocator: Allocator,
    out: Out<vk::SwapchainKHR>,
) -> Result {
    // SAFETY: `info.old_swapchain` is null or live.
    if let Some(old) = unsafe { info.old_swapchain.optional() } {
        // Images that it has handed out can still be shown.
        old.frames.fail(vk::Result::ERROR_OUT_OF_DATE_KHR.into());
    }
    check(info)?;
    // SAFETY: the surface is live, and so is its window.
    let (window, abilities) = unsafe { surface::window(info.surface) }?;
    let (mut image, window_extent) = (model_image(info)?, window.extent()?);
    let shape = FrameShape {
        extent: info.image_extent,
        row_pitch_bytes: image.layout().level(vk::ImageAspectFlags::COLOR, 0)?.row_pitch,
        size_bytes: image.layout().size() as usize,
        has_alpha: info.composite_alpha == vk::CompositeAlphaFlagsKHR::PRE_MULTIPLIED,
    };
    let (mut slots, mut images) = (Vec::new(), Vec::new());
    for _ in 0..info.min_image_count.max(abilities.min_image_count) {
        let frame = window.clone().create_frame(shape)?;
        image.bind(device.raw().directory(), &frame.memory(), 0)?;
        images.push(image.clone());
        slots.push(Slot { frame, is_acquired: false.into(), queued_presents: 0.into() });
    }
    let pace = window.refresh_period().map(|period| Pace::new(period, Instant::now()));
    out.create(
        allocator,
        Swapchain {
            device: device.raw().clone(),
            abilities,
            frames: Arc::new(Frames { slots, window, shown_id: 0.into(), failure: OnceLock::new() }),
            images: images.into(),
            window_extent,
            is_suboptimal: window_extent.is_some_and(|extent| extent != info.image_extent),
            progress: Mutex::new(Progress { mode: info.present_mode, pace, next_index: 0, has_presented: false }),
        },
    )
}

/// No surface has a colour space of high dynamic range, so the metadata could change nothing.
pub fn set_hdr_metadata(_: vk::Device, _count: u32, _: *const vk::SwapchainKHR, _: *const vk::HdrMetadataEXT) {}

pub unsafe fn images(
    _: vk::Device,
    swapchain: Object<vk::SwapchainKHR>,
    count: &mut u32,
    out: *mut vk::Image,
) -> Result<vk::Result> {
    let handle = |image| vk::Handle::from_raw(handle_of(image));
    let handles: Vec<_> = swapchain.images.iter().map(handle).collect();
    // SAFETY: `out` is null or has room for `count` elements.
    Ok(unsafe { enumerate(&handles, count, out) })
}

pub unsafe fn acquire(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    out: Out<u32>,
) -> Result<vk::Result> {
    // SAFETY: the swapchain is live, and the semaphore and the fence are null or live.
    unsafe {
        acquire2(
            device,
            &vk::AcquireNextImageInfoKHR { swapchain, timeout, semaphore, fence, ..Default::default() },
            out,
        )
    }
}

pub unsafe fn acquire2(_: vk::Device, info: &vk::AcquireNextImageInfoKHR, out: Out<u32>) -> Result<vk::Result> {
    // SAFETY: each handle is null or live.
    let (swapchain, semaphore, fence) =
        unsafe { (info.swapchain.get(), info.semaphore.optional(), info.fence.optional()) };
    // SAFETY: the application may not destroy a semaphore or a fence whose signal is pending.
    let index = unsafe { swapchain.acquire(Duration::from_nanos(info.timeout), semaphore, fence) }?;
    let Some(index) = index else {
        return Ok(if info.timeout == 0 { vk::Result::NOT_READY } else { vk::Result::TIMEOUT });
    };
    out.set(index);
    Ok(if swapchain.is_suboptimal { vk::Result::SUBOPTIMAL_KHR } else { vk::Result::SUCCESS })
}

pub unsafe fn release_images(_: vk::Device, info: &vk::ReleaseSwapchainImagesInfoEXT) -> Result {
    // SAFETY: `info.p_image_indices` has `info.image_index_count` elements, and `info.swapchain` is live.
    let (swapchain, indices) = unsafe { (info.swapchain.get(), array(info.p_image_indices, info.image_index_count)) };
    indices
        .iter()
        .try_for_each(|&index| swapchain.frames.slot(index).map(|slot| slot.is_acquired.store(false, Release)))
}

pub fn wait_for_present(
    _: vk::Device,
    swapchain: Object<vk::SwapchainKHR>,
    id: u64,
    timeout_ns: u64,
) -> Result<vk::Result> {
    let is_shown = || swapchain.frames.shown_id.load(Acquire) >= id;
    swapchain.device.wait_until(Duration::from_nanos(timeout_ns), || is_shown() || swapchain.health().is_err())?;
    if is_shown() { Ok(vk::Result::SUCCESS) } else { swapchain.health().map(|()| vk::Result::TIMEOUT) }
}

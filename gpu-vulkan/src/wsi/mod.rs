//! Presentation. Surfaces and swapchains are written once, over two traits that each window system implements.
//!
//! A window system's library is loaded when its first surface is made. No thread is started for presentation.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "the other systems need less of a frame"))]

mod headless;
#[cfg(target_os = "linux")]
pub mod linux;
mod pace;
#[cfg(target_os = "linux")]
mod pages;
pub mod present;
pub mod surface;
pub mod swapchain;
#[cfg(target_os = "linux")]
mod wayland;
#[cfg(windows)]
pub mod win32;
#[cfg(target_os = "linux")]
mod x11;

use crate::error::{Error, Result};
use ash::vk;
use gpu_core::memory::Backing;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Every image has blue, green, red and alpha bytes.
const PIXEL_BYTES: u32 = 4;

/// For a display that names no rate, as Xvfb does.
const DEFAULT_REFRESH_PERIOD: Duration = Duration::from_nanos(1_000_000_000 / 60);

fn lost(cause: impl std::fmt::Display) -> Error {
    Error::new(vk::Result::ERROR_SURFACE_LOST_KHR, format!("the surface is lost: {cause}"))
}

/// What a window can do. None of it changes.
#[derive(Clone, Copy)]
struct Abilities {
    /// One more than the images that the window system may keep for as long as it likes.
    min_image_count: u32,
    composite_alpha: vk::CompositeAlphaFlagsKHR,
    /// Whether a frame must be shown before its present returns, rather than later by the queue's thread.
    shows_within_present: bool,
}

/// A window of some window system.
trait Window: Send + Sync {
    /// None if it cannot show our pixels.
    fn abilities(&self) -> Result<Option<Abilities>>;

    /// Its size now, or none if it takes the size of what it shows.
    ///
    /// Afterwards the window system has done with every frame that was shown before and is not held.
    fn extent(&self) -> Result<Option<vk::Extent2D>> {
        Ok(None)
    }

    /// The time between two refreshes of its display, if a clock has to keep that pace.
    fn refresh_period(&self) -> Option<Duration> {
        None
    }

    /// Memory for one image, which the window system may share.
    fn create_frame(self: Arc<Self>, shape: FrameShape) -> Result<Box<dyn Frame>>;

    /// Follows the window system's events until `is_done`, and says whether that came before the deadline.
    fn listen(&self, _deadline: Instant, is_done: &dyn Fn() -> bool) -> Result<bool> {
        Ok(is_done())
    }
}

/// The layout of a [`Frame`].
#[derive(Clone, Copy)]
struct FrameShape {
    extent: vk::Extent2D,
    row_pitch_bytes: u32,
    size_bytes: usize,
    has_alpha: bool,
}

/// How a [`Frame`] is to be shown.
struct Showing {
    /// Whether the frame before it should have had its turn on the display.
    is_paced: bool,
    /// Where it differs from the frame before it. Empty means everywhere.
    damage: Vec<vk::RectLayerKHR>,
}

/// One image of a swapchain.
trait Frame: Send + Sync {
    /// The pixels. A view of them may outlive the frame, and then keeps only the memory.
    fn memory(&self) -> Backing;

    /// Hands the pixels to the window system.
    ///
    /// # Safety
    /// Nothing writes the pixels meanwhile.
    unsafe fn show(&self, showing: &Showing) -> Result;

    /// Whether the window system has yet to give the pixels back, by an event that [`Window::listen`] receives.
    fn is_held(&self) -> bool {
        false
    }
}

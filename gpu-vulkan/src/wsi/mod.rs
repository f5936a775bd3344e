//! Presentation. Surfaces and swapchains are written once, over two traits that each window system implements.

pub mod surface;
pub mod swapchain;
mod xcb;

use crate::error::Result;
use ash::vk;
use gpu_core::memory::Span;

/// A window of some window system.
trait Window: Send + Sync {
    /// Whether it can show blue, green and red bytes in words of 32 bits.
    fn is_presentable(&self) -> Result<bool>;

    /// Its size now.
    fn extent(&self) -> Result<vk::Extent2D>;

    /// Memory for one image, which the window system may share.
    fn create_frame(&self, shape: FrameShape) -> Result<Box<dyn Frame>>;
}

/// The layout of a [`Frame`].
#[derive(Clone, Copy)]
struct FrameShape {
    extent: vk::Extent2D,
    row_pitch_bytes: u32,
}

/// One image of a swapchain.
trait Frame: Send + Sync {
    /// The pixels.
    fn memory(&self) -> Span;

    /// Shows the pixels, and gives the window's size. When it returns they may be drawn to again.
    ///
    /// # Safety
    /// Nothing writes the pixels meanwhile.
    unsafe fn show(&self) -> Result<vk::Extent2D>;
}

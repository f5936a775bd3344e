//! The windows of Windows. GDI copies each frame, from whichever thread shows it, and sends the window no message.

use super::surface::{create, presents};
use super::{Abilities, DEFAULT_REFRESH_PERIOD, Frame, FrameShape, PIXEL_BYTES, Showing, Window, lost};
use crate::abi::{Allocator, Out};
use crate::error::Result;
use ash::vk;
use gpu_core::memory::Backing;
use gpu_runtime::Memory;
use std::sync::Arc;
use std::time::Duration;
use windows_sys::Win32::Foundation::{HWND, RECT};
use windows_sys::Win32::Graphics::Gdi::{self, BITMAPINFO, BITMAPINFOHEADER, HDC};
use windows_sys::Win32::UI::WindowsAndMessaging::GetClientRect;

const GONE: &str = "its window has been destroyed";

/// The system checks a handle at each use, so one that is stale is an error.
#[derive(Clone, Copy)]
struct Win32Window(vk::HWND);

struct Win32Frame {
    window: Win32Window,
    shape: FrameShape,
    memory: Backing,
}

pub fn create_surface(
    _: vk::Instance,
    info: &vk::Win32SurfaceCreateInfoKHR,
    allocator: Allocator,
    out: Out<vk::SurfaceKHR>,
) -> Result {
    create(Ok(Win32Window(info.hwnd)), allocator, out)
}

pub fn support(_: vk::PhysicalDevice, family: u32) -> bool {
    presents(family)
}

impl Win32Window {
    fn handle(self) -> HWND {
        std::ptr::without_provenance_mut(self.0.cast_unsigned())
    }

    fn with_context<T>(self, work: impl FnOnce(HDC) -> T) -> Result<T> {
        // SAFETY: it takes any handle. That of no window would give the whole screen, and is kept out.
        let context = (self.0 != 0).then(|| unsafe { Gdi::GetDC(self.handle()) }).filter(|context| !context.is_null());
        let context = context.ok_or_else(|| lost(GONE))?;
        let result = work(context);
        // SAFETY: this thread has just got the context for this window.
        unsafe { Gdi::ReleaseDC(self.handle(), context) };
        Ok(result)
    }
}

impl Window for Win32Window {
    fn abilities(&self) -> Result<Option<Abilities>> {
        let composite_alpha = vk::CompositeAlphaFlagsKHR::OPAQUE | vk::CompositeAlphaFlagsKHR::INHERIT;
        Ok(Some(Abilities { min_image_count: 2, composite_alpha, shows_within_present: false }))
    }

    fn extent(&self) -> Result<Option<vk::Extent2D>> {
        let mut inside = RECT::default();
        // SAFETY: it takes any handle, and the result has a place.
        if unsafe { GetClientRect(self.handle(), &mut inside) } == 0 {
            return Err(lost(GONE));
        }
        Ok(Some(vk::Extent2D { width: inside.right as u32, height: inside.bottom as u32 }))
    }

    fn refresh_period(&self) -> Option<Duration> {
        // SAFETY: the context is open.
        let rate_hz = self.with_context(|context| unsafe { Gdi::GetDeviceCaps(context, Gdi::VREFRESH as i32) });
        // The two lowest numbers stand for a rate that is not known.
        Some(
            rate_hz
                .ok()
                .filter(|&rate| rate > 1)
                .map_or(DEFAULT_REFRESH_PERIOD, |rate| Duration::from_secs(1) / rate as u32),
        )
    }

    fn create_frame(self: Arc<Self>, shape: FrameShape) -> Result<Box<dyn Frame>> {
        Ok(Box::new(Win32Frame {
            window: *self,
            shape,
            memory: Memory::with_headroom(shape.size_bytes as u64)?.into(),
        }))
    }
}

impl Frame for Win32Frame {
    fn memory(&self) -> Backing {
        self.memory.clone()
    }

    unsafe fn show(&self, _: &Showing) -> Result {
        let vk::Extent2D { width, height } = self.shape.extent;
        let header = BITMAPINFOHEADER {
            biSize: size_of::<BITMAPINFOHEADER>() as u32,
            biWidth: (self.shape.row_pitch_bytes / PIXEL_BYTES) as i32,
            // A negative height puts the first row at the top.
            biHeight: -(height as i32),
            biPlanes: 1,
            biBitCount: 8 * PIXEL_BYTES as u16,
            biCompression: Gdi::BI_RGB,
            ..Default::default()
        };
        let bitmap = BITMAPINFO { bmiHeader: header, ..Default::default() };
        let pixels = self.memory.span.start().cast();
        // SAFETY: the frame has the rows that the header describes, and nothing writes them meanwhile.
        self.window.with_context(|context| unsafe {
            Gdi::SetDIBitsToDevice(context, 0, 0, width, height, 0, 0, 0, height, pixels, &bitmap, Gdi::DIB_RGB_COLORS);
        })
    }
}

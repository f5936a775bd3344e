//! X11 windows, on the application's xcb connection or on the one beneath its Xlib display.
//!
//! We select no event, and every request is checked or has its error discarded, so the application sees nothing of us.

mod frame;
mod visual;
pub(super) mod window;

use super::{Abilities, DEFAULT_REFRESH_PERIOD, Frame, FrameShape, Window, lost};
use crate::error::Result;
use ash::vk;
use libloading::Library;
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use visual::PixelLayout;
use window::{X11Window, borrow};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::GetGeometryReply;

/// The xcb connection beneath an Xlib display.
///
/// # Safety
/// `display` is an open display.
pub unsafe fn connection_of(display: *mut vk::Display) -> Result<*mut vk::xcb_connection_t> {
    // SAFETY: the library has no initializer with demands on its caller.
    static BRIDGE: LazyLock<std::result::Result<Library, libloading::Error>> =
        LazyLock::new(|| unsafe { Library::new("libX11-xcb.so.1") });
    let bridge = BRIDGE.as_ref().map_err(|error| lost(format_args!("libX11-xcb.so.1: {error}")))?;
    type GetConnection = unsafe extern "C" fn(*mut vk::Display) -> *mut vk::xcb_connection_t;
    // SAFETY: that is the function's signature in `Xlib-xcb.h`, and the caller vouches for its argument.
    unsafe { Ok(bridge.get::<GetConnection>(b"XGetXCBConnection").map_err(lost)?(display)) }
}

/// Whether windows of this visual can be presented to.
///
/// # Safety
/// `connection` is an xcb connection.
pub unsafe fn supports_visual(connection: *mut vk::xcb_connection_t, visual: u32) -> Result<bool> {
    // SAFETY: `connection` is open for the time of this call.
    Ok(PixelLayout::of(unsafe { borrow(connection) }?.setup(), visual).is_some())
}

impl Window for X11Window {
    fn abilities(&self) -> Result<Option<Abilities>> {
        use vk::CompositeAlphaFlagsKHR as Alpha;
        Ok(self.layout()?.map(|layout| Abilities {
            min_image_count: 2,
            composite_alpha: Alpha::INHERIT
                | if layout.alpha_mask() != 0 { Alpha::PRE_MULTIPLIED } else { Alpha::OPAQUE },
            shows_within_present: false,
        }))
    }

    fn extent(&self) -> Result<Option<vk::Extent2D>> {
        // The server answers in order, so it has also read every frame that was sent before.
        let GetGeometryReply { width, height, .. } = self.geometry()?;
        Ok(Some(vk::Extent2D { width: width.into(), height: height.into() }))
    }

    fn refresh_period(&self) -> Option<Duration> {
        Some(self.monitor_period().unwrap_or(DEFAULT_REFRESH_PERIOD))
    }

    fn create_frame(self: Arc<Self>, shape: FrameShape) -> Result<Box<dyn Frame>> {
        Ok(Box::new(frame::X11Frame::new(self, shape)?))
    }
}

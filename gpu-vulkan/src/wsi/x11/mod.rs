//! X11 windows, on the application's xcb connection or on the one beneath its Xlib display.
//!
//! We select no event, and every request is checked or has its error discarded, so the application sees nothing of us.

mod frame;
mod visual;

use super::{Abilities, Frame, FrameShape, Window, lost};
use crate::error::{Error, Result};
use ash::vk;
use libloading::Library;
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use visual::PixelLayout;
use x11rb::connection::Connection;
use x11rb::errors::ReplyError;
use x11rb::protocol::randr::{ConnectionExt as _, ModeFlag, ModeInfo};
use x11rb::protocol::xproto::{ConnectionExt as _, GetGeometryReply};
use x11rb::xcb_ffi::XCBConnection;

/// For servers that name no rate, as Xvfb does.
const DEFAULT_REFRESH_PERIOD: Duration = Duration::from_nanos(1_000_000_000 / 60);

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
    unsafe { Ok(bridge.get::<GetConnection>("XGetXCBConnection").map_err(lost)?(display)) }
}

/// # Safety
/// `connection` is an xcb connection that outlives every use of the result.
unsafe fn borrow(connection: *mut vk::xcb_connection_t) -> Result<XCBConnection> {
    x11rb::xcb_ffi::load_libxcb().map_err(lost)?;
    // SAFETY: the caller's promise; `false` leaves the connection to its owner.
    unsafe { XCBConnection::from_raw_xcb_connection(connection, false) }.map_err(lost)
}

/// The failure of a question about a window.
fn gone(error: ReplyError) -> Error {
    match error {
        ReplyError::X11Error(_) => lost("its X11 window has been destroyed"),
        ReplyError::ConnectionError(error) => lost(error),
    }
}

/// Whether windows of this visual can be presented to.
///
/// # Safety
/// `connection` is an xcb connection.
pub unsafe fn supports_visual(connection: *mut vk::xcb_connection_t, visual: u32) -> Result<bool> {
    // SAFETY: the caller's promise.
    Ok(PixelLayout::of(unsafe { borrow(connection) }?.setup(), visual).is_some())
}

fn period_of(mode: &ModeInfo) -> Option<Duration> {
    let doubled_by = |flag| if mode.mode_flags.contains(flag) { 2.0 } else { 1.0 };
    let lines = f64::from(mode.vtotal) * doubled_by(ModeFlag::DOUBLE_SCAN) / doubled_by(ModeFlag::INTERLACE);
    let rate_hz = f64::from(mode.dot_clock) / (f64::from(mode.htotal) * lines);
    // Virtual displays make their timings up, or leave them zero.
    (20.0..=1000.0).contains(&rate_hz).then(|| Duration::from_secs_f64(1.0 / rate_hz))
}

pub struct X11Window {
    connection: XCBConnection,
    id: u32,
}

impl X11Window {
    /// # Safety
    /// `connection` is an xcb connection that outlives every use of the window, and its frames.
    pub unsafe fn new(connection: *mut vk::xcb_connection_t, id: u32) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self { connection: unsafe { borrow(connection) }?, id })
    }

    fn geometry(&self) -> Result<GetGeometryReply> {
        self.connection.get_geometry(self.id).map_err(lost)?.reply().map_err(gone)
    }

    /// None if the window's visual cannot show our pixels.
    fn layout(&self) -> Result<Option<PixelLayout>> {
        let attributes = self.connection.get_window_attributes(self.id).map_err(lost)?.reply().map_err(gone)?;
        Ok(PixelLayout::of(self.connection.setup(), attributes.visual))
    }

    /// The period of the monitor under the window's centre, from RandR.
    fn monitor_period(&self) -> Option<Duration> {
        let (connection, GetGeometryReply { root, width, height, .. }) = (&self.connection, self.geometry().ok()?);
        // The version is not negotiated, since that would replace the one that the application has asked for.
        let screen = connection.randr_get_screen_resources_current(root).ok()?.reply().ok()?;
        let centre = connection.translate_coordinates(self.id, root, (width / 2) as i16, (height / 2) as i16);
        let centre = centre.ok()?.reply().ok()?;
        let spans = |start: i16, size: u16, at: i16| (0..size.into()).contains(&(i32::from(at) - i32::from(start)));
        let describe = |&crtc| connection.randr_get_crtc_info(crtc, screen.config_timestamp).ok()?.reply().ok();
        let mut monitors = screen.crtcs.iter().filter_map(describe);
        let monitor = monitors.find(|m| spans(m.x, m.width, centre.dst_x) && spans(m.y, m.height, centre.dst_y))?;
        period_of(screen.modes.iter().find(|mode| mode.id == monitor.mode)?)
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mode_gives_its_period_unless_it_has_no_timings() {
        let hd = ModeInfo { dot_clock: 148_500_000, htotal: 2200, vtotal: 1125, ..Default::default() };
        let interlaced = ModeInfo { mode_flags: ModeFlag::INTERLACE, ..hd };
        let periods = [hd, interlaced, ModeInfo::default()].map(|mode| period_of(&mode).map(|time| time.as_micros()));
        assert_eq!(periods, [Some(16_666), Some(8333), None]);
    }
}

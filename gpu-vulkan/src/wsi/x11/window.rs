//! A window of an X server.

use super::visual::PixelLayout;
use crate::error::{Error, Result};
use crate::wsi::lost;
use ash::vk;
use std::time::Duration;
use x11rb::connection::Connection;
use x11rb::errors::ReplyError;
use x11rb::protocol::randr::{ConnectionExt as _, ModeFlag, ModeInfo};
use x11rb::protocol::xproto::{ConnectionExt as _, GetGeometryReply};
use x11rb::xcb_ffi::XCBConnection;

/// The failure of a question about a window.
pub(super) fn gone(error: ReplyError) -> Error {
    match error {
        ReplyError::X11Error(_) => lost("its X11 window has been destroyed"),
        ReplyError::ConnectionError(error) => lost(error),
    }
}

pub struct X11Window {
    pub(super) connection: XCBConnection,
    pub(super) id: u32,
}

impl X11Window {
    /// # Safety
    /// `connection` is an xcb connection that outlives every use of the window, and its frames.
    pub unsafe fn new(connection: *mut vk::xcb_connection_t, id: u32) -> Result<Self> {
        // SAFETY: `connection` stays open for as long as the window is used.
        Ok(Self { connection: unsafe { borrow(connection) }?, id })
    }

    pub(super) fn geometry(&self) -> Result<GetGeometryReply> {
        self.connection.get_geometry(self.id).map_err(lost)?.reply().map_err(gone)
    }

    /// None if the window's visual cannot show our pixels.
    pub(super) fn layout(&self) -> Result<Option<PixelLayout>> {
        let attributes = self.connection.get_window_attributes(self.id).map_err(lost)?.reply().map_err(gone)?;
        Ok(PixelLayout::of(self.connection.setup(), attributes.visual))
    }

    /// The period of the monitor under the window's centre, from RandR.
    pub(super) fn monitor_period(&self) -> Option<Duration> {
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

/// # Safety
/// `connection` is an xcb connection that outlives every use of the result.
pub(super) unsafe fn borrow(connection: *mut vk::xcb_connection_t) -> Result<XCBConnection> {
    x11rb::xcb_ffi::load_libxcb().map_err(lost)?;
    // SAFETY: the caller's promise; `false` leaves the connection to its owner.
    unsafe { XCBConnection::from_raw_xcb_connection(connection, false) }.map_err(lost)
}

pub(super) fn period_of(mode: &ModeInfo) -> Option<Duration> {
    let doubled_by = |flag| if mode.mode_flags.contains(flag) { 2.0 } else { 1.0 };
    let lines = f64::from(mode.vtotal) * doubled_by(ModeFlag::DOUBLE_SCAN) / doubled_by(ModeFlag::INTERLACE);
    let rate_hz = f64::from(mode.dot_clock) / (f64::from(mode.htotal) * lines);
    // Virtual displays make their timings up, or leave them zero.
    (20.0..=1000.0).contains(&rate_hz).then(|| Duration::from_secs_f64(1.0 / rate_hz))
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

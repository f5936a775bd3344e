//! Whether a window can be seen, so that a hidden one draws nothing.

use winit::window::Window;

pub struct Visibility {
    /// The window system has said that others cover it.
    pub is_covered: bool,
    /// X11 hides a window by unmapping it, as on another desktop, and winit does not tell of that.
    #[cfg(target_os = "linux")]
    x11: Option<(x11rb::rust_connection::RustConnection, u32)>,
}

impl Visibility {
    #[cfg(not(target_os = "linux"))]
    pub fn of(_: &Window) -> Self {
        Self { is_covered: false }
    }

    #[cfg(target_os = "linux")]
    pub fn of(window: &Window) -> Self {
        use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
        let x11 = match window.window_handle().map(|handle| handle.as_raw()) {
            Ok(RawWindowHandle::Xlib(handle)) => x11rb::rust_connection::RustConnection::connect(None)
                .ok()
                .map(|(server, _)| (server, handle.window as u32)),
            _ => None,
        };
        Self { is_covered: false, x11 }
    }

    pub fn is_hidden(&self, window: &Window) -> bool {
        #[cfg(target_os = "linux")]
        if let Some((server, id)) = &self.x11 {
            use x11rb::protocol::xproto::{MapState, get_window_attributes};
            let attributes = get_window_attributes(server, *id).ok().and_then(|request| request.reply().ok());
            return self.is_covered || attributes.is_some_and(|attributes| attributes.map_state != MapState::VIEWABLE);
        }
        self.is_covered || window.is_minimized() == Some(true)
    }
}

//! Makes the surfaces of X11 and Wayland.

use super::surface::{create, presents};
use super::wayland::WaylandWindow;
use super::x11::{self, window::X11Window};
use crate::abi::{Allocator, Out};
use crate::error::{Error, Result};
use ash::vk;

pub unsafe fn create_xcb(
    _: vk::Instance,
    info: &vk::XcbSurfaceCreateInfoKHR,
    allocator: Allocator,
    out: Out<vk::SurfaceKHR>,
) -> Result {
    // SAFETY: the application keeps the connection open while the surface is used.
    create(unsafe { X11Window::new(info.connection, info.window) }, allocator, out)
}

pub unsafe fn create_xlib(
    _: vk::Instance,
    info: &vk::XlibSurfaceCreateInfoKHR,
    allocator: Allocator,
    out: Out<vk::SurfaceKHR>,
) -> Result {
    // SAFETY: the application keeps the display open while the surface is used.
    create(
        unsafe { x11::connection_of(info.dpy).and_then(|xcb| X11Window::new(xcb, info.window as u32)) },
        allocator,
        out,
    )
}

pub unsafe fn create_wayland(
    _: vk::Instance,
    info: &vk::WaylandSurfaceCreateInfoKHR,
    allocator: Allocator,
    out: Out<vk::SurfaceKHR>,
) -> Result {
    // SAFETY: the display and the `wl_surface` outlive this surface.
    create(unsafe { WaylandWindow::new(info.display, info.surface) }, allocator, out)
}

pub unsafe fn xcb_support(
    _: vk::PhysicalDevice,
    family: u32,
    connection: *mut vk::xcb_connection_t,
    visual: vk::xcb_visualid_t,
) -> bool {
    // SAFETY: `connection` is an open connection of xcb.
    presents(family) && unsafe { x11::supports_visual(connection, visual) }.map_err(Error::report).unwrap_or(false)
}

pub unsafe fn xlib_support(
    physical: vk::PhysicalDevice,
    family: u32,
    display: *mut vk::Display,
    visual: vk::VisualID,
) -> bool {
    // SAFETY: `display` is an open display of Xlib.
    let connection = unsafe { x11::connection_of(display) }.map_err(Error::report);
    // SAFETY: the connection of an open display is open.
    connection.is_ok_and(|connection| unsafe { xcb_support(physical, family, connection, visual) })
}

/// Every compositor has `wl_shm` with our two layouts of a pixel.
pub fn wayland_support(_: vk::PhysicalDevice, family: u32, _: *mut vk::wl_display) -> bool {
    presents(family) && wayland_sys::client::is_lib_available()
}

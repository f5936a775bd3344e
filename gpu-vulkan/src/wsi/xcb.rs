//! X11 windows, on the application's xcb connection. libxcb is loaded only when a surface is first used.
//!
//! Frames lie in memory that the server shares through MIT-SHM 1.2. Where it cannot, they are sent with `PutImage`.

use super::{Frame, FrameShape, Window};
use crate::error::{Error, Result};
use ash::vk;
use gpu_api::raw::Memory;
use gpu_core::memory::{OVERREAD_BYTES, Span};
use memmap2::{MmapOptions, MmapRaw};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::cookie::VoidCookie;
use x11rb::protocol::shm::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{ConnectionExt as _, CreateGCAux, ImageFormat, ImageOrder, Setup, VisualClass};
use x11rb::xcb_ffi::XCBConnection;

const PIXEL_BYTES: u32 = 4;
/// The header of a `PutImage` request, with the length field of big requests.
const PUT_IMAGE_HEADER_BYTES: usize = 28;

fn lost(cause: impl std::fmt::Display) -> Error {
    Error::new(vk::Result::ERROR_SURFACE_LOST_KHR, format!("the X11 surface is lost: {cause}"))
}

/// # Safety
/// `connection` is an xcb connection that outlives the result.
unsafe fn borrow(connection: *mut vk::xcb_connection_t) -> Result<XCBConnection> {
    x11rb::xcb_ffi::load_libxcb().map_err(lost)?;
    // SAFETY: the caller's promise; `false` leaves the connection to its owner.
    unsafe { XCBConnection::from_raw_xcb_connection(connection, false) }.map_err(lost)
}

fn is_bgra(setup: &Setup, id: u32) -> bool {
    let is_word = |depth| setup.pixmap_formats.iter().any(|f| f.depth == depth && f.bits_per_pixel == 32);
    let depths = setup.roots.iter().flat_map(|screen| &screen.allowed_depths).filter(|depth| is_word(depth.depth));
    setup.image_byte_order == ImageOrder::LSB_FIRST
        && depths.flat_map(|depth| &depth.visuals).any(|visual| {
            visual.visual_id == id
                && matches!(visual.class, VisualClass::TRUE_COLOR | VisualClass::DIRECT_COLOR)
                && [visual.red_mask, visual.green_mask, visual.blue_mask] == [0xff_0000, 0xff00, 0xff]
        })
}

/// Whether windows of this visual can be presented to.
///
/// # Safety
/// `connection` is an xcb connection.
pub unsafe fn supports_visual(connection: *mut vk::xcb_connection_t, visual: u32) -> Result<bool> {
    // SAFETY: the caller's promise.
    Ok(is_bgra(unsafe { borrow(connection) }?.setup(), visual))
}

#[derive(Clone)]
pub struct XcbWindow {
    connection: Arc<XCBConnection>,
    id: u32,
}

impl XcbWindow {
    /// # Safety
    /// `connection` is an xcb connection that outlives the window and its frames.
    pub unsafe fn new(connection: *mut vk::xcb_connection_t, id: u32) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self { connection: Arc::new(unsafe { borrow(connection) }?), id })
    }

    /// Memory that the server can read, unless it is remote, too old or out of memory.
    fn share(&self, len: usize) -> Option<Pixels> {
        let connection = &*self.connection;
        // A file descriptor crosses only a Unix socket, and libxcb gives up a connection on which one fails to arrive.
        UnixStream::from(connection.as_fd().try_clone_to_owned().ok()?).local_addr().ok()?;
        connection.extension_information(shm::X11_EXTENSION_NAME).ok()??;
        let version = connection.shm_query_version().ok()?.reply().ok()?;
        if (version.major_version, version.minor_version) < (1, 2) {
            return None;
        }
        let (segment, padded) = (connection.generate_id().ok()?, len + OVERREAD_BYTES);
        let file = connection.shm_create_segment(segment, padded as u32, true).ok()?.reply().ok()?.shm_fd;
        let pages = MmapOptions::new().len(padded).map_raw(&file);
        pages.inspect_err(|_| self.detach(segment)).ok().map(|pages| Pixels::Shared { segment, pages })
    }

    fn detach(&self, segment: u32) {
        let _ = self.connection.shm_detach(segment).map(VoidCookie::ignore_error);
    }
}

impl Window for XcbWindow {
    fn is_presentable(&self) -> Result<bool> {
        let attributes = self.connection.get_window_attributes(self.id).map_err(lost)?.reply().map_err(lost)?;
        Ok(is_bgra(self.connection.setup(), attributes.visual))
    }

    fn extent(&self) -> Result<vk::Extent2D> {
        let geometry = self.connection.get_geometry(self.id).map_err(lost)?.reply().map_err(lost)?;
        Ok(vk::Extent2D { width: geometry.width.into(), height: geometry.height.into() })
    }

    fn create_frame(&self, shape: FrameShape) -> Result<Box<dyn Frame>> {
        let connection = &*self.connection;
        let depth = connection.get_geometry(self.id).map_err(lost)?.reply().map_err(lost)?.depth;
        let context = connection.generate_id().map_err(lost)?;
        let len = shape.row_pitch_bytes as usize * shape.extent.height as usize;
        let pixels = match self.share(len) {
            Some(shared) => shared,
            None => Pixels::Private(Memory::new(len as u64)?),
        };
        let frame = Box::new(XcbFrame { window: self.clone(), context, depth, shape, pixels });
        let quiet = CreateGCAux::new().graphics_exposures(0);
        connection.create_gc(context, self.id, &quiet).map_err(lost)?.check().map_err(lost)?;
        Ok(frame)
    }
}

enum Pixels {
    Shared { segment: u32, pages: MmapRaw },
    Private(Memory),
}

struct XcbFrame {
    window: XcbWindow,
    context: u32,
    depth: u8,
    shape: FrameShape,
    pixels: Pixels,
}

impl Frame for XcbFrame {
    fn memory(&self) -> Span {
        match &self.pixels {
            // SAFETY: the mapping is writable, has the padding, and is no larger than the image's checked layout.
            Pixels::Shared { pages, .. } => unsafe { Span::from_raw(pages.as_mut_ptr(), pages.len() - OVERREAD_BYTES) },
            Pixels::Private(memory) => memory.span(),
        }
    }

    unsafe fn show(&self) -> Result<vk::Extent2D> {
        let Self { window: XcbWindow { ref connection, id }, context, depth, shape, .. } = *self;
        let (width, height) = (shape.extent.width as u16, shape.extent.height as u16);
        let (row_pixels, format) = ((shape.row_pitch_bytes / PIXEL_BYTES) as u16, ImageFormat::Z_PIXMAP);
        let requests: std::result::Result<Vec<_>, _> = match self.pixels {
            Pixels::Shared { segment, .. } => connection
                .shm_put_image(
                    id,
                    context,
                    row_pixels,
                    height,
                    0,
                    0,
                    width,
                    height,
                    0,
                    0,
                    depth,
                    format.into(),
                    false,
                    segment,
                    0,
                )
                .map(|request| vec![request]),
            Pixels::Private(ref memory) => {
                let pitch = shape.row_pitch_bytes as usize;
                let band_rows = ((connection.maximum_request_bytes() - PUT_IMAGE_HEADER_BYTES) / pitch).max(1);
                // SAFETY: the frame owns the memory, and the caller keeps writers away.
                let bands = unsafe { memory.span().bytes() }.chunks(band_rows * pitch).enumerate();
                // The padding of each row is sent too, and falls outside the window.
                let send = |(band, rows): (usize, &[u8])| {
                    let (top, height) = ((band * band_rows) as i16, (rows.len() / pitch) as u16);
                    connection.put_image(format, id, context, row_pixels, height, 0, top, 0, depth, rows)
                };
                bands.map(send).collect()
            }
        };
        // This round trip also tells that the server has read the pixels.
        let extent = self.window.extent();
        // Every request is checked, so that no error of ours reaches the application's event queue.
        let checks: Vec<_> = requests.map_err(lost)?.into_iter().map(VoidCookie::check).collect();
        checks.into_iter().try_for_each(|check| check.map_err(lost))?;
        extent
    }
}

impl Drop for XcbFrame {
    fn drop(&mut self) {
        if let Pixels::Shared { segment, .. } = self.pixels {
            self.window.detach(segment);
        }
        let _ = self.window.connection.free_gc(self.context).map(VoidCookie::ignore_error);
        let _ = self.window.connection.flush();
    }
}

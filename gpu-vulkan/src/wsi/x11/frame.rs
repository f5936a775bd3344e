//! Frames lie in memory that the server shares through MIT-SHM 1.2. Where it cannot, they are sent with `PutImage`.
//!
//! Showing one does not wait for the server. It is always sent whole, since a server forgets what was covered.

use super::X11Window;
use crate::error::Result;
use crate::wsi::{Frame, FrameShape, PIXEL_BYTES, Showing, lost};
use gpu_api::raw::Memory;
use gpu_core::memory::{OVERREAD_BYTES, Span};
use memmap2::{MmapOptions, MmapRaw};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::cookie::VoidCookie;
use x11rb::errors::ConnectionError;
use x11rb::protocol::shm::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{ConnectionExt as _, CreateGCAux, ImageFormat};
use x11rb::xcb_ffi::XCBConnection;

/// The header of a `PutImage` request, with the length field of big requests.
const PUT_IMAGE_HEADER_BYTES: usize = 28;
/// A band of rows this large stays in the cache on its way to the socket.
const BAND_BYTES: usize = 256 << 10;

enum Pixels {
    Shared { segment: u32, pages: MmapRaw },
    Private(Memory),
}

/// Memory that the server can read, unless it is remote, too old or out of memory.
fn share(connection: &XCBConnection, len: usize) -> Option<Pixels> {
    // A file descriptor crosses only a Unix socket, and libxcb gives up a connection on which one fails to arrive.
    UnixStream::from(connection.as_fd().try_clone_to_owned().ok()?).local_addr().ok()?;
    connection.extension_information(shm::X11_EXTENSION_NAME).ok()??;
    let version = connection.shm_query_version().ok()?.reply().ok()?;
    if (version.major_version, version.minor_version) < (1, 2) {
        return None;
    }
    let (segment, padded) = (connection.generate_id().ok()?, len + OVERREAD_BYTES);
    let file = connection.shm_create_segment(segment, padded.try_into().ok()?, true).ok()?.reply().ok()?.shm_fd;
    let pages = MmapOptions::new().len(padded).map_raw(&file);
    pages.inspect_err(|_| detach(connection, segment)).ok().map(|pages| Pixels::Shared { segment, pages })
}

fn detach(connection: &XCBConnection, segment: u32) {
    let _ = connection.shm_detach(segment).map(VoidCookie::ignore_error);
}

pub struct X11Frame {
    window: Arc<X11Window>,
    context: u32,
    depth: u8,
    shape: FrameShape,
    pixels: Pixels,
}

impl X11Frame {
    pub fn new(window: Arc<X11Window>, shape: FrameShape) -> Result<Self> {
        let connection = &window.connection;
        let (depth, context) = (window.geometry()?.depth, connection.generate_id().map_err(lost)?);
        let pixels = match share(connection, shape.size_bytes) {
            Some(shared) => shared,
            None => Pixels::Private(Memory::with_headroom(shape.size_bytes as u64)?),
        };
        let frame = Self { window: window.clone(), context, depth, shape, pixels };
        let quiet = CreateGCAux::new().graphics_exposures(0);
        connection.create_gc(context, window.id, &quiet).map_err(lost)?.check().map_err(lost)?;
        Ok(frame)
    }

    fn put_shared(&self, segment: u32) -> std::result::Result<(), ConnectionError> {
        let (width, height) = (self.shape.extent.width as u16, self.shape.extent.height as u16);
        let request = shm::PutImageRequest {
            drawable: self.window.id,
            gc: self.context,
            total_width: (self.shape.row_pitch_bytes / PIXEL_BYTES) as u16,
            total_height: height,
            src_width: width,
            src_height: height,
            depth: self.depth,
            format: ImageFormat::Z_PIXMAP.into(),
            shmseg: segment,
            ..Default::default()
        };
        self.window.connection.send_trait_request_without_reply(request).map(VoidCookie::ignore_error)
    }

    /// Sends bands of rows, without the padding between the rows.
    fn put_private(&self, pixels: &[u8]) -> std::result::Result<(), ConnectionError> {
        let (X11Window { connection, id }, FrameShape { extent, row_pitch_bytes, .. }) = (&*self.window, self.shape);
        let (row_bytes, pitch) = ((extent.width * PIXEL_BYTES) as usize, row_pitch_bytes as usize);
        let band_bytes = BAND_BYTES.min(connection.maximum_request_bytes() - PUT_IMAGE_HEADER_BYTES);
        let (band_rows, mut band) = ((band_bytes / row_bytes).max(1), Vec::with_capacity(band_bytes));
        for (index, rows) in pixels[..pitch * extent.height as usize].chunks(band_rows * pitch).enumerate() {
            band.clear();
            rows.chunks(pitch).for_each(|row| band.extend_from_slice(&row[..row_bytes]));
            let (top, width, height) = ((index * band_rows) as i16, extent.width as u16, (rows.len() / pitch) as u16);
            let format = ImageFormat::Z_PIXMAP;
            connection
                .put_image(format, *id, self.context, width, height, 0, top, 0, self.depth, &band)?
                .ignore_error();
        }
        Ok(())
    }
}

impl Frame for X11Frame {
    fn memory(&self) -> Span {
        match &self.pixels {
            // SAFETY: the mapping is writable, has the padding, and is no larger than the image's checked layout.
            Pixels::Shared { pages, .. } => unsafe { Span::from_raw(pages.as_mut_ptr(), self.shape.size_bytes) },
            Pixels::Private(memory) => memory.span(),
        }
    }

    unsafe fn show(&self, _: &Showing) -> Result {
        // The requests fail only on a destroyed window, which the next acquire finds.
        let sent = match &self.pixels {
            Pixels::Shared { segment, .. } => self.put_shared(*segment),
            // SAFETY: the frame owns the memory, and the caller keeps writers away.
            Pixels::Private(memory) => self.put_private(unsafe { memory.span().bytes() }),
        };
        sent.and_then(|()| self.window.connection.flush()).map_err(lost)
    }
}

impl Drop for X11Frame {
    fn drop(&mut self) {
        let connection = &self.window.connection;
        if let Pixels::Shared { segment, .. } = self.pixels {
            detach(connection, segment);
        }
        let _ = connection.free_gc(self.context).map(VoidCookie::ignore_error);
        let _ = connection.flush();
    }
}

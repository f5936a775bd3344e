//! Frames reach the server in memory that it shares through MIT-SHM 1.2. Where it cannot, they are sent with `PutImage`.
//!
//! An image is drawn straight into the shared memory, unless the window's pixels differ from ours and it has to be
//! converted. Showing one does not wait for the server. It is always sent whole, since a server forgets what was covered.

use super::visual::{Converter, PixelLayout};
use super::window::X11Window;
use crate::error::Result;
use crate::wsi::pages::shared_pages;
use crate::wsi::{Frame, FrameShape, PIXEL_BYTES, Showing, lost};
use gpu_core::memory::Backing;
use gpu_runtime::Memory;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::cookie::VoidCookie;
use x11rb::errors::ConnectionError;
use x11rb::protocol::shm::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{ConnectionExt as _, CreateGCAux, ImageFormat, PutImageRequest};
use x11rb::xcb_ffi::XCBConnection;

/// The header of a `PutImage` request, with the length field of big requests.
const PUT_IMAGE_HEADER_BYTES: usize = 28;
/// A band of rows this large stays in the cache on its way to the socket.
const BAND_BYTES: usize = 256 << 10;

/// Memory that the server can read.
struct Segment {
    id: u32,
    pages: Backing,
}

impl Segment {
    /// None if the server is remote, too old or out of memory.
    fn new(connection: &XCBConnection, len: usize) -> Option<Self> {
        // A file descriptor crosses only a Unix socket, and libxcb gives up a connection on which it cannot send one.
        UnixStream::from(connection.as_fd().try_clone_to_owned().ok()?).local_addr().ok()?;
        connection.extension_information(shm::X11_EXTENSION_NAME).ok()??;
        let version = connection.shm_query_version().ok()?.reply().ok()?;
        if (version.major_version, version.minor_version) < (1, 2) {
            return None;
        }
        let id = connection.generate_id().ok()?;
        let (file, pages) = shared_pages(len).ok()?;
        // A relay may drop descriptors. The server answers a lost one with an error, where libxcb would wait for ever.
        connection.shm_attach_fd(id, file, true).ok()?.check().ok()?;
        Some(Self { id, pages })
    }
}

enum Pixels {
    /// The server reads the image itself.
    Shared(Segment),
    /// The server reads a converted copy.
    Converted(Backing, Segment),
    /// The image goes through the socket.
    Private(Backing),
}

impl Pixels {
    fn segment(&self) -> Option<&Segment> {
        match self {
            Self::Shared(segment) | Self::Converted(_, segment) => Some(segment),
            Self::Private(_) => None,
        }
    }
}

pub struct X11Frame {
    window: Arc<X11Window>,
    context: u32,
    layout: PixelLayout,
    converter: Option<Box<Converter>>,
    shape: FrameShape,
    pixels: Pixels,
}

impl X11Frame {
    pub fn new(window: Arc<X11Window>, shape: FrameShape) -> Result<Self> {
        let connection = &window.connection;
        let layout = window.layout()?.ok_or_else(|| lost("its window's pixel format is not supported"))?;
        let converter = layout.converter();
        let context = connection.generate_id().map_err(lost)?;
        let pixels = if converter.is_some() {
            let memory = Memory::with_headroom(shape.size_bytes as u64)?.into();
            let converted_bytes = layout.row_pitch_bytes(shape.extent.width) * shape.extent.height as usize;
            match Segment::new(connection, converted_bytes) {
                Some(segment) => Pixels::Converted(memory, segment),
                None => Pixels::Private(memory),
            }
        } else {
            match Segment::new(connection, shape.size_bytes) {
                Some(segment) => Pixels::Shared(segment),
                None => Pixels::Private(Memory::with_headroom(shape.size_bytes as u64)?.into()),
            }
        };
        let frame = Self { window: window.clone(), context, layout, converter, shape, pixels };
        let quiet = CreateGCAux::new().graphics_exposures(0);
        connection.create_gc(context, window.id, &quiet).map_err(lost)?.check().map_err(lost)?;
        Ok(frame)
    }

    /// Fills `to` with the first rows of `from`, as the server lays them out.
    fn pack(&self, from: &[u8], to: &mut [u8]) {
        let width = self.shape.extent.width;
        let row_bytes = (width * PIXEL_BYTES) as usize;
        let rows = from.chunks(self.shape.row_pitch_bytes as usize);
        for (row, place) in rows.zip(to.chunks_mut(self.layout.row_pitch_bytes(width))) {
            match &self.converter {
                Some(converter) => converter.convert_row(&row[..row_bytes], place),
                None => place[..row_bytes].copy_from_slice(&row[..row_bytes]),
            }
        }
    }

    /// `total_width` is the pixels of a row in the segment.
    fn put_shared(&self, segment: &Segment, total_width: u32) -> std::result::Result<(), ConnectionError> {
        let (width, height) = (self.shape.extent.width as u16, self.shape.extent.height as u16);
        let request = shm::PutImageRequest {
            drawable: self.window.id,
            gc: self.context,
            total_width: total_width as u16,
            total_height: height,
            src_width: width,
            src_height: height,
            depth: self.layout.depth,
            format: ImageFormat::Z_PIXMAP.into(),
            shmseg: segment.id,
            ..Default::default()
        };
        self.window.connection.send_trait_request_without_reply(request).map(VoidCookie::ignore_error)
    }

    /// Sends bands of rows.
    fn put_private(&self, pixels: &[u8]) -> std::result::Result<(), ConnectionError> {
        let X11Window { connection, id } = &*self.window;
        let FrameShape { extent, row_pitch_bytes, .. } = self.shape;
        let sent_pitch = self.layout.row_pitch_bytes(extent.width);
        let band_bytes = BAND_BYTES.min(connection.maximum_request_bytes() - PUT_IMAGE_HEADER_BYTES);
        let band_rows = (band_bytes / sent_pitch).max(1);
        let mut band = vec![0; band_rows * sent_pitch];
        for top in (0..extent.height as usize).step_by(band_rows) {
            let height = band_rows.min(extent.height as usize - top);
            let band = &mut band[..height * sent_pitch];
            self.pack(&pixels[top * row_pitch_bytes as usize..], band);
            let request = PutImageRequest {
                format: ImageFormat::Z_PIXMAP,
                drawable: *id,
                gc: self.context,
                width: extent.width as u16,
                height: height as u16,
                dst_y: top as i16,
                depth: self.layout.depth,
                data: (&*band).into(),
                ..Default::default()
            };
            connection.send_trait_request_without_reply(request)?.ignore_error();
        }
        Ok(())
    }
}

impl Frame for X11Frame {
    fn memory(&self) -> Backing {
        match &self.pixels {
            Pixels::Shared(segment) => segment.pages.clone(),
            Pixels::Converted(memory, _) | Pixels::Private(memory) => memory.clone(),
        }
    }

    unsafe fn show(&self, _: &Showing) -> Result {
        // SAFETY: the frame owns the memory, and the caller keeps writers away.
        let image = unsafe { self.memory().span.bytes() };
        // The requests fail only on a destroyed window, which the next acquire finds.
        let sent = match &self.pixels {
            Pixels::Shared(segment) => self.put_shared(segment, self.shape.row_pitch_bytes / PIXEL_BYTES),
            Pixels::Converted(_, segment) => {
                // SAFETY: only this method writes the copy, and the presents of one image never overlap.
                self.pack(image, unsafe { segment.pages.span.bytes_mut() });
                self.put_shared(segment, self.shape.extent.width)
            }
            Pixels::Private(_) => self.put_private(image),
        };
        sent.and_then(|()| self.window.connection.flush()).map_err(lost)
    }
}

impl Drop for X11Frame {
    fn drop(&mut self) {
        let connection = &self.window.connection;
        if let Some(segment) = self.pixels.segment() {
            let _ = connection.shm_detach(segment.id).map(VoidCookie::ignore_error);
        }
        let _ = connection.free_gc(self.context).map(VoidCookie::ignore_error);
        let _ = connection.flush();
    }
}

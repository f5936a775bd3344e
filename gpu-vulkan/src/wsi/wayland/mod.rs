//! Wayland surfaces. Frames are `wl_shm` buffers, and frame callbacks set the pace.
//!
//! A commit also applies what the application has asked of the surface, such as a new scale or size. It must therefore
//! be sent within the present, in order with the application's own requests.

mod events;

use super::pages::shared_pages;
use super::{Abilities, Frame, FrameShape, Showing, Window, lost};
use crate::error::Result;
use ash::vk;
use events::{EventQueue, Expectation};
use gpu_core::memory::{Backing, OVERREAD_BYTES};
use std::os::fd::AsFd;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use wayland_client::backend::ObjectId;
use wayland_client::protocol::wl_shm::{self, WlShm};
use wayland_client::protocol::wl_shm_pool::{self, WlShmPool};
use wayland_client::protocol::wl_surface::{self, WlSurface};
use wayland_client::protocol::{wl_buffer::WlBuffer, wl_callback::WlCallback};
use wayland_client::{Proxy, WEnum};

/// A hidden window gets no frame callback. After this long its application goes on without.
const HIDDEN_PERIOD: Duration = Duration::from_millis(100);

pub struct WaylandWindow {
    surface: WlSurface,
    /// Bound for the first frame, as a surface is often made only to be asked about.
    shm: OnceLock<WlShm>,
    /// The compositor's call for the next frame.
    turn: Arc<Expectation>,
    queue: EventQueue,
}

impl WaylandWindow {
    /// # Safety
    /// `surface` belongs to `display`, and both outlive the window and its frames.
    pub unsafe fn new(display: *mut vk::wl_display, surface: *mut vk::wl_surface) -> Result<Self> {
        // SAFETY: `display` and `surface` are live objects of libwayland, and outlive the window.
        let (queue, id) =
            unsafe { (EventQueue::new(display)?, ObjectId::from_ptr(WlSurface::interface(), surface.cast())) };
        let surface = id.and_then(|id| WlSurface::from_id(&queue.connection, id)).map_err(lost)?;
        Ok(Self { surface, shm: OnceLock::new(), turn: Expectation::none(), queue })
    }

    fn shm(&self) -> Result<&WlShm> {
        match self.shm.get() {
            Some(shm) => Ok(shm),
            None => self.queue.bind_shm().map(|shm| self.shm.get_or_init(|| shm)),
        }
    }

    /// Waits until the compositor has used the last paced frame, and asks to be told of the next.
    fn take_turn(&self) -> Result {
        if self.listen(Instant::now() + HIDDEN_PERIOD, &|| !self.turn.is_pending())? {
            self.turn.begin();
            let request = wl_surface::Request::Frame {};
            self.surface.send_constructor::<WlCallback>(request, self.turn.clone()).map_err(lost)?;
        }
        Ok(())
    }
}

impl Window for WaylandWindow {
    fn abilities(&self) -> Result<Option<Abilities>> {
        let composite_alpha = vk::CompositeAlphaFlagsKHR::OPAQUE | vk::CompositeAlphaFlagsKHR::PRE_MULTIPLIED;
        // A compositor keeps the buffer that it last drew and the one that was last committed.
        Ok(Some(Abilities { min_image_count: 3, composite_alpha, shows_within_present: true }))
    }

    fn create_frame(self: Arc<Self>, shape: FrameShape) -> Result<Box<dyn Frame>> {
        let refused = |_| gpu_core::Error::OutOfMemory(shape.size_bytes as u64);
        let size = i32::try_from(shape.size_bytes + OVERREAD_BYTES).map_err(std::io::Error::other).map_err(refused)?;
        let (file, pages) = shared_pages(shape.size_bytes).map_err(refused)?;
        let request = wl_shm::Request::CreatePool { fd: file.as_fd(), size };
        let pool: WlShmPool = self.shm()?.send_constructor(request, Expectation::none()).map_err(lost)?;
        let request = wl_shm_pool::Request::CreateBuffer {
            offset: 0,
            width: shape.extent.width as i32,
            height: shape.extent.height as i32,
            stride: shape.row_pitch_bytes as i32,
            format: WEnum::Value(if shape.has_alpha { wl_shm::Format::Argb8888 } else { wl_shm::Format::Xrgb8888 }),
        };
        let release = Expectation::none();
        let buffer = pool.send_constructor(request, release.clone());
        pool.destroy();
        Ok(Box::new(WaylandFrame { buffer: buffer.map_err(lost)?, release, pages, window: self }))
    }

    fn listen(&self, deadline: Instant, is_done: &dyn Fn() -> bool) -> Result<bool> {
        self.queue.listen(Some(deadline), is_done)
    }
}

struct WaylandFrame {
    buffer: WlBuffer,
    release: Arc<Expectation>,
    pages: Backing,
    window: Arc<WaylandWindow>,
}

impl Frame for WaylandFrame {
    fn memory(&self) -> Backing {
        self.pages.clone()
    }

    unsafe fn show(&self, showing: &Showing) -> Result {
        let surface = &self.window.surface;
        if showing.is_paced {
            self.window.take_turn()?;
        }
        self.release.begin();
        surface.attach(Some(&self.buffer), 0, 0);
        if showing.damage.is_empty() || surface.version() < wl_surface::REQ_DAMAGE_BUFFER_SINCE {
            surface.damage(0, 0, i32::MAX, i32::MAX);
        } else {
            for vk::RectLayerKHR { offset, extent, .. } in &showing.damage {
                surface.damage_buffer(offset.x, offset.y, extent.width as i32, extent.height as i32);
            }
        }
        surface.commit();
        self.window.queue.flush()
    }

    fn is_held(&self) -> bool {
        self.release.is_pending()
    }
}

impl Drop for WaylandFrame {
    fn drop(&mut self) {
        self.buffer.destroy();
        let _ = self.window.queue.flush();
    }
}

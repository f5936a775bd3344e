//! Our own event queue on the application's `wl_display`, and the few events that we listen for.

use crate::error::Result;
use crate::wsi::lost;
use ash::vk;
use rustix::event::{PollFd, PollFlags, poll};
use std::io::ErrorKind;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, OnceLock};
use std::time::Instant;
use wayland_client::backend::protocol::{Argument, Message};
use wayland_client::backend::{Backend, ObjectData, ObjectId, WaylandError};
use wayland_client::protocol::wl_callback::WlCallback;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::{wl_display, wl_shm::WlShm};
use wayland_client::{Connection, Proxy};

/// The wait for an object's next event, whichever that is.
#[derive(Default)]
pub struct Expectation(AtomicBool);

impl Expectation {
    /// For an object whose events do not matter.
    pub fn none() -> Arc<Self> {
        Arc::default()
    }

    pub fn begin(&self) {
        self.0.store(true, Release);
    }

    pub fn is_pending(&self) -> bool {
        self.0.load(Acquire)
    }
}

impl ObjectData for Expectation {
    fn event(self: Arc<Self>, _: &Backend, _: Message<ObjectId, OwnedFd>) -> Option<Arc<dyn ObjectData>> {
        self.0.store(false, Release);
        None
    }

    fn destroyed(&self, _: ObjectId) {}
}

/// The name that the registry gives to `wl_shm`.
#[derive(Default)]
struct ShmName(OnceLock<u32>);

impl ObjectData for ShmName {
    fn event(self: Arc<Self>, _: &Backend, message: Message<ObjectId, OwnedFd>) -> Option<Arc<dyn ObjectData>> {
        if let [Argument::Uint(name), Argument::Str(Some(interface)), _version] = &message.args[..]
            && interface.to_bytes() == WlShm::interface().name.as_bytes()
        {
            let _ = self.0.set(*name);
        }
        None
    }

    fn destroyed(&self, _: ObjectId) {}
}

/// Whether a call went through, rather than finding the socket not ready.
fn went_through<T>(result: std::result::Result<T, WaylandError>) -> Result<bool> {
    match result {
        Err(WaylandError::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(false),
        result => result.map(|_| true).map_err(lost),
    }
}

/// Sleeps until `socket` is ready, the deadline passes or a signal arrives, and says whether it is ready.
fn wait_for(socket: BorrowedFd, flags: PollFlags, deadline: Option<Instant>) -> Result<bool> {
    let timeout = deadline.and_then(|deadline| deadline.saturating_duration_since(Instant::now()).try_into().ok());
    match poll(&mut [PollFd::new(&socket, flags)], timeout.as_ref()) {
        Err(rustix::io::Errno::INTR) => Ok(false),
        result => Ok(result.map_err(lost)? > 0),
    }
}

pub struct EventQueue {
    pub connection: Connection,
}

impl EventQueue {
    /// # Safety
    /// `display` is a connected `wl_display` that outlives the queue.
    pub unsafe fn new(display: *mut vk::wl_display) -> Result<Self> {
        if !wayland_sys::client::is_lib_available() {
            return Err(lost("libwayland-client.so.0 cannot be loaded"));
        }
        // SAFETY: `display` is a connection of libwayland that outlives the queue.
        Ok(Self { connection: Connection::from_backend(unsafe { Backend::from_foreign_display(display.cast()) }) })
    }

    /// Sends all requests.
    pub fn flush(&self) -> Result {
        while !went_through(self.connection.flush())? {
            wait_for(self.connection.backend().poll_fd(), PollFlags::OUT, None)?;
        }
        Ok(())
    }

    /// Handles events until `is_done`, and says whether that came before the deadline.
    pub fn listen(&self, deadline: Option<Instant>, is_done: &dyn Fn() -> bool) -> Result<bool> {
        let mut expired = false;
        loop {
            self.connection.backend().dispatch_inner_queue().map_err(lost)?;
            if is_done() || expired {
                return Ok(is_done());
            }
            self.flush()?;
            // By this handshake the application's threads and ours share the socket, and each gets its own events.
            let Some(turn) = self.connection.prepare_read() else { continue };
            if wait_for(turn.connection_fd(), PollFlags::IN, deadline)? {
                went_through(turn.read())?;
            }
            expired = deadline.is_some_and(|deadline| deadline <= Instant::now());
        }
    }

    /// Finds the compositor's `wl_shm`, which takes a round trip.
    pub fn bind_shm(&self) -> Result<WlShm> {
        let (display, name, answer) = (self.connection.display(), Arc::<ShmName>::default(), Expectation::none());
        let registry: WlRegistry =
            display.send_constructor(wl_display::Request::GetRegistry {}, name.clone()).map_err(lost)?;
        answer.begin();
        display.send_constructor::<WlCallback>(wl_display::Request::Sync {}, answer.clone()).map_err(lost)?;
        self.listen(None, &|| !answer.is_pending())?;
        let name = *name.0.get().ok_or_else(|| lost("the compositor has no wl_shm"))?;
        let bind = wl_registry::Request::Bind { name, id: (WlShm::interface(), 1) };
        registry.send_constructor(bind, Expectation::none()).map_err(lost)
    }
}

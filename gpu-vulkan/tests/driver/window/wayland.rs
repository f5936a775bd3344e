//! Surfaces of a Wayland compositor.

use super::chain::*;
use super::servers::{Server, Weston, eventually};
use crate::gpu::Gpu;
use ash::{khr, vk};
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::{wl_compositor::WlCompositor, wl_registry::WlRegistry, wl_surface::WlSurface};
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};
use wayland_protocols::xdg::shell::client::xdg_surface::{self, XdgSurface};
use wayland_protocols::xdg::shell::client::{xdg_toplevel::XdgToplevel, xdg_wm_base::XdgWmBase};

struct Events;

delegate_noop!(Events: WlCompositor);
delegate_noop!(Events: ignore WlSurface);
delegate_noop!(Events: ignore XdgWmBase);
delegate_noop!(Events: ignore XdgToplevel);

impl Dispatch<WlRegistry, GlobalListContents> for Events {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: <WlRegistry as Proxy>::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

impl Dispatch<XdgSurface, ()> for Events {
    fn event(_: &mut Self, of: &XdgSurface, event: xdg_surface::Event, _: &(), _: &Connection, _: &QueueHandle<Self>) {
        if let xdg_surface::Event::Configure { serial } = event {
            of.ack_configure(serial);
        }
    }
}

/// An application with one window.
struct Client {
    connection: Connection,
    queue: EventQueue<Events>,
    surface: WlSurface,
}

impl Client {
    /// A surface that is not `visible` has no role, so the compositor never draws it.
    fn new(server: &Weston, visible: bool) -> Self {
        let connection = Connection::from_socket(server.connect()).unwrap();
        let (globals, mut queue) = registry_queue_init::<Events>(&connection).unwrap();
        let handle = queue.handle();
        let surface = globals.bind::<WlCompositor, _, _>(&handle, 4..=4, ()).unwrap().create_surface(&handle, ());
        if visible {
            let shell: XdgWmBase = globals.bind(&handle, 1..=1, ()).unwrap();
            shell.get_xdg_surface(&surface, &handle, ()).get_toplevel(&handle, ());
            surface.commit();
        }
        // The shell configures a window once it is idle, which may be after the first answer.
        (0..2).for_each(|_| _ = queue.roundtrip(&mut Events).unwrap());
        Self { connection, queue, surface }
    }

    fn surface<'a>(&self, gpu: &'a Gpu) -> Surface<'a> {
        let info = vk::WaylandSurfaceCreateInfoKHR::default().display(self.connection.backend().display_ptr().cast());
        let maker = khr::wayland_surface::Instance::new(&gpu.entry, &gpu.instance);
        Surface::new(gpu, unsafe {
            maker.create_wayland_surface(&info.surface(self.surface.id().as_ptr().cast()), None)
        })
    }
}

#[test]
#[ignore = "needs weston"]
fn a_window_takes_the_size_of_its_swapchain_in_every_mode() {
    let (server, gpu) = (Weston::start(), Gpu::new());
    let mut client = Client::new(&server, true);
    let surface = client.surface(&gpu);
    let mut chain = surface.chain(surface.info(8, 8));
    use vk::PresentModeKHR as Mode;
    for (mode, width) in [(Mode::FIFO, 512), (Mode::MAILBOX, 101), (Mode::IMMEDIATE, 300)] {
        chain = surface.chain(surface.info(width, 40).present_mode(mode).old_swapchain(chain.vk));
        // More frames than images, so that the compositor has to give some back.
        (0..8).for_each(|_| assert_eq!(chain.show(VIOLET), Ok(false)));
        assert_eq!(chain.show(ORANGE), Ok(false));
        eventually("the last frame appears", || (server.count(ORANGE) == width as usize * 40).then_some(()));
    }
    client.queue.roundtrip(&mut Events).expect("no protocol error");
}

#[test]
#[ignore = "needs weston"]
fn the_first_frame_is_whole_and_later_damage_appears() {
    let (server, gpu) = (Weston::start(), Gpu::new());
    let client = Client::new(&server, true);
    let surface = client.surface(&gpu);
    let chain = surface.chain(surface.info(64, 64));
    let rectangles = [vk::RectLayerKHR::default().extent(vk::Extent2D { width: 10, height: 5 })];
    let regions = [vk::PresentRegionKHR::default().rectangles(&rectangles)];
    for (color, least) in [(ORANGE, 64 * 64), (VIOLET, 10 * 5)] {
        let (index, _) = chain.acquire(FOR_EVER).unwrap();
        chain.paint(index, color);
        let mut damage = vk::PresentRegionsKHR::default().regions(&regions);
        chain.present(index, vk::PresentInfoKHR::default().push_next(&mut damage)).unwrap();
        eventually("the damage appears", || (server.count(color) >= least).then_some(()));
    }
}

#[test]
#[ignore = "needs weston"]
fn fifo_goes_on_while_hidden_and_ends_with_the_compositor() {
    let (server, gpu) = (Weston::start(), Gpu::new());
    let client = Client::new(&server, false);
    let surface = client.surface(&gpu);
    let chain = surface.chain(surface.info(64, 64));
    (0..6).for_each(|_| assert_eq!(chain.show(ORANGE), Ok(false)));
    drop(server);
    assert_eq!(chain.show(ORANGE), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
}

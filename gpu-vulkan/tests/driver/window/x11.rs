//! Windows of an X server, through xcb and Xlib.

use super::chain::*;
use super::servers::{Server, Xvfb, eventually};
use crate::gpu::Gpu;
use ash::{khr, vk};
use std::ffi::{c_char, c_int};
use std::time::{Duration, Instant};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConfigureWindowAux, ConnectionExt, ImageFormat, WindowClass};

/// Rows of this width are padded, and without shared memory so many take two requests.
const WIDTH: u32 = 512;
const HEIGHT: u32 = 200;
const AREA: usize = (WIDTH * HEIGHT) as usize;

fn open_window(server: &Xvfb) -> u32 {
    let (connection, class) = (&server.connection, WindowClass::INPUT_OUTPUT);
    let (window, width, height) = (connection.generate_id().unwrap(), WIDTH as u16, HEIGHT as u16);
    connection.create_window(0, window, server.root(), 0, 0, width, height, 0, class, 0, &Default::default()).unwrap();
    connection.map_window(window).unwrap().check().unwrap();
    window
}

fn xcb_surface<'a>(gpu: &'a Gpu, server: &Xvfb, window: u32) -> Surface<'a> {
    let info = vk::XcbSurfaceCreateInfoKHR::default().connection(server.connection.get_raw_xcb_connection());
    let maker = khr::xcb_surface::Instance::new(&gpu.entry, &gpu.instance);
    Surface::new(gpu, unsafe { maker.create_xcb_surface(&info.window(window), None) })
}

fn show_resize_and_destroy(server: &Xvfb, surface: &Surface, window: u32) {
    let old = surface.chain(surface.info(WIDTH, HEIGHT));
    for color in [ORANGE, VIOLET, ORANGE] {
        assert_eq!(old.show(color), Ok(false));
        eventually("the frame appears", || (server.count(color) == AREA).then_some(()));
    }

    let wider = ConfigureWindowAux::new().width(WIDTH + 1);
    server.connection.configure_window(window, &wider).unwrap().check().unwrap();
    assert_eq!(old.acquire(FOR_EVER), Err(vk::Result::ERROR_OUT_OF_DATE_KHR));
    assert_eq!(surface.capabilities().unwrap().current_extent.width, WIDTH + 1);

    let stubborn = surface.chain(surface.info(WIDTH, HEIGHT).old_swapchain(old.vk));
    assert_eq!(stubborn.show(VIOLET), Ok(true));
    eventually("the narrow frame appears", || (server.count(VIOLET) == AREA).then_some(()));

    let new = surface.chain(surface.info(WIDTH + 1, HEIGHT).old_swapchain(stubborn.vk));
    assert_eq!(new.show(ORANGE), Ok(false));
    eventually("the wide frame appears", || (server.count(ORANGE) == AREA + HEIGHT as usize).then_some(()));

    let (index, _) = new.acquire(FOR_EVER).unwrap();
    server.connection.destroy_window(window).unwrap().check().unwrap();
    new.present(index, Default::default()).unwrap();
    assert_eq!(new.acquire(FOR_EVER), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
    assert_eq!(surface.capabilities().err(), Some(vk::Result::ERROR_SURFACE_LOST_KHR));
}

fn through_xcb(server: Xvfb) {
    let gpu = Gpu::new();
    let window = open_window(&server);
    show_resize_and_destroy(&server, &xcb_surface(&gpu, &server, window), window);
    server.connection.get_input_focus().unwrap().reply().unwrap();
    assert!(server.connection.poll_for_raw_event().unwrap().is_none(), "the application got an event or an error");
}

#[test]
#[ignore = "needs xvfb"]
fn xcb_with_shared_memory() {
    through_xcb(Xvfb::start(&[]));
}

#[test]
#[ignore = "needs xvfb"]
fn xcb_without_shared_memory_or_randr() {
    through_xcb(Xvfb::start(&["-extension", "MIT-SHM", "-extension", "RANDR"]));
}

#[test]
#[ignore = "needs xvfb"]
fn xcb_through_a_relay_that_drops_file_descriptors() {
    through_xcb(Xvfb::start(&[]).behind_relay());
}

#[test]
#[ignore = "needs xvfb"]
fn screens_of_other_depths_get_the_nearest_colour() {
    // Rows of an odd width are padded at 16 bits.
    const NARROW: u16 = WIDTH as u16 - 1;
    let deep = (1023u32 << 20 | 409 << 10).to_le_bytes();
    let high = (31u16 << 11 | 25 << 5).to_le_bytes();
    let gpu = Gpu::new();
    for (depth, orange) in [(30, &deep[..]), (16, &high[..])] {
        for options in [&[][..], &["-extension", "MIT-SHM"]] {
            let server = Xvfb::with_depth(depth, options);
            let window = open_window(&server);
            server.connection.configure_window(window, &ConfigureWindowAux::new().width(u32::from(NARROW))).unwrap();
            let surface = xcb_surface(&gpu, &server, window);
            let chain = surface.chain(surface.info(NARROW.into(), HEIGHT));
            assert_eq!(chain.show(ORANGE), Ok(false));
            let image = server.connection.get_image(ImageFormat::Z_PIXMAP, window, 0, 0, NARROW, HEIGHT as u16, !0);
            let bytes = image.unwrap().reply().unwrap().data;
            let expected = orange.repeat(NARROW.into());
            let mut rows = bytes.chunks(bytes.len() / HEIGHT as usize);
            assert!(rows.all(|row| row.starts_with(&expected)), "depth {depth}, {options:?}");
        }
    }
}

#[test]
#[ignore = "needs xvfb and libx11-xcb1"]
fn xlib() {
    let (server, gpu) = (Xvfb::start(&[]), Gpu::new());
    let (window, maker) = (open_window(&server), khr::xlib_surface::Instance::new(&gpu.entry, &gpu.instance));
    unsafe {
        let xlib = libloading::Library::new("libX11.so.6").unwrap();
        xlib.get::<extern "C" fn() -> c_int>(b"XInitThreads").unwrap()();
        let open = xlib.get::<extern "C" fn(*const c_char) -> *mut vk::Display>(b"XOpenDisplay").unwrap();
        let (display, visual) = (open(server.display.as_ptr()), server.connection.setup().roots[0].root_visual);
        assert!(maker.get_physical_device_xlib_presentation_support(gpu.physical, 0, display, visual));
        let info = vk::XlibSurfaceCreateInfoKHR::default().dpy(display).window(window.into());
        show_resize_and_destroy(&server, &Surface::new(&gpu, maker.create_xlib_surface(&info, None)), window);
        // Xlib would end the process here if an error of the driver's reached it.
        xlib.get::<extern "C" fn(*mut vk::Display) -> c_int>(b"XCloseDisplay").unwrap()(display);
    }
}

#[test]
#[ignore = "needs xvfb"]
fn fifo_never_outruns_the_display() {
    let (server, gpu) = (Xvfb::start(&[]), Gpu::new());
    let surface = xcb_surface(&gpu, &server, open_window(&server));
    let (start, chain) = (Instant::now(), surface.chain(surface.info(WIDTH, HEIGHT)));
    (0..13).for_each(|_| assert_eq!(chain.show(ORANGE), Ok(false)));
    // A busy machine can only make this longer.
    assert!(start.elapsed() >= Duration::from_millis(12 * 16));
}

#[test]
#[ignore = "needs xvfb"]
fn the_other_modes_have_an_image_ready_at_once() {
    let (server, gpu) = (Xvfb::start(&[]), Gpu::new());
    let surface = xcb_surface(&gpu, &server, open_window(&server));
    for mode in [vk::PresentModeKHR::MAILBOX, vk::PresentModeKHR::IMMEDIATE] {
        let chain = surface.chain(surface.info(WIDTH, HEIGHT).present_mode(mode));
        (0..4).for_each(|_| assert_eq!(chain.show(ORANGE), Ok(false)));
        assert_eq!(chain.acquire(0), Ok((0, false)));
    }
}

//! Presentation to the windows of Windows, read back from the screen.

use super::chain::*;
use crate::gpu::*;
use ash::{khr, vk};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};
use windows_sys::Win32::Foundation::HWND;
use windows_sys::Win32::Graphics::Gdi::{GetDC, GetPixel, ReleaseDC};
use windows_sys::Win32::UI::WindowsAndMessaging::*;

/// A window with no frame, above all others, whose corner is at `place` on the screen.
fn open((x, y): (i32, i32), width: i32, height: i32) -> HWND {
    let (class, style) = (c"STATIC".as_ptr().cast(), WS_POPUP | WS_VISIBLE);
    let none = null_mut();
    let window =
        unsafe { CreateWindowExA(WS_EX_TOPMOST, class, null(), style, x, y, width, height, none, none, none, null()) };
    assert!(!window.is_null(), "no window: {}", std::io::Error::last_os_error());
    take_messages();
    window
}

fn take_messages() {
    let mut message = MSG::default();
    while unsafe { PeekMessageA(&mut message, null_mut(), 0, 0, PM_REMOVE) } != 0 {
        unsafe { DispatchMessageA(&message) };
    }
}

fn surface(gpu: &Gpu, window: HWND) -> Surface<'_> {
    let maker = khr::win32_surface::Instance::new(&gpu.entry, &gpu.instance);
    let info = vk::Win32SurfaceCreateInfoKHR::default().hwnd(window.addr().cast_signed());
    Surface::new(gpu, unsafe { maker.create_win32_surface(&info, None) })
}

fn on_screen((x, y): (i32, i32)) -> Rgb {
    unsafe {
        let screen = GetDC(null_mut());
        let [red, green, blue, _] = GetPixel(screen, x, y).to_le_bytes();
        ReleaseDC(null_mut(), screen);
        [red, green, blue]
    }
}

#[test]
#[ignore = "needs a desktop"]
fn the_screen_shows_each_frame_all_over_the_window_and_nowhere_else() {
    let (gpu, window) = (Gpu::new(), open((100, 100), 75, 50));
    let surface = surface(&gpu, window);
    assert_eq!(surface.capabilities().unwrap().current_extent, vk::Extent2D { width: 75, height: 50 });
    let chain = surface.chain(surface.info(75, 50));
    for color in [ORANGE, VIOLET] {
        let start = Instant::now();
        while [(100, 100), (174, 100), (100, 149), (174, 149)].map(on_screen) != [color; 4] {
            assert!(start.elapsed() < Duration::from_secs(60), "the screen shows {:?}", on_screen((100, 100)));
            assert_eq!(chain.show(color), Ok(false));
            take_messages();
        }
        assert!(![(175, 149), (174, 150)].map(on_screen).contains(&color));
    }
}

#[test]
#[ignore = "needs a desktop"]
fn a_destroyed_window_loses_its_surface() {
    let (gpu, window) = (Gpu::new(), open((300, 100), 40, 40));
    let surface = surface(&gpu, window);
    assert_ne!(unsafe { DestroyWindow(window) }, 0);
    assert_eq!(surface.capabilities().err(), Some(vk::Result::ERROR_SURFACE_LOST_KHR));
}

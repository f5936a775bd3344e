//! Presentation to an X server of the test's own, and real programs through the real loader.

use crate::gpu::*;
use ash::vk;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConfigureWindowAux, ConnectionExt, ImageFormat, WindowClass};
use x11rb::xcb_ffi::XCBConnection;

struct Server {
    process: Child,
    display: String,
}

impl Server {
    fn start(options: &[&str]) -> Self {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset"]).args(options);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed");
        let mut number = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { process, display: format!(":{}", number.trim().parse::<u32>().expect("Xvfb names its display")) }
    }

    /// Runs a program on the driver that Cargo has built beside this test, and gives all that it prints.
    fn run(&self, program: &str, arguments: &[&str]) -> String {
        let library = std::env::current_exe().unwrap().with_file_name("libvulkan_tilepipe.so");
        let manifest = format!("{}/{program}-{}.json", env!("CARGO_TARGET_TMPDIR"), std::process::id());
        let text = include_str!("../../tilepipe_icd.json");
        let text = text.replace("../target/release/libvulkan_tilepipe.so", library.to_str().unwrap());
        std::fs::write(&manifest, text).unwrap();
        let variables = [("DISPLAY", &self.display), ("VK_DRIVER_FILES", &manifest), ("VK_ICD_FILENAMES", &manifest)];
        let output = Command::new(program).args(arguments).envs(variables).env_remove("WAYLAND_DISPLAY").output();
        std::fs::remove_file(manifest).unwrap();
        let output = output.expect("vulkan-tools is installed");
        let [out, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(output.status.success() && !errors.contains("tilepipe: "), "{program}: {}\n{errors}", output.status);
        format!("{out}{errors}")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Unlike `Child::kill`, this lets the server remove its socket.
        unsafe { libc::kill(self.process.id() as i32, libc::SIGTERM) };
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs libvulkan1, vulkan-tools and xvfb"]
fn vulkaninfo_finds_a_cpu_device_that_can_present() {
    let text = Server::start(&[]).run("vulkaninfo", &["--show-formats"]);
    for expected in ["= tilepipe", "PHYSICAL_DEVICE_TYPE_CPU", "PRESENT_MODE_FIFO_KHR", "FORMAT_R8G8B8A8_UNORM"] {
        assert!(text.contains(expected), "no {expected} in:\n{text}");
    }
}

#[test]
#[ignore = "needs libvulkan1, vulkan-tools and xvfb"]
fn vkcube_runs() {
    assert!(Server::start(&[]).run("vkcube", &["--c", "30"]).contains("tilepipe"));
}

/// Presents an orange image whose rows are padded, reads the window back, and resizes it.
fn present_and_resize(server: &Server) {
    let (connection, screen) =
        XCBConnection::connect(Some(&std::ffi::CString::new(&*server.display).unwrap())).unwrap();
    let (window, root) = (connection.generate_id().unwrap(), connection.setup().roots[screen].root);
    connection
        .create_window(0, window, root, 0, 0, 128, 40, 0, WindowClass::INPUT_OUTPUT, 0, &Default::default())
        .unwrap();
    connection.map_window(window).unwrap().check().unwrap();
    let gpu = Gpu::new();
    let (surfaces, swapchains) = (
        ash::khr::surface::Instance::new(&gpu.entry, &gpu.instance),
        ash::khr::swapchain::Device::new(&gpu.instance, &gpu.vk),
    );
    unsafe {
        let info =
            vk::XcbSurfaceCreateInfoKHR::default().connection(connection.get_raw_xcb_connection()).window(window);
        let surface =
            ash::khr::xcb_surface::Instance::new(&gpu.entry, &gpu.instance).create_xcb_surface(&info, None).unwrap();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(2)
            .image_format(vk::Format::B8G8R8A8_UNORM)
            .image_extent(
                surfaces.get_physical_device_surface_capabilities(gpu.physical, surface).unwrap().current_extent,
            )
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .present_mode(vk::PresentModeKHR::FIFO);
        let swapchain = swapchains.create_swapchain(&info, None).unwrap();
        let images = swapchains.get_swapchain_images(swapchain).unwrap();
        let frame = || {
            let fence = make!(gpu, create_fence, destroy_fence, vk::FenceCreateInfo::default());
            let (index, _) = swapchains.acquire_next_image(swapchain, u64::MAX, vk::Semaphore::null(), fence)?;
            gpu.wait(fence)?;
            let (orange, range) =
                (vk::ClearColorValue { float32: [1.0, 0.4, 0.0, 1.0] }, whole(vk::ImageAspectFlags::COLOR));
            gpu.run(|vk, commands| {
                vk.cmd_clear_color_image(commands, images[index as usize], GENERAL, &orange, &[range])
            });
            swapchains.queue_present(
                gpu.queue,
                &vk::PresentInfoKHR::default().swapchains(&[swapchain]).image_indices(&[index]),
            )?;
            gpu.vk.queue_wait_idle(gpu.queue)
        };
        frame().unwrap();
        let shown =
            connection.get_image(ImageFormat::Z_PIXMAP, window, 0, 0, 128, 40, u32::MAX).unwrap().reply().unwrap();
        assert_eq!(shown.data.chunks(4).filter(|pixel| pixel[..3] == [0, 102, 255]).count(), 128 * 40);
        connection.configure_window(window, &ConfigureWindowAux::new().width(100)).unwrap().check().unwrap();
        assert_eq!(frame().and_then(|()| frame()), Err(vk::Result::ERROR_OUT_OF_DATE_KHR));
        swapchains.destroy_swapchain(swapchain, None);
        surfaces.destroy_surface(surface, None);
    }
}

#[test]
#[ignore = "needs xvfb"]
fn a_window_shows_its_swapchain_through_shared_memory() {
    present_and_resize(&Server::start(&[]));
}

#[test]
#[ignore = "needs xvfb"]
fn a_window_shows_its_swapchain_without_shared_memory() {
    present_and_resize(&Server::start(&["-extension", "MIT-SHM"]));
}

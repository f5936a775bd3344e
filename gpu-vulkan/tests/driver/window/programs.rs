//! Real programs, unchanged, through the real loader.

use super::chain::Rgb;
use super::servers::{Running, Server, Weston, Xvfb, eventually};
use std::fs::File;
use std::process::Command;
use tempfile::TempDir;

/// A program on the driver that Cargo has built beside this test.
struct Program {
    process: Running,
    folder: TempDir,
}

impl Program {
    /// `line` is a command whose words have no spaces.
    fn start(server: &dyn Server, line: &str) -> Self {
        let library = std::env::current_exe().unwrap().with_file_name("libvulkan_tilepipe.so");
        let (folder, text) = (TempDir::new().unwrap(), include_str!("../../../tilepipe_icd.json"));
        let (manifest, log) = (folder.path().join("icd.json"), File::create(folder.path().join("log")).unwrap());
        let text = text.replace("../target/release/libvulkan_tilepipe.so", library.to_str().unwrap());
        std::fs::write(&manifest, text).unwrap();
        let mut command = Command::new("timeout");
        command.arg("300").args(line.split(' ')).stdout(log.try_clone().unwrap()).stderr(log);
        command.env("VK_DRIVER_FILES", &manifest).env("VK_ICD_FILENAMES", &manifest);
        server.serve(command.env("XDG_CACHE_HOME", folder.path()));
        Self { process: Running::start(&mut command), folder }
    }

    /// All that it has printed, none of which may be a complaint of the driver's.
    fn log(&self) -> String {
        let log = String::from_utf8_lossy(&std::fs::read(self.folder.path().join("log")).unwrap()).into_owned();
        assert!(!log.contains("tilepipe: "), "{log}");
        log
    }

    fn finish(mut self) -> String {
        let status = self.process.0.wait().unwrap();
        assert!(status.success(), "{status}\n{}", self.log());
        self.log()
    }

    /// Waits until the screen has shown two different pictures with many pixels of each kind.
    fn watch(mut self, server: &dyn Server, kinds: &[fn([u32; 3]) -> bool]) {
        let mut picture = |unlike: &[Rgb]| {
            assert_eq!(self.process.0.try_wait().unwrap(), None, "{}", self.log());
            let screen = server.screenshot();
            let abounds =
                |kind: &fn(_) -> bool| screen.iter().filter(|pixel| kind(pixel.map(u32::from))).count() > 1000;
            (kinds.iter().all(abounds) && screen != unlike).then_some(screen)
        };
        let first = eventually("the scene appears", || picture(&[]));
        eventually("the scene moves", || picture(&first));
        self.log();
    }
}

#[test]
#[ignore = "needs vulkan-tools and xvfb"]
fn vulkaninfo_finds_a_cpu_device_that_can_present() {
    let text = Program::start(&Xvfb::start(&[]), "vulkaninfo --show-formats").finish();
    for expected in ["= tilepipe", "PHYSICAL_DEVICE_TYPE_CPU", "PRESENT_MODE_FIFO_KHR", "FORMAT_R8G8B8A8_UNORM"] {
        assert!(text.contains(expected), "no {expected} in:\n{text}");
    }
}

fn cube_turns_and_ends(server: &dyn Server, name: &str) {
    let (face, logo) =
        (|[r, g, b]: [u32; 3]| r > 60 && r == g && g == b, |[r, g, b]: [u32; 3]| g > r + 20 && b > r + 20);
    Program::start(server, name).watch(server, &[face, logo]);
    assert!(Program::start(server, &format!("{name} --c 10")).finish().contains("tilepipe"));
}

#[test]
#[ignore = "needs vulkan-tools and xvfb"]
fn vkcube_turns_on_x11() {
    cube_turns_and_ends(&Xvfb::start(&[]), "vkcube");
}

#[test]
#[ignore = "needs vulkan-tools and weston"]
fn vkcube_turns_on_wayland() {
    cube_turns_and_ends(&Weston::start(), "vkcube-wayland");
}

#[test]
#[ignore = "needs vkd3d-demos and xvfb"]
fn direct3d_12_turns_three_gears() {
    let server = Xvfb::start(&[]);
    let gears = [|[r, g, b]: [u32; 3]| r > g + b, |[r, g, b]: [u32; 3]| g > r + b, |[r, g, b]: [u32; 3]| b > r + g];
    Program::start(&server, "vkd3d-gears").watch(&server, &gears);
}

#[test]
#[ignore = "needs glmark2-x11, libgl1-mesa-dri and xvfb"]
fn opengl_through_zink_draws_what_glmark2_expects() {
    // Zink takes a CPU device only when it is asked for software.
    let line = "env MESA_LOADER_DRIVER_OVERRIDE=zink LIBGL_ALWAYS_SOFTWARE=1 glmark2 --validate";
    let text = Program::start(&Xvfb::start(&[]), line).finish();
    assert!(text.lines().any(|line| line.contains("zink") && line.contains("tilepipe")), "{text}");
    assert!(text.matches("Validation: Success").count() >= 27 && !text.contains("Validation: Failure"), "{text}");
}

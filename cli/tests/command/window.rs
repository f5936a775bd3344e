//! Drives the real window on an X server or a Wayland compositor of its own.

use super::view::Model;
use super::*;
use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

/// A process that ends with the test.
struct Running {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap_or_else(|e| panic!("{command:?}: {e}"));
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    fn next_line(&mut self) -> String {
        self.lines.next().expect("the process has ended").unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[track_caller]
fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let pause_and_try = |_| {
        std::thread::sleep(Duration::from_millis(100));
        attempt()
    };
    (0..600).find_map(pause_and_try).unwrap_or_else(|| panic!("it never happens that {what}"))
}

/// An X server of its own, with one window of the command.
struct Desktop {
    viewer: Running,
    window: String,
    display: String,
    _server: Running,
    folder: Folder,
}

impl Desktop {
    fn show(folder: Folder, arguments: &[&str]) -> Self {
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "640x480x24", "-fbdir"]);
        let mut server = Running::start(server.arg(folder.path()));
        let display = format!(":{}", server.next_line());
        let mut command = folder.tilepipe(arguments);
        command.args(["--size", "160x100"]).env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", "2");
        // A compositor that has gone must not keep it from X11.
        let viewer = Running::start(command.env("WAYLAND_DISPLAY", folder.path().join("gone")));
        let mut desktop = Self { viewer, window: String::new(), display, _server: server, folder };
        eventually("a frame appears", || (desktop.colors_on_screen() > 20).then_some(()));
        desktop.window = desktop.xdotool("search --name tilepipe").trim().to_owned();
        desktop.xdotool("windowfocus --sync WINDOW mousemove --window WINDOW 100 100");
        desktop
    }

    /// Xvfb keeps the screen at the end of an XWD file.
    fn colors_on_screen(&self) -> usize {
        let dump = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        std::collections::HashSet::<_>::from_iter(dump[dump.len() - 640 * 480 * 4..].chunks(4)).len()
    }

    fn xdotool(&self, words: &str) -> String {
        let words = words.replace("WINDOW", &self.window);
        output_of(Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &self.display))
    }

    fn screenshot(&mut self) -> Picture {
        self.xdotool("key s");
        self.folder.picture(self.viewer.next_line().strip_prefix("wrote ").unwrap())
    }

    #[track_caller]
    fn after(&mut self, words: &str, is_expected: impl Fn(&Picture) -> bool) -> Picture {
        self.xdotool(words);
        eventually(&format!("the picture follows {words:?}"), || Some(self.screenshot()).filter(&is_expected))
    }

    /// Whether no thread of the viewer wakes for a while.
    fn is_asleep(&self) -> bool {
        let wakings = || {
            let threads = std::fs::read_dir(format!("/proc/{}/task", self.viewer.child.id())).unwrap();
            let statuses: String =
                threads.flat_map(|thread| std::fs::read_to_string(thread?.path().join("status"))).collect();
            Vec::from_iter(statuses.lines().filter(|line| line.contains("ctxt_switches")).map(String::from))
        };
        let before = wakings();
        std::thread::sleep(Duration::from_millis(500));
        wakings() == before
    }
}

#[test]
#[ignore = "needs xvfb and xdotool"]
fn the_window_turns_zooms_pans_resets_resizes_and_closes() {
    let mut desktop = Desktop::show(Folder::new(), &["demo"]);
    desktop.xdotool("key space");
    let still =
        eventually("the scene pauses", || Some(desktop.screenshot()).filter(|first| *first == desktop.screenshot()));
    assert_eq!(still.size, (320, 200), "a dense screen gets all its pixels");
    for input in
        ["mousedown 1 mousemove_relative 40 10 mouseup 1", "mousedown 3 mousemove_relative 40 10 mouseup 3", "click 4"]
    {
        desktop.after(input, |now| *now != still);
        desktop.after("key r", |now| *now == still);
    }
    let resized = desktop.after("windowsize --sync WINDOW 501 333", |now| now.size == (501, 333));
    assert!(resized.color_count() > 1000);
    desktop.after("key n", |now| *now != resized && now.color_count() > 1000);
    assert_eq!(desktop.xdotool("getwindowname WINDOW"), "tilepipe: raymarch\n");

    desktop.xdotool("key Escape");
    assert!(eventually("Escape ends it", || desktop.viewer.child.try_wait().unwrap()).success());
}

#[test]
#[ignore = "needs xvfb and xdotool"]
fn the_window_sleeps_while_it_is_still_or_hidden() {
    let show = |model: Model| {
        let folder = Folder::new();
        let file = model.save(&folder);
        Desktop::show(folder, &[file])
    };
    let still = show(Model::square());
    eventually("a still model sleeps", || still.is_asleep().then_some(()));

    let mut moving = show(Model::fading());
    moving.xdotool("windowunmap --sync WINDOW");
    eventually("a hidden window sleeps", || moving.is_asleep().then_some(()));
    moving.xdotool("windowmap --sync WINDOW windowfocus --sync WINDOW");
    for _ in 0..3 {
        let last = moving.screenshot();
        eventually("it moves again", || (moving.screenshot() != last).then_some(()));
    }
}

#[test]
#[ignore = "needs weston"]
fn the_window_opens_on_wayland_with_no_x_server() {
    let (folder, runtime) = (Folder::new(), TempDir::new().unwrap());
    let mut weston = Command::new("weston");
    weston.args(["--backend=headless-backend.so", "--use-pixman", "--socket=screen", "--no-config", "--idle-time=0"]);
    let _weston = Running::start(weston.env("XDG_RUNTIME_DIR", runtime.path()).stderr(Stdio::null()));
    let socket = runtime.path().join("screen");
    eventually("the compositor listens", || std::os::unix::net::UnixStream::connect(&socket).ok());
    let mut command = folder.tilepipe(&["demo", "--size", "160x100", "--frames", "10"]);
    let output = command.env("WAYLAND_DISPLAY", &socket).env("WAYLAND_DEBUG", "1").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && output.stdout.is_empty(), "{log}");
    assert!(log.matches(".attach(wl_buffer").count() >= 10, "{log}");
}

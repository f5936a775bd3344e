//! Drives the real window on an X server of its own.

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

/// The distinct pixels of the screen, which Xvfb keeps at the end of an XWD file.
fn colors_on_screen(folder: &Folder) -> usize {
    let dump = std::fs::read(folder.path().join("Xvfb_screen0")).unwrap();
    std::collections::HashSet::<_>::from_iter(dump[dump.len() - 640 * 480 * 4..].chunks(4)).len()
}

#[test]
#[ignore = "needs xvfb and xdotool"]
fn the_window_shows_turns_zooms_resizes_and_closes() {
    let folder = Folder::new();
    let mut server = Command::new("Xvfb");
    server.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "640x480x24", "-fbdir"]);
    let mut server = Running::start(server.arg(folder.path()));
    let display = format!(":{}", server.next_line());
    let xdotool = |words: &str| output_of(Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &display));

    let mut command = folder.tilepipe(&["demo", "--size", "160x100"]);
    let mut viewer = Running::start(command.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", "2"));
    eventually("a frame appears", || (colors_on_screen(&folder) > 1000).then_some(()));
    let window = xdotool("search --name tilepipe").trim().to_owned();
    xdotool(&format!("windowfocus --sync {window} mousemove --window {window} 100 100 key space"));
    let mut screenshot = || {
        xdotool("key s");
        folder.picture(viewer.next_line().strip_prefix("wrote ").unwrap())
    };
    let still = eventually("the scene pauses", || Some(screenshot()).filter(|first| *first == screenshot()));
    assert_eq!(still.size, (320, 200), "a dense screen gets all its pixels");

    xdotool("mousedown 1 mousemove_relative 40 10 mousemove_relative 40 10 mouseup 1");
    let turned = eventually("a drag turns the camera", || Some(screenshot()).filter(|now| *now != still));
    xdotool("click 4");
    eventually("the wheel zooms", || (screenshot() != turned).then_some(()));
    xdotool(&format!("windowsize --sync {window} 501 333"));
    let resized = eventually("the frame follows a resize", || Some(screenshot()).filter(|now| now.size == (501, 333)));
    assert!(resized.color_count() > 1000);

    xdotool("key Escape");
    assert!(eventually("Escape ends it", || viewer.child.try_wait().unwrap()).success());
}

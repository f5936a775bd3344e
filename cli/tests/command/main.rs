//! The command, run as a user would run it.

mod demo;
#[cfg(target_os = "linux")]
mod driver;
mod view;
#[cfg(target_os = "linux")]
mod window;
#[cfg(windows)]
mod windows;

use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const TILEPIPE: &str = env!("CARGO_BIN_EXE_tilepipe");

/// A working folder and cache of its own, with an awkward name.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        // Windows allows no double quote in a name.
        let prefix = if cfg!(windows) { "caf\u{e9} 'x' " } else { "caf\u{e9} \"x\" " };
        Self(TempDir::with_prefix_in(prefix, env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    /// The command, with no display.
    fn tilepipe(&self, arguments: &[&str]) -> Command {
        // A build for another CPU is tested under an emulator, which the system does not start by itself.
        let mut words = Vec::from_iter(std::env::var_os("TILEPIPE_TEST_EMULATOR"));
        words.push(TILEPIPE.into());
        let mut command = Command::new(words.remove(0));
        command.args(words);
        command.args(arguments).current_dir(self.path()).env("XDG_CACHE_HOME", self.path()).env_remove("DISPLAY");
        command.env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command
    }

    fn picture(&self, name: &str) -> Picture {
        let file = std::io::Cursor::new(std::fs::read(self.path().join(name)).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let size = reader.info().size();
        let mut pixels = vec![[0; 4]; (size.0 * size.1) as usize];
        reader.next_frame(pixels.as_flattened_mut()).unwrap();
        Picture { size, pixels }
    }
}

#[derive(Clone, PartialEq)]
struct Picture {
    size: (u32, u32),
    pixels: Vec<[u8; 4]>,
}

impl Picture {
    fn color_count(&self) -> usize {
        std::collections::HashSet::<_>::from_iter(&self.pixels).len()
    }
}

#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_fails(command: &mut Command, status: i32, cause: &str) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
    assert_eq!(output.status.code(), Some(status), "{message}");
    message
}

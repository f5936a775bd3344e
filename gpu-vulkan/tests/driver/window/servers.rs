//! Window systems that need no display, and pictures of their screens.

use super::chain::Rgb;
use std::ffi::{CString, c_void};
use std::io::{BufRead, BufReader};
use std::os::fd::{IntoRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};
use x11rb::xcb_ffi::XCBConnection;

const SCREEN_SIZE: [u16; 2] = [800, 600];

/// A process that ends with the test.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            // Unlike `Child::kill`, this lets a server remove its socket.
            unsafe { libc::kill(self.0.id() as i32, libc::SIGTERM) };
            let _ = self.0.wait();
        }
    }
}

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "it never happens that {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub trait Server {
    /// Makes this the only window system that a program finds.
    fn serve(&self, program: &mut Command);

    fn screenshot(&self) -> Vec<Rgb>;

    fn count(&self, color: Rgb) -> usize {
        self.screenshot().into_iter().filter(|&pixel| pixel == color).count()
    }
}

pub struct Xvfb {
    pub display: CString,
    pub connection: XCBConnection,
    _process: Running,
}

impl Xvfb {
    pub fn start(options: &[&str]) -> Self {
        Self::with_depth(24, options)
    }

    pub fn with_depth(depth: u8, options: &[&str]) -> Self {
        let mut command = Command::new("Xvfb");
        let screen = format!("{}x{}x{depth}", SCREEN_SIZE[0], SCREEN_SIZE[1]);
        command.args(["-displayfd", "1", "-screen", "0", &screen, "-nolisten", "tcp", "-noreset"]).args(options);
        let mut process = Running::start(command.stdout(Stdio::piped()).stderr(Stdio::null()));
        let mut number = String::new();
        BufReader::new(process.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        let number: u32 = number.trim().parse().expect("Xvfb names its display");
        let display = CString::new(format!(":{number}")).unwrap();
        Self { connection: XCBConnection::connect(Some(&display)).unwrap().0, display, _process: process }
    }

    /// Replaces the connection by one that goes through a relay, which copies bytes but no file descriptors.
    pub fn behind_relay(mut self) -> Self {
        let number = &self.display.to_str().unwrap()[1..];
        let server = UnixStream::connect(format!("/tmp/.X11-unix/X{number}")).unwrap();
        let (client, relay) = UnixStream::pair().unwrap();
        for (from, to) in [(&server, &relay), (&relay, &server)] {
            let [mut from, mut to] = [from, to].map(|socket| socket.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        }
        unsafe {
            let xcb = libloading::Library::new("libxcb.so.1").unwrap();
            let connect = xcb.get::<extern "C" fn(RawFd, *const c_void) -> *mut c_void>(b"xcb_connect_to_fd").unwrap();
            let connection = connect(client.into_raw_fd(), std::ptr::null());
            self.connection = XCBConnection::from_raw_xcb_connection(connection, true).unwrap();
        }
        self
    }

    pub fn root(&self) -> u32 {
        self.connection.setup().roots[0].root
    }
}

impl Server for Xvfb {
    fn serve(&self, program: &mut Command) {
        // Without these two, a Wayland client would try the user's default socket.
        program.env_remove("WAYLAND_DISPLAY").env_remove("XDG_RUNTIME_DIR");
        program.env("DISPLAY", self.display.to_str().unwrap());
    }

    fn screenshot(&self) -> Vec<Rgb> {
        let [width, height] = SCREEN_SIZE;
        let image = self.connection.get_image(ImageFormat::Z_PIXMAP, self.root(), 0, 0, width, height, u32::MAX);
        image.unwrap().reply().unwrap().data.chunks(4).map(|bgra| [bgra[2], bgra[1], bgra[0]]).collect()
    }
}

pub struct Weston {
    _process: Running,
    folder: TempDir,
}

impl Weston {
    const SOCKET: &str = "weston";

    pub fn start() -> Self {
        let (folder, mut command) = (TempDir::new().unwrap(), Command::new("weston"));
        let (config, plain) = (folder.path().join("weston.ini"), "panel-position=none\nbackground-color=0xff000000");
        std::fs::write(&config, format!("[shell]\nstartup-animation=none\n{plain}\n")).unwrap();
        // `--debug` allows screenshots.
        command.args(["--backend=headless-backend.so", "--use-pixman", "--debug", "--idle-time=0"]);
        command.args([format!("--config={}", config.display()), format!("--socket={}", Self::SOCKET)]);
        command.args([format!("--width={}", SCREEN_SIZE[0]), format!("--height={}", SCREEN_SIZE[1])]);
        command.env("XDG_RUNTIME_DIR", folder.path()).stderr(Stdio::null());
        let weston = Self { _process: Running::start(&mut command), folder };
        weston.connect();
        weston
    }

    pub fn connect(&self) -> UnixStream {
        eventually("weston listens", || UnixStream::connect(self.folder.path().join(Self::SOCKET)).ok())
    }
}

impl Server for Weston {
    fn serve(&self, program: &mut Command) {
        program.env_remove("DISPLAY").env("XDG_RUNTIME_DIR", self.folder.path()).env("WAYLAND_DISPLAY", Self::SOCKET);
    }

    fn screenshot(&self) -> Vec<Rgb> {
        let (pictures, mut command) = (TempDir::new().unwrap(), Command::new("weston-screenshooter"));
        self.serve(command.env("XDG_PICTURES_DIR", pictures.path()));
        assert!(command.status().unwrap().success());
        let path = pictures.path().read_dir().unwrap().next().expect("a screenshot").unwrap().path();
        let mut reader = png::Decoder::new(BufReader::new(std::fs::File::open(path).unwrap())).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let channels = reader.next_frame(&mut bytes).unwrap().color_type.samples();
        bytes.chunks(channels).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect()
    }
}

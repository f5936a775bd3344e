//! Shows a player in a window, and draws only when there is something new to see.

mod caption;
mod heat;
mod pointer;
mod visibility;

use crate::{DEMOS, PictureFile, Player};
use anyhow::{Context, Result, anyhow, ensure};
use pointer::Pointer;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};
use visibility::Visibility;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{ElementState, KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Fullscreen, Window, WindowId};

const FRAME_PERIOD: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// A longer wait, such as for a window that was hidden, does not make the scene jump.
const MAX_STEP_SECONDS: f32 = 0.1;

/// What a window shows.
pub enum Subject {
    /// One of [`DEMOS`], by its index.
    Demo(usize),
    /// A model, by the name of its file.
    Model(String),
}

impl Subject {
    fn title(&self) -> String {
        match self {
            Self::Demo(index) => format!("tilepipe: {}", DEMOS[*index].name),
            Self::Model(name) => format!("tilepipe: {name}"),
        }
    }
}

/// A connection to the window system.
pub struct Display(EventLoop<()>);

impl Display {
    /// Connects, if there is a display.
    pub fn open() -> Result<Self> {
        let mut builder = EventLoop::builder();
        if cfg!(target_os = "linux") {
            let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
            // winit says the same, but behind a path into its own sources.
            let is_any_set = ["WAYLAND_DISPLAY", "WAYLAND_SOCKET", "DISPLAY"].into_iter().any(is_set);
            ensure!(is_any_set, "neither WAYLAND_DISPLAY nor DISPLAY is set");
        }
        // A shell may keep the name of a compositor that has gone, and winit would not try X11 then.
        #[cfg(target_os = "linux")]
        if std::env::var_os("DISPLAY").is_some() && !has_compositor() {
            winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
        }
        Ok(Self(builder.build()?))
    }

    /// Shows `player` until the window is closed, or until `frames` have been drawn.
    pub fn show(self, subject: Subject, player: Player, frames: Option<u32>) -> Result<()> {
        let mut viewer = Viewer {
            subject,
            player,
            frames_left: frames,
            screen: None,
            pointer: Pointer::default(),
            last_frame: Instant::now(),
            milliseconds: None,
            is_paused: false,
            is_frame_requested: false,
            result: Ok(()),
        };
        self.0.run_app(&mut viewer)?;
        viewer.result
    }
}

#[cfg(target_os = "linux")]
fn has_compositor() -> bool {
    let variable = |name| PathBuf::from(std::env::var_os(name).unwrap_or_default());
    let socket = variable("XDG_RUNTIME_DIR").join(variable("WAYLAND_DISPLAY"));
    std::env::var_os("WAYLAND_SOCKET").is_some() || std::os::unix::net::UnixStream::connect(socket).is_ok()
}

/// An open window.
struct Screen {
    window: Rc<Window>,
    surface: softbuffer::Surface<Rc<Window>, Rc<Window>>,
    visibility: Visibility,
}

struct Viewer {
    subject: Subject,
    player: Player,
    frames_left: Option<u32>,
    screen: Option<Screen>,
    pointer: Pointer,
    last_frame: Instant,
    /// A running mean of the time to draw a frame.
    milliseconds: Option<f32>,
    is_paused: bool,
    /// Wayland holds a request back for as long as the window is hidden.
    is_frame_requested: bool,
    result: Result<()>,
}

/// softbuffer's errors cannot cross threads, which `anyhow` asks of them.
fn surface_error(error: softbuffer::SoftBufferError) -> anyhow::Error {
    anyhow!("cannot draw to the window: {error}")
}

impl Viewer {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let size = LogicalSize::<u32>::from(self.player.size());
        let attributes = Window::default_attributes().with_title(self.subject.title()).with_inner_size(size);
        let window = Rc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        let context = softbuffer::Context::new(window.clone()).map_err(surface_error)?;
        let surface = softbuffer::Surface::new(&context, window.clone()).map_err(surface_error)?;
        self.screen = Some(Screen { visibility: Visibility::of(&window), window, surface });
        Ok(())
    }

    fn redraw(&mut self) -> Result<()> {
        let Some(Screen { window, surface, .. }) = &mut self.screen else { return Ok(()) };
        self.is_frame_requested = false;
        let (size, scale) = (window.inner_size(), window.scale_factor());
        let start = Instant::now();
        let elapsed = start - std::mem::replace(&mut self.last_frame, start);
        let (Some(width), Some(height)) = (NonZeroU32::new(size.width), NonZeroU32::new(size.height)) else {
            return Ok(());
        };
        self.player.resize(size.into())?;
        self.player.draw(if self.is_paused { 0.0 } else { elapsed.as_secs_f32().min(MAX_STEP_SECONDS) })?;
        let taken = start.elapsed().as_secs_f32() * 1000.0;
        let mean = *self.milliseconds.insert(self.milliseconds.map_or(taken, |mean| mean + (taken - mean) * 0.1));

        surface.resize(width, height).map_err(surface_error)?;
        let mut pixels = surface.buffer_mut().map_err(surface_error)?;
        self.player.read_pixels(&mut pixels)?;
        if let Some(costs) = &self.player.tile_costs {
            heat::draw_tiles(&mut pixels, size.into(), costs);
        }
        caption::draw_milliseconds(&mut pixels, size.width as usize, (3.0 * scale).ceil() as usize, mean);
        self.frames_left = self.frames_left.map(|frames| frames.saturating_sub(1));
        window.pre_present_notify();
        pixels.present().map_err(surface_error)
    }

    fn screenshot(&self) -> Result<()> {
        let mut names = (1..).map(|number| PathBuf::from(format!("tilepipe-{number}.png")));
        let file = PictureFile::new(names.find(|path| !path.exists()).unwrap_or_default())?;
        self.player.save(&file)?;
        println!("wrote {}", file.path().display());
        Ok(())
    }

    fn next_demo(&mut self, window: &Window) -> Result<()> {
        let Subject::Demo(index) = &mut self.subject else { return Ok(()) };
        *index = (*index + 1) % DEMOS.len();
        let device = self.player.device();
        self.player = Player::new(device, (DEMOS[*index].create)(device)?, self.player.size())?;
        self.milliseconds = None;
        window.set_title(&self.subject.title());
        // Its canvas is blank until then, and a picture may be saved at any time.
        self.redraw()
    }

    fn press(&mut self, event_loop: &ActiveEventLoop, window: &Window, key: Key<&str>) -> Result<()> {
        let is_full = || window.fullscreen().is_some();
        match key {
            Key::Named(NamedKey::Escape) if is_full() => window.set_fullscreen(None),
            Key::Named(NamedKey::Escape) => event_loop.exit(),
            Key::Named(NamedKey::Space) => self.is_paused = !self.is_paused,
            Key::Named(NamedKey::F11) | Key::Character("f" | "F") => {
                window.set_fullscreen((!is_full()).then_some(Fullscreen::Borderless(None)));
            }
            Key::Character("n" | "N") => self.next_demo(window)?,
            // A failure leaves the window open.
            Key::Character("s" | "S") => self.screenshot().unwrap_or_else(|error| eprintln!("tilepipe: {error:#}")),
            Key::Character("c" | "C") => {
                self.player.next_camera();
                window.request_redraw();
            }
            Key::Character("r" | "R") => {
                self.player.reset_camera();
                window.request_redraw();
            }
            Key::Character("t" | "T") => {
                self.player.tile_costs = self.player.tile_costs.is_none().then(Vec::new);
                window.request_redraw();
            }
            _ => {}
        }
        Ok(())
    }

    fn handle(&mut self, event_loop: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        let Some(screen) = &mut self.screen else { return Ok(()) };
        let window = screen.window.clone();
        match event {
            WindowEvent::RedrawRequested => self.redraw()?,
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::KeyboardInput {
                event: KeyEvent { logical_key, state: ElementState::Pressed, repeat: false, .. },
                is_synthetic: false,
                ..
            } => self.press(event_loop, &window, logical_key.as_ref())?,
            WindowEvent::Occluded(is_covered) => screen.visibility.is_covered = is_covered,
            WindowEvent::Resized(_) => window.request_redraw(),
            event if self.pointer.handle(&event, &window, &mut self.player) => window.request_redraw(),
            _ => {}
        }
        Ok(())
    }

    /// Whether it must draw again with no input.
    fn is_running(&self, screen: &Screen) -> bool {
        let is_worth_drawing = || self.player.is_changing() && !screen.visibility.is_hidden(&screen.window);
        !self.is_paused && (self.frames_left.is_some() || is_worth_drawing())
    }

    fn stop_on_error(&mut self, event_loop: &ActiveEventLoop, result: Result<()>) {
        if result.is_err() {
            self.result = result;
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for Viewer {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let result = self.open(event_loop);
        self.stop_on_error(event_loop, result);
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let result = self.handle(event_loop, event);
        self.stop_on_error(event_loop, result);
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if self.frames_left == Some(0) {
            return event_loop.exit();
        }
        event_loop.set_control_flow(ControlFlow::Wait);
        let Some(screen) = self.screen.as_ref().filter(|screen| !self.is_frame_requested && self.is_running(screen))
        else {
            return;
        };
        let due = self.last_frame + FRAME_PERIOD;
        if Instant::now() < due {
            event_loop.set_control_flow(ControlFlow::WaitUntil(due));
        } else {
            screen.window.request_redraw();
            self.is_frame_requested = true;
        }
    }
}

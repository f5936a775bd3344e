//! Shows a player in a window, and turns input into camera moves.

use crate::{Player, caption, heat};
use anyhow::{Context, Result, anyhow, ensure};
use glam::Vec2;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{ElementState, KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

const FRAME_PERIOD: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// A longer wait, such as for a window that was hidden, does not make the scene jump.
const MAX_STEP_SECONDS: f32 = 0.1;
const RADIANS_PER_POINT: f32 = 0.006;
const PIXELS_PER_SCROLL_STEP: f64 = 40.0;

/// A connection to the window system.
pub struct Display(EventLoop<()>);

impl Display {
    /// Connects, if there is a display.
    pub fn open() -> Result<Self> {
        if cfg!(target_os = "linux") {
            // winit says the same, but behind a path into its own sources.
            ensure!(std::env::var_os("DISPLAY").is_some_and(|name| !name.is_empty()), "DISPLAY is not set");
        }
        Ok(Self(EventLoop::new()?))
    }

    /// Shows `player` until the window is closed, or until `frames` have been drawn.
    pub fn show(self, title: &str, player: Player, frames: Option<u32>) -> Result<()> {
        let mut viewer = Viewer {
            title: format!("tilepipe: {title}"),
            player,
            frames_left: frames,
            surface: None,
            last_frame: Instant::now(),
            milliseconds: None,
            cursor: None,
            is_dragging: false,
            is_paused: false,
            result: Ok(()),
        };
        self.0.run_app(&mut viewer)?;
        viewer.result
    }
}

type Surface = softbuffer::Surface<Rc<Window>, Rc<Window>>;

struct Viewer {
    title: String,
    player: Player,
    frames_left: Option<u32>,
    surface: Option<Surface>,
    last_frame: Instant,
    /// A running mean of the time to draw a frame.
    milliseconds: Option<f32>,
    /// In points, so that a drag turns as far on a dense screen.
    cursor: Option<Vec2>,
    is_dragging: bool,
    is_paused: bool,
    result: Result<()>,
}

/// softbuffer's errors cannot cross threads, which `anyhow` asks of them.
fn surface_error(error: softbuffer::SoftBufferError) -> anyhow::Error {
    anyhow!("cannot draw to the window: {error}")
}

impl Viewer {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let size = LogicalSize::<u32>::from(self.player.size());
        let attributes = Window::default_attributes().with_title(&self.title).with_inner_size(size);
        let window = Rc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        let context = softbuffer::Context::new(window.clone()).map_err(surface_error)?;
        self.surface = Some(Surface::new(&context, window).map_err(surface_error)?);
        Ok(())
    }

    fn redraw(&mut self) -> Result<()> {
        let Some(surface) = &mut self.surface else { return Ok(()) };
        let (size, scale) = (surface.window().inner_size(), surface.window().scale_factor());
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
        pixels.present().map_err(surface_error)
    }

    /// A failure is reported and leaves the window open.
    fn screenshot(&self) {
        let mut names = (1..).map(|number| PathBuf::from(format!("tilepipe-{number}.png")));
        let path = names.find(|path| !path.exists()).unwrap_or_default();
        match self.player.save_png(&path) {
            Ok(()) => println!("wrote {}", path.display()),
            Err(error) => eprintln!("tilepipe: {error}"),
        }
    }

    fn handle(&mut self, event_loop: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        let Some(window) = self.surface.as_ref().map(|surface| surface.window().clone()) else { return Ok(()) };
        match event {
            WindowEvent::RedrawRequested => self.redraw()?,
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::KeyboardInput {
                event: KeyEvent { logical_key, state: ElementState::Pressed, repeat: false, .. },
                is_synthetic: false,
                ..
            } => match logical_key.as_ref() {
                Key::Named(NamedKey::Escape) => event_loop.exit(),
                Key::Named(NamedKey::Space) => self.is_paused = !self.is_paused,
                Key::Character("s" | "S") => self.screenshot(),
                Key::Character("t" | "T") => {
                    self.player.tile_costs = self.player.tile_costs.is_none().then(Vec::new);
                    window.request_redraw();
                }
                _ => {}
            },
            WindowEvent::MouseInput { button: MouseButton::Left, state, .. } => self.is_dragging = state.is_pressed(),
            WindowEvent::CursorMoved { position, .. } => {
                let point = Vec2::from_array(position.to_logical::<f32>(window.scale_factor()).into());
                if let Some(last) = self.cursor.replace(point).filter(|_| self.is_dragging) {
                    self.player.camera.orbit((point - last) * RADIANS_PER_POINT);
                    window.request_redraw();
                }
            }
            WindowEvent::MouseWheel { delta, .. } => {
                self.player.camera.zoom(match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines,
                    MouseScrollDelta::PixelDelta(pixels) => (pixels.y / PIXELS_PER_SCROLL_STEP) as f32,
                });
                window.request_redraw();
            }
            WindowEvent::Resized(_) => window.request_redraw(),
            _ => {}
        }
        Ok(())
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
        let due = self.last_frame + FRAME_PERIOD;
        event_loop.set_control_flow(if self.is_paused { ControlFlow::Wait } else { ControlFlow::WaitUntil(due) });
        match &self.surface {
            _ if self.frames_left == Some(0) => event_loop.exit(),
            Some(surface) if !self.is_paused && Instant::now() >= due => surface.window().request_redraw(),
            _ => {}
        }
    }
}

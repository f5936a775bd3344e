//! Turns the mouse into moves of the camera.

use crate::Player;
use glam::Vec2;
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::window::Window;

const RADIANS_PER_POINT: f32 = 0.006;
const PIXELS_PER_SCROLL_STEP: f64 = 40.0;
const ZOOM_PER_STEP: f32 = 1.11;

#[derive(Default)]
pub struct Pointer {
    /// In pixels.
    position: Option<Vec2>,
    held: Option<MouseButton>,
    is_shifted: bool,
}

impl Pointer {
    /// Says whether the camera has moved.
    pub fn handle(&mut self, event: &WindowEvent, window: &Window, player: &mut Player) -> bool {
        match *event {
            WindowEvent::ModifiersChanged(modifiers) => self.is_shifted = modifiers.state().shift_key(),
            WindowEvent::MouseInput { button, state, .. } => self.held = state.is_pressed().then_some(button),
            WindowEvent::CursorMoved { position, .. } => {
                let position = Vec2::new(position.x as f32, position.y as f32);
                let Some((last, button)) = self.position.replace(position).zip(self.held) else { return false };
                let (moved, [width, height]) = (position - last, player.size());
                if button == MouseButton::Left && !self.is_shifted {
                    // In points, a drag turns as far on a dense screen.
                    player.camera().orbit(moved / window.scale_factor() as f32 * RADIANS_PER_POINT);
                } else {
                    player.camera().pan(moved / width.min(height) as f32);
                }
                return true;
            }
            WindowEvent::MouseWheel { delta, .. } => {
                let steps = match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines,
                    MouseScrollDelta::PixelDelta(pixels) => (pixels.y / PIXELS_PER_SCROLL_STEP) as f32,
                };
                player.camera().magnify(ZOOM_PER_STEP.powf(steps));
                return true;
            }
            _ => {}
        }
        false
    }
}

//! A camera that orbits a point.

use glam::{Mat4, Vec2, Vec3};
use libm::{atanf, cosf, sinf, tanf};

const FIELD_OF_VIEW: f32 = 0.7;
const MAX_PITCH: f32 = 1.5;
const ZOOM_PER_STEP: f32 = 0.9;
/// How far zooming goes, as a factor of the first distance.
const ZOOM_LIMITS: (f32, f32) = (0.05, 6.0);

/// Where a scene is seen from.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    target: Vec3,
    distance: f32,
    zoom: f32,
    yaw: f32,
    pitch: f32,
    min_pitch: f32,
    min_zoom: f32,
}

impl Camera {
    pub(crate) fn new(target: Vec3, distance: f32, yaw: f32, pitch: f32) -> Self {
        Self { target, distance, zoom: 1.0, yaw, pitch, min_pitch: -MAX_PITCH, min_zoom: ZOOM_LIMITS.0 }
    }

    /// Keeps it from looking up through a floor.
    pub(crate) fn above_ground(self) -> Self {
        Self { min_pitch: 0.02, ..self }
    }

    /// Keeps it outside a ball around the target.
    pub(crate) fn no_nearer_than(self, radius: f32) -> Self {
        Self { min_zoom: radius / self.distance, ..self }
    }

    pub(crate) fn orbit(&mut self, radians: Vec2) {
        self.yaw -= radians.x;
        self.pitch = (self.pitch + radians.y).clamp(self.min_pitch, MAX_PITCH);
    }

    pub(crate) fn zoom(&mut self, steps: f32) {
        self.zoom = (self.zoom * ZOOM_PER_STEP.powf(steps)).clamp(self.min_zoom, ZOOM_LIMITS.1);
    }

    pub(crate) fn eye(&self) -> Vec3 {
        let (level, height) = (cosf(self.pitch), sinf(self.pitch));
        self.target + Vec3::new(sinf(self.yaw) * level, height, cosf(self.yaw) * level) * self.distance * self.zoom
    }

    /// The tangents of half the field of view. The shorter side has the fixed angle, so a tall window crops nothing.
    fn lens(aspect: f32) -> Vec2 {
        Vec2::new(aspect, 1.0) * tanf(FIELD_OF_VIEW / 2.0) / aspect.min(1.0)
    }

    pub(crate) fn view_projection(&self, aspect: f32) -> Mat4 {
        let (angle, near) = (2.0 * atanf(Self::lens(aspect).y), self.distance * self.zoom * 0.02);
        Mat4::perspective_infinite_rh(angle, aspect, near) * Mat4::look_at_rh(self.eye(), self.target, Vec3::Y)
    }

    /// The ray through the point (x, y) of clip space is `x * right + y * up + forward`, in that order.
    pub(crate) fn rays(&self, aspect: f32) -> [Vec3; 3] {
        let (forward, lens) = ((self.target - self.eye()).normalize(), Self::lens(aspect));
        let right = forward.cross(Vec3::Y).normalize();
        [right * lens.x, right.cross(forward) * lens.y, forward]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rays_and_the_projection_agree() {
        for aspect in [0.5, 1.8] {
            let camera = Camera::new(Vec3::ONE, 5.0, 1.0, 0.4);
            let [right, up, forward] = camera.rays(aspect);
            let clip = camera.view_projection(aspect).project_point3(camera.eye() + right * 0.5 - up + forward);
            assert!(clip.truncate().abs_diff_eq(Vec2::new(0.5, -1.0), 1e-4), "{clip}");
        }
    }
}

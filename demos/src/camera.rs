//! A camera that orbits a point.

use glam::{Mat4, Vec2, Vec3};
use libm::{asinf, atan2f, atanf, cosf, sinf, tanf};

const FIELD_OF_VIEW: f32 = 0.7;
const MAX_PITCH: f32 = 1.5;
/// How far zooming goes, as factors of the first distance.
const ZOOM_LIMITS: (f32, f32) = (0.05, 3.0);
/// The same for a model, whose details and surroundings may have any size.
const FREE_ZOOM_LIMITS: (f32, f32) = (0.002, 12.0);
/// How much of the picture a subject spans, which leaves room for what bulges between the points of its outline.
const FRAMED_SHARE: f32 = 0.84;
/// How far panning goes, as a factor of the first distance.
const PAN_LIMIT: f32 = 0.25;

/// What a frame is seen with.
#[derive(Clone, Copy)]
pub struct Viewpoint {
    pub(crate) to_clip: Mat4,
    pub(crate) eye: Vec3,
    /// The ray through the point (x, y) of clip space is `x * right + y * up + forward`, in that order.
    pub(crate) rays: [Vec3; 3],
}

/// Where a scene is seen from.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// The middle of the scene.
    centre: Vec3,
    /// From there to the point that it orbits.
    pan: Vec3,
    distance: f32,
    zoom: f32,
    yaw: f32,
    pitch: f32,
    min_pitch: f32,
    zoom_limits: (f32, f32),
    max_pan: f32,
    /// How near the eye may come to the centre.
    clearance: f32,
    min_height: f32,
}

impl Camera {
    pub(crate) fn new(centre: Vec3, distance: f32, yaw: f32, pitch: f32) -> Self {
        Self {
            centre,
            pan: Vec3::ZERO,
            distance,
            zoom: 1.0,
            yaw,
            pitch,
            min_pitch: -MAX_PITCH,
            zoom_limits: ZOOM_LIMITS,
            max_pan: distance * PAN_LIMIT,
            clearance: 0.0,
            min_height: f32::NEG_INFINITY,
        }
    }

    /// Keeps it above `height`, and from looking up through a floor.
    pub(crate) fn above(self, height: f32) -> Self {
        Self { min_pitch: 0.02, min_height: height, ..self }
    }

    /// Keeps it outside a ball around the centre.
    pub(crate) fn no_nearer_than(self, radius: f32) -> Self {
        Self { zoom_limits: (radius / self.distance, self.zoom_limits.1), clearance: radius, ..self }
    }

    /// Lets it zoom and pan much further.
    pub(crate) fn free(self) -> Self {
        Self { zoom_limits: FREE_ZOOM_LIMITS, max_pan: self.distance * FREE_ZOOM_LIMITS.1, ..self }
    }

    pub(crate) fn turn_to(&mut self, yaw: f32, pitch: f32) {
        (self.yaw, self.pitch) = (yaw, pitch.clamp(self.min_pitch, MAX_PITCH));
    }

    pub(crate) fn orbit(&mut self, radians: Vec2) {
        self.turn_to(self.yaw - radians.x, self.pitch + radians.y);
    }

    /// Comes as near as it can with all `points` in view, but no nearer than twice their reach.
    pub(crate) fn frame(&mut self, points: &[Vec3], aspect: f32) {
        let [right, up, forward] = self.viewpoint(aspect).rays;
        let needed = |point: &Vec3| {
            let offset = *point - self.centre;
            let reach = [right, up].map(|edge| offset.dot(edge).abs() / edge.length_squared());
            (reach[0].max(reach[1]) / FRAMED_SHARE - offset.dot(forward)).max(2.0 * offset.length())
        };
        let distance = points.iter().map(needed).fold(0.0, f32::max);
        if distance > 0.0 {
            self.zoom = (distance / self.distance).min(1.0);
        }
    }

    /// Comes `factor` times as near.
    pub(crate) fn magnify(&mut self, factor: f32) {
        self.zoom = (self.zoom / factor).clamp(self.zoom_limits.0, self.zoom_limits.1);
    }

    /// Moves the scene right and down, in lengths of the picture's shorter side.
    pub(crate) fn pan(&mut self, sides: Vec2) {
        let [right, up, _] = self.viewpoint(1.0).rays;
        let moved = self.pan + (up * sides.y - right * sides.x) * 2.0 * self.distance * self.zoom;
        self.pan = moved.clamp_length_max(self.max_pan);
    }

    /// Takes the place of another camera, and orbits the point before it that is nearest to the centre.
    pub(crate) fn take_over(&mut self, other: &Viewpoint) {
        let forward = other.rays[2];
        let ahead = (self.centre - other.eye).dot(forward).max(self.distance * ZOOM_LIMITS.0);
        self.pan = (other.eye + forward * ahead - self.centre).clamp_length_max(self.max_pan);
        // An orthographic camera is endlessly far away.
        self.zoom = Some(ahead / self.distance).filter(|zoom| *zoom <= self.zoom_limits.1).unwrap_or(1.0);
        self.turn_to(atan2f(-forward.x, -forward.z), asinf(-forward.y.clamp(-1.0, 1.0)));
    }

    fn eye(&self) -> Vec3 {
        let (level, height) = (cosf(self.pitch), sinf(self.pitch));
        let back = Vec3::new(sinf(self.yaw) * level, height, cosf(self.yaw) * level);
        let mut eye = self.centre + self.pan + back * self.distance * self.zoom;
        if eye.distance(self.centre) < self.clearance {
            eye = self.centre + (eye - self.centre).normalize_or(back) * self.clearance;
        }
        eye.with_y(eye.y.max(self.min_height))
    }

    /// The tangents of half the field of view. The shorter side has the fixed angle, so a tall window crops nothing.
    fn lens(aspect: f32) -> Vec2 {
        Vec2::new(aspect, 1.0) * tanf(FIELD_OF_VIEW / 2.0) / aspect.min(1.0)
    }

    pub(crate) fn viewpoint(&self, aspect: f32) -> Viewpoint {
        let (eye, target, lens) = (self.eye(), self.centre + self.pan, Self::lens(aspect));
        let projection = Mat4::perspective_infinite_rh(2.0 * atanf(lens.y), aspect, self.distance * self.zoom * 0.02);
        let forward = (target - eye).normalize();
        let right = forward.cross(Vec3::Y).normalize();
        let rays = [right * lens.x, right.cross(forward) * lens.y, forward];
        Viewpoint { to_clip: projection * Mat4::look_at_rh(eye, target, Vec3::Y), eye, rays }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn camera() -> Camera {
        Camera::new(Vec3::ONE, 5.0, 1.0, 0.4)
    }

    #[test]
    fn the_scene_follows_a_pan() {
        let mut camera = camera();
        camera.pan(Vec2::new(0.1, 0.2));
        let centre = camera.viewpoint(1.0).to_clip.project_point3(Vec3::ONE);
        assert!(centre.truncate().abs_diff_eq(Vec2::new(0.2, -0.4), 1e-4), "{centre}");
    }

    #[test]
    fn taking_over_keeps_the_view() {
        let (mut camera, other) =
            (camera().free(), Camera::new(Vec3::new(2.0, 0.0, 3.0), 9.0, -2.0, -0.3).viewpoint(1.0));
        camera.take_over(&other);
        let taken = camera.viewpoint(1.0);
        assert!(taken.eye.abs_diff_eq(other.eye, 1e-4) && taken.rays[2].abs_diff_eq(other.rays[2], 1e-5));
    }

    #[test]
    fn rays_and_the_projection_agree() {
        for aspect in [0.5, 1.8] {
            let Viewpoint { to_clip, eye, rays: [right, up, forward] } = camera().viewpoint(aspect);
            let clip = to_clip.project_point3(eye + right * 0.5 - up + forward);
            assert!(clip.truncate().abs_diff_eq(Vec2::new(0.5, -1.0), 1e-4), "{clip}");
        }
    }
}

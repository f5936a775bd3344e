//! The file's own cameras.

use super::choice::{BadChoice, pick};
use super::field::Field;
use super::fit::Fit;
use super::world::World;
use crate::camera::Viewpoint;
use anyhow::{Result, ensure};
use glam::{Mat4, Vec2, Vec3};

/// An orthographic camera's eye is this far behind it, which makes the directions to it as good as parallel.
const FAR_AWAY: f32 = 1e3;

/// Half the width and height of a view of this `aspect` that takes in all of `wanted`, and stretches nothing.
fn widened(wanted: Vec2, aspect: f32) -> Vec2 {
    Vec2::new(aspect, 1.0) * wanted.y.max(wanted.x / aspect)
}

fn viewpoint(camera: &Field, to_fit: Mat4, scale: f64, aspect: f32) -> Result<Viewpoint> {
    let (position, forward) = (to_fit.w_axis.truncate(), -to_fit.z_axis.truncate().normalize_or(Vec3::Z));
    let right = forward.cross(to_fit.y_axis.truncate()).normalize_or(forward.any_orthonormal_vector());
    let up = right.cross(forward);
    let kind = camera.at("type");
    let lens = camera.at(kind.text()?);
    let length = |name| lens.at(name).number().map(|metres| (metres * scale) as f32);
    let (projection, eye, half) = match kind.text()? {
        "perspective" => {
            let height = libm::tan(lens.at("yfov").number()? / 2.0) as f32;
            let half = widened(Vec2::new(lens.at("aspectRatio").number_or(0.0)? as f32, 1.0) * height, aspect);
            let (angle, near) = (2.0 * libm::atanf(half.y), length("znear")?);
            let projection = match lens.find("zfar") {
                Some(_) => Mat4::perspective_rh(angle, aspect, near, length("zfar")?),
                None => Mat4::perspective_infinite_rh(angle, aspect, near),
            };
            (projection, position, half)
        }
        "orthographic" => {
            let half = widened(Vec2::new(length("xmag")?, length("ymag")?).abs(), aspect);
            let projection = Mat4::orthographic_rh(-half.x, half.x, -half.y, half.y, length("znear")?, length("zfar")?);
            // These rays only paint the backdrop.
            (projection, position - forward * FAR_AWAY, Vec2::new(aspect, 1.0) / 3.0)
        }
        _ => return Err(kind.unknown()),
    };
    let to_clip = projection * Mat4::look_to_rh(position, forward, up);
    Ok(Viewpoint { to_clip, eye, rays: [right * half.x, up * half.y, forward] })
}

/// The index of each camera in the scene, and its node.
pub struct Cameras(Vec<(usize, usize)>);

impl Cameras {
    pub fn new(root: &Field, world: &World) -> Result<Self> {
        let mut cameras = Vec::new();
        for &node in &world.nodes {
            if let Some(index) = root.at("nodes").item(node).find("camera") {
                cameras.push((index.index_in("cameras")?, node));
            }
        }
        cameras.sort();
        Ok(Self(cameras))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// What the camera at `place` in this list sees at the world's moment.
    pub fn viewpoint(&self, place: usize, world: &World, fit: &Fit, aspect: f32) -> Result<Viewpoint> {
        let (index, node) = self.0[place];
        let to_fit = (fit.matrix * world.tree.placements[node].to_world).as_mat4();
        viewpoint(&world.looks().at("cameras").item(index), to_fit, fit.scale, aspect)
    }

    /// The place of the camera to start with. By default that is the first, if it has most of the subject in view.
    pub fn first(&self, wanted: Option<&str>, root: &Field, world: &World, fit: &Fit) -> Result<Option<usize>> {
        match wanted {
            Some("none") => Ok(None),
            Some(wanted) => {
                let is_named =
                    |&(_, node): &(_, usize)| root.at("nodes").item(node).at("name").text().ok() == Some(wanted);
                if let Some(place) = self.0.iter().position(is_named) {
                    return Ok(Some(place));
                }
                let index = pick("camera", wanted, &root.at("cameras"))?;
                let place = self.0.iter().position(|camera| camera.0 == index);
                ensure!(place.is_some(), BadChoice(format!("the camera {wanted:?} is not in the scene")));
                Ok(place)
            }
            None if self.0.is_empty() => Ok(None),
            None => {
                let to_clip = self.viewpoint(0, world, fit, 1.0)?.to_clip;
                let clips = fit.samples.iter().map(|point| to_clip * point.extend(1.0));
                let seen = clips.filter(|clip| clip.z > 0.0 && clip.truncate().abs().max_element() <= clip.w).count();
                Ok((2 * seen > fit.samples.len()).then_some(0))
            }
        }
    }
}

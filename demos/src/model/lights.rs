//! The file's punctual lights.

use super::field::Field;
use super::fit::Fit;
use super::world::World;
use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};

const LIST: &str = "extensions/KHR_lights_punctual/lights";
const MAX_LIGHTS: usize = 4096;
/// About so many points of the subject decide the exposure.
const METERED_POINTS: usize = 128;
/// The illuminance at which a white surface is about white in the picture.
const FULL_LUX: f32 = 3.0;
/// What is left of the environment beside lights that give that much.
const LEAST_AMBIENT: f32 = 0.35;

/// `Light` of `model.wgsl`, in the space of the [`Fit`].
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Light {
    position: Vec3,
    inverse_range: f32,
    direction: Vec3,
    is_directional: u32,
    color: Vec3,
    /// With the next it turns the cosine of the angle to its axis into a share of its light.
    cone_scale: f32,
    cone_offset: f32,
    padding: [f32; 3],
}

impl Light {
    fn new(source: &Field, to_fit: glam::DMat4, scale: f64) -> Result<Self> {
        let kind = source.at("type");
        let (cone_scale, cone_offset) = match kind.text()? {
            "directional" | "point" => (0.0, 1.0),
            "spot" => {
                let inner = libm::cos(source.at("spot/innerConeAngle").number_or(0.0)?);
                let outer = libm::cos(source.at("spot/outerConeAngle").number_or(std::f64::consts::FRAC_PI_4)?);
                let slope = (inner - outer).max(0.001).recip();
                (slope, -outer * slope)
            }
            _ => return Err(kind.unknown()),
        };
        let is_directional = kind.text()? == "directional";
        let intensity = source.at("intensity").number_or(1.0)? * if is_directional { 1.0 } else { scale * scale };
        let range = source.at("range").number_or(0.0)? * scale;
        Ok(Self {
            position: to_fit.w_axis.truncate().as_vec3(),
            inverse_range: if range > 0.0 { range.recip() as f32 } else { 0.0 },
            direction: -to_fit.z_axis.truncate().normalize_or_zero().as_vec3(),
            is_directional: is_directional.into(),
            color: (DVec3::from(source.at("color").numbers_or([1.0; 3])?) * intensity).as_vec3(),
            cone_scale: cone_scale as f32,
            cone_offset: cone_offset as f32,
            padding: [0.0; 3],
        })
    }

    /// What it would give to a surface at `point`, if each were turned to the other.
    fn lux_at(&self, point: Vec3) -> f32 {
        let distance = if self.is_directional != 0 { 1.0 } else { self.position.distance(point) };
        let is_in_range = distance * self.inverse_range < 1.0;
        if is_in_range { self.color.max_element() / (distance * distance).max(f32::EPSILON) } else { 0.0 }
    }
}

pub struct Lights {
    /// Each node that has a light, with the index of that light.
    nodes: Vec<(usize, usize)>,
    /// Lights come in lux and candela, and Blender's default lamp would burn the picture white.
    exposure: f32,
    /// The brightness of the environment, from 0 to 1.
    pub ambient: f32,
}

impl Lights {
    pub fn new(root: &Field, world: &mut World, fit: &Fit) -> Result<Self> {
        let mut lights = Self { nodes: Vec::new(), exposure: 1.0, ambient: 1.0 };
        for &node in &world.nodes {
            if let Some(index) = root.at("nodes").item(node).find("extensions/KHR_lights_punctual/light") {
                lights.nodes.push((node, index.index_in(LIST)?));
            }
        }
        ensure!(lights.count() <= MAX_LIGHTS, "it has {} lights; the limit is {MAX_LIGHTS}", lights.count());
        if lights.nodes.is_empty() {
            return Ok(lights);
        }

        let mut brightest = 0.0;
        for seconds in world.moments() {
            world.set_time(seconds);
            let placed = lights.placed(world, fit)?;
            let lux_at = |point: &Vec3| placed.iter().map(|light| light.lux_at(*point)).sum::<f32>();
            let mut lux =
                Vec::from_iter(fit.samples.iter().step_by((fit.samples.len() / METERED_POINTS) | 1).map(lux_at));
            lux.sort_by(f32::total_cmp);
            // The median ignores the few points that are right beside a bulb.
            brightest = lux[lux.len() / 2].max(brightest);
        }
        lights.exposure = FULL_LUX / brightest.max(FULL_LUX);
        lights.ambient = 1.0 - (1.0 - LEAST_AMBIENT) * (brightest / FULL_LUX).min(1.0);
        Ok(lights)
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Those that shine at the world's moment.
    pub fn placed(&self, world: &World, fit: &Fit) -> Result<Vec<Light>> {
        let (list, mut lights) = (world.looks().at(LIST), Vec::new());
        for &(node, index) in &self.nodes {
            let placement = world.tree.placements[node];
            if placement.is_visible {
                let light = Light::new(&list.item(index), fit.matrix * placement.to_world, fit.scale)?;
                lights.push(Light { color: light.color * self.exposure, ..light });
            }
        }
        Ok(lights)
    }
}
